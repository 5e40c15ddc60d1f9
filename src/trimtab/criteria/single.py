"""Expected improvement in one objective, on the scale on which it is modelled."""

import math

import numpy as np

from trimtab.arrays import Floats
from trimtab.criteria.hypervolume import Value
from trimtab.criteria.improvement import Gain
from trimtab.jit import kernel
from trimtab.normal import LOG_ROOT_2PI

_TAIL = -12.0  # standard deviations; the plain formula has lost two digits by here


def improvement_on(best: float) -> Gain:
    """Return log E[max(best − Z, 0)] for normal Z: log std + log(z Φ(z) + φ(z)).

    >>> gain = improvement_on(0.0)
    >>> print(np.exp(gain(np.zeros((1, 1)), np.ones((1, 1)), False)[0]).round(3))
    [0.399]
    """

    def gain(mean: Floats, std: Floats, gradient: bool = False) -> Value:
        value, by_mean, by_std = np.empty(len(mean)), np.empty(mean.shape), np.empty(mean.shape)
        _log_improvement(best, mean, std, value, by_mean, by_std)
        return value, by_mean, by_std

    return gain


@kernel
def _log_improvement(
    best: float, mean: Floats, std: Floats, value: Floats, by_mean: Floats, by_std: Floats
) -> None:
    for i in range(len(mean)):
        z = (best - mean[i, 0]) / std[i, 0]
        log_pdf = -0.5 * z * z - LOG_ROOT_2PI
        if z > _TAIL:
            cdf, pdf = 0.5 * math.erfc(-z / math.sqrt(2)), math.exp(log_pdf)
            mass, log_unit = z * cdf + pdf, 0.0
        else:  # φ underflows, so count in units of it, with Laplace's continued fraction for Φ / φ
            rest = 0.0
            for k in range(12, 0, -1):
                rest = k / (rest - z)
            cdf, pdf = 1 / (rest - z), 1.0
            mass, log_unit = rest * cdf, log_pdf
        mass *= std[i, 0]
        value[i], by_mean[i, 0], by_std[i, 0] = log_unit + math.log(mass), -cdf / mass, pdf / mass
