"""Several people: each has their own parameters, around a mean for the group.

A shared latent is ξ = √ρ g + √(1 − ρ) ε, with g the group's and ε the person's own. Each person's
answers reach the others as a Gaussian message to g, and the evidence chooses the likeness ρ.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.preference.answers import Minds
from trimtab.smc import Cloud, effective_size, normalised

_LIKENESS = np.array([0.0, 0.2, 0.4, 0.6, 0.8])
_CELLS = 2**21


def pooled_weights(clouds: Sequence[Cloud], shared: int) -> list[Floats]:
    """Return each cloud's weights once the others' answers have informed its prior."""
    if len(clouds) == 1:
        return [clouds[0].weights]
    points = [cloud.points[:, :shared] for cloud in clouds]
    mean = np.array([cloud.weights @ each for cloud, each in zip(clouds, points, strict=True)])
    square = np.array([cloud.weights @ each**2 for cloud, each in zip(clouds, points, strict=True)])
    precision = np.maximum(1 / np.maximum(square - mean**2, 1e-6) - 1, 0.0)
    shift = mean * (1 + precision)

    rho = _LIKENESS[:, None, None]
    damping = 1 + (1 - rho) * precision
    sent_precision, sent_shift = rho * precision / damping, np.sqrt(rho) * shift / damping
    all_precision = 1 + sent_precision.sum(axis=1, keepdims=True)
    all_shift = sent_shift.sum(axis=1, keepdims=True)
    evidence = ((1 - rho) * shift**2 / damping - np.log(damping)).sum(axis=(1, 2))
    evidence += (all_shift**2 / all_precision - np.log(all_precision)).sum(axis=(1, 2))
    # The prior of each person, given everyone else, averaged over the likeness.
    centres = np.sqrt(rho) * (all_shift - sent_shift) / (all_precision - sent_precision)
    variances = rho / (all_precision - sent_precision) + 1 - rho
    belief = normalised(evidence / 2)
    centre = np.tensordot(belief, centres, 1)
    variance = np.tensordot(belief, variances + centres**2, 1) - centre**2

    weights = []
    for cloud, own, middle, spread in zip(clouds, points, centre, variance, strict=True):
        tilt = 0.5 * (own**2 - (own - middle) ** 2 / spread).sum(axis=1)
        while effective_size(cloud.log_weights + tilt) < 0.2 * effective_size(cloud.log_weights):
            tilt *= 0.7  # too few particles would be left to show the doubt that remains
        weights.append(normalised(cloud.log_weights + tilt))
    return weights


class Belief:
    """Equally weighted draws of a group's utility: the mean of its members', each counting once."""

    def __init__(self, members: Sequence[Minds]) -> None:
        self.members = list(members)
        self._ranked: tuple[Any, Any, Any] = None, None, None

    def __len__(self) -> int:
        return len(self.members[0])

    def first(self, count: int) -> "Belief":
        """Return fewer draws. They are in random order, so the first are a fair sample."""
        return Belief([minds[:count] for minds in self.members])

    def evaluate(self, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        """As `Family.evaluate`."""
        parts = (minds.family.evaluate(minds.theta, y, slopes) for minds in self.members)
        utility, gradient = next(parts)
        if len(self.members) == 1:
            return utility, gradient
        for more, steeper in parts:
            utility, gradient = utility + more, gradient + steeper
        return utility / len(self.members), gradient / len(self.members)

    def utilities(self, y: Floats) -> Floats:
        """Return (n, P)."""
        size = max(_CELLS // (len(self) * y.shape[1]), 1)
        blocks = [y[start : start + size, :, None] for start in range(0, max(len(y), 1), size)]
        return np.concatenate([self.evaluate(block)[0] for block in blocks])

    def shortlist(self, y: Floats, count: int) -> Floats:
        """Return the indices of about `count` rows that are best for some draw, or on average."""
        if len(y) <= count:
            return np.arange(len(y))
        if self._ranked[0] is not y:  # a large table is ranked once for each belief
            draws = int(np.clip(2e7 / (y.size * len(self.members)), 8, len(self)))
            regrets = self.first(draws).utilities(y)
            np.subtract(regrets.max(axis=0), regrets, out=regrets)
            mean = regrets.mean(axis=1)
            self._ranked = y, np.argsort(mean), np.lexsort((mean, regrets.min(axis=1)))
        _, by_mean, by_least = self._ranked
        return np.union1d(by_mean[: count // 4], by_least[: count - count // 4])
