import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from trimtab.runners.processes import end_marked, new_mark


@pytest.fixture
def launch():
    """Start processes that are ended after the test, with everything that they started."""
    mark, started = new_mark(), []

    def start(words, **options):
        started.append(subprocess.Popen(words, env={**os.environ, mark: "1"}, **options))
        return started[-1]

    yield start
    end_marked(mark)
    for process in started:
        process.communicate()


@contextmanager
def dask_cluster(workers):
    """A real scheduler in this process, and workers in their own, all on loopback."""
    import dask
    from distributed import Client, LocalCluster

    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.admin.system-monitor.interval": "60s"}),
        LocalCluster(
            n_workers=0, silence_logs=50, scheduler_kwargs={"dashboard": False}, **place
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        processes = [start_worker(cluster.scheduler_address) for _ in range(workers)]
        try:
            if workers:
                client.wait_for_workers(workers, timeout=120)
            yield client
        finally:
            for process in processes:
                process.kill()
                process.wait()


def start_worker(address):
    options = "--no-nanny --nthreads 2 --no-dashboard --host 127.0.0.1"
    words = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options.split()]
    return subprocess.Popen(
        [*words, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL
    )


@pytest.fixture(scope="module")
def client():
    with dask_cluster(1) as client:
        yield client


@pytest.fixture
def new_cluster():
    return dask_cluster
