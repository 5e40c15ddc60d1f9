"""The files beside a study: the lock against a second run, and the runs' folders."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from trimtab.errors import StorageError
from trimtab.runners.locker import Locker


class Site:
    """For `wing.trimtab` that is `wing.runs/`. A study in memory has no lockers."""

    def __init__(self, study: Path | None) -> None:
        self.study = study and study.resolve()

    @cached_property
    def folders(self) -> Path:
        if self.study is None:
            return Path(tempfile.mkdtemp(prefix="trimtab-"))
        name = self.study.name.removesuffix(".trimtab")
        return self.study.with_name(f"{name}.runs")

    @property
    def _pending(self) -> Path:
        return self.folders / ".pending"

    def locker(self, run: int) -> Locker | None:
        return Locker(self._pending, run) if self.study else None

    def lockers(self) -> list[Locker]:
        return Locker.all_in(self._pending) if self.study else []

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """Hold the operating system's lock on the study, which dies with this process."""
        if self.study is None:
            yield
            return
        import filelock

        lock = filelock.FileLock(_lock_file(self.study))
        try:
            try:
                lock.acquire(timeout=0.3)  # `is_running` holds it for a moment
                self._pending.mkdir(parents=True, exist_ok=True)
            except filelock.Timeout:
                raise StorageError(
                    f"{self.study.name} is already being run, by another process or thread. Stop "
                    "that one first, or give it more workers. You can look and answer meanwhile."
                ) from None
            except OSError as error:
                raise StorageError(f"Cannot write beside {self.study}: {error}") from None
            yield
        finally:
            if lock.is_locked:
                with suppress(OSError):  # only if empty
                    self._pending.rmdir()
                    self.folders.rmdir()
            lock.release()


def is_running(study: Path) -> bool:
    """Return whether some process is running the study in this file."""
    import filelock

    if not (file := _lock_file(study.resolve())).exists():
        return False
    try:
        with filelock.FileLock(file, timeout=0):
            return False
    except OSError as error:
        return isinstance(error, filelock.Timeout)


def _lock_file(study: Path) -> Path:
    # Not the study itself: closing any descriptor of that would drop SQLite's own locks.
    return study.with_name(f".{study.name}.lock")
