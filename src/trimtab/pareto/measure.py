"""Weights over costs, as numbers.

A weight is a sum of terms. A term is a product of one `Factor` per objective, perhaps times a
`joint` function of all of them. A factor is a sum of `Piece`s, whose integrals have closed forms.
Costs are scaled so that the front runs from 0 to 1 in each objective.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from math import inf, log, sqrt
from typing import Self

import numpy as np

from trimtab.arrays import Floats
from trimtab.normal import LOG_ROOT_2PI, log_between

DEPTH = 25.0  # a weight is negligible once it has fallen by this many factors of e
MARGIN = 0.1  # the reference point lies this far past the nadir
BEYOND = 0.5  # how far past the ideal a joint weight is followed, where it is open
_REMOTE = 30.0  # standard deviations


@dataclass(frozen=True)
class Piece:
    """exp(height − rate (y − centre) − precision (y − centre)² / 2) on [low, high), else zero.

    At most one of rate and precision is not zero.
    """

    low: float = -inf
    high: float = inf
    height: float = 0.0
    centre: float = 0.0
    rate: float = 0.0
    precision: float = 0.0

    def __mul__(self, other: "Piece") -> "Piece":
        rate, precision = self.rate + other.rate, self.precision + other.precision
        centre = self.centre if self.rate else other.centre
        if precision:  # an exponential only shifts a Gaussian
            pull = self.precision * self.centre + other.precision * other.centre
            centre, rate = (pull - rate) / precision, 0.0
        low, high = max(self.low, other.low), min(self.high, other.high)
        height = self.exponent(centre) + other.exponent(centre)
        product = Piece(low, high, float(height), centre, rate, precision)
        return product._resolvable() if precision and low < high else product

    def _resolvable(self) -> "Piece":
        """Replace a sliver or a remote tail of a Gaussian by a like shape that rounding spares."""
        std, edge = self.precision**-0.5, min(max(self.centre, self.low), self.high)
        level = max(float(self.exponent(edge)), -1e6)
        if self.high - self.low < 1e-5 * std:
            return Piece(self.low, self.high, level)
        away = min(max((self.centre - edge) / std, -_REMOTE), _REMOTE)
        return replace(self, centre=edge + away * std, height=level + away**2 / 2)

    def exponent(self, y: Floats | float) -> Floats | float:
        away = y - self.centre
        return self.height - away * (self.rate + 0.5 * self.precision * away)

    def log_mass(self, low: Floats, high: Floats) -> Floats:
        low = np.minimum(np.maximum(low, self.low), self.high)
        high = np.maximum(np.minimum(high, self.high), low)
        if self.precision:
            root = sqrt(self.precision)
            share = log_between((low - self.centre) * root, (high - self.centre) * root)
            return self.height + LOG_ROOT_2PI - log(root) + share
        with np.errstate(divide="ignore"):
            if not self.rate:
                return self.height + np.log(high - low)
            return self.exponent(low) + np.log(-np.expm1(self.rate * (low - high)) / self.rate)

    def extent(self, depth: float) -> tuple[float, float]:
        """Return the interval outside which a Gaussian is below exp(−depth) times its peak."""
        if not self.precision:
            return self.low, self.high
        peak = min(max(self.centre, self.low), self.high)
        reach = sqrt((peak - self.centre) ** 2 + 2 * depth / self.precision)
        return max(self.low, self.centre - reach), min(self.high, self.centre + reach)


@dataclass(frozen=True)
class Factor:
    """A weight over one objective.

    >>> narrow = Factor.of(Piece(0, 2)) * Factor.of(Piece(1, 5, height=np.log(3)))
    >>> print(np.exp(narrow.log_mass(np.zeros(1), np.full(1, 1.5))).round(6))
    [1.5]
    """

    pieces: tuple[Piece, ...]

    @classmethod
    def of(cls, *pieces: Piece) -> Self:
        return cls(tuple(piece for piece in pieces if piece.low < piece.high))

    def __mul__(self, other: "Factor") -> "Factor":
        return Factor.of(*(a * b for a in self.pieces for b in other.pieces))

    def log_density(self, y: Floats) -> Floats:
        parts = (np.where((p.low <= y) & (y <= p.high), p.exponent(y), -inf) for p in self.pieces)
        return reduce(np.logaddexp, parts)

    def log_mass(self, low: Floats, high: Floats) -> Floats:
        return reduce(np.logaddexp, (piece.log_mass(low, high) for piece in self.pieces))

    def extent(self, depth: float = inf) -> tuple[float, float]:
        lows, highs = zip(*(piece.extent(depth) for piece in self.pieces), strict=True)
        return min(lows), max(highs)

    @property
    def start(self) -> float:
        """Where the weight begins or, if it has no beginning, where its mass is counted from."""
        low, high = self.extent(DEPTH)
        return low if low > -inf else min(0.0, high - MARGIN)

    def breaks(self) -> list[float]:
        """Return where the density jumps or bends; it is gentle between them."""
        ends = [end for piece in self.pieces for end in (piece.low, piece.high)]
        bells = [piece for piece in self.pieces if piece.precision]
        return ends + [p.centre + k / sqrt(p.precision) for p in bells for k in (-4, -2, 0, 2, 4)]

    def scaled(self, log_scale: float) -> "Factor":
        return Factor(tuple(replace(p, height=p.height + log_scale) for p in self.pieces))

    @property
    def rate(self) -> float:
        """How fast the weight falls, where it is exponential."""
        return max(piece.rate for piece in self.pieces)

    def quantile(self, low: Floats, share: Floats) -> Floats:
        """Return the costs that have that share of the weight past `low` beyond them."""
        start, end = self.extent(DEPTH)
        start = max(start, min(low.min(), end))
        if self.rate:
            end = min(end, max(start, low.max()) + DEPTH / self.rate)
        grid = np.unique(np.clip([*np.linspace(start, end, 257), *self.breaks()], start, end))
        beyond = self.log_mass(grid, np.array(end))
        beyond = np.exp(beyond - max(beyond[0], -1e300))
        return np.interp(np.interp(low, grid, beyond) * share, beyond[::-1], grid[::-1])


@dataclass(frozen=True)
class Bell:
    """A correlated Gaussian over some of the objectives."""

    columns: list[int]
    mean: Floats
    root: Floats  # lower triangular; the covariance is root @ root.T


@dataclass(frozen=True)
class Term:
    """exp(log_scale + joint(y)) times the product of the factors; y is (n, m)."""

    factors: tuple[Factor, ...]
    joint: Callable[[Floats], Floats] | None = None
    log_scale: float = 0.0
    stated: tuple[int, ...] = ()  # the objectives of which something was said
    bell: Bell | None = None  # where `joint` puts its weight, if that is known: a guide to sampling

    def log_density(self, y: Floats) -> Floats:
        return self.log_product(y) + self.log_joint(y)

    def log_product(self, y: Floats) -> Floats:
        parts = [factor.log_density(y[:, j]) for j, factor in enumerate(self.factors)]
        return self.log_scale + np.sum(parts, axis=0)

    def log_joint(self, y: Floats) -> Floats:
        """Return the joint part. A user's function is called only inside the bounds they gave."""
        if self.joint is None:
            return np.zeros(len(y))
        inside, total = np.ones(len(y), dtype=bool), np.full(len(y), -inf)
        for factor, column in zip(self.factors, y.T, strict=True):
            low, high = factor.extent()
            inside &= (low <= column) & (column <= high)
        if inside.any():
            total[inside] = self.joint(y[inside])
        return total
