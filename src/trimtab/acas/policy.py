"""The online logic: tabulated costs, averaged over what the tracker believes (QMDP)."""

import numpy as np

from trimtab.acas import advisories as adv
from trimtab.acas import solver, tracking
from trimtab.acas.flight import Decide, View
from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel


def _ruler(axis: Floats, spacing: float) -> Floats:
    """Return rows (value, cell, start of the cell, 1 / its width) at even steps along an axis.

    Every grid point is a multiple of `spacing`, so finding a value's cell takes no search.
    """
    values = np.arange(axis[0], axis[-1] + spacing / 2, spacing)
    cells = np.minimum(np.searchsorted(axis, values + spacing / 2) - 1, len(axis) - 2)
    return np.column_stack([values, cells, axis[cells], 1 / np.diff(axis)[cells]])


_RULERS = _ruler(solver.GRID.h, 50.0), _ruler(solver.GRID.v, 500 * adv.FPM)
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
    v0_stride = altitudes * rates * width
    tau_stride = rates * v0_stride
    # The four points share most of their corners in (h, v1): each is looked up once.
    share = np.zeros(altitudes * rates, np.float32)
    corners, weights = np.empty(16, np.uint64), np.empty(16, np.float32)
    h_scale, v_scale = 1 / (h_ruler[1, 0] - h_ruler[0, 0]), 1 / (v_ruler[1, 0] - v_ruler[0, 0])

    def locate(ruler: Floats, scale: float, value: float) -> tuple[int, float]:
        value = min(max(value, ruler[0, 0]), ruler[len(ruler) - 1, 0])
        mark = np.uint64((value - ruler[0, 0]) * scale)
        return int(ruler[mark, 1]), (value - ruler[mark, 2]) * ruler[mark, 3]

    for i in range(len(chosen)):
        threat = chance[i] if time[i] <= horizon or distance[i] < near else 0.0
        if threat == 0 and not archive:
            chosen[i], responding[i] = 0, 0.0
            continue
        h, v0, previous = intruder_altitude[i] - altitude[i], np.float64(rate[i]), current[i]

        used = 0
        for point in range(len(sigma_points) if threat else 0):
            row, up = locate(h_ruler, h_scale, h + sigma_points[point, 0])
            column, right = locate(v_ruler, v_scale, intruder_rate[i] + sigma_points[point, 1])
            for corner in range(4):
                index = np.uint64((row + corner // 2) * rates + column + corner % 2)
                weight = (up if corner // 2 else 1 - up) * (right if corner % 2 else 1 - right)
                corners[np.uint64(used)] = index
                used += (share[index] == 0) & (weight > 1e-9)
                share[index] += weight * (weight > 1e-9)
        for k in range(used):
            weights[k], share[corners[k]] = share[corners[k]], 0.0
        layer, faster = locate(v_ruler, v_scale, v0)
        tau = min(max(np.float64(time[i]), 1.0), horizon)
        second = min(int(tau), horizon - 1)
        later = tau - second
        origin = second * tau_stride + layer * v0_stride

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
            if a and (senses[a] == forbidden[i] or cost >= least or (cost >= clear and not archive)):
                continue
            obeys = response[previous, a, 0]
            obeys += responding[i] * (response[previous, a, 1] - obeys)
            for side in range(4):
                part = (later if side // 2 else 1 - later) * (faster if side % 2 else 1 - faster)
                if part > 1e-9:
                    start = np.uint64(origin + side // 2 * tau_stride + side % 2 * v0_stride + 2 * a)
                    ignored, obeyed = np.float32(0), np.float32(0)
                    for corner in range(used):
                        at = start + corners[corner] * np.uint64(width)
                        ignored += weights[corner] * flat[at]
                        obeyed += weights[corner] * flat[at + np.uint64(1)]
                    cost += threat * part / 4 * (ignored + obeys * (obeyed - ignored))
            if a == 0:
                clear = cost
            elif cost < least:
                least, choice, belief = cost, a, obeys
        chosen[i], responding[i] = (choice, belief) if least < clear else (0, 0.0)
        if archive:
            signals[0, i], signals[1, i] = clear, least - clear
