"""Keeps each expert's posterior up to date, and turns the group's into a gain."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np

from trimtab.arrays import Floats, spaced
from trimtab.preference.answers import Minds, Pairs
from trimtab.preference.family import Frame
from trimtab.preference.group import Belief, pooled_weights
from trimtab.preference.posterior import Learner, favouring
from trimtab.problem.answers import OWNER, Answer
from trimtab.problem.history import History
from trimtab.smc import Cloud, resample
from trimtab.strategies.designs import Designs
from trimtab.strategies.tastes import Taste, informative, pairs_of

if TYPE_CHECKING:
    from trimtab.strategies.acquisition import Aim
    from trimtab.strategies.models import Models

_DRIFT = 0.4  # of a range: past this, a posterior is rebuilt on the ranges now within reach
_REST = 8  # the most runs that a rebuilt posterior may wait before it is rebuilt again
_RIVALS = 32
_DRAWS, _SKETCH_DRAWS = 512, 96  # of the utility, in the gain and in its quick estimate

Names = tuple[str, ...]


class Shelf(Protocol):
    """Where particles wait for other processes."""

    def cached(self, name: str) -> dict[str, Floats]: ...
    def keep(self, name: str, arrays: Mapping[str, Floats]) -> None: ...


@dataclass(eq=False)
class Person:
    """One expert's posterior, on the ranges and examples that were current when it was begun."""

    frame: Frame
    examples: Floats
    favourite: Floats  # (1, m) under a stated preference; otherwise (0, m)
    learner: Learner
    cloud: Cloud
    runs: int  # how many there were then
    answers: Sequence[Answer] = ()
    pairs: Pairs = field(init=False)

    def outdated(self, designs: Designs) -> bool:
        """Return whether to begin afresh, on the ranges now within reach."""
        if self.frame is designs.frame:
            return False
        if not self.answers:  # a prior costs little to redo
            return True
        # With many objectives the predicted ranges swing at every run, and following each swing
        # would take longer than all the rest of a step.
        rest = min(self.runs // 10, _REST) if designs.models else 0
        return len(designs.history) >= self.runs + rest and self.frame.drift(designs.frame) > _DRIFT


class Guide:
    def __init__(self, shelf: Shelf | None) -> None:
        self._shelf = shelf
        self._terms: object = None
        self._people: dict[str, Person] = {}
        self._pooled: tuple[tuple[Cloud, ...], dict[str, Floats], dict[Names, Belief]] = (), {}, {}
        self._answers: tuple[History | None, dict[str, list[Answer]]] = None, {}

    def aim(self, history: History, models: Models, rng: np.random.Generator) -> Aim:
        from trimtab.criteria.utility import UtilityGain
        from trimtab.strategies.acquisition import Aim

        designs = Designs(history, models)
        belief, problem, m = self.belief(designs, reframe=True), history.problem, designs.m
        terms = models.incumbents, models.warps[:m], problem.lower[:m], problem.upper[:m], rng
        few = belief.first(_SKETCH_DRAWS)
        x = np.concatenate([models.front[0], models.incumbent_x])
        y = np.concatenate([designs.predicted, models.incumbents])
        gain, sketch = UtilityGain(belief.first(_DRAWS), *terms), UtilityGain(few, *terms)
        return Aim(gain, x[few.shortlist(y, 32)], sketch)

    def belief(self, designs: Designs, expert: str | None = None, reframe: bool = False) -> Belief:
        """Return the group's belief, or one expert's as informed by the group.

        Only a call that may `reframe` rebuilds a posterior because the ranges have moved, so that
        merely looking at a study does not change its course.
        """
        people = self.people(designs, expert, reframe)
        if (key := tuple(person.cloud for person in people.values())) != self._pooled[0]:
            weights = pooled_weights(key, next(iter(people.values())).learner.family.shared)
            self._pooled = key, dict(zip(people, weights, strict=True)), {}
        _, pooled, beliefs = self._pooled
        names = tuple(people) if expert is None else (expert,)
        for name in names:
            if (name,) not in beliefs:
                rng, person = np.random.default_rng(self._seed(designs.history, name)), people[name]
                chosen = rng.permutation(resample(pooled[name], len(pooled[name]), rng))
                minds = Minds.of(person.learner.family, person.cloud.points[chosen])
                beliefs[name,] = Belief([minds])
        if names not in beliefs:
            beliefs[names] = Belief([beliefs[name,].members[0] for name in names])
        return beliefs[names]

    def people(
        self, designs: Designs, expert: str | None = None, reframe: bool = False
    ) -> dict[str, Person]:
        """Return everyone who has answered, and `expert` too; the owner, if that is nobody."""
        history = designs.history
        self._follow(history)
        fresh = history is not self._answers[0]
        if fresh:
            answers: dict[str, list[Answer]] = {}
            for answer in history.answers:
                if informative(history.problem, answer):
                    answers.setdefault(answer.expert, []).append(answer)
        else:
            answers = self._answers[1]
        names = sorted({*answers, *([expert] if expert else [])}) or [OWNER]
        people = {
            name: self._updated(
                designs, name, answers.get(name, []), reframe and expert in (None, name)
            )
            for name in names
        }
        if fresh and self.taste.utility is not None:
            seen = [designs.y[spaced(designs.feasible, 200)]]
            seen += [side for each in people.values() for side in (each.pairs.a, each.pairs.b)]
            self.taste.check_defined(people[names[0]].learner.family, np.concatenate(seen))
        self._answers = history, answers
        return people

    def _follow(self, history: History) -> None:
        """Start afresh if the utility, the statements or the seed have changed."""
        utility = history.utility
        terms = utility, history.seed, [s.to_json() for s in history.statements]
        if terms != self._terms:
            self.taste, self._terms = Taste(history.problem, utility), terms
            self._people, self._pooled = {}, ((), {}, {})

    def _updated(self, designs: Designs, name: str, answers: list[Answer], reframe: bool) -> Person:
        history, person = designs.history, self._people.get(name)
        if person is None or person.answers != answers:
            if person is not None and answers[: len(person.answers)] != person.answers:
                person = None
            if person is None or len(answers) > len(person.answers) + 1:
                person = self._fetched(history, name, answers) or person
        if person is not None and (reframe or len(person.answers) < len(answers) or not answers):
            person = None if person.outdated(designs) else person
        if person is None:
            front = designs.front
            favourite = front[:0]
            if history.statements and len(front):
                favourite = front[[designs.stated_scores(front).argmax()]]
            examples = spaced(front, _RIVALS)
            person = self._begun(history, name, designs.frame, examples, favourite)
        if len(person.answers) < len(answers):
            person.pairs = pairs_of(history.problem, answers, person.frame)
            person.cloud = person.learner.absorb(person.cloud, person.pairs, len(person.answers))
            person.answers = answers
            self._store(history, name, person)
        self._people[name] = person
        return person

    def _begun(
        self,
        history: History,
        name: str,
        frame: Frame,
        examples: Floats,
        favourite: Floats,
        cloud: Cloud | None = None,
    ) -> Person:
        knees = frame.costs(favourite)[0] if len(favourite) else None
        tilt = favouring(favourite[0], examples) if len(favourite) else None
        learner = Learner(
            self.taste.family(frame, examples, knees), self._seed(history, name), tilt
        )
        person = Person(
            frame, examples, favourite, learner, cloud or learner.prior(), len(history), []
        )
        person.pairs = pairs_of(history.problem, [], frame)
        return person

    def _seed(self, history: History, name: str) -> list[int]:
        return [history.seed, zlib.crc32(name.encode())]

    def _signature(self, history: History, person: Person) -> str:
        """Identify all that a cloud depends on. Probing the family shows up an edited function."""
        family = person.learner.family
        probe = Minds.of(family, np.sin(np.arange(person.cloud.points.shape[1]))[None])
        terms = [self.taste.description, history.seed, [s.to_json() for s in history.statements]]
        terms += [[answer.id for answer in person.answers], probe.habits.round(9).tolist()]
        terms += [probe.utilities(person.examples).round(6).tolist()]
        return hashlib.sha256(json.dumps(terms).encode()).hexdigest()

    def _store(self, history: History, name: str, person: Person) -> None:
        if self._shelf is None:
            return
        frame = person.frame
        arrays = {
            "ranges": np.array([frame.low, frame.span, frame.zero, frame.fine]),
            "examples": person.examples,
            "favourite": person.favourite,
            "runs": np.array(person.runs),
            "answers": np.array(len(person.answers)),
            "signature": np.array(self._signature(history, person)),
        }
        self._shelf.keep(f"expert:{name}", arrays | vars(person.cloud))

    def _fetched(self, history: History, name: str, answers: list[Answer]) -> Person | None:
        """Return the stored posterior, if it rests on the first of these answers."""
        if self._shelf is None or not answers:
            return None
        kept, problem = self._shelf.cached(f"expert:{name}"), history.problem
        try:
            low, span, zero, fine = kept["ranges"]
            frame = Frame(low, span, zero, fine, problem.folded, problem.free)
            cloud = Cloud(kept["points"], kept["log_weights"], 0.0, float(kept["step"]))
            person = self._begun(history, name, frame, kept["examples"], kept["favourite"], cloud)
            person.runs, person.answers = int(kept["runs"]), answers[: int(kept["answers"])]
            person.pairs = pairs_of(problem, person.answers, frame)
            return person if self._signature(history, person) == kept["signature"] else None
        except (KeyError, ValueError, IndexError):  # absent, or from another kind of utility
            return None
