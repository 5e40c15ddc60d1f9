"""A study as figures and pages read it: a quick copy of the facts, and slower conclusions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.errors import TrimtabError
from trimtab.problem.answers import Answer
from trimtab.problem.definition import Problem
from trimtab.problem.display import with_unit
from trimtab.problem.findings import Fit, Outlook, Panel, Recommendation, Status, Tradeoffs
from trimtab.problem.runs import Trial
from trimtab.problem.statements import Statement

if TYPE_CHECKING:
    from trimtab.study import Study

# In the order in which a reader wants them.
CONCLUSIONS: dict[str, Callable[[Study, str | None], Any]] = {
    "best": lambda study, expert: study.best(expert),
    "front": lambda study, _: np.array([trial.id for trial in study.pareto()], dtype=int),
    "scores": lambda study, expert: study.scores(expert),
    "outlook": lambda study, expert: study.outlook(expert),
    "tradeoffs": lambda study, expert: study.tradeoffs(expert),
    "fits": lambda study, _: study.fits(),
    "panel": lambda study, _: study.panel(),
}


def conclude(study: Study, name: str, expert: str | None = None) -> Any:
    """Return one conclusion, or the error that says why the study has none."""
    try:
        return CONCLUSIONS[name](study, expert)
    except TrimtabError as error:
        return error.with_traceback(None)


def study_title(study: Study) -> str:
    return study.path.stem if study.path else "Study"


@dataclass(frozen=True, eq=False)
class Digest:
    """The conclusions may be missing, or a few runs older than the facts: ids stay good."""

    title: str
    problem: Problem
    definition: dict[str, Any]
    status: Status
    table: dict[str, dict[str, Floats]]
    trials: Sequence[Trial]
    answers: tuple[Answer, ...]
    statements: tuple[Statement, ...]
    conclusions: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, wanted: Iterable[str] = (), expert: str | None = None) -> Digest:
        # Concluded first, so that no conclusion names a run that the facts lack.
        conclusions = {name: conclude(study, name, expert) for name in wanted}
        table = study.table()  # before the trials, for the same reason
        return cls(
            study_title(study),
            study.problem,
            study.definition(),
            study.status(),
            table,
            study.trials,
            study.answers,
            study.statements,
            conclusions,
        )

    def knowing(self, conclusions: Mapping[str, Any]) -> Digest:
        return replace(self, conclusions=conclusions)

    def _found(self, name: str) -> Any:
        found = self.conclusions.get(name)
        return None if isinstance(found, Exception) else found

    def obstacle(self, name: str) -> Exception | None:
        """Return why a conclusion could not be drawn, if it was tried."""
        found = self.conclusions.get(name)
        return found if isinstance(found, Exception) else None

    @property
    def best(self) -> Recommendation | None:
        return self._found("best")

    @property
    def outlook(self) -> Outlook | None:
        return self._found("outlook")

    @property
    def tradeoffs(self) -> Tradeoffs | None:
        return self._found("tradeoffs")

    @property
    def opinionated(self) -> bool:
        """Whether anyone has said anything: until then, trade-offs only repeat the prior."""
        return bool(self.status.answers or self.statements or self.definition["utility"])

    @property
    def panel(self) -> Panel | None:
        return self._found("panel")

    @property
    def fits(self) -> dict[str, Fit]:
        return self._found("fits") or {}

    @property
    def ids(self) -> Ints:
        return np.arange(len(self.table["about"]["id"]))

    @property
    def feasible(self) -> Mask:
        return np.asarray(self.table["about"]["feasible"], dtype=bool)

    @cached_property
    def groups(self) -> dict[str, Mask]:
        """The runs by what became of them. Only "front" overlaps another group."""
        state, front = self.table["about"]["state"], self._found("front")
        return {
            "front": np.isin(self.ids, [] if front is None else front),
            "feasible": self.feasible,
            "infeasible": (state == "finished") & ~self.feasible,
            "failed": state == "failed",
            "running": state == "running",
        }

    @cached_property
    def scores(self) -> Floats:
        """By id: 1 for the best design, 0 for a typical one, NaN where not known."""
        scores, known = np.full(len(self.ids), np.nan), self._found("scores")
        if known is not None:
            scores[: len(known)] = known[: len(scores)]
        return scores

    def ranked(self, among: Mask) -> Ints:
        """Return ids from the highest score down."""
        return np.flatnonzero(among)[np.argsort(-self.scores[among], kind="stable")]

    def column(self, name: str) -> Floats:
        return self.table["metrics"][name]

    def label(self, name: str) -> str:
        """Return a column's name with its unit."""
        described = self.problem.objectives.get(name) or self.problem.parameters.get(name)
        return with_unit(name, described.unit if described else "")

    def name(self, id_: int) -> str:
        """Return a run's name, building its trial only where that may hold one."""
        return f"run {id_}" if self.problem.parameters else self.trials[id_].name
