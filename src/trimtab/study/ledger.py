"""A study's state, and the results entered in it. Each call is committed before it returns."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.history import History
from trimtab.problem.results import Result, read_columns
from trimtab.problem.rows import Origin, Rows, State
from trimtab.problem.runs import STATE_NAMES, Runs, Trial
from trimtab.problem.statements import statement_from_json
from trimtab.problem.utilities import Functions, utility_from_json
from trimtab.storage.store import Store
from trimtab.study.dispatcher import Dispatcher
from trimtab.study.planner import Planner

RETRIES = 3  # further tries of a design whose machine failed

Method = TypeVar("Method", bound=Callable[..., Any])


def locked(method: Method) -> Method:
    """Make a method of something with a `ledger` keep other threads out while it runs."""

    @wraps(method)
    def call(study: Any, /, *args: Any, **options: Any) -> Any:
        with study.ledger.store.lock:
            return method(study, *args, **options)

    return cast(Method, call)


class Ledger:
    """`functions` are the user's own, by name, which the file cannot hold."""

    def __init__(self, store: Store, functions: Functions | None = None) -> None:
        self.store = store
        self.path = store.path
        self.functions = dict(functions or {})
        self._planner = Planner(store)
        self._history: tuple[Any, History] | None = None

    @property
    def runs(self) -> Runs:
        self.store.sync()
        return self.store.runs

    @property
    def problem(self) -> Problem:
        return self.runs.problem

    @property
    def planner(self) -> Planner:
        planner = self._planner
        if (planner.problem, planner.setting) != (self.problem, self.store.settings["strategy"]):
            self._planner = Planner(self.store)
        return self._planner

    @property
    def dispatcher(self) -> Dispatcher:
        return Dispatcher(self)

    def transaction(self) -> AbstractContextManager[None]:
        """Make several calls all or nothing, with no other process in between."""
        return self.store.writing()

    def history(self) -> History:
        """Return the present state: the same object for as long as nothing changes."""
        with self.store.lock:
            runs, settings = self.runs, self.store.settings
            names = ("revision", "seed", "statements", "utility")
            key = runs, self.store.answers, dict(self.functions), *(settings[n] for n in names)
            if self._history is None or self._history[0] != key:
                utility = settings["utility"]
                history = History(
                    runs,
                    settings["seed"],
                    settings["revision"],
                    self.store.answers,
                    tuple(statement_from_json(s, self.functions) for s in settings["statements"]),
                    utility_from_json(utility, self.functions) if utility else None,
                )
                self._history = key, history
            return self._history[1]

    def memo(self, name: str) -> Any:
        """Return a small stored note, or None."""
        with self.store.lock:
            self.store.sync()
            return self.store.settings.get(f"memo:{name}")

    def set_memo(self, name: str, value: Any) -> None:
        with self.transaction():
            self.store.set(f"memo:{name}", value)

    def spent(self) -> int:
        """Count the runs charged to the budget."""
        with self.store.lock:
            return self.runs.charged(State.FINISHED, State.FAILED)

    def interrupted(self) -> Ints:
        """Return the ids of the loop's runs that are still marked as running."""
        with self.store.lock:
            return self.runs.of_loop(State.RUNNING)

    def trials(self, ids: Sequence[int] | Ints) -> list[Trial]:
        with self.store.lock:
            return self.runs.trials(ids)

    def columns(self, ids: Ints) -> dict[str, Floats]:
        """Return some runs' parameters as a vectorised simulator takes them."""
        with self.store.lock:
            runs = self.runs
            return runs.problem.space.columns(runs.values[ids])

    def headline(self) -> str | None:
        """Describe the best run so far in one line, if there is one."""
        from trimtab.study.advisor import Advisor

        with self.store.lock:
            return Advisor(self).headline()

    def tell(self, trial: Trial | int, metrics: Any, folder: str | None = None) -> Trial:
        """Record a result. One that is incomplete or not finite makes a failed run."""
        result = Result.read(metrics)
        with self.transaction():
            rows = self._open_row(trial, folder)
            rows.record(0, result, self.problem)
            return self.trials(self._end(rows))[0]

    def fail(
        self, trial: Trial | int, reason: object, retry: bool = False, folder: str | None = None
    ) -> Trial:
        """Record a failure. With `retry`, the run waits for another try, while it has any left."""
        with self.transaction():
            rows = self._open_row(trial, folder)
            [details] = rows.details.values()
            details["retries"] = details.get("retries", 0) + bool(retry)
            details["reason"] = str(reason)
            rows.state[0] = State.LOST if retry and details["retries"] <= RETRIES else State.FAILED
            return self.trials(self._end(rows))[0]

    def _open_row(self, trial: Trial | int, folder: str | None) -> Rows:
        """Return a run that may still take a result, cleared of earlier attempts' details."""
        runs = self.runs
        id_ = trial.id if isinstance(trial, Trial) else trial
        if not isinstance(id_, Integral) or not 0 <= id_ < len(runs):
            raise InputError(f"This study has no run {id_!r}; it has {len(runs)}, counted from 0.")
        id_ = int(id_)
        if isinstance(trial, Trial) and trial.params != runs.problem.space.params(runs.values[id_]):
            raise InputError(f"Run {id_} here has other parameters: that trial is another study's.")
        state, details = State(runs.state[id_]), runs.details.get(id_, {})
        # A result whose names were wrong may be told again, put right.
        if state in (State.FINISHED, State.FAILED) and not details.get("misnamed"):
            raise InputError(
                f"Run {id_} has already {STATE_NAMES[state]}: a result is told only once."
            )
        rows = runs.rows(np.array([id_]))
        rows.details = {id_: {"retries": details.get("retries", 0)}}
        if folder := folder or details.get("folder"):
            rows.details[id_]["folder"] = str(folder)
        return rows

    def _end(self, rows: Rows) -> Ints:
        rows.times[:, 1] = time.time()
        self.store.put(rows)
        return rows.ids

    def tell_many(self, ids: Ints, metrics: Any) -> dict[int, str]:
        """Record a vectorised result. Return the reason of each run that it fails."""
        means, errors = read_columns(metrics, len(ids))
        with self.transaction():
            rows = self.runs.rows(ids)
            if len(ended := ids[rows.state != State.RUNNING.value]):
                raise InputError(f"Run {ended[0]} has already ended: a result is told only once.")
            rows.fill(means, errors)
            rows.state[:] = State.FINISHED
            faulty = np.flatnonzero(np.isnan(rows.outcomes(self.problem)).any(axis=1))
            for i in faulty.tolist():
                numbers = {name: float(column[i]) for name, column in means.items()}
                rows.judge(i, Result(numbers), self.problem)
            self._end(rows)
            return {id_: rows.details[id_]["reason"] for id_ in ids[faulty].tolist()}

    def add(self, params: Mapping[str, Any], metrics: Any) -> Trial:
        result = Result.read(metrics)
        with self.transaction():
            rows = self.runs.new_rows(self.problem.space.row(params)[None], Origin.ADDED)
            rows.record(0, result, self.problem)
            return self.trials(self._end(rows))[0]

    def add_many(
        self,
        values: Floats,
        means: Mapping[str, Floats],
        errors: Mapping[str, Floats] | None = None,
        extras: Mapping[int, dict[str, Any]] | None = None,
        failures: Mapping[int, str] | None = None,
    ) -> Ints:
        """Add past runs, given as columns with NaN for absent, and return their ids.

        `extras` (metrics that are not numbers) and `failures` (reasons) go by position. A run that
        lacks only some outcomes counts as finished, though not feasible, so that it informs.
        """
        with self.transaction():
            rows = self.runs.new_rows(values, Origin.ADDED)
            rows.fill(means, errors or {})
            rows.state[:] = State.FINISHED
            first = len(self.runs)
            rows.details = {first + i: {"extras": more} for i, more in (extras or {}).items()}
            empty = np.flatnonzero(np.isnan(rows.outcomes(self.problem)).all(axis=1)).tolist()
            reasons = dict.fromkeys(empty, "it has no result") | dict(failures or {})
            for i, reason in reasons.items():
                rows.state[i] = State.FAILED
                rows.details.setdefault(first + i, {})["reason"] = reason
            return self._end(rows) if len(values) else rows.ids
