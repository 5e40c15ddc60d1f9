"""The runners on this machine, and what all runners share."""

import queue
import threading
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any

from trimtab import interrupts
from trimtab.runners.child import Child, perform_anywhere
from trimtab.runners.job import Job, perform
from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.processes import end_marked, new_mark


class Runner:
    """Takes jobs, and gives back exactly one outcome for each, in the order they end."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._family = new_mark()  # carried by every process that this runner starts
        self._done: queue.SimpleQueue[tuple[Job, Outcome]] = queue.SimpleQueue()

    def slots(self) -> int:
        """Return how many jobs should be in flight now."""
        return self._workers

    def submit(self, job: Job) -> None:
        raise NotImplementedError

    def take(self, patience: float = 0) -> tuple[Job, Outcome] | None:
        """Return a job that has ended, waiting for one up to `patience` seconds."""
        try:
            return self._done.get(timeout=patience)
        except queue.Empty:
            return None

    def cancel(self) -> None:
        """End the simulations in flight."""
        end_marked(self._family)

    def close(self) -> None:
        """Let go of the workers. Simulations that were not cancelled go on where they can."""


class InProcess(Runner):
    """Calls the function here and now, where a debugger can reach it."""

    def submit(self, job: Job) -> None:
        outcome = perform(job)
        interrupts.heed()  # what a function returns after catching Ctrl-C is no result
        self._done.put((job, outcome))

    def cancel(self) -> None:
        pass


class Processes(Runner):
    """Keeps worker processes from run to run, and replaces those that crash or time out."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._idle: list[Child] = []
        self._closed = False

    def submit(self, job: Job) -> None:
        while self._idle and not self._idle[-1].alive:
            self._idle.pop().close()
        try:
            child = self._idle.pop() if self._idle else Child(self._family)
        except OSError as error:
            self._done.put((job, _broken(Blame.SETUP, error)))
        else:
            threading.Thread(target=self._attend, args=(child, job), daemon=True).start()

    def _attend(self, child: Child, job: Job) -> None:
        try:
            outcome = child.perform(job)
        except Exception as error:  # such as a result whose class cannot be imported here
            outcome = _broken(Blame.SETUP, error)
            child.end()
        if child.alive and not self._closed:
            self._idle.append(child)
        else:
            child.close()
        self._done.put((job, outcome))

    def close(self) -> None:
        self._closed = True
        for child in self._idle:
            child.dismiss()
        while self._idle:
            self._idle.pop().close()


class Futures(Runner):
    """Uses the user's `concurrent.futures` executor, and leaves it open."""

    def __init__(self, workers: int, executor: Any) -> None:
        super().__init__(workers)
        self._executor = executor
        self._futures: set[Future[Outcome]] = set()

    def submit(self, job: Job) -> None:
        try:
            future = self._executor.submit(perform_anywhere, job, self._family, False)
        except RuntimeError as error:  # it is shut down, or broken for good
            self._done.put((job, _broken(Blame.SETUP, error)))
        else:
            self._futures.add(future)
            future.add_done_callback(partial(self._receive, job))

    def _receive(self, job: Job, future: Future[Outcome]) -> None:
        self._futures.discard(future)
        try:
            outcome = future.result()
        except BaseException as error:
            lost = isinstance(error, BrokenExecutor | CancelledError | KeyboardInterrupt | OSError)
            outcome = _broken(Blame.MACHINE if lost else Blame.SETUP, error)
        self._done.put((job, outcome))

    def cancel(self) -> None:
        for future in list(self._futures):
            with suppress(Exception):
                future.cancel()
        super().cancel()


def _broken(blame: Blame, error: BaseException) -> Outcome:
    return Outcome(blame=blame, reason=f"The workers failed: {type(error).__name__}: {error}")
