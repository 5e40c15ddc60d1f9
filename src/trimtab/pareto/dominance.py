"""Pareto dominance among rows of costs, (n, m), all minimised.

moocore does the work, but lets a NaN row knock true points off the front, so such rows are set
aside here.
"""

import moocore
import numpy as np

from trimtab.arrays import Floats, Ints, Mask


def nondominated(costs: Floats) -> Mask:
    """Return which rows no other row dominates. Duplicates are all kept; rows with NaN never.

    >>> nondominated(np.array([[1, 3], [2, 2], [2, 2], [3, 3], [np.nan, 0]])).tolist()
    [True, True, True, False, False]
    """
    costs = np.asarray(costs, dtype=float)
    kept: Mask = np.asarray(~np.isnan(costs).any(axis=1))
    known = costs[kept]
    if len(known) > 1 and costs.shape[1] == 1:
        kept[kept] = known[:, 0] == known.min()
    elif len(known) > 1 and costs.shape[1] > 1:
        kept[kept] = moocore.is_nondominated(_finite(known), keep_weakly=True)
    return kept


def ranks(costs: Floats) -> Ints:
    """Return each row's layer: 0 for the front, 1 for the front of the rest, ... NaN comes last.

    >>> ranks(np.array([[1, 3], [2, 2], [3, 3], [np.nan, 0]])).tolist()
    [0, 0, 1, 2]
    """
    costs = np.asarray(costs, dtype=float)
    valid = ~np.isnan(costs).any(axis=1)
    known = costs[valid]
    layers = np.zeros(len(costs), dtype=np.int64)
    if len(known) > 1 and costs.shape[1] == 1:
        layers[valid] = np.unique(known[:, 0], return_inverse=True)[1]
    elif len(known) > 1 and costs.shape[1] > 1:
        layers[valid] = moocore.pareto_rank(_finite(known))
    layers[~valid] = layers[valid].max(initial=-1) + 1
    return layers


def _finite(costs: Floats) -> Floats:
    """Replace infinities, which moocore uses as sentinels, by huge numbers."""
    return np.clip(costs, -1e308, 1e308)
