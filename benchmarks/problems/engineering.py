"""Engineering design problems with several objectives."""

import numpy as np

from benchmarks.problems.record import Problem


def _vehicle_safety(x1, x2, x3, x4, x5):
    """Liao, Li, Yang, Zhang and Li 2008: mass, deceleration and toe-board intrusion."""
    mass = (
        1640.2823 + 2.3573285 * x1 + 2.3220035 * x2 + 4.5688768 * x3 + 7.7213633 * x4
        + 4.4559504 * x5
    )  # fmt: skip
    deceleration = (
        6.5856 + 1.15 * x1 - 1.0427 * x2 + 0.9738 * x3 + 0.8364 * x4 - 0.3695 * x1 * x4
        + 0.0861 * x1 * x5 + 0.3628 * x2 * x4 - 0.1106 * x1**2 - 0.3437 * x3**2 + 0.1764 * x4**2
    )  # fmt: skip
    intrusion = (
        -0.0551 + 0.0181 * x1 + 0.1024 * x2 + 0.0421 * x3 - 0.0073 * x1 * x2 + 0.024 * x2 * x3
        - 0.0118 * x2 * x4 - 0.0204 * x3 * x4 - 0.008 * x3 * x5 - 0.0241 * x2**2 + 0.0109 * x4**2
    )  # fmt: skip
    return mass, deceleration, intrusion


def _car_side_impact(x1, x2, x3, x4, x5, x6, x7):
    """Jain and Deb 2014: mass, pubic force and mean intrusion speed, under ten safety limits."""
    x8, x9 = 0.345, 0.192  # the two materials, which this version fixes
    mass = 1.98 + 4.9 * x1 + 6.67 * x2 + 6.98 * x3 + 4.01 * x4 + 1.78 * x5 + 1e-5 * x6 + 2.73 * x7
    abdomen = 1.16 - 0.3717 * x2 * x4 - 0.0092928 * x3
    upper_chest = (
        0.261 - 0.0159 * x1 * x2 - 0.188 * x1 * x8 - 0.019 * x2 * x7 + 0.0144 * x3 * x5
        + 0.08045 * x6 * x9
    )  # fmt: skip
    middle_chest = (
        0.214 + 0.00817 * x5 - 0.131 * x1 * x8 - 0.0704 * x1 * x9 + 0.03099 * x2 * x6
        - 0.018 * x2 * x7 + 0.0208 * x3 * x8 + 0.121 * x3 * x9 - 0.00364 * x5 * x6 - 0.018 * x2**2
    )  # fmt: skip
    lower_chest = 0.74 - 0.61 * x2 - 0.163 * x3 * x9 - 0.166 * x7 * x9 + 0.227 * x2**2
    upper_rib = 28.98 + 3.818 * x3 - 4.2 * x1 * x2 + 6.63 * x6 * x9 - 7.77 * x7 * x8
    middle_rib = 33.86 + 2.95 * x3 - 5.057 * x1 * x2 - 11 * x2 * x8 - 9.98 * x7 * x8 + 22 * x8 * x9
    lower_rib = 46.36 - 9.9 * x2 - 12.9 * x1 * x8
    pubic = 4.72 - 0.5 * x4 - 0.19 * x2 * x3
    pillar = 10.58 - 0.674 * x1 * x2 - 1.95 * x2 * x8
    door = 16.45 - 0.489 * x3 * x7 - 0.843 * x5 * x6
    limited = (
        (abdomen, 1), (upper_chest, 0.32), (middle_chest, 0.32), (lower_chest, 0.32),
        (upper_rib, 32), (middle_rib, 32), (lower_rib, 32), (pubic, 4), (pillar, 9.9), (door, 15.7),
    )  # fmt: skip
    return mass, pubic, (pillar + door) / 2, *(value / limit - 1 for value, limit in limited)


def _welded_beam(weld, length, height, width):
    """Deb and Sundar 2006: cost and deflection, under limits on stress and buckling."""
    load, overhang = 6000, 14
    arm = np.hypot(length, weld + height) / 2
    polar = np.sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct = load / (np.sqrt(2) * weld * length)
    twist = load * (overhang + length / 2) * arm / polar
    shear = np.sqrt(direct**2 + twist**2 + direct * twist * length / arm)
    bending = 6 * load * overhang / (width * height**2)
    buckling = 64746.022 * (1 - 0.0282346 * height) * height * width**3
    return (
        1.10471 * weld**2 * length + 0.04811 * height * width * (overhang + length),
        2.1952 / (width * height**3),
        shear / 13600 - 1,
        bending / 30000 - 1,
        (weld - width) / 4.875,
        1 - buckling / load,
    )


def _disc_brake(inner, outer, force, surfaces):
    """Ray and Liew 2002, as in Tanabe and Ishibuchi 2020: mass and stopping time."""
    # Equal radii are infeasible, but must not divide by zero.
    outer = np.where(outer == inner, outer + 1e-6, outer)
    squares, cubes = outer**2 - inner**2, outer**3 - inner**3
    return (
        4.9e-5 * squares * (surfaces - 1),
        9.82e6 * squares / (force * surfaces * cubes),
        20 - (outer - inner),
        force / (3.14 * squares) - 0.4,
        2.22e-3 * force * cubes / squares**2 - 1,
        900 - 2.66e-2 * force * surfaces * cubes / squares,
    )


def _four_bar_truss(a1, a2, a3, a4):
    """Stadler and Dauer 1992, as in Tanabe and Ishibuchi 2020: volume and displacement."""
    root = np.sqrt(2)
    return (
        200 * (2 * a1 + root * a2 + np.sqrt(a3) + a4),
        0.01 * (2 / a1 + 2 * root / a2 - 2 * root / a3 + 2 / a4),
    )


VEHICLE_SAFETY = Problem(
    "vehicle-safety", _vehicle_safety, [(1, 3)] * 5, m=3,
    ideal=(1661.71, 6.143, 0.0394), nadir=(1695.2, 10.745, 0.264),
)  # fmt: skip
CAR_SIDE_IMPACT = Problem(
    "car-side-impact", _car_side_impact,
    [(0.5, 1.5), (0.45, 1.35), (0.5, 1.5), (0.5, 1.5), (0.875, 2.625), (0.4, 1.2), (0.4, 1.2)],
    m=3, c=10, ideal=(23.59, 3.585, 10.61), nadir=(42.77, 4.0, 12.52),
)  # fmt: skip
WELDED_BEAM = Problem(
    "welded-beam", _welded_beam, [(0.125, 5), (0.1, 10), (0.1, 10), (0.125, 5)], m=2, c=4,
    ideal=(2.381, 0.000439), nadir=(36.42, 0.01576),
)  # fmt: skip
DISC_BRAKE = Problem(
    "disc-brake", _disc_brake, [(55, 80), (75, 110), (1000, 3000), (11, 20)], m=2, c=4,
    integers=(3,), ideal=(1.274, 1.139), nadir=(5.307, 3.028),
)  # fmt: skip
FOUR_BAR_TRUSS = Problem(
    "four-bar-truss", _four_bar_truss, [(1, 3), (2**0.5, 3), (2**0.5, 3), (1, 3)], m=2,
    ideal=(1237.8, 0.00276), nadir=(2886.4, 0.04),
)  # fmt: skip
