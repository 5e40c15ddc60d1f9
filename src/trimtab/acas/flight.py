"""Flying a block of encounters, second by second: sense, decide, coordinate, respond."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from trimtab.acas import tracking
from trimtab.acas.advisories import ACCELERATION, CLEAR, DEMAND, SENSE
from trimtab.acas.encounters import Block
from trimtab.acas.tracking import FIRST_ALERT, STEPS, Threat, Track
from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel

FIRST_DELAY = 5  # seconds until a pilot follows a new advisory
LATER_DELAY = 3  # and until they follow a change to it


class View(NamedTuple):
    """What one aircraft's logic knows at one step; arrays over the encounters."""

    step: int
    altitude: Floats
    rate: Floats
    intruder_altitude: Floats
    intruder_rate: Floats
    threat: Threat
    advisory: Ints  # the one now in force
    forbidden: Ints  # the sense that coordination rules out, or 0


# Writes the advisories into its second argument. Its third, if not empty, is (2, n) and takes
# the cost and the margin that traffic alerts are based on.
Decide = Callable[[View, Ints, Floats], None]


class Logic(Protocol):
    """A collision-avoidance logic."""

    def start(self, count: int) -> Decide:
        """Return the logic of one aircraft, with a fresh memory, for `count` encounters."""


class Aircraft:
    """One aircraft's flight through a block. Records are indexed [step, encounter]."""

    def __init__(
        self, block: Block, index: int, logic: Logic | None, *, obeys: bool, archive: bool = False
    ) -> None:
        count = len(block)
        self._block, self._index, self._obeys = block, index, obeys
        self._decide = logic.start(count) if logic else None
        self._track = Track(tracking.VERTICAL, count, tracking.ALTITUDE_STEP)
        self.altitude, self.rate = block.altitude[index], block.rate[index]
        if obeys:
            self.altitude, self.rate = self.altitude.copy(), self.rate.copy()
        self.advisory = np.zeros((STEPS, count), np.int8)
        self.signals = np.zeros((STEPS, 2, count * archive), np.float32)
        self.signals[:FIRST_ALERT, 1] = np.inf
        # The advisory that the pilot will follow at each step, as far as is known yet.
        self._followed = np.zeros((STEPS + FIRST_DELAY, count), np.int8)
        self._first_response = np.zeros(count, np.int64)
        self._departure = np.zeros(count)

    def decide(self, step: int, intruder: "Aircraft", forbidden: Ints) -> None:
        """Measure the intruder's altitude, and choose this step's advisory."""
        if self._decide is None:
            return
        self._track.update(step, intruder.altitude[step], self._block.noise[self._index, step])
        if step >= FIRST_ALERT:
            view = View(
                step,
                self.altitude[step],
                self.rate[step],
                self._track.position,
                self._track.rate,
                Threat(*self._block.threat[self._index, step]),
                self.advisory[step - 1],
                forbidden,
            )
            self._decide(view, self.advisory[step], self.signals[step])

    def move(self, step: int) -> None:
        """Fly from this step to the next."""
        if self._obeys and step >= FIRST_ALERT:
            plan = self._block.rate[self._index]
            _notice(step, self.advisory, self._followed, self._first_response)
            _steer(
                self._followed[step],
                (plan[step], plan[step + 1]),
                (self.rate[step], self.rate[step + 1]),
                self._departure,
                self.altitude[step + 1],
                (SENSE, DEMAND, ACCELERATION),
            )


def fly(
    block: Block,
    logic: Logic,
    *,
    equipped: bool = False,
    obeys: tuple[bool, bool] = (True, True),
    until: int = STEPS - 1,
    archive: bool = False,
) -> tuple[Aircraft, Aircraft]:
    """Return both aircraft, flown up to step `until`.

    The first always has the logic. `equipped` gives it to the intruder too, and `obeys` says
    whether each pilot follows it. `archive` records the first one's alert signals.
    """
    own = Aircraft(block, 0, logic, obeys=obeys[0], archive=archive)
    intruder = Aircraft(block, 1, logic if equipped else None, obeys=equipped and obeys[1])
    free = np.zeros(len(block), np.int8)
    for step in range(until + 1):
        if equipped:
            # The first aircraft leads: it yields only when it has no advisory yet.
            yields = own.advisory[step - 1] == CLEAR
            own.decide(step, intruder, SENSE.take(intruder.advisory[step - 1]) * yields)
            intruder.decide(step, own, SENSE.take(own.advisory[step]))
        else:
            own.decide(step, intruder, free)
        if step < until:
            own.move(step)
            intruder.move(step)
    return own, intruder


@kernel
def _notice(step: int, advisory: Ints, followed: Ints, first_response: Ints) -> None:
    """Schedule the response to each advisory that has just changed."""
    for i in range(advisory.shape[1]):
        if advisory[step, i] != advisory[step - 1, i]:
            if advisory[step - 1, i] == 0:
                first_response[i] = step + FIRST_DELAY
            for later in range(max(step + LATER_DELAY, first_response[i]), len(followed)):
                followed[later, i] = advisory[step, i]


@kernel
def _steer(
    followed: Ints,
    plan: tuple[Floats, Floats],
    rate: tuple[Floats, Floats],
    departure: Floats,
    altitude: Floats,
    advisories: tuple[Ints, Floats, Floats],
) -> None:
    """Accelerate towards the planned rate, or the nearest one that the advisory permits.

    `plan` and `rate` hold this step and the next; `altitude` holds the next step's plan.
    """
    senses, demands, accelerations = advisories
    (planned, next_planned), (now, following) = plan, rate
    for i in range(len(followed)):
        advisory = followed[i]
        if advisory or now[i] != planned[i]:
            sense, limit = senses[advisory], accelerations[advisory]
            wanted = np.float64(next_planned[i])
            if sense * wanted < demands[advisory]:
                wanted = sense * demands[advisory]
            following[i] = min(max(wanted, now[i] - limit), now[i] + limit)
            departure[i] += (now[i] - planned[i] + following[i] - next_planned[i]) / 2
        altitude[i] += departure[i]
