"""Expected weighted hypervolume improvement over boxes, for a weight that is a product.

With P_j(y) the chance that objective j reaches the cost y, and G_j(t) = ∫^t ω_j(y) P_j(y) dy,

    ρ = Σ over boxes [l, u) of ∏_j (G_j(u_j) − G_j(l_j)).

A flat weight gives EHVI, and one objective gives expected improvement. G_j is tabulated per
candidate, so a box costs m look-ups. Each cell of the table has a closed form in the repeated
integrals of the normal density, h_n(z) = (z h_{n−1} + h_{n−2}) / n, with h_0 = Φ and h_{−1} = φ.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import erfcx

from trimtab.arrays import Floats, Ints
from trimtab.criteria.axis import Axis
from trimtab.jit import kernel
from trimtab.pareto.boxes import Boxes
from trimtab.pareto.measure import Term

Value = tuple[Floats, Floats | None, Floats | None]  # log ρ (n,); its slopes in mean and std (n, m)

LEAST_STD = 1e-12
_LANES = 64  # candidates that go through the boxes together
# Where the normal tail falls below _FLOOR, one like 1 / z² takes over. So products never underflow,
# and the logarithm keeps a slope towards the front however sure the model is.
_FLOOR, _LEFT, _RIGHT = 1e-60, -18.0, 8.3
_NARROW = 1e-3  # in a cell of fewer standard deviations the closed form cancels: use a trapezoid
_PER_UNIT, _DEGREE = 16, 7


def _mills_series() -> Floats:
    """Return Taylor series of R(x) = Φ(−x) / φ(x) on a grid: as exact as erfc, and quicker."""
    x = np.arange(-_LEFT * _PER_UNIT + 1) / _PER_UNIT
    terms = [np.sqrt(np.pi / 2) * erfcx(x / np.sqrt(2))]
    terms.append(x * terms[0] - 1)  # R′ = x R − 1
    for k in range(2, _DEGREE + 1):
        terms.append((x * terms[-1] + terms[-2]) / k)
    return np.column_stack(terms)


_MILLS = _mills_series()


class BoxGain:
    """log ρ as a function of the latent means and standard deviations, each (n, m)."""

    def __init__(self, axes: Sequence[Axis], term: Term, boxes: Boxes) -> None:
        levels = boxes.levels.T
        cells = [a.cells(f, y) for a, f, y in zip(axes, term.factors, levels, strict=True)]
        self._first = np.cumsum([0] + [len(each.knots) for each in cells])
        self._sides = np.array([len(each.ends) for each in cells])
        # Per side and knot: the latent end, then the mass, tilt and bend of the cell before it.
        self._cells = np.zeros((2, self._first[-1], 4))
        self.log_scale = term.log_scale
        rows = np.empty(levels.shape, dtype=np.uint32)
        for j, each in enumerate(cells):
            largest = each.log_mass.max()
            self.log_scale += largest
            block = self._cells[: len(each.ends), self._first[j] : self._first[j + 1]]
            block[:, :, 0] = each.ends
            block[:, 1:, 1] = np.exp(each.log_mass - largest)
            block[:, 1:, 2], block[:, 1:, 3] = each.tilt, each.bend
            rows[j] = self._first[j] + np.searchsorted(each.knots[:-1], levels[j])
        columns = np.arange(len(axes))
        low, high = rows[columns, boxes.low], rows[columns, boxes.high]
        weighty = (low < high).all(axis=1)
        self._low, self._high = low[weighty], high[weighty]
        self._shares = np.ones(len(self._low)) if boxes.shares is None else boxes.shares[weighty]

    def __call__(self, mean: Floats, std: Floats, gradient: bool = False) -> Value:
        n, m = mean.shape
        mean, std = np.array(mean, order="C"), np.maximum(std, LEAST_STD, order="C")
        log_gain, slopes = np.zeros(n), np.zeros((2, n if gradient else 0, m))
        for start in range(0, n, _LANES):
            part = slice(start, start + _LANES)
            table = self._table(mean[part], std[part], gradient, log_gain[part])
            sums = np.zeros((1 + 2 * m * gradient, table.shape[2]))
            _sum_boxes(
                table, self._low, self._high, self._shares, np.empty((m + 1, len(sums[0]))), sums
            )
            total = np.maximum(sums[0], 1e-300)
            log_gain[part] += np.log(total) + self.log_scale
            if gradient:
                slopes[:, part] = (sums[1:] / total).reshape(2, m, -1).transpose(0, 2, 1)
        return (log_gain, slopes[0], slopes[1]) if gradient else (log_gain, None, None)

    def _table(self, mean: Floats, std: Floats, gradient: bool, log_scale: Floats) -> Floats:
        table = np.zeros((3 if gradient else 1, self._first[-1], len(mean)))
        _tabulate(mean, std, self._first, self._sides, self._cells, table, log_scale)
        return table


@kernel(fast=True)
def _tabulate(
    mean: Floats,
    std: Floats,
    first: Ints,
    sides: Ints,
    cells: Floats,
    table: Floats,
    log_scale: Floats,
) -> None:
    """Fill table[0] with G and, if they exist, table[1] and [2] with its slopes in mean and std.

    Each G is divided by its last value, whose logarithm is added to `log_scale`.
    """
    gradient = len(table) > 1
    for i in range(len(mean)):
        for j in range(len(sides)):
            mu, per_std = mean[i, j], 1 / std[i, j]
            begin, end = first[j], first[j + 1]
            # A difference of two probabilities is taken in the tail where both are small.
            mirror = -1.0 if sides[j] == 2 and mu < cells[1, begin, 0] else 1.0
            for side in range(sides[j]):
                sign = -mirror if side else mirror
                value = by_mean = by_std = 0.0
                z = pdf = cdf = h1 = h2 = h3 = 0.0
                for k in range(begin, end):
                    z0, pdf0, cdf0, h10, h20, h30 = z, pdf, cdf, h1, h2, h3
                    z = mirror * (cells[side, k, 0] - mu) * per_std
                    mass = cells[side, k, 1]
                    if z > _RIGHT and z0 > _RIGHT:
                        value += mass
                    elif z > _LEFT or cdf0 > 0:
                        pdf, cdf = 0.0, 1.0 * (z > 0)
                        if _LEFT < z < _RIGHT:
                            pdf = math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
                            row = np.uint64(abs(z) * _PER_UNIT + 0.5)
                            away, ratio = abs(z) - row / _PER_UNIT, 0.0
                            for power in range(_DEGREE, -1, -1):
                                ratio = ratio * away + _MILLS[row, power]
                            cdf = 1 - pdf * ratio if z > 0 else pdf * ratio
                        h1 = z * cdf + pdf
                        h2 = (z * h1 + cdf) / 2
                        h3 = (z * h2 + h1) / 3
                        if abs(z - z0) < _NARROW:
                            value += mass * (cdf + cdf0) / 2
                            by_mean += mass * (pdf + pdf0) / 2
                            by_std -= mass * (z * pdf + z0 * pdf0) / 2
                        else:  # by parts, with the density q, its slope r and curvature s in z
                            step = 1 / (z - z0)
                            tilt, bend = cells[side, k, 2], cells[side, k, 3]
                            q0, q = 1 + bend / 6 - tilt / 2, 1 + bend / 6 + tilt / 2
                            r0, r = (tilt - bend) * step, (tilt + bend) * step
                            s = 2 * bend * step * step
                            mass *= step
                            value += mass * (q * h1 - q0 * h10 - r * h2 + r0 * h20 + s * (h3 - h30))
                            by_mean += mass * (
                                q * cdf - q0 * cdf0 - r * h1 + r0 * h10 + s * (h2 - h20)
                            )
                            by_std += mass * (
                                q * pdf - q0 * pdf0 - r * cdf + r0 * cdf0 + s * (h1 - h10)
                            )
                    table[0, k, i] += sign * value
                    if gradient:
                        table[1, k, i] -= sign * mirror * by_mean * per_std
                        table[2, k, i] += sign * by_std * per_std
            weight = 0.0
            for k in range(begin, end):
                weight += cells[0, k, 1]
                if table[0, k, i] < 1e16 * _FLOOR * weight:
                    z = min((cells[0, k, 0] - mu) * per_std, 0.0)
                    if sides[j] == 2:
                        z += max((cells[1, k, 0] - mu) * per_std, 0.0)
                    fall = 1 / (1 + z * z)
                    tail = _FLOOR * weight * fall
                    table[0, k, i] = max(table[0, k, i], 0.0) + tail
                    if gradient:
                        table[1, k, i] += 2 * tail * fall * z * per_std
                        table[2, k, i] += 2 * tail * fall * z * z * per_std
            last = table[0, end - 1, i]
            log_scale[i] += math.log(last)
            for layer in range(len(table)):
                for k in range(begin, end):
                    table[layer, k, i] /= last


@kernel(fast=True)
def _sum_boxes(
    table: Floats, low: Ints, high: Ints, shares: Floats, partial: Floats, sums: Floats
) -> None:
    """Add up the boxes in sums[0]; the next m rows take the slopes in mean, the last m in std."""
    m, lanes = low.shape[1], table.shape[2]
    for b in range(len(low)):
        for i in range(lanes):
            partial[0, i] = shares[b]
        for j in range(m):
            below, above = low[b, j], high[b, j]
            for i in range(lanes):
                partial[j + 1, i] = partial[j, i] * (table[0, above, i] - table[0, below, i])
        for i in range(lanes):
            sums[0, i] += partial[m, i]
            partial[m, i] = 1.0
        if len(table) > 1:
            for j in range(m - 1, -1, -1):  # partial[m] now gathers the factors after j
                below, above = low[b, j], high[b, j]
                for i in range(lanes):
                    others = partial[j, i] * partial[m, i]
                    sums[1 + j, i] += others * (table[1, above, i] - table[1, below, i])
                    sums[1 + m + j, i] += others * (table[2, above, i] - table[2, below, i])
                    partial[m, i] *= table[0, above, i] - table[0, below, i]
