"""The online logic: tabulated costs, averaged over what the tracker believes (QMDP)."""

import numpy as np

from trimtab.acas import advisories as adv
from trimtab.acas import solver, tracking
from trimtab.acas.flight import Decide, View
from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel


def _ruler(axis: Floats, spacing: float) -> Floats:
    """Return the fractional index along an axis at even steps of `spacing`.

    Every grid point is a multiple of `spacing`, so finding a value's place takes no search.
    """
    values = np.arange(axis[0], axis[-1] + 1.5 * spacing, spacing)
    return np.interp(values, axis, np.arange(len(axis))).round(12)


_SPACINGS = 50.0, 500 * adv.FPM
_RULERS = _ruler(solver.GRID.h, _SPACINGS[0]), _ruler(solver.GRID.v, _SPACINGS[1])
# [step, point, (h, v1)]: four points with the mean and covariance of the tracker's error.
_columns = np.sqrt(2) * np.linalg.cholesky(tracking.VERTICAL.covariances).transpose(0, 2, 1)
_SIGMA_POINTS = np.ascontiguousarray(np.concatenate([_columns, -_columns], axis=1))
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
                _SPACINGS,
                rules,
                (adv.CROSSING_ALTITUDE, tracking.NEAR),
                _SIGMA_POINTS[view.step],
                (view.altitude, view.rate, view.intruder_altitude, view.intruder_rate),
                (threat.distance, threat.time, threat.chance),
                (view.advisory, view.forbidden),
                (responding, chosen, signals),
            )

        return decide


@kernel(fast=True)
def _decide(
    table: Floats,
    rulers: tuple[Floats, Floats],
    spacings: tuple[float, float],
    rules: tuple[Ints, Floats, Floats, Ints, Floats],
    limits: tuple[float, float],
    sigma_points: Floats,
    vertical: tuple[Floats, Floats, Floats, Floats],
    horizontal: tuple[Floats, Floats, Floats],
    state: tuple[Ints, Ints],
    results: tuple[Floats, Ints, Floats],
) -> None:
    """Choose the advisory with the least step cost + chance of a threat × cost to come."""
    h_ruler, v_ruler = rulers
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
    h_scale, v_scale = 1 / spacings[0], 1 / spacings[1]

    def mark(value: float, marks: int) -> tuple[int, float]:
        value = min(max(value + (marks - 2) / 2, 0.0), marks - 2 - 1e-9)
        return np.uint32(value), value - np.uint32(value)

    def locate_h(value: float) -> tuple[int, float]:
        k, rest = mark(value * h_scale, len(h_ruler))
        place = h_ruler[k] + rest * (h_ruler[k + 1] - h_ruler[k])
        return int(place), place - int(place)

    def locate_v(value: float) -> tuple[int, float]:
        k, rest = mark(value * v_scale, len(v_ruler))
        place = v_ruler[k] + rest * (v_ruler[k + 1] - v_ruler[k])
        return int(place), place - int(place)

    def blend(at: int, sides: tuple[float, float]) -> float:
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

        used = 0
        for point in range(len(sigma_points) if threat else 0):
            row, up = locate_h(h + sigma_points[point, 0])
            column, right = locate_v(intruder_rate[i] + sigma_points[point, 1])
            for corner in range(4):
                index = np.uint64((row + corner // 2) * rates + column + corner % 2)
                weight = (up if corner // 2 else 1 - up) * (right if corner % 2 else 1 - right)
                corners[np.uint64(used)] = index
                used += (share[index] == 0) & (weight > 1e-9)
                share[index] += weight * (weight > 1e-9)
        for k in range(used):
            weights[k], share[corners[k]] = share[corners[k]], 0.0
        layer, faster = locate_v(v0)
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
            if a and (
                senses[a] == forbidden[i] or cost >= least or (cost >= clear and not archive)
            ):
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
