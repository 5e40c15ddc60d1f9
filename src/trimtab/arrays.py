"""Names for the array types that signatures use."""

from typing import Any

from numpy.typing import NDArray

# NumPy's stubs lose the dtype in most arithmetic, so these names inform the reader, not mypy.
Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[Any]
