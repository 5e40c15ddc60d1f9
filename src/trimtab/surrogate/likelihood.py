"""The posterior density of hyper-parameters, for many candidate models at once.

A *setting* is one row of numbers that describes a model completely: four discrete choices, then
the hyper-parameters. The weights are θ_i = exp(level + own_i), so that the parameters pool what
little the first runs say, and all length scales can grow together at little cost.
"""

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.ascent import ascend
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import SMOOTH, evidence
from trimtab.surrogate.process import Kernel, nugget

FAMILY, LOGGED, WARPED, NOISY = range(4)
CHOICES = 4
LEVEL, SHAPE, NOISE, BEND, OWN = range(CHOICES, CHOICES + 5)

# Student priors: centre, scale, degrees of freedom below and above the centre; then the bounds.
_PRIORS = {
    LEVEL: (0.0, 1.5, 2.0, 20.0, -16.0, 6.0),
    SHAPE: (-1.0, 2.0, 2.0, 4.0, -20.0, 6.0),
    NOISE: (-4.0, 3.0, 2.0, 20.0, -23.0, 5.0),
    BEND: (0.0, 3.0, 2.0, 2.0, -70.0, 70.0),
    OWN: (0.0, 1.2, 2.0, 4.0, -20.0, 9.0),
}
_TYPICAL_WEIGHT = 3.0  # Σ θ at the prior's centre


def blank_setting(d: int, family: int, logged: int = 0, warped: int = 0, noisy: int = 0) -> Floats:
    """Return a setting with every hyper-parameter at the centre of its prior."""
    return np.array([family, logged, warped, noisy, *_priors(d)[0]])


def kernel_of(setting: Floats, inputs: Inputs) -> Kernel:
    """Return the kernel that a setting describes."""
    theta, shape = np.exp(setting[LEVEL] + setting[OWN:]), float(np.exp(setting[SHAPE]))
    return Kernel(inputs, int(setting[FAMILY]), theta, shape, bool(setting[LOGGED]))


def _priors(d: int) -> Floats:
    table = np.array([_PRIORS[min(column, OWN)] for column in range(LEVEL, OWN + d)]).T
    table[0, 0] = np.log(_TYPICAL_WEIGHT / max(d, 1))  # distances in the cube grow with √d
    return table


def resolution(distances: Floats) -> float:
    """Return how near an extreme value a warp's slope is taken, given all distances from it.

    The slope at the extreme itself grows without bound as the warp bends, so the deepest bend
    would always win. The k values there (a metric on its floor, say) count as spread over as much
    room as the next k take: a spacing, not a density.
    """
    ordered = np.sort(distances)
    ties = int(np.searchsorted(ordered, 1e-13 * ordered[-1]))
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
        self._data = np.array([up, down, up + shift, down - shift, (errors / (high - low)) ** 2])
        self._reported = errors.any(axis=1)

    def maximise(
        self, settings: Floats, metrics: Ints, price: Floats, steps: int, margin: float
    ) -> tuple[Floats, Floats]:
        """Return each setting, fitted to the metric beside it, and its log density less `price`."""
        choices, starts = settings[:, :CHOICES].astype(np.int64), settings[:, CHOICES:]
        free = np.ones(settings.shape, bool)
        free[:, NOISE] = (choices[:, NOISY] > 0) | self._reported[metrics]
        free[:, BEND] = choices[:, WARPED] > 0
        free = free[:, CHOICES:]
        centre, *_, least, most = self._priors
        lower, upper = np.where(free, least, centre), np.where(free, most, centre)
        upper[choices[:, FAMILY] == SMOOTH, SHAPE - CHOICES] = -1e-3

        def objective(hyper: Floats, rows: Ints) -> tuple[Floats, Floats]:
            value, gradient = self.density(hyper, choices[rows], metrics[rows])
            return value - price[rows], gradient

        fitted, value = ascend(
            objective, starts, lower, upper,
            steps=steps, radius=1.0, tolerance=0.01, groups=metrics, margin=margin,
        )  # fmt: skip
        return np.concatenate([choices, fitted], axis=1), value

    def density(self, hyper: Floats, choices: Ints, metrics: Ints) -> tuple[Floats, Floats]:
        """Return the log posterior density, (k,), and its gradient by `hyper`."""
        family, logged, warped, noisy = np.ascontiguousarray(choices.T)
        level, shape, log_noise, bend = hyper[:, : OWN - CHOICES].T
        up, down, mid_up, mid_down, errors = self._data.take(metrics, axis=1)
        n, reported = up.shape[1], self._reported[metrics]

        # z = log(down + e^t up) / t runs from 0 to 1, and tends to `up` as the bend t vanishes.
        z, log_slope = up, np.zeros_like(up)
        bent = np.flatnonzero(warped)
        if len(bent):
            t = np.where(np.abs(bend[bent]) < 1e-3, 1e-3, bend[bent])[:, None]
            growth, rise = np.exp(t), np.expm1(t)
            upper, mid_upper = growth * up[bent], growth * mid_up[bent]
            total, mid_total = down[bent] + upper, mid_down[bent] + mid_upper
            z[bent] = curved = np.log(total) / t
            log_slope[bent] = np.log(rise / t / mid_total)
            z_by_bend = (upper / total - curved) / t
            slope_by_bend = growth / rise - 1 / t - mid_upper / mid_total

        scale = np.exp(log_noise)
        noise = np.repeat((scale * noisy)[:, None], n, axis=1)
        if reported.any():
            noise[reported] = (scale[:, None] * errors * np.exp(2 * log_slope))[reported]
        theta = np.exp(level[:, None] + hyper[:, OWN - CHOICES :])
        out, by_z, by_noise = evidence(
            self._squares, logged, family, theta, np.exp(shape), z, noise + nugget(n),
            reported / scale,
        )  # fmt: skip

        share = (n - 1) / n  # the restricted likelihood is a density of n − 1 differences
        by_noise *= noise
        gradient = np.zeros_like(hyper)
        gradient[:, OWN - CHOICES :] = out[:, :-3]
        gradient[:, LEVEL - CHOICES] = out[:, :-3].sum(axis=1)
        gradient[:, SHAPE - CHOICES] = out[:, -3]
        gradient[:, NOISE - CHOICES] = by_noise.sum(axis=1) - out[:, -2]
        if len(bent):
            by_slope = share + 2 * by_noise[bent] * reported[bent, None]
            by_bend = by_z[bent] * z_by_bend + by_slope * slope_by_bend
            gradient[bent, BEND - CHOICES] = by_bend.sum(axis=1)

        centre, width, below, above = self._priors[:4]
        offset = hyper - centre
        freedom = np.where(offset < 0, below, above)
        spread = freedom * width**2
        prior = -((freedom + 1) * np.log1p(offset**2 / spread)).sum(axis=1) / 2
        gradient -= (freedom + 1) * offset / (spread + offset**2)
        return out[:, -1] + share * log_slope.sum(axis=1) + prior, gradient
