"""Questions put to people, and their answers. All values are in the user's units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trimtab.errors import InputError
from trimtab.problem.checks import label
from trimtab.problem.display import columns, digits_apart, number, with_unit
from trimtab.problem.objectives import Objective

CHOICES = ("a", "b", "tie", "skip")
INITIALS = {choice[0]: choice for choice in CHOICES}
RULES = ("value", "entropy", "challenger", "random")
OWNER = "owner"  # who answers when no expert is named
_JOINERS = str.maketrans("\u200c\u200d", "  ")  # invisible, but part of Persian and Indic spelling


def choice_of(typed: Any) -> str:
    word = str(typed).strip().lower()
    word = INITIALS.get(word, word)
    if word not in CHOICES:
        raise InputError(f"The choice must be 'a', 'b', 'tie' or 'skip', not {typed!r}.")
    return word


def expert_name(given: str | None) -> str:
    if given is None:
        return OWNER
    name = label(given, "An expert's name").strip()
    if len(name) > 100 or not name.translate(_JOINERS).isprintable():
        raise InputError(f"An expert's name is at most 100 printable characters: {name[:100]!r}.")
    return name


class Line(NamedTuple):
    """One objective of a question, rounded no further than keeps A and B apart."""

    name: str
    unit: str
    direction: str
    a: str
    b: str
    difference: str  # B less A; empty where they are equal
    better: str | None  # "a" or "b", where the goal tells
    reach: tuple[float, float]  # the least and greatest values within reach


@dataclass(frozen=True)
class Question:
    """Two designs to choose between. `trials` gives their ids, or None for a predicted design.

    An `imagined` side is the other one with a few objectives changed, to make the question easy.
    """

    a: dict[str, float]
    b: dict[str, float]
    expert: str = OWNER
    trials: tuple[int | None, int | None] = (None, None)
    objectives: Mapping[str, Objective] = field(default_factory=dict, repr=False)
    reach: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    imagined: tuple[bool, bool] = (False, False)

    @property
    def predicted(self) -> tuple[bool, bool]:
        return self.trials[0] is None, self.trials[1] is None

    @property
    def titles(self) -> tuple[str, str]:
        a, b = (
            "what if" if imagined else "predicted" if id_ is None else f"run {id_}"
            for id_, imagined in zip(self.trials, self.imagined, strict=True)
        )
        return f"A ({a})", f"B ({b})"

    def lines(self) -> list[Line]:
        return [self._line(name, objective) for name, objective in self.objectives.items()]

    def _line(self, name: str, objective: Objective) -> Line:
        a, b = self.a[name], self.b[name]
        lead = {"minimize": b - a, "maximize": a - b}.get(objective.goal, 0.0)
        if objective.target is not None:
            lead = abs(b - objective.target) - abs(a - objective.target)
        digits = digits_apart(a, b)
        return Line(
            name,
            objective.unit,
            objective.direction,
            number(a, digits),
            number(b, digits),
            "" if a == b else "+" * (b > a) + number(b - a, 3),
            None if lead == 0 else "a" if lead > 0 else "b",
            self.reach.get(name, (min(a, b), max(a, b))),
        )

    def __str__(self) -> str:
        rows = [
            (with_unit(r.name, r.unit), r.a, r.b, r.difference, r.direction) for r in self.lines()
        ]
        return "Which do you prefer?\n" + columns([("", *self.titles, "B - A", ""), *rows])

    def _repr_html_(self) -> str:
        from trimtab.problem.notebook import question_html

        return question_html(self)


@dataclass(frozen=True)
class Answer:
    """One recorded comparison. `key`, if given, is unique: a resent answer counts once."""

    a: dict[str, float]
    b: dict[str, float]
    choice: str
    expert: str = OWNER
    trials: tuple[int | None, int | None] = (None, None)
    key: str | None = field(default=None, repr=False)
    time: float = field(default=0.0, repr=False, compare=False)
    id: int = -1
