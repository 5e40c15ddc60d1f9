"""Particles on the undominated region, for Feliot, Bect and Vazquez's estimate of EWHI.

With P_x(y) the chance that the design x reaches the costs y, ρ(x) = ∫ ω(y) P_x(y) dy over that
region. For probe designs x_1..x_K, the density of particles with the least summed variance is
proportional to ω(y) √(Σ_i P_i(y)²). Any positive stand-in for the P_i leaves the estimate unbiased,
so here they are step functions, which can be sampled and integrated exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from scipy.special import log_ndtr

from trimtab import smc
from trimtab.arrays import Floats, Ints
from trimtab.criteria.axis import Axis
from trimtab.normal import log_between
from trimtab.pareto.boxes import Boxes, Region
from trimtab.pareto.measure import Term

_BLUR = 0.03  # added to each latent std, so that designs better than the probes are covered too
_STEPS = 32
_PILOT_DRAWS, _PROBES = 16, 48  # draws that rank each probe; most probes kept
_PULL = 2.5  # half the draws crowd towards the probe, where a dense front leaves the only room


@dataclass(frozen=True)
class Mixture:
    """The density Σ_i exp(log_mass_i) ∏_j q_ij(y_j), with q_ij ∝ ω_j P_ij constant in each cell."""

    knots: list[Floats]  # per objective, (k + 1,)
    log_weight: list[Floats]  # (k,) the mean of ω_j in each cell
    below: list[Floats]  # (k + 1, K) the share of q_ij below each knot
    log_chance: list[Floats]  # (k, K) P_ij at each cell's upper end
    log_mass: Floats  # (K,)
    log_feasible: Floats  # (K,)

    @classmethod
    def of(
        cls, axes: Sequence[Axis], term: Term, mean: Floats, std: Floats, log_feasible: Floats
    ) -> "Mixture":
        mixture = cls([], [], [], [], log_feasible.copy(), log_feasible)
        for j, (axis, factor) in enumerate(zip(axes, term.factors, strict=True)):
            shares = np.linspace(0, 1, _STEPS + 1)
            steps = [
                factor.quantile(np.array([factor.start]), shares),
                -(0.5 ** np.arange(6)),
                shares,
            ]
            knots = axis.knots(factor, np.concatenate(steps))
            z = (axis.ends(knots[1:])[..., None] - mean[:, j]) / np.hypot(std[:, j], _BLUR)
            log_chance = log_between(z[1], z[0]) if axis.two_sided else log_ndtr(z[0])
            log_cell = factor.log_mass(knots[:-1], knots[1:])
            logs = np.maximum(log_chance + log_cell[:, None], -1e300)
            below = np.cumsum(np.exp(logs - logs.max(axis=0)), axis=0)
            mixture.log_mass[:] += logs.max(axis=0) + np.log(below[-1])
            mixture.knots.append(knots)
            mixture.log_weight.append(log_cell - np.log(np.diff(knots)))
            mixture.below.append(np.vstack([np.zeros(len(mean)), below / below[-1]]))
            mixture.log_chance.append(log_chance)
        return mixture

    def best(self, term: Term, region: Region, rng: np.random.Generator) -> "Mixture":
        """Keep the probes that promise most."""
        probes = np.repeat(np.arange(len(self.log_mass)), _PILOT_DRAWS)
        y, log_weights = self.draw(probes, region, rng)
        if term.joint is not None:
            log_weights += term.log_joint(y)
        promise = log_weights.reshape(-1, _PILOT_DRAWS).max(axis=1)
        kept = np.argsort(-promise, kind="stable")[: min(12 * len(self.knots), _PROBES)]
        return replace(
            self,
            below=[np.ascontiguousarray(each[:, kept]) for each in self.below],
            log_chance=[np.ascontiguousarray(each[:, kept]) for each in self.log_chance],
            log_mass=self.log_mass[kept],
            log_feasible=self.log_feasible[kept],
        )

    def draw(self, probes: Ints, region: Region, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return an undominated point of each probe's density, and its log importance weight.

        One coordinate is drawn last, below the ceiling that the others leave it.
        """
        n, m = len(probes), len(self.knots)
        rows, last = np.arange(n), rng.integers(m, size=n)
        shares = (1 - rng.random((m, n))) ** np.where(rows % 2, _PULL, 1.0)
        shares[last, rows] = 1.0
        pulled = (1 / _PULL - 1) * np.log(shares).sum(axis=0) - (m - 1) * np.log(_PULL)
        log_weights = self.log_mass[probes] - np.logaddexp(0.0, pulled) + np.log(2)
        y = np.column_stack([self._quantile(j, probes, shares[j]) for j in range(m)])
        ceiling = region.ceiling(y, last)
        for j in range(m):
            now = np.flatnonzero(last == j)
            cell, part = self._place(j, ceiling[now])
            low, high = self.below[j][cell, probes[now]], self.below[j][cell + 1, probes[now]]
            room = low + part * (high - low)
            y[now, j] = self._quantile(j, probes[now], room * rng.random(len(now)))
            with np.errstate(divide="ignore"):
                log_weights[now] += np.log(room)
        return y, log_weights

    def log_densities(self, y: Floats) -> tuple[Floats, Floats]:
        """Return the logarithms of the mixture's density and of √(Σ_i P_i²)."""
        log_weight, log_chance = np.zeros(len(y)), np.tile(self.log_feasible, (len(y), 1))
        for j, knots in enumerate(self.knots):
            cell = self._place(j, y[:, j])[0]
            inside = (knots[0] <= y[:, j]) & (y[:, j] <= knots[-1])
            log_weight += np.where(inside, self.log_weight[j][cell], -inf)
            log_chance += self.log_chance[j][cell]
        top = log_chance.max(axis=1)
        chance = np.exp(np.fmax(log_chance - np.maximum(top, -1e300)[:, None], -300.0))
        return (
            log_weight + top + np.log(chance.sum(axis=1)),
            top + 0.5 * np.log((chance * chance).sum(axis=1)),
        )

    def log_box_mass(self, boxes: Boxes) -> Floats:
        """Return the logarithm of the mixture's mass in each box."""
        below = []
        for j, levels in enumerate(boxes.levels.T):
            cell, part = self._place(j, levels)
            low, high = self.below[j][cell], self.below[j][cell + 1]
            below.append(low + part[:, None] * (high - low))
        top, total = self.log_mass.max(), np.empty(len(boxes.low))
        for start in range(0, len(total), 512):
            rows = slice(start, start + 512)
            shares = np.ones((len(total[rows]), len(self.log_mass)))
            for table, low, high in zip(below, boxes.low[rows].T, boxes.high[rows].T, strict=True):
                shares *= table.take(high, axis=0) - table.take(low, axis=0)
            total[rows] = shares @ np.exp(self.log_mass - top)
        return top + np.log(np.maximum(total, 1e-300))

    def _place(self, j: int, y: Floats) -> tuple[Ints, Floats]:
        knots = self.knots[j]
        position = np.interp(y, knots, np.arange(len(knots)))
        cell = np.minimum(position.astype(int), len(knots) - 2)
        return cell, position - cell

    def _quantile(self, j: int, probes: Ints, shares: Floats) -> Floats:
        # The probes' distribution functions are laid end to end, to be inverted in one call.
        # None starts at zero, where steps can be so small that their slopes overflow.
        count = len(self.log_mass)
        laid = (self.below[j] + 2 * np.arange(1, count + 1)).T.ravel()
        return np.interp(2 * (probes + 1) + shares, laid, np.tile(self.knots[j], count))


