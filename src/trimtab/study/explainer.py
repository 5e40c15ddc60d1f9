"""What has been learned about preferences, put so that people can check it."""

from functools import cached_property

import numpy as np

from trimtab.arrays import Floats, spaced
from trimtab.errors import NothingFeasible
from trimtab.preference.answers import Minds
from trimtab.preference.family import Frame
from trimtab.preference.forms import Linear, Targets
from trimtab.preference.group import Belief
from trimtab.preference.posterior import most_probable
from trimtab.problem.answers import OWNER
from trimtab.problem.display import percent
from trimtab.problem.findings import (
    Contradiction,
    Interval,
    Outlook,
    Panel,
    Posterior,
    Rate,
    Tradeoffs,
    View,
)
from trimtab.strategies.asking import promising
from trimtab.strategies.guided import Person
from trimtab.study.advisor import Advisor
from trimtab.threads import one_thread

_SETTLED = 0.02  # of the utility between a typical design and the best
_SURPRISING = 0.25
_DISAGREEING = 0.97  # the chance that one expert gives an objective more weight than another


class Explainer:
    """Serves one call, under the study's lock."""

    def __init__(self, advisor: Advisor) -> None:
        self._advisor, self._designs, self._problem = advisor, advisor.designs, advisor.problem

    def tradeoffs(self, expert: str | None) -> Tradeoffs:
        designs, problem, frame = self._designs, self._problem, self._designs.frame
        belief, at = self._standpoint(self._advisor.known(expert))
        weights = _slopes(belief, at, frame) * (problem.sign / frame.span)[:, None]
        importance = _importance(belief, at).mean(axis=1)
        names, base = list(problem.objectives), self._currency
        rates = []
        for j in np.flatnonzero(np.arange(designs.m) != base):
            step = _round_step(frame.span[j])
            worth = step * np.abs(weights[j]) / (np.abs(weights[base]) + 1e-300)
            rates.append(
                Rate(names[j], step, names[base], float(np.median(worth)), _interval(worth))
            )
        intervals = dict(zip(names, map(_interval, weights), strict=True))
        mean = problem.named(weights.mean(axis=1))
        return Tradeoffs(mean, intervals, rates, problem.named(importance), problem)

    def _standpoint(self, expert: str | None) -> tuple[Belief, Floats]:
        """Return someone's belief, and the objectives of their best design."""
        advisor, designs = self._advisor, self._designs
        try:
            ranking = advisor.ranking(expert)
        except NothingFeasible:  # answers alone say something too
            return advisor.guide.belief(designs, expert), designs.frame.low + designs.frame.span / 2
        return ranking.belief, designs.y[ranking.ids[0]]

    @cached_property
    def _currency(self) -> int:
        """The objective in which everyone's rates are given, so that they can be compared.

        A rate in an objective that someone ignores is boundless, so it is the one that matters
        most to whoever cares least for it.
        """
        group, at = self._standpoint(None)
        slopes = [_slopes(Belief([minds]), at, self._designs.frame) for minds in group.members]
        return int(np.median(np.abs(slopes), axis=2).min(axis=0).argmax())

    def posterior(self, expert: str | None) -> Posterior:
        guide, expert = self._advisor.guide, self._advisor.known(expert)
        with one_thread():
            members = guide.belief(self._designs, expert).members
            samples = np.mean([minds.family.parameters(minds.theta) for minds in members], axis=0)
            names, mode = guide.taste.names, None
            if isinstance(members[0].family, Linear | Targets):
                people = guide.people(self._designs, expert)
                pairs = [person.pairs for name, person in people.items() if expert in (None, name)]
                modes = [most_probable(*each) for each in zip(members, pairs, strict=True)]
                mode = dict(zip(names, np.mean(modes, axis=0).tolist(), strict=True))
        return Posterior(
            samples=dict(zip(names, samples, strict=True)),
            mean=dict(zip(names, samples.mean(axis=1).tolist(), strict=True)),
            intervals=dict(zip(names, map(_interval, samples), strict=True)),
            map=mode,
        )

    def outlook(self, expert: str | None) -> Outlook:
        advisor, designs = self._advisor, self._designs
        try:
            ranking = advisor.ranking(expert)
        except NothingFeasible:
            return Outlook(0.0, 1.0, False, "No run is feasible yet: more runs come first.")
        belief = ranking.belief
        with one_thread():
            real = belief.utilities(designs.y[ranking.ids])
            predicted = belief.utilities(promising(designs, belief, advisor.rng(expert)))
            typical = np.concatenate([designs.front, designs.y[designs.feasible[:200]]])
            typical = np.median(belief.utilities(spaced(typical, 100)), axis=0)
        anything = np.concatenate([real, predicted])
        gap = float(np.mean(anything.max(axis=0) - typical)) or 1.0
        chosen = anything.mean(axis=1).max()
        answers = min(max(float(anything.max(axis=0).mean() - chosen) / gap, 0.0), 1.0)
        runs = min(max(float(chosen - real.mean(axis=1).max()) / gap, 0.0), 1.0)
        settled = answers < _SETTLED
        if not settled:
            advice = "More answers could still change the choice."
            advice += " More runs would help even more." * (runs > answers)
        elif runs >= _SETTLED:
            advice = "More answers are unlikely to change the choice; more runs could improve it."
        else:
            advice = "More answers are unlikely to change the choice."
            advice += " The surrogates foresee little gain from more runs." * bool(len(predicted))
        return Outlook(answers, runs, settled, advice)

    def panel(self) -> Panel:
        advisor, designs = self._advisor, self._designs
        best, views, shares, contradictions = advisor.best(None), {}, {}, []
        for name, person in advisor.guide.people(designs).items():
            if not person.answers:
                continue
            views[name] = View(len(person.answers), advisor.best(name), self.tradeoffs(name))
            shares[name] = _importance(
                advisor.guide.belief(designs, name), designs.y[best.trial.id]
            )
            contradictions += _contradictions(person)
        return Panel(best, views, self._disagreements(shares), contradictions)

    def _disagreements(self, shares: dict[str, Floats]) -> list[str]:
        found = []
        for j, objective in enumerate(self._problem.objectives if shares else ()):
            mean = {name: float(share[j].mean()) for name, share in shares.items()}
            most, least = max(mean, key=mean.__getitem__), min(mean, key=mean.__getitem__)
            # Among many experts, the two extremes would often differ by chance alone.
            needed = 1 - (1 - _DISAGREEING) / max(len(shares) - 1, 1)
            if np.mean(shares[most][j] > shares[least][j]) >= needed:
                found.append(
                    f"{_called(most)} gives {objective} {percent(mean[most])} of the weight; "
                    f"{_called(least)} gives it {percent(mean[least])}."
                )
        return found


