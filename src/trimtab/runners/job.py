"""One execution of one design, in whatever process it has reached."""

import errno
import itertools
import shutil
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from trimtab.errors import InputError
from trimtab.runners.command import Command
from trimtab.runners.durations import in_words
from trimtab.runners.locker import Locker
from trimtab.runners.outcome import Blame, DesignError, MachineError, Outcome
from trimtab.runners.outputs import STDERR, STDOUT
from trimtab.runners.packing import Packed
from trimtab.runners.processes import GRACE
from trimtab.runners.text import last_lines

Simulator = Command | Callable[[dict[str, Any]], Any]
Watch = Callable[[], AbstractContextManager[Path | None]]  # gives the run's folder

_FULL = 2**16  # bytes: with less room than this, a failure is put down to the disk


@dataclass(frozen=True)
class Job:
    run: int
    params: Mapping[str, Any]
    simulate: Simulator | Packed
    needed: tuple[str, ...] = ()  # the metrics that the study cannot do without
    timeout: float | None = None
    folders: Path | None = None  # where a worker process makes this run's folder
    locker: Locker | None = None
    delay: float = 0.0  # seconds to wait first, for a machine's trouble to pass

    @property
    def needs_process(self) -> bool:
        """Only a process of its own can be supervised, and ended."""
        return isinstance(self.simulate, Command) or self.timeout is not None

    def timed_out(self, folder: Path | None) -> Outcome:
        assert self.timeout is not None
        outcome = failure(Blame.DESIGN, f"timed out after {in_words(self.timeout)}", folder)
        return replace(outcome, seconds=self.timeout)


def perform(job: Job, mark: str | None = None, watch: Watch = nullcontext) -> Outcome:
    """Return the design's outcome: an earlier execution's if there is one, or else a new one.

    `mark` is that of this process's tree. The simulation takes place inside `watch()`.
    """
    if job.delay:  # even sleep(0) gives up the processor, for milliseconds on a busy machine
        time.sleep(job.delay)
    locker = job.locker
    with locker.held(mark, job.timeout and job.timeout + 5 * GRACE) if locker else nullcontext():
        if locker and (earlier := locker.outcome(job.params)):
            return earlier
        try:
            outcome = _simulate(job, watch)
        except InputError as error:
            return Outcome(blame=Blame.SETUP, reason=str(error))
        if locker:
            locker.keep(job.params, outcome)
        return outcome


def _simulate(job: Job, watch: Watch) -> Outcome:
    simulate = job.simulate.unpack() if isinstance(job.simulate, Packed) else job.simulate
    with watch() as folder:
        start = time.monotonic()
        if isinstance(simulate, Command):
            assert folder is not None
            outcome = _run_command(simulate, job, folder)
        else:
            outcome = _call(simulate, job)
            if folder and not (last_lines(folder / STDOUT) or last_lines(folder / STDERR)):
                shutil.rmtree(folder, ignore_errors=True)  # a function's folder holds only logs
                folder = None
        seconds = time.monotonic() - start
    return replace(outcome, folder=str(folder) if folder else None, seconds=seconds)


def _run_command(command: Command, job: Job, folder: Path) -> Outcome:
    try:
        return Outcome(command.run(folder, job.run, job.params, job.needed))
    except DesignError as error:
        return failure(Blame.DESIGN, str(error), folder)
    except MachineError as error:
        return failure(Blame.MACHINE, str(error), folder)
    except (InputError, OSError) as error:
        return failure(Blame.SETUP, str(error), folder)


def _call(function: Callable[[dict[str, Any]], Any], job: Job) -> Outcome:
    try:
        return Outcome(function(dict(job.params)))
    except (Exception, SystemExit) as error:
        if (
            isinstance(error, SystemExit)
            and error.code is None
            and current_thread() is main_thread()
        ):
            raise  # some libraries turn Ctrl-C into sys.exit()
        blame = Blame.DESIGN
        if isinstance(error, MachineError | MemoryError | ConnectionError):
            blame = Blame.MACHINE
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            blame = Blame.SETUP
        reason = ": ".join(filter(None, [type(error).__name__, str(error)[:2000]]))
        frames = traceback.format_tb(error.__traceback__)[1:]  # the first is this function's
        return Outcome(blame=blame, reason=reason, detail="".join(frames[-8:]).rstrip())


def failure(blame: Blame, reason: str, folder: Path | None) -> Outcome:
    """Describe a failed run, with the end of its logs. A full disk is no design's fault."""
    if folder is None:
        return Outcome(blame=blame, reason=reason)
    said = ""
    with suppress(OSError):
        said = "\n".join(last_lines(folder / STDERR) or last_lines(folder / STDOUT))
        full = "No space left on device" in said or "Disk quota exceeded" in said
        usage = shutil.disk_usage(folder)
        if full or usage.free < _FULL < usage.total:
            blame, reason = Blame.SETUP, f"The disk is full ({reason})"
    return Outcome(blame=blame, reason=reason, detail=said, folder=str(folder))


def fresh_folder(folders: Path, run: int) -> Path:
    """Make 0007, or 0007-2 and so on: an execution never sees an earlier one's files."""
    folders.mkdir(parents=True, exist_ok=True)
    for execution in itertools.count(1):
        folder = folders / (f"{run:04}" if execution == 1 else f"{run:04}-{execution}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
