"""An OpenMDAO driver.

The study speaks of the model's own values, in the units given to `add_design_var` and its kin,
before any scaling. Each element of an array is a name of its own, such as "chord[2]".
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from openmdao.core.driver import Driver, RecordingDebugging
from openmdao.utils.om_warnings import DriverWarning, issue_warning

import trimtab as tt

_UNBOUNDED = 1e30  # what OpenMDAO 3.44 puts in place of a missing bound


class TrimtabDriver(Driver):
    """Optimize a model in few runs and without derivatives. Afterwards `study` holds the runs."""

    def __init__(self, **options: Any) -> None:
        if not hasattr(Driver, "_set_design_var"):
            raise tt.InputError("TrimtabDriver needs OpenMDAO 3.44 or later.")
        super().__init__(**options)
        offered = {
            "optimization", "multiple_objectives", "inequality_constraints", "equality_constraints",
            "two_sided_constraints", "integer_design_vars",
        }  # fmt: skip
        for feature in self.supports:
            self.supports[feature] = feature in offered
        self.supports._read_only = True
        self.study: tt.Study | None = None

    def _declare_options(self) -> None:
        declare = self.options.declare
        declare("budget", 50, types=int, lower=1, desc="The study's total of model runs.")
        declare("path", None, desc="The study file, created or resumed.")
        declare("seed", None, types=int, allow_none=True, desc="Makes the search repeatable.")
        declare("strategy", "bayes", desc="As for trimtab.Study.")
        declare("prefer", (), types=(list, tuple), recordable=False, desc="Stated preferences.")
        declare("equality_tolerance", 1e-3, lower=0, desc="How near to `equals` counts as equal.")
        declare("progress", True, types=bool, desc="Show live progress.")

    def _get_name(self) -> str:
        return "trimtab"

    def _setup_driver(self, problem: Any) -> None:
        super()._setup_driver(problem)
        if problem.comm.size > 1:
            raise tt.InputError("TrimtabDriver runs in one process, not under MPI.")

    def run(self) -> bool:
        """Spend the budget, then run the model at the best design. Return True on failure."""
        self.result.reset()
        self._check_for_missing_objective()
        self._check_for_invalid_desvar_values()
        study = self.study = self._open_study()
        study.optimize(self._simulate, self.options["budget"], progress=self.options["progress"])
        try:
            chosen = study.best().trial
        except tt.NothingFeasible as error:
            issue_warning(str(error), category=DriverWarning)
            if error.nearest:
                self._simulate(error.nearest[0].params)
            return True
        self._simulate(chosen.params)
        return False

    def _open_study(self) -> tt.Study:
        study = tt.Study(
            dict(self._parameters()),
            dict(self._objectives()),
            list(self._constraints()),
            **{name: self.options[name] for name in ("path", "seed", "strategy")},
        )
        if self.options["prefer"]:
            study.prefer(*self.options["prefer"])
        if not study.trials:
            start = _flatten(self.get_design_var_values(driver_scaling=False))
            ranges: dict[str, Any] = study.parameters
            study.enqueue({n: np.clip(start[n], ranges[n].low, ranges[n].high) for n in ranges})
        return study

    def _parameters(self) -> Iterator[tuple[str, tt.Float | tt.Int]]:
        values = self.get_design_var_values(driver_scaling=False)
        for variable, meta in self._designvars.items():
            if np.size(values[variable]) != _size(meta):
                raise tt.InputError(f"The discrete variable {variable!r} must be one integer.")
            kind = tt.Int if variable in self._designvars_discrete else tt.Float
            for name, low, high in _limits(variable, meta):
                if low <= -_UNBOUNDED or high >= _UNBOUNDED:
                    raise tt.InputError(f"The design variable {name!r} needs lower= and upper=.")
                yield name, kind(low, high, unit=meta["units"])

    def _objectives(self) -> Iterator[tuple[str, tt.Objective]]:
        for variable, meta in self._objs.items():
            names = _names(self._label(variable), _size(meta))
            # OpenMDAO's way to maximize is a negative scaler.
            scalers = _spread(meta["total_scaler"], 1, meta)
            for name, scaler in zip(names, scalers, strict=True):
                goal = "maximize" if scaler < 0 else "minimize"
                yield name, tt.Objective(goal, unit=meta["units"])

    def _constraints(self) -> Iterator[str]:
        band = self.options["equality_tolerance"]
        for variable, meta in self._cons.items():
            if (equals := meta["equals"]) is not None:
                meta = meta | {"lower": equals - band, "upper": equals + band}
            for name, low, high in _limits(self._label(variable), meta):
                if low > -_UNBOUNDED:
                    yield f"`{name}` >= {low}"
                if high < _UNBOUNDED:
                    yield f"`{name}` <= {high}"

    def _label(self, response: str) -> str:
        """Keep a response apart from a design variable of the same name."""
        return f"{response} (response)" if response in self._designvars else response

    def _simulate(self, params: Mapping[str, Any]) -> dict[str, float]:
        for variable, meta in self._designvars.items():
            values = [params[name] for name in _names(variable, _size(meta))]
            self._set_design_var(variable, np.array(values))
        with RecordingDebugging(self._get_name(), self.iter_count, self):
            self.iter_count += 1
            self._run_solve_nonlinear()
        responses = self.get_objective_values(driver_scaling=False)
        responses |= self.get_constraint_values(driver_scaling=False)
        return _flatten({self._label(name): value for name, value in responses.items()})


def _size(meta: Mapping[str, Any]) -> int:
    return meta["size"] or 1  # OpenMDAO gives a discrete variable the size 0


def _names(variable: str, size: int) -> list[str]:
    return [variable] if size == 1 else [f"{variable}[{i}]" for i in range(size)]


def _flatten(arrays: Mapping[str, Any]) -> dict[str, float]:
    return {
        name: float(value)
        for variable, array in arrays.items()
        for name, value in zip(_names(variable, np.size(array)), np.ravel(array), strict=True)
    }


def _spread(value: Any, default: float, meta: Mapping[str, Any]) -> list[float]:
    """Return a setting for each element of a variable."""
    return np.broadcast_to(np.ravel(default if value is None else value), _size(meta)).tolist()


def _limits(variable: str, meta: Mapping[str, Any]) -> Iterator[tuple[str, float, float]]:
    lows, highs = _spread(meta["lower"], -np.inf, meta), _spread(meta["upper"], np.inf, meta)
    return zip(_names(variable, _size(meta)), lows, highs, strict=True)
