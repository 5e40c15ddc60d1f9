"""Everything that a strategy may know."""

from dataclasses import dataclass
from functools import cached_property

from trimtab.arrays import Floats, Mask
from trimtab.problem.answers import Answer
from trimtab.problem.definition import Problem
from trimtab.problem.rows import State
from trimtab.problem.runs import Runs
from trimtab.problem.statements import Statement
from trimtab.problem.utilities import Utility


@dataclass(frozen=True, eq=False)
class History:
    """A study's runs, by id, and its preferences.

    The arrays are views, good until the study's next write: copy what you keep. `revision`
    changes whenever a run or the problem does.
    """

    runs: Runs
    seed: int
    revision: int
    answers: tuple[Answer, ...] = ()
    statements: tuple[Statement, ...] = ()
    utility: Utility | None = None

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def problem(self) -> Problem:
        return self.runs.problem

    @property
    def x(self) -> Floats:
        return self.runs.x

    @property
    def outcomes(self) -> Floats:
        """(n, q). NaN unless the run finished; an imported run may lack some."""
        return self.runs.outcomes

    @property
    def errors(self) -> Floats:
        """(n, q) standard errors; NaN where none was reported."""
        return self.runs.outcome_errors

    @property
    def feasible(self) -> Mask:
        """Finished, complete, inside the bounds and meeting every constraint."""
        return self.runs.feasible

    @cached_property
    def finished(self) -> Mask:
        return self.runs.is_in(State.FINISHED)

    @cached_property
    def failed(self) -> Mask:
        """The design itself failed."""
        return self.runs.is_in(State.FAILED)

    @cached_property
    def running(self) -> Mask:
        """In flight, or waiting for another machine."""
        return ~(self.finished | self.failed)

    @property
    def answered(self) -> bool:
        return any(answer.choice != "skip" for answer in self.answers)

    @property
    def guided(self) -> bool:
        """Whether a utility, rather than hypervolume, says what counts as gain."""
        declared = self.utility is not None or bool(self.problem.free.any())
        return declared or (self.answered and len(self.problem.objectives) > 1)
