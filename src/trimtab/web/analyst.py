"""Drawing the slow conclusions in the background, so that no request waits for them."""

import json
import logging
import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from trimtab.errors import TrimtabError
from trimtab.plot.digest import CONCLUSIONS, conclude
from trimtab.study import Study

_REST = 3  # times as long as the work took, which leaves the processor to voters and runs
_LONGEST_REST = 30.0
_log = logging.getLogger("trimtab")


class Stamp(NamedTuple):
    """Something that changes whenever a study's conclusions may."""

    problem: str  # conclusions about another problem are not even worth showing meanwhile
    rest: tuple[Any, ...]

    @classmethod
    def of(cls, study: Study) -> "Stamp":
        status, answers, definition = study.status(), study.answers, study.definition()
        problem = [definition[key] for key in ("parameters", "objectives", "constraints")]
        counts = status.finished, status.failed, status.feasible, len(answers)
        return cls(json.dumps(problem), (json.dumps(definition), counts, answers[-1:]))


class Analyst:
    """Works only when asked, so a server with no dashboard open costs nothing."""

    def __init__(self, study: Study, quiet: threading.Event) -> None:
        """Each piece of work first waits, for a while, until `quiet` is set."""
        self._study, self._quiet = study, quiet
        self._wanted, self._closed = threading.Event(), threading.Event()
        self._done: Stamp | None = None
        self._known: tuple[str, Mapping[str, Any]] = "", {}  # a problem and its conclusions
        self._thread = threading.Thread(target=self._work, name="trimtab analyst", daemon=True)
        self._thread.start()

    def conclusions(self, now: Stamp) -> tuple[Mapping[str, Any], bool]:
        """Return the latest conclusions, and whether they are current. If not, start on them."""
        current = now == self._done
        if not current:
            self._wanted.set()
        return self._about(now.problem), current

    def _about(self, problem: str) -> Mapping[str, Any]:
        about, conclusions = self._known
        return conclusions if about == problem else {}

    def close(self) -> None:
        self._closed.set()
        self._wanted.set()
        self._thread.join(2)

    def _work(self) -> None:
        while self._wanted.wait() and not self._closed.is_set():
            self._wanted.clear()
            start, first = time.monotonic(), self._done is None
            try:
                self._update()
            except TrimtabError as error:
                _log.warning("The dashboard cannot be brought up to date: %s", error)
            if not first:  # that one was spent on loading the numerics
                self._closed.wait(min(_REST * (time.monotonic() - start), _LONGEST_REST))

    def _update(self) -> None:
        now = Stamp.of(self._study)
        if now == self._done:
            return
        known = self._about(now.problem)
        for name in CONCLUSIONS:
            self._quiet.wait(2)
            if self._closed.is_set():
                return
            try:
                found = conclude(self._study, name)
            except Exception as error:  # a user's own function may raise anything
                _log.exception("Working out the dashboard's %s failed.", name)
                found = TrimtabError(f"{type(error).__name__}: {error}")
            known = {**known, name: found}
            self._known = now.problem, known
        self._done = now
