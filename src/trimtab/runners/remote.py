"""The runner on a Dask scheduler's workers."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from trimtab.errors import SimulatorError
from trimtab.runners.child import perform_anywhere
from trimtab.runners.durations import in_words
from trimtab.runners.job import Job
from trimtab.runners.local import Runner
from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.processes import end_marked

_LOOK_EVERY = 0.5  # seconds


class DaskRunner(Runner):
    """Uses a client's workers. With `workers` 1, it fills as many threads as there are."""

    def __init__(
        self, workers: int, client: Client, patience: float, note: Callable[[str], None]
    ) -> None:
        super().__init__(workers)
        self._client, self._patience, self._note = client, patience, note
        self._futures: dict[str, Any] = {}
        self._threads: dict[str, int] = {}  # of each worker, by address
        self._looked = -_LOOK_EVERY
        self._staffed = time.monotonic()  # when there last was a worker
        self._reminder = 0.0

    def slots(self) -> int:
        self._look()
        return self._workers if self._workers > 1 else max(1, sum(self._threads.values()))

    def submit(self, job: Job) -> None:
        self._submit(job)

    def _submit(self, job: Job, **placement: Any) -> Any:
        # Bound first, since Dask searches a task's arguments for futures and keys. Tied, since
        # Dask starts a dead worker's task again elsewhere.
        task = partial(perform_anywhere, job, self._family, True)
        key = f"trimtab-{job.run}-{os.urandom(8).hex()}"
        future = self._client.submit(task, key=key, pure=False, retries=0, **placement)
        self._futures[key] = future
        future.add_done_callback(partial(self._receive, job))
        return future

    def _receive(self, job: Job, future: Any) -> None:
        try:
            outcome = future.result(timeout=60)
        except KilledWorker:
            outcome = Outcome(blame=Blame.MACHINE, reason="its worker died")
        except BaseException as error:
            blame = Blame.SETUP if future.status == "error" else Blame.MACHINE
            reason = f"Dask could not run it: {type(error).__name__}: {error}"
            outcome = Outcome(blame=blame, reason=reason)
        self._settle(future.key, job, outcome)

    def _settle(self, key: str, job: Job, outcome: Outcome) -> None:
        """Hand back the first outcome of a task, and ignore any later one."""
        if self._futures.pop(key, None) is not None:
            self._done.put((job, outcome))

    def _look(self) -> None:
        """Notice the workers that came and went, and give up if there are none for too long."""
        if (now := time.monotonic()) < self._looked + _LOOK_EVERY:
            return
        self._looked, before = now, self._threads
        try:
            self._threads = self._client.nthreads()
        except Exception as error:
            raise SimulatorError(f"Lost the Dask scheduler: {error}") from None
        for address in before.keys() - self._threads.keys():
            self._lost(address)
        if self._threads:
            self._staffed, self._reminder = now, 0.0
        elif (waited := now - self._staffed) > self._patience:
            raise SimulatorError(f"No worker came in {in_words(self._patience)}. {self._advice()}")
        elif waited >= self._reminder:
            self._reminder = max(60, 2 * waited)
            self._note(f"No workers: waiting up to {in_words(self._patience - waited)} for one.")

    def _lost(self, address: str) -> None:
        self._note(f"Lost the worker at {address}. What it was running will be run again.")

    def _advice(self) -> str:
        address = getattr(self._client.scheduler, "address", "the scheduler")
        return f"Check that workers are started, and can reach {address}."

    def cancel(self) -> None:
        # Cancelling a task that has started does not stop it.
        with suppress(Exception):
            self._client.cancel(list(self._futures.values()))
            self._client.run(end_marked, self._family, on_error="ignore")


class JoinedRunner(DaskRunner):
    """Connects to a running scheduler, which it leaves running."""

    def __init__(
        self, workers: int, address: str, patience: float, note: Callable[[str], None]
    ) -> None:
        try:
            client = Client(address, timeout=min(patience, 30), set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SimulatorError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        super().__init__(workers, client, patience, note)

    def close(self) -> None:
        self._client.close()
