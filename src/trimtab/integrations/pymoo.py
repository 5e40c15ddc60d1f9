"""Optimize a pymoo problem.

Its variables are called x1, x2, ... (or by the keys of `problem.vars`), its objectives f1, f2, ...
and its constraints g1, ... and h1, ...
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from pymoo.core import variable
from pymoo.core.problem import Problem

import trimtab as tt


def minimize(
    problem: Problem, budget: int, *, workers: int = 1, progress: bool = True, **options: Any
) -> tt.Study:
    """Evaluate `problem` `budget` times and return the study. `options` go to `create_study`."""
    study = create_study(problem, **options)
    # A population is worth evaluating in one call; a mixed problem takes one design at a time.
    vectorized = options.get("strategy", "bayes") != "bayes" and not _is_mixed(problem)
    study.optimize(
        Simulator(problem), budget, workers=workers, vectorized=vectorized, progress=progress
    )
    return study


def create_study(problem: Problem, *, equality_tolerance: float = 1e-4, **options: Any) -> tt.Study:
    """Return a study of `problem`. `options` are those of `tt.Study`, such as path and seed."""
    band = float(equality_tolerance)
    return tt.Study(
        _parameters(problem),
        dict.fromkeys(_names("f", problem.n_obj), "minimize"),
        [f"{name} <= 0" for name in _names("g", problem.n_ieq_constr)]
        + [f"{-band} <= {name} <= {band}" for name in _names("h", problem.n_eq_constr)],
        **options,
    )


class Simulator:
    """A pymoo problem as the function that `Study.optimize` takes."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def __call__(self, params: Mapping[str, Any]) -> dict[str, Any]:
        problem = self.problem
        if _is_mixed(problem):
            design = {key: _value(each, params[str(key)]) for key, each in problem.vars.items()}
            batch = problem.evaluate(np.array([design]), return_as_dictionary=True)
            found = {kind: values[0] for kind, values in batch.items()}
        else:
            designs = np.array([params[name] for name in _names("x", problem.n_var)]).T
            found = problem.evaluate(designs, return_as_dictionary=True)
        counts = {"F": problem.n_obj, "G": problem.n_ieq_constr, "H": problem.n_eq_constr}
        return {
            name: found[kind].T[j]
            for kind, count in counts.items()
            for j, name in enumerate(_names(kind.lower(), count))
        }


def _names(letter: str, count: int) -> list[str]:
    return [f"{letter}{j + 1}" for j in range(count)]


def _is_mixed(problem: Problem) -> bool:
    return getattr(problem, "vars", None) is not None


def _parameters(problem: Problem) -> dict[str, tt.Float | tt.Int | tt.Choice]:
    if _is_mixed(problem):
        return {str(key): _parameter(key, each) for key, each in problem.vars.items()}
    names = _names("x", problem.n_var)
    dtype = np.dtype(problem.vtype or float)
    if dtype.kind == "b":
        return dict.fromkeys(names, tt.Choice([False, True]))
    if not problem.has_bounds() or not np.isfinite(problem.bounds()).all():
        raise tt.InputError("The pymoo problem needs finite bounds: set its xl and xu.")
    kind = tt.Int if dtype.kind in "iu" else tt.Float
    return {name: kind(*ends) for name, *ends in zip(names, *problem.bounds(), strict=True)}


def _parameter(key: object, declared: variable.Variable) -> tt.Float | tt.Int | tt.Choice:
    if isinstance(declared, variable.Binary):
        return tt.Choice([False, True])
    if isinstance(declared, variable.Choice):
        return tt.Choice(_labels(declared))
    if None in declared.bounds:
        raise tt.InputError(f"The pymoo variable {key!r} needs bounds.")
    return (tt.Int if isinstance(declared, variable.Integer) else tt.Float)(*declared.bounds)


def _labels(choice: variable.Choice) -> list[Any]:
    """Return options as a study can store them: other objects go by their position."""
    plain = all(isinstance(each, str | int | float | np.generic | None) for each in choice.options)
    return list(choice.options if plain else range(len(choice.options)))


def _value(declared: variable.Variable, value: Any) -> Any:
    if isinstance(declared, variable.Choice):
        return declared.options[_labels(declared).index(value)]
    return value
