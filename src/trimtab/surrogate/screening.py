"""What a smooth model cannot see for itself: error codes, a floor, and whether runs repeat."""

import re

import numpy as np
from scipy.spatial import KDTree

from trimtab.arrays import Floats, Ints, Mask

_MOST_CODES = 3  # distinct ones at each end
_FLOOR_TIES = 3
_TINY, _CLEAR_GAP = 1e-13, 1e-8  # a rounding error, beside the range and beside the next value
TWIN = 1e-5  # designs about this close, in the unit cube, differ by noise alone
_TYPED = re.compile(r"(\d\.0+|9\.990*|9\.999+0*|1\.79769\d*|3\.40282\d*)e")


def error_codes(y: Floats) -> Mask:
    """Return which of the values (n,) stand too far from all others to be results.

    The gap that counts grows with the number of decades that the others span, so a risk ratio or
    a converging search is left alone. It is smaller for a number that looks typed by a programmer.

    >>> error_codes(np.array([0.3, 1.2, 1e30, 0.7, -9999, np.nan])).tolist()
    [False, False, True, False, True, False]
    >>> error_codes(np.array([2e-9, 3e-6, 1.4e-4, 37.0])).any()
    np.False_
    """
    values = np.unique(y[~np.isnan(y)]) / 4  # so that no difference overflows
    core = values[_MOST_CODES:-_MOST_CODES]
    if len(values) < 2 or (len(core) and np.ptp(values) / 100 < np.ptp(core)):
        return np.zeros(len(y), bool)
    ends = range(min(_MOST_CODES, len(values) - 1) + 1)
    for low, high in sorted(((a, b) for a in ends for b in ends if a + b), key=sum, reverse=True):
        kept = values[low : len(values) - high]
        codes = [*values[:low], *values[len(values) - high :]]
        if len(kept) and all(_is_code(float(code), kept, len(codes)) for code in codes):
            return (y / 4 < kept[0]) | (y / 4 > kept[-1])
    return np.zeros(len(y), bool)


def has_floor(y: Floats) -> bool:
    """Return whether the least value recurs, as no other does: not merely a coarse scale.

    >>> has_floor(np.array([0, 0.4, 0, 1e-17, 0.7])), has_floor(np.array([3, 3, 4, 4, 3, 5, 4]))
    (True, False)
    """
    ordered = np.sort(y)
    apart = np.diff(ordered) > rounding(ordered - ordered[0])
    ties = np.diff(np.flatnonzero(np.concatenate([[True], apart, [True]])))
    return bool(len(ties) > 2 and ties[0] >= _FLOOR_TIES and ties[0] >= 2 * ties[1:-1].max())


def rounding(distances: Floats) -> float:
    """Return how large a difference may be mere rounding, given sorted distances from an extreme.

    Rounding errors stand apart from real differences. Values that run on through every decade, as
    chances of failure do, are all real.

    >>> [rounding(np.array(d)) for d in ([0, 1e-17, 0.4, 1], [0, 1e-18, 1e-14, 1e-9, 1e-4, 1])]
    [1e-17, 0.0]
    """
    tiny = distances[:-1][distances[:-1] <= _TINY * distances[-1]]
    return float(tiny[tiny <= _CLEAR_GAP * distances[1 : len(tiny) + 1]].max(initial=0.0))


def twins(x: Floats) -> tuple[Ints, Ints]:
    """Return pairs of rows that hold all but the same design: the earlier, and the later."""
    distance, nearest = KDTree(x).query(x, k=2, p=np.inf, distance_upper_bound=3 * TWIN)
    pairs = np.sort(nearest[np.isfinite(distance[:, 1])], axis=1)
    return pairs[:, 0], pairs[:, 1]


def _is_code(value: float, results: Floats, codes: int) -> bool:
    least, most = float(results[0]), float(results[-1])
    gap, span = max(least - value, value - most), most - least
    if gap < 100 * span or len(results) < codes:
        return False
    typed = bool(_TYPED.match(f"{abs(4 * value):.12e}")) and abs(4 * value) >= 999
    if len(results) < 3:
        return typed and abs(4 * value) >= 1e20 and gap > 1e12 * max(abs(least), abs(most))
    spread = max(span / (len(results) * float(np.median(np.diff(results)))), 1.0)
    if typed and gap > min(100 * spread, 1e8) * span:
        return True
    enough = 1e8 if abs(value) > 1e8 else 1e18  # rounding noise around zero can reach 1e17
    return len(results) > codes + 2 and gap / span > enough * spread * spread
