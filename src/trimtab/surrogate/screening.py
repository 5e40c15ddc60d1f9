"""Telling error codes, such as 1e30 or -9999, from results."""

import re

import numpy as np

from trimtab.arrays import Floats, Mask

_MOST_CODES = 3  # distinct ones at each end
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
    if len(values) < 2:
        return np.zeros(len(y), bool)
    # The fewest decades that the results can span, whichever ends are codes, rule out most data.
    ends = range(min(_MOST_CODES, len(values) - 1) + 1)
    for low, high in sorted(((a, b) for a in ends for b in ends if a + b), key=sum, reverse=True):
        kept = values[low : len(values) - high]
        codes = [*values[:low], *values[len(values) - high :]]
        if len(kept) and all(_is_code(float(code), kept, len(codes)) for code in codes):
            return (y / 4 < kept[0]) | (y / 4 > kept[-1])
    return np.zeros(len(y), bool)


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
    return len(results) > codes + 2 and gap / span > 1e8 * spread * spread