def _contradictions(person: Person) -> list[Contradiction]:
    """Return the answers for which the person's other answers clearly predict the opposite."""
    pairs, rows = person.pairs, np.arange(len(person.pairs))
    chances = Minds.of(person.learner.family, person.cloud.points).chances(pairs.a, pairs.b)
    # Dividing an answer's likelihood out of the weights leaves that answer out.
    weights = person.cloud.weights / chances[rows, pairs.choice]
    foreseen = np.einsum("ncp,np->nc", chances, weights) / weights.sum(axis=1, keepdims=True)
    given, opposite = foreseen[rows, pairs.choice], foreseen[rows, 2 - pairs.choice]
    surprising = np.flatnonzero(given < _SURPRISING * (given + opposite)).tolist()
    return [Contradiction(person.answers[i], float(given[i])) for i in surprising]


def _slopes(belief: Belief, at: Floats, frame: Frame) -> Floats:
    """Return (m, P) slopes per span, so that no unit is favoured; each draw's sizes sum to one."""
    steps = np.diag(belief.members[0].family.smoothing * frame.span)
    slopes = belief.utilities(at + steps) - belief.utilities(at - steps)
    return slopes / (np.abs(slopes).sum(axis=0) + 1e-300)


def _importance(belief: Belief, at: Floats) -> Floats:
    """Return (m, P): each objective's share of the utility, as it alone crosses its range."""
    frame = belief.members[0].family.frame
    m, levels = len(at), np.linspace(0, 1, 5)
    y = np.tile(at, (m, len(levels), 1))
    y[np.arange(m), :, np.arange(m)] = frame.low[:, None] + frame.span[:, None] * levels
    swings = np.ptp(belief.utilities(y.reshape(-1, m)).reshape(m, len(levels), -1), axis=1) + 1e-300
    return swings / swings.sum(axis=0)


def _interval(samples: Floats) -> Interval:
    low, high = np.quantile(samples, [0.05, 0.95]).tolist()
    return low, high


def _round_step(span: float) -> float:
    """Return 1, unless that is out of proportion to the range; then another power of ten."""
    return 1.0 if 2 <= span <= 2000 else float(10 ** np.floor(np.log10(span / 2)))


def _called(name: str) -> str:
    return f"the {OWNER}" if name == OWNER else name
