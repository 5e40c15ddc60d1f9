"""Mathematical test problems with several objectives."""

from dataclasses import replace

import numpy as np

from benchmarks.problems.record import Problem
from benchmarks.problems.single import branin


def dtlz2(d: int, m: int) -> Problem:
    """Deb, Thiele, Laumanns and Zitzler 2002: the front is an orthant of the unit sphere."""

    def formula(*x):
        radius = 1 + sum((value - 0.5) ** 2 for value in x[m - 1 :])
        objectives = []
        for value in x[: m - 1]:
            objectives.append(radius * np.sin(value * np.pi / 2))
            radius = radius * np.cos(value * np.pi / 2)
        return radius, *reversed(objectives)

    return Problem(f"dtlz2-{d}x{m}", formula, [(0, 1)] * d, m, ideal=(0,) * m, nadir=(1,) * m)


def zdt(number: int, d: int) -> Problem:
    """Zitzler, Deb and Thiele 2000: a convex (1), concave (2) or broken (3) front."""

    def formula(first, *others):
        distance = 1 + 9 * np.mean(others, axis=0)
        ratio = first / distance
        shape = ratio**2 if number == 2 else np.sqrt(ratio)
        ripple = ratio * np.sin(10 * np.pi * first) if number == 3 else 0
        return first, distance * (1 - shape - ripple)

    ideal, nadir = ((0, -0.773), (0.852, 1)) if number == 3 else ((0, 0), (1, 1))
    return Problem(f"zdt{number}-{d}", formula, [(0, 1)] * d, m=2, ideal=ideal, nadir=nadir)


def _mixed_dtlz2(angle, distance, whole, first, second):
    """Our variant of DTLZ2: one distance parameter is an integer, two are unordered choices."""
    levels = np.array([0.9, 0.2, 0.5, 0.0]), np.array([0.5, 1.0, 0.3])
    chosen = levels[0][first.astype(int)], levels[1][second.astype(int)]
    return dtlz2(5, 2).formula(angle, distance, whole / 6, *chosen)


def _bnh(x1, x2):
    """Binh and Korn 1997."""
    return (
        4 * x1**2 + 4 * x2**2,
        (x1 - 5) ** 2 + (x2 - 5) ** 2,
        (x1 - 5) ** 2 + x2**2 - 25,
        7.7 - (x1 - 8) ** 2 - (x2 + 3) ** 2,
    )


def _tnk(x1, x2):
    """Tanaka 1995: the front lies along a wavy constraint."""
    wave = 1 + 0.1 * np.cos(16 * np.arctan2(x1, x2)) - x1**2 - x2**2
    return x1, x2, wave, (x1 - 0.5) ** 2 + (x2 - 0.5) ** 2 - 0.5


def _branin_currin(x1, x2):
    """Belakaria, Deshwal and Doppa 2019."""
    top = np.polyval([2300, 1900, 2092, 60], x1) / np.polyval([100, 500, 4, 20], x1)
    return branin(15 * x1 - 5, 15 * x2), top * (1 - np.exp(-0.5 / np.maximum(x2, 1e-12)))


def _osy(x1, x2, x3, x4, x5, x6):
    """Osyczka and Kundu 1995."""
    return (
        -(25 * (x1 - 2) ** 2 + (x2 - 2) ** 2 + (x3 - 1) ** 2 + (x4 - 4) ** 2 + (x5 - 1) ** 2),
        x1**2 + x2**2 + x3**2 + x4**2 + x5**2 + x6**2,
        2 - x1 - x2,
        x1 + x2 - 6,
        x2 - x1 - 2,
        x1 - 3 * x2 - 2,
        (x3 - 3) ** 2 + x4 - 4,
        4 - (x5 - 3) ** 2 - x6,
    )


OSY = Problem(
    "osy", _osy, [(0, 10), (0, 10), (1, 5), (0, 6), (1, 5), (0, 10)], m=2, c=6,
    ideal=(-274, 4), nadir=(-42, 76),
)  # fmt: skip
BNH = Problem("bnh", _bnh, [(0, 5), (0, 3)], m=2, c=2, ideal=(0, 4), nadir=(136, 50))
TNK = Problem("tnk", _tnk, [(0, np.pi)] * 2, m=2, c=2, ideal=(0.042, 0.042), nadir=(1.038, 1.038))
BRANIN_CURRIN = Problem(
    "branin-currin", _branin_currin, [(0, 1)] * 2, m=2, ideal=(0.398, 1.18), nadir=(17.51, 5.686)
)
# The noise is 5% of the front's extent.
NOISY_BRANIN_CURRIN = replace(BRANIN_CURRIN, name="noisy-branin-currin", noise=(0.85, 0.225))
MIXED_DTLZ2 = Problem(
    "mixed-dtlz2", _mixed_dtlz2, [(0, 1), (0, 1), (0, 7), (0, 3), (0, 2)], m=2, integers=(2,),
    categories={3: ("a", "b", "c", "d"), 4: ("p", "q", "r")}, ideal=(0, 0), nadir=(1, 1),
)  # fmt: skip
