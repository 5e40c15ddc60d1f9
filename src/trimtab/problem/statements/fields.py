"""The parts of statements: checks on what users type, and how bounds are stored and shown."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from trimtab.errors import InputError
from trimtab.problem.checks import finite, label


def by_name(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not value:
        raise InputError(f"{what} must be a dict with at least one name, not {value!r}.")
    return {label(name, f"Each name in {what}"): each for name, each in value.items()}


def metric(value: Any) -> float | None:
    """Return a metric as a finite number, without its standard error, or None."""
    if isinstance(value, list | tuple) and len(value) == 2:
        value = value[0]
    return float(value) if isinstance(value, Real) and math.isfinite(value) else None


def bounds(value: Any, what: str) -> dict[str, tuple[float, float]]:
    checked = {}
    for name, ends in by_name(value, what).items():
        pair = ends
        if isinstance(ends, Mapping) and set(ends) <= {"low", "high"}:
            pair = (ends.get("low"), ends.get("high"))
        if not isinstance(pair, list | tuple | np.ndarray) or len(pair) != 2:
            raise InputError(f"{what} takes (low, high) for {name!r}, not {ends!r}.")
        low, high = (
            side if end in (None, side) else finite(end, f"{what}: each bound of {name!r}")
            for end, side in zip(pair, (-math.inf, math.inf), strict=True)
        )
        if low >= high:
            raise InputError(f"{what}: low ({low:g}) must be below high ({high:g}) for {name!r}.")
        checked[name] = (low, high)
    return checked


def bounds_json(bounds: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no infinity and TOML no null, so an open side is left out of a table."""
    return {
        name: list(ends)
        if np.isfinite(ends).all()
        else {key: end for key, end in zip(("low", "high"), ends, strict=True) if np.isfinite(end)}
        for name, ends in bounds.items()
    }


def bounds_text(bounds: Mapping[str, Any]) -> str:
    def words(low: float, high: float) -> str:
        if math.isinf(low):
            return "at any value" if math.isinf(high) else f"at most {high:g}"
        return f"at least {low:g}" if math.isinf(high) else f"between {low:g} and {high:g}"

    return ", ".join(f"{name} {words(*ends)}" for name, ends in bounds.items())
