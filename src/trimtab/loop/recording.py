"""Entering outcomes in the ledger, those that an earlier process left behind too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trimtab.loop.sentry import Sentry, forgive_false_start
from trimtab.problem.rows import State
from trimtab.runners.outcome import Blame, Outcome

if TYPE_CHECKING:
    from trimtab.loop.progress import Silent
    from trimtab.loop.site import Site
    from trimtab.study.ledger import Ledger


def record(ledger: Ledger, run: int, outcome: Outcome) -> tuple[str | None, bool]:
    """Commit an outcome. Return why the run failed, if it did, and whether it gets another try."""
    with ledger.transaction():
        if ledger.runs.state[run] != State.RUNNING:  # told by hand meanwhile, and that word stands
            trial = ledger.runs.trial(run)
        elif outcome.blame:
            trial = ledger.fail(run, outcome.reason, outcome.blame is Blame.MACHINE, outcome.folder)
        else:
            trial = ledger.tell(run, outcome.metrics, outcome.folder)
        waits = bool(ledger.runs.state[run] == State.LOST)
    reason = (trial.reason or "no reason given") if trial.state == "failed" else None
    return reason, waits


def recover(ledger: Ledger, budget: int, site: Site, progress: Silent) -> None:
    """Collect what ended while no loop was running. Only runs to be resumed stay running."""
    interrupted = set(ledger.interrupted().tolist())
    cut_short, collected = bool(interrupted), 0
    for locker in sorted(site.lockers(), key=lambda each: each.run):
        if locker.run not in interrupted:
            locker.discard()
        elif outcome := locker.outcome(ledger.trials([locker.run])[0].params):
            outcome = Sentry(ledger).inspect(outcome)
            if outcome.blame is not Blame.SETUP:
                record(ledger, locker.run, outcome)
                collected += 1
            locker.clear()
    if cut_short or ledger.spent() >= budget:
        forgive_false_start(ledger)
    if len(surplus := ledger.interrupted()[max(0, budget - ledger.spent()) :]):
        reason = "interrupted, and beyond the budget when the study resumed"
        ledger.dispatcher.release(surplus, reason)
    if cut_short:
        progress.note(
            f"Resuming: {collected} of the interrupted runs ended meanwhile and were collected; "
            f"{len(ledger.interrupted())} will be awaited or run again."
        )
