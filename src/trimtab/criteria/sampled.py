"""Expected weighted hypervolume improvement as a sum over fixed particles, for any weight.

ρ(x) ≈ Σ_k w_k ∏_j P_j(y_kj), which is smooth in the design's means and standard deviations.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from trimtab.arrays import Floats
from trimtab.criteria.axis import Axis
from trimtab.criteria.hypervolume import LEAST_STD, Value
from trimtab.jit import kernel
from trimtab.normal import log_pdf

_LEFT, _RIGHT, _PER_UNIT = -40.0, 8.0, 32
_NEGLIGIBLE = 25.0  # factors of e below the largest particle's bound


def _spline() -> Floats:
    """Return cubics that follow log Φ to 1e-9: ten times faster than erfc and log."""
    z = np.arange(_LEFT * _PER_UNIT, _RIGHT * _PER_UNIT + 1) / _PER_UNIT
    value = log_ndtr(z)
    slope, rise = np.exp(log_pdf(z) - value) / _PER_UNIT, np.diff(value)
    left, right = slope[:-1], slope[1:]
    return np.column_stack([value[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


_SPLINE = _spline()


class ParticleGain:
    """log ρ as a function of the latent means and standard deviations, each (n, m)."""

    def __init__(self, axes: Sequence[Axis], points: Floats, log_weights: Floats) -> None:
        points, copies = np.unique(points, axis=0, return_inverse=True)
        self._log_weights = np.full(len(points), -np.inf)
        np.logaddexp.at(self._log_weights, copies.ravel(), log_weights)
        self._ends = np.full((2, len(axes), len(points)), -np.inf)
        for j, axis in enumerate(axes):
            ends = axis.ends(points[:, j])
            self._ends[: len(ends), j] = ends

    def __call__(self, mean: Floats, std: Floats, gradient: bool = False) -> Value:
        mean, std = np.array(mean, order="C"), np.maximum(std, LEAST_STD, order="C")
        log_gain, slopes = np.empty(len(mean)), np.zeros((2, *mean.shape))
        work = np.empty(len(self._log_weights)), np.empty((2, mean.shape[1]))
        _sum_particles(
            mean, 1 / std, self._ends, self._log_weights, _SPLINE, *work, log_gain, slopes
        )
        return (log_gain, slopes[0], slopes[1]) if gradient else (log_gain, None, None)


@kernel(fast=True, inline="always")
def _log_cdf(z: float, spline: Floats) -> tuple[float, float]:
    """Return log Φ(z) and its slope."""
    if z >= _RIGHT - 1e-9:
        return 0.0, 0.0
    if z > _LEFT:
        place = (z - _LEFT) * _PER_UNIT
        row = np.uint64(place)
        t, b, c, d = place - row, spline[row, 1], spline[row, 2], spline[row, 3]
        return spline[row, 0] + t * (b + t * (c + t * d)), _PER_UNIT * (b + t * (2 * c + 3 * t * d))
    return -0.5 * z * z - math.log(-z * math.sqrt(2 * math.pi)) - 1 / (z * z), -z - 1 / z


@kernel(fast=True)
def _sum_particles(
    mean: Floats,
    per_std: Floats,
    ends: Floats,
    log_weights: Floats,
    spline: Floats,
    bound: Floats,
    own: Floats,
    log_gain: Floats,
    slopes: Floats,
) -> None:
    """Sum in logs. A cheap upper bound on each particle's part lets most of them be skipped."""
    m, count = ends.shape[1], ends.shape[2]
    for i in range(len(mean)):
        for k in range(count):
            bound[k] = log_weights[k]
        for j in range(m):
            mu, scale = mean[i, j], per_std[i, j]
            for k in range(count):
                miss = max(max(mu - ends[0, j, k], ends[1, j, k] - mu), 0.0) * scale
                bound[k] -= 0.5 * miss * miss
        top = -math.inf
        for k in range(count):
            top = max(top, bound[k])
        largest, total = -1e300, 0.0
        for k in range(count):
            if bound[k] < top - _NEGLIGIBLE:
                continue
            log_part = log_weights[k]
            for j in range(m):
                near = (ends[0, j, k] - mean[i, j]) * per_std[i, j]
                far = (ends[1, j, k] - mean[i, j]) * per_std[i, j]
                mirror = 1.0
                if far > -near:  # work in the tail where both probabilities are small
                    near, far, mirror = -far, -near, -1.0
                value, slope = _log_cdf(near, spline)
                by_mean, by_std = slope, slope * near
                if far > -math.inf:
                    less, less_slope = _log_cdf(far, spline)
                    left = max(1 - math.exp(less - value), 1e-16)
                    value += math.log(left)
                    by_mean = (by_mean - (1 - left) * less_slope) / left
                    by_std = (by_std - (1 - left) * less_slope * far) / left
                log_part += value
                own[0, j], own[1, j] = -mirror * by_mean * per_std[i, j], -by_std * per_std[i, j]
            kept, part = 1.0, math.exp(-abs(log_part - largest))
            if log_part > largest:
                kept, part, largest = part, 1.0, log_part
            total = kept * total + part
            for j in range(m):
                slopes[0, i, j] = kept * slopes[0, i, j] + part * own[0, j]
                slopes[1, i, j] = kept * slopes[1, i, j] + part * own[1, j]
        log_gain[i] = largest + math.log(total)
        for j in range(m):
            slopes[0, i, j] /= total
            slopes[1, i, j] /= total
