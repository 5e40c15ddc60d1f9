"""The first runs, before there is anything to model."""

import numpy as np
from scipy.spatial.distance import cdist

from trimtab.arrays import Floats
from trimtab.search.domain import Domain, Taken, allowed

_LATEST = 2000  # runs that a new design keeps away from


def start_size(domain: Domain) -> int:
    """Return how many runs to spend before modelling: about d + 3, and each category once."""
    d = int(np.sum(domain.levels != 1))
    categories = int(domain.levels[domain.categorical].max(initial=0))
    return max(min(d + 3, 14 + d // 3), min(categories, 12))


def latin_hypercube(domain: Domain, count: int, rng: np.random.Generator) -> Floats:
    """Return the best spread of several Latin hypercubes."""
    strata = np.argsort(rng.random((16, count, len(domain.levels))), axis=1)
    cubes = (strata + rng.random(strata.shape)) / count
    squares = ((cubes[:, :, None] - cubes[:, None]) ** 2).sum(axis=3) + 1e9 * np.eye(count)
    return domain.snap(cubes[(squares**-2.0).sum(axis=(1, 2)).argmin()])


def next_start(domain: Domain, plan: Floats, taken: Taken, rng: np.random.Generator) -> Floats:
    """Return the design of `plan` that is farthest from those taken, as one row.

    The very first design is the centre, since bounds are mostly drawn around one that works. Once
    the plan is used up, or where it breaks the limits, random designs stand in. No row comes back
    if no design is left.
    """
    if not len(taken.x):
        centre = domain.snap(np.full((1, len(domain.levels)), 0.5))
        if allowed(domain, centre)[0]:
            return centre
    x = plan[allowed(domain, plan) & taken.is_new(plan)]
    if not len(x):
        x = taken.open_designs(64, rng)
    return farthest(domain, x, taken)


def farthest(domain: Domain, x: Floats, taken: Taken) -> Floats:
    """Return the row of `x`, if it has any, whose nearest taken design is farthest."""
    others = taken.x[-_LATEST:]
    if not len(x) or not len(others):
        return x[:1]
    unordered = domain.categorical
    squares = cdist(x[:, ~unordered], others[:, ~unordered], "sqeuclidean")
    for i in np.flatnonzero(unordered):
        squares += 0.5 * (x[:, i, None] != others[:, i])
    return x[[squares.min(axis=1).argmax()]]
