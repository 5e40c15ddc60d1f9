"""The runner on jobs that it submits to a batch queue, through dask-jobqueue.

Each job is one Dask worker that runs one simulation at a time. The runner places each run
itself, since only it knows which jobs have enough walltime left, and it replaces jobs that end.
"""

import itertools
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from distributed import Client

from trimtab.errors import InputError, SimulatorError
from trimtab.runners.cluster import QUEUES, Cluster
from trimtab.runners.durations import in_words
from trimtab.runners.job import Job
from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.queues import import_jobqueue, jobqueue_options, listed_jobs
from trimtab.runners.remote import DaskRunner
from trimtab.runners.text import last_lines

_ROLL_CALL_EVERY = 30.0  # seconds between looks at the queue, while some job has not connected
_LONGEST_PAUSE = 1800.0
_ROUNDS = 3  # of jobs that all die before connecting, after which the study stops


class BatchRunner(DaskRunner):
    def __init__(
        self,
        workers: int,
        settings: Cluster,
        timeout: float | None,
        logs: Path,
        note: Callable[[str], None],
    ) -> None:
        # A job's clock starts some time before its worker reports.
        self._usable = settings.lifetime - min(120, settings.lifetime / 10)
        if timeout and timeout > self._usable:
            raise InputError(
                f"A run may take {in_words(timeout)}, but a job's walltime of "
                f"{in_words(settings.lifetime)} leaves it only {in_words(self._usable)}. "
                "Raise the walltime or lower the timeout."
            )
        self._settings, self._timeout, self._logs = settings, timeout, logs
        self._longest = 0.0  # seconds that a run has taken
        self._born: dict[str, float] = {}  # of the workers in service, by address
        self._names: dict[str, str] = {}  # their jobs' names
        self._busy: dict[str, tuple[str, Job]] = {}  # their tasks' keys, and the jobs
        self._used: set[str] = set()  # the workers that have had a run
        self._listed: set[str] = set()  # the ids of all jobs that the queue has shown
        self._roll_called = time.monotonic()
        self._dead_rounds = self._dead_jobs = 0  # since a worker last connected
        self._serial = itertools.count()
        self._exits = ExitStack()
        kind = getattr(import_jobqueue(), QUEUES[settings.system].cluster)
        try:
            logs.mkdir(parents=True, exist_ok=True)
            self._cluster = self._exits.enter_context(kind(**jobqueue_options(settings, logs)))
            client = self._exits.enter_context(Client(self._cluster, set_as_default=False))
            super().__init__(workers, client, settings.patience, note)
            self._replace([])
        except BaseException as error:
            self.close()
            if isinstance(error, SimulatorError) or not isinstance(error, Exception):
                raise
            raise SimulatorError(f"Cannot start the {settings.kind} cluster: {error}") from None
        note(f"Submitted {workers} job{'s' * (workers > 1)}, whose logs go to {logs}")

    def slots(self) -> int:
        self._look()
        now = time.monotonic()
        for address in self._threads.keys() - self._names.keys():
            if worker := self._cluster.scheduler_info["workers"].get(address):
                self._born[address], self._names[address] = now, worker["name"]
                self._dead_rounds = self._dead_jobs = 0
        self._replace_dead_jobs()
        need = self._timeout or 1.5 * self._longest
        # An unused job is the best that can be had, however long runs take.
        old = [
            address
            for address in self._idle()
            if now - self._born[address] + need > self._usable and address in self._used
        ]
        if old:
            self._note(f"Replacing {len(old)} of the jobs, with too little walltime for a run.")
            self._retire(*old)
        return len(self._idle()) + len(self._futures)

    def _idle(self) -> list[str]:
        return [
            a for a in self._born if a not in self._busy or self._busy[a][0] not in self._futures
        ]

    def submit(self, job: Job) -> None:
        if not (idle := self._idle()):
            self._done.put((job, Outcome(blame=Blame.MACHINE, reason="no worker was free")))
            return
        address = max(idle, key=self._born.__getitem__)
        future = self._submit(job, workers=[address], allow_other_workers=False)
        self._busy[address] = future.key, job
        self._used.add(address)

    def _settle(self, key: str, job: Job, outcome: Outcome) -> None:
        self._longest = max(self._longest, outcome.seconds)
        super()._settle(key, job, outcome)

    def _lost(self, address: str) -> None:
        if address not in self._born:  # replaced on purpose
            return
        expired = time.monotonic() - self._born[address] > self._usable
        reason = "reached its walltime" if expired else "was lost"
        self._note(f"The job at {address} {reason}; submitting another.")
        key, job = self._busy.get(address, ("", None))
        if job and (future := self._futures.get(key)) and not future.done():
            self._settle(key, job, Outcome(blame=Blame.MACHINE, reason=f"its job {reason}"))
            future.cancel()
        self._retire(address)

    def _replace_dead_jobs(self) -> None:
        """Replace the jobs that ended without connecting, ever more slowly while none connects."""
        pause = min(_ROLL_CALL_EVERY * 2 ** min(self._dead_rounds, 10), _LONGEST_PAUSE)
        if time.monotonic() < self._roll_called + pause:
            return
        self._roll_called = time.monotonic()
        if not (dead := self._dead()):
            return
        self._dead_rounds, self._dead_jobs = self._dead_rounds + 1, self._dead_jobs + len(dead)
        if self._dead_jobs >= _ROUNDS * self._workers and not self._threads:
            raise SimulatorError(
                f"{self._dead_jobs} jobs in a row ended before they connected. Check the cluster's "
                f"setup, and that the nodes can reach {self._cluster.scheduler_address} (if not, "
                f"set its host or interface). {self._last_words()}"
            )
        self._note(f"Replacing {len(dead)} of the jobs, which ended before they connected.")
        self._replace(dead)

    def _dead(self) -> list[str]:
        """Return the names of the jobs that have left the queue without having connected."""
        connected = set(self._names.values())
        jobs = dict(self._cluster.workers)  # a copy, since Dask's thread changes it
        awaited = {name: job.job_id for name, job in jobs.items() if name not in connected}
        if not awaited or (listed := listed_jobs(self._settings)) is None:
            return []
        self._listed |= listed
        # A job sent on to another cluster is never listed: only one known to have been here counts.
        logged = {id_ for log in self._log_files() for id_ in re.findall(r"\d+", log.name)}
        gone = (self._listed | logged) - listed
        return [name for name, id_ in awaited.items() if id_ in gone]

    def _retire(self, *addresses: str) -> None:
        for address in addresses:
            del self._born[address]
        self._replace([self._names[address] for address in addresses])

    def _replace(self, names: list[str]) -> None:
        """Cancel some jobs, and submit as many as are then missing."""
        try:
            self._cluster.sync(self._refill, names)
        except Exception as error:
            # dask-jobqueue reports a refusal as the whole script, then the queue's own words.
            said = str(error).rpartition("stderr:")[2].strip()
            refusal = f"The queue did not take the job: {said}"
            if not self._born:
                raise SimulatorError(refusal) from None
            self._note(refusal)  # the other jobs go on, and the next replacement tries again
        self._listed |= listed_jobs(self._settings) or set()

    async def _refill(self, names: list[str]) -> None:
        """Do what `scale` does, but wait for it: `scale` only logs a job that is refused."""
        cluster = self._cluster
        await cluster.scale_down(names)
        while len(cluster.worker_spec) < self._workers:
            # Never a name used before: the scheduler may still know a cancelled job by it.
            cluster.worker_spec[f"trimtab-{next(self._serial)}"] = cluster.new_spec
        await cluster

    def _advice(self) -> str:
        return (
            "The jobs may still be queued (then raise the cluster's wait), or be unable to reach "
            f"{self._cluster.scheduler_address} (then set its host or interface). "
            + self._last_words()
        )

    def _log_files(self) -> list[Path]:
        return list(self._logs.glob("[!.]*"))  # the hidden files are TLS keys

    def _last_words(self) -> str:
        """Say where the logs are, and how the newest one that is not empty ends."""
        logs = [log for log in self._log_files() if log.stat().st_size]
        said = last_lines(max(logs, key=lambda log: log.stat().st_mtime), 8) if logs else []
        return "\n".join([f"Their logs are in {self._logs}", *said])

    def cancel(self) -> None:
        self.close()

    def close(self) -> None:
        with suppress(Exception):
            self._exits.close()
