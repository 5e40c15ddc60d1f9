"""Telling a broken simulator from designs that fail.

The runs that a broken simulator fails are *released*: they cost no budget, teach the search
nothing, and are handed out again first. So once it is mended, the study carries on unharmed.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from trimtab.errors import SimulatorError, StorageError
from trimtab.problem.rows import State
from trimtab.runners.outcome import Blame, Outcome

if TYPE_CHECKING:
    from trimtab.study.ledger import Ledger

PATIENCE = 10  # failures in a row that call the simulator into question
_PATIENCE_WITH_NAMES = 3  # if each returned other metrics in place of those asked for
_WHOLE_BUDGET = 5  # a budget of this many, all failed, is an error too


class Sentry:
    """Failures are in a row if they *started* so: crashes often end long before successes do."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._waiting = int(ledger.runs.is_in(State.LOST).sum())
        self._failures: dict[int, tuple[int, Outcome]] = {}  # by turn, since the last success
        self._newest_success = -1
        self._streak = 0
        self.patience = PATIENCE
        self.has_worked = last_success(ledger) is not None

    @property
    def works_now(self) -> bool:
        return self._newest_success >= 0

    def succeeded(self, turn: int) -> None:
        self.has_worked = True
        self._newest_success = max(turn, self._newest_success)
        self._failures = {t: each for t, each in self._failures.items() if t > turn}
        self._streak = max(map(self._streak_around, self._failures), default=0)

    def failed(self, turn: int, run: int, outcome: Outcome) -> None:
        if turn > self._newest_success:
            self._failures[turn] = run, outcome
            self._streak = max(self._streak, self._streak_around(turn))

    def _streak_around(self, turn: int) -> int:
        first = last = turn
        while first - 1 in self._failures:
            first -= 1
        while last + 1 in self._failures:
            last += 1
        return last - first + 1

    @property
    def doubts(self) -> bool:
        """Whether so many runs have failed in a row that no more should start."""
        if self.has_worked or self._streak < _PATIENCE_WITH_NAMES:
            return self._streak >= self.patience
        needed = self._ledger.problem.metric_names
        renamed = all(_swapped(o.metrics, needed)[0] for _, o in self._failures.values())
        patience = _PATIENCE_WITH_NAMES if renamed else PATIENCE
        # Each attempt gets further than the last, in case nearly all designs really do fail.
        return self._streak >= max(patience, self._waiting + patience // 2)

    @property
    def all_failed(self) -> bool:
        return not self.has_worked and len(self._failures) >= _WHOLE_BUDGET

    def inspect(self, outcome: Outcome) -> Outcome:
        """Return the outcome, or a fault in its place if its metrics can never be used."""
        if outcome.blame:
            return outcome
        known = self._ledger.store.runs.names if self.has_worked else ()
        needed = self._ledger.store.runs.problem.metric_names
        return inspect(outcome, needed, known, strict=not self.works_now)

    def give_up(self, fault: Outcome | None = None) -> SimulatorError:
        """Release what the broken simulator failed or left unfinished, and return the error."""
        blameless = [run for run, _ in self._failures.values()]
        if fault is None:
            count, (run, fault) = len(blameless), self._failures[max(self._failures)]
            which = f"The last {count} runs" if self.has_worked else f"All {count} runs"
            message = f"{which} failed. Run {run}: {fault.explain()}"
        else:
            blameless, message = [] if self.works_now else blameless, fault.explain()
        with suppress(StorageError):  # on a full disk they stay running, which also resumes
            self._ledger.dispatcher.release([*blameless, *self._ledger.interrupted()], fault.reason)
        return SimulatorError(
            f"{message}\nNo budget was spent on this. Once it is put right, run again to carry on."
        )


def last_success(ledger: Ledger) -> int | None:
    """Return the newest run that the loop has finished."""
    found = ledger.runs.of_loop(State.FINISHED)
    return int(found[-1]) if len(found) else None


def forgive_false_start(ledger: Ledger) -> None:
    """Release the loop's failures if it has had nothing else: the simulator may be mended now."""
    if last_success(ledger) is None and len(failed := ledger.runs.of_loop(State.FAILED)):
        ledger.dispatcher.release(failed, "failed before any run had worked")


def inspect(
    outcome: Outcome, needed: Collection[str], known: Collection[str], *, strict: bool
) -> Outcome:
    """Fail a result that is no dict. If `strict`, that or a misspelt name is the set-up's fault.

    A name that earlier runs returned, a `known` one, is no misspelling.
    """
    metrics = outcome.metrics
    if not hasattr(metrics, "items"):
        gave_up = metrics is None or (isinstance(metrics, float) and not math.isfinite(metrics))
        reason = f"the simulator returned {metrics!r:.80}, not a dict with {', '.join(needed)}"
        blame = Blame.SETUP if strict and not gave_up else Blame.DESIGN
        return replace(outcome, metrics=None, blame=blame, reason=reason)
    if strict:
        missing, spare = _swapped(metrics, needed)
        folded = {name.casefold(): name for name in spare if name not in known}
        for name in missing:
            if close := get_close_matches(name.casefold(), folded, n=1, cutoff=0.75):
                reason = (
                    f"The study needs the metric {name!r}, but the simulator returns "
                    f"{folded[close[0]]!r}. Correct one of the two names."
                )
                return replace(outcome, blame=Blame.SETUP, reason=reason)
    return outcome


def _swapped(metrics: Any, needed: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the needed names that are missing and the numbers in their place, if both exist."""
    given = dict(metrics.items()) if hasattr(metrics, "items") else {}
    missing = [name for name in needed if name not in given]
    spare = [
        str(name)
        for name, value in given.items()
        if name not in needed and not isinstance(value, str | bool | None)
    ]
    return (missing, spare) if missing and spare else ([], [])
