"""Dense reference fronts of the test problems, and the best design under a utility."""

from functools import cache
from pathlib import Path

import moocore
import numpy as np

from benchmarks import problems
from benchmarks.problems import Problem

CACHE = Path(__file__).parent / ".cache"


@cache
def reference_front(name: str) -> np.ndarray:
    """Return thousands of Pareto-optimal designs (n, d), evenly spread over the objectives."""
    problem = problems.get(name)
    if name.startswith("dtlz2"):
        return _sphere_designs(problem)
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        np.save(path, _evolve_front(problem))
    return np.load(path)


def best_design(problem: Problem, utility, starts: np.ndarray) -> np.ndarray:
    """Polish the best of the feasible `starts` by differential evolution on `utility(outcomes)`."""
    rng = np.random.default_rng(0)

    def merit(designs):
        outcomes = problem.evaluate(designs)
        return np.where(problem.feasible(outcomes), utility(outcomes), -np.inf)

    designs = starts[np.argsort(-merit(starts))[:200]]
    merits = merit(designs)
    for _ in range(400):
        children = _vary(problem, designs, len(designs), rng)
        pool, scores = np.vstack([designs, children]), np.append(merits, merit(children))
        kept = np.argsort(-scores)[: len(designs)]
        designs, merits = pool[kept], scores[kept]
    return designs[0]


def _sphere_designs(problem):
    """Invert DTLZ2 at points drawn uniformly from its front."""
    points = np.abs(np.random.default_rng(0).normal(size=(5000, problem.m)))
    lengths = np.sqrt(np.cumsum(points**2, axis=1))
    designs = np.full((len(points), problem.d), 0.5)
    designs[:, : problem.m - 1] = np.arcsin(points / lengths)[:, :0:-1] * 2 / np.pi
    return designs


def _evolve_front(problem):
    """Grow an archive that keeps one non-dominated design per cell of a grid."""
    rng = np.random.default_rng(0)
    cells = 2000 if problem.m == 2 else 80
    designs = problem.sample(100_000, seed=0)
    for generation in range(500):
        if generation:
            designs = np.vstack([designs, _vary(problem, designs, 3000, rng)])
        outcomes = problem.evaluate(designs)
        feasible = problem.feasible(outcomes)
        designs, costs = designs[feasible], problem.scale(outcomes[feasible])
        optimal = np.flatnonzero(moocore.is_nondominated(costs))
        optimal = optimal[np.argsort(costs[optimal].sum(axis=1))]
        keys = np.floor(costs[optimal] * cells) @ (1e5 ** np.arange(problem.m))
        designs = designs[optimal[np.unique(keys, return_index=True)[1]]]
    return designs


def _vary(problem, designs, count, rng):
    """Step along differences of designs, at every scale, and now and then jump in one parameter."""
    base, first, second = designs[rng.integers(len(designs), size=(3, count))]
    width = problem.high - problem.low
    direction = np.where(
        rng.random((count, 1)) < 0.7, first - second, width * rng.normal(size=base.shape) / 5
    )
    moved = rng.random(base.shape) < rng.uniform(0.2, 1.5, (count, 1))
    children = base + moved * direction * 10 ** rng.uniform(-3, 0.3, (count, 1))
    jumps = problem.low + width * rng.uniform(-0.5, 1.5, base.shape)
    children = np.where(rng.random(base.shape) < 0.2 / problem.d, jumps, children)
    return np.clip(
        np.where(problem.discrete, children.round(), children), problem.low, problem.high
    )
