"""The online logic: tabulated costs, averaged over what the tracker believes (QMDP)."""

import numpy as np

from trimtab.acas import advisories as adv
from trimtab.acas import solver, tracking
from trimtab.acas.flight import Decide, View
from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel

# The fractional index along an axis at evenly spaced marks, and the number of marks per unit.
Ruler = tuple[Floats, float]


def _ruler(axis: Floats, spacing: float) -> Ruler:
    """Every grid point is a multiple of `spacing`, so finding a value's place takes no search."""
    marks = np.arange(axis[0], axis[-1] + spacing / 2, spacing)
    return np.interp(marks, axis, np.arange(len(axis))).round(12), 1 / spacing


_RULERS = _ruler(solver.GRID.h, 50.0), _ruler(solver.GRID.v, 500 * adv.FPM)
# [step, point, (h, v1)]: four points with the mean and covariance of the tracker's error.
_columns = np.sqrt(2) * np.linalg.cholesky(tracking.VERTICAL.covariances).transpose(0, 2, 1)
_SIGMA_POINTS = np.ascontiguousarray(np.concatenate([_columns, -_columns], axis=1))
# [previous]: the advisories that may follow, in order, and then the rest.
_SUCCESSORS = np.array([np.argsort(~row, kind="stable") for row in adv.ALLOWED])


class Policy:
    """The logic that a set of penalties implies. Making one solves the decision model."""

    def __init__(self, penalties: adv.Penalties | None = None, horizon: int = solver.HORIZON):
        self.penalties = penalties or adv.Penalties()
        self.table = solver.solve(self.penalties, horizon)

    def start(self, count: int) -> Decide:
        """Return the logic of one aircraft, with a fresh memory, for `count` encounters."""
        responding = np.zeros(count)
        rules = (_SUCCESSORS, self.penalties.step_costs(), adv.RESPONSE, adv.SENSE, adv.DEMAND)

        def decide(view: View, chosen: Ints, signals: Floats) -> None:
            threat = view.threat
            _decide(
                self.table,
                _RULERS,
                rules,
                (adv.CROSSING_ALTITUDE, tracking.NEAR),
                _SIGMA_POINTS[view.step],
                (view.altitude, view.rate, view.intruder_altitude, view.intruder_rate),
                (threat.distance, threat.time, threat.chance),
                (view.advisory, view.forbidden),
                (responding, chosen, signals),
            )

        return decide


@kernel(fast=True, inline="always")
def _locate(ruler: Floats, marks_per_unit: float, value: float) -> tuple[int, float]:
    """Return the grid point below a value, and the fraction of the way to the next."""
    last = len(ruler) - 1
    position = min(max(value * marks_per_unit + last / 2, 0.0), last - 1e-9)
    mark = np.uint32(position)
    place = ruler[mark] + (position - mark) * (ruler[mark + 1] - ruler[mark])
    return int(place), place - int(place)


@kernel(fast=True)
def _decide(
    table: Floats,
    rulers: tuple[Ruler, Ruler],
    rules: tuple[Ints, Floats, Floats, Ints, Floats],
    limits: tuple[float, float],
    sigma_points: Floats,
    vertical: tuple[Floats, Floats, Floats, Floats],
    horizontal: tuple[Floats, Floats, Floats],
    state: tuple[Ints, Ints],
    results: tuple[Floats, Ints, Floats],
) -> None:
    """Choose the advisory with the least step cost + chance of a threat × cost to come."""
    (h_ruler, h_marks), (v_ruler, v_marks) = rulers
    successors, step_costs, response, senses, demands = rules
    crossing_altitude, near = limits
    altitude, rate, intruder_altitude, intruder_rate = vertical
    distance, time, chance = horizontal
    current, forbidden = state
    responding, chosen, signals = results
    archive = signals.shape[1] > 0

    horizon, rates, altitudes = table.shape[0] - 1, table.shape[1], table.shape[2]
    flat, width = table.reshape(table.size), 2 * len(senses)
    # Unsigned indices spare the test for negative ones.
    v0_stride = np.uint64(altitudes * rates * width)
    tau_stride = np.uint64(rates) * v0_stride
    # The four points share most of their corners in (h, v1): each is looked up once.
    share = np.zeros(altitudes * rates, np.float32)
    corners, weights = np.empty(16, np.uint64), np.empty(16, np.float32)

    def blend(at: np.uint64, sides: tuple[np.float32, np.float32]) -> float:
        """Interpolate an entry in the own rate and in τ."""
        faster, later = sides
        soon, late = flat[at], flat[at + tau_stride]
        if faster:  # most aircraft are level, or hold the advised rate: both are grid points
            soon += faster * (flat[at + v0_stride] - soon)
            late += faster * (flat[at + tau_stride + v0_stride] - late)
        return soon + later * (late - soon)

    for i in range(len(chosen)):
        threat = chance[i] if time[i] <= horizon or distance[i] < near else 0.0
        if threat == 0 and not archive:
            chosen[i], responding[i] = 0, 0.0
            continue
        h, v0, previous = intruder_altitude[i] - altitude[i], np.float64(rate[i]), current[i]

        used = 0  # corners listed so far; one counts when it first gets a share
        for point in range(len(sigma_points) if threat else 0):
            row, up = _locate(h_ruler, h_marks, h + sigma_points[point, 0])
            column, right = _locate(v_ruler, v_marks, intruder_rate[i] + sigma_points[point, 1])
            for corner in range(4):
                index = np.uint64((row + corner // 2) * rates + column + corner % 2)
                weight = (up if corner // 2 else 1 - up) * (right if corner % 2 else 1 - right)
                corners[np.uint64(used)] = index
                used += (share[index] == 0) & (weight > 1e-9)
                share[index] += weight * (weight > 1e-9)
        for k in range(used):
            weights[k], share[corners[k]] = share[corners[k]], 0.0
        layer, faster = _locate(v_ruler, v_marks, v0)
        tau = min(max(np.float64(time[i]), 1.0), horizon)
        second = min(int(tau), horizon - 1)
        origin = np.uint64(second) * tau_stride + np.uint64(layer) * v0_stride
        sides = np.float32(faster), np.float32(tau - second)

        clear, least, choice, belief = 0.0, np.inf, 0, 0.0
        for k in range(len(senses)):
            a = successors[previous, k]
            if step_costs[previous, a, 0] == np.inf:
                break
            cost = (
                step_costs[previous, a, 0]
                + step_costs[previous, a, 1] * max(0.0, demands[a] - senses[a] * v0)
                + step_costs[previous, a, 2] * (senses[a] * h > crossing_altitude)
            )
            # Costs to come are never negative, so the step cost alone can rule an advisory out.
            hopeless = cost >= least or (cost >= clear and not archive)
            if a and (hopeless or senses[a] == forbidden[i]):
                continue
            obeys = response[previous, a, 0]
            obeys += responding[i] * (response[previous, a, 1] - obeys)
            ignored = obeyed = np.float32(0)
            for corner in range(used):
                at = origin + corners[corner] * np.uint64(width) + np.uint64(2 * a)
                ignored += weights[corner] * blend(at, sides)
                obeyed += weights[corner] * blend(at + np.uint64(1), sides)
            cost += threat / len(sigma_points) * (ignored + obeys * (obeyed - ignored))
            if a == 0:
                clear = cost
            elif cost < least:
                least, choice, belief = cost, a, obeys
        chosen[i], responding[i] = (choice, belief) if least < clear else (0, 0.0)
        if archive:
            signals[0, i], signals[1, i] = clear, least - clear
