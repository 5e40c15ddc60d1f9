"""The designs that a search may propose: those that exist, are allowed and are new."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from trimtab.arrays import Floats, Mask
from trimtab.search.nsga2 import Genes

_SAME = 1e-6  # continuous coordinates this close, in the unit cube, are the same
_CHUNK = 2**15
_MOST_LISTED = 2**23


class Domain(Genes, Protocol):
    """A unit cube whose discrete coordinates lie at cell centres, with known limits."""

    @property
    def size(self) -> float:
        """The number of designs, limits aside: infinite if any parameter is continuous."""

    def excess(self, x: Floats) -> Floats:
        """Return (n, limits): by how much each limit is broken. Zero or less is allowed."""


def allowed(domain: Domain, x: Floats) -> Mask:
    return np.asarray((domain.excess(x) <= 0).all(axis=1))


def limit_slopes(domain: Domain, x: Floats) -> tuple[Floats, Floats]:
    """Return the excess (n, limits) and its gradient (n, limits, d), by differences.

    Between the values of an integer the excess is interpolated, so that it has a slope.
    """
    n, d = x.shape
    base = domain.snap(x)
    step = np.where(domain.levels > 0, 1 / np.maximum(domain.levels, 1), 1e-7)
    step = np.where(x >= base, step, -step)
    step = np.where(np.abs(base + step - 0.5) <= 0.5, step, -step)
    probes = np.repeat(base[:, None], d + 1, axis=1)
    probes[:, np.arange(1, d + 1), np.arange(d)] += step
    excess = domain.excess(probes.reshape(-1, d)).reshape(n, d + 1, -1)
    slopes = (excess[:, 1:] - excess[:, :1]).transpose(0, 2, 1) / step[:, None]
    slopes[:, :, domain.categorical] = 0.0
    return excess[:, 0] + np.einsum("nld,nd->nl", slopes, x - base), slopes


def draw_allowed(domain: Domain, count: int, rng: np.random.Generator) -> Floats:
    """Return up to `count` scattered designs within the limits, even if those leave a sliver."""
    d, found = len(domain.levels), []
    for tries in (count, 32 * count):
        x = domain.snap(rng.random((tries, d)))
        found.append(x[allowed(domain, x)])
        if sum(map(len, found)) >= count / 2:
            return np.concatenate(found)[:count]
    return np.concatenate([*found, pull_inside(domain, x[:count], rng)])[:count]


def pull_inside(domain: Domain, x: Floats, rng: np.random.Generator, steps: int = 60) -> Floats:
    """Return the rows that reach the allowed region by Newton steps on their worst limit."""
    x, arrived = x.copy(), []
    for step in range(steps):
        inside = allowed(domain, x)
        arrived.append(domain.snap(x[inside]))
        x = x[~inside]
        if not len(x):
            break
        excess, slopes = limit_slopes(domain, x)
        excess = np.maximum(excess, domain.excess(x))
        blocked = np.where(slopes > 0, x[:, None] <= 0, x[:, None] >= 1)
        slopes = np.where(blocked, 0.0, slopes)
        norm = np.maximum(np.linalg.norm(slopes, axis=2), 1e-150)
        worst = np.arange(len(x)), (excess / norm).argmax(axis=1)
        # Overshooting by a random share lands inside rather than on the edge.
        distance = np.minimum(excess[worst] / norm[worst], 1.0) * rng.uniform(1, 1.8, len(x))
        x = np.clip(x - (distance / norm[worst])[:, None] * slopes[worst], 0.0, 1.0)
        if step % 10 == 9:  # those still outside may have a wrong category or a flat limit
            x = np.where(rng.random(x.shape) < 0.3, rng.random(x.shape), x)
    return np.concatenate(arrived)


def leaps(domain: Domain, x: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return copies of rows of `x` with one parameter drawn afresh, often on a bound.

    That crosses to another branch of a front while the other constraints stay just met.
    """
    moved = x[rng.integers(len(x), size=count)]
    moved[np.arange(count), rng.integers(x.shape[1], size=count)] = rng.uniform(-0.15, 1.15, count)
    return domain.snap(moved)


def listing(domain: Domain) -> Iterator[Floats]:
    """Yield every allowed design of a finite space, in chunks; nothing if there are too many."""
    if domain.size > _MOST_LISTED:
        return
    for first in range(0, int(domain.size), _CHUNK):
        index = np.arange(first, min(first + _CHUNK, int(domain.size)))
        cells = np.empty((len(index), len(domain.levels)))
        for i, levels in enumerate(domain.levels):
            index, cells[:, i] = np.divmod(index, levels)
        x = domain.snap((cells + 0.5) / domain.levels)
        yield x[allowed(domain, x)]


class Taken:
    """The designs that are done, running or failed. Rounding noise does not make one new."""

    def __init__(self, domain: Domain, x: Floats) -> None:
        self._domain = domain
        # The cells of a log-scaled integer narrow towards its upper bound.
        self._scale = np.maximum(1 / _SAME, 100.0 * domain.levels)
        self._known, self._added = x, x[:0]
        self._tree = KDTree(x * self._scale, balanced_tree=False, compact_nodes=False)

    @property
    def x(self) -> Floats:
        return np.concatenate([self._known, self._added])

    def add(self, x: Floats) -> None:
        self._added = np.concatenate([self._added, x])

    def is_new(self, x: Floats) -> Mask:
        new = np.isinf(self._tree.query(x * self._scale, p=np.inf, distance_upper_bound=1.0)[0])
        if len(self._added):
            added = KDTree(self._added * self._scale)
            new &= np.isinf(added.query(x * self._scale, p=np.inf, distance_upper_bound=1.0)[0])
        return new

    def open_designs(self, count: int, rng: np.random.Generator) -> Floats:
        """Return up to `count` scattered designs that are allowed and new; none if none is left.

        A finite space of no more than `count` designs comes back whole.
        """
        domain = self._domain
        found = self._added[:0]
        if domain.size > count:
            x = draw_allowed(domain, count, rng)
            found = x[self.is_new(x)]
        if not len(found):
            for x in listing(domain):
                found = np.concatenate([found, x[self.is_new(x)]])
                if len(found) >= count:
                    break
            found = found[rng.permutation(len(found))[:count]]
        if not len(found) and domain.size > _MOST_LISTED:
            x = draw_allowed(domain, 16 * count, rng)
            found = x[self.is_new(x)][:count]
        return found
