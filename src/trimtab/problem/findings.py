"""What a study concludes. All values are in the user's units."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trimtab.arrays import Floats
from trimtab.problem.answers import Answer
from trimtab.problem.definition import Problem
from trimtab.problem.display import columns, counted, listing, number, percent, quantity
from trimtab.problem.runs import Trial

Interval = tuple[float, float]  # central 90%


class RunnerUp(NamedTuple):
    trial: Trial
    probability: float


@dataclass(frozen=True)
class Recommendation:
    """The design to choose. `probability` is its chance of being the preferred simulated one."""

    trial: Trial
    probability: float
    runners_up: list[RunnerUp]
    basis: str
    problem: Problem = field(repr=False, compare=False)

    def __str__(self) -> str:
        problem, trial = self.problem, self.trial
        lines = [f"Recommended: run {trial.id} (chance of being preferred: {self.chance})"]
        lines += [f"  {listing(trial.params, problem.parameters)}"] * bool(trial.params)
        lines += [f"  {listing(trial.metrics, problem.objectives)}", f"Basis: {self.basis}"]
        lines += [
            f"Runner-up: run {other.id} ({percent(chance)}): "
            + listing(other.metrics, problem.objectives)
            for other, chance in self.runners_up
        ]
        if self.defence:
            lines.append(self.defence)
        return "\n".join(lines)

    @property
    def defence(self) -> str:
        """Why the design is recommended over a likelier runner-up, if there is one."""
        if any(chance > self.probability for _, chance in self.runners_up):
            return f"Run {self.trial.id} is the safer choice: it gives up the least on average."
        return ""

    @property
    def chance(self) -> str:
        return percent(self.probability)

    def _repr_html_(self) -> str:
        from trimtab.problem.notebook import recommendation_html

        return recommendation_html(self)


class Rate(NamedTuple):
    """`step` of the objective `name` is worth `worth` of the objective `against`."""

    name: str
    step: float
    against: str
    worth: float
    interval: Interval


@dataclass(frozen=True)
class Tradeoffs:
    """Utility gained per unit rise of each objective at the best design, up to a common factor.

    `importance` is each objective's share of the utility over the range within reach.
    """

    weights: dict[str, float]
    intervals: dict[str, Interval]
    rates: list[Rate]
    importance: dict[str, float]
    problem: Problem = field(repr=False, compare=False)

    def sentences(self) -> list[str]:
        def amount(value: float, name: str) -> str:
            return f"{quantity(value, self.problem.objectives[name].unit, 3)} of {name}"

        return [
            f"{amount(rate.step, rate.name)} is worth {amount(rate.worth, rate.against)} "
            f"(90%: {number(rate.interval[0], 2)} to {number(rate.interval[1], 2)})"
            for rate in self.rates
        ]

    def __str__(self) -> str:
        return "\n".join(self.sentences()) or "There is one objective, so nothing is traded."


@dataclass(frozen=True)
class Posterior:
    """The utility's parameters. `map` is the most probable point, for linear weights."""

    samples: dict[str, Floats] = field(repr=False)
    mean: dict[str, float]
    intervals: dict[str, Interval]
    map: dict[str, float] | None = None

    def __str__(self) -> str:
        rows = [
            (name, number(self.mean[name]), f"{number(low)} to {number(high)}")
            for name, (low, high) in self.intervals.items()
        ]
        return columns([("parameter", "mean", "90% interval"), *rows])


@dataclass(frozen=True)
class Outlook:
    """What is left to gain, as shares of the utility between a typical design and the best.

    `from_answers` is the gain from knowing the preferences exactly. `from_runs` is the gain that
    the surrogates predict from designs not yet simulated.
    """

    from_answers: float
    from_runs: float
    settled: bool  # more answers are unlikely to change the choice
    advice: str

    def __str__(self) -> str:
        return self.advice


@dataclass(frozen=True)
class View:
    """One expert's own conclusions, after `answers` answers."""

    answers: int
    best: Recommendation
    tradeoffs: Tradeoffs


class Contradiction(NamedTuple):
    answer: Answer
    probability: float  # of this answer, given the expert's others


@dataclass(frozen=True)
class Panel:
    """The group's choice beside each expert's."""

    best: Recommendation
    views: dict[str, View]
    disagreements: list[str]
    contradictions: list[Contradiction]

    def __str__(self) -> str:
        lines = [f"The group prefers run {self.best.trial.id} ({self.best.chance})."]
        lines += [
            f"{name} prefers run {view.best.trial.id} ({view.best.chance}), "
            f"after {counted(view.answers, 'answer')}."
            for name, view in self.views.items()
        ]
        lines += self.disagreements
        lines += [
            f"Answer {answer.id} by {answer.expert} contradicts their others."
            for answer, _ in self.contradictions
        ]
        return "\n".join(lines)


class Estimate(NamedTuple):
    """A predicted metric. `mean` is the centre of the prediction; 90% lies in `low` to `high`."""

    mean: float
    std: float
    low: float
    high: float


@dataclass(frozen=True)
class Fit:
    """How well one surrogate predicts each run from the others, and what drives it."""

    ids: Floats = field(repr=False)
    observed: Floats = field(repr=False)
    predicted: Floats = field(repr=False)
    std: Floats = field(repr=False)
    r2: float
    drivers: dict[str, float]  # each parameter's share of the variation


@dataclass(frozen=True)
class Status:
    """A quick look that fits no model: `best` and `notes` are as last worked out."""

    finished: int
    failed: int
    running: int
    feasible: int
    spent: int  # of the budget
    queued: int
    answers: dict[str, int]
    statements: list[str]
    best: Trial | None
    current: bool  # no run, answer or statement has come since `best` and `notes`
    notes: list[str]
    last_failure: Trial | None
    interrupted: int  # runs that `optimize` started and has not ended, whether or not it still runs
    hypervolume: float | None  # under a statement: the share of its weight that is dominated
