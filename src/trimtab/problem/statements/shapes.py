"""The statements whose weight has a ready-made shape."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem.checks import covariance_matrix, finite, label, positive
from trimtab.problem.statements import fields
from trimtab.problem.statements.base import Objectives, Statement


@dataclass(frozen=True)
class Emphasis(Statement):
    """One objective matters most: the weight falls by e for every `scale` units worse."""

    objective: str
    scale: float

    def __post_init__(self) -> None:
        label(self.objective, "The objective of Emphasis")
        self._set(scale=positive(self.scale, f"The scale of Emphasis on {self.objective!r}"))

    def check(self, objectives: Objectives) -> None:
        self._check_names([self.objective], objectives)

    def to_json(self) -> dict[str, Any]:
        return {"kind": "emphasis", "objective": self.objective, "scale": self.scale}

    def __str__(self) -> str:
        return f"emphasis on {self.objective} (scale {self.scale:g})"


@dataclass(frozen=True)
class Around(Statement):
    """Results near a point: a Gaussian weight.

    Give `spread`, a standard deviation per objective, or `covariance`, a matrix in the order of
    the centre's keys.
    """

    centre: Mapping[str, float]
    spread: Mapping[str, float] | None = None
    covariance: Any = None

    def __post_init__(self) -> None:
        centre = {
            name: finite(value, f"Around's centre for {name!r}")
            for name, value in fields.by_name(self.centre, "Around's centre").items()
        }
        if (self.spread is None) == (self.covariance is None):
            raise InputError("Around needs either spread or covariance, and not both.")
        if self.spread is None:
            what = "Around's covariance, in the order of the centre's keys,"
            matrix = covariance_matrix(self.covariance, len(centre), what)
            self._set(centre=centre, covariance=tuple(map(tuple, matrix.tolist())))
            return
        given = fields.by_name(self.spread, "Around's spread")
        if set(given) != set(centre):
            raise InputError(
                f"Around's spread names {list(given)}, but its centre names {list(centre)}."
            )
        spread = {name: positive(given[name], f"Around's spread for {name!r}") for name in centre}
        self._set(centre=centre, spread=spread)

    def deviations(self) -> tuple[Floats, Floats]:
        """Return the standard deviations and the correlation matrix, in the centre's order."""
        if self.spread is not None:
            return np.array(list(self.spread.values())), np.eye(len(self.centre))
        std = np.sqrt(np.diag(self.covariance))
        return std, np.array(self.covariance) / std / std[:, None]

    def check(self, objectives: Objectives) -> None:
        self._check_names(self.centre, objectives)

    def to_json(self) -> dict[str, Any]:
        head = {"kind": "around", "centre": dict(self.centre)}
        if self.spread is not None:
            return {**head, "spread": dict(self.spread)}
        return {**head, "covariance": [list(row) for row in self.covariance]}

    def __str__(self) -> str:
        pairs = zip(self.centre.items(), self.deviations()[0], strict=True)
        return "around " + ", ".join(f"{name} {at:g} ± {std:.3g}" for (name, at), std in pairs)


@dataclass(frozen=True)
class Within(Statement):
    """Results inside a box: `{name: (low, high)}`, with None or infinity for an open side."""

    bounds: Mapping[str, Any]

    def __post_init__(self) -> None:
        self._set(bounds=fields.bounds(self.bounds, "Within"))

    def check(self, objectives: Objectives) -> None:
        self._check_names(self.bounds, objectives)

    def to_json(self) -> dict[str, Any]:
        return {"kind": "within", "bounds": fields.bounds_json(self.bounds)}

    def __str__(self) -> str:
        return fields.bounds_text(self.bounds)


@dataclass(frozen=True)
class Desirability(Statement):
    """How desirable each value of one objective is: `[(value, desirability), ...]`.

    The weight is the slope of the straight lines between the points.
    """

    objective: str
    points: Sequence[tuple[float, float]]

    def __post_init__(self) -> None:
        label(self.objective, "The objective of Desirability")
        what = f"Desirability of {self.objective!r}"
        try:
            pairs = [(value, level) for value, level in self.points]
        except (TypeError, ValueError):
            raise InputError(
                f"{what} takes a list of (value, desirability) pairs, not {self.points!r}."
            ) from None
        each = f"Each entry in the {what}"
        points = sorted((finite(value, each), finite(level, each)) for value, level in pairs)
        if len({level for _, level in points}) < 2:
            raise InputError(f"{what} needs at least two points of different desirability.")
        for (value, _), (following, _) in pairwise(points):
            if value == following:
                raise InputError(f"{what} gives the value {value:g} twice.")
        if (least := min(level for _, level in points)) < 0:
            raise InputError(f"{what} cannot be negative, but reaches {least:g}.")
        self._set(points=tuple(points))

    def check(self, objectives: Objectives) -> None:
        self._check_names([self.objective], objectives)
        objective = objectives[self.objective]
        ends = {"minimize": -math.inf, "maximize": math.inf}
        best = ends.get(objective.goal, objective.target or 0.0)
        for (left, before), (right, after) in pairwise(self.points):
            if (after > before and right > best) or (after < before and left < best):
                aim = f"target {best:g}" if objective.goal == "target" else objective.goal
                raise InputError(
                    f"Desirability of {self.objective!r} must be monotone, never rising as the "
                    f"result gets worse (its goal is {aim}), but it goes from {before:g} at "
                    f"{left:g} to {after:g} at {right:g}."
                )

    def to_json(self) -> dict[str, Any]:
        points = [list(point) for point in self.points]
        return {"kind": "desirability", "objective": self.objective, "points": points}

    def __str__(self) -> str:
        points = ", ".join(f"{level:g} at {value:g}" for value, level in self.points)
        return f"desirability of {self.objective}: {points}"


@dataclass(frozen=True)
class BetterThan(Statement):
    """Results that dominate a design: a finished trial, or a dict of its metrics."""

    design: Any

    def __post_init__(self) -> None:
        if getattr(self.design, "state", "finished") != "finished":
            raise InputError(f"BetterThan needs a finished run, not a {self.design.state} one.")
        trial = getattr(self.design, "trial", self.design)  # a recommendation holds its trial
        metrics = fields.by_name(getattr(trial, "metrics", trial), "BetterThan's design")
        # Extra metrics may be anything; `check` refuses an objective that is not a number.
        self._set(design={name: fields.metric(value) for name, value in metrics.items()})

    def check(self, objectives: Objectives) -> None:
        if not set(objectives) <= set(self.design):  # else other names are a run's extra metrics
            self._check_names(self.design, objectives)
        directed = [name for name in self.design if name in objectives]
        if all(objectives[name].goal == "unknown" for name in directed):
            self._check_names(directed, objectives)
        for name in directed:
            if self.design[name] is None:
                raise InputError(f"BetterThan's value for {name!r} must be a finite number.")

    def to_json(self) -> dict[str, Any]:
        return {"kind": "better_than", "design": self._numbers()}

    def _numbers(self) -> dict[str, float]:
        return {name: value for name, value in self.design.items() if value is not None}

    def __str__(self) -> str:
        return "better than " + ", ".join(f"{name} {at:g}" for name, at in self._numbers().items())
