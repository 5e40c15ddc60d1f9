"""Showing how far a study has got, on standard error."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from trimtab.errors import TrimtabError
from trimtab.runners.durations import in_words

_LINE_EVERY = 1.0  # seconds: plain lines, and looks at the best run, come no faster than this
_FAILURES_SHOWN = 20  # at once; later ones at the pace of other lines


@dataclass(frozen=True)
class Standing:
    spent: int
    failed: int = 0
    running: int = 0
    seconds_left: float | None = None


class Silent:
    """Shows nothing, and costs nothing."""

    def note(self, text: str) -> None:
        """Say something that should stay on the screen."""

    def failure(self, text: str) -> None:
        """Say why a run failed."""

    def update(self, standing: Callable[[], Standing]) -> None:
        """Take the present state, if it is wanted."""

    def close(self, standing: Callable[[], Standing]) -> None:
        """Say how it ended."""


class Lines(Silent):
    """Plain lines, for logs, pipes and notebooks."""

    def __init__(self, budget: int, headline: Callable[[], str | None]) -> None:
        self._budget, self._headline = budget, headline
        self._start = self._updated = time.monotonic()
        self._standing = Standing(0)
        self._best: str | None = None
        self._best_cost = 0.0
        self._best_due, self._best_at = self._start + _LINE_EVERY, -1
        self._line_due, self._line_at = -math.inf, -1
        self._failures, self._failure_due = 0, -math.inf

    def note(self, text: str) -> None:
        with suppress(OSError, ValueError):  # a closed pipe or a full log must not stop the study
            print(_printable(text), file=sys.stderr, flush=True)

    def failure(self, text: str) -> None:
        self._failures += 1
        if self._failures <= _FAILURES_SHOWN or time.monotonic() > self._failure_due:
            self._failure_due = time.monotonic() + _LINE_EVERY
            self.note(text)

    def update(self, standing: Callable[[], Standing]) -> None:
        if time.monotonic() >= self._line_due:
            self._refresh(standing)
            if self._standing.spent != self._line_at:
                self._line_due, self._line_at = time.monotonic() + _LINE_EVERY, self._standing.spent
                self.note(self._with_best(self._counts()))

    def _refresh(self, standing: Callable[[], Standing]) -> None:
        self._standing, self._updated = standing(), time.monotonic()
        if self._updated >= self._best_due and self._standing.spent != self._best_at:
            self._best_at = self._standing.spent
            with suppress(TrimtabError):
                self._best = self._headline()
            # The lesser of two costs, since one may have included compilation.
            before, self._best_cost = self._best_cost, time.monotonic() - self._updated
            pause = min(20 * min(before, self._best_cost), 60)
            self._best_due = time.monotonic() + max(_LINE_EVERY, pause)

    def _counts(self, *, ended: bool = False) -> str:
        standing, now = self._standing, time.monotonic()
        parts = [f"{standing.spent}/{self._budget} runs"]
        if standing.failed:
            parts.append(f"{standing.failed} failed")
        if ended:
            return f"{', '.join(parts)}, in {in_words(now - self._start)}"
        if standing.running:
            parts.append(f"{standing.running} running")
        if standing.seconds_left is not None:
            left = max(1, round(standing.seconds_left - (now - self._updated)))
            parts.append(f"about {in_words(left)} left")
        return ", ".join(parts)

    def _with_best(self, counts: str) -> str:
        return f"{counts}. Best so far: {self._best}" if self._best else counts

    def close(self, standing: Callable[[], Standing]) -> None:
        self._best_due = -math.inf
        self._refresh(standing)
        self.note(self._with_best(self._counts(ended=True)))


class Live(Lines):
    """A bar that redraws itself, for terminals."""

    def __init__(self, budget: int, headline: Callable[[], str | None]) -> None:
        from rich import console, live

        super().__init__(budget, headline)
        self.screen = live.Live(
            console=console.Console(stderr=True),
            get_renderable=self._draw,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),  # output bound for a file must still reach it
        )

    def _draw(self) -> Any:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        row = Table.grid(padding=(0, 2))
        row.add_row(ProgressBar(self._budget, self._standing.spent, 24), Text(self._counts()))
        return Group(row, Text(_printable(f"Best so far: {self._best}"))) if self._best else row

    def note(self, text: str) -> None:
        with suppress(OSError, ValueError):
            self.screen.console.out(_printable(text), highlight=False)

    def update(self, standing: Callable[[], Standing]) -> None:
        self._refresh(standing)

    def close(self, standing: Callable[[], Standing]) -> None:
        self.screen.stop()
        super().close(standing)


@contextmanager
def display(wanted: bool, budget: int, headline: Callable[[], str | None]) -> Iterator[Silent]:
    if not wanted or sys.stderr is None:
        yield Silent()
    elif sys.stderr.isatty() and (live := Live(budget, headline)).screen.console.is_interactive:
        with live.screen:
            yield live
    else:
        yield Lines(budget, headline)


def _printable(text: str) -> str:
    """A simulator's words must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
