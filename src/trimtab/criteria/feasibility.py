"""The probability that normal variables lie within their limits."""

import numpy as np
from scipy.special import erfcx, log_ndtr

from trimtab.arrays import Floats
from trimtab.normal import log_between, log_pdf

_FAR = 1e8  # standard deviations: as good as infinite, and safe to square


def log_within(
    mean: Floats, std: Floats, lower: Floats, upper: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return log P(lower ≤ Y ≤ upper) for Y ~ N(mean, std²), and its derivatives by both.

    All broadcast, and limits may be infinite. The result is finite, and slopes towards the limits
    however far away they are.

    >>> print(np.exp(log_within(np.zeros(1), np.ones(1), -1.96, 1.96)[0]).round(3))
    [0.95]
    """
    low, high = (lower - mean) / std, (upper - mean) / std
    side = np.where(low > -high, -1.0, 1.0)  # mirrored so that the nearer limit is the upper one
    near = np.maximum(np.minimum(np.minimum(high, -low), 30.0), -_FAR)
    hazard = np.sqrt(2 / np.pi) / erfcx(-near / np.sqrt(2))  # φ / Φ, without their underflow
    if not np.isfinite(upper - lower).any():
        hazard /= -std
        return log_ndtr(near), side * hazard, near * hazard
    far = np.clip(np.minimum(low, -high), -2 * _FAR, near - 1e-6)
    value = log_between(far, near)
    at_near = hazard * np.exp(log_ndtr(near) - value)
    at_far = at_near * np.exp(np.minimum(log_pdf(far) - log_pdf(near), 0.0))
    return value, side * (at_far - at_near) / std, (far * at_far - near * at_near) / std
