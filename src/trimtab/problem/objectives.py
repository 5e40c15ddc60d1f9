"""What the user wants of a metric."""

from dataclasses import KW_ONLY, dataclass

from trimtab.errors import InputError
from trimtab.problem.checks import finite, one_of
from trimtab.problem.display import quantity

GOALS = ("minimize", "maximize", "target", "unknown")
_SPELLINGS = {"minimise": "minimize", "maximise": "maximize", "min": "minimize", "max": "maximize"}


@dataclass(frozen=True)
class Objective:
    """A goal, with the unit to show. `target` is the value that the goal "target" aims at."""

    goal: str
    _: KW_ONLY
    unit: str = ""
    target: float | None = None

    def __post_init__(self) -> None:
        word = str(self.goal).strip().lower()
        object.__setattr__(self, "goal", one_of(_SPELLINGS.get(word, word), GOALS, "goal"))
        object.__setattr__(self, "unit", str(self.unit or ""))
        if self.goal == "target":
            if self.target is None:
                raise InputError('The goal "target" needs the value to aim at: give target=.')
            object.__setattr__(self, "target", finite(self.target, "target"))
        elif self.target is not None:
            raise InputError(f'target= belongs to the goal "target", not to {self.goal!r}.')

    @property
    def direction(self) -> str:
        """Say which way is better."""
        if self.target is not None:
            return f"closer to {quantity(self.target, self.unit)} is better"
        words = {"minimize": "lower is better", "maximize": "higher is better"}
        return words.get(self.goal, "your call")
