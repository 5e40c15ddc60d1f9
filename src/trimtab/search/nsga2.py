"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002) in the unit cube, with mixed parameters.

Shapes: x (n, d); costs (n, m), all minimised; violation (n,), zero where feasible.
A population is always held best first, so a tournament is won by the lower index.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.jit import kernel
from trimtab.pareto.dominance import ranks

# Distribution indices: the larger, the closer a child stays to its parent.
CROSSOVER_INDEX = 20.0
MUTATION_INDEX = 15.0


class Genes(Protocol):
    """What breeding needs to know about a space."""

    @property
    def levels(self) -> Ints:
        """Number of values of each parameter; 0 for a continuous one."""

    @property
    def categorical(self) -> Mask:
        """Parameters whose values have no order."""

    def snap(self, x: Floats) -> Floats:
        """Move discrete coordinates to the centres of their cells."""


def evolve(
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    start_x: Floats,
    domain: Genes,
    generations: int,
    rng: np.random.Generator,
    population: int = 100,
) -> tuple[Floats, Floats, Floats]:
    """Return x, costs and violation of the last population: distinct designs, best first.

    `evaluate(x)` returns costs and violation. `start_x` may have any number of rows above zero.
    """
    x = domain.snap(np.clip(start_x, 0.0, 1.0))
    costs, violation = evaluate(x)
    for remaining in range(generations, -1, -1):
        kept = np.unique(fingerprints(x), return_index=True)[1]
        kept = kept[survivors(costs[kept], violation[kept], population)]
        x, costs, violation = x[kept], costs[kept], violation[kept]
        if remaining:
            children = breed(x, population, domain, rng)
            new_costs, new_violation = evaluate(children)
            x = np.concatenate([x, children])
            costs = np.concatenate([costs, new_costs])
            violation = np.concatenate([violation, new_violation])
    return x, costs, violation


def fingerprints(x: Floats) -> Ints:
    """Return a 64-bit hash of each row, blind to rounding noise and to the sign of zero."""
    return _hash_rows(np.ascontiguousarray(x, dtype=float))


def survivors(costs: Floats, violation: Floats, size: int) -> Ints:
    """Return the indices of the best `size` rows, best first, under constrained domination.

    Feasible rows come by front, then by crowding distance; the others by violation. Rows with
    a cost that is not finite come last. The front that does not fit is thinned one row at a time,
    which spreads it more evenly than cutting once.

    >>> costs = np.array([[0, 4], [1, 2], [1.1, 1.9], [4, 0], [5, 5], [-9, -9]])
    >>> survivors(costs, np.array([0, 0, 0, 0, 0, 0.5]), 3)
    array([0, 3, 2])
    """
    violation = np.where(np.isfinite(costs).all(axis=1), violation, np.inf)
    allowed = violation <= 0
    best = np.flatnonzero(allowed)
    if len(best):
        costs = np.ascontiguousarray(costs[best], dtype=float)
        rank = ranks(costs).astype(np.int64)
        order = np.ascontiguousarray(np.argsort(costs.T, axis=1, kind="stable"))
        distance = _crowding(costs, rank, order, int(size))
        best = best[np.lexsort((-distance, rank))[:size]]
    if len(best) == size:
        return best
    rest = np.flatnonzero(~allowed)
    return np.concatenate([best, rest[np.argsort(violation[rest], kind="stable")]])[:size]


def breed(parents: Floats, count: int, domain: Genes, rng: np.random.Generator) -> Floats:
    """Return `count` children of a population that is sorted best first."""
    pairs, d = (count + 1) // 2, parents.shape[1]
    # Shuffling, rather than drawing with replacement, enters everyone in as many tournaments.
    entrants = rng.permutation(max(4 * pairs, len(parents)))[: 4 * pairs] % len(parents)
    winners = np.minimum(entrants[::2], entrants[1::2])
    children = np.clip(parents[winners], 0.0, 1.0, dtype=float, order="C")
    levels = np.array(domain.levels, dtype=np.int64)
    categorical = np.array(domain.categorical, dtype=bool)
    _cross(children, categorical, rng.random((pairs, d, 2)))
    _mutate(children, levels, categorical, rng.random(children.shape))
    return domain.snap(children[:count])


