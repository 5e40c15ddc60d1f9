"""The Pareto front of the surrogates' means.

It sets the scale of each objective and offers starts and questions. It changes slowly, so each
search begins from the last one.
"""

from typing import TYPE_CHECKING

import numpy as np

from trimtab.arrays import Floats
from trimtab.pareto.dominance import nondominated
from trimtab.search.domain import draw_allowed
from trimtab.search.nsga2 import evolve

if TYPE_CHECKING:
    from trimtab.strategies.models import Models

_POPULATION = 80
_COLD_GENERATIONS, _WARM_GENERATIONS = 16, 5


def surrogate_front(models: "Models") -> tuple[Floats, Floats]:
    """Return designs (k, d) and outcomes (k, q), with k ≥ 1."""
    fit, problem = models.fit, models.problem
    space, last = problem.space, fit.memory.front
    if np.array_equal(fit.memory.front_digest, fit.digest):
        return last, models.centre(last)

    def evaluate(x: Floats) -> tuple[Floats, Floats]:
        latent = models.settled.mean(x)
        broken = np.maximum(space.excess(x), 0.0).sum(axis=1)
        violation = np.where(broken > 0, 1e6 + broken, models.shortfall(latent))
        return problem.rivalry(models.unwarp(latent)), violation

    rng = np.random.default_rng([fit.seed, fit.results])
    scattered = draw_allowed(space, _POPULATION // 2 if len(last) else _POPULATION, rng)
    spare = rng.random((1, len(space.levels)))
    start = np.concatenate([last, fit.x[fit.inside][: 2 * _POPULATION], scattered, spare])
    generations = _WARM_GENERATIONS if len(last) else _COLD_GENERATIONS
    x, costs, violation = evolve(evaluate, start, space, generations, rng, _POPULATION)
    kept = violation <= 0 if violation[0] <= 0 else np.arange(len(x)) < _POPULATION // 4
    x = x[kept][nondominated(costs[kept])]
    return x, models.centre(x)
