"""A study's state and the rules for changing its runs. Each call is committed before it returns."""

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import Exhausted, InputError
from trimtab.problem.checks import within_limit
from trimtab.problem.definition import Problem
from trimtab.problem.history import History
from trimtab.problem.results import Result, read_columns
from trimtab.problem.rows import Origin, Rows, State
from trimtab.problem.runs import Runs, Trial
from trimtab.problem.statements import statement_from_json
from trimtab.problem.utilities import Functions, utility_from_json
from trimtab.storage.store import Store
from trimtab.study.planner import Planner

RETRIES = 3  # further tries of a design whose machine failed
_EMPTY = "it has no result"
_CROWDED = 1e-3  # in the unit cube: another process proposed all but the same design


class Ledger:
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
    def batch(self) -> int:
        """How many designs the strategy likes to hand out together."""
        return self.planner.setting.get("population", 1)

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
            runs = self.runs
            ended = runs.is_in(State.FINISHED) | runs.is_in(State.FAILED)
            return int(np.count_nonzero(ended & (runs.origin != Origin.ADDED.value)))

    def interrupted(self) -> Ints:
        """Return the ids of the loop's runs that are still marked as running."""
        with self.store.lock:
            runs = self.runs
            return np.flatnonzero(runs.is_in(State.RUNNING) & (runs.origin == Origin.LOOP.value))

    def trials(self, ids: Sequence[int] | Ints) -> list[Trial]:
        with self.store.lock:
            return list(map(self.runs.trial, ids))

    def columns(self, ids: Ints) -> dict[str, Floats]:
        """Return some runs' parameters as a vectorised simulator takes them."""
        with self.store.lock:
            runs = self.runs
            return runs.problem.space.columns(runs.values[ids])

    def headline(self) -> str | None:
        """Describe the best run so far in one line, if there is one."""
        from trimtab.study.advisor import Advisor

        return Advisor(self).headline()

    def enqueue(self, params: Mapping[str, Any]) -> None:
        with self.transaction():
            space = self.problem.space
            row = space.row(params)
            if objection := space.objection(row):
                raise InputError(f"Cannot queue this design: {objection}.")
            self.store.set("queue", [*self.store.settings["queue"], space.params(row)])

    def claim(self, count: int, origin: Origin = Origin.LOOP) -> Ints:
        """Start 1 to `count` runs: designs to retry, else queued ones, else new proposals."""
        with self.store.lock:
            while True:
                history = self.history()
                if history.runs.is_in(State.LOST).any() or self.store.settings["queue"]:
                    ids = self._claim_waiting(count, origin)
                else:
                    ids = self._claim_new(history, count, origin)
                if len(ids):
                    return ids

    def claim_up_to(self, count: int, origin: Origin = Origin.LOOP) -> Ints:
        """As `claim`, but fewer than `count` only when the space runs out."""
        within_limit("runs", len(self.runs) + count)
        ids = self.claim(count, origin)
        try:
            while len(ids) < count:
                ids = np.append(ids, self.claim(count - len(ids), origin))
        except Exhausted:
            pass
        return ids

    def _claim_waiting(self, count: int, origin: Origin) -> Ints:
        with self.transaction():
            runs, queue = self.runs, self.store.settings["queue"]
            lost = np.flatnonzero(runs.is_in(State.LOST))[:count]
            if len(lost):
                self.reopen(lost, origin)
                return lost
            self.store.set("queue", queue[count:])
            rows = [runs.problem.space.row(params) for params in queue[:count]]
            return self._start(np.array(rows), origin) if rows else lost

    def _claim_new(self, history: History, count: int, origin: Origin) -> Ints:
        known, planner = len(history), self.planner
        values = planner.propose(history, count)  # slow, so not while the file is locked
        with self.transaction():
            if self.planner is not planner:
                return np.empty(0, int)
            if len(rivals := self.runs.x[known:]):
                x = planner.problem.space.encode(values)
                values = values[[np.abs(rivals - row).max(axis=1).min() > _CROWDED for row in x]]
            planner.save()
            return self._start(values, origin)

    def _start(self, values: Floats, origin: Origin) -> Ints:
        rows = self._new_rows(values, origin)
        self.store.put(rows)
        return rows.ids

    def _new_rows(self, values: Floats, origin: Origin) -> Rows:
        runs, count = self.runs, len(values)
        within_limit("runs", len(runs) + count)
        return Rows(
            ids=np.arange(len(runs), len(runs) + count),
            state=np.full(count, State.RUNNING.value),
            origin=np.full(count, origin.value),
            values=values,
            names=list(runs.names),
            metrics=np.full((count, len(runs.names)), np.nan),
            errors=np.full((count, len(runs.names)), np.nan),
            times=np.tile([time.time(), np.nan], (count, 1)),
            details={},
        )

    def reopen(self, ids: Sequence[int] | Ints, origin: Origin = Origin.LOOP) -> None:
        """Mark runs that failed through no fault of their designs as running again."""
        with self.transaction():
            rows = self.runs.rows(np.array(ids, dtype=int))
            rows.state[:], rows.origin[:] = State.RUNNING, origin
            rows.times[:] = time.time(), np.nan
            rows.metrics[:] = rows.errors[:] = np.nan
            rows.details = {i: {"retries": d.get("retries", 0)} for i, d in rows.details.items()}
            self.store.put(rows)

    def release(self, ids: Sequence[int] | Ints, reason: str) -> None:
        """Set aside runs that a broken simulator spoilt: uncharged, and first to be tried again."""
        with self.transaction():
            rows = self.runs.rows(np.array(ids, dtype=int))
            rows.state[:] = State.LOST
            for id_ in rows.ids.tolist():
                rows.details[id_] = {"reason": reason} | rows.details.get(id_, {}) | {"retries": 0}
            self.store.put(rows)

    def tell(self, trial: Trial | int, metrics: Any, folder: str | None = None) -> Trial:
        """Record a result. One that is incomplete or not finite makes a failed run."""
        result = Result.read(metrics)
        with self.transaction():
            rows = self._open_row(trial, folder)
            rows.record(0, result, self.problem)
            return self._commit(rows)

    def fail(
        self, trial: Trial | int, reason: object, retry: bool = False, folder: str | None = None
    ) -> Trial:
        with self.transaction():
            rows = self._open_row(trial, folder)
            [details] = rows.details.values()
            details["retries"] = details.get("retries", 0) + bool(retry)
            details["reason"] = str(reason)
            rows.state[0] = State.LOST if retry and details["retries"] <= RETRIES else State.FAILED
            return self._commit(rows)

    def _open_row(self, trial: Trial | int, folder: str | None) -> Rows:
        runs = self.runs
        id_ = trial.id if isinstance(trial, Trial) else trial
        if not isinstance(id_, Integral) or not 0 <= id_ < len(runs):
            raise InputError(f"This study has no run {id_!r}; it has {len(runs)}, counted from 0.")
        known, details = runs.trial(int(id_)), runs.details.get(int(id_), {})
        if isinstance(trial, Trial) and trial.params != known.params:
            raise InputError(f"Run {id_} here has other parameters: that trial is another study's.")
        # A result whose names were wrong may be told again, put right.
        if runs.state[id_] in (State.FINISHED, State.FAILED) and not details.get("misnamed"):
            raise InputError(f"Run {id_} has already {known.state}: a result is told only once.")
        rows = runs.rows(np.array([id_]))
        rows.details = {known.id: {"retries": details.get("retries", 0)}}
        if folder or known.folder:
            rows.details[known.id]["folder"] = str(folder or known.folder)
        return rows

    def _commit(self, rows: Rows) -> Trial:
        rows.times[:, 1] = time.time()
        self.store.put(rows)
        return self.store.runs.trial(rows.ids[0])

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
            self._commit(rows)
            return {id_: rows.details[id_]["reason"] for id_ in ids[faulty].tolist()}

    def add(self, params: Mapping[str, Any], metrics: Any) -> Trial:
        result = Result.read(metrics)
        with self.transaction():
            rows = self._new_rows(self.problem.space.row(params)[None], Origin.ADDED)
            rows.record(0, result, self.problem)
            return self._commit(rows)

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
            rows = self._new_rows(values, Origin.ADDED)
            rows.fill(means, errors or {})
            rows.state[:] = State.FINISHED
            first = len(self.runs)
            rows.details = {first + i: {"extras": more} for i, more in (extras or {}).items()}
            empty = np.flatnonzero(np.isnan(rows.outcomes(self.problem)).all(axis=1)).tolist()
            reasons = dict.fromkeys(empty, _EMPTY) | dict(failures or {})
            for i, reason in reasons.items():
                rows.state[i] = State.FAILED
                rows.details.setdefault(first + i, {})["reason"] = reason
            if len(values):
                self._commit(rows)
            return rows.ids

    def complete(
        self, ids: Ints, means: Mapping[str, Floats], errors: Mapping[str, Floats]
    ) -> None:
        """Fill in metrics that ended runs lack. What they already have stays."""
        with self.transaction():
            rows = self.runs.rows(ids)
            had, known = (rows.metrics.copy(), rows.errors.copy()), len(rows.names)
            rows.fill(means, errors)
            for table, before in zip((rows.metrics, rows.errors), had, strict=True):
                table[:, :known] = np.where(np.isnan(had[0]), table[:, :known], before)
            whole = np.isnan(rows.outcomes(self.problem)).sum(axis=1) == 0
            for i, id_ in enumerate(ids.tolist()):
                details = rows.details.get(id_, {})
                if whole[i] and (details.get("misnamed") or details.get("reason") == _EMPTY):
                    rows.state[i] = State.FINISHED
                    details |= {"reason": None, "misnamed": False}
            self.store.put(rows)
