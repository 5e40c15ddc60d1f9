"""More problems with one objective, to show whether a lead carries over."""

import numpy as np

from benchmarks.problems.single import single


def _goldstein_price(x, y):
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return [first * (30 + (2 * x - 3 * y) ** 2 * second)]


def _camel(x, y):
    """The six-hump camel."""
    return [(4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2]


def _levy(*x):
    w = 1 + (np.array(x) - 1) / 4
    inner = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum(axis=0)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return [np.sin(np.pi * w[0]) ** 2 + inner + last]


def _styblinski_tang(*x):
    return [sum(value**4 - 16 * value**2 + 5 * value for value in x) / 2]


def _michalewicz(*x):
    return [-sum(np.sin(v) * np.sin(i * v**2 / np.pi) ** 20 for i, v in enumerate(x, 1))]


def _dixon_price(*x):
    return [(x[0] - 1) ** 2 + sum(i * (2 * x[i - 1] ** 2 - x[i - 2]) ** 2 for i in range(2, 7))]


def _griewank(*x):
    waves = np.prod([np.cos(value / np.sqrt(i)) for i, value in enumerate(x, 1)], axis=0)
    return [sum(value**2 for value in x) / 4000 - waves + 1]


def _rastrigin(*x):
    return [sum(10 + value**2 - 10 * np.cos(2 * np.pi * value) for value in x)]


def _powell(a, b, c, d):
    return [(a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4]


def _beale(x, y):
    return [sum((c - x + x * y**k) ** 2 for k, c in enumerate((1.5, 2.25, 2.625), 1))]


def _alpine(*x):
    """The second Alpine function."""
    return [-np.prod([np.sqrt(value) * np.sin(value) for value in x], axis=0)]


def _trid(*x):
    x = np.array(x)
    return [((x - 1) ** 2).sum(axis=0) - (x[1:] * x[:-1]).sum(axis=0)]


def _spring(wire, coil, turns):
    """Arora 1989: the weight of a tension spring."""
    # Equal diameters are infeasible, but must not divide by zero.
    shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4) + 1e-12)
    return (
        (turns + 2) * coil * wire**2,
        1 - coil**3 * turns / (71785 * wire**4),
        shear + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    )


def _three_bar_truss(outer, middle):
    """Nowacki 1974."""
    root = np.sqrt(2)
    shared = root * outer**2 + 2 * outer * middle
    return (
        100 * (2 * root * outer + middle),
        2 * (root * outer + middle) / shared - 2,
        2 * middle / shared - 2,
        2 / (outer + root * middle) - 2,
    )


def _g24(x, y):
    """Floudas and others 1999: the feasible region has two parts."""
    return -x - y, y - np.polyval([2, -8, 8, 0, 2], x), y - np.polyval([4, -32, 88, -96, 36], x)


def _g9(a, b, c, d, e, f, g):
    """Hock and Schittkowski 1981, problem 100."""
    cost = (
        (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2 + 10 * e**6 + 7 * f**2
        + g**4 - 4 * f * g - 10 * f - 8 * g
    )  # fmt: skip
    return (
        cost,
        2 * a**2 + 3 * b**4 + c + 4 * d**2 + 5 * e - 127,
        7 * a + 3 * b + 10 * c**2 + d - e - 282,
        23 * a + b**2 + 6 * f**2 - 8 * g - 196,
        4 * a**2 + b**2 - 3 * a * b + 2 * c**2 + 5 * f - 11 * g,
    )


def _cantilever(*sides):
    """Svanberg 1987: five hollow square sections."""
    sag = sum(load / side**3 for load, side in zip((61, 37, 19, 7, 1), sides, strict=True))
    return 0.0624 * sum(sides), sag - 1


def _bird(x, y):
    """Mishra's bird, inside a circle."""
    cost = np.sin(y) * np.exp((1 - np.cos(x)) ** 2) + np.cos(x) * np.exp((1 - np.sin(y)) ** 2)
    return cost + (x - y) ** 2, (x + 5) ** 2 + (y + 5) ** 2 - 25


def _whole_styblinski_tang(x, y, i, j):
    """Our variant: two parameters come in quarters."""
    return _styblinski_tang(x, y, i / 4, j / 4)


GOLDSTEIN_PRICE = single("goldstein-price", _goldstein_price, [(-2, 2)] * 2, 3, 6550)
CAMEL = single("camel", _camel, [(-3, 3), (-2, 2)], -1.031628, 8.23)
LEVY = single("levy-5", _levy, [(-10, 10)] * 5, 0, 50.4)
STYBLINSKI_TANG = single("styblinski-tang-4", _styblinski_tang, [(-5, 5)] * 4, -156.6647, -30.6)
MICHALEWICZ = single("michalewicz-3", _michalewicz, [(0, np.pi)] * 3, -2.760395, -0.129)
DIXON_PRICE = single("dixon-price-6", _dixon_price, [(-6, 10)] * 6, 0, 84400)
GRIEWANK = single("griewank-8", _griewank, [(-50, 20)] * 8, 0, 2.23)
RASTRIGIN = single("rastrigin-3", _rastrigin, [(-3, 5.12)] * 3, 0, 48.9)
POWELL = single("powell", _powell, [(-4, 5)] * 4, 0, 3460)
BEALE = single("beale", _beale, [(-4.5, 4.5)] * 2, 0, 372)
ALPINE = single("alpine-3", _alpine, [(0, 10)] * 3, -22.1438, -0.00373)
TRID = single("trid-10", _trid, [(-100, 100)] * 10, -210, 31700)
SPRING = single("spring", _spring, [(0.05, 2), (0.25, 1.3), (2, 15)], 0.012665, 0.0667, c=4)
THREE_BAR_TRUSS = single("three-bar-truss", _three_bar_truss, [(0.01, 1)] * 2, 263.8958, 304, c=3)
G24 = single("g24", _g24, [(0, 3), (0, 4)], -5.508013, -2.62, c=2)
G9 = single("g9", _g9, [(-10, 10)] * 7, 680.6301, 154000, c=4)
CANTILEVER = single("cantilever", _cantilever, [(1, 10)] * 5, 1.339956, 2.07, c=1)
BIRD = single("bird", _bird, [(-10, 0), (-6.5, 0)], -106.7645, 12, c=1)
NOISY_CAMEL = single("noisy-camel", _camel, [(-2, 2), (-1, 1)], -1.031628, 1.03, noise=(0.1,))
NOISY_LEVY = single("noisy-levy-3", _levy, [(-10, 10)] * 3, 0, 22.6, noise=(1.0,))
MIXED_STYBLINSKI_TANG = single(
    "mixed-styblinski-tang",
    _whole_styblinski_tang,
    [(-5, 5)] * 2 + [(-20, 20)] * 2,
    -156.3323,
    -26.4,
    integers=(2, 3),
)
