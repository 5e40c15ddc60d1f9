"""The criterion that the next run maximises: gain × P(feasible) × P(no crash), in logs."""

from typing import NamedTuple

import numpy as np

from trimtab.arrays import Floats, Mask
from trimtab.criteria.feasibility import log_within
from trimtab.criteria.improvement import Gain, under_noise
from trimtab.jit import kernel
from trimtab.strategies.models import Models

# Nothing is learnt about the metrics where runs crash, so their promise there never fades. The
# chance of finishing is raised to this power to keep the search from chasing it.
_CAUTION = 3.0


class Aim(NamedTuple):
    """What counts as gain, and designs near which to look for it."""

    gain: Gain | None
    seeds: Floats
    #: A quick estimate of the gain.
    sketch: Gain | None = None
    #: Taken off the log gain for each parameter on a bound. Doubt is greatest there, which draws
    #: the search, but a run there informs only half a neighbourhood.
    bounds_cost: float = 0.0


class Acquisition:
    """A gain takes care of limits on objectives. With no gain, only feasibility counts."""

    def __init__(self, models: Models, gain: Gain | None, bounds_cost: float = 0.0) -> None:
        self._m = len(models.problem.objectives)
        objectives = models.fit.metrics[: self._m]
        noise = np.sqrt([each.process.noise_variance * each.smoothed for each in objectives])
        if gain is not None and noise.any():
            gain = under_noise(gain, noise)
        self._processes, self._gain = models.processes, gain
        lower, upper, blur = models.limits
        limited = np.isfinite(lower) | np.isfinite(upper)
        limited[: self._m] &= gain is None
        self._columns = columns = np.flatnonzero(limited)
        self._lower, self._upper, self._blur = lower[columns], upper[columns], blur[columns]
        self.constrained = len(columns) > 0
        self._bounds_cost, self._ordered = bounds_cost, ~models.problem.space.categorical
        self._power = np.where(columns < len(models.warps), 1.0, _CAUTION)

    def values(self, x: Floats, blur: float) -> Floats:
        value = self._score(*self._processes.predict(x), blur, gradient=False)[0]
        if self._bounds_cost:
            _charge_bounds(x, self._ordered, self._bounds_cost, value, np.zeros(x.shape))
        return value

    def slopes(self, x: Floats, blur: float) -> tuple[Floats, Floats]:
        mean, std, mean_slope, std_slope = self._processes.slopes(x)
        value, by_mean, by_std = self._score(mean, std, blur, gradient=True)
        slope = (by_mean[:, None] @ mean_slope + by_std[:, None] @ std_slope)[:, 0]
        if self._bounds_cost:
            _charge_bounds(x, self._ordered, self._bounds_cost, value, slope)
        return value, slope

    def _score(
        self, mean: Floats, std: Floats, blur: float, gradient: bool
    ) -> tuple[Floats, Floats, Floats]:
        m, columns = self._m, self._columns
        value, by_mean, by_std = np.zeros(len(mean)), np.zeros(mean.shape), np.zeros(mean.shape)
        if self._gain is not None:
            objectives = np.ascontiguousarray(mean[:, :m]), np.ascontiguousarray(std[:, :m])
            value, *derivatives = self._gain(*objectives, gradient)
            if gradient:
                by_mean[:, :m], by_std[:, :m] = derivatives
        if len(columns):
            own = std[:, columns]
            blurred = np.sqrt(own**2 + (self._blur + blur**2))
            log_p, d_mean, d_std = log_within(mean[:, columns], blurred, self._lower, self._upper)
            value = value + log_p @ self._power
            by_mean[:, columns] = d_mean * self._power
            by_std[:, columns] = d_std * self._power * own / blurred
        return value, by_mean, by_std


@kernel
def _charge_bounds(x: Floats, ordered: Mask, cost: float, value: Floats, slope: Floats) -> None:
    """Take cost · Σ (2x − 1)⁴, over ordered parameters, off the values and their slopes."""
    for i in range(len(x)):
        for j in range(len(ordered)):
            if ordered[j]:
                off = 2 * x[i, j] - 1
                value[i] -= cost * off**4
                slope[i, j] -= 8 * cost * off**3
