"""NSGA-II as a strategy: the population is a function of the history, so it resumes exactly.

Runs are taken by id, a generation at a time. The survivors of one generation compete with the
runs of the next that have ended. Results need not wait for their generation: the last,
incomplete one competes too, and a late result has the generations since its own selected again.
"""

from collections.abc import Iterator

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import Exhausted
from trimtab.problem.definition import Problem
from trimtab.problem.history import History
from trimtab.search.nsga2 import breed, fingerprints, survivors

_BROODS = 8  # tries at breeding new, allowed designs, before sampling the whole space


class Evolution:
    """Proposes children of the best `population` runs; never a design that has been tried."""

    def __init__(self, population: int) -> None:
        self.population = population
        self._problem: Problem | None = None

    def propose(self, history: History, count: int, rng: np.random.Generator) -> Floats:
        """Return 1 to `count` new designs within the known limits."""
        space, members = history.problem.space, self.members(history)
        chosen = history.x[:0]
        for x in self._candidates(history, members, count, rng):
            x = np.concatenate([chosen, x[(space.excess(x) <= 0).all(axis=1)]])
            keys = enumerate(fingerprints(x).tolist())
            new = {key: row for row, key in keys if key not in self._tried}
            chosen = x[list(new.values())[:count]]
            if len(chosen) == count:
                break
        if not len(chosen):
            raise Exhausted("No untried design within the parameters' limits could be found.")
        return chosen

    def members(self, history: History) -> Ints:
        """Return the ids of the present population, best first."""
        self._catch_up(history)
        size = self.population
        while len(self._generations) * size <= len(history):
            self._generations.append(self._next_generation(history))
        return self._next_generation(history) if len(history) % size else self._generations[-1]

    def _catch_up(self, history: History) -> None:
        """Note the new designs, and drop the generations that a late result has made stale."""
        if history.problem is not self._problem:
            self._problem = history.problem
            self._generations = [np.empty(0, np.int64)]  # entry k: after k whole generations
            self._states = np.empty(0, np.int8)
            self._tried: set[int] = set()
        states, known = history.finished.view(np.int8) - history.failed, len(self._states)
        self._tried.update(fingerprints(history.x[known:]).tolist())
        if (changed := states[:known] != self._states).any():
            del self._generations[changed.argmax() // self.population + 1 :]
        self._states = states

    def _next_generation(self, history: History) -> Ints:
        start = (len(self._generations) - 1) * self.population
        ended = start + np.flatnonzero(self._states[start : start + self.population])
        ids = np.concatenate([self._generations[-1], ended])
        problem, outcomes = history.problem, history.outcomes[ids]
        costs = _costs(problem, outcomes, self.population)
        violation = np.zeros(len(ids))
        if len(missed := np.flatnonzero(~history.feasible[ids])):
            violation[missed] = _violation(problem, outcomes[missed])
        return ids[survivors(costs, violation, self.population)]

    def _candidates(
        self, history: History, members: Ints, count: int, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """Yield ever less promising batches of designs."""
        space = history.problem.space
        if len(history) >= self.population and history.finished[members].sum() >= 2:
            parents = history.x[members]
            for brood in range(_BROODS):
                yield breed(parents, (count + 4) * 2 ** (brood // 2), space, rng)
        else:
            strata = rng.permuted(np.tile(np.arange(count), (len(space.levels), 1)), axis=1).T
            yield space.snap((strata + rng.random(strata.shape)) / count)

        from trimtab.search import domain  # seldom reached, and slow to import

        for size in (count, 4 * count, 16 * count + 256):
            yield domain.draw_allowed(space, size, rng)
        for x in domain.listing(space):
            yield rng.permutation(x)


def _costs(problem: Problem, outcomes: Floats, population: int) -> Floats:
    """Return the costs by which runs compete."""
    free = np.flatnonzero(problem.free)
    if 0 < len(free) < len(problem.free) and len(outcomes):
        # No value of an unknown goal beats another, so with exact values no run would beat another
        # and nothing would improve. Runs compete within bands; the extremes get their own.
        per_band = 2 if len(problem.free) - len(free) == 1 else 8
        bands = max(2, int((population / per_band) ** (1 / len(free))))
        values, outcomes = outcomes[:, free], outcomes.copy()
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        place = (values - low) / np.where(high > low, high - low, 1)
        outcomes[:, free] = np.floor(place * bands) - (place == 0)
    return problem.rivalry(outcomes)


def _violation(problem: Problem, outcomes: Floats) -> Floats:
    """Return how far infeasible runs miss, each constraint measured against its average miss."""
    with np.errstate(invalid="ignore"):
        misses = problem.violation(outcomes)
    known = np.nan_to_num(misses)
    typical = known.sum(axis=0) / np.maximum(1, np.count_nonzero(known, axis=0))
    total = (misses / np.where(typical > 0, typical, 1)).sum(axis=1)
    # An imported run outside the bounds misses nothing here, yet must rank behind feasible ones.
    return np.where(np.isnan(total), np.inf, np.maximum(total, np.finfo(float).tiny))
