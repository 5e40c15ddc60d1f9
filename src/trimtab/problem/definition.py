"""The problem: parameters, objectives and constraints, and their signs.

raw      : (n, m) objective values as the user knows them
outcomes : (n, q) the m objectives, oriented, then each other constrained quantity
costs    : (n, m) what is minimised: the oriented objectives, with a target's miss as its size
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem.checks import finite, label, within_limit
from trimtab.problem.constraints import Constraint, parse_constraint
from trimtab.problem.objectives import Objective
from trimtab.problem.parameters import Parameter, parameter_from_json, parameter_to_json
from trimtab.problem.space import Space, is_numeric


class Problem:
    """A checked definition. A run is feasible when `lower <= outcomes <= upper`."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        objectives: Mapping[str, str | Objective],
        constraints: Iterable[str] = (),
    ) -> None:
        self.parameters = _parameters(parameters)
        self.objectives = _objectives(objectives)
        self.constraints = (constraints,) if isinstance(constraints, str) else tuple(constraints)
        within_limit("constraints", len(self.constraints))
        if both := self.parameters.keys() & self.objectives.keys():
            raise InputError(
                f"{min(both)!r} is both a parameter and an objective. Have the simulator return "
                "it under another name."
            )
        declared = [*self.parameters, *self.objectives]
        parsed = [part for text in self.constraints for part in parse_constraint(text, declared)]
        for constraint in parsed:
            for name in constraint.names & self.parameters.keys():
                if not is_numeric(self.parameters[name]):
                    raise InputError(f"{constraint.text!r} uses {name!r}, which is not a number.")
        self.space = Space(self.parameters, [c for c in parsed if c.names <= set(self.parameters)])
        self.requirements = tuple(c for c in parsed if c not in self.space.limits)
        self._formulas = {c.quantity: c for c in self.requirements if c.quantity not in objectives}
        self.outcome_names = (*self.objectives, *self._formulas)
        named = {name for c in self.requirements for name in c.names} - set(declared)
        #: What every run must report.
        self.metric_names = (*self.objectives, *sorted(named))

        goals = np.array([objective.goal for objective in self.objectives.values()])
        self.folded, self.free = goals == "target", goals == "unknown"
        self.sign = np.where(goals == "maximize", -1.0, 1.0)
        self.shift = np.array([objective.target or 0.0 for objective in self.objectives.values()])
        self.lower, self.upper = self._limits(self.requirements)

    def _limits(self, requirements: Iterable[Constraint]) -> tuple[Floats, Floats]:
        limits = np.tile([[-np.inf], [np.inf]], len(self.outcome_names))
        for constraint in requirements:
            j = self.outcome_names.index(constraint.quantity)
            limits[:, j] = max(limits[0, j], constraint.low), min(limits[1, j], constraint.high)
            if limits[0, j] > limits[1, j]:
                raise InputError(f"No value of {constraint.quantity!r} meets all its constraints.")
        m = len(self.objectives)
        limits[:, :m] = np.sort(self.orient(limits[:, :m]), axis=0)
        return limits[0], limits[1]

    def orient(self, raw: Floats) -> Floats:
        return (raw - self.shift) * self.sign

    def restore(self, oriented: Floats) -> Floats:
        """Undo `orient`. Columns past the objectives are dropped."""
        return oriented[..., : len(self.sign)] * self.sign + self.shift

    def as_given(self, outcomes: Floats) -> Floats:
        """Return all outcomes in the user's own directions."""
        return np.concatenate([self.restore(outcomes), outcomes[..., len(self.sign) :]], axis=-1)

    def costs(self, outcomes: Floats) -> Floats:
        oriented = outcomes[..., : len(self.sign)]
        return np.where(self.folded, np.abs(oriented), oriented)

    def rivalry(self, outcomes: Floats) -> Floats:
        """Return costs for judging dominance: no value of an unknown goal beats another."""
        costs = self.costs(outcomes)
        return np.concatenate([costs, -costs[..., self.free]], axis=-1)

    def violation(self, outcomes: Floats) -> Floats:
        return np.maximum(np.maximum(self.lower - outcomes, outcomes - self.upper), 0.0)

    def outcomes(self, values: Floats, metrics: Mapping[str, Floats]) -> Floats:
        """Return the outcomes of runs, NaN where a metric is absent or not finite."""
        blank = np.full(len(values), np.nan)
        columns = {name: metrics.get(name, blank) for name in self.metric_names}
        outcomes = np.empty((len(values), len(self.outcome_names)))
        for j, name in enumerate(self.objectives):
            outcomes[:, j] = (columns[name] - self.shift[j]) * self.sign[j]
        if any(c.names & self.parameters.keys() for c in self._formulas.values()):
            columns |= self.space.numbers(values)
        with np.errstate(all="ignore"):
            for j, formula in enumerate(self._formulas.values(), len(self.objectives)):
                outcomes[:, j] = formula.evaluate(columns)
        outcomes[np.isinf(outcomes)] = np.nan
        return outcomes

    def objective_row(self, values: Mapping[str, Any], what: str) -> Floats:
        """Return the raw objectives in a dict, which may hold other metrics too."""
        if not isinstance(values, Mapping):
            raise InputError(f"{what} must be a trial or a dict of objectives, not {values!r}.")
        if missing := [name for name in self.objectives if name not in values]:
            given = ", ".join(map(repr, values)) or "nothing"
            raise InputError(f"{what} has no value for {missing[0]!r}; it has {given}.")
        return np.array([finite(values[name], f"{name} of {what}") for name in self.objectives])

    def named(self, raw: Floats) -> dict[str, float]:
        return dict(zip(self.objectives, raw.tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "parameters": {name: parameter_to_json(p) for name, p in self.parameters.items()},
            "objectives": {name: asdict(o) for name, o in self.objectives.items()},
            "constraints": list(self.constraints),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Problem":
        return cls(
            {name: parameter_from_json(p) for name, p in data["parameters"].items()},
            {name: Objective(**o) for name, o in data["objectives"].items()},
            data["constraints"],
        )


def _parameters(given: Mapping[str, Parameter]) -> dict[str, Parameter]:
    if not isinstance(given, Mapping):
        raise InputError('parameters must be a dict, such as {"span": tt.Float(8, 14)}.')
    within_limit("parameters", len(given))
    for name, parameter in given.items():
        label(name, "A parameter's name")
        if not isinstance(parameter, Parameter):
            raise InputError(
                f"The parameter {name!r} must be a tt.Float, tt.Int or tt.Choice, "
                f"not {parameter!r}."
            )
    return dict(given)


def _objectives(given: Mapping[str, str | Objective]) -> dict[str, Objective]:
    if not isinstance(given, Mapping) or not given:
        raise InputError('objectives must be a dict of one or more, such as {"mass": "minimize"}.')
    within_limit("objectives", len(given))
    objectives = {}
    for name, goal in given.items():
        label(name, "An objective's name")
        try:
            objectives[name] = goal if isinstance(goal, Objective) else Objective(goal)
        except InputError as error:
            raise InputError(f"Objective {name!r}: {error}") from None
    return objectives
