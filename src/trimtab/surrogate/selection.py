"""Choosing each metric's model by evidence.

The choices (variogram family, log inputs, output warp, noise) make 16 models. We climb among
them: the reigning model is refitted from its last values, and meets challengers that differ from
it in one way. Challenges thin out as runs accumulate, when they cost more and win less often.
"""

import numpy as np

from trimtab.arrays import Floats, Ints, spaced
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import MATERN, SMOOTH
from trimtab.surrogate.likelihood import (
    BEND,
    CHOICES,
    FAMILY,
    LOGGED,
    NOISY,
    OWN,
    WARPED,
    Likelihood,
    blank_setting,
)

# What each choice must earn, in nats. A maximum over hyper-parameters flatters the flexible
# models, and these stand in for the integral that would not.
_PRICES = np.array([1.0, 1.0, 2.0, 2.0])
_OPENING = [(MATERN, 0, 0, 0), (SMOOTH, 0, 0, 0), (SMOOTH, 1, 1, 0), (SMOOTH, 0, 0, 1)]
# What each kind of challenger changes. One with another family, or no change, starts afresh.
_CHANGES = [[FAMILY], [NOISY], [WARPED], [LOGGED], [LOGGED, WARPED], []]
_KINDS = len(_CHANGES)
_MARGIN = 2.0


def challenges_due(before: int, after: int) -> range:
    """Return the turns that fall due as the number of runs goes from `before` to `after`.

    All kinds at each step up to 30 runs; then fewer as 1 / n², down to one in four steps.
    """

    def total(n: int) -> int:
        return int(_KINDS * (min(n, 30) + 30 - 900 / max(n, 30)) + max(n - 60, 0) / 4)

    count = min(total(after) - total(before), _KINDS if after <= 60 else 3 if after <= 120 else 2)
    return range(total(before), total(before) + count)


def choose_settings(
    inputs: Inputs, x: Floats, y: Floats, errors: Floats, previous: Floats | None, turns: range
) -> Floats:
    """Return a setting for each metric in y (q, n), none of which is constant.

    `previous` holds their last settings.
    """
    q, n = y.shape
    if previous is None:
        few = int(np.clip(4 * x.shape[1], 32, 80))
        rows = spaced(np.arange(n), few)
        if n > 1.3 * few and np.ptp(y[:, rows], axis=1).all():  # a first choice on fewer runs
            previous = choose_settings(inputs, x[rows], y[:, rows], errors[:, rows], None, turns)
            turns = range(2)
    likelihood = Likelihood(inputs, x, y, errors)
    # Reported errors leave no question of noise, and without positive parameters no logs exist.
    offered = np.ones((q, CHOICES))
    offered[:, NOISY], offered[:, LOGGED] = ~errors.any(axis=1), inputs.growth.any()
    if previous is None:
        opening = np.array([blank_setting(x.shape[1], *choices) for choices in _OPENING])
        previous = _contest(likelihood, np.repeat(opening[:, None], q, axis=1), offered)
        turns = range(_KINDS - 1)
    rivals = [previous, *(_challengers(previous, turn) for turn in turns)]
    return _contest(likelihood, np.array(rivals), offered)


def _challengers(settings: Floats, turn: int) -> Floats:
    rivals, flips = settings.copy(), _CHANGES[turn % _KINDS]
    rivals[:, flips] = 1 - rivals[:, flips]
    if flips in ([], [FAMILY]):
        d = settings.shape[1] - OWN
        rivals[:, CHOICES:] = blank_setting(d, MATERN)[CHOICES:]
        rivals[:, BEND] = settings[:, BEND]
    return rivals


def _contest(likelihood: Likelihood, rivals: Floats, offered: Floats) -> Floats:
    """Fit `rivals` (k, q, setting) and return each metric's winner."""
    k, q = rivals.shape[:2]
    rivals[:, :, :CHOICES] *= offered
    settings, metrics = rivals.reshape(k * q, -1), np.tile(np.arange(q), k)
    distinct = _first_of_each(np.column_stack([metrics, settings[:, : BEND + 1]]))
    settings, metrics = settings[distinct], metrics[distinct]
    price = settings[:, :CHOICES] @ _PRICES
    settings, value = likelihood.maximise(settings, metrics, price, _MARGIN)
    order = np.lexsort((-value, metrics))
    return settings[order[np.searchsorted(metrics[order], np.arange(q))]]


def _first_of_each(rows: Floats) -> Ints:
    first: dict[bytes, int] = {}
    for i, row in enumerate(rows):
        first.setdefault(row.tobytes(), i)
    return np.array(list(first.values()))
