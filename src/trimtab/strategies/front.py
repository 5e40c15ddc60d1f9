"""The Pareto front of the surrogates' means.

It sets the scale of each objective and offers starts and questions. It changes slowly, so each
search begins from the last one. NSGA-II spreads the designs; gradients take a few of them to the
ends of the front and onto active constraints, which breeding alone reaches only slowly.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.pareto.dominance import nondominated
from trimtab.search.climb import climb, wall
from trimtab.search.domain import draw_allowed, leaps
from trimtab.search.nsga2 import evolve

if TYPE_CHECKING:
    from trimtab.strategies.models import Models

_POPULATION = 80
_COLD_GENERATIONS, _WARM_GENERATIONS = 6, 2
# While its predictions move by less than this share of their range, it is searched only so often.
_DRIFT, _REFRESH = 0.01, 3
_COMPROMISES, _STEPS = 8, 14
# A design must win at least this share of what it loses elsewhere: less is the models' error.
_TRADE = 2e-3
_SHARPNESS = 30.0  # of the smooth maximum over objectives
_WALLS = 0.03, 2e-3  # the thickness of constraints, in latent units


def surrogate_front(models: "Models") -> tuple[Floats, Floats]:
    """Return designs (k, d) and outcomes (k, q), with k ≥ 1."""
    fit, space = models.fit, models.problem.space
    last = fit.memory.front
    if np.array_equal(fit.memory.front_digest, fit.digest):
        return last, fit.memory.front_outcomes
    if len(last) and fit.results > fit.memory.results and fit.results % _REFRESH:
        latent = models.settled.mean(last)
        now = models.unwarp(latent)
        steady = np.abs(now - fit.memory.front_outcomes) <= _DRIFT * np.ptp(now, axis=0)
        if steady.all() and not models.shortfall(latent).any():
            return last, now
    rng = np.random.default_rng([fit.seed, fit.results])
    scattered = draw_allowed(space, _POPULATION // 4 if len(last) else _POPULATION, rng)
    spare = rng.random((1, len(space.levels)))
    x = space.snap(np.concatenate([spare, scattered, last, fit.x[fit.inside][:_POPULATION]]))
    judge = _Judge(models, x)
    sharp = judge.sharpened(x, rng)
    x = np.concatenate([sharp, x, leaps(space, np.vstack([spare, sharp, last]), _POPULATION, rng)])
    generations = _WARM_GENERATIONS if len(last) else _COLD_GENERATIONS
    x, costs, violation = evolve(judge.evaluate, x, space, generations, rng, _POPULATION)
    kept = violation <= 0 if violation[0] <= 0 else np.arange(len(x)) < _POPULATION // 4
    x = x[kept][nondominated(costs[kept])]
    return x, models.centre(x)


class _Judge:
    """Scores designs on the scale of the best of a first sample."""

    def __init__(self, models: "Models", sample: Floats) -> None:
        self._models, self._problem = models, models.problem
        costs, self._violation = self._unscaled(sample)
        met = self._violation <= 0
        best = costs[met] if met.sum() > 1 else costs
        best = best[nondominated(best)]
        self._ideal = best.min(axis=0)
        least = 0.03 * np.median(np.abs(costs - self._ideal), axis=0)
        self._span = np.maximum(np.ptp(best, axis=0), least)
        self._span[self._span == 0] = np.inf
        self._costs = self._traded(costs)

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        costs, violation = self._unscaled(x)
        return self._traded(costs), violation

    def sharpened(self, sample: Floats, rng: np.random.Generator) -> Floats:
        """Return designs that are best in each objective, and in some weighted worst cases."""
        space, m = self._problem.space, self._costs.shape[1]
        free = space.levels == 0
        if not free.any():
            return sample[:0]
        mixed = rng.dirichlet(np.ones(m), _COMPROMISES * (m > 1))
        weights = np.concatenate([np.eye(m), np.eye(m), mixed / mixed.max(axis=1, keepdims=True)])
        worst = (self._costs * weights[:, None]).max(axis=2) + 1e3 * self._violation
        starts = worst.argmin(axis=1)
        starts[:m] = rng.integers(len(sample), size=m)  # an end may lie in another basin

        x = sample[starts]
        # A thick wall is easy to slide along; a thin one then finds the constraint itself.
        constrained = np.isfinite(self._models.limits[:2]).any()
        for thickness in _WALLS if constrained else _WALLS[-1:]:
            x = climb(
                partial(self._merit, weights, thickness), space, x, free,
                steps=_STEPS, radius=0.1, thickness=thickness / 20, tolerance=0.003,
            )[0]  # fmt: skip
        return x

    def _merit(
        self, weights: Floats, thickness: float, x: Floats, rows: Ints
    ) -> tuple[Floats, Floats]:
        """Return minus the smooth maximum of the weighted costs, less walls; and its gradient."""
        models, problem = self._models, self._problem
        m, weights = len(problem.objectives), weights[rows]
        latent, slopes = models.settled.mean_slopes(x)
        outcomes = models.unwarp(latent[:, :m])
        scaled = _SHARPNESS * weights * self._traded(problem.rivalry(outcomes))
        scaled[weights == 0] = -np.inf  # out of the maximum, even when the others are negative
        worst = np.logaddexp.reduce(scaled, axis=1)
        by_cost = _SHARPNESS * weights * np.exp(scaled - worst[:, None])
        by_cost = (by_cost + _TRADE * by_cost.sum(axis=1, keepdims=True)) / self._span
        by_cost[:, np.flatnonzero(problem.free)] -= by_cost[:, m:]
        by_outcome = by_cost[:, :m] * np.where(problem.folded & (outcomes < 0), -1, 1)

        lower, upper, _ = models.limits
        below, above = lower - latent, latent - upper
        penalty, push = wall(np.maximum(below, above) / thickness)
        by_latent = np.where(above > below, push, -push) / thickness
        for j in range(m):
            by_latent[:, j] += by_outcome[:, j] * models.warps[j].inverse_slope(latent[:, j])
        return -worst - penalty, -(by_latent[:, None] @ slopes)[:, 0]

    def _unscaled(self, x: Floats) -> tuple[Floats, Floats]:
        models, problem = self._models, self._problem
        latent = models.settled.mean(x)
        broken = np.maximum(problem.space.excess(x), 0.0).sum(axis=1)
        violation = np.where(broken > 0, 1e6 + broken, models.shortfall(latent))
        return problem.rivalry(models.unwarp(latent[:, : len(problem.objectives)])), violation

    def _traded(self, costs: Floats) -> Floats:
        scaled = (costs - self._ideal) / self._span
        return scaled + _TRADE * scaled.sum(axis=1, keepdims=True)
