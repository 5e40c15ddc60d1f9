"""The twelve metrics, all minimised. Each is a ratio of two weighted sums over the encounters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trimtab.acas import advisories as adv
from trimtab.acas.encounters import Block, Encounters
from trimtab.acas.flight import Aircraft, Logic, fly
from trimtab.acas.tracking import CLOSEST
from trimtab.arrays import Floats
from trimtab.errors import InputError

METRICS = {
    "risk_ratio_unequipped": "Risk ratio, intruder unequipped",
    "risk_ratio_equipped": "Risk ratio, both equipped",
    "risk_ratio_nonresponding": "Risk ratio, intruder not responding",
    "induced_risk": "Induced risk",
    "alert_rate": "Any advisory",
    "corrective_rate": "Corrective advisory",
    "nuisance_rate": "Nuisance advisory",
    "reversal_rate": "Reversal",
    "strengthen_rate": "Strengthening",
    "crossing_rate": "Crossing advisory",
    "split_rate": "Split advisory",
    "altitude_deviation": "Altitude deviation, ft",
}

COLLISION_ALTITUDE = 100.0
# Each altimeter's error is Laplacian, with a scale that steps up above these altitudes.
_ALTIMETRY_STEPS = np.array([2300, 5000, 10000, 20000, 41000])
_ALTIMETRY_SCALES = np.array([35.0, 38.0, 43.0, 58.0, 72.0, 94.0])


@dataclass(frozen=True)
class Evaluation:
    """Estimates of the metrics, and their standard errors, by name."""

    metrics: dict[str, float]
    standard_errors: dict[str, float]


def evaluate(logic: Logic, encounters: Encounters) -> Evaluation:
    """Fly every encounter with a logic, and return the twelve metrics."""
    return compare([logic], encounters)[0]


def compare(logics: Sequence[Logic], encounters: Encounters) -> list[Evaluation]:
    """Evaluate several logics in one pass, which draws a large set of encounters only once."""
    moments = encounters.map(lambda block: [_moments(logic, block) for logic in logics])
    return [_estimate(sums) for sums in np.sum(moments, axis=0)]


def _estimate(moments: Floats) -> Evaluation:
    top, bottom, top_top, top_bottom, bottom_bottom = moments
    if bottom[0] <= 0:
        raise InputError("No encounter risks a collision, so there is no risk ratio. Use more.")
    bottom = np.where(bottom > 0, bottom, 1.0)  # a logic that never alerts never deviates
    ratio = top / bottom
    # The delta method: a ratio's variance is that of top − ratio · bottom, over bottom².
    residual = np.maximum(0, top_top - 2 * ratio * top_bottom + ratio**2 * bottom_bottom)
    return Evaluation(
        dict(zip(METRICS, ratio.tolist(), strict=True)),
        dict(zip(METRICS, (np.sqrt(residual) / bottom).tolist(), strict=True)),
    )


def collision_chance(first: Floats, second: Floats, altitude: Floats) -> Floats:
    """Return the chance that altimetry error makes both indicated separations a near collision."""
    scale = _ALTIMETRY_SCALES[np.searchsorted(_ALTIMETRY_STEPS, altitude)]

    def below(x: Floats) -> Floats:
        tail = (2 + np.abs(x) / scale) * np.exp(-np.abs(x) / scale) / 4
        return np.where(x < 0, tail, 1 - tail)

    upper = below(COLLISION_ALTITUDE - np.maximum(first, second))
    return np.maximum(0, upper - below(-COLLISION_ALTITUDE - np.minimum(first, second)))


def _moments(logic: Logic, block: Block) -> Floats:
    """Return sums of the metrics' weighted numerators and denominators, and of their products."""
    top, bottom = np.zeros((2, len(METRICS), len(block)))
    own, intruder = fly(block, logic)
    top[4:] = _operations(block, own)
    bottom[4:11], bottom[11] = 1, top[4]

    # Equipped intruders matter to the risk alone, which is settled at closest approach.
    close = block.close()
    count, altitude = len(close), close.altitude[0, CLOSEST]
    flights = [(own, intruder)] + [
        fly(close, logic, equipped=True, obeys=(True, obeys), until=CLOSEST)
        for obeys in (True, False)
    ]
    gaps = [np.subtract(b.altitude[CLOSEST], a.altitude[CLOSEST], dtype=float) for a, b in flights]
    planned = np.subtract(close.altitude[1, CLOSEST], altitude, dtype=float)
    for row, gap in enumerate(gaps):
        top[row, :count] = collision_chance(gap[:count], gap[:count], altitude)
    top[3, :count] = top[0, :count] - collision_chance(gaps[0][:count], planned, altitude)
    bottom[:4, :count] = collision_chance(planned, planned, altitude)

    top, bottom = top * block.weight, bottom * block.weight
    return np.sum([top, bottom, top * top, top * bottom, bottom * bottom], axis=2)


def _operations(block: Block, own: Aircraft) -> list[Floats]:
    """Return metrics 5 to 12 of each encounter, for an aircraft with an unequipped intruder."""
    step, encounter = np.divmod(np.flatnonzero(own.advisory[1:] != own.advisory[:-1]), len(block))
    step += 1
    old, new = own.advisory[step - 1, encounter], own.advisory[step, encounter]
    shortfall = adv.DEMAND[new] - adv.SENSE[new] * own.rate[step, encounter]
    h = block.altitude[1, step, encounter] - own.altitude[step, encounter]
    crosses = adv.SENSE[new] * h > adv.CROSSING_ALTITUDE

    def times(happens: Floats) -> Floats:
        return np.bincount(encounter[happens], minlength=len(block))

    alerts = times(adv.ALERTS[old, new])
    return [
        alerts > 0,
        times(shortfall > 5) > 0,
        (alerts > 0) & ((block.hmd > 3000) | (block.vmd > 600)),
        times(adv.REVERSES[old, new]) > 0,
        times(adv.STRENGTHENS[old, new]) > 0,
        times((adv.ALERTS | adv.REVERSES)[old, new] & crosses) > 0,
        alerts > 1,
        np.abs(own.altitude - block.altitude[0]).max(axis=0),
    ]