@kernel
def _hash_rows(x: Floats) -> Ints:
    hashes = np.empty(len(x), np.int64)
    for i in range(len(x)):
        mixed = np.int64(0)
        for j in range(x.shape[1]):
            mixed = (mixed ^ np.int64(x[i, j] * 2.0**36 + 0.5)) * 0x2545F4914F6CDD1D
            mixed ^= mixed >> 29
        hashes[i] = mixed
    return hashes


@kernel
def _crowding(costs: Floats, rank: Ints, order: Ints, size: int) -> Floats:
    """Return each row's crowding distance within its front, or −1 if thinning removed it."""
    n, m = costs.shape
    # Each front is a doubly linked list along each objective.
    below, above = np.empty((n, m), np.int64), np.empty((n, m), np.int64)
    lowest, highest, members = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    span, distance = np.empty((n, m), np.float64), np.empty(n, np.float64)
    for j in range(m):
        for front in range(n):
            highest[front], members[front] = -1, 0
        for i in order[j]:
            front = rank[i]
            below[i, j], above[i, j] = highest[front], -1
            if highest[front] < 0:
                lowest[front] = i
            else:
                above[highest[front], j] = i
            highest[front] = i
            members[front] += 1
        for i in range(n):
            span[i, j] = costs[highest[rank[i]], j] - costs[lowest[rank[i]], j]

    def measure(i: int) -> None:
        distance[i] = 0.0
        for j in range(m):
            if span[i, j] > 0 and (below[i, j] < 0 or above[i, j] < 0):
                distance[i] = np.inf
            elif span[i, j] > 0:
                distance[i] += (costs[above[i, j], j] - costs[below[i, j], j]) / span[i, j]

    for i in range(n):
        measure(i)
    last, surplus = 0, members[0] - size
    while surplus < 0 and last + 1 < n:
        last += 1
        surplus += members[last]
    for _ in range(surplus):
        worst, least = -1, np.inf
        for i in range(n):
            if distance[i] <= least and distance[i] >= 0 and rank[i] == last:
                worst, least = i, distance[i]
        distance[worst] = -1.0
        for j in range(m):
            left, right = below[worst, j], above[worst, j]
            if left >= 0:
                above[left, j] = right
            if right >= 0:
                below[right, j] = left
            for neighbour in (left, right):
                if neighbour >= 0:
                    measure(neighbour)
    return distance


@kernel
def _cross(x: Floats, categorical: Mask, draws: Floats) -> None:
    """Replace consecutive rows by their children: bounded simulated binary crossover."""
    power = CROSSOVER_INDEX + 1
    for pair in range(len(draws)):
        for j in range(x.shape[1]):
            coin, u = draws[pair, j, 0], draws[pair, j, 1]
            a, b = x[2 * pair, j], x[2 * pair + 1, j]
            if coin >= 0.5 or abs(a - b) < 1e-14:
                continue
            if categorical[j]:
                x[2 * pair, j], x[2 * pair + 1, j] = b, a
                continue
            middle, half = (a + b) / 2, abs(a - b) / 2
            for side in range(2):
                # The spread's distribution is cut off where the child would leave the cube.
                room = 1 - middle if side else middle
                mass = u * (2 - (half / room) ** int(power))
                spread = (mass if mass <= 1 else 1 / (2 - mass)) ** (1 / power)
                child = middle + (2 * side - 1) * spread * half
                x[2 * pair + (side ^ (coin < 0.25)), j] = min(max(child, 0.0), 1.0)


@kernel
def _mutate(x: Floats, levels: Ints, categorical: Mask, draws: Floats) -> None:
    """Change about one coordinate of each row: polynomial mutation, or another category."""
    rate, power = min(0.5, 1 / max(x.shape[1], 1)), MUTATION_INDEX + 1
    for i in range(len(x)):
        for j in range(x.shape[1]):
            u = draws[i, j] / rate  # uniform again, given that it is below one
            if u >= 1:
                continue
            if categorical[j]:
                step = (1 + int(u * (levels[j] - 1))) / levels[j]
                x[i, j] += step - (x[i, j] + step >= 1)
                continue
            down = u < 0.5
            room, tail = (x[i, j], 2 * u) if down else (1 - x[i, j], 2 - 2 * u)
            step = 1 - (tail + (1 - tail) * (1 - room) ** power) ** (1 / power)
            if levels[j]:  # a shorter step would be rounded away
                step = max(step, 1 / levels[j])
            x[i, j] = min(max(x[i, j] + (-step if down else step), 0.0), 1.0)
