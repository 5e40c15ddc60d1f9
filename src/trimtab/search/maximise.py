"""The design with the largest criterion, over continuous, integer and categorical parameters.

Scattered candidates choose the starts. These climb with integers relaxed and constraints blurred,
are rounded, and climb again on the exact criterion, which takes them onto bounds and active
constraints. Last, the winner tries other values of its discrete parameters.
"""

from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist

from trimtab.arrays import Floats, Mask
from trimtab.search.climb import climb
from trimtab.search.domain import Domain, Taken, allowed, leaps, pull_inside

_LISTED = 1024  # a finite space up to this size is scored whole
_SCATTERED, _NEAR_SEEDS, _LEAPS, _MOST_SEEDS = 128, 64, 80, 96
_STARTS, _FINALISTS = 10, 4
_ROUGH_STEPS, _FINE_STEPS = 14, 20
_BLUR, _FINER = 0.02, 1e-3


class Criterion(Protocol):
    """A function in logs. `blur` is added, in quadrature, to the doubt about each constraint."""

    constrained: bool

    def values(self, x: Floats, blur: float) -> Floats: ...

    def slopes(self, x: Floats, blur: float) -> tuple[Floats, Floats]:
        """Return the values (n,) and their gradients (n, d)."""


def maximise(
    criterion: Criterion,
    domain: Domain,
    seeds: Floats,
    taken: Taken,
    rng: np.random.Generator,
    sketch: Criterion | None = None,
) -> Floats:
    """Return the best design that is allowed and new, as one row; no row if none is left.

    `seeds` (k, d) are designs near which the criterion is likely to be high. A `sketch`, a quick
    estimate of the criterion, serves to choose the starts and for the first of several climbs.
    """
    listed = domain.size <= _LISTED
    x = taken.open_designs(_LISTED if listed else _SCATTERED, rng)
    if not len(x):
        return x
    search = _Search(criterion, domain, taken)
    if listed:
        search.consider(x)
        return search.best
    near = _around(domain, seeds, rng)
    x = np.concatenate([x, _on_faces(domain, x[: len(x) // 2], rng), near])
    x = x[allowed(domain, x)]
    starts = _promising(criterion, sketch, x, _BLUR, _STARTS)
    if not search.walled and not domain.levels.any():  # nothing to blur or round: one climb will do
        ends = search.climb(starts, domain.levels == 0, 0.0, _FINE_STEPS, radius=0.1)[0]
        search.consider(np.concatenate([ends, starts, x[:4]]))
        return search.best
    scout = _Search(sketch or criterion, domain, taken)
    rough, values = scout.climb(starts, ~domain.categorical, _BLUR, _ROUGH_STEPS, radius=0.1)
    if sketch is not None:
        values = criterion.values(rough, _BLUR)
    finalists = _spread(domain.snap(rough), values, _FINALISTS)
    ordered = (domain.levels > 1) & ~domain.categorical
    if ordered.any():  # the nearest integer may be on the wrong side of a constraint
        jolt = ordered * rng.uniform(-0.5, 0.5, (_FINALISTS, x.shape[1])) / (domain.levels + 1e-9)
        finalists = np.concatenate([finalists, domain.snap(rough[values.argmax()] + jolt)])
    # Blurring hides the slivers of gain between a good design and the constraints beside it.
    close = near[allowed(domain, near)] if criterion.constrained else near[:0]
    if len(close):
        close = _promising(criterion, sketch, close, 0.0, 1)
    fine = search.polish(np.unique(finalists, axis=0), close)
    search.consider(np.concatenate([fine, domain.snap(rough), starts, x[:4]]))
    for _ in range(3 if (domain.levels > 1).any() else 0):
        if not search.try_neighbours(rng):
            break
    return search.best


class _Search:
    """Climbs, and remembers the best admissible design that it has been shown."""

    def __init__(self, criterion: Criterion, domain: Domain, taken: Taken) -> None:
        self.criterion, self.domain, self.taken = criterion, domain, taken
        self.best, self.value = np.empty((0, len(domain.levels))), -np.inf
        self.walled = criterion.constrained or domain.excess(self.best).shape[1] > 0

    def consider(self, x: Floats) -> bool:
        """Return whether one of `x` is a clear improvement."""
        x = x[allowed(self.domain, x) & self.taken.is_new(x)]
        if not len(x):
            return False
        values, before = np.nan_to_num(self.criterion.values(x, 0.0), nan=-1e300), self.value
        if values.max() > before:
            self.best, self.value = x[[values.argmax()]], values.max()
        return bool(self.value > before + 0.01)

    def climb(
        self, starts: Floats, free: Mask, blur: float, steps: int, radius: float = 0.03
    ) -> tuple[Floats, Floats]:
        return climb(
            lambda x, rows: self.criterion.slopes(x, blur), self.domain, starts, free, steps=steps,
            radius=radius, thickness=blur / 8 + 1e-6,
            tolerance=3e-4 if self.walled and blur < _BLUR else 3e-3, margin=2.0,
        )  # fmt: skip

    def polish(self, starts: Floats, close: Floats) -> Floats:
        """Climb the exact criterion with discrete parameters held. `close` needs no approach."""
        free = self.domain.levels == 0
        if not free.any():
            return np.concatenate([starts, close])
        if self.walled:
            starts = self.climb(starts, free, _FINER, _ROUGH_STEPS)[0]
        x = self.climb(np.concatenate([starts, close]), free, 0.0, _FINE_STEPS)[0]
        return pull_inside(self.domain, x, np.random.default_rng(0), steps=5)

    def try_neighbours(self, rng: np.random.Generator) -> bool:
        """Change one discrete parameter of the best design; return whether that helped."""
        x = _neighbours(self.domain, self.best[0], rng)
        improved = self.consider(x)
        free = self.domain.levels == 0
        if free.any():
            x = x[np.argsort(-self.criterion.values(x, _BLUR))[:_STARTS]]
            x, values = self.climb(x, free, _BLUR, _ROUGH_STEPS // 2, radius=0.1)
            improved |= self.consider(self.polish(x[np.argsort(-values)[:2]], x[:0]))
        return improved


def _on_faces(domain: Domain, x: Floats, rng: np.random.Generator) -> Floats:
    """Push some coordinates, or all, to the nearer bound: optima often lie there."""
    pushed = (rng.random(x.shape) < 1.3 * rng.random((len(x), 1))) & ~domain.categorical
    return domain.snap(np.where(pushed, x.round(), x))


def _around(domain: Domain, seeds: Floats, rng: np.random.Generator) -> Floats:
    """Return the seeds, and designs at many distances from them."""
    if not len(seeds):
        return seeds
    seeds = seeds[rng.permutation(len(seeds))[:_MOST_SEEDS]]
    near, d = seeds[np.arange(_NEAR_SEEDS) % len(seeds)], seeds.shape[1]
    size = 10 ** rng.uniform(-2.5, -0.4, (_NEAR_SEEDS, 1))
    size = np.maximum(size, (domain.levels > 0) * 0.5 / np.maximum(domain.levels, 1))
    moved = np.where(domain.categorical, rng.random(near.shape), rng.normal(near, size))
    chance = np.where(domain.categorical, 0.5 / d, min(0.7, 6 / d))
    near = np.where(rng.random(near.shape) < chance, moved, near)
    return domain.snap(np.concatenate([seeds, near, leaps(domain, seeds, _LEAPS, rng)]))


def _neighbours(domain: Domain, x: Floats, rng: np.random.Generator) -> Floats:
    rows = []
    for i in np.flatnonzero(domain.levels > 1):
        levels = domain.levels[i]
        if domain.categorical[i]:
            values = (rng.permutation(levels)[:32] + 0.5) / levels
        else:  # several sizes of step, since the cells of a log scale differ in width
            values = x[i] + np.outer([-1, 1], [0.25, 1, 2, 8]).ravel() / levels
        rows.append(np.where(np.arange(len(x)) == i, values[:, None], x))
    near = np.unique(domain.snap(np.concatenate(rows)), axis=0)
    return near[(near != x).any(axis=1)] if len(near) > 1 else near


def _promising(
    criterion: Criterion, sketch: Criterion | None, x: Floats, blur: float, count: int
) -> Floats:
    """Return up to `count` good rows that lie apart."""
    if sketch is not None:
        x = _spread(x, sketch.values(x, blur), 2 * count + 4)
    return _spread(x, criterion.values(x, blur), count)


def _spread(x: Floats, values: Floats, count: int) -> Floats:
    """Return up to `count` good rows, passing over any that is beside a better one."""
    x = x[np.argsort(-values, kind="stable")[: 8 * count]]
    apart, left = cdist(x, x, "chebyshev") > 0.06, np.ones(len(x), bool)
    chosen: list[int] = []
    while left.any() and len(chosen) < count:
        chosen.append(int(left.argmax()))
        left &= apart[chosen[-1]]
    return x[chosen]
