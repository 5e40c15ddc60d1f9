import moocore
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.statements import (
    AnyOf,
    Around,
    BetterThan,
    Desirability,
    Emphasis,
    Weight,
    Within,
)
from trimtab.problem.weights import Frame
from trimtab.strategies.wishes import indicator, log_dominated_weight, terms_of, wish_note

# The front runs from (50 kg, 10 km) to (150 kg, 30 km): the reference point is (160, 8).
WING = Problem({}, {"mass": "minimize", "range": "maximize"})
SHARE = np.linspace(0, 1, 41)
FRONT = WING.orient(np.column_stack([50 + 100 * SHARE**2, 10 + 20 * SHARE]))
RUNS = FRONT[3::7] + np.array([1.0, 0.2])
BELL = multivariate_normal([90, 19], [[100, -16], [-16, 4]])
AROUND = Around({"range": 19, "mass": 90}, covariance=[[4, -16], [-16, 100]])
BOX = Within({"mass": (60, 120), "range": (12, 28)})


def in_box(mass, km):
    return (mass > 60) & (mass < 120) & (km > 12) & (km < 28)


def bell(mass, km):
    return BELL.pdf(np.stack(np.broadcast_arrays(mass, km), axis=-1))


CASES = {
    "flat": ([], lambda mass, km: (mass < 160) * (km > 8)),
    "emphasis": ([Emphasis("range", 5)], lambda mass, km: np.exp(km / 5) * (mass < 160) * (km > 8)),
    "around": (
        [Around({"mass": 90}, spread={"mass": 12})],
        lambda mass, km: norm.pdf(mass, 90, 12) * (km > 8),
    ),
    "correlated": ([AROUND], bell),
    "desirability": (
        [Desirability("range", [(10, 0), (20, 0.8), (30, 1)])],
        lambda mass, km: np.select([km < 10, km < 20, km < 30], [0, 4, 1]) * (mass < 160),
    ),
    "better": ([BetterThan({"mass": 120, "range": 14})], lambda mass, km: (mass < 120) * (km > 14)),
    "product": (
        [BOX, Emphasis("mass", 20), AROUND],
        lambda mass, km: in_box(mass, km) * np.exp(-mass / 20) * bell(mass, km),
    ),
    "function": (
        [Weight(lambda y: y["range"] / y["mass"], within=BOX.bounds)],
        lambda mass, km: in_box(mass, km) * km / mass,
    ),
    "either": ([AnyOf(BOX, AROUND)], lambda mass, km: in_box(mass, km) / 960 + bell(mass, km)),
}


@pytest.mark.parametrize("case", CASES)
def test_weights_match_their_formulas_on_a_grid(case):
    statements, formula = CASES[case]
    mass, km = np.arange(40.125, 180, 0.25)[:, None], np.arange(5.025, 35, 0.05)
    weight = formula(mass, km) * 1.0
    some = np.stack(np.broadcast_arrays(mass, -km), axis=-1).reshape(-1, 2)[::997]
    frame, expected = Frame.of(FRONT, FRONT), weight.ravel()[::997]
    terms = terms_of(WING, statements, frame)
    found = sum(np.exp(term.log_density(frame.scale(some))) for term in terms)
    assert_allclose(found / found.sum(), expected / expected.sum(), rtol=5e-3, atol=1e-12)

    runs = np.round(RUNS * (4, 20)) / (4, 20)  # on the grid's lines
    regions = np.array([(mass > a) & (-km > b) for a, b in runs])
    together = indicator(WING, statements, runs, FRONT)
    alone = np.exp(log_dominated_weight(WING, statements, runs, FRONT))
    expected = (regions * weight).sum(axis=(1, 2)) / (regions.any(axis=0) * weight).sum()
    assert_allclose(alone / together, expected, rtol=0.01, atol=1e-3)


