"""Running designs one by one: a worker that ends gets the next, with no waiting for a batch."""

from __future__ import annotations

import itertools
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from trimtab import interrupts
from trimtab.errors import Exhausted, SimulatorError, StorageError
from trimtab.loop.pace import Pace
from trimtab.loop.progress import Silent, Standing
from trimtab.loop.recording import record
from trimtab.loop.sentry import Sentry, last_success
from trimtab.problem.results import Result
from trimtab.problem.rows import State
from trimtab.runners.job import Job
from trimtab.runners.outcome import Blame, Outcome

if TYPE_CHECKING:
    from trimtab.loop.crew import Crew
    from trimtab.runners.local import Runner
    from trimtab.study.ledger import Ledger

_LONGEST_PAUSE = 600.0  # seconds before a design whose machine failed is tried again


class Stream:
    def __init__(
        self, ledger: Ledger, budget: int, crew: Crew, runner: Runner, progress: Silent
    ) -> None:
        self._ledger, self._budget, self._crew = ledger, budget, crew
        self._runner, self._progress = runner, progress
        self._sentry, self._pace = Sentry(ledger), Pace()
        self._resumed = set(ledger.interrupted().tolist())
        self._claimed = deque(sorted(self._resumed))  # and not yet started
        self._flying: dict[int, float] = {}  # when each run in flight started
        self._turns: dict[int, int] = {}  # the order in which unsettled runs first started
        self._counter = itertools.count()
        self._mishaps: dict[int, int] = {}  # how often each run's machine has failed
        self._slots = 0
        self._exhausted: Exhausted | None = None
        self._fault: Outcome | None = None  # of the set-up: it stops the loop
        self._in_hand: tuple[Job, Outcome] | None = None

    def run(self) -> None:
        try:
            while self._step():
                pass
        except BaseException as error:
            # Trouble of our own need not cost the simulations, if they can be collected later.
            meant = isinstance(error, KeyboardInterrupt | SystemExit | SimulatorError)
            if meant or interrupts.pressed() or not self._ledger.path:
                self._cancel()
            if isinstance(error, StorageError):
                raise self._with_result_in_hand(error) from error.__cause__
            raise
        if self._fault:
            self._cancel()
            raise self._sentry.give_up(self._fault)
        if self._sentry.all_failed:
            raise self._sentry.give_up()
        if self._exhausted:
            raise self._exhausted

    def _step(self) -> bool:
        """Take what has ended and start one run, or else wait. Return whether to go on."""
        interrupts.heed()
        self._take(0)
        if self._fault and not (self._flying and self._sentry.works_now):
            return False  # but runs of a simulator that has been seen to work may finish first
        unstarted = self._budget - self._ledger.spent() - len(self._flying)
        wanted = unstarted > 0 and not self._exhausted and not self._fault
        if wanted or self._flying:
            self._slots = self._runner.slots()
        if wanted and not self._sentry.doubts and len(self._flying) < self._slots:
            if self._claimed:
                self._start_next()
            else:
                self._claim(unstarted)
            return True
        if self._sentry.doubts and not self._flying:
            self._cross_examine()
        elif wanted or self._flying:
            self._progress.update(self._standing)
            self._take(0.25)
        else:
            return False
        return True

    def _claim(self, unstarted: int) -> None:
        """Get the next design, chosen in the light of every result so far, or a generation."""
        start, count = time.monotonic(), min(unstarted, self._ledger.dispatcher.batch)
        try:
            self._claimed += self._ledger.dispatcher.claim(count).tolist()
        except Exhausted as end:
            self._exhausted = end
        else:
            self._pace.proposals.append((time.monotonic() - start) / len(self._claimed))

    def _start_next(self) -> None:
        run = self._claimed.popleft()
        [trial] = self._ledger.trials([run])
        if trial.state != "running":  # its result was told by hand meanwhile
            return
        job = self._crew.job(run, trial.params, resumed=run in self._resumed)
        if mishaps := self._mishaps.get(run):
            pause = max(0.05, self._pace.typical / 20) * 4 ** (mishaps - 1)
            job = replace(job, delay=min(pause, _LONGEST_PAUSE))
        if run not in self._turns:
            self._turns[run] = next(self._counter)
        self._flying[run] = time.monotonic()
        self._progress.update(self._standing)
        self._runner.submit(job)

    def _take(self, patience: float) -> None:
        while ended := self._runner.take(patience):
            self._in_hand, patience = ended, 0
            self._settle(*ended)
            self._in_hand = None

    def _settle(self, job: Job, outcome: Outcome) -> None:
        run, outcome = job.run, self._sentry.inspect(outcome)
        if outcome.blame is Blame.SETUP:
            if not self._fault and self._sentry.works_now and len(self._flying) > 1:
                self._progress.note(f"{outcome.reason}\nStopping once the runs in flight end.")
            self._fault = self._fault or outcome
        else:
            reason, waits = record(self._ledger, run, outcome)
            if waits:
                self._mishaps[run] = self._mishaps.get(run, 0) + 1
                self._exhausted = None
                self._progress.failure(f"Run {run} will be tried again: {reason}")
            elif reason:
                self._sentry.failed(self._turns.pop(run), run, replace(outcome, reason=reason))
                self._progress.failure(f"Run {run} failed: {reason}")
            else:
                self._sentry.succeeded(self._turns.pop(run))
            if outcome.seconds and not waits:
                self._pace.runs.append(outcome.seconds)
        del self._flying[run]
        if job.locker:
            job.locker.clear()

    def _cross_examine(self) -> None:
        """Give up after many failures in a row, unless a design that worked before still does."""
        if (witness := last_success(self._ledger)) is None:
            raise self._sentry.give_up()
        if not self._runner.slots():
            time.sleep(0.25)
            return
        self._progress.note(f"Many runs failed in a row. Repeating run {witness} as a check.")
        [trial] = self._ledger.trials([witness])
        self._runner.submit(replace(self._crew.job(witness, trial.params), locker=None))
        while not (ended := self._runner.take(0.25)):
            interrupts.heed()
            self._runner.slots()
        outcome = self._sentry.inspect(ended[1])
        if outcome.blame or Result.read(outcome.metrics).fault(self._ledger.problem):
            raise self._sentry.give_up()
        self._sentry.succeeded(next(self._counter))
        self._sentry.patience *= 2

    def _cancel(self) -> None:
        """End the simulations in flight, and record those that had already succeeded."""
        self._runner.cancel()
        for locker in self._crew.site.lockers():
            locker.end_tree()  # of runs left by an earlier process
        ended = [self._in_hand] if self._in_hand else []
        for job, outcome in [*ended, *iter(self._runner.take, None)]:
            if job.run in self._flying and not self._sentry.inspect(outcome).blame:
                with suppress(StorageError):
                    self._settle(job, outcome)

    def _with_result_in_hand(self, error: StorageError) -> StorageError:
        """Keep a result that could not be committed: in its locker, or at least in the message."""
        advice = "Once that is put right, run again to carry on."
        if self._in_hand and not self._in_hand[1].blame:
            job, outcome = self._in_hand
            locker = self._crew.site.locker(job.run)
            if locker and not locker.outcome(job.params):
                locker.keep(job.params, outcome)
            if not (locker and locker.outcome(job.params)):
                advice += f" Run {job.run} could not be saved. It gave {outcome.metrics!r:.2000}"
        return StorageError(f"{error} {advice}")

    def _standing(self) -> Standing:
        spent, now = self._ledger.spent(), time.monotonic()
        unstarted = max(0, self._budget - spent - len(self._flying))
        ages = [now - start for start in self._flying.values()]
        left = self._pace.seconds_left(unstarted, ages, self._slots)
        return Standing(spent, self._ledger.runs.charged(State.FAILED), len(ages), left)
