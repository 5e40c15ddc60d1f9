"""The ascent and the mixed search, against SciPy, brute force and known optima."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.stats import norm

import trimtab as tt
from trimtab.ascent import ascend
from trimtab.criteria.feasibility import log_within
from trimtab.problem.definition import Problem
from trimtab.search.domain import Taken, allowed, draw_allowed
from trimtab.search.maximise import maximise
from trimtab.search.start import latin_hypercube


def space_of(parameters, *limits):
    return Problem(parameters, {"y": "minimize"}, limits).space


def unit_floats(d):
    return {f"x{i}": tt.Float(0, 1) for i in range(d)}


class Bowl:
    constrained = False

    def __init__(self, centre, matrix=None):
        self.centre = np.array(centre)
        self.matrix = 30 * np.eye(len(centre)) if matrix is None else matrix

    def values(self, x, blur):
        return self.slopes(x, blur)[0]

    def slopes(self, x, blur):
        gradient = -(x - self.centre) @ self.matrix
        return (gradient * (x - self.centre)).sum(axis=1) / 2, gradient


def best(criterion, space, taken=None, seed=0):
    nothing = np.empty((0, len(space.levels)))
    taken = Taken(space, nothing if taken is None else taken)
    return maximise(criterion, space, nothing, taken, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(8))
def test_ascent_agrees_with_scipy_on_bounded_quadratics(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(6, 6))
    bowl = Bowl(rng.uniform(-0.5, 1.5, 6), root @ root.T + 0.1 * np.eye(6))
    x, _ = ascend(bowl.slopes, rng.random((4, 6)), 0, 1, steps=100, radius=0.1, tolerance=1e-12)
    expected = minimize(
        lambda at: -bowl.values(at[None], 0)[0], np.full(6, 0.5), bounds=[(0, 1)] * 6, tol=1e-13
    )
    assert_allclose(x, np.tile(expected.x, (4, 1)), atol=1e-3)


def test_ascent_backs_away_from_undefined_values():
    def cliff(x, rows):
        return np.where(x[:, 0] < 0.5, x[:, 0], np.nan), np.ones_like(x)

    x, value = ascend(cliff, np.zeros((1, 1)), 0, 1, steps=60, radius=0.3, tolerance=1e-9)
    assert 0.499 < x[0, 0] == value[0] < 0.5


def test_the_search_lands_exactly_on_bounds():
    x = best(Bowl([-0.2, 0.4, 1.3]), space_of(unit_floats(3)))[0]
    assert (x[0], x[2]) == (0, 1)
    assert x[1] == pytest.approx(0.4, abs=5e-3)


def test_the_search_slides_along_a_known_limit():
    space = space_of(unit_floats(3), "x0**2 + x1**2 + x2**2 <= 0.49")
    x = best(Bowl([0.9, 0.6, 0.2]), space)
    assert_allclose(x[0], 0.7 * np.array([0.9, 0.6, 0.2]) / 1.1, atol=0.01)
    assert -1e-4 < space.excess(x)[0, 0] <= 0


@pytest.mark.parametrize("seed", range(4))
def test_a_large_discrete_space_matches_brute_force(seed):
    parameters = {"a": tt.Int(0, 19), "b": tt.Int(1, 30, log=True), "c": tt.Choice(list("uvwxyz"))}
    space = space_of(parameters, "a + b <= 18")
    x = space.encode(np.array(list(product(range(20), range(1, 31), range(6))), float))
    x, bowl = x[allowed(space, x)], Bowl(np.random.default_rng(seed).random(3))
    ranked = x[np.argsort(-bowl.values(x, 0))]
    assert_allclose(best(bowl, space, seed=seed), ranked[:1])
    assert best(bowl, space, taken=ranked[:1], seed=seed)[0].tolist() in ranked[1:5].tolist()


def test_the_last_design_of_a_large_space_is_found():
    space = space_of({"a": tt.Int(0, 199), "b": tt.Int(0, 199)})
    x = space.encode(np.array(list(product(range(200), repeat=2)), float))
    assert_allclose(best(Bowl([0.5, 0.5]), space, np.delete(x, 777, axis=0)), x[[777]])
    assert len(best(Bowl([0.5, 0.5]), space, x)) == 0


def test_rounding_noise_and_the_sign_of_zero_make_no_design_new():
    taken = Taken(space_of(unit_floats(2)), np.array([[0.0, 0.3]]))
    x = np.array([[-0.0, 0.3], [1e-12, 0.3 - 1e-12], [0.0, 0.3001]])
    assert taken.is_new(x).tolist() == [False, False, True]


@pytest.mark.parametrize("limit", ["{} <= 1", "0.9999 <= {} <= 1.0001"])
def test_designs_are_found_in_a_sliver_of_the_cube(limit):
    parameters = unit_floats(12)
    space = space_of(parameters, limit.format(" + ".join(parameters)))
    x = draw_allowed(space, 40, np.random.default_rng(0))
    assert len(x) > 20
    assert allowed(space, x).all()
    assert np.ptp(x, axis=0).min() > 0.1


def test_a_latin_hypercube_has_one_design_in_each_stratum():
    x = latin_hypercube(space_of(unit_floats(4)), 7, np.random.default_rng(0))
    assert (np.sort((7 * x).astype(int), axis=0) == np.arange(7)[:, None]).all()


@pytest.mark.parametrize("limits", [(-np.inf, 0.4), (2.5, np.inf), (-1.0, 0.2), (7.0, 7.5)])
def test_the_chance_of_meeting_limits(limits):
    def chance(at):
        return log_within(at[:1], at[1:], *limits)

    at = np.array([1.3, 2.0])
    value, *slopes = chance(at)
    assert_allclose(np.exp(value), np.diff(norm(1.3, 2.0).cdf(limits)))
    assert_allclose(np.ravel(slopes), approx_fprime(at, lambda p: chance(p)[0][0]), atol=1e-6)


@pytest.mark.parametrize("limits", [(-np.inf, 0.0), (-1.0, 0.0), (0.0, 0.0)])
def test_hopeless_limits_still_give_a_direction(limits):
    value, by_mean, by_std = log_within(np.array([5.0, 1e9]), np.array([1e-4, 1e-9]), *limits)
    assert np.isfinite([value, by_mean, by_std]).all()
    assert np.all(by_mean < 0)
