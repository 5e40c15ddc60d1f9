"""Problems with one objective, some with a region where the simulator crashes."""

from dataclasses import replace

import numpy as np
from scipy.stats import qmc

from benchmarks.problems.record import Problem

_HARTMANN_3 = (
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
_HARTMANN_6 = (
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
     [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]],
    [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
     [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]],
)  # fmt: skip


def branin(x1, x2):
    valley = x2 - 5.1 * x1**2 / (4 * np.pi**2) + 5 * x1 / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x1) + 10


def _hartmann(*x):
    """Four Gaussian wells. Four parameters use the first columns of the tables for six."""
    sharpness, centres = np.array(_HARTMANN_3 if len(x) == 3 else _HARTMANN_6)[..., : len(x)]
    offsets = np.column_stack(x)[:, None] - centres / 1e4
    return [-np.exp(-(sharpness * offsets**2).sum(axis=2)) @ [1, 1.2, 3, 3.2]]


def _rosenbrock(*x):
    x = np.array(x)
    return [(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)]


def _ackley(*x):
    x = np.array(x)
    funnel = 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=0)))
    return [20 + np.e - funnel - np.exp(np.cos(2 * np.pi * x).mean(axis=0))]


def _gramacy(x1, x2):
    """Gramacy and others 2016: a plane under a wavy constraint."""
    wave = 1.5 - x1 - 2 * x2 - 0.5 * np.sin(2 * np.pi * (x1**2 - 2 * x2))
    return x1 + x2, wave, x1**2 + x2**2 - 1.5


def _pressure_vessel(shell, head, radius, length):
    """Sandgren 1990. Plates come in sixteenths of an inch."""
    shell, head = shell / 16, head / 16
    cost = (
        0.6224 * shell * radius * length + 1.7781 * head * radius**2
        + 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    )  # fmt: skip
    volume = np.pi * radius**2 * (length + 4 * radius / 3)
    return cost, 0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1296000


def _speed_reducer(face, module, teeth, span1, span2, shaft1, shaft2):
    """Golinski 1970, less two constraints that the bounds already ensure."""
    pitch = module * teeth
    weight = (
        0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
        - 1.508 * face * (shaft1**2 + shaft2**2) + 7.4777 * (shaft1**3 + shaft2**3)
        + 0.7854 * (span1 * shaft1**2 + span2 * shaft2**2)
    )  # fmt: skip
    return (
        weight,
        27 / (face * module * pitch) - 1,
        397.5 / (face * pitch**2) - 1,
        1.93 * span1**3 / (pitch * shaft1**4) - 1,
        1.93 * span2**3 / (pitch * shaft2**4) - 1,
        np.sqrt((745 * span1 / pitch) ** 2 + 16.9e6) / (110 * shaft1**3) - 1,
        np.sqrt((745 * span2 / pitch) ** 2 + 157.5e6) / (85 * shaft2**3) - 1,
        5 - face / module,
        (1.5 * shaft1 + 1.9) / span1 - 1,
        (1.1 * shaft2 + 1.9) / span2 - 1,
    )


def single(name, formula, bounds, optimum, median, **options) -> Problem:
    """Return a problem with one objective, given its optimum and its median feasible value."""
    return Problem(name, formula, bounds, m=1, ideal=(optimum,), nadir=(median,), **options)


def with_crashes(problem: Problem, optimum, share=0.3, gap=0.03) -> Problem:
    """Make the simulator crash in a ball that covers `share` of the unit cube.

    The ball lies towards the cube's centre from the best design, `gap` away from it.
    """
    best = (np.array(optimum) - problem.low) / (problem.high - problem.low)
    inward = (0.5 - best) / np.linalg.norm(0.5 - best)

    def curvature(x):  # of the sphere that passes through x and touches the gap's far end
        offset = x - best - gap * inward
        return 2 * offset @ inward / (offset**2).sum(axis=1)

    least = np.quantile(curvature(qmc.Sobol(problem.d, seed=0).random(4096)), 1 - share)
    return replace(problem, name=f"crashing-{problem.name}", crashes=lambda x: curvature(x) > least)


_BRANIN_BOUNDS = [(-5, 10), (0, 15)]
BRANIN = single("branin", lambda *x: [branin(*x)], _BRANIN_BOUNDS, 0.397887, 35)
# Forrester, Sobester and Keane 2008 tilt Branin's function to leave one global minimum.
TILTED_BRANIN = single(
    "tilted-branin", lambda x1, x2: [branin(x1, x2) + 5 * x1], _BRANIN_BOUNDS, -16.644022, 52
)
HARTMANN_3 = single("hartmann-3", _hartmann, [(0, 1)] * 3, -3.862780, -0.56)
HARTMANN_4 = single("hartmann-4", _hartmann, [(0, 1)] * 4, -3.729841, -0.97)
HARTMANN_6 = single("hartmann-6", _hartmann, [(0, 1)] * 6, -3.322368, -0.1)
NOISY_HARTMANN_3 = replace(HARTMANN_3, name="noisy-hartmann-3", noise=(0.15,))
ROSENBROCK = single("rosenbrock-4", _rosenbrock, [(-2, 2)] * 4, 0, 1060)
ACKLEY = single("ackley-5", _ackley, [(-5, 10)] * 5, 0, 14)
GRAMACY = single("gramacy", _gramacy, [(0, 1)] * 2, 0.599788, 1.25, c=2)
PRESSURE_VESSEL = single(
    "pressure-vessel", _pressure_vessel, [(1, 99), (1, 99), (10, 200), (10, 200)],
    6059.714, 145000, c=3, integers=(0, 1),
)  # fmt: skip
SPEED_REDUCER = single(
    "speed-reducer", _speed_reducer,
    [(2.6, 3.6), (0.7, 0.8), (17, 28), (7.3, 8.3), (7.8, 8.3), (2.9, 3.9), (5, 5.5)],
    2996.348, 4220, c=9, integers=(2,),
)  # fmt: skip
CRASHING_BRANIN = with_crashes(TILTED_BRANIN, (-3.6893, 13.63))
CRASHING_HARTMANN_3 = with_crashes(HARTMANN_3, (0.1146, 0.5556, 0.8525))
CRASHING_HARTMANN_4 = with_crashes(HARTMANN_4, (0.1874, 0.1942, 0.5579, 0.2648))
