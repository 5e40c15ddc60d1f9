"""The decision model, and its solution by one backward sweep of dynamic programming.

A state is (v0, h, v1): own vertical rate, intruder altitude minus own, intruder vertical rate.
The table W[τ, v0, h, v1, a, ρ] is the expected cost still to come, τ seconds before closest
approach, once advisory a is chosen and the pilot does (ρ = 1) or does not respond to it.

Turning the sky upside down reverses the order of the flattened states and swaps each advisory
with its twin, so only clear-of-conflict and the downward advisories are computed.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from trimtab.acas import advisories as adv
from trimtab.arrays import Floats, Ints
from trimtab.problem.checks import whole

HORIZON = 40
LONGEST_HORIZON = 60
COLLISION_ALTITUDE = 175.0
PROXIMITY_ALTITUDE = 700.0

_NOISE = ((0.0, 0.5), (1.0, 0.25), (-1.0, 0.25))  # value, probability
_FREE_ACCELERATION = 3.0
_COMPUTED = np.flatnonzero(adv.SENSE <= 0)
_TWIN = np.arange(len(adv.NAMES)) - adv.SENSE


@dataclass(frozen=True)
class Grid:
    """The points at which costs are tabulated. Give the positive ones: they are mirrored."""

    altitudes: tuple[float, ...]
    rates: tuple[float, ...]

    @cached_property
    def h(self) -> Floats:
        return _mirrored(self.altitudes)

    @cached_property
    def v(self) -> Floats:
        return _mirrored(self.rates) * adv.FPM

    @cached_property
    def states(self) -> Floats:
        """Return v0, h and v1 of every state, (3, states)."""
        return np.reshape(np.meshgrid(self.v, self.h, self.v, indexing="ij"), (3, -1))

    @cached_property
    def transitions(self) -> list[sparse.csr_array]:
        """Return one matrix for free flight, then one for obeying each downward advisory.

        They hold the noise and the interpolation, and no penalty, so every solve shares them.
        """
        return [self._transition(advisory) for advisory in _COMPUTED.tolist()]

    def _transition(self, advisory: int) -> sparse.csr_array:
        v0, h, v1 = self.states
        columns, weights = [], []
        for (own, p_own), (other, p_other) in product(_NOISE, _NOISE):
            next_v0 = _next_rate(v0, advisory, own)
            next_v1 = _next_rate(v1, adv.CLEAR, other)
            next_h = h + (v1 + next_v1 - v0 - next_v0) / 2
            for (i, wi), (j, wj), (k, wk) in product(
                _neighbours(self.v, next_v0),
                _neighbours(self.h, next_h),
                _neighbours(self.v, next_v1),
            ):
                columns.append((i * len(self.h) + j) * len(self.v) + k)
                weights.append(p_own * p_other * wi * wj * wk)
        starts = np.arange(len(h) + 1, dtype=np.int32) * len(columns)
        matrix = sparse.csr_array(
            (np.ravel(weights, "F"), np.ravel(columns, "F").astype(np.int32), starts),
            shape=(len(h), len(h)),
        )
        matrix.eliminate_zeros()
        matrix.sum_duplicates()
        return matrix.astype(np.float32)


GRID = Grid(
    (50, 100, 150, 200, 250, 300, 400, 500, 600, 700, 800, 1000, 1250, 1500, 2000, 3000, 4000),
    (500, 1000, 1500, 2000, 2500, 3500, 5000),
)


def solve(penalties: adv.Penalties, horizon: int = HORIZON, grid: Grid = GRID) -> Floats:
    """Return the table W, in single precision, for τ = 0 ... horizon."""
    horizon = whole(horizon, "The horizon, in seconds,", 2, LONGEST_HORIZON)
    h = grid.states[1]
    final = (np.abs(h) <= COLLISION_ALTITUDE) + penalties.proximity * np.maximum(
        0, 1 - np.abs(h) / PROXIMITY_ALTITUDE
    )
    choices = _choices(penalties, grid)
    table = np.empty((horizon + 1, len(h), len(adv.NAMES), 2), np.float32)
    table[0] = final[:, None, None]
    value = np.empty((len(_COMPUTED), 2, len(h)), np.float32)
    value[:] = final
    ahead = np.empty((len(adv.NAMES), 2, len(h)), np.float32)
    free = grid.transitions[0]
    for tau in range(1, horizon + 1):
        for row, advisory in enumerate(_COMPUTED):
            ahead[advisory, 0] = free @ value[row, 0]
            ahead[advisory, 1] = grid.transitions[row] @ value[row, 1]
        # The average is symmetric to the last bit, so rounding never favours a sense.
        ahead[adv.CLEAR] = (ahead[adv.CLEAR] + ahead[adv.CLEAR, :, ::-1]) / 2
        ahead[_TWIN[_COMPUTED[1:]]] = ahead[_COMPUTED[1:], :, ::-1]
        table[tau] = ahead.transpose(2, 0, 1)
        ignored, change = ahead[:, :1], ahead[:, 1:] - ahead[:, :1]
        for row, (allowed, cost, response) in enumerate(choices):
            np.min(cost + ignored[allowed] + response * change[allowed], axis=0, out=value[row])
    return table.reshape(horizon + 1, len(grid.v), len(grid.h), len(grid.v), -1, 2)


def _choices(penalties: adv.Penalties, grid: Grid) -> list[tuple[Ints, Floats, Floats]]:
    """For each computed advisory: those that may follow, their costs and chances of response."""
    v0, h, _ = grid.states
    sense = adv.SENSE[:, None]
    shortfall = np.maximum(0, adv.DEMAND[:, None] - sense * v0)
    crosses = sense * h > adv.CROSSING_ALTITUDE
    choices = []
    for previous in _COMPUTED:
        fixed, per_rate, crossing = penalties.step_costs()[previous].T[:, :, None]
        cost = (fixed + per_rate * shortfall + crossing * crosses).astype(np.float32)
        allowed = np.flatnonzero(adv.ALLOWED[previous])
        response = adv.RESPONSE[previous, allowed].astype(np.float32)
        choices.append((allowed, cost[allowed, None], response[:, :, None]))
    return choices


def _next_rate(rate: Floats, advisory: int, noise: float) -> Floats:
    if advisory == adv.CLEAR:
        return rate + _FREE_ACCELERATION * noise
    sense, demand = adv.SENSE[advisory], adv.DEMAND[advisory]
    along = sense * rate
    return sense * np.where(
        along < demand,
        np.minimum(demand, along + adv.ACCELERATION[advisory] + noise),
        np.maximum(demand, along + _FREE_ACCELERATION * noise),
    )


def _neighbours(axis: Floats, values: Floats) -> list[tuple[Ints, Floats]]:
    """Return the index and weight of the points around each value, clamped at the ends."""
    position = np.interp(values, axis, np.arange(len(axis)))
    below = np.minimum(position.astype(int), len(axis) - 2)
    return [(below, below + 1 - position), (below + 1, position - below)]


def _mirrored(points: tuple[float, ...]) -> Floats:
    return np.array([*(-point for point in reversed(points)), 0, *points], dtype=float)
