import moocore
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest

import trimtab as tt
from trimtab.problem.space import Space
from trimtab.search import nsga2


def cube(d):
    return Space({f"x{i}": tt.Float(0, 1) for i in range(d)})


def plain_survivors(costs, violation, size):
    """Peel fronts by pairwise comparison, and thin the last by recomputing every distance."""

    def beats(i, j):
        if violation[i] or violation[j]:
            return violation[i] < violation[j]
        return all(costs[i] <= costs[j]) and any(costs[i] < costs[j])

    kept, left = [], list(range(len(costs)))
    while len(kept) < size:
        front = [j for j in left if not any(beats(i, j) for i in left)]
        left = [j for j in left if j not in front]
        span = np.ptp(costs[front], axis=0)
        while len(kept) + len(front) > size:
            distance = np.zeros(len(front))
            for column, width in zip(costs[front].T, span, strict=True):
                order = np.argsort(column)
                padded = np.r_[-np.inf, column[order], np.inf]
                distance[order] += (padded[2:] - padded[:-2]) / width
            del front[len(front) - 1 - distance[::-1].argmin()]
        kept += front
    return kept


@pytest.mark.parametrize("seed", range(12))
def test_survivors_match_a_plain_selection(seed):
    rng = np.random.default_rng(seed)
    costs = rng.random((60, 2 + seed % 3)) * 10.0 ** rng.integers(-9, 9, 2 + seed % 3)
    violation = rng.random(60) * (rng.random(60) < seed / 14)
    found = nsga2.survivors(costs, violation, 25)
    assert sorted(found) == sorted(plain_survivors(costs, violation, 25))
    assert (np.diff(violation[found]) >= 0).all()


def test_survivors_with_ties_gaps_and_too_few_rows():
    costs = np.array([[np.nan, 0], [1, 1], [1, 1], [1, 1], [2, 1], [0, 0]])
    found = nsga2.survivors(costs, np.array([0, 0, 0, 0, 0, 3.0]), 10)
    assert sorted(found[:3]) == [1, 2, 3]
    assert list(found[3:]) == [4, 5, 0]
    assert len(nsga2.survivors(costs[:0], np.zeros(0), 4)) == 0


def test_crossover_spreads_children_as_published():
    rng, pairs = np.random.default_rng(0), 4000
    x = np.tile([[0.45], [0.55]], (pairs, 1))
    nsga2._cross(x, np.zeros(1, bool), rng.random((pairs, 1, 2)))
    first, second = x.reshape(pairs, 2).T
    assert_allclose(first + second, 1)
    crossed = first != 0.45
    assert_allclose([crossed.mean(), (first > second).mean()], [0.5, 0.25], atol=0.03)
    spread = np.abs(first - second)[crossed] / 0.1
    assert kstest(spread, lambda b: np.where(b < 1, b**21 / 2, 1 - b**-21 / 2)).pvalue > 0.01


def test_mutation_steps_as_published():
    x = np.full((3000, 4), 0.5)
    nsga2._mutate(x, np.zeros(4, int), np.zeros(4, bool), np.random.default_rng(0).random(x.shape))
    step = x[x != 0.5] - 0.5
    assert_allclose([len(step) / x.size, (step > 0).mean()], [0.25, 0.5], atol=0.03)
    assert kstest(np.abs(step), lambda s: 1 - (1 - s) ** 16).pvalue > 0.01


def test_children_reach_every_value_of_discrete_parameters():
    space = Space({"n": tt.Int(1, 3), "c": tt.Choice(list("abcde")), "k": tt.Choice(["only"])})
    parents = space.encode(np.array([[2.0, 4, 0]]))
    children = nsga2.breed(parents, 501, space, np.random.default_rng(0))
    assert children.shape == (501, 3)
    assert_allclose(children, space.snap(children))
    assert [set(column) for column in space.decode(children).T] == [{1, 2, 3}, set(range(5)), {0}]


def test_evolve_finds_a_constrained_front():
    def evaluate(x):
        distance = 1 + 9 * x[:, 1:].mean(axis=1)
        costs = np.column_stack([x[:, 0], distance - np.sqrt(x[:, 0] * distance)])
        return costs, np.maximum(0, 0.25 - x[:, 0])

    rng = np.random.default_rng(0)
    x, costs, violation = nsga2.evolve(evaluate, rng.random((3, 8)), cube(8), 120, rng, 60)
    assert len(np.unique(x, axis=0)) == 60
    assert not violation.any()
    assert_allclose(costs, evaluate(x)[0])
    assert moocore.hypervolume(costs, ref=[1, 1]) > 0.985 * 2 / 3 * (1 - 0.25**1.5)


def test_fingerprints_ignore_rounding_noise():
    x = np.array([[0.0, 0.3], [-0.0, 0.1 + 0.2], [0.3, 0.0], [0.0, 0.3 + 1e-9]])
    first, same, *others = nsga2.fingerprints(x)
    assert first == same
    assert len({first, *others}) == 3
