"""Where a run leaves its outcome, in case nobody is left to take it.

Each run in flight has up to three small files in the study's `pending` folder:

    7.lock   locked by the operating system for as long as some process works on run 7
    7.mark   the mark of that process's tree
    7.json   the outcome, written whole or not at all

They are removed once the study file holds the outcome. Workers never open the study file.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.processes import end_marked


@dataclass(frozen=True)
class Locker:
    pending: Path
    run: int

    @classmethod
    def all_in(cls, pending: Path) -> list["Locker"]:
        names = (file.name.partition(".")[0] for file in pending.glob("*.*"))
        return [cls(pending, run) for run in {int(name) for name in names if name.isdigit()}]

    def _file(self, suffix: str) -> Path:
        return self.pending / f"{self.run}.{suffix}"

    @contextmanager
    def held(self, mark: str | None, patience: float | None) -> Iterator[None]:
        """Wait until no earlier process works on this run, and keep later ones waiting.

        One that takes longer than `patience` seconds has outlived its timeout, and is ended.
        """
        import filelock

        lock = filelock.FileLock(self._file("lock"))
        # A worker that shares no disk with the study, or no locks, just goes without.
        with suppress(OSError, NotImplementedError):  # filelock.Timeout is an OSError too
            if self.pending.is_dir():
                lock.acquire(timeout=-1 if patience is None else patience, poll_interval=0.1)
        try:
            self.end_tree()  # a simulator whose supervisor was killed: it cannot report
            with suppress(OSError):
                self._file("mark").write_text(mark or "")
            yield
            with suppress(OSError):  # this process may go on to another run
                self._file("mark").unlink()
        finally:
            lock.release()

    def end_tree(self) -> None:
        """End whatever still works on this run on this machine."""
        with suppress(OSError, UnicodeError):
            mark = self._file("mark").read_text()
            if re.fullmatch(r"TRIMTAB_TREE_\w+", mark) and mark not in os.environ:
                end_marked(mark)

    def keep(self, params: Mapping[str, Any], outcome: Outcome) -> None:
        """Leave an outcome that says something about the design, if the disk allows."""
        if outcome.blame in (None, Blame.DESIGN):
            with suppress(OSError, TypeError, ValueError):
                text = json.dumps({"params": params, **vars(outcome)}, default=_plain)
                self._file("part").write_text(text)
                self._file("part").replace(self._file("json"))

    def outcome(self, params: Mapping[str, Any]) -> Outcome | None:
        """Return the outcome that was left here for this very design, if any."""
        with suppress(OSError, ValueError, KeyError, TypeError):  # a power cut can empty a file
            fields = json.loads(self._file("json").read_bytes())
            if fields.pop("params") == params:
                return Outcome(**fields | {"blame": fields["blame"] and Blame(fields["blame"])})
        return None

    def discard(self) -> None:
        """End and forget a run that the study no longer waits for."""
        self.end_tree()
        self.clear()

    def clear(self) -> None:
        for suffix in ("mark", "json", "part", "lock"):
            with suppress(OSError):
                self._file(suffix).unlink()


def _plain(value: Any) -> Any:
    """Return what JSON can hold in place of other libraries' tables, arrays and numbers."""
    if hasattr(value, "items"):
        return dict(value.items())
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else str(value)
