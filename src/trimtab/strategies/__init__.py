"""History in, proposals out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trimtab.arrays import Floats
from trimtab.problem.checks import whole
from trimtab.problem.history import History


class Strategy(Protocol):
    """Chooses the next designs. It can be rebuilt from the history alone."""

    def propose(self, history: History, count: int, rng: np.random.Generator) -> Floats:
        """Return 1 to `count` designs in the unit cube, or raise `Exhausted`."""

    def cache(self) -> dict[str, Floats]:
        """Return what saves time on resuming."""

    def restore(self, cache: Mapping[str, Floats]) -> None:
        """Take back what `cache` returned for the same problem."""


@dataclass(frozen=True)
class NSGA2:
    """The strategy for cheap simulators: it maps the whole front."""

    population: int = 100

    def __post_init__(self) -> None:
        object.__setattr__(self, "population", whole(self.population, "population", least=4))
