"""Checks on values that users type, and the limits of a study."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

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


def whole(value: Any, what: str, least: float = -math.inf) -> int:
    """Return `value` as a Python int."""
    if not finite(value, what).is_integer():
        raise InputError(f"{what} must be a whole number, not {value}.")
    if value < least:
        raise InputError(f"{what} must be at least {least}, not {value}.")
    return int(value)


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
