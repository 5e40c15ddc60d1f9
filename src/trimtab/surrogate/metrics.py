"""From a table of results, with gaps, to one warped process for each metric."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import MATERN
from trimtab.surrogate.likelihood import (
    BEND,
    NOISE,
    NOISY,
    WARPED,
    blank_setting,
    kernel_of,
    resolution,
)
from trimtab.surrogate.process import Kernel, Process
from trimtab.surrogate.screening import has_floor, twins
from trimtab.surrogate.selection import choose_settings
from trimtab.surrogate.warps import AffineWarp, FlooredWarp, Warp, standardising_warp

TRAINING_RUNS = 160  # at least this many runs inform the hyper-parameters
_MOST_WORK = 2e7  # runs² × parameters × metrics
_AGREEMENT = 0.02  # twins this close, in units of the fitted noise, rule it out
_FAINT_NOISE = 1e-7  # a variance, relative to the metric's, that is rounding rather than noise


@dataclass(frozen=True)
class Metric:
    """A process for the warped values in `rows`.

    A `smoothed` process does not pass through its runs. The metric is then taken to be `noisy`,
    unless twin runs show that it is merely rough; while there are none, it is `doubtful`.
    """

    warp: Warp
    process: Process
    rows: Ints
    smoothed: bool = False
    noisy: bool = False
    doubtful: bool = False
    constant: bool = False


def no_settings(q: int, d: int) -> Floats:
    """Return the settings of metrics that have never been fitted."""
    return np.full((q, len(blank_setting(d, MATERN))), np.nan)


def fit_settings(
    inputs: Inputs, x: Floats, y: Floats, errors: Floats, previous: Floats, turns: range
) -> Floats:
    """Return a setting for each column of y (n, q): NaN if it is constant or empty.

    Hyper-parameters are fitted to the leading rows, which must include each column's extremes.
    """
    d, q = x.shape[1], y.shape[1]
    affordable = int(np.sqrt(_MOST_WORK / (d * q)))
    most = max(TRAINING_RUNS, min(TRAINING_RUNS + 4 * d, affordable))
    groups = defaultdict(list)
    for j, column in enumerate(y.T):
        rows = np.flatnonzero(~np.isnan(column))[:most]
        if len(rows) and np.ptp(column[rows]) > 0:
            groups[rows.tobytes(), bool(np.isnan(previous[j, 0]))].append(j)
    settings = no_settings(q, d)
    for (key, cold), columns in groups.items():
        rows = np.frombuffer(key, np.intp)
        spread = np.array([_filled(errors[rows, j]) for j in columns])
        last = None if cold else previous[columns]
        settings[columns] = choose_settings(
            inputs, x[rows], y.T[columns][:, rows], spread, last, turns
        )
    return settings


def condition(inputs: Inputs, x: Floats, y: Floats, errors: Floats, setting: Floats) -> Metric:
    """Return the model of one metric, y (n,), under a setting from `fit_settings`."""
    rows = np.flatnonzero(~np.isnan(y))
    if np.isnan(setting[0]):
        return _featureless(inputs, x, y, rows)
    y, errors = y[rows], _filled(errors[rows])
    warp = standardising_warp(y, setting[BEND] * setting[WARPED])
    z = warp.forward(y)
    noise, variance = np.full(len(y), np.exp(setting[NOISE]) * setting[NOISY]), 0.0
    if errors.any():
        variance = np.ptp(z) ** 2 / np.exp(setting[NOISE])
        # As in the likelihood, extreme values take the slope a little way inside.
        low, high = y.min(), y.max()
        inner = np.clip(y, low + resolution(y - low), high - resolution(high - y))
        noise = (errors / warp.inverse_slope(warp.forward(inner))) ** 2 / variance
    process = Process(kernel_of(setting, inputs), x[rows], z, noise, variance)
    smoothed = noisy = bool(errors.any() or noise[0] > _FAINT_NOISE)
    doubtful = False
    if smoothed and not errors.any():
        first, second = twins(x[rows])
        differences = z[first] - z[second]
        doubtful = not len(differences)
        noisy = doubtful or bool(np.mean(differences**2) > _AGREEMENT**2 * process.noise_variance)
    shown = FlooredWarp(warp, y.min()) if has_floor(y) else warp
    return Metric(shown, process, rows, smoothed, noisy, doubtful)


def _filled(errors: Floats) -> Floats:
    """Give runs that report no standard error the median of those that do."""
    missing = np.isnan(errors)
    if missing.all():
        return np.zeros(len(errors))
    return np.where(missing, np.median(errors[~missing]), errors)


def _featureless(inputs: Inputs, x: Floats, y: Floats, rows: Ints) -> Metric:
    """Model a metric that has shown one value or none: flat, with doubt away from the runs."""
    d, n = x.shape[1], len(rows)
    kernel = Kernel(inputs, MATERN, np.full(d, 3 / max(d, 1)), shape=0.0)
    seen = x[rows] if n else np.full((1, d), -9.0)  # a run so far away that it says nothing
    zeros = np.zeros(len(seen))
    process = Process(kernel, seen, zeros, zeros, variance=1 / len(seen) ** 2)
    return Metric(standardising_warp(y[rows]) if n else AffineWarp(), process, rows, constant=n > 0)
