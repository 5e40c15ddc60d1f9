"""Choosing a runner for the user's simulator and executor, and making its jobs."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from trimtab.errors import InputError
from trimtab.loop.site import Site
from trimtab.problem.definition import Problem
from trimtab.runners import Cluster, Command
from trimtab.runners.durations import Duration, to_seconds
from trimtab.runners.job import Job, Simulator
from trimtab.runners.local import Futures, InProcess, Processes, Runner
from trimtab.runners.packing import Packed


class Crew:
    """Checks everything when built, and starts workers only in `start`."""

    def __init__(
        self,
        problem: Problem,
        simulate: Simulator,
        site: Site,
        workers: int = 1,
        executor: Any = None,
        timeout: Duration | None = None,
    ) -> None:
        self.site, self._workers, self._executor = site, workers, executor
        if isinstance(simulate, Command):
            simulate.check(problem.parameters)
            timeout = simulate.timeout if timeout is None else timeout
        elif not callable(simulate):
            raise InputError(
                f"The simulator must be a function or a tt.Command(...), not {simulate!r:.80}."
            )
        if not (executor is None or isinstance(executor, Cluster) or hasattr(executor, "submit")):
            raise InputError(
                "executor must be a concurrent.futures executor, a Dask client or a tt.Cluster, "
                f"not {executor!r:.80}."
            )
        seconds = None if timeout is None else to_seconds(timeout, "timeout")
        job = Job(0, {}, simulate, tuple(problem.metric_names), seconds)
        self._in_process = executor is None and workers == 1 and not job.needs_process
        in_thread = isinstance(executor, ThreadPoolExecutor) and not job.needs_process
        if isinstance(simulate, Command):
            job = replace(job, folders=simulate.runs or site.folders)
        elif not (self._in_process or in_thread):
            folders = site.folders if site.study else None
            job = replace(job, simulate=Packed.of(simulate), folders=folders)
        self._blank = job

    def job(self, run: int, params: Mapping[str, Any], *, resumed: bool = False) -> Job:
        """A call in this process dies with it, so it needs no locker unless others came before."""
        locker = self.site.locker(run) if resumed or not self._in_process else None
        return replace(self._blank, run=run, params=params, locker=locker)

    def start(self, note: Callable[[str], None]) -> Runner:
        workers, executor = self._workers, self._executor
        if executor is None:
            return InProcess(1) if self._in_process else Processes(workers)
        if isinstance(executor, Cluster):
            return self._start_cluster(executor, note)
        if distributed := sys.modules.get("distributed"):
            # Dask's own executor runs equal calls only once, so use the client behind it.
            client = getattr(executor, "_client", executor)
            if isinstance(client, distributed.Client):
                from trimtab.runners.remote import DaskRunner

                return DaskRunner(workers, client, to_seconds(Cluster.wait, "wait"), note)
        if workers == 1:
            workers = getattr(executor, "_max_workers", None) or 1
        return Futures(workers, executor)

    def _start_cluster(self, cluster: Cluster, note: Callable[[str], None]) -> Runner:
        for package in ("distributed",) if cluster.address else ("distributed", "dask_jobqueue"):
            if not find_spec(package):
                raise InputError(
                    f"A cluster needs {package}. Install trimtab with its extra: [cluster]."
                )
        from trimtab.runners.batch import BatchRunner
        from trimtab.runners.remote import JoinedRunner

        if cluster.address:
            return JoinedRunner(self._workers, cluster.address, cluster.patience, note)
        if not self.site.study:
            raise InputError(
                "A study on a batch cluster needs a path, in a folder that the jobs can reach."
            )
        logs = self.site.folders / "jobs"
        return BatchRunner(self._workers, cluster, self._blank.timeout, logs, note)
