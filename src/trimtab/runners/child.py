"""A worker process, seen from the process that starts it."""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from trimtab.runners.job import Job, failure, perform
from trimtab.runners.outcome import Blame, Outcome, read_status
from trimtab.runners.processes import GRACE, end_marked, new_mark

# A new interpreter, which never imports the user's script: so that needs no main guard.
_START = """
import sys
_, mark, tied, *sys.path[:] = sys.argv
del sys.argv[1:]
from trimtab.runners.worker import Worker
Worker(mark, bool(tied)).serve()
"""


class Child:
    """Its tree carries a mark of its own, and that of the `family` it works for."""

    def __init__(self, family: str, *, tied: bool = False) -> None:
        self._mark = new_mark()
        self._process = subprocess.Popen(
            [sys.executable, "-Puc", _START, self._mark, "tied" * tied, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, self._mark: "1", family: "1"},
            start_new_session=True,  # the terminal's Ctrl-C and hang-up go to the starter alone
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def perform(self, job: Job) -> Outcome:
        """Wait for the job's outcome. A timeout or a crash ends the process and its whole tree."""
        pipe, replies = self._process.stdin, self._process.stdout
        assert pipe is not None and replies is not None
        folder, start, alarm = None, None, None
        try:
            pickle.dump(job, pipe)
            pipe.flush()
            message = pickle.load(replies)
            if not isinstance(message, Outcome):
                folder, start = message, time.monotonic()
                if job.timeout:
                    alarm = threading.Timer(job.timeout, self.end)
                    alarm.daemon = True
                    alarm.start()
                message = pickle.load(replies)
            return message
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._post_mortem(job, folder, start)
        finally:
            if alarm:
                alarm.cancel()
                alarm.join()

    def _post_mortem(self, job: Job, folder: Path | None, start: float | None) -> Outcome:
        overdue = start and job.timeout and time.monotonic() - start >= job.timeout
        if overdue:
            self._process.wait()  # the alarm is at work
            return job.timed_out(folder)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        self.end()
        blame, what = read_status(self._process.wait())
        if start is None and blame is Blame.DESIGN:
            return failure(Blame.SETUP, f"A worker process {what} before it could simulate.", None)
        return failure(blame, f"the simulator's process {what}", folder)

    def end(self) -> None:
        end_marked(self._mark)
        self._process.kill()

    def dismiss(self) -> None:
        """Tell an idle process to exit, without waiting for it."""
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe is not None
                pipe.close()

    def close(self) -> None:
        self.dismiss()
        try:
            self._process.wait(5 * GRACE)
        except subprocess.TimeoutExpired:
            self.end()
            self._process.wait()


def perform_anywhere(job: Job, family: str, tied: bool) -> Outcome:
    """Perform a job on an executor's worker, in a further process if it needs one."""
    if not job.needs_process:
        return perform(job)
    child = Child(family, tied=tied)
    try:
        return child.perform(job)
    except BaseException:
        child.end()
        raise
    finally:
        child.close()
