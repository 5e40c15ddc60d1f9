"""History in, proposals out."""

from dataclasses import dataclass

from trimtab.problem.checks import whole


@dataclass(frozen=True)
class NSGA2:
    """The strategy for cheap simulators: it maps the whole front."""

    population: int = 100

    def __post_init__(self) -> None:
        object.__setattr__(self, "population", whole(self.population, "population", least=4))
