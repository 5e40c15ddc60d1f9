"""How one objective's cost relates to its Gaussian process, and its weight cut into cells.

A design reaches the cost y, and keeps the objective's own limits, exactly when the process's latent
value lies between two ends. That one rule covers output warps, targets and limits.
"""

from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from trimtab.arrays import Floats
from trimtab.pareto.measure import DEPTH, Factor

_BEYOND = np.array([0.5, 1.0, 2.0, 4.0, 8.0])  # latent steps past the best cost that still count
_NODES = np.array([0.5 - 0.05**0.5, 0.5 + 0.05**0.5])  # Lobatto's
_TILT, _BEND = 0.75, 0.3  # the most that a cell's relative density may tilt and bend


class Warp(Protocol):
    """An increasing map from outcomes to latent values."""

    @property
    def affine(self) -> bool: ...
    def forward(self, y: Floats, /) -> Floats: ...
    def inverse(self, z: Floats, /) -> Floats: ...


@dataclass(frozen=True)
class Axis:
    """The scaled cost y stands for the outcome origin + span · y, or for ± that if folded."""

    warp: Warp
    origin: float = 0.0
    span: float = 1.0
    lower: float = -inf  # limits on the outcome
    upper: float = inf
    folded: bool = False

    @property
    def two_sided(self) -> bool:
        return self.folded or self.lower > -inf

    def ends(self, y: Floats) -> Floats:
        """Return the upper latent end at each cost and, if there is one, the lower: (1 or 2, n)."""
        cost = self.origin + self.span * y
        sides = [cost]
        if self.two_sided:
            sides.append(-cost if self.folded else np.full_like(cost, self.lower))
        outcomes = np.minimum(np.maximum(sides, self.lower), self.upper)
        return self.warp.forward(outcomes.ravel()).reshape(outcomes.shape)

    def knots(self, factor: Factor, levels: Floats) -> Floats:
        """Return sorted costs that cover the weight and include the levels and every kink."""
        low, high = factor.extent(DEPTH)
        best = self.warp.forward(np.array([self.origin + self.span * min(high, 0.0)]))[0]
        latent = best - _BEYOND * (10 if self.warp.affine else 1)
        floor = self._scaled(self.warp.inverse(latent[-1:]))[0]
        floor = -self.origin / self.span if self.folded else min(floor, min(high, 0.0) - 0.1)
        low = max(low, floor)
        outcomes = np.array([self.lower, self.upper])
        if not self.warp.affine:
            grid = np.concatenate([latent, np.arange(-4, 4.1, 0.5)])
            outcomes = np.concatenate([outcomes, self.warp.inverse(grid)])
        kinks = self._scaled(np.abs(outcomes) if self.folded else outcomes)
        knots = np.concatenate([[low, high], levels, factor.breaks(), kinks])
        return np.unique(np.minimum(np.maximum(knots, low), high))

    def cells(self, factor: Factor, levels: Floats) -> "Cells":
        """Cut the weight into cells so small that its latent density is a parabola in each."""
        knots = self.knots(factor, levels)
        if self.warp.affine and not any(p.rate or p.precision for p in factor.pieces):
            ends = self.ends(knots)
            level = np.zeros((2, len(ends), len(knots) - 1))
            return Cells(knots, ends, factor.log_mass(knots[:-1], knots[1:]), *level)
        for _ in range(5):
            cells = self._fit(factor, knots)
            excess = np.maximum(np.abs(cells.tilt) / _TILT, np.sqrt(np.abs(cells.bend) / _BEND))
            parts = np.clip(np.ceil(excess.max(axis=0)), 1, 8).astype(int)
            if parts.max() == 1 or parts.sum() > len(levels) + 400:
                break
            edges = np.concatenate([[0], np.cumsum(parts)])
            knots = np.interp(np.arange(edges[-1] + 1), edges, knots)
        rough = np.abs(cells.tilt) / 2 + np.abs(cells.bend) / 6 > 1  # would dip below zero
        cells.tilt[rough] = cells.bend[rough] = 0.0
        return cells

    def _fit(self, factor: Factor, knots: Floats) -> "Cells":
        """Pass a cubic through the cumulative weight at each cell's ends and two inner nodes."""
        inner = knots[:-1] + _NODES[:, None] * np.diff(knots)
        latent = self.ends(np.concatenate([knots, *inner]))
        ends, middle = latent[:, : len(knots)], latent[:, len(knots) :].reshape(-1, *inner.shape)
        log_mass = factor.log_mass(knots[:-1], np.vstack([inner, knots[1:]]))
        with np.errstate(all="ignore"):
            t = (middle - ends[:, None, :-1]) / np.diff(ends)[:, None]
            # The cumulative share is t + t (t − 1) (tilt / 2 + bend (t − ½) / 3).
            rest = (np.exp(log_mass[:2] - log_mass[2]) - t) / (t * (t - 1))
            bend = 3 * (rest[:, 1] - rest[:, 0]) / (t[:, 1] - t[:, 0])
            tilt = 2 * (rest[:, 0] - bend * (t[:, 0] - 0.5) / 3)
        shaped = np.isfinite(tilt) & np.isfinite(bend) & (np.abs(np.diff(ends)) > 1e-10)
        return Cells(knots, ends, log_mass[2], np.where(shaped, tilt, 0), np.where(shaped, bend, 0))

    def _scaled(self, cost: Floats) -> Floats:
        return (cost - self.origin) / self.span


@dataclass(frozen=True)
class Cells:
    """A weight over one objective, as the process sees it.

    As t goes from 0 to 1, evenly in one side's latent end, a cell's mass has the density
    1 + tilt (t − ½) + bend ((t − ½)² − 1/12).
    """

    knots: Floats  # (k + 1,) scaled costs
    ends: Floats  # (sides, k + 1)
    log_mass: Floats  # (k,)
    tilt: Floats  # (sides, k)
    bend: Floats
