"""More problems with several objectives, to show whether a lead carries over."""

import numpy as np

from benchmarks.problems.record import Problem


def _kursawe(*x):
    x = np.array(x)
    return (
        -10 * np.exp(-0.2 * np.hypot(x[:-1], x[1:])).sum(axis=0),
        (np.abs(x) ** 0.8 + 5 * np.sin(x**3)).sum(axis=0),
    )


def _fonseca(*x):
    """Fonseca and Fleming 1995: two wells on a plateau."""
    x, shift = np.array(x), 1 / np.sqrt(len(x))
    return [1 - np.exp(-((x + side * shift) ** 2).sum(axis=0)) for side in (-1, 1)]


def _poloni(x, y):
    def waves(x, y):
        mix = [[0.5, -2, 1, -1.5], [1.5, -1, 2, -0.5]]
        return np.dot(mix, [np.sin(x), np.cos(x), np.sin(y), np.cos(y)]).T

    return 1 + ((waves(1, 2) - waves(x, y)) ** 2).sum(axis=1), (x + 3) ** 2 + (y + 1) ** 2


def _viennet(x, y):
    square = x**2 + y**2
    return (
        square / 2 + np.sin(square),
        (3 * x - 2 * y + 4) ** 2 / 8 + (x - y + 1) ** 2 / 27 + 15,
        1 / (square + 1) - 1.1 * np.exp(-square),
    )


def _dtlz7(first, second, *others):
    """Deb, Thiele, Laumanns and Zitzler 2002: a front in four pieces."""
    distance = 2 + 9 * np.mean(others, axis=0)
    ripples = sum(value * (1 + np.sin(3 * np.pi * value)) for value in (first, second))
    return first, second, 3 * distance - ripples


def _srn(x, y):
    """Srinivas and Deb 1994."""
    return 2 + (x - 2) ** 2 + (y - 1) ** 2, 9 * x - (y - 1) ** 2, x**2 + y**2 - 225, x - 3 * y + 10


def _two_bar_truss(left, right, height):
    """Deb and Srinivasan 2006: volume and the larger of two stresses."""
    long, short = np.hypot(4, height), np.hypot(1, height)
    stress = np.maximum(20 * long / left, 80 * short / right) / height
    return left * long + right * short, stress, stress / 1e5 - 1


def _i_beam(height, width, web, flange):
    """Osyczka 1985: cross-section and deflection, under a limit on stress."""
    inner = height - 2 * flange
    strong = web * inner**3 + 2 * width * flange * (4 * flange**2 + 3 * height * inner)
    weak = inner * web**3 + 2 * flange * width**3
    stress = 180000 * height / strong + 15000 * width / weak
    return 2 * width * flange + web * inner, 60000 / strong, stress / 16 - 1


def _water(x, y, z):
    """Musselman and Talavage 1980: five costs of storm drainage. Three of its limits are kept."""
    return (
        106780.37 * (y + z) + 61704.67,
        3000 * x,
        305700 * 2289 * y / (0.06 * 2289) ** 0.65,
        250 * 2289 * np.exp(-39.75 * y + 9.9 * z + 2.74),
        25 * (1.39 / (x * y) + 4940 * z - 80),
        0.00139 / (x * y) + 4.94 * z - 1.08,
        0.000306 / (x * y) + 1.082 * z - 1.0986,
        (12.307 / (x * y) + 49408.24 * z + 4051.02) / 50000 - 1,
    )


KURSAWE = Problem("kursawe", _kursawe, [(-5, 5)] * 3, m=2, ideal=(-20, -11.63), nadir=(-14.44, 0))
FONSECA = Problem("fonseca", _fonseca, [(-2, 2)] * 3, m=2, ideal=(0, 0), nadir=(0.9816, 0.9814))
POLONI = Problem("poloni", _poloni, [(-np.pi, np.pi)] * 2, m=2, ideal=(1, 0), nadir=(16.77, 24.99))
VIENNET = Problem(
    "viennet", _viennet, [(-3, 3)] * 2, m=3, ideal=(0, 15, -0.1), nadir=(8.195, 17.03, 0.1747)
)
DTLZ7 = Problem("dtlz7", _dtlz7, [(0, 1)] * 6, m=3, ideal=(0, 0, 2.618), nadir=(0.8887, 0.8824, 6))
SRN = Problem("srn", _srn, [(-20, 20)] * 2, m=2, c=2, ideal=(10.11, -217.7), nadir=(222.9, 2.825))
TWO_BAR_TRUSS = Problem(
    "two-bar-truss",
    _two_bar_truss,
    [(1e-5, 0.01), (1e-5, 0.01), (1, 3)],
    m=2,
    c=1,
    ideal=(0.004001, 8433),
    nadir=(0.05144, 99990),
)
I_BEAM = Problem(
    "i-beam",
    _i_beam,
    [(10, 80), (10, 50), (0.9, 5), (0.9, 5)],
    m=2,
    c=1,
    ideal=(127.5, 0.005903),
    nadir=(849.9, 0.05899),
)
WATER = Problem(
    "water",
    _water,
    [(0.01, 0.45), (0.01, 0.1), (0.01, 0.1)],
    m=5,
    c=3,
    ideal=(63900, 51.08, 285600, 186900, 98.67),
    nadir=(76030, 1348, 2.853e06, 1.221e07, 24990),
)
