"""The advisories, the changes allowed between them, and what each change costs.

Units throughout the testbed are feet and seconds. An advisory with sense s (down −1, up +1)
demands s · (own vertical rate) ≥ its `DEMAND`. Tables of pairs are indexed [previous, next].
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError, suggestion

G = 32.2
NMI = 6076.12
KNOT = 1.68781
FPM = 1 / 60

CLEAR = 0
NAMES = ("COC", "DNC", "DND", "DES1500", "CL1500", "SDES1500", "SCL1500", "SDES2500", "SCL2500")
SENSE = np.array([0, -1, 1, -1, 1, -1, 1, -1, 1], dtype=np.int8)
RANK = np.array([0, 1, 1, 2, 2, 2, 2, 3, 3])
DEMAND = np.array([0, 0, 0, 1500, 1500, 1500, 1500, 2500, 2500]) * FPM
ACCELERATION = np.array([0.25] * 5 + [0.35] * 4) * G
CROSSING_ALTITUDE = 100.0  # an advisory towards an intruder this far away crosses its altitude

_previous, _next = np.indices((len(NAMES), len(NAMES)))
_same_sense = SENSE[_previous] * SENSE[_next] > 0
_strong_1500 = (_next == 5) | (_next == 6)

KEEPS = _previous == _next
ALERTS = (_previous == CLEAR) & (_next != CLEAR)
REVERSES = SENSE[_previous] * SENSE[_next] < 0
STRENGTHENS = _same_sense & (RANK[_next] > RANK[_previous])
WEAKENS = _same_sense & (RANK[_next] < RANK[_previous])
ALLOWED = (
    KEEPS
    | (_next == CLEAR)
    | (ALERTS & (_next <= 4))
    | (REVERSES & _strong_1500)
    | (STRENGTHENS & np.where(RANK[_previous] == 1, _strong_1500, True))
    | (WEAKENS & (RANK[_next] == 1))
)

_notices = np.where(_same_sense & ~KEEPS, 1 / 4, 1 / 6)
# [previous, next, responding now]: the chance that the pilot is responding a second later.
RESPONSE = np.stack([_notices, np.where(KEEPS, 1.0, _notices)], axis=-1)


@dataclass(frozen=True)
class Penalties:
    """The eight costs that shape the logic, relative to a collision, which costs 1."""

    alert: float = 0.001
    duration: float = 0.00003
    rate: float = 0.0005
    strengthen: float = 0.002
    weaken: float = 0.00005
    reversal: float = 0.004
    crossing: float = 0.002
    proximity: float = 0.1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and 0 <= float(value) <= 1e6):
                raise InputError(
                    f"The penalty {name!r} must be a number from 0 to a million, not {value!r}."
                )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Return the defaults, but for the penalties named in `values`."""
        known = [field.name for field in fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(f"There is no penalty {name!r}. {suggestion(name, known)}")
        return cls(**values)

    def step_costs(self) -> Floats:
        """Return [previous, next, term], the three terms of a step's cost.

        They are the fixed part (infinite if the change is not allowed), the cost per ft/s that
        the own rate falls short of the demand, and the cost if the advisory is a crossing one.
        """
        fixed = (
            self.alert * ALERTS
            + self.duration * RANK[_next]
            + self.strengthen * STRENGTHENS
            + self.weaken * WEAKENS
            + self.reversal * REVERSES
        )
        shortfall = self.rate / 25 * (~KEEPS & (_next != CLEAR))
        crossing = self.crossing * (ALERTS | REVERSES)
        return np.stack([np.where(ALLOWED, fixed, math.inf), shortfall, crossing], axis=-1)
