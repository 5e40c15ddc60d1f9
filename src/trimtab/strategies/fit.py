"""The surrogates for a study's settled runs.

A fit is a pure function of the runs and of the previous fit's `Memory`. That is what lets a study
be reopened, or asked for a prediction, without changing the designs that follow.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from hashlib import sha1

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.problem.definition import Problem
from trimtab.problem.history import History
from trimtab.problem.space import Space
from trimtab.surrogate.crashes import Classifier, fit_classifier
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.metrics import TRAINING_RUNS, condition, fit_settings, no_settings
from trimtab.surrogate.screening import error_codes
from trimtab.surrogate.selection import challenges_due
from trimtab.surrogate.subset import by_worth

MOST_RUNS = 1000
_MOST_ENTRIES = 6e6  # in all the Cholesky factors together, which sets the cost of a step
_MOST_LABELS = 300
_FARTHEST = 30.0  # in widths of the cube: a run beyond says nothing about the inside


@dataclass(frozen=True)
class Memory:
    """What one fit hands to the next. Each digest names the runs that a part was made for."""

    settings: Floats
    digest: Ints
    results: Ints
    front: Floats
    front_outcomes: Floats
    front_digest: Ints

    @classmethod
    def read(cls, cache: Mapping[str, Floats], q: int, d: int) -> "Memory":
        """Return what a cache holds, or a blank memory if it is not for this shape of problem."""
        nothing = np.zeros(0, np.uint8)
        no_front = np.empty((0, d)), np.empty((0, q)), nothing
        blank = cls(no_settings(q, d), nothing, np.array(0), *no_front)
        try:
            memory = cls(*(np.asarray(cache[field.name]) for field in fields(cls)))
        except KeyError:
            return blank
        return memory if memory.settings.shape == blank.settings.shape else blank


def digest(history: History) -> Ints:
    """Return a fingerprint of all that a fit depends on."""
    settled = ~history.running
    hashed = sha1(_described(history.problem), usedforsecurity=False)
    for part in (np.arange(len(settled)), history.x, history.outcomes, history.errors):
        hashed.update(part[settled].data)
    return np.frombuffer(hashed.digest(), np.uint8)


@lru_cache(maxsize=4)
def _described(problem: Problem) -> bytes:
    return repr(problem.to_json()).encode()


class Fit:
    """`metrics` models each outcome on the history's `rows`; `classifier` models failures."""

    def __init__(self, history: History, memory: Memory, fingerprint: Ints) -> None:
        self.problem = problem = history.problem
        self.seed, self.memory, self.digest = history.seed, memory, fingerprint
        outcomes = history.outcomes.copy()
        self.codes = np.column_stack([error_codes(column) for column in outcomes.T])
        outcomes[self.codes] = np.nan
        near = (np.abs(history.x) < _FARTHEST).all(axis=1)
        usable = np.flatnonzero(near & ~np.isnan(outcomes).all(axis=1))
        self.results = len(usable)
        self.rows = rows = usable[self._choose(history, usable, outcomes[usable])]
        self.x, self.outcomes, errors = history.x[rows], outcomes[rows], history.errors[rows]
        self.inside = problem.space.allows(history.runs.values[rows])

        inputs, self.settings = _inputs(problem.space), memory.settings
        if not np.array_equal(memory.digest, fingerprint):
            turns = challenges_due(int(memory.results), self.results)
            self.settings = fit_settings(
                inputs, self.x, self.outcomes, errors, self.settings, turns
            )
        self.metrics = [
            condition(inputs, self.x, *columns)
            for columns in zip(self.outcomes.T, errors.T, self.settings, strict=True)
        ]

        broken = near & (history.failed | self.codes.any(axis=1))
        failures = np.flatnonzero(broken)[-_MOST_LABELS // 2 :]
        successes = rows[~broken[rows]][: _MOST_LABELS - len(failures)]
        self.classifier: Classifier | None = None
        if len(failures) and len(successes):
            labelled = np.concatenate([successes, failures])
            self.classifier = fit_classifier(inputs, history.x[labelled], ~broken[labelled])
        #: The surrogates' front, once `Models` has been asked for it.
        self.front: tuple[Floats, Floats] | None = None

    def _choose(self, history: History, usable: Ints, outcomes: Floats) -> Ints:
        if len(usable) <= TRAINING_RUNS:  # all are used, so their order does not matter
            return np.arange(len(usable))
        problem = self.problem
        violation = problem.violation(outcomes)
        worst = np.fmax.reduce(violation, axis=0)
        violation = (violation / np.where(worst > 0, worst, 1.0)).sum(axis=1)
        violation[~history.feasible[usable] & (violation == 0)] = np.nan  # outside the bounds
        size = min(MOST_RUNS, int(np.sqrt(_MOST_ENTRIES / outcomes.shape[1])))
        return by_worth(outcomes, problem.costs(outcomes), violation, size)

    def remember(self, with_front: bool) -> Memory:
        """Return the memory for the next fit."""
        front = self.memory.front, self.memory.front_outcomes, self.memory.front_digest
        if with_front and self.front is not None:
            front = *self.front, self.digest
        return Memory(self.settings, self.digest, np.array(self.results), *front)

    @cached_property
    def latent_limits(self) -> tuple[Floats, Floats]:
        """The limits on each outcome, warped.

        Where several runs sit exactly on a limit (`violations <= 0`), a smooth model would give
        each even odds. Such a limit moves halfway to the nearest value that breaks it.
        """
        limits = np.array([self.problem.lower, self.problem.upper])
        for side, j in zip(*np.nonzero(np.isfinite(limits)), strict=True):
            metric, outwards = self.metrics[j], 2 * side - 1
            beyond = outwards * (self.outcomes[:, j] - limits[side, j])
            limit = metric.warp.forward(limits[side, j])
            if np.sum(beyond == 0) > 1 and not np.any(beyond < 0):
                breaking = metric.warp.forward(self.outcomes[beyond > 0, j])
                limit += outwards * np.abs(breaking - limit).min(initial=2.0) / 2
            limits[side, j] = limit
        return limits[0], limits[1]


def _inputs(space: Space) -> Inputs:
    each = space.parameters.values()
    linear = ~space.categorical & ~np.array([getattr(p, "log", False) for p in each], bool)
    # The cube of an integer reaches half a step beyond its bounds.
    margin = 0.5 * (space.levels > 1)
    low, high = space.low - margin, space.high + margin
    positive = linear & (low > 0)
    growth = np.where(positive, high / np.where(positive, low, 1.0) - 1, 0.0)
    return Inputs(np.where(space.categorical, space.levels, 0), growth)
