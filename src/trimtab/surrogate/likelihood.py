"""The posterior density of hyper-parameters, for many candidate models at once.

A *setting* is one row of numbers that describes a model completely: four discrete choices, then
the hyper-parameters. The weights are θ_i = exp(level + own_i), so that the parameters pool what
little the first runs say, and all length scales can grow together at little cost.
"""

import math
from functools import cache

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.ascent import ascend
from trimtab.jit import kernel
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import SMOOTH, evidence, evidence_room
from trimtab.surrogate.process import Kernel, nugget
from trimtab.surrogate.screening import rounding

FAMILY, LOGGED, WARPED, NOISY = range(4)
CHOICES = 4
LEVEL, SHAPE, NOISE, BEND, OWN = range(CHOICES, CHOICES + 5)
_LEVEL, _SHAPE, _NOISE, _BEND, _OWN = range(5)  # the same in `hyper`: a setting less its choices

# Student priors: centre, scale, degrees of freedom below and above the centre; then the bounds.
_PRIORS = {
    LEVEL: (0.0, 1.5, 2.0, 20.0, -16.0, 6.0),
    SHAPE: (-1.0, 2.0, 2.0, 4.0, -20.0, 6.0),
    NOISE: (-4.0, 3.0, 2.0, 20.0, -23.0, 5.0),
    BEND: (0.0, 3.0, 2.0, 2.0, -70.0, 70.0),
    OWN: (0.0, 0.7, 2.0, 4.0, -20.0, 9.0),
}
_TYPICAL_WEIGHT = 3.0  # Σ θ at the prior's centre


def blank_setting(d: int, family: int, logged: int = 0, warped: int = 0, noisy: int = 0) -> Floats:
    """Return a setting with every hyper-parameter at the centre of its prior."""
    return np.array([family, logged, warped, noisy, *_priors(d)[0]])


def kernel_of(setting: Floats, inputs: Inputs) -> Kernel:
    """Return the kernel that a setting describes."""
    theta, shape = np.exp(setting[LEVEL] + setting[OWN:]), float(np.exp(setting[SHAPE]))
    return Kernel(inputs, int(setting[FAMILY]), theta, shape, bool(setting[LOGGED]))


@cache
def _priors(d: int) -> Floats:
    table = np.array([_PRIORS[min(column, OWN)] for column in range(LEVEL, OWN + d)]).T.copy()
    table[0, 0] = np.log(_TYPICAL_WEIGHT / max(d, 1))  # distances in the cube grow with √d
    return table


def resolution(distances: Floats) -> float:
    """Return how near an extreme value a warp's slope is taken, given all distances from it.

    The slope at the extreme itself grows without bound as the warp bends, so the deepest bend
    would always win. The k values there (a metric on its floor, say) count as spread over as much
    room as the next k take: a spacing, not a density.
    """
    ordered = np.sort(distances)
    ties = int(np.searchsorted(ordered, rounding(ordered), "right"))
    return float(ordered[min(2 * ties, len(ordered)) - 1]) / 2


class Likelihood:
    """Scores settings for several metrics y (q, n) that were measured at the same x (n, d).

    `errors` (q, n) holds reported standard errors, or zeros for a metric that has none. With
    reported errors, the hyper-parameter NOISE is minus the log of the process variance.
    """

    def __init__(self, inputs: Inputs, x: Floats, y: Floats, errors: Floats) -> None:
        self._squares, self._priors = inputs.squares(x), _priors(x.shape[1])
        low, high = y.min(axis=1, keepdims=True), y.max(axis=1, keepdims=True)
        # Shares of the range from either end: one minus the other would lose a long tail's digits.
        up, down = (y - low) / (high - low), (high - y) / (high - low)
        least = np.array([[resolution(share) for share in side] for side in (up, down)])[..., None]
        shift = np.maximum(least[0] - up, 0.0) - np.maximum(least[1] - down, 0.0)
        errors = (errors / (high - low)) ** 2
        self._data = np.array([up, down, up + shift, down - shift, errors], order="C")
        self._room = evidence_room(*x.shape)
        self._reported = errors.any(axis=1)

    def maximise(
        self, settings: Floats, metrics: Ints, price: Floats, margin: float
    ) -> tuple[Floats, Floats]:
        """Return each setting, fitted to the metric beside it, and its log density less `price`."""
        choices, starts = settings[:, :CHOICES].astype(np.int64), settings[:, CHOICES:]
        free = np.ones(settings.shape, bool)
        free[:, NOISE] = (choices[:, NOISY] > 0) | self._reported[metrics]
        free[:, BEND] = choices[:, WARPED] > 0
        free = free[:, CHOICES:]
        centre, *_, least, most = self._priors
        lower, upper = np.where(free, least, centre), np.where(free, most, centre)
        upper[choices[:, FAMILY] == SMOOTH, _SHAPE] = -1e-3

        def objective(hyper: Floats, rows: Ints) -> tuple[Floats, Floats]:
            value, gradient = self.density(hyper, choices[rows], metrics[rows])
            return value - price[rows], gradient

        # With many runs a step is dear, and the next fit will carry on from here anyway.
        steps = 40 if self._data.shape[2] <= 100 else 16
        fitted, value = ascend(
            objective, starts, lower, upper,
            steps=steps, radius=1.0, tolerance=0.02, groups=metrics, margin=margin,
        )  # fmt: skip
        return np.concatenate([choices, fitted], axis=1), value

    def density(self, hyper: Floats, choices: Ints, metrics: Ints) -> tuple[Floats, Floats]:
        """Return the log posterior density, (k,), and its gradient by `hyper`."""
        k, n = len(hyper), self._data.shape[2]
        d = hyper.shape[1] - _OWN
        work, theta, out = np.empty((8, k, n)), np.empty((k, d)), np.empty((k, d + 3))
        scalars, gradient = np.empty((3, k)), np.empty(hyper.shape)
        z, noise, by_z, by_noise = work[0], work[1], work[6], work[7]
        _unpack(
            hyper, choices, metrics, self._data, self._reported, nugget(n), work, theta, scalars
        )
        evidence(
            self._squares, choices, theta, scalars[0], z, noise, scalars[1],
            out, by_z, by_noise, *self._room,
        )  # fmt: skip
        _chain(hyper, self._priors, out, by_z, by_noise, work, scalars[2], gradient)
        return scalars[2], gradient


