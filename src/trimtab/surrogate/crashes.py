"""Where the simulator fails: a Gaussian-process classifier, by expectation propagation.

A run finishes where a latent function, plus noise, is positive. With little noise the boundary is
sharp, as it is for a solver that diverges; with much, failures are accidents that can strike
anywhere. Each label is replaced by a Gaussian pseudo-observation, so the result is an ordinary
`Process`, and the cavity of a run is that process's leave-one-out prediction.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from trimtab.arrays import Floats, Mask
from trimtab.normal import log_pdf
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import MATERN
from trimtab.surrogate.process import Kernel, Process

# Candidates: θ times the number of parameters, the noise's variance, and a price in nats.
_CANDIDATES = [(1.0, 1e-7, 0.0), (12.0, 1e-7, 0.5), (1.0, 4.0, 3.0)]
_SWEEPS, _DAMPING = 10, 0.7


@dataclass(frozen=True)
class Classifier:
    """P(finishes) = Φ(mean / √(std² + noise)), with the mean and std of `process`."""

    process: Process
    noise: float


def fit_classifier(inputs: Inputs, x: Floats, finished: Mask) -> Classifier:
    """Return the candidate that best predicts each label from the others. Both must occur."""
    d, sign = x.shape[1], np.where(finished, 1.0, -1.0)
    best = []
    for weight, noise, price in _CANDIDATES:
        kernel = Kernel(inputs, MATERN, np.full(d, weight / d), shape=0.0)
        process, score = _propagate(kernel, x, sign, noise)
        best.append((score - price, Classifier(process, noise)))
    return max(best, key=lambda scored: scored[0])[1]


def _propagate(kernel: Kernel, x: Floats, sign: Floats, noise: float) -> tuple[Process, float]:
    precision = np.full(len(x), 1 / (1 + noise))
    shift = sign * np.sqrt(precision)
    for _ in range(_SWEEPS):
        process = Process(kernel, x, shift / precision, 1 / precision, variance=1.0)
        mean, variance, _ = process.leave_one_out()
        total = variance + noise
        z = sign * mean / np.sqrt(total)
        ratio = np.exp(log_pdf(z) - log_ndtr(z))
        # Match the mean and variance of the cavity times Φ(sign f / √noise).
        pull, curvature = sign * ratio / np.sqrt(total), ratio * (z + ratio) / total
        kept = np.maximum(1 - variance * curvature, 1e-6)
        precision += _DAMPING * (np.maximum(curvature / kept, 1e-6) - precision)
        shift += _DAMPING * ((pull + mean * curvature) / kept - shift)
    process = Process(kernel, x, shift / precision, 1 / precision, variance=1.0)
    return process, float(log_ndtr(z).sum())
