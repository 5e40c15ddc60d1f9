"""Runs that test the surrogates, where following them would be a mistake."""

import numpy as np

from trimtab.arrays import Floats
from trimtab.search.domain import Taken, allowed
from trimtab.search.start import farthest
from trimtab.strategies.models import Models
from trimtab.surrogate.likelihood import NOISY
from trimtab.surrogate.screening import TWIN, twins

_NEGLIGIBLE, _CRASH_COST = 1e-5, 0.02  # in units of a metric's spread
_CROWDED = 1e-3  # in the unit cube: two runs this close teach no more than one
_SAFE = 0.6  # the least chance of finishing for a run that only looks around


def noise_check(models: Models, taken: Taken, flying: Floats) -> Floats:
    """Return a twin of a good run if two fits in a row suspect noise; otherwise no row.

    Only a repeat tells noise from roughness, and the answer decides whether the user is shown the
    best result or the best posterior mean. A study needs it once.
    """
    fit, space = models.fit, models.problem.space
    twice = [metric.doubtful for metric in fit.metrics] & (fit.memory.settings[:, NOISY] > 0)
    suspected = np.flatnonzero(twice[: len(models.problem.objectives)])
    both = np.concatenate([fit.x, flying])
    if not len(suspected) or len(twins(both)[0]):
        return fit.x[:0]
    x = fit.x[np.argsort(models.problem.costs(fit.outcomes)[:, suspected[0]])]
    x = x[allowed(space, x) & (np.abs(x - 0.5) <= 0.5).all(axis=1)]
    x = space.snap(x + TWIN * np.where(x < 0.5, 1, -1) * (space.levels == 0))
    x = x[allowed(space, x) & taken.is_new(x)]
    return x[:1]


def checked(models: Models, x: Floats, run: int, taken: Taken, rng: np.random.Generator) -> Floats:
    """Return the design `x`, or one far from all others if `x` promises too little or is in flight.

    A risk of crashing raises the bar. So does an odd `run` number: models that see nothing left
    to gain may be wrong, so every other run then looks elsewhere.
    """
    risk = -float(np.expm1(models.log_survival(x)[0]))
    negligible = _NEGLIGIBLE * (run % 2) + _CRASH_COST * max(risk - 0.05, 0)
    crowded = (np.abs(models.flying - x).max(axis=1) < _CROWDED).any()
    if not crowded and not _promises_nothing(models, x, negligible):
        return x
    others = taken.open_designs(64, rng)
    others = others[models.log_survival(others) > np.log(_SAFE)]
    return farthest(models.problem.space, others, taken) if len(others) else x


def _promises_nothing(models: Models, x: Floats, negligible: float) -> bool:
    """Return whether an incumbent is within `negligible` of the best that `x` can hope to be."""
    problem, m = models.problem, len(models.problem.objectives)
    mean, std = (part[:, :m] for part in models.latent(x))
    low, high, centre, nudged = models.unwarp(
        np.vstack([mean - 3 * std, mean + 3 * std, mean, mean + negligible])
    )
    hope = problem.rivalry(np.array([low, high, np.clip(0.0, low, high)])).min(axis=0)
    slack = nudged - centre
    hope += np.concatenate([slack, slack[problem.free]])
    return bool((problem.rivalry(models.incumbents) <= hope).all(axis=1).any())
