"""Runs on their way to or from storage, and how a result is entered in them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.problem.definition import Problem
from trimtab.problem.results import Result


class State(IntEnum):
    RUNNING = 0
    FINISHED = 1
    FAILED = 2
    LOST = 3  # its machine failed; the design waits to be handed out again


class Origin(IntEnum):
    ASKED = 0  # handed to the user, who will tell its result
    LOOP = 1  # run by `optimize`, which recovers it after a crash
    ADDED = 2  # a past run: free of the budget


@dataclass
class Rows:
    """Metrics and their standard errors follow `names`, with NaN for absent.

    `details` holds the rare parts by id: reason, folder, retries, and extras that are no numbers.
    """

    ids: Ints
    state: Ints
    origin: Ints
    values: Floats
    names: list[str]
    metrics: Floats
    errors: Floats
    times: Floats  # (n, 2): started and ended, in seconds since 1970
    details: dict[int, dict[str, Any]]

    def spans(self) -> list[tuple[int, int]]:
        """Return the start and end position of each stretch of consecutive ids."""
        gaps = np.flatnonzero(self.ids[1:] != self.ids[:-1] + 1) + 1
        return list(pairwise([0, *gaps.tolist(), len(self.ids)])) if len(self.ids) else []

    def outcomes(self, problem: Problem, where: Any = slice(None)) -> Floats:
        columns = dict(zip(self.names, self.metrics[where].T, strict=True))
        return problem.outcomes(self.values[where], columns)

    def fill(
        self, means: Mapping[str, Any], errors: Mapping[str, Any], where: Any = slice(None)
    ) -> None:
        """Replace the metrics of the rows `where`, adding a column for each new name."""
        position = self._positions([*means, *errors])
        self.metrics[where] = self.errors[where] = np.nan
        for table, columns in ((self.metrics, means), (self.errors, errors)):
            for name, column in columns.items():
                table[where, position[name]] = column

    def supplement(self, means: Mapping[str, Any], errors: Mapping[str, Any]) -> None:
        """As `fill`, but what the runs already have stays."""
        had = np.nonzero(~np.isnan(self.metrics))
        kept = self.metrics[had], self.errors[had]
        self.fill(means, errors)
        self.metrics[had], self.errors[had] = kept

    def _positions(self, names: Iterable[str]) -> dict[str, int]:
        position = {name: j for j, name in enumerate(dict.fromkeys([*self.names, *names]))}
        if more := len(position) - len(self.names):
            blank = np.full((len(self.ids), more), np.nan)
            self.names = list(position)
            self.metrics, self.errors = (np.hstack([t, blank]) for t in (self.metrics, self.errors))
        return position

    def record(self, i: int, result: Result, problem: Problem) -> None:
        """Enter the result of the run at position `i`."""
        self.fill(result.numbers, result.errors, i)
        self.judge(i, result, problem)

    def judge(self, i: int, result: Result, problem: Problem) -> None:
        """Set the state that a result, already filled in, earns."""
        reason = result.fault(problem)
        if reason is None and np.isnan(outcomes := self.outcomes(problem, [i])[0]).any():
            reason = f"{problem.outcome_names[np.isnan(outcomes).argmax()]} is not finite"
        self.state[i] = State.FAILED if reason else State.FINISHED
        found = {
            "reason": reason,
            "extras": result.extras,
            "misnamed": bool(result.absent(problem)),
        }
        details = self.details.pop(int(self.ids[i]), {}) | found
        if details := {key: value for key, value in details.items() if value}:
            self.details[int(self.ids[i])] = details