def test_the_indicator_agrees_with_moocore():
    flat = moocore.hypervolume(RUNS, ref=[160, -8]) / (110 * 22)
    assert_allclose(indicator(WING, [], RUNS, FRONT), flat)
    # whv_rect wants rectangles in positive coordinates: (low 1, low 2, high 1, high 2, weight).
    steps = Desirability("mass", [(60, 1), (80, 0.2), (120, 0)])
    rectangles = np.array([[60, 12, 80, 28, 0.8 / 20 / 16], [80, 12, 120, 28, 0.2 / 40 / 16]])
    expected = moocore.whv_rect(RUNS + np.array([0, 40]), rectangles=rectangles, ref=[200, 40])
    assert_allclose(indicator(WING, [steps, Within({"range": (12, 28)})], RUNS, FRONT), expected)
    assert indicator(WING, [steps], RUNS[:0], FRONT) == 0


@pytest.mark.parametrize(("m", "n"), [(3, 3000), (4, 14), (9, 14)])
def test_a_function_that_is_flat_gives_the_plain_hypervolume(m, n):
    problem = Problem({}, {f"f{j}": "minimize" for j in range(m)})
    front = np.vstack([np.random.default_rng(0).dirichlet(np.ones(m), n), np.eye(m)])
    expected = moocore.hypervolume(front, ref=np.full(m, 1.1)) / 1.1**m
    for statements in ([], [Weight(lambda y: 2.0)]):
        assert_allclose(indicator(problem, statements, front, front), expected, rtol=0.03)


@pytest.mark.parametrize("as_function", [False, True])
def test_both_sides_of_a_target_count(as_function):
    problem = Problem({}, {"heat": Objective("target", target=20), "cost": "minimize"})
    front = np.column_stack([10 * SHARE, 1 - SHARE])
    said = [Within({"heat": (17, 28)}), Around({"heat": 23}, spread={"heat": 2})]
    if as_function:
        said = [Weight(lambda y: norm.pdf(y["heat"], 23, 2), within={"heat": (17, 28)})]
    miss = np.array([0.0, 1.0, 2.5, 4.0, 7.0])
    heat = norm(23, 2)
    beyond = heat.cdf(28) - heat.cdf(20 + miss) + np.maximum(heat.cdf(20 - miss) - heat.cdf(17), 0)
    found = log_dominated_weight(problem, said, np.column_stack([miss, 0 * miss]), front)
    assert_allclose(np.exp(found), beyond / beyond[0], rtol=0.01)


BEYOND = [
    Within({"mass": (0, 55), "range": (25, 40)}),
    BetterThan({"mass": 55, "range": 25}),
    Around({"mass": 55, "range": 25}, spread={"mass": 0.05, "range": 0.01}),
    Around({"mass": 55, "range": 25}, covariance=[[1, 0.1], [0.1, 0.04]]),
    Weight(lambda y: 1.0 * ((y["mass"] < 55) & (y["range"] > 25))),
]
BEHIND = [
    Within({"mass": (120, 130), "range": (14, 16)}),
    Around({"mass": 120, "range": 16}, spread={"mass": 0.05, "range": 0.01}),
    Around({"mass": 120, "range": 16}, covariance=[[1, 0.1], [0.1, 0.04]]),
]


@pytest.mark.parametrize("wish", BEYOND + BEHIND, ids=lambda s: type(s).__name__)
def test_a_wish_off_the_front_gets_a_note_and_ranks_the_nearest_first(wish):
    note = wish_note(WING, [wish], RUNS, FRONT)
    assert ("out of reach" if wish in BEYOND else "already dominated") in note
    scores = log_dominated_weight(WING, [wish], FRONT, FRONT)
    assert np.isfinite(scores).all()
    assert 65 < FRONT[scores.argmax(), 0] < 90  # the diagonal through the wish meets the front here


@pytest.mark.parametrize("case", CASES)
def test_a_wish_on_the_front_gets_no_note(case):
    assert wish_note(WING, CASES[case][0], RUNS, FRONT) is None
    assert wish_note(WING, [AnyOf(BEYOND[0], BOX)], RUNS, FRONT) is None


def test_a_point_that_wins_by_a_hair_does_not_move_the_reference_point():
    frame = Frame.of(np.vstack([FRONT, [50 - 1e-6, 900]]), FRONT)
    assert_allclose(frame.span, [100, 20], rtol=0.03)
