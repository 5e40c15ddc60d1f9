"""Names for the array types that signatures use, and an even selection from an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's stubs lose the dtype in most arithmetic, so these names inform the reader, not mypy.
Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[Any]


def spaced(rows: Floats, most: int) -> Floats:
    """Return at most `most` rows, evenly spread, the first and last among them."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]
