"""The region that a front leaves undominated, cut into disjoint boxes.

There is one box for each local upper bound u, a corner that no coordinate can leave upwards
without being dominated. Each coordinate u_k is stopped by one point z^k, and the box reaches down
to l_j = max over k < j of z^k_j (Lacour, Klamroth and Fonseca's decomposition).

The kernels work on ranks, which break ties. With n points, rank 0 is minus infinity and n + 1 plus
infinity; row n + k is the dummy point that stops coordinate k at infinity.
"""

from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.jit import kernel
from trimtab.pareto.dominance import nondominated


@dataclass(frozen=True)
class Boxes:
    """Boxes as rows of `levels`: coordinate j runs from levels[low[b, j], j] to that of high."""

    levels: Floats  # (n + 2, m), each column sorted, from -inf to inf
    low: Ints  # (boxes, m)
    high: Ints
    shares: Floats | None = None  # in a sample of boxes, how many each one stands for


class Region:
    """The points that no row of `costs`, (n, m), weakly dominates.

    >>> boxes = Region(np.array([[1.0, 2.0]])).boxes(cap=10)
    >>> np.take_along_axis(boxes.levels, boxes.high, axis=0).tolist()
    [[1.0, inf], [inf, 2.0]]
    """

    def __init__(self, costs: Floats) -> None:
        self.front = np.unique(costs[nondominated(costs)], axis=0)
        n, m = self.front.shape
        order = np.argsort(self.front, axis=0, kind="stable")
        far = np.full((1, m), np.inf)
        self.levels = np.vstack([-far, np.take_along_axis(self.front, order, axis=0), far])
        ranks = np.vstack([np.argsort(order, axis=0) + 1, (n + 1) * np.eye(m)])
        self._ranks = np.ascontiguousarray(ranks, dtype=np.int32)

    def boxes(self, cap: int) -> Boxes | None:
        """Return all the boxes, or None as soon as there would be more than `cap`."""
        active, found = np.empty((2, cap + 1, self.front.shape[1]), dtype=np.int32)
        count = _sweep(self._ranks, active, found)
        return None if count < 0 else self._from_stops(found[:count])

    def ceiling(self, y: Floats, axis: Ints) -> Floats:
        """Return the value of one coordinate of each point from which it would be dominated."""
        stops = _stops_of(self.front, y, axis)
        return np.vstack([self.front, self.levels[-1]])[stops, axis]

    def contains(self, y: Floats) -> Mask:
        return y[:, 0] < self.ceiling(y, np.zeros(len(y), dtype=np.int64))

    def boxes_around(self, y: Floats) -> tuple[Boxes, Ints]:
        """Return the boxes that hold these undominated points, and which holds each.

        Raising one coordinate after another as far as it can go leads to the box's corner.
        """
        n, m = self.front.shape
        place = np.transpose(
            [np.searchsorted(self.levels[1:-1, j], y[:, j], "right") for j in range(m)]
        )
        stops = np.empty((len(y), m), dtype=np.int32)
        for k in range(m):
            found = _stops_of(self._ranks[:n], place, np.full(len(y), k))
            stops[:, k] = np.where(found < n, found, n + k)
            place[:, k] = self._ranks[stops[:, k], k] - 1
        whole_rows = stops.view(f"V{stops.itemsize * m}").ravel()
        _, first, owner = np.unique(whole_rows, return_index=True, return_inverse=True)
        return self._from_stops(stops[first]), owner

    def _from_stops(self, stops: Ints) -> Boxes:
        low = np.zeros(stops.shape, dtype=np.int32)
        high = np.empty_like(low)
        for k in range(stops.shape[1]):
            point = self._ranks[stops[:, k]]
            high[:, k] = point[:, k]
            np.maximum(low[:, k + 1 :], point[:, k + 1 :], out=low[:, k + 1 :])
        return Boxes(self.levels, low, high)


def _stops_of(front: Floats, y: Floats, axis: Ints) -> Ints:
    """Return the row of the front that stops each point along its axis, or len(front)."""
    stops = np.empty(len(y), dtype=np.int64)
    columns, y = np.array(front.T, dtype=float, order="C"), np.array(y, dtype=float, order="C")
    _first_stops(columns, y, axis.astype(np.int64), np.empty(len(front)), stops)
    return stops


@kernel
def _first_stops(columns: Floats, y: Floats, axis: Ints, level: Floats, stops: Ints) -> None:
    m, n = columns.shape
    for i in range(len(y)):
        for p in range(n):
            level[p] = columns[axis[i], p]
        for j in range(m):
            if j != axis[i]:
                here = y[i, j]
                for p in range(n):
                    level[p] = np.inf if columns[j, p] > here else level[p]
        least, stops[i] = np.inf, n
        for p in range(n):
            if level[p] < least:
                least, stops[i] = level[p], p


@kernel
def _sweep(ranks: Ints, active: Ints, found: Ints) -> int:
    """List each corner's stopping points in `found`; return their number, or -1 if it is full.

    Points come in order of their first coordinate, so only corners still open in it can change.
    """
    m = ranks.shape[1]
    n = len(ranks) - m
    for k in range(m):
        active[0, k] = n + k
    live, done = 1, 0
    for p in range(n):
        first, kept = done, 0
        for a in range(live):
            inside = True
            for k in range(1, m):
                inside &= ranks[p, k] < ranks[active[a, k], k]
            for k in range(m):
                found[done, k] = active[a, k]
                active[kept, k] = active[a, k]
            done += inside
            kept += not inside
        live = kept
        for a in range(first, done):
            for j in range(1, m):
                corner = True
                for k in range(1, m):
                    corner &= k == j or ranks[p, j] > ranks[found[a, k], j]
                if corner:
                    if live + done + 1 >= len(found):
                        return -1
                    for k in range(m):
                        active[live, k] = p if k == j else found[a, k]
                    live += 1
            found[a, 0] = p
    for a in range(live):
        for k in range(m):
            found[done + a, k] = active[a, k]
    return done + live