@kernel(_nrt=False)
def _unpack(
    hyper: Floats,
    choices: Ints,
    metrics: Ints,
    data: Floats,
    reported: Mask,
    least_noise: float,
    work: Floats,
    theta: Floats,
    scalars: Floats,
) -> None:
    """Turn hyper-parameters into the arguments of `evidence`.

    `work` (≥ 6, k, n) gets z, the noise, the noise less its floor, and the derivatives by the bend
    of z, of the noise and of the log Jacobian. `scalars` (3, k) gets the shape, the process
    variance (0 to profile it out) and the log Jacobian.
    """
    n = data.shape[2]
    share = (n - 1) / n  # the restricted likelihood is a density of n − 1 differences
    for b in range(len(hyper)):
        j, t, scale = metrics[b], hyper[b, _BEND], math.exp(hyper[b, _NOISE])
        t = t if abs(t) > 1e-3 else 1e-3
        growth, log_jacobian = math.exp(t), 0.0
        for i in range(n):
            z, slope, z_by_bend, log_slope_by_bend = data[0, j, i], 1.0, 0.0, 0.0
            if choices[b, WARPED]:
                # z = log(down + e^t up) / t runs from 0 to 1, and tends to `up` as t vanishes.
                upper, inner_upper = growth * z, growth * data[2, j, i]
                total, inner = data[1, j, i] + upper, data[3, j, i] + inner_upper
                z, slope = math.log(total) / t, (growth - 1) / (t * inner)
                z_by_bend = (upper / total - z) / t
                log_slope_by_bend = growth / (growth - 1) - 1 / t - inner_upper / inner
                log_jacobian += share * math.log(slope)
            known = scale * data[4, j, i] * slope * slope
            noise = known if reported[j] else scale * choices[b, NOISY]
            work[0, b, i], work[1, b, i], work[2, b, i] = z, noise + least_noise, noise
            work[3, b, i], work[4, b, i] = z_by_bend, 2 * known * log_slope_by_bend
            work[5, b, i] = share * log_slope_by_bend
        for i in range(theta.shape[1]):
            theta[b, i] = math.exp(hyper[b, _LEVEL] + hyper[b, _OWN + i])
        scalars[0, b], scalars[2, b] = math.exp(hyper[b, _SHAPE]), log_jacobian
        scalars[1, b] = 1 / scale if reported[j] else 0.0


@kernel(_nrt=False)
def _chain(
    hyper: Floats,
    priors: Floats,
    out: Floats,
    by_z: Floats,
    by_noise: Floats,
    work: Floats,
    value: Floats,
    gradient: Floats,
) -> None:
    """Add the evidence and the log prior to `value`, and carry their gradients back to `hyper`."""
    d = hyper.shape[1] - _OWN
    for b in range(len(hyper)):
        level, noise, bend = 0.0, -out[b, d + 1], 0.0
        for i in range(d):
            gradient[b, _OWN + i] = out[b, i]
            level += out[b, i]
        for i in range(by_z.shape[1]):
            noise += by_noise[b, i] * work[2, b, i]
            bend += by_z[b, i] * work[3, b, i] + by_noise[b, i] * work[4, b, i] + work[5, b, i]
        gradient[b, _LEVEL], gradient[b, _SHAPE] = level, out[b, d]
        gradient[b, _NOISE], gradient[b, _BEND] = noise, bend
        value[b] += out[b, d + 2]
        for i in range(hyper.shape[1]):
            offset = hyper[b, i] - priors[0, i]
            freedom = priors[2, i] if offset < 0 else priors[3, i]
            spread = freedom * priors[1, i] * priors[1, i]
            value[b] -= (freedom + 1) * math.log(1 + offset * offset / spread) / 2
            gradient[b, i] -= (freedom + 1) * offset / (spread + offset * offset)
