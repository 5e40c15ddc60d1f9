"""The runner on jobs that it submits to a batch queue, through dask-jobqueue.

Each job is one Dask worker that runs one simulation at a time. The runner places each run
itself, since only it knows which jobs have enough walltime left, and it replaces jobs that end.
"""

import itertools
import math
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from distributed import Client

from trimtab.errors import InputError, SimulatorError
from trimtab.runners.cluster import QUEUES, Cluster
from trimtab.runners.durations import in_words
from trimtab.runners.job import Job
from trimtab.runners.outcome import Blame, Outcome
from trimtab.runners.remote import DaskRunner
from trimtab.runners.text import last_lines

_NO_DASHBOARD = "127.0.0.1:0"  # Dask always opens this port, by default to the whole network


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
        self._timeout, self._longest, self._logs = timeout, 0.0, logs
        self._born: dict[str, float] = {}  # of the workers in service, by address
        self._names: dict[str, str] = {}  # their jobs' names
        self._busy: dict[str, tuple[str, Job]] = {}  # their tasks' keys, and the jobs
        self._used: set[str] = set()
        self._serial = itertools.count()
        self._exits = ExitStack()
        kind = getattr(_dask_jobqueue(), QUEUES[str(settings.kind).lower()])
        try:
            logs.mkdir(parents=True, exist_ok=True)
            self._cluster = self._exits.enter_context(kind(**jobqueue_options(settings, logs)))
            client = self._exits.enter_context(Client(self._cluster, set_as_default=False))
            super().__init__(workers, client, settings.patience, note)
            self._replace()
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
        need = self._timeout or 1.5 * self._longest
        # An unused job is the best that can be had, however long runs take.
        old = [
            address
            for address in self._idle()
            if now - self._born[address] + need > self._usable and address in self._used
        ]
        if old:
            self._note(f"Replacing {len(old)} of the jobs, with too little walltime for a run.")
            self._replace(*old)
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
        self._replace(address)

    def _replace(self, *addresses: str) -> None:
        """Cancel the jobs of some workers, and submit as many as are then missing."""
        for address in addresses:
            del self._born[address]
        try:
            self._cluster.sync(self._refill, [self._names[address] for address in addresses])
        except Exception as error:
            # dask-jobqueue reports a refusal as the whole script, then the queue's own words.
            said = str(error).rpartition("stderr:")[2].strip()
            refusal = f"The queue did not take the job: {said}"
            if not self._born:
                raise SimulatorError(refusal) from None
            self._note(refusal)  # the other jobs go on, and the next replacement tries again

    async def _refill(self, names: list[str]) -> None:
        """Do what `scale` does, but wait for it: `scale` only logs a job that is refused."""
        cluster = self._cluster
        await cluster.scale_down(names)
        while len(cluster.worker_spec) < self._workers:
            # Never a name used before: the scheduler may still know a cancelled job by it.
            cluster.worker_spec[f"trimtab-{next(self._serial)}"] = cluster.new_spec
        await cluster

    def _advice(self) -> str:
        logs = [log for log in self._logs.iterdir() if not log.name.startswith(".")]
        newest = max(
            logs, key=lambda log: (log.stat().st_size > 0, log.stat().st_mtime), default=None
        )
        return "\n".join(
            [
                "The jobs may still be queued (then raise the cluster's wait), or be unable to "
                f"reach {self._cluster.scheduler_address} (then set its host or interface). "
                f"Their logs are in {self._logs}",
                *(last_lines(newest, 8) if newest else []),
            ]
        )

    def cancel(self) -> None:
        self.close()

    def close(self) -> None:
        with suppress(Exception):
            self._exits.close()


def _dask_jobqueue() -> Any:
    """Import it, and undo its turning Ctrl-C into a silent exit for the whole process."""
    handler = signal.getsignal(signal.SIGINT)
    import dask_jobqueue

    if signal.getsignal(signal.SIGINT) is not handler:
        signal.signal(signal.SIGINT, handler)
    return dask_jobqueue


def jobqueue_options(settings: Cluster, logs: Path) -> dict[str, Any]:
    """Return the keyword arguments of dask-jobqueue's cluster class."""
    minutes, second = divmod(math.ceil(settings.lifetime), 60)
    # Left to itself, Dask finds its address by opening a socket towards a public one.
    host = settings.host or socket.gethostname()
    # So does a worker, unless its protocol is spelt without "://". It then takes the address
    # from which it reaches the scheduler.
    protocol = "tls" if settings.tls else "tcp"
    on_loopback = not settings.interface and (host == "localhost" or host.startswith("127."))
    threads = [f"export {name}_NUM_THREADS={settings.cores}" for name in ("OMP", "MKL", "OPENBLAS")]
    account = "project" if str(settings.kind).lower() == "sge" else "account"
    options = dict(settings.options)
    return {
        "cores": settings.cores,
        "processes": 1,
        "nanny": False,  # it would hide a worker's death, and give simulators one thread
        "memory": settings.memory,
        "walltime": f"{minutes // 60:02}:{minutes % 60:02}:{second:02}",
        "queue": settings.queue,
        account: settings.account,
        "job_name": "trimtab",
        "job_extra_directives": list(settings.directives),
        "job_script_prologue": [*threads, *settings.setup],
        "log_directory": str(logs),
        "interface": settings.interface,
        "protocol": protocol,
        "security": settings.tls or None,
        "shared_temp_directory": str(logs),
        "silence_logs": "critical",
        "worker_extra_args": [
            *("--no-dashboard", "--dashboard-address", _NO_DASHBOARD),
            *(("--host", host) if on_loopback else ()),
            *options.pop("worker_extra_args", []),
        ],
        "scheduler_options": {
            **({"interface": settings.interface} if settings.interface else {"host": host}),
            "dashboard": False,
            "dashboard_address": _NO_DASHBOARD,
            **options.pop("scheduler_options", {}),
        },
        **options,
    }
