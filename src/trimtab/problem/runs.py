"""All runs of a study, held as columns so that a million stay practical."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.problem.definition import Problem
from trimtab.problem.display import digits_apart, number
from trimtab.problem.rows import Rows, State

STATE_NAMES = ("running", "finished", "failed", "failed")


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


class Runs:
    """The columns of `Rows`, indexed by id, and those that the problem derives from them."""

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
        where: Any = rows.ids
        if len(where) > 1 and (np.diff(where) == 1).all():  # a slice is far quicker to write to
            where = slice(where[0], where[-1] + 1)
        for name, column in self._columns.items():
            column[where] = derived[name] if name in derived else getattr(rows, name)
        for id_ in self.details.keys() & rows.ids.tolist():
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
        details = {id_: dict(self.details[id_]) for id_ in self.details.keys() & ids.tolist()}
        columns = {name: self._columns[name][ids] for name in stored}
        return Rows(ids=ids, names=list(self.names), details=details, **columns)

    def trial(self, id_: int) -> Trial:
        columns, details = self._columns, self.details.get(id_, {})
        state, feasible = columns["state"][id_], bool(columns["feasible"][id_])
        missed = state == State.FINISHED and not feasible
        return Trial(
            id=int(id_),
            params=self.problem.space.params(columns["values"][id_]),
            metrics=self._present(columns["metrics"][id_]) | details.get("extras", {}),
            state=STATE_NAMES[state],
            feasible=feasible,
            reason=self._shortfall(id_) if missed else details.get("reason"),
            standard_errors=self._present(columns["errors"][id_]),
            folder=details.get("folder"),
        )

    def _present(self, row: Floats) -> dict[str, float]:
        return {
            n: value for n, value in zip(self.names, row.tolist(), strict=True) if value == value
        }

    def _shortfall(self, id_: int) -> str | None:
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

    def metric_columns(self) -> Mapping[str, Floats]:
        return dict(zip(self.names, self.metrics.T, strict=True))


class Trials(Sequence[Trial]):
    """The runs as they stood at one moment. A `Trial` is built when it is looked at."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._ids = runs, range(len(runs))
        unsettled = np.flatnonzero(runs.is_in(State.RUNNING) | runs.is_in(State.LOST))
        self._frozen = {id_: runs.trial(id_) for id_ in unsettled.tolist()}

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if isinstance(index, slice):
            return [self[id_] for id_ in self._ids[index]]
        id_ = self._ids[index]
        return self._frozen.get(id_) or self._runs.trial(id_)

    def __iter__(self) -> Iterator[Trial]:
        return map(self.__getitem__, self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __add__(self, other: Sequence[Trial]) -> list[Trial]:
        return [*self, *other]

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 20 else f"[{self[0]}, ... {len(self):,} trials]"
