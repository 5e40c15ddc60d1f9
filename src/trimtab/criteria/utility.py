"""Expected improvement under utility uncertainty (Astudillo and Frazier 2020).

Each draw of the utility is paired with one Latin-hypercube draw of the objectives, and improves on
its own best run so far. Improvements count by their square roots: under a plain mean, a few
implausible utilities with much to gain would take most of the runs.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from trimtab.arrays import Floats
from trimtab.criteria.feasibility import log_within
from trimtab.jit import kernel
from trimtab.preference.group import Belief
from trimtab.surrogate.warps import Warp

_SOFTNESS = 1e-8  # of max(·, 0), which leaves a slope where no draw improves
_SMALL = 1e-3  # improvements below this count in proportion, larger ones by their root
_CELLS = 2**15  # outcomes drawn at a time, to stay in the processor's cache


class UtilityGain:
    """A gain on the latent mean and deviation (n, m). `lower` and `upper` limit the objectives."""

    def __init__(
        self,
        belief: Belief,
        incumbents: Floats,
        warps: Sequence[Warp],
        lower: Floats,
        upper: Floats,
        rng: np.random.Generator,
    ) -> None:
        self._belief, self._warps = belief, warps
        contenders = incumbents[self._belief.shortlist(incumbents, 500)]
        self._bar = self._belief.utilities(contenders).max(axis=0)
        levels = ndtri((np.arange(len(self._belief)) + 0.5) / len(self._belief))
        self._draws = rng.permuted(np.tile(levels, (len(warps), 1)), axis=1)
        self._limited = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
        self._limits = np.array(
            [warp.forward(np.array(ends)) for warp, *ends in zip(warps, lower, upper, strict=True)]
        )[self._limited].T

    def __call__(
        self, mean: Floats, std: Floats, gradient: bool
    ) -> tuple[Floats, Floats | None, Floats | None]:
        log_gain, slopes = np.empty(len(mean)), np.zeros((len(mean), 2, mean.shape[1]))
        size = max(_CELLS // self._draws.size, 1)
        for start in range(0, len(mean), size):
            rows = slice(start, start + size)
            utility, by_latent = self._utilities(mean[rows], std[rows], gradient)
            _average(utility, self._bar, by_latent, self._draws, log_gain[rows], slopes[rows])
        by_mean, by_std = slopes[:, 0], slopes[:, 1]
        if len(limited := self._limited):
            within = log_within(mean[:, limited], std[:, limited], *self._limits)
            log_gain += within[0].sum(axis=1)
            if gradient:
                by_mean[:, limited] += within[1]
                by_std[:, limited] += within[2]
        return (log_gain, by_mean, by_std) if gradient else (log_gain, None, None)

    def _utilities(self, mean: Floats, std: Floats, gradient: bool) -> tuple[Floats, Floats]:
        """Return each draw's utility (n, P) and, if asked, its slopes by the latents (n, m, P)."""
        z = std[:, :, None] * self._draws
        z += mean[:, :, None]
        if len(limited := self._limited):  # what falls beyond a limit is counted at the limit
            clipped = np.clip(z[:, limited], *self._limits[:, :, None])
            inside, z[:, limited] = clipped == z[:, limited], clipped
        y = np.empty(z.shape)
        for j, warp in enumerate(self._warps):
            y[:, j] = warp.inverse(z[:, j])
        utility, slopes = self._belief.evaluate(y, gradient)
        slopes = np.array(slopes, order="C")
        if gradient:
            for j, warp in enumerate(self._warps):
                slopes[:, j] *= warp.inverse_slope(z[:, j])
            if len(limited):
                slopes[:, limited] *= inside
        return np.ascontiguousarray(utility), slopes


@kernel(fast=True)
def _average(
    utility: Floats, bar: Floats, by_latent: Floats, draws: Floats, log_gain: Floats, slopes: Floats
) -> None:
    """Write the log mean improvement over `bar`, and its slopes in mean and std (n, 2, m)."""
    by_utility = np.empty(len(bar))
    for i in range(len(utility)):
        total, own = 0.0, utility[i]
        for p in range(len(bar)):
            lead = own[p] - bar[p]
            root = math.sqrt(lead * lead + _SOFTNESS**2)
            soft = max(lead, 0.0) + _SOFTNESS**2 / 2 / (root + abs(lead))
            raised = math.sqrt(soft + _SMALL)
            total += soft / (raised + math.sqrt(_SMALL))  # √(soft + small) − √small
            by_utility[p] = soft / (2 * root * raised)
        log_gain[i] = math.log(total / len(bar))
        for j in range(len(draws) if len(by_latent) else 0):
            by_mean, by_std, slope, draw = 0.0, 0.0, by_latent[i, j], draws[j]
            for p in range(len(bar)):
                by_mean += by_utility[p] * slope[p]
                by_std += by_utility[p] * slope[p] * draw[p]
            slopes[i, 0, j], slopes[i, 1, j] = by_mean / total, by_std / total
