"""Bayesian optimization: a start design, then the run with the largest expected gain."""

import sys
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import Exhausted
from trimtab.problem.history import History
from trimtab.problem.rows import Origin
from trimtab.search.domain import Taken
from trimtab.search.maximise import maximise
from trimtab.search.start import latin_hypercube, next_start, start_size
from trimtab.strategies.acquisition import Acquisition, Aim
from trimtab.strategies.checks import checked, noise_check
from trimtab.strategies.fit import Fit, Memory, digest
from trimtab.strategies.models import Models
from trimtab.strategies.stated import Stated
from trimtab.threads import one_thread

_SAMPLE = 256  # runs enough to tell whether the start is over


class Guide(Protocol):
    """Says what counts as gain, and near which designs to look for it."""

    def aim(self, history: History, models: Models, rng: np.random.Generator) -> Aim: ...


class Bayes:
    """The default strategy. `guide` takes over from hypervolume once there are answers."""

    def __init__(self, guide: Guide) -> None:
        self._guide, self._stated = guide, Stated()
        # Only `propose` writes the memory, so looking at the models changes no later design.
        self._memory: Mapping[str, Floats] = {}
        self._fit: Fit | None = None
        self._latest: tuple[object, int, Models] | None = None

    def models(self, history: History) -> Models:
        """Return the surrogates, refitted only if a result has come in."""
        if self._latest and self._latest[:2] == (history.runs, history.revision):
            return self._latest[2]
        models = Models(self._fitted(history), history)
        self._latest = history.runs, history.revision, models
        return models

    def propose(self, history: History, count: int, rng: np.random.Generator) -> Floats:
        space = history.problem.space
        taken = Taken(space, history.x)
        with one_thread():
            x = self._start(history, count, taken, rng)
            if len(x) < count and history.finished.any():
                x = np.concatenate([x, self._improve(history, x, count - len(x), taken, rng)])
        if len(x):
            return x
        if space.limits and not space.allows(history.runs.values).any():
            limits = ", ".join(dict.fromkeys(repr(limit.text) for limit in space.limits))
            raise Exhausted(f"No design within the bounds was found that meets {limits}.")
        raise Exhausted("Every allowed design has been run or is running.")

    def cache(self) -> dict[str, Floats]:
        return dict(self._memory)

    def restore(self, cache: Mapping[str, Floats]) -> None:
        self._memory, self._fit, self._latest = cache, None, None

    def _fitted(self, history: History) -> Fit:
        fingerprint, problem = digest(history), history.problem
        if self._fit is None or not np.array_equal(self._fit.digest, fingerprint):
            memory = Memory.read(self._memory, len(problem.outcome_names), len(problem.parameters))
            with one_thread():
                self._fit = Fit(history, memory, fingerprint)
        return self._fit

    def _start(
        self, history: History, count: int, taken: Taken, rng: np.random.Generator
    ) -> Floats:
        """Return as many of the `count` designs as should still fill space."""
        space = history.problem.space
        count = min(count, _start_left(history))
        x = np.empty((0, len(space.levels)))
        if count > 0:
            plan = latin_hypercube(space, start_size(space), np.random.default_rng(history.seed))
            while len(x) < count and len(design := next_start(space, plan, taken, rng)):
                taken.add(design)
                x = np.concatenate([x, design])
        return x

    def _improve(
        self, history: History, begun: Floats, count: int, taken: Taken, rng: np.random.Generator
    ) -> Floats:
        """Return up to `count` designs, each chosen as if those before it were running."""
        fit, space = self._fitted(history), history.problem.space
        models = Models(fit, history)
        x = noise_check(models, taken, history.x[history.running])
        taken.add(x)
        latest = np.concatenate([begun, x])
        while len(x) < count:
            if len(latest):
                models = models.believing(latest)
            aim = Aim(None, fit.x[fit.inside])
            if len(models.incumbents):
                aim = (self._guide if history.guided else self._stated).aim(history, models, rng)
            sketch = aim.sketch and Acquisition(models, aim.sketch)
            criterion = Acquisition(models, aim.gain, aim.bounds_cost)
            latest = maximise(criterion, space, aim.seeds, taken, rng, sketch)
            if not len(latest):
                break
            latest = checked(models, latest, len(history) + len(begun) + len(x), taken, rng)
            taken.add(latest)
            x = np.concatenate([x, latest])
        self._memory = vars(fit.remember(with_front="front" in vars(models)))
        return x


def _start_left(history: History) -> int:
    """Return how many more runs must fill space before the models take over."""
    space, latest = history.problem.space, history.x[-_SAMPLE:]
    size, failures = start_size(space), int(history.failed.sum())
    results = len({row.tobytes() for row in history.x[np.flatnonzero(history.finished)[-_SAMPLE:]]})
    # Where most runs fail, one that did not is the best guide there is.
    enough = results >= (max(3, size // 2) if failures < size else 1)
    # Past runs that held a parameter fixed say nothing about it, however many they are.
    varied = np.sum(history.runs.origin != Origin.ADDED) >= size or all(
        len(set(column)) > 2 for column in latest[:, space.levels == 0].T
    )
    return size - results - int(np.sum(~history.finished)) if enough and varied else sys.maxsize
