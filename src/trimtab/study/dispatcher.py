"""Handing out designs to run, and taking them back."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import Exhausted, InputError
from trimtab.problem.checks import within_limit
from trimtab.problem.history import History
from trimtab.problem.rows import Origin, State

if TYPE_CHECKING:
    from trimtab.study.ledger import Ledger

_CROWDED = 1e-3  # in the unit cube: another process proposed all but the same design


class Dispatcher:
    """Keeps nothing of its own. Each call is committed before it returns."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._store = ledger, ledger.store

    @property
    def batch(self) -> int:
        """How many designs the strategy likes to hand out together."""
        return self._ledger.planner.setting.get("population", 1)

    def enqueue(self, params: Mapping[str, Any]) -> None:
        with self._ledger.transaction():
            space = self._ledger.problem.space
            row = space.row(params)
            if objection := space.objection(row):
                raise InputError(f"Cannot queue this design: {objection}.")
            self._store.set("queue", [*self._store.settings["queue"], space.params(row)])

    def claim(self, count: int, origin: Origin = Origin.LOOP) -> Ints:
        """Start 1 to `count` runs: designs to retry, else queued ones, else new proposals."""
        with self._store.lock:
            while True:
                history = self._ledger.history()
                if history.runs.is_in(State.LOST).any() or self._store.settings["queue"]:
                    ids = self._claim_waiting(count, origin)
                else:
                    ids = self._claim_new(history, count, origin)
                if len(ids):
                    return ids

    def claim_up_to(self, count: int, origin: Origin = Origin.LOOP) -> Ints:
        """As `claim`, but fewer than `count` only when the space runs out."""
        within_limit("runs", len(self._ledger.runs) + count)
        ids = self.claim(count, origin)
        with suppress(Exhausted):
            while len(ids) < count:
                ids = np.append(ids, self.claim(count - len(ids), origin))
        return ids

    def _claim_waiting(self, count: int, origin: Origin) -> Ints:
        with self._ledger.transaction():
            runs, queue = self._ledger.runs, self._store.settings["queue"]
            lost = np.flatnonzero(runs.is_in(State.LOST))[:count]
            if len(lost):
                self.reopen(lost, origin)
                return lost
            self._store.set("queue", queue[count:])
            rows = [runs.problem.space.row(params) for params in queue[:count]]
            return self._start(np.array(rows), origin) if rows else lost

    def _claim_new(self, history: History, count: int, origin: Origin) -> Ints:
        known, planner = len(history), self._ledger.planner
        values = planner.propose(history, count)  # slow, so not while the file is locked
        with self._ledger.transaction():
            if self._ledger.planner is not planner:  # the study was redefined meanwhile
                return np.empty(0, int)
            if len(rivals := self._ledger.runs.x[known:]):
                x = planner.problem.space.encode(values)
                values = values[[np.abs(rivals - row).max(axis=1).min() > _CROWDED for row in x]]
            planner.save()
            return self._start(values, origin)

    def _start(self, values: Floats, origin: Origin) -> Ints:
        rows = self._ledger.runs.new_rows(values, origin)
        self._store.put(rows)
        return rows.ids

    def reopen(self, ids: Sequence[int] | Ints, origin: Origin = Origin.LOOP) -> None:
        """Mark runs that failed through no fault of their designs as running again."""
        with self._ledger.transaction():
            rows = self._ledger.runs.rows(np.array(ids, dtype=int))
            rows.state[:], rows.origin[:] = State.RUNNING, origin
            rows.times[:] = time.time(), np.nan
            rows.metrics[:] = rows.errors[:] = np.nan
            rows.details = {i: {"retries": d.get("retries", 0)} for i, d in rows.details.items()}
            self._store.put(rows)

    def release(self, ids: Sequence[int] | Ints, reason: str) -> None:
        """Set aside runs that a broken simulator spoilt: uncharged, and first to be tried again."""
        with self._ledger.transaction():
            rows = self._ledger.runs.rows(np.array(ids, dtype=int))
            rows.state[:] = State.LOST
            for id_ in rows.ids.tolist():
                rows.details[id_] = {"reason": reason} | rows.details.get(id_, {}) | {"retries": 0}
            self._store.put(rows)
