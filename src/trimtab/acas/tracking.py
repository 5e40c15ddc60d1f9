"""Sensors, the Kalman tracker, and the horizontal threat that follows from its estimates."""

import math
from typing import NamedTuple

import numpy as np

from trimtab.arrays import Floats
from trimtab.jit import kernel

STEPS = 76
CLOSEST = 60  # the step of closest approach
FIRST_ALERT = 5  # the tracker needs this many steps to settle

ALTITUDE_NOISE = 10.0
ALTITUDE_STEP = 25.0
POSITION_NOISE = 50.0
NEAR = 1000.0  # the horizontal miss distance that the logic guards against


class Filter(NamedTuple):
    """A constant-velocity Kalman filter. Neither field depends on the measurements."""

    gains: Floats  # (STEPS, 2)
    covariances: Floats  # (STEPS, 2, 2), of position and rate after each measurement


def _filter(variance: float, acceleration: float) -> Filter:
    motion = np.array([[1.0, 1.0], [0.0, 1.0]])
    process = acceleration**2 * np.array([[0.25, 0.5], [0.5, 1.0]])
    gains, covariances = [np.array([1.0, 0.0])], [np.diag([variance, 1e6])]
    for _ in range(1, STEPS):
        predicted = motion @ covariances[-1] @ motion.T + process
        gains.append(predicted[0] / (predicted[0, 0] + variance))
        covariances.append(predicted - np.outer(gains[-1], predicted[0]))
    return Filter(np.array(gains), np.array(covariances))


HORIZONTAL = _filter(POSITION_NOISE**2, 8.0)
VERTICAL = _filter(152.0, 3.0)  # the noise's variance plus the rounding's, 10² + 25² / 12


class Track:
    """Estimates of one coordinate and its rate, in each of `count` encounters."""

    def __init__(self, kalman: Filter, count: int, resolution: float = 0.0) -> None:
        self._gains, self._resolution = kalman.gains, resolution
        self.position, self.rate = np.zeros(count), np.zeros(count)

    def update(self, step: int, truth: Floats, noise: Floats) -> None:
        """Advance one second and take in a measurement."""
        _update(self.position, self.rate, truth, noise, self._resolution, self._gains[step])


class Threat(NamedTuple):
    """What an aircraft believes about the horizontal situation; arrays of one shape."""

    distance: Floats
    closure: Floats  # relative position · relative velocity: negative while closing
    time: Floats  # until closest approach
    miss: Floats  # distance at closest approach
    chance: Floats  # of passing within NEAR


def watch(relative: Floats, noise: Floats) -> Floats:
    """Return the fields of `Threat` at every step, (STEPS, 5, n), in single precision.

    `relative` and `noise` are (2, STEPS, n): the intruder's true position east and north, and
    the sensor's errors. Nobody turns to avoid traffic, so the result serves every logic.
    """
    count = relative.shape[2]
    east, north = Track(HORIZONTAL, count), Track(HORIZONTAL, count)
    threat = np.empty((STEPS, len(Threat._fields), count), np.float32)
    for step in range(STEPS):
        east.update(step, relative[0, step], noise[0, step])
        north.update(step, relative[1, step], noise[1, step])
        _assess(east.position, north.position, east.rate, north.rate, threat[step])
    return threat


@kernel
def _update(
    position: Floats, rate: Floats, truth: Floats, noise: Floats, resolution: float, gain: Floats
) -> None:
    for i in range(len(position)):
        measured = np.float64(truth[i]) + noise[i]
        if resolution:
            measured = np.rint(measured / resolution) * resolution
        surprise = measured - position[i] - rate[i]
        position[i] += rate[i] + gain[0] * surprise
        rate[i] += gain[1] * surprise


@kernel
def _assess(x: Floats, y: Floats, vx: Floats, vy: Floats, threat: Floats) -> None:
    for i in range(len(x)):
        distance = math.sqrt(x[i] * x[i] + y[i] * y[i])
        closure = x[i] * vx[i] + y[i] * vy[i]
        time = max(0.0, -closure / max(1.0, vx[i] * vx[i] + vy[i] * vy[i]))
        east, north = x[i] + time * vx[i], y[i] + time * vy[i]
        miss = math.sqrt(east * east + north * north)
        spread = (100 + 2 * time * time) * math.sqrt(2.0)
        chance = 0.0
        if distance < NEAR:
            chance = 1.0
        elif time > 0 and miss - NEAR < 3 * spread:  # farther out it is below the cut-off anyway
            chance = (math.erfc((miss - NEAR) / spread) - math.erfc((miss + NEAR) / spread)) / 2
        threat[0, i], threat[1, i], threat[2, i], threat[3, i] = distance, closure, time, miss
        threat[4, i] = chance if chance > 0.001 else 0.0
