"""The design space, between the user's values and the unit cube.

values : (n, d) the user's numbers; a choice is its index
x      : (n, d) the same designs in the unit cube
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Mask
from trimtab.errors import InputError
from trimtab.problem.checks import one_of
from trimtab.problem.constraints import Constraint
from trimtab.problem.parameters import Choice, Float, Parameter, bounds, edges


class Space:
    """The parameters, and the known `limits` that name nothing else."""

    def __init__(self, parameters: Mapping[str, Parameter], limits: Sequence[Constraint] = ()):
        self.parameters = dict(parameters)
        self.limits = tuple(limits)
        each = list(parameters.values())
        self.levels = np.array([p.levels for p in each], dtype=np.int64)
        self.categorical = np.array([isinstance(p, Choice) for p in each], dtype=bool)
        self.size = math.prod(p.levels for p in each) or math.inf
        self.low, self.high = np.array([bounds(p) for p in each], dtype=float).reshape(-1, 2).T
        self._start, end = np.array([edges(p) for p in each], dtype=float).reshape(-1, 2).T
        self._width = end - self._start
        self._log = np.flatnonzero([getattr(p, "log", False) for p in each])
        self._whole = np.flatnonzero([not isinstance(p, Float) for p in each])

    def encode(self, values: Floats) -> Floats:
        scaled = np.array(values, dtype=float)
        if len(self._log):
            scaled[..., self._log] = np.log(scaled[..., self._log])
        return (scaled - self._start) / self._width

    def decode(self, x: Floats) -> Floats:
        values = self._start + x * self._width
        if len(self._log):
            values[..., self._log] = np.exp(values[..., self._log])
        if len(self._whole):
            values[..., self._whole] = np.floor(values[..., self._whole] + 0.5)
        # The faces of the cube give the bounds themselves, free of rounding error.
        values = np.where(x >= 1, self.high, np.where(x <= 0, self.low, values))
        return np.clip(values, self.low, self.high)

    def snap(self, x: Floats) -> Floats:
        """Return the nearest designs that exist."""
        x = np.clip(x, 0.0, 1.0)
        return np.where(self.levels > 0, self.encode(self.decode(x)), x) if self.levels.any() else x

    def excess(self, x: Floats) -> Floats:
        """Return (n, limits): by how much each known limit is broken. Zero or less is allowed."""
        return self.overrun(self.decode(x)) if self.limits else np.empty((len(x), 0))

    def overrun(self, values: Floats) -> Floats:
        """As `excess`, from values."""
        excess = np.empty((len(values), len(self.limits)))
        columns = self.numbers(values) if self.limits else {}
        with np.errstate(all="ignore"):
            for i, limit in enumerate(self.limits):
                amount = limit.evaluate(columns)
                excess[:, i] = np.maximum(limit.low - amount, amount - limit.high)
        return np.nan_to_num(excess, nan=1e30, posinf=1e30, neginf=-1e30)

    def allows(self, values: Floats) -> Mask:
        inside = ((values >= self.low) & (values <= self.high)).all(axis=1)
        return inside & (self.overrun(values) <= 0).all(axis=1) if self.limits else inside

    def objection(self, row: Floats) -> str | None:
        """Say why one design is not allowed."""
        for name, value, low, high in zip(self.parameters, row, self.low, self.high, strict=True):
            if not low <= value <= high:
                return f"{name} = {value:g} is outside its bounds, {low:g} to {high:g}"
        for limit, excess in zip(self.limits, self.overrun(row[None])[0], strict=True):
            if excess > 0:
                return f"it breaks the limit {limit.text!r}"
        return None

    def row(self, params: Mapping[str, Any]) -> Floats:
        """Return the values of a design given by name. It may lie outside the bounds."""
        if not isinstance(params, Mapping):
            raise InputError(f"Parameters come as a dict of name to value, not {params!r}.")
        for name in params.keys() - self.parameters.keys():
            one_of(name, self.parameters, "parameter")
        if missing := [name for name in self.parameters if name not in params]:
            raise InputError(f"No value for the parameter {', '.join(map(repr, missing))}.")
        return np.array([p.number(params[n], n) for n, p in self.parameters.items()], dtype=float)

    def params(self, row: Floats) -> dict[str, Any]:
        """Undo `row`."""
        return self.designs(row[None])[0]

    def designs(self, values: Floats) -> list[dict[str, Any]]:
        """Return each design by name, in Python's own types."""
        names = list(self.parameters)
        designs = [dict(zip(names, row, strict=True)) for row in values.tolist()]
        for j in self._whole.tolist():
            column = self.parameters[names[j]].values(values[:, j]).tolist()
            for design, value in zip(designs, column, strict=True):
                design[names[j]] = value
        return designs

    def columns(self, values: Floats) -> dict[str, Floats]:
        """Return many designs by name, as a vectorised simulator takes them."""
        pairs = zip(self.parameters.items(), values.T, strict=True)
        return {name: parameter.values(column) for (name, parameter), column in pairs}

    def numbers(self, values: Floats) -> dict[str, Floats]:
        """Return the parameters that formulas can use."""
        return {
            name: column.astype(float)
            for name, column in self.columns(values).items()
            if is_numeric(self.parameters[name])
        }


def is_numeric(parameter: Parameter) -> bool:
    return all(isinstance(choice, int | float) for choice in getattr(parameter, "choices", ()))
