"""All runs of a study, held as columns so that a million stay practical."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, overload

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.problem.definition import Problem
from trimtab.problem.display import digits_apart, number
from trimtab.problem.rows import Origin, Rows, State

STATE_NAMES = ("running", "finished", "failed", "failed")  # by State: a lost run shows as failed
_CHUNK = 1000  # trials that are built at a time while iterating


@dataclass(frozen=True)
class Trial:
    """One run. `reason` says why it failed, or why it is not feasible."""

    id: int
    params: dict[str, Any] = field(hash=False)
    metrics: dict[str, Any] = field(hash=False)
    state: str
    feasible: bool
    reason: str | None = None
    standard_errors: dict[str, float] = field(default_factory=dict, hash=False, repr=False)
    folder: str | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """For a row of a table of designs, its first text that is not blank; or else "run 7"."""
        cells = () if self.params else self.metrics.values()
        return next((c for c in cells if isinstance(c, str) and c.strip()), f"run {self.id}")


class Runs:
    """Every column of `Rows` as an attribute indexed by id, and those that the problem derives.

    x              : (n, d) the designs in the unit cube
    outcomes       : (n, q) NaN unless the run finished
    outcome_errors : (n, q) their standard errors
    feasible       : (n,)
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.names: list[str] = []
        self.details: dict[int, dict[str, Any]] = {}
        self._count = 0
        d, q = len(problem.parameters), len(problem.outcome_names)
        widths = {"values": d, "x": d, "metrics": 0, "errors": 0, "times": 2}
        widths |= {"outcomes": q, "outcome_errors": q}
        self._columns: dict[str, Floats] = {n: np.empty((0, width)) for n, width in widths.items()}
        self._columns |= {name: np.empty(0, np.int8) for name in ("state", "origin")}
        self._columns["feasible"] = np.empty(0, bool)

    def __len__(self) -> int:
        return self._count

    def __getattr__(self, name: str) -> Any:
        """Return a column, as a view that later results may change."""
        if name.startswith("_") or name not in self._columns:
            raise AttributeError(name)
        return self._columns[name][: self._count]

    def put(self, rows: Rows) -> None:
        """Add or replace runs. `rows.names` must extend `self.names`."""
        self._grow(int(rows.ids.max(initial=-1)) + 1, rows.names)
        problem = self.problem
        outcomes = rows.outcomes(problem)
        outcomes[rows.state != State.FINISHED.value] = np.nan
        met = ((outcomes >= problem.lower) & (outcomes <= problem.upper)).all(axis=1)
        outcome_errors = np.full_like(outcomes, np.nan)
        for j, name in enumerate(problem.outcome_names):
            if name in rows.names:
                outcome_errors[:, j] = rows.errors[:, rows.names.index(name)]
        derived = {
            "x": problem.space.encode(rows.values),
            "outcomes": outcomes,
            "outcome_errors": outcome_errors,
            "feasible": met & problem.space.allows(rows.values),
        }
        spans = rows.spans()  # a slice is far quicker to write to than a list of ids
        where = slice(rows.ids[0], rows.ids[-1] + 1) if len(spans) == 1 else rows.ids
        for name, column in self._columns.items():
            column[where] = derived[name] if name in derived else getattr(rows, name)
        for id_ in self._with_details(rows.ids):
            del self.details[id_]
        self.details |= rows.details

    def _grow(self, count: int, names: Sequence[str]) -> None:
        if more := len(names) - len(self.names):
            self.names = list(names)
            for name in ("metrics", "errors"):
                padding = (0, 0), (0, more)
                self._columns[name] = np.pad(self._columns[name], padding, constant_values=np.nan)
        if count > len(self._columns["state"]):
            for name, old in self._columns.items():
                grown = np.empty((max(count, 2 * len(old)), *old.shape[1:]), old.dtype)
                grown[: self._count] = old[: self._count]
                self._columns[name] = grown
        self._count = max(self._count, count)

    def rows(self, ids: Ints) -> Rows:
        """Return a copy of some runs, to change and `put` back."""
        stored = ("state", "origin", "values", "metrics", "errors", "times")
        details = {id_: dict(self.details[id_]) for id_ in self._with_details(ids)}
        columns = {name: self._columns[name][ids] for name in stored}
        return Rows(ids=ids, names=list(self.names), details=details, **columns)

    def _with_details(self, ids: Ints) -> set[int]:
        return self.details.keys() & ids.tolist() if self.details else set()

    def new_rows(self, values: Floats, origin: Origin) -> Rows:
        """Return further runs, just started, to `put`."""
        count = len(values)
        return Rows(
            ids=np.arange(len(self), len(self) + count),
            state=np.full(count, State.RUNNING.value),
            origin=np.full(count, origin.value),
            values=values,
            names=list(self.names),
            metrics=np.full((count, len(self.names)), np.nan),
            errors=np.full((count, len(self.names)), np.nan),
            times=np.full((count, 2), [time.time(), np.nan]),
            details={},
        )

    def trial(self, id_: int) -> Trial:
        return self.trials([id_])[0]

    def trials(self, ids: Sequence[int] | Ints) -> list[Trial]:
        """Build many at once: reading the columns run by run takes several times as long."""
        ids, columns = np.asarray(ids, dtype=int), self._columns
        trials = []
        for id_, params, metrics, errors, state, feasible in zip(
            ids.tolist(),
            self.problem.space.designs(columns["values"][ids]),
            self._by_name(columns["metrics"][ids]),
            self._by_name(columns["errors"][ids]),
            [STATE_NAMES[state] for state in columns["state"][ids].tolist()],
            columns["feasible"][ids].tolist(),
            strict=True,
        ):
            reason = folder = None
            if details := self.details.get(id_):
                metrics |= details.get("extras", {})
                reason, folder = details.get("reason"), details.get("folder")
            if state == "finished" and not feasible:
                reason = self._shortfall(id_)
            trials.append(Trial(id_, params, metrics, state, feasible, reason, errors, folder))
        return trials

    def _by_name(self, table: Floats) -> list[dict[str, float]]:
        """Return each row of metrics, or of their errors, without those that are absent."""
        rows, columns = np.isnan(table).nonzero()
        if len(rows) == table.size:
            return [{} for _ in range(len(table))]
        named = [dict(zip(self.names, row, strict=True)) for row in table.tolist()]
        for i, j in zip(rows.tolist(), columns.tolist(), strict=True):
            del named[i][self.names[j]]
        return named

    def _shortfall(self, id_: int) -> str | None:
        """Say why a finished run is not feasible."""
        problem, outcomes = self.problem, self._columns["outcomes"][id_]
        raw = dict(zip(problem.outcome_names, problem.as_given(outcomes).tolist(), strict=True))
        causes = [f"{name} is missing" for name, value in raw.items() if value != value]
        for each in problem.requirements:
            value = raw[each.quantity]
            if value < each.low or value > each.high:
                digits = digits_apart(value, each.low if value < each.low else each.high)
                causes.append(f"{each.quantity} = {number(value, digits)} breaks {each.text!r}")
        return "; ".join(causes) or problem.space.objection(self._columns["values"][id_])

    def is_in(self, state: State) -> Mask:
        return self.state == state.value

    def of_loop(self, state: State) -> Ints:
        """Return the ids of the runs in this state that `optimize` started."""
        return np.flatnonzero(self.is_in(state) & (self.origin == Origin.LOOP.value))

    def charged(self, *states: State) -> int:
        """Count the runs in these states that are charged to the budget."""
        own = self.origin != Origin.ADDED.value
        return sum(int(np.count_nonzero(own & self.is_in(state))) for state in states)

    def metric(self, name: str) -> Floats:
        """Return a metric's column, which is all NaN if no run has recorded it."""
        if name not in self.names:
            return np.full(len(self), np.nan)
        return self.metrics[:, self.names.index(name)]


class Trials(Sequence[Trial]):
    """The runs as they stood at one moment. A `Trial` is built when it is looked at."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._ids = runs, range(len(runs))
        unsettled = np.flatnonzero(runs.is_in(State.RUNNING) | runs.is_in(State.LOST))
        self._frozen = {trial.id: trial for trial in runs.trials(unsettled)}

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if not isinstance(index, slice):
            id_ = self._ids[index]
            return self._frozen.get(id_) or self._runs.trial(id_)
        return [self._frozen.get(trial.id, trial) for trial in self._runs.trials(self._ids[index])]

    def __iter__(self) -> Iterator[Trial]:
        return chain.from_iterable(self[at : at + _CHUNK] for at in self._ids[::_CHUNK])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __add__(self, other: Sequence[Trial]) -> list[Trial]:
        return [*self, *other]

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 20 else f"[{self[0]}, ... {len(self):,} trials]"
