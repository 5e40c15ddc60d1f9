"""The kinds of design parameter.

Each maps its *values* (the user's numbers; for a choice, its index) to the unit interval and
back. Discrete values sit at the centres of their cells, so that each has its share of the cube.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import InputError, suggestion
from trimtab.problem.checks import finite, whole


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    unit: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", self._of_its_kind(self.low, "low"))
        object.__setattr__(self, "high", self._of_its_kind(self.high, "high"))
        object.__setattr__(self, "unit", str(self.unit or ""))
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high}).")
        if self.log and self.low <= 0:
            raise InputError(f"A log scale needs low above zero, not {self.low}.")
        finite(self.high - self.low, "The width of the range")

    def _of_its_kind(self, value: Any, name: str) -> float:
        return finite(value, name)

    def number(self, value: Any, name: str) -> float:
        """Return the stored form of a user's value."""
        number = self._of_its_kind(value, name)
        if self.log and number <= 0:
            raise InputError(f"{name} is on a log scale and must be above zero, not {value}.")
        return number


@dataclass(frozen=True)
class Float(_Range):
    """A real number from `low` to `high`; `log` searches its decades evenly."""

    @property
    def levels(self) -> int:
        """How many values there are; 0 stands for a continuum."""
        return int(self.low == self.high)

    def values(self, numbers: Floats) -> Floats:
        """Return the user's values for stored numbers."""
        return numbers.astype(float)


@dataclass(frozen=True)
class Int(_Range):
    """A whole number from `low` to `high`, both included."""

    def _of_its_kind(self, value: Any, name: str) -> int:
        return whole(value, name, -(2**53), 2**53)  # those that a double holds exactly

    @property
    def levels(self) -> int:
        return int(self.high - self.low) + 1

    def values(self, numbers: Floats) -> Ints:
        return numbers.astype(np.int64)


@dataclass(frozen=True)
class Choice:
    """One of several unordered options: text, numbers or booleans."""

    choices: Sequence[Any]
    _: KW_ONLY
    unit: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.choices, str | set) or not isinstance(self.choices, Iterable):
            raise InputError(f"choices must be a list, not {self.choices!r}.")
        choices = tuple(c.item() if isinstance(c, np.generic) else c for c in self.choices)
        object.__setattr__(self, "choices", choices)
        if not choices:
            raise InputError("choices is empty: give at least one.")
        for choice in choices:
            if not isinstance(choice, str | int | float | None) or choice != choice:
                raise InputError(f"A choice must be text, a number or a boolean, not {choice!r}.")
        if len(set(choices)) < len(choices):
            twice = next(choice for choice in choices if choices.count(choice) > 1)
            raise InputError(f"The choice {twice!r} is listed twice.")

    @property
    def levels(self) -> int:
        return len(self.choices)

    def number(self, value: Any, name: str) -> int:
        if np.ndim(value) or value not in self.choices:
            raise InputError(f"{name} has no choice {value!r}. {suggestion(value, self.choices)}")
        return self.choices.index(value)

    def values(self, numbers: Floats) -> Floats:
        return self._options[numbers.astype(np.int64)]

    @cached_property
    def _options(self) -> Floats:
        mixed = len({type(choice) for choice in self.choices}) > 1
        return np.array(self.choices, dtype=object if mixed else None)


Parameter = Float | Int | Choice
_KINDS: dict[str, Any] = {"float": Float, "int": Int, "choice": Choice}


def bounds(parameter: Parameter) -> tuple[float, float]:
    """Return the least and the greatest value."""
    if isinstance(parameter, Choice):
        return 0, parameter.levels - 1
    return parameter.low, parameter.high


def edges(parameter: Parameter) -> tuple[float, float]:
    """Return the values, or their logs, that map to 0 and 1."""
    low, high = bounds(parameter)
    if not isinstance(parameter, Float):
        low, high = low - 0.5, high + 0.5
    elif low == high:  # held fixed: any width will do, but it must follow the unit
        width = abs(low) / 2 or 0.5
        low, high = low - width, high + width
    return (math.log(low), math.log(high)) if getattr(parameter, "log", False) else (low, high)


def parameter_to_json(parameter: Parameter) -> dict[str, Any]:
    kind = next(name for name, cls in _KINDS.items() if isinstance(parameter, cls))
    return {"type": kind, **asdict(parameter)}


def parameter_from_json(data: Mapping[str, Any]) -> Parameter:
    return _KINDS[data["type"]](**{key: data[key] for key in data if key != "type"})
