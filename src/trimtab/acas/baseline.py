"""A rule-based logic in the style of TCAS II, with the same sensors, pilots and coordination."""

import numpy as np

from trimtab.acas import advisories as adv
from trimtab.acas import tracking
from trimtab.acas.flight import Decide, View
from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel

# One row for each sensitivity level; thresholds as in NASA's DAIDALUS, but for the last column.
FLOOR, TA_TAU, RA_TAU, TA_DMOD, RA_DMOD, TA_ZTHR, RA_ZTHR, ALIM, TVTHR = range(9)
LEVELS = np.array(
    [
        [-np.inf, 20, np.nan, 0.30, np.nan, 850, np.nan, 0, np.nan],  # NaN: no advisories
        [1000, 25, 15, 0.33, 0.20, 850, 600, 300, 15],
        [2350, 30, 20, 0.48, 0.35, 850, 600, 300, 18],
        [5000, 40, 25, 0.75, 0.55, 850, 600, 350, 20],
        [10000, 45, 30, 1.00, 0.80, 850, 600, 400, 22],
        [20000, 48, 35, 1.30, 1.10, 850, 700, 600, 25],
        [42000, 48, 35, 1.30, 1.10, 1200, 800, 700, 25],
    ]
)
LEVELS[:, [TA_DMOD, RA_DMOD]] *= adv.NMI

# The downward advisory of each kind; its upward twin follows it.
LIMIT, INITIAL, FIRM, INCREASED = 1, 3, 5, 7
LAST_CHANGE, FAILURES, REVERSED = range(3)


class Baseline:
    """The TCAS II-like logic. Its alert signal is 1 while the traffic-alert tests pass, else 0."""

    def start(self, count: int) -> Decide:
        """Return the logic of one aircraft, with a fresh memory, for `count` encounters."""
        memory = np.zeros((count, 3), np.int64)

        def decide(view: View, chosen: Ints, signals: Floats) -> None:
            threat = view.threat
            _decide(
                view.step,
                (LEVELS, adv.SENSE, adv.RANK, adv.DEMAND, adv.ACCELERATION),
                tracking.NEAR,
                (view.altitude, view.rate, view.intruder_altitude, view.intruder_rate),
                (threat.distance, threat.closure, threat.time, threat.miss),
                (view.advisory, view.forbidden),
                (memory, chosen, signals),
            )

        return decide


@kernel
def _in_range(distance: float, closure: float, dmod: float, tau: float) -> bool:
    return distance <= dmod or (closure < 0 and distance * distance - dmod * dmod <= -closure * tau)


@kernel
def _in_altitude(h: float, h_rate: float, zthr: float, tau: float) -> bool:
    return abs(h) <= zthr or (h * h_rate < 0 and abs(h) <= abs(h_rate) * tau)


@kernel
def _travel(rate: float, demand: float, acceleration: float, delay: float, time: float) -> float:
    """Return the distance flown in an advisory's sense: wait, accelerate until compliant, hold."""
    active = max(0.0, time - delay)
    ramp = min(max(0.0, demand - rate) / acceleration, active)
    return rate * time + acceleration * ramp * (active - ramp / 2)


@kernel
def _decide(
    step: int,
    rules: tuple[Floats, Ints, Ints, Floats, Floats],
    near: float,
    vertical: tuple[Floats, Floats, Floats, Floats],
    horizontal: tuple[Floats, Floats, Floats, Floats],
    state: tuple[Ints, Ints],
    results: tuple[Ints, Ints, Floats],
) -> None:
    levels, senses, ranks, demands, accelerations = rules
    altitude, rate, intruder_altitude, intruder_rate = vertical
    distances, closures, times, miss = horizontal
    current, forbidden = state
    memory, chosen, signals = results

    def separation(a: int | np.int64, delay: float, outlook: tuple[float, float, float]) -> float:
        v0, time, drift = outlook
        own = _travel(senses[a] * v0, demands[a], accelerations[a], delay, time)
        return own - senses[a] * drift

    for i in range(len(chosen)):
        level = len(levels) - 1
        while altitude[i] < levels[level, FLOOR]:
            level -= 1
        h, v0, v1 = intruder_altitude[i] - altitude[i], np.float64(rate[i]), intruder_rate[i]
        distance, closure = np.float64(distances[i]), np.float64(closures[i])
        if signals.shape[1]:
            signals[0, i] = _in_range(
                distance, closure, levels[level, TA_DMOD], levels[level, TA_TAU]
            ) and _in_altitude(h, v1 - v0, levels[level, TA_ZTHR], levels[level, TA_TAU])
        in_range = (closure < 0 or distance < near) and _in_range(
            distance, closure, levels[level, RA_DMOD], levels[level, RA_TAU]
        )
        memory[i, FAILURES] = 0 if in_range else memory[i, FAILURES] + 1
        advisory = np.int64(current[i])
        chosen[i] = advisory
        if advisory == 0:
            tau = levels[level, TVTHR if abs(v0) <= 10 else RA_TAU]
            close = in_range and miss[i] <= levels[level, RA_DMOD]
            if not (close and _in_altitude(h, v1 - v0, levels[level, RA_ZTHR], tau)):
                continue

        time, alim = min(max(np.float64(times[i]), 1.0), 40.0), levels[level, ALIM]
        drift = h + v1 * time  # where the intruder will be, from where we are now
        outlook = v0, time, drift

        sense = senses[advisory]
        up = int(sense > 0)
        if advisory == 0:
            up = int(h <= 0)
            direct, crossing = (
                separation(INITIAL + up, 5.0, outlook),
                separation(INITIAL + 1 - up, 5.0, outlook),
            )
            if forbidden[i]:
                up = int(forbidden[i] < 0)
            elif direct < alim and crossing > direct:
                up = 1 - up
            sense = senses[LIMIT + up]
            level_off = _travel(min(sense * v0, 0.0), 0.0, accelerations[LIMIT], 5.0, time)
            chosen[i] = (LIMIT if level_off - sense * drift >= alim else INITIAL) + up
        elif sense == forbidden[i]:
            chosen[i] = FIRM + 1 - up
        elif step - memory[i, LAST_CHANGE] >= 5:
            expected, rank, early = (
                separation(advisory, 0.0, outlook),
                ranks[advisory],
                times[i] > 4,
            )
            may_reverse = early and not memory[i, REVERSED] and forbidden[i] != -sense
            alternative = max(100.0, separation(INCREASED + up, 3.0, outlook))
            if memory[i, FAILURES] >= 2:
                chosen[i] = 0
            elif (
                may_reverse
                and expected < 100
                and separation(FIRM + 1 - up, 3.0, outlook) > alternative
            ):
                chosen[i], memory[i, REVERSED] = FIRM + 1 - up, 1
            elif early and rank == 1 and expected < alim:
                chosen[i] = FIRM + up
            elif early and rank == 2 and expected < 200:
                chosen[i] = INCREASED + up
            elif rank >= 2 and min(-sense * h, -sense * drift) >= alim:
                chosen[i] = LIMIT + up
        if chosen[i] != advisory:
            memory[i, LAST_CHANGE] = step
