"""What came of one run, and who is to blame if it failed."""

import signal
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class MachineError(Exception):
    """Raise this in a simulator when the fault is not the design's, such as a busy licence.

    The design is tried again a few times, and those tries cost no budget.
    """


class DesignError(Exception):
    """The simulator gave no result for this design."""


class Blame(StrEnum):
    """Whose fault a failure is, which decides what happens next."""

    DESIGN = "design"  # recorded, charged, and avoided from then on
    MACHINE = "machine"  # tried again
    SETUP = "setup"  # no design can work: stop at once and record nothing


@dataclass(frozen=True)
class Outcome:
    """The simulator's metrics if `blame` is None, or else the `reason` why there are none."""

    metrics: Any = None
    blame: Blame | None = None
    reason: str = ""
    detail: str = ""  # the simulator's own last words, or its traceback
    folder: str | None = None
    seconds: float = 0.0

    def explain(self) -> str:
        """Return all that is known about a failure, for a person to read."""
        where = f"The run's files are in {self.folder}" if self.folder else ""
        return "\n".join(part for part in (self.reason, self.detail, where) if part)


# Sent by an operator, a scheduler, a shutdown or the out-of-memory killer: SIGHUP, SIGINT,
# SIGKILL and SIGTERM. A program's own faults raise others, such as SIGSEGV and SIGFPE.
_OUTSIDE_SIGNALS = {1, 2, 9, 15}


def read_status(status: int) -> tuple[Blame, str]:
    """Return the blame for a process's exit status, and the status in words.

    >>> read_status(-11)
    (<Blame.DESIGN: 'design'>, 'was ended by SIGSEGV')
    """
    number = -status if status < 0 else status - 128  # shells report signal n as 128 + n
    blame = Blame.MACHINE if number in _OUTSIDE_SIGNALS else Blame.DESIGN
    if status >= 0:
        return blame, f"exited with status {status}"
    names = {each.value: each.name for each in signal.Signals}
    return blame, f"was ended by {names.get(number, f'signal {number}')}"
