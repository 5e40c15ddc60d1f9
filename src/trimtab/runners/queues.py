"""What trimtab tells a batch queue, through dask-jobqueue, and what it asks of it."""

import getpass
import math
import re
import signal
import socket
import subprocess
from pathlib import Path
from typing import Any

from trimtab.runners.cluster import QUEUES, Cluster

_NO_DASHBOARD = "127.0.0.1:0"  # Dask always opens this port, by default to the whole network


def listed_jobs(settings: Cluster) -> set[str] | None:
    """Return the ids of the user's jobs that wait or run, or None if the queue does not say."""
    try:
        words = [*QUEUES[settings.system].listing.split(), "-u", getpass.getuser()]
        listing = subprocess.run(words, capture_output=True, timeout=20, check=True).stdout
    except (OSError, KeyError, subprocess.SubprocessError):  # KeyError: a user with no name
        return None
    return {id_.decode() for id_ in re.findall(rb"^ *(\d+)", listing, re.MULTILINE)}


def import_jobqueue() -> Any:
    """Import dask-jobqueue, and undo its turning Ctrl-C into a silent exit of the process."""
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
    account = "project" if settings.system == "sge" else "account"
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
