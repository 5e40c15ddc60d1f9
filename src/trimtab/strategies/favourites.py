"""The design that each draw of the utility would choose, if the surrogates were right.

The surrogates' front is too coarse for this with many objectives, and blind to sweet spots.
"""

import numpy as np

from trimtab.arrays import Floats
from trimtab.preference.group import Belief
from trimtab.strategies.models import Models

DRAWS = 40
_BROOD, _GENERATIONS = 3, 30
_WORK = 1e8  # kernel terms to spend on one search


def favourites(belief: Belief, models: Models, rng: np.random.Generator) -> Floats:
    """Return the distinct oriented objectives of the best predicted feasible designs."""
    belief, space = belief.first(DRAWS), models.problem.space
    m = len(models.problem.objectives)

    def judged(x: Floats) -> tuple[Floats, Floats, Floats]:
        latent = models.settled.mean(x)
        y = models.unwarp(latent)[:, :m]
        utilities = belief.utilities(y)
        utilities = np.c_[utilities, utilities.mean(axis=1)]
        broken = models.shortfall(latent) + np.maximum(space.excess(x), 0.0).sum(axis=1)
        return x, y, np.where(broken[:, None] > 0, -1e6 * (1 + broken[:, None]), utilities)

    x, y, worth = judged(np.concatenate([models.front[0], models.incumbent_x]))
    count, d = _BROOD * worth.shape[1], x.shape[1]
    terms = count * len(models.fit.x) * len(models.warps) * (d + 10)
    generations = int(np.clip(_WORK / terms, 4, _GENERATIONS))
    for generation in range(generations):
        best = worth.argmax(axis=0)
        x, y, worth = x[best], y[best], worth[best]
        parents, (first, second) = np.tile(x, (_BROOD, 1)), x[rng.integers(len(x), size=(2, count))]
        size = 0.3 * 0.1 ** (generation / generations) * np.exp(rng.standard_normal((count, 1)))
        changed = rng.random((count, d)) < np.maximum(rng.random((count, 1)) ** 2, 1.5 / d)
        along = rng.random((count, 1)) < 0.35  # differences follow the limits that bind
        steps = np.where(along, 2 * (first - second), changed * rng.standard_normal((count, d)))
        children = parents + size * steps
        redrawn = space.categorical & (rng.random((count, d)) < 0.5 / d)
        brood = judged(space.snap(np.where(redrawn, rng.random((count, d)), children)))
        x, y, worth = map(np.concatenate, zip((x, y, worth), brood, strict=True))
    best = np.unique(worth.argmax(axis=0))
    return y[best[worth[best, 0] > -1e6]]
