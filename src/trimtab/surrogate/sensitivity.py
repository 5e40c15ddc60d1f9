"""How much each parameter matters."""

from collections.abc import Callable

import numpy as np

from trimtab.arrays import Floats


def total_effects(function: Callable[[Floats], Floats], first: Floats, second: Floats) -> Floats:
    """Return (q, d): each parameter's share of the total effects on each output; rows sum to 1.

    A total effect is the mean squared change when that parameter alone is drawn again, here from
    the independent samples `first` and `second`, each (n, d). A flat output gets zeros.
    """
    base = function(first)
    scale = np.ptp(base, axis=0)
    effects = np.zeros((base.shape[1], first.shape[1]))
    for i in range(first.shape[1]):
        moved = first.copy()
        moved[:, i] = second[:, i]
        change = (function(moved) - base) / np.where(scale > 0, scale, np.inf)
        effects[:, i] = (change**2).mean(axis=0)
    return effects / np.maximum(effects.sum(axis=1, keepdims=True), 1e-300)
