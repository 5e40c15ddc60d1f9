"""Expected improvement under utility uncertainty (Astudillo and Frazier 2020).

Each draw of the utility is paired with one Latin-hypercube draw of the objectives, and improves on
its own best run so far. Improvements count by their square roots: under a plain mean, a few
implausible utilities with much to gain would take most of the runs.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from trimtab.arrays import Floats
from trimtab.criteria.feasibility import log_within
from trimtab.preference.group import Belief
from trimtab.surrogate.warps import Warp

DRAWS = 512
_SOFTNESS = 1e-8  # of max(·, 0), which leaves a slope where no draw improves
_SMALL = 1e-3  # improvements below this count in proportion, larger ones by their root
_BATCH = 32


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
        self._belief, self._warps = belief.first(DRAWS), warps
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
        parts = [
            self._improvement(mean[start : start + _BATCH], std[start : start + _BATCH], gradient)
            for start in range(0, len(mean), _BATCH)
        ]
        log_gain, by_mean, by_std = map(np.concatenate, zip(*parts, strict=True))
        if len(limited := self._limited):
            within = log_within(mean[:, limited], std[:, limited], *self._limits)
            log_gain += within[0].sum(axis=1)
            if gradient:
                by_mean[:, limited] += within[1]
                by_std[:, limited] += within[2]
        return (log_gain, by_mean, by_std) if gradient else (log_gain, None, None)

    def _improvement(self, mean: Floats, std: Floats, gradient: bool) -> tuple[Floats, ...]:
        drawn = mean[:, :, None] + std[:, :, None] * self._draws
        z = drawn
        if len(self._limited):  # what falls beyond a limit is counted at the limit
            z = drawn.copy()
            z[:, self._limited] = np.clip(z[:, self._limited], *self._limits[:, :, None])
        y = np.stack([warp.inverse(z[:, j]) for j, warp in enumerate(self._warps)], axis=1)
        utility, slopes = self._belief.evaluate(y, gradient)
        lead = utility - self._bar
        root = np.sqrt(lead * lead + _SOFTNESS**2)
        soft = np.where(lead > 0, (lead + root) / 2, _SOFTNESS**2 / 2 / (root + np.abs(lead)))
        raised = np.sqrt(soft + _SMALL)
        total = (soft / (raised + np.sqrt(_SMALL))).sum(axis=1)  # √(soft + small) − √small
        log_gain = np.log(total / soft.shape[1])
        if not gradient:
            return log_gain, mean[:0], mean[:0]
        stretch = np.stack([w.inverse_slope(z[:, j]) for j, w in enumerate(self._warps)], axis=1)
        slopes = (
            slopes * stretch * (z == drawn) * (soft / (2 * root * raised * total[:, None]))[:, None]
        )
        return log_gain, slopes.sum(axis=2), (slopes * self._draws).sum(axis=2)
