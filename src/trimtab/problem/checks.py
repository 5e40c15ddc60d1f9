"""Checks on values that users type, and the limits of a study."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError, suggestion

LIMITS = {
    "parameters": 100,
    "objectives": 20,
    "constraints": 50,
    "experts": 100,
    "runs": 1_000_000,
}


def within_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(f"A study holds at most {LIMITS[what]:,} {what}; this makes {count:,}.")


def finite(value: Any, what: str) -> float:
    """Return `value` as a Python float."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        if abs(float(value)) < math.inf:
            return float(value)
        raise InputError(f"{what} must be finite, not {value}.")
    raise InputError(f"{what} must be a number, not {value!r}.")


def positive(value: Any, what: str) -> float:
    if finite(value, what) <= 0:
        raise InputError(f"{what} must be positive, not {value!r}.")
    return float(value)


def whole(value: Any, what: str, least: float = -math.inf, most: float = math.inf) -> int:
    """Return `value` as a Python int."""
    if not finite(value, what).is_integer():
        raise InputError(f"{what} must be a whole number, not {value}.")
    if value < least:
        raise InputError(f"{what} must be at least {least}, not {value}.")
    if value > most:
        raise InputError(f"{what} must be at most {most}, not {value}.")
    return int(value)


def covariance_matrix(value: Any, size: int, what: str) -> Floats:
    """Return `value` as a symmetric, positive definite (size, size) array."""
    try:
        matrix = np.array(value, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (size, size) or not np.isfinite(matrix).all():
        raise InputError(
            f"{what} must be a {size} by {size} matrix of finite numbers, not {value!r}."
        )
    if (np.diag(matrix) <= 0).any():
        raise InputError(f"{what} must be positive definite: a variance is not > 0.")
    std = np.sqrt(np.diag(matrix))
    correlation = matrix / std / std[:, None]  # so that the tests do not depend on units
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-9):
        raise InputError(f"{what} must be symmetric.")
    if np.linalg.eigvalsh(correlation)[0] < 1e-10:
        raise InputError(f"{what} must be positive definite: its correlations are too strong.")
    return matrix


def label(value: Any, what: str) -> str:
    """Return `value` if it can serve as a name."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be text that is not empty, not {value!r}.")
    return value


def one_of(value: Any, known: Iterable[Any], what: str) -> Any:
    known = list(known)
    if value not in known:
        raise InputError(f"Unknown {what} {value!r}. {suggestion(value, known)}")
    return value
