"""Running one design: as a function or a command, here or on a cluster.

Every worker process imports this package, so it loads nothing heavy until it is needed.
"""

from trimtab.runners.cluster import Cluster
from trimtab.runners.command import Command
from trimtab.runners.outcome import MachineError

__all__ = ["Cluster", "Command", "MachineError"]
