"""The standard normal distribution in logs, accurate far into the tails."""

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from trimtab.arrays import Floats

LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


def log_pdf(z: Floats) -> Floats:
    """Return log φ(z)."""
    return -0.5 * z * z - LOG_ROOT_2PI


def log_gain(z: Floats) -> Floats:
    """Return log E[max(z − Z, 0)] = log(z Φ(z) + φ(z)). Its derivative is Φ(z) over the gain.

    >>> print(np.exp(log_gain(np.zeros(1))).round(3))
    [0.399]
    """
    left, right = np.minimum(z, -1.0), np.maximum(z, -1.0)
    # On the left the two terms cancel: factor φ out, and past −1000 use the asymptote φ / z².
    near = np.maximum(left, -1e3)
    factor = np.log1p(near * np.sqrt(np.pi / 2) * erfcx(-near / np.sqrt(2)))
    tail = log_pdf(left) + factor - 2 * np.log(left / near)
    return np.where(z < -1.0, tail, np.log(right * ndtr(right) + np.exp(log_pdf(right))))


def log_between(low: Floats, high: Floats) -> Floats:
    """Return log(Φ(high) − Φ(low)) for low ≤ high; either may be infinite."""
    mirrored = low > -high  # work in the left tail, where Φ keeps its digits
    upper = log_ndtr(np.where(mirrored, -low, high))
    lower = log_ndtr(np.where(mirrored, -high, low))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(lower < upper, upper + np.log(-np.expm1(lower - upper)), -np.inf)
