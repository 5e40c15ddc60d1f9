"""Sequential Monte Carlo: carry a cloud of particles from one density to another.

The path is p_t ∝ exp((1 − t) old + t new), with t chosen step by step so as to keep a share of
the effective sample (Del Moral, Doucet and Jasra 2006). Densities are in logs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, Ints

#: points (n, k) -> the logs (n,) of the density being left and of the one being reached.
#: The first must be finite wherever the second is.
Path = Callable[[Floats], tuple[Floats, Floats]]
#: points (n, k), step size, rng -> proposed points, and log q(back) − log q(forth).
Proposal = Callable[[Floats, float, np.random.Generator], tuple[Floats, Floats | float]]

_MOST_STAGES = 60


@dataclass(frozen=True, eq=False)
class Cloud:
    """Weighted particles. `log_mass` estimates the log integral of their unnormalised density."""

    points: Floats
    log_weights: Floats
    log_mass: float = 0.0
    step: float = 0.5  # the proposals' tuned size, in (0, 1]

    @classmethod
    def even(cls, points: Floats, log_mass: float = 0.0) -> "Cloud":
        return cls(points, np.zeros(len(points)), log_mass)

    @property
    def weights(self) -> Floats:
        return normalised(self.log_weights)


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def log_sum(logs: Floats) -> float:
    top = logs.max()
    return float(top + np.log(np.exp(logs - top).sum())) if np.isfinite(top) else float(top)


def effective_size(log_weights: Floats) -> float:
    return float(1 / (normalised(log_weights) ** 2).sum())


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return `count` indices by systematic resampling."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (rng.random() + np.arange(count)) / count * total[-1], "right")


def differential(points: Floats, step: float, rng: np.random.Generator) -> tuple[Floats, float]:
    """Propose along differences of other particles, which follow the cloud's shape (ter Braak)."""
    first, second = rng.integers(len(points), size=(2, len(points)))
    size = step * np.exp(0.7 * rng.standard_normal((len(points), 1)))
    jitter = 1e-2 * points.std(axis=0) * rng.standard_normal(points.shape)
    return points + size * (points[first] - points[second] + jitter), 0.0


def temper(
    cloud: Cloud,
    path: Path,
    rng: np.random.Generator,
    *,
    moves: int = 5,
    propose: Proposal = differential,
    thinning: float = 0.5,
) -> Cloud:
    """Return a cloud of the density that `path` reaches, from one of the density that it leaves.

    If no particle lies where the new density is positive, `log_mass` is minus infinity.
    """
    points, log_weights, log_mass, step = (
        cloud.points,
        cloud.log_weights,
        cloud.log_mass,
        cloud.step,
    )
    count, reached = len(points), 0.0
    old, new = path(points)
    for stage in range(_MOST_STAGES):
        rise = _blend(new, -old)
        if not np.isfinite(log_weights + rise).any():
            return Cloud(points, log_weights, -np.inf, step)
        left = 1.0 - reached
        stride = left if stage == _MOST_STAGES - 1 else _stride(log_weights, rise, left, thinning)
        log_mass += log_sum(log_weights + stride * rise) - log_sum(log_weights)
        log_weights = log_weights + stride * rise
        reached = 1.0 if stride == left else reached + stride
        if reached == 1.0 and effective_size(log_weights) >= 0.6 * count:
            break
        chosen = resample(normalised(log_weights), count, rng)
        points, old, new, log_weights = points[chosen], old[chosen], new[chosen], np.zeros(count)
        for _ in range(moves):
            proposed, correction = propose(points, step, rng)
            old_there, new_there = path(proposed)
            gain = reached * _blend(new_there, -new) + correction
            if reached < 1.0:
                gain = gain + (1.0 - reached) * _blend(old_there, -old)
            taken = -rng.standard_exponential(count) < gain
            points[taken], old[taken], new[taken] = (
                proposed[taken],
                old_there[taken],
                new_there[taken],
            )
            step = float(np.clip(step * np.exp(1.5 * (taken.mean() - 0.3)), 1e-3, 1.0))
        if reached == 1.0:
            break
    return Cloud(points, log_weights, log_mass, step)


def _blend(first: Floats, second: Floats) -> Floats:
    """Add two logs; where either is not finite, the sum rules the point out."""
    with np.errstate(invalid="ignore"):
        total = first + second
    return np.where(np.isfinite(total), total, -np.inf)


def _stride(log_weights: Floats, rise: Floats, most: float, thinning: float) -> float:
    """Return the longest step, up to `most`, that keeps `thinning` of the effective size."""
    alive = np.isfinite(rise + log_weights)
    log_weights, rise = log_weights[alive], rise[alive]
    wanted = thinning * effective_size(log_weights)
    if effective_size(log_weights + most * rise) >= wanted:
        return most
    low, high = -30.0, 0.0  # bisect on the log of the step
    for _ in range(10):
        middle = (low + high) / 2
        if effective_size(log_weights + most * np.exp(middle) * rise) >= wanted:
            low = middle
        else:
            high = middle
    return most * float(np.exp(low))
