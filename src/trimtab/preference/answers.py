"""How people answer (after Lepird 2015, section 3.3.2).

With z = lead / √((relative · pull)² + floor²) and a tie band δ,

    P(A) = Φ(z − δ),  P(B) = Φ(−z − δ),  P(tie) = the rest,

except that a share of answers are lapses, given as if the two designs were equal.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel
from trimtab.preference.family import Family

HABITS = 4  # latents of the answer model: relative noise, floor, tie band and lapse rate
CELLS = 2**14  # answers × particles at a time, to stay in the processor's cache


@dataclass(frozen=True)
class Pairs:
    a: Floats
    b: Floats
    choice: Ints

    def __len__(self) -> int:
        return len(self.choice)

    def __getitem__(self, which: Any) -> "Pairs":
        return Pairs(self.a[which], self.b[which], self.choice[which])


class Minds:
    """What P particles would prefer, and how they would answer."""

    def __init__(self, family: Family, theta: Any, habits: Floats) -> None:
        self.family, self.theta, self.habits = family, theta, habits

    @classmethod
    def of(cls, family: Family, latent: Floats) -> "Minds":
        habits = np.empty((HABITS, len(latent)))
        if family.tie_band is not None:  # the lapse rate only keeps logs finite
            habits[:] = [[1.0], [1e-12], [family.tie_band], [1e-12]]
        else:
            relative, floor, band, lapse = latent[:, family.size :].T
            # The long tails are for people who cannot tell the designs apart, or do not look.
            floor = -5.3 + 1.5 * floor + 1.5 * np.maximum(floor - 0.7, 0.0)
            habits[:3] = np.exp([-2.3 + 1.3 * relative, floor, -1.5 + 1.3 * band])
            habits[3] = expit(-2.3 + 0.8 * lapse + 2.5 * np.maximum(lapse - 1.4, 0.0))
        return cls(family, family.decode(latent[:, : family.size]), habits)

    def __len__(self) -> int:
        return self.habits.shape[1]

    def __getitem__(self, which: Any) -> "Minds":
        theta, habits = (
            np.ascontiguousarray(each[..., which]) for each in (self.theta, self.habits)
        )
        return Minds(self.family, theta, habits)

    def utilities(self, y: Floats) -> Floats:
        """Return (n, P)."""
        return self.family.evaluate(self.theta, y[:, :, None])[0]

    def chances(self, a: Floats, b: Floats) -> Floats:
        """Return the probability of each choice, (n, 3, P)."""
        chances = np.empty((len(a), 3, len(self)))
        _chances(*self.family.contrast(self.theta, a, b), self.habits, chances)
        return chances

    def likelihoods(self, pairs: Pairs) -> Floats:
        """Return the probability of each answer, (n, P)."""
        return self.chances(pairs.a, pairs.b)[np.arange(len(pairs)), pairs.choice]

    def log_likelihood(self, pairs: Pairs) -> Floats:
        total, size = np.zeros(len(self)), max(4 * CELLS // len(self), 1)
        for start in range(0, len(pairs), size):
            total += np.log(self.likelihoods(pairs[start : start + size])).sum(axis=0)
        return total


def latent_size(family: Family) -> int:
    return family.size + HABITS * (family.tie_band is None)


@kernel(fast=True, inline="always")
def _below(z: float) -> float:
    """Return Φ(z) to 2e-7 (Abramowitz and Stegun 26.2.19): unlike erfc, this vectorises."""
    x = min(abs(z), 40.0)
    tail = 0.0000380036 + x * (0.0000488906 + x * 0.0000053830)
    tail = 1 / (1 + x * (0.0498673470 + x * (0.0211410061 + x * (0.0032776263 + x * tail))))
    tail *= tail
    tail *= tail
    tail *= tail
    tail *= tail / 2
    return tail if z < 0 else 1 - tail


@kernel(fast=True)
def _chances(lead: Floats, pull: Floats, habits: Floats, out: Floats) -> None:
    relative, floor, band, lapse = habits[0], habits[1], habits[2], habits[3]
    slip = np.empty(len(lapse))
    for p in range(len(slip)):
        slip[p] = lapse[p] * max(_below(-band[p]), 0.05)
    for i in range(len(lead)):
        ahead, size, first, tie, second = lead[i], pull[i], out[i, 0], out[i, 1], out[i, 2]
        for p in range(len(ahead)):
            tie[p] = ahead[p] / math.sqrt((relative[p] * size[p]) ** 2 + floor[p] ** 2)
        for p in range(len(ahead)):
            first[p] = (1 - lapse[p]) * _below(tie[p] - band[p]) + slip[p]
        for p in range(len(ahead)):
            second[p] = (1 - lapse[p]) * _below(-tie[p] - band[p]) + slip[p]
        for p in range(len(ahead)):
            tie[p] = max(1 - first[p] - second[p], 1e-12)
