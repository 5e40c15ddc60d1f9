"""What users can say about the results they want, in their own units and directions.

Each statement stands for a weight over the objectives; `weights` turns it into numbers. A
statement refuses what is wrong in itself when it is made, and what does not fit the study in
`check`.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Mask
from trimtab.errors import InputError, suggestion
from trimtab.problem import statement_fields as fields
from trimtab.problem.checks import finite, label
from trimtab.problem.objectives import Objective

Objectives = Mapping[str, Objective]
MAX_ALTERNATIVES = 64


class Statement(ABC):
    """A wish about the objectives. Several multiply; `AnyOf` adds."""

    @abstractmethod
    def check(self, objectives: Objectives) -> None:
        """Raise InputError unless the statement makes sense for these objectives."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the stored form, which is also that of a `[[prefer]]` table."""

    def functions(self) -> dict[str, Callable[..., Any]]:
        """Return the user's functions, which are stored by name alone."""
        return {}

    def alternatives(self) -> list[tuple[Statement, ...]]:
        """Return the statement multiplied out: a sum of products of simple statements."""
        return [(self,)]

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_names(self, names: Iterable[str], objectives: Objectives) -> None:
        kind = type(self).__name__
        for name in names:
            if name not in objectives:
                raise InputError(
                    f"{kind} names {name!r}, which is not an objective. "
                    + suggestion(name, objectives)
                )
            if objectives[name].goal == "unknown":
                raise InputError(
                    f"{kind} needs to know which way {name!r} is better, but its goal is "
                    "'unknown'. Declare the goal, or let answers teach it."
                )


@dataclass(frozen=True)
class Emphasis(Statement):
    """One objective matters most: the weight falls by e for every `scale` units worse."""

    objective: str
    scale: float

    def __post_init__(self) -> None:
        label(self.objective, "The objective of Emphasis")
        self._set(scale=fields.positive(self.scale, f"The scale of Emphasis on {self.objective!r}"))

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
            self._set(centre=centre, covariance=fields.covariance(self.covariance, len(centre)))
            return
        given = fields.by_name(self.spread, "Around's spread")
        if set(given) != set(centre):
            raise InputError(
                f"Around's spread names {list(given)}, but its centre names {list(centre)}."
            )
        spread = {
            name: fields.positive(given[name], f"Around's spread for {name!r}") for name in centre
        }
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
        if isinstance(self.function, _Absent):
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
        return {} if isinstance(self.function, _Absent) else {self.name: self.function}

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
class _Absent:
    """Stands for a stored function that the caller has not supplied."""

    name: str

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        raise InputError(
            f"The study's preferences use the function {self.name!r}, which is stored by name "
            f"alone. Open the study with functions={{{self.name!r}: ...}}, or by its TOML file."
        )


@dataclass(frozen=True, init=False)
class _Group(Statement):
    statements: tuple[Statement, ...]

    def __init__(self, *statements: Statement | Sequence[Statement]) -> None:
        parts = tuple(AllOf(*s) if isinstance(s, list | tuple) else s for s in statements)
        if not parts:
            raise InputError(f"{type(self).__name__} needs at least one statement.")
        for part in parts:
            if not isinstance(part, Statement):
                raise InputError(f"{part!r} is not a statement, such as Emphasis or Within.")
        self._set(statements=parts)
        self.alternatives()
        self.functions()

    def check(self, objectives: Objectives) -> None:
        for statement in self.statements:
            statement.check(objectives)

    def functions(self) -> dict[str, Callable[..., Any]]:
        found: dict[str, Callable[..., Any]] = {}
        for statement in self.statements:
            for name, function in statement.functions().items():
                if found.setdefault(name, function) != function:
                    raise InputError(
                        f"Two different weights are named {name!r}. Pass name= to tell them apart."
                    )
        return found

    def _limited(self, alternatives: list[tuple[Statement, ...]]) -> list[tuple[Statement, ...]]:
        if len(alternatives) > MAX_ALTERNATIVES:
            raise InputError(
                f"These statements multiply out to more than {MAX_ALTERNATIVES} alternatives. "
                "Use fewer, or one Weight."
            )
        return alternatives

    def _joined(self, word: str) -> str:
        return word.join(f"({s})" if isinstance(s, _Group) else str(s) for s in self.statements)


class AnyOf(_Group):
    """Alternatives, each with an equal share of the weight. A list among them is a product."""

    def alternatives(self) -> list[tuple[Statement, ...]]:
        return self._limited([each for s in self.statements for each in s.alternatives()])

    def to_json(self) -> dict[str, Any]:
        return {"kind": "any_of", "statements": [s.to_json() for s in self.statements]}

    def __str__(self) -> str:
        return self._joined(" or ")


class AllOf(_Group):
    """The product of statements."""

    def alternatives(self) -> list[tuple[Statement, ...]]:
        products: list[tuple[Statement, ...]] = [()]
        for statement in self.statements:
            products = self._limited([a + b for a in products for b in statement.alternatives()])
        return products

    def to_json(self) -> dict[str, Any]:
        return {"kind": "all_of", "statements": [s.to_json() for s in self.statements]}

    def __str__(self) -> str:
        return self._joined(" and ")


# kind: (class, required keys, optional keys)
_KINDS: dict[str, tuple[Any, list[str], list[str]]] = {
    "emphasis": (Emphasis, ["objective", "scale"], []),
    "around": (Around, ["centre"], ["spread", "covariance"]),
    "within": (Within, ["bounds"], []),
    "desirability": (Desirability, ["objective", "points"], []),
    "better_than": (BetterThan, ["design"], []),
    "weight": (Weight, ["function"], ["within"]),
    "any_of": (AnyOf, ["statements"], []),
    "all_of": (AllOf, ["statements"], []),
}


def statement_from_json(data: Any, functions: Mapping[str, Callable[..., Any]]) -> Statement:
    """Rebuild a statement from `to_json` or a `[[prefer]]` table.

    A function missing from `functions` is an error only when something needs to call it.

    >>> print(statement_from_json({"kind": "within", "bounds": {"mass": {"high": 150}}}, {}))
    mass at most 150
    """
    table = fields.by_name(data, "A statement")
    if "kind" not in table:
        raise InputError(f"A statement needs the key 'kind'. {suggestion('', _KINDS)}")
    given = table.pop("kind")
    spelt = str(given).lower().replace("_", "").replace("-", "")
    kind = next((kind for kind in _KINDS if kind.replace("_", "") == spelt), None)
    if kind is None:
        raise InputError(f"{given!r} is not a kind of statement. {suggestion(given, _KINDS)}")
    make, required, optional = _KINDS[kind]
    if "center" in table and "centre" not in table:
        table["centre"] = table.pop("center")
    for key in table:
        if key not in required + optional:
            hint = suggestion(key, required + optional)
            raise InputError(f"Unknown key {key!r} in a statement of kind {kind!r}. {hint}")
    for key in required:
        if key not in table:
            raise InputError(f"A statement of kind {kind!r} needs the key {key!r}.")
    if kind == "weight":
        name = str(table["function"])
        return Weight(functions.get(name, _Absent(name)), table.get("within"), name)
    if "statements" in table:
        if not isinstance(table["statements"], list):
            raise InputError(f"The key 'statements' of {kind!r} takes a list of statements.")
        return make(*(statement_from_json(each, functions) for each in table["statements"]))
    return make(**table)
