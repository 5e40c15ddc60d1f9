"""The standard normal distribution in logs, accurate far into the tails."""

import numpy as np
from scipy.special import log_ndtr

from trimtab.arrays import Floats

LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


def log_pdf(z: Floats) -> Floats:
    """Return log φ(z)."""
    return -0.5 * z * z - LOG_ROOT_2PI


def log_between(low: Floats, high: Floats) -> Floats:
    """Return log(Φ(high) − Φ(low)) for low ≤ high; either may be infinite."""
    mirrored = low > -high  # work in the left tail, where Φ keeps its digits
    upper = log_ndtr(np.where(mirrored, -low, high))
    lower = log_ndtr(np.where(mirrored, -high, low))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(lower < upper, upper + np.log(-np.expm1(lower - upper)), -np.inf)
