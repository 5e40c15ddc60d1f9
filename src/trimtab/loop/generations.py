"""Running a vectorised simulator: whole generations at a time, with no work per design."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trimtab import interrupts
from trimtab.arrays import Ints
from trimtab.errors import Exhausted, InputError, SimulatorError
from trimtab.loop.progress import Silent, Standing
from trimtab.loop.recording import record
from trimtab.loop.sentry import PATIENCE, Sentry
from trimtab.problem.rows import State
from trimtab.runners.local import InProcess, Runner
from trimtab.runners.outcome import Blame, Outcome

if TYPE_CHECKING:
    from trimtab.loop.crew import Crew
    from trimtab.study.ledger import Ledger

_QUICK = 0.01  # seconds for a call, below which generations share a commit
_COMMIT_EVERY = 0.25


class Generations:
    """Each generation is shared among the workers. A call that fails is tried again in halves,
    until the designs to blame are found."""

    def __init__(
        self, ledger: Ledger, budget: int, crew: Crew, runner: Runner, progress: Silent
    ) -> None:
        self._ledger, self._budget, self._crew = ledger, budget, crew
        self._runner, self._progress = runner, progress
        self._sentry = Sentry(ledger)
        self._sentry.patience = max(PATIENCE, 2 * ledger.dispatcher.batch)
        self._turn = 0
        self._resumed = ledger.interrupted()
        self._quick = False
        self._start, self._spent_before = time.monotonic(), ledger.spent()

    def run(self) -> None:
        try:
            while self._ledger.spent() < self._budget:
                self._progress.update(self._standing)
                if self._quick and self._ledger.path:
                    self._advance_in_one_commit()
                else:
                    self._advance()
        except BaseException:
            self._runner.cancel()
            raise
        if self._sentry.all_failed:
            raise self._sentry.give_up()

    def _advance(self) -> None:
        """Run one generation."""
        ledger, slots = self._ledger, max(1, self._runner.slots())
        ids, self._resumed = self._resumed, self._resumed[:0]
        if not len(ids):
            size = max(ledger.dispatcher.batch, slots)
            ids = ledger.dispatcher.claim_up_to(min(size, self._budget - ledger.spent()))
        self._simulate([ids] if slots == 1 else np.array_split(ids, min(slots, len(ids))))

    def _advance_in_one_commit(self) -> None:
        """Run several generations that each take less time than a write to disk would.

        A crash loses them before they were ever shown, and resuming computes the same again.
        """
        ledger, stop, deadline = self._ledger, None, time.monotonic() + _COMMIT_EVERY
        with ledger.transaction():
            try:
                while self._quick and ledger.spent() < self._budget and time.monotonic() < deadline:
                    self._advance()
            except (Exhausted, SimulatorError) as error:  # orderly ends, whose records are whole
                stop = error
        if stop:
            raise stop
        time.sleep(_COMMIT_EVERY / 25)  # other processes need a moment in which to write

    def _simulate(self, parts: list[Ints]) -> None:
        flying: dict[int, Ints] = {}  # the ids of each call, by its first
        parts.reverse()
        while parts or flying:
            interrupts.heed()
            while self._runner.slots() > len(flying) and parts:
                ids = parts.pop()
                job = self._crew.job(int(ids[0]), self._ledger.columns(ids))
                flying[job.run] = ids
                self._runner.submit(replace(job, locker=None))
            if ended := self._runner.take(0.25):
                parts += self._settle(flying.pop(ended[0].run), self._sentry.inspect(ended[1]))
                if self._sentry.doubts:
                    raise self._sentry.give_up()

    def _settle(self, ids: Ints, outcome: Outcome) -> list[Ints]:
        """Record one call's outcome, and return the parts to try again."""
        failures: dict[int, str] = {}
        alone = isinstance(self._runner, InProcess) and self._ledger.dispatcher.batch > 1
        self._quick = alone and not outcome.blame and outcome.seconds < _QUICK
        if not outcome.blame:
            try:
                failures = self._ledger.tell_many(ids, outcome.metrics)
            except InputError as error:
                outcome = replace(outcome, blame=Blame.SETUP, reason=str(error))
        if outcome.blame is Blame.SETUP:
            raise self._sentry.give_up(outcome)
        if outcome.blame:
            if len(ids) > 1:
                return np.array_split(ids, 2)[::-1]
            reason, waits = record(self._ledger, int(ids[0]), outcome)
            if waits:
                self._ledger.dispatcher.reopen(ids)
                return [ids]
            failures = {int(ids[0]): reason or outcome.reason}
        if len(failures) < len(ids):
            self._sentry.succeeded(self._turn)
        else:
            for turn, (run, reason) in enumerate(failures.items(), self._turn):
                self._sentry.failed(turn, run, replace(outcome, reason=reason))
        self._turn += len(ids)
        if failures:
            run, others = min(failures), len(failures) - 1
            more = f" (and {others} more of its batch)" if others else ""
            self._progress.failure(f"Run {run} failed{more}: {failures[run]}")
        return []

    def _standing(self) -> Standing:
        spent, elapsed = self._ledger.spent(), time.monotonic() - self._start
        done = spent - self._spent_before
        left = (self._budget - spent) * elapsed / done if done else None
        return Standing(spent, self._ledger.runs.charged(State.FAILED), 0, left)
