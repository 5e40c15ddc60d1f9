"""How good a run is.

Scores use true outcomes, without noise, and credit every optimizer with its best runs.
"""

from functools import cache
from math import gamma, pi

import moocore
import numpy as np

from benchmarks import problems
from benchmarks.experts import Utility
from benchmarks.fronts import best_design, reference_front
from benchmarks.problems import Problem

# egobox aims at constraints' boundaries and calls them met within this much, so all may.
TOLERANCE = 1e-4
REFERENCE = 1.1  # of hypervolumes, where the front's nadir is 1
NOTHING_FEASIBLE = 10.0  # the regret until a run is feasible, and the cap on all regrets


def geometric_mean(values) -> float:
    return float(np.exp(np.mean(np.log(values))))


class Regret:
    """A utility's shortfall: 0 at the best design and 1 at an average Pareto-optimal one."""

    def __init__(self, problem: Problem, utility: Utility):
        self.problem, self.utility = problem, utility
        front = reference_front(problem.name)
        best = best_design(problem, lambda outcomes: utility(outcomes[:, : problem.m]), front)
        self.best = self._utilities(best)[0]
        self.average = self._utilities(front).mean()

    def of(self, designs: np.ndarray) -> np.ndarray:
        """Return each design's own regret."""
        regret = (self.best - self._utilities(designs)) / (self.best - self.average)
        return np.clip(regret, 0, NOTHING_FEASIBLE)

    def _utilities(self, designs):
        outcomes = self.problem.evaluate(designs)
        utilities = self.utility(outcomes[:, : self.problem.m])
        return np.where(self.problem.feasible(outcomes, TOLERANCE), utilities, -np.inf)


def simple_regret(problem: Problem, designs: np.ndarray) -> float:
    """With one objective: 0 at the optimum and 1 at the median feasible design."""
    return float(max(_costs(problem, designs).min(initial=NOTHING_FEASIBLE), 0))


def hypervolume_share(problem: Problem, designs: np.ndarray) -> float:
    """Return the share of the whole front's hypervolume that the designs dominate."""
    return _hypervolume(_costs(problem, designs)) / _whole_hypervolume(problem.name)


def _costs(problem, designs):
    outcomes = problem.evaluate(designs)
    return problem.scale(outcomes[problem.feasible(outcomes, TOLERANCE)])


def _hypervolume(costs):
    costs = costs[(costs < REFERENCE).all(axis=1)]
    if not len(costs):
        return 0.0
    measure = moocore.hypervolume if costs.shape[1] <= 8 else moocore.hv_approx
    return measure(costs, ref=np.full(costs.shape[1], REFERENCE))


@cache
def _whole_hypervolume(name):
    problem = problems.get(name)
    if "dtlz2" in name:
        return REFERENCE**problem.m - (pi / 4) ** (problem.m / 2) / gamma(problem.m / 2 + 1)
    return _hypervolume(_costs(problem, reference_front(name)))
