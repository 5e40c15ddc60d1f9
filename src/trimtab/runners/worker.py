"""The inside of a worker process, which performs the jobs that arrive on its standard input.

For each job it sends back the run's folder as the simulation starts, and then the outcome.
If the process that started it dies, it finishes its job, leaves the outcome in the job's
locker and exits. A *tied* worker, or one with no locker, ends the simulation at once instead.
"""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import cloudpickle

from trimtab.errors import InputError
from trimtab.runners.job import Job, fresh_folder, perform
from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.outputs import STDERR, STDOUT
from trimtab.runners.processes import GRACE, end_marked


class Worker:
    def __init__(self, mark: str, tied: bool) -> None:
        self._mark, self._tied = mark, tied
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._job: Job | None = None
        self._ending = threading.Lock()
        # The pipes move aside, so that a simulator can print and cannot read the next job.
        self._input, self._output = os.dup(0), os.dup(1)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):  # a copy of the pipe would hide this process's death
            os.register_at_fork(after_in_child=lambda: os.dup2(0, self._output))

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while job := self._jobs.get():
            self._job = job
            outcome = perform(job, self._mark, partial(self._watch, job))
            self._job = None
            self._send(_dumps(outcome))

    def _listen(self) -> None:
        pipe = os.fdopen(self._input, "rb", closefd=False)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._jobs.put(pickle.load(pipe))
        if (job := self._job) and (self._tied or not job.locker):
            self._end()
        self._jobs.put(None)

    @contextmanager
    def _watch(self, job: Job) -> Iterator[Path | None]:
        folder = _open_logs(job.folders, job.run) if job.folders else None
        self._send(pickle.dumps(folder))
        alarm = None
        if job.timeout:  # the starter of this process keeps time too, and is first while it lives
            alarm = threading.Timer(job.timeout + GRACE, self._end, (job, folder))
            alarm.start()
        try:
            yield folder
        finally:
            with self._ending:  # a simulator that was ended on purpose has nothing to report
                if alarm:
                    alarm.cancel()

    def _end(self, overdue: Job | None = None, folder: Path | None = None) -> NoReturn:
        """Stop the simulation and this process."""
        self._ending.acquire()
        end_marked(self._mark)
        if overdue and overdue.locker:
            overdue.locker.keep(overdue.params, overdue.timed_out(folder))
        os._exit(1)

    def _send(self, message: bytes) -> None:
        try:
            with os.fdopen(self._output, "wb", closefd=False) as pipe:
                pipe.write(message)
        except OSError:  # nobody listens any more
            sys.exit()


def _open_logs(folders: Path, run: int) -> Path:
    """Make the run's folder, and send all that this process and its children print there."""
    try:
        folder = fresh_folder(folders, run)
        for number, name in ((1, STDOUT), (2, STDERR)):
            with (folder / name).open("ab") as log:
                os.dup2(log.fileno(), number)
    except OSError as error:
        raise InputError(f"Cannot make the run's folder: {error}") from None
    return folder


def _dumps(outcome: Outcome) -> bytes:
    try:
        return cloudpickle.dumps(outcome)
    except Exception as error:
        reason = f"The simulator's result cannot be sent back from its process: {error}"
        return pickle.dumps(Outcome(blame=Blame.SETUP, reason=reason))
