"""The settings of a Dask cluster: one to join, or one to start through a batch queue."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from trimtab.errors import InputError, suggestion
from trimtab.runners.durations import Duration, to_seconds


class Queue(NamedTuple):
    cluster: str  # dask-jobqueue's class
    listing: str  # the command that prints a line for each job, starting with its id


QUEUES = {
    "slurm": Queue("SLURMCluster", "squeue --all --noheader --format=%A"),
    "pbs": Queue("PBSCluster", "qstat"),
    "sge": Queue("SGECluster", "qstat"),
}


@dataclass(frozen=True)
class Cluster:
    """Where runs go when given as `optimize(executor=...)`. Needs the extra `cluster`.

    Parameters
    ----------
    kind : "slurm", "pbs" or "sge", to submit one job for each of the study's `workers`.
    address : instead of `kind`, a running Dask scheduler to join, such as "tcp://head:8786".
    cores, memory, walltime : what one job asks for. A job runs one simulation at a time.
    queue, account : the partition, and the account to charge.
    directives : more lines for the job's header, such as "--constraint=avx512".
    setup : shell lines that prepare the job, such as "module load openfoam".
    host : this machine's name or address as compute nodes know it; by default its host name.
    interface : instead of `host`, the network interface that all machines use, such as "ib0".
    wait : how long to go without any worker before stopping.
    tls : whether the jobs' connections are encrypted and authenticated.
    options : further keyword arguments for dask-jobqueue's cluster class.
    """

    kind: str | None = None
    _: KW_ONLY
    address: str | None = None
    cores: int = 1
    memory: str | None = None
    walltime: Duration | None = None
    queue: str | None = None
    account: str | None = None
    directives: Sequence[str] = ()
    setup: Sequence[str] = ()
    host: str | None = None
    interface: str | None = None
    wait: Duration = "1h"
    tls: bool = True
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if (self.kind is None) == (self.address is None):
            raise InputError(
                'A cluster needs either a kind, such as "slurm", or the address of a scheduler.'
            )
        to_seconds(self.wait, "cluster.wait")
        if self.kind is None:
            return
        if self.system not in QUEUES:
            raise InputError(f"cluster.kind is {self.kind!r}. {suggestion(self.kind, QUEUES)}")
        if self.walltime is None or not isinstance(self.memory, str):
            raise InputError(
                'A cluster needs the walltime and memory of one job, such as "4h" and "8GB".'
            )
        if str(self.walltime).isdigit():
            raise InputError(
                f"cluster.walltime is {self.walltime!r}, which batch systems read in different "
                'units. Write "90m", "4h" or "04:00:00".'
            )
        to_seconds(self.walltime, "cluster.walltime")
        if not isinstance(self.cores, int) or self.cores < 1:
            raise InputError(f"cluster.cores must be a whole number from 1, not {self.cores!r}.")
        if self.host and self.interface:
            raise InputError("A cluster takes a host or an interface, not both.")
        for name in ("directives", "setup"):
            if not isinstance(getattr(self, name), list | tuple):
                raise InputError(f"cluster.{name} must be a list of lines.")

    @property
    def system(self) -> str:
        """The `kind`, as `QUEUES` spells it."""
        return str(self.kind).lower()

    @property
    def lifetime(self) -> float:
        """Seconds that a job may last."""
        return math.inf if self.walltime is None else to_seconds(self.walltime, "walltime")

    @property
    def patience(self) -> float:
        """Seconds to go without any worker."""
        return to_seconds(self.wait, "wait")
