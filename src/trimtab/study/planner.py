"""The numerics behind a study, built on first need and rebuilt when its problem changes."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import Exhausted, InputError
from trimtab.problem.checks import one_of
from trimtab.problem.history import History
from trimtab.storage.store import Store
from trimtab.strategies import NSGA2

if TYPE_CHECKING:
    from trimtab.strategies.bayes import Bayes
    from trimtab.strategies.designs import Designs
    from trimtab.strategies.guided import Guide
    from trimtab.strategies.models import Models
    from trimtab.strategies.nsga2 import Evolution


def strategy_to_json(strategy: str | NSGA2) -> dict[str, Any]:
    if not isinstance(strategy, NSGA2):
        if one_of(strategy, ("bayes", "nsga2"), "strategy") == "bayes":
            return {"name": "bayes"}
        strategy = NSGA2()
    return {"name": "nsga2", "population": strategy.population}


class Planner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.problem = store.runs.problem
        self.setting = store.settings["strategy"]
        self.evolves = self.setting["name"] == "nsga2"
        self._designs: Designs | None = None

    @cached_property
    def guide(self) -> Guide:
        from trimtab.strategies.guided import Guide

        return Guide(self._store if self._store.path else None)

    @cached_property
    def _bayes(self) -> Bayes:
        from trimtab.strategies.bayes import Bayes

        bayes = Bayes(self.guide)
        if cache := self._store.cached("bayes"):
            bayes.restore(cache)
        return bayes

    @cached_property
    def _evolution(self) -> Evolution:
        from trimtab.strategies.nsga2 import Evolution

        return Evolution(self.setting["population"])

    def propose(self, history: History, count: int) -> Floats:
        """Return the values of 1 to `count` new designs."""
        if not self.problem.parameters:
            raise Exhausted("This study has no parameters, so there is nothing to propose.")
        rng = np.random.default_rng([history.seed, len(history)])
        strategy = self._evolution if self.evolves else self._bayes
        return self.problem.space.decode(strategy.propose(history, count, rng))

    def save(self) -> None:
        """Keep the fitted models for later processes."""
        if self._store.path and not self.evolves and (cache := self._bayes.cache()):
            self._store.keep("bayes", cache)

    def models(self, history: History) -> Models:
        if not self.problem.parameters:
            raise InputError("This study has no parameters, so it has no surrogates.")
        if np.isfinite(history.outcomes).sum(axis=0).min() < 2:
            raise InputError("The surrogates need at least two finished runs.")
        return self._bayes.models(history)

    def designs(self, history: History) -> Designs:
        """Return the designs, with surrogates unless the runs map the front or are too few."""
        from trimtab.strategies.designs import Designs

        kept = self._designs
        if kept and kept.stands_for(history):
            kept.history = history
            return kept
        models = None
        with suppress(InputError):
            models = None if self.evolves else self.models(history)
        self._designs = Designs(history, models)
        return self._designs
