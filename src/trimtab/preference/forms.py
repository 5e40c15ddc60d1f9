"""Utilities whose form the user has declared (Lepird 2015, section 3.3 and eq. 3.31).

theta is (k, P): the parameters themselves, in the user's units.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr

from trimtab.arrays import Floats
from trimtab.preference.family import Frame

_GRID = np.linspace(-6, 6, 1201)
_TINY = 1e-300


@dataclass(frozen=True)
class Prior:
    """A distribution, as its quantiles along a standard normal's grid, and its log density."""

    quantiles: Floats
    log_density: Callable[[Floats], Floats]

    @classmethod
    def of(cls, distribution: Any, least: float = -np.inf) -> "Prior":
        """Take a SciPy distribution, cut off below `least`."""
        with np.errstate(all="ignore"):
            quantiles = distribution.isf(distribution.sf(least) * ndtr(-_GRID))
        return cls(np.maximum(quantiles, least), distribution.logpdf)

    @classmethod
    def vague(cls, size: float, signed: bool) -> "Prior":
        """A normal about zero, or an exponential, of this typical size."""
        if signed:
            return cls(1.25 * size * _GRID, lambda theta: -0.5 * (theta / (1.25 * size)) ** 2)
        return cls(-size * log_ndtr(-_GRID), lambda theta: -theta / size)

    def at(self, latent: Floats) -> Floats:
        return np.interp(latent, _GRID, self.quantiles)


@dataclass(frozen=True)
class Fixed:
    """Each answer draws the parameters with covariance `root @ root.T`."""

    root: Floats
    tie_band: float


class Declared:
    smoothing = 1e-4

    def __init__(self, frame: Frame, priors: Sequence[Prior], noise: Fixed | None) -> None:
        self.frame, self.priors, self.noise = frame, priors, noise
        self.size = self.shared = len(priors)
        self.tie_band = noise.tie_band if noise else None

    def decode(self, latent: Floats) -> Floats:
        return np.array([prior.at(latent[:, i]) for i, prior in enumerate(self.priors)])

    def parameters(self, theta: Floats) -> Floats:
        return theta

    def _pull(self, theta: Floats, differences: Floats) -> Floats:
        """Return the size of Σ θ_j d_j's noise: fixed, or in proportion to each term."""
        if self.noise:
            return np.linalg.norm(differences @ self.noise.root, axis=1)[:, None]
        return np.sqrt(differences**2 @ theta**2)


class Linear(Declared):
    """U = Σ θ_j · (−cost_j), or θ_j · y_j for a free objective."""

    def evaluate(self, theta: Floats, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        weights = self._signs[:, None] * theta / self._scale(theta)
        costs = self.frame.costs(y) - self.frame.low[:, None]
        utility = costs[:, :, 0] @ weights if y.shape[2] == 1 else (costs * weights).sum(axis=1)
        y = y[: len(y) * slopes]
        return utility, self.frame.unfold(np.broadcast_to(weights, (len(y), *weights.shape)), y)

    def contrast(self, theta: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        differences = (self.frame.costs(a) - self.frame.costs(b)) * self._signs
        scale = self._scale(theta)
        return differences @ (theta / scale), self._pull(theta, differences) / scale

    @property
    def _signs(self) -> Floats:
        return np.where(self.frame.free, 1.0, -1.0)

    def _scale(self, theta: Floats) -> Floats:
        return self.frame.span @ np.abs(theta) + _TINY


class Targets(Declared):
    """The loss L = Σ θ_j exp((y_j / target_j)²), as U = −log(1 + log(L / Σ θ)).

    Logs keep the order, and keep a design at 27 times its target from overflowing.
    """

    def __init__(
        self, frame: Frame, priors: Sequence[Prior], noise: Fixed | None, targets: Floats
    ) -> None:
        super().__init__(frame, priors, noise)
        self._targets = targets

    def evaluate(self, theta: Floats, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        ratio = np.maximum(y, 0.0) / self._targets[:, None]  # below zero is no worse than zero
        top = (ratio**2).max(axis=1, keepdims=True)
        terms = (theta + _TINY) / (theta + _TINY).sum(axis=0) * np.exp(ratio**2 - top)
        total = terms.sum(axis=1, keepdims=True)
        log_loss = top + np.log(total)
        gradient = np.empty((0, *theta.shape))
        if slopes:
            gradient = -2 * terms / total * ratio / self._targets[:, None] / (1 + log_loss)
        return -np.log1p(log_loss[:, 0]), gradient

    def contrast(self, theta: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        powers = (np.maximum([a, b], 0.0) / self._targets) ** 2
        first, second = np.exp(powers - powers.max(axis=(0, 2), keepdims=True))
        scale = (first + second) @ theta + _TINY
        return (second - first) @ theta / scale, self._pull(theta, second - first) / scale


class Function(Declared):
    """U = function(y (n, m, P or 1), theta), which may be NaN where it is not defined.

    The noise of an answer is that of the parameters, carried through to first order.
    """

    def __init__(
        self,
        frame: Frame,
        priors: Sequence[Prior],
        noise: Fixed | None,
        function: Callable[[Floats, Floats], Floats],
        examples: Floats,
    ) -> None:
        super().__init__(frame, priors, noise)
        self._function = function
        self._spreads = np.array([np.ptp(prior.at(np.array([-1, 1]))) / 2 for prior in priors])
        typical = self.decode(np.random.default_rng(0).standard_normal((16, self.size)))
        values = function(examples[:, :, None], typical)
        values = values[np.isfinite(values).all(axis=1)]
        self._scale = (float(np.median(np.ptp(values, axis=0))) if len(values) else 0.0) or 1.0

    def evaluate(self, theta: Floats, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        utility = self._function(y, theta) / self._scale
        gradient = np.empty((len(y) * slopes, y.shape[1], theta.shape[1]))
        for j, step in enumerate(1e-6 * self.frame.span[: y.shape[1] * slopes]):
            moved = y.copy()
            moved[:, j] += step
            gradient[:, j] = (self._function(moved, theta) / self._scale - utility) / step
        # An outcome that is only imagined may lie where the function is not defined.
        return _defined(utility, -1e3), _defined(gradient, 0.0)

    def contrast(self, theta: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        designs, where = np.unique(np.concatenate([a, b]), axis=0, return_inverse=True)
        first, second = where.reshape(2, -1)

        def lead_at(parameters: Floats) -> Floats:
            values = self._function(designs[:, :, None], parameters) / self._scale
            return values[first] - values[second]

        lead, squares = lead_at(theta), 0.0
        for direction in self.noise.root.T if self.noise else np.diag(self._spreads):
            change = (lead_at(theta + 1e-5 * direction[:, None]) - lead) / 1e-5
            squares = squares + change**2
        return _defined(lead, 0.0), _defined(np.sqrt(squares), 0.0)


def _defined(values: Floats, otherwise: float) -> Floats:
    return np.where(np.isfinite(values), values, otherwise)