def sample(
    mixture: Mixture, term: Term, region: Region, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats] | None:
    """Return points and log weights w such that Σ w f(y) estimates ∫ f over the region.

    That holds for any f that is zero wherever the weight is. None means that no such place is left.
    """

    def path(points: Floats) -> tuple[Floats, Floats]:
        start, log_reach = mixture.log_densities(points)
        end = term.log_density(points) + log_reach
        inside = (start > -inf) & (end > -inf) & region.contains(points)
        return np.where(inside, start, -inf), np.where(inside, end, -inf)

    size = len(mixture.log_mass)
    # With more objectives less is dominated, so that more of the draws count.
    draws = count * (6 if len(mixture.knots) < 8 else 3)
    each = 2 * -(-draws // (2 * size))  # half of them pulled
    y, log_weights = mixture.draw(np.repeat(np.arange(size), each), region, rng)
    start, end = path(y)
    alive = (end > -inf) & (log_weights > -1e200)
    if not alive.any():
        return None
    y, log_weights, end, rise = y[alive], log_weights[alive], end[alive], end[alive] - start[alive]
    # One reweighting is the whole sampler if it leaves enough particles; else it goes by stages.
    direct = smc.effective_size(log_weights + rise) > count / 8
    log_weights = log_weights + direct * rise - np.log(each)
    chosen = smc.resample(smc.normalised(log_weights), count, rng)
    cloud, end = smc.Cloud.even(y[chosen], smc.log_sum(log_weights)), end[chosen]
    if not direct:
        cloud = smc.temper(cloud, path, rng, moves=3)
        end = path(cloud.points)[1]
    kept = end > -inf
    log_weights = cloud.log_mass + cloud.log_weights - smc.log_sum(cloud.log_weights)
    return (cloud.points[kept], log_weights[kept] - end[kept]) if kept.any() else None
