"""The statement whose weight is a function of the user's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Mask
from trimtab.errors import InputError
from trimtab.problem.statements import fields
from trimtab.problem.statements.base import Objectives, Statement


@dataclass(frozen=True)
class Weight(Statement):
    """Any non-negative function of a dict of arrays, one per objective; zero outside `within`.

    The study stores `name`, by default the function's own.
    """

    function: Callable[[Mapping[str, Floats]], Any]
    within: Mapping[str, Any] | None = None
    name: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"Weight needs a function, not {self.function!r}.")
        name = self.name or getattr(self.function, "__name__", type(self.function).__name__)
        self._set(
            name=name, within=fields.bounds(self.within, "Weight's within") if self.within else {}
        )

    def evaluate(self, values: Mapping[str, Floats], meant: Mask) -> Floats:
        """Return the weights at these values.

        One that is negative or not finite is an InputError in the rows `meant`, elsewhere zero.
        """
        try:
            with np.errstate(all="ignore"):
                result = np.asarray(self.function(values), dtype=float)
                weights = np.broadcast_to(result, meant.shape)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The weight {self.name!r} failed with {type(error).__name__}: {error}. It gets a "
                f"dict of arrays, with keys {list(values)}, and must return one such array."
            ) from error
        valid = np.isfinite(weights) & (weights >= 0)
        for row in np.flatnonzero(meant & ~valid)[:1]:
            place = ", ".join(f"{name} = {column[row]:g}" for name, column in values.items())
            raise InputError(
                f"The weight {self.name!r} must be finite and non-negative, but is "
                f"{weights[row]:g} at {place}. Change it, or narrow `within`."
            )
        return np.where(valid, weights, 0.0)

    def check(self, objectives: Objectives) -> None:
        self._check_names(self.within or {}, objectives)
        box = {name: ends for name, ends in (self.within or {}).items() if np.isfinite(ends).all()}
        if isinstance(self.function, Absent):
            return
        rng = np.random.default_rng(0)
        values = {name: rng.uniform(low, high, 4096) for name, (low, high) in box.items()}
        try:
            self.evaluate(values, np.ones(4096, dtype=bool))
        except InputError as error:
            # Without bounds on all that it reads, it can be tried only once there are results.
            cause = error.__cause__
            if isinstance(cause, KeyError):
                self._check_names(cause.args, objectives)
            elif cause is None or len(box) == len(objectives):
                raise

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {} if isinstance(self.function, Absent) else {self.name: self.function}

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "weight",
            "function": self.name,
            "within": fields.bounds_json(self.within or {}),
        }

    def __str__(self) -> str:
        return f"weighted by {self.name}" + (
            f", with {fields.bounds_text(self.within)}" if self.within else ""
        )


@dataclass(frozen=True)
class Absent:
    """Stands for a stored function that the caller has not supplied."""

    name: str

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        raise InputError(
            f"The study's preferences use the function {self.name!r}, which is stored by name "
            f"alone. Open the study with functions={{{self.name!r}: ...}}, or by its TOML file."
        )
