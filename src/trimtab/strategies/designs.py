"""The designs that preferences are about: those simulated, and those the surrogates promise."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trimtab.arrays import Floats, Ints, spaced
from trimtab.pareto.dominance import nondominated
from trimtab.preference.family import Frame
from trimtab.problem.history import History

if TYPE_CHECKING:
    from trimtab.strategies.models import Models

_DECADES = 50  # between a metric's large and small values, for people to think in ratios
_MOST = 2000  # designs that are compared with each other; a larger set is sampled


class Designs:
    """A history's designs as oriented objectives `y`, (n, m). `models` may be absent."""

    def __init__(self, history: History, models: Models | None) -> None:
        self.history, self.models, self.problem = history, models, history.problem
        self.m = len(self.problem.objectives)

    def stands_for(self, history: History) -> bool:
        """Whether nothing here has changed. With very few runs, the answers set the ranges."""
        if (history.runs, history.revision) != (self.history.runs, self.history.revision):
            return False
        return history is self.history or len(self.complete) > 2

    @cached_property
    def y(self) -> Floats:
        """By run: the results, or for noisy metrics their posterior means."""
        outcomes = self.history.outcomes if self.models is None else self.models.observed
        return np.where(
            self.history.finished[:, None], outcomes[: len(self.history), : self.m], np.nan
        )

    @cached_property
    def complete(self) -> Ints:
        """The runs that have every objective, and no error code among them."""
        return np.flatnonzero(np.isfinite(self.y).all(axis=1))

    @cached_property
    def feasible(self) -> Ints:
        return self.complete[self.history.feasible[self.complete]]

    @cached_property
    def feasible_y(self) -> Floats:
        return self.y[self.feasible]

    def undominated(self, ids: Ints) -> Ints:
        return ids[nondominated(self.problem.rivalry(self.y[ids]))]

    @cached_property
    def predicted(self) -> Floats:
        return self.y[:0] if self.models is None else self.models.front[1][:, : self.m]

    @cached_property
    def front(self) -> Floats:
        """The best that is thought to be within reach; if that is unknown, what was compared."""
        y = self.y[self.feasible if len(self.feasible) else self.complete]
        if len(y) > _MOST:
            costs = self.problem.rivalry(y)
            blends = np.random.default_rng(0).dirichlet(np.ones(costs.shape[1]) / 2, 32).T
            leaders = (costs / (costs.std(axis=0) + 1e-300) @ blends).argmin(axis=0)
            y = np.concatenate([y[costs.argmin(axis=0)], y[leaders], spaced(y, _MOST)])
        y = np.concatenate([y, self.predicted])
        return y[nondominated(self.problem.rivalry(y))] if len(y) else self._compared

    @cached_property
    def _compared(self) -> Floats:
        names = list(self.problem.objectives)
        sides = [side for answer in self.history.answers for side in (answer.a, answer.b)]
        raw = np.array([[side.get(name, np.nan) for name in names] for side in sides])
        y = self.problem.orient(raw.reshape(-1, self.m))
        return y[np.isfinite(y).all(axis=1)]

    @cached_property
    def frame(self) -> Frame:
        problem = self.problem
        seen = self.y[spaced(self.complete, _MOST)]
        seen = problem.costs(seen if len(seen) > 2 else np.concatenate([seen, self._compared]))
        front = problem.costs(self.front)
        if not len(front):
            front = np.zeros((1, self.m))
        seen = seen if len(seen) else front
        low, high = front.min(axis=0), front.max(axis=0)
        if len(seen) > 2:  # a sweet spot is likelier among real values than at predicted extremes
            low = np.where(problem.free, seen.min(axis=0), low)
            high = np.where(problem.free, seen.max(axis=0), high)
        # A front of one or two designs says little about ranges; the other designs then do.
        usual = np.subtract(*np.quantile(seen, [0.75, 0.25], axis=0))
        span = np.maximum(high - low, usual * (0.1 if len(front) > 2 else 1.0))
        span = np.where(span > 0, span, np.where(low != 0, np.abs(low), 1.0))
        mixed = (seen < 0).any(axis=0) & (seen > 0).any(axis=0)
        zero = np.where(mixed & (low < 0) & (high > 0), 0.0, np.nan)
        small, large = np.quantile(np.abs(seen), [0.1, 0.8], axis=0)
        decades = ~mixed & ~problem.free & (large > _DECADES * small) & (small > 1e-9 * large)
        fine = np.where(decades, small / 3, np.nan)
        return Frame(low, span, zero, fine, problem.folded, problem.free)

    def stated_scores(self, y: Floats) -> Floats:
        """Return the log of the stated weight that each row dominates."""
        from trimtab.strategies.wishes import log_dominated_weight

        costs, front = self.problem.costs(y), self.problem.costs(self.front)
        return log_dominated_weight(self.problem, self.history.statements, costs, front)

    def hypervolume(self, runs: int | None = None) -> float:
        """Return the share of the weight that the feasible runs, of the first `runs`, dominate."""
        from trimtab.strategies.wishes import indicator

        ids = self.feasible if runs is None else self.feasible[self.feasible < runs]
        if not len(ids):
            return 0.0
        costs, front = self.problem.costs(self.y[ids]), self.problem.costs(self.front)
        return float(indicator(self.problem, self.history.statements, costs, front))
