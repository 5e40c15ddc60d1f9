"""Which runs to model when there are too many for all."""

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.pareto.dominance import nondominated

_DIRECTIONS = 24
_SHORTLIST = 4000


def by_worth(outcomes: Floats, costs: Floats, violation: Floats, size: int) -> Ints:
    """Return up to `size` rows, ordered so that every prefix is a good subset.

    First come the extremes of each outcome. Then take turns: one of the best runs, a recent run,
    and two from an even scatter. One more run changes the order little, which suits warm starts.
    `outcomes` is (n, q), `costs` (n, m) and `violation` (n,), with NaN for what is missing.
    """
    n = len(outcomes)
    columns = [column for column in outcomes.T if not np.isnan(column).all()]
    extremes = [pick(column) for column in columns for pick in (np.nanargmin, np.nanargmax)]
    scatter = _least(np.arange(n) * 0.6180339887498949 % 1, 2 * size)
    queues = [_best(costs, violation, size), np.arange(n)[::-1][: size // 8], scatter]
    turn = [np.arange(len(queue)) / pace for queue, pace in zip(queues, (1.5, 0.5, 2), strict=True)]
    # A metric that few runs report must keep them.
    for column in columns:
        if len(present := np.flatnonzero(~np.isnan(column))) < n / 4:
            queues.append(present[-size:][::-1])
            turn.append(np.arange(len(queues[-1]), dtype=float))
    merged = np.concatenate(queues)[np.argsort(np.concatenate(turn), kind="stable")]
    return _distinct(np.concatenate([np.array(extremes, int), merged]))[:size]


def _best(costs: Floats, violation: Floats, size: int) -> Ints:
    """Return the leaders along several trade-offs, in turns; or else the nearest misses."""
    rows = np.flatnonzero((violation <= 0) & ~np.isnan(costs).any(axis=1))
    misses = _least(np.where(violation > 0, violation, np.inf), size // 8)
    if not len(rows):
        return misses
    m, scaled = costs.shape[1], costs[rows].T.copy()
    scaled -= scaled.min(axis=1, keepdims=True)
    sample = scaled[:, :: len(rows) // _SHORTLIST + 1]
    scale = np.median(sample, axis=1, keepdims=True)
    scaled /= np.where(scale > 0, scale, 1.0)
    weights = np.random.default_rng(0).dirichlet(np.ones(m), _DIRECTIONS * (m > 1))
    leaders = []
    for direction in np.concatenate([np.eye(m) + 1e-3, weights]):
        worst = direction[0] * scaled[0]
        for weight, cost in zip(direction[1:], scaled[1:], strict=True):
            np.maximum(worst, weight * cost, out=worst)
        leaders.append(_least(worst, size))
    best = rows[_distinct(np.ravel(leaders, order="F"))[:_SHORTLIST]]
    best = best[np.argsort(~nondominated(costs[best]), kind="stable")]
    return np.concatenate([best[:size], misses])


def _least(values: Floats, count: int) -> Ints:
    rows = np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    return rows[np.argsort(values[rows], kind="stable")]


def _distinct(rows: Ints) -> Ints:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
