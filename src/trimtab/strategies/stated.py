"""What counts as gain when there are no answers: hypervolume, weighted by any statements.

Costs here are in the user's scale. `front_costs` is the best that is thought possible: the models'
front together with the results so far.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from trimtab.arrays import Floats
from trimtab.pareto.indicator import log_dominated, weighted_hypervolume
from trimtab.pareto.measure import Factor, Piece, Term
from trimtab.pareto.reach import Fate, Wish, aim
from trimtab.problem.definition import Problem
from trimtab.problem.display import quantity
from trimtab.problem.history import History
from trimtab.problem.statements import AllOf, Statement
from trimtab.problem.weights import Frame, weigh

if TYPE_CHECKING:
    from trimtab.criteria.improvement import Gain
    from trimtab.strategies.acquisition import Aim
    from trimtab.strategies.models import Models

_RANDOM_PROBES = 96
_BOUNDS_COST = 0.3  # with one objective only: the ends of a front do lie on bounds
_PAST_WORST_SEEN = 0.25  # how far, in ranges of the results, a predicted nadir is believed
_FAR_TAIL, _NO_WEIGHT, _PER_SPAN_MISSED = -500.0, -600.0, 50.0  # in log weight


class Stated:
    """Builds the gain for each proposal. It keeps nothing between them."""

    def aim(self, history: History, models: Models, rng: np.random.Generator) -> Aim:
        """Return the logarithm of the expected improvement, and designs to start the search at."""
        # Imported here, so that judging finished runs does not load the compiler.
        from trimtab.criteria.single import improvement_on, under_noise
        from trimtab.strategies.acquisition import Aim
        from trimtab.surrogate.warps import FlooredWarp

        problem, metric = history.problem, models.fit.metrics[0]
        reached = problem.costs(models.incumbents)
        if len(problem.objectives) > 1:
            starts, (front, frame) = models.front[0], _credible_front(models, reached)
            terms = _terms(problem, history.statements, frame)
            terms = aim(terms, frame.scale(front), frame.scale(reached))
            return Aim(_weighted_gain(models, frame, terms, reached, starts, rng), starts)

        starts = models.incumbent_x[np.argsort(reached[:, 0])[:3]]
        if problem.folded[0] or problem.lower[0] > -np.inf or isinstance(metric.warp, FlooredWarp):
            frame = Frame.of(reached, reached)
            terms = [Term((Factor.of(Piece(high=0.0)),))]  # every weight ranks the results alike
            if problem.folded[0] and frame.ideal[0] == 0:  # on target: look for more of the same
                terms, reached = weigh(problem, (), frame), reached[:0]
            gain = _weighted_gain(models, frame, terms, reached, starts, rng)
        else:
            gain = improvement_on(metric.warp.forward(reached.min(axis=0))[0])
        if metric.smoothed:
            gain = under_noise(gain, metric.process.noise_variance)
        return Aim(gain, starts, bounds_cost=_BOUNDS_COST)


def _weighted_gain(
    models: Models,
    frame: Frame,
    terms: list[Term],
    reached: Floats,
    starts: Floats,
    rng: np.random.Generator,
) -> Gain:
    from trimtab.criteria import improvement
    from trimtab.criteria.axis import Axis

    problem, m = models.problem, len(models.problem.objectives)
    limits = zip(problem.lower[:m], problem.upper[:m], problem.folded, strict=True)
    axes = [
        Axis(models.warps[j], frame.ideal[j], frame.span[j], *limit)
        for j, limit in enumerate(limits)
    ]
    # Between two ends, neither direction is the lucky one.
    caution = np.array([0.0 if axis.two_sided else min((m - 1) / 2, 1.0) for axis in axes])

    def probes() -> tuple[Floats, Floats, Floats]:
        random = rng.random((_RANDOM_PROBES, starts.shape[1]))
        x = np.vstack([starts, problem.space.snap(random)])
        mean, std = (each[:, :m] for each in models.latent(x))
        return improvement.luck_discounted(mean, std, caution)[0], std, models.log_feasible(x)

    gain = improvement.expected_improvement(axes, terms, frame.scale(reached), probes, rng)
    return improvement.cautious(gain, caution)


def log_dominated_weight(
    problem: Problem, statements: Sequence[Statement], costs: Floats, front_costs: Floats
) -> Floats:
    """Return the logarithm of the share of the weight that each row of costs dominates.

    Rows that dominate none of it, or all, are ordered by how near they come or how far they pass.
    """
    frame = Frame.of(front_costs, front_costs)
    terms, y = _terms(problem, statements, frame), frame.scale(costs)
    y[:, problem.free] = 0.0  # no value of an unknown goal dominates another
    front = frame.scale(front_costs if len(front_costs) else costs)
    everything = tuple(range(y.shape[1]))
    wishes = [Wish(replace(term, stated=term.stated or everything), front) for term in terms]
    depth = np.max([wish.depth(y) for wish in wishes], axis=0)
    log_share = log_dominated(terms, y)
    # Far tails are squeezed, in order, into the room that is left above no weight at all.
    excess = np.maximum(_FAR_TAIL - log_share, 0)
    squeezed = np.maximum(log_share, _FAR_TAIL) - np.log1p(excess)
    missing = _NO_WEIGHT - _PER_SPAN_MISSED * np.log1p(np.maximum(-depth, 0))
    tie_break = np.arcsinh(depth) - 0.01 * np.arcsinh(y).mean(axis=1)
    return np.maximum(squeezed, missing) + 1e-9 * tie_break


def log_weight(
    problem: Problem, statements: Sequence[Statement], costs: Floats, front_costs: Floats
) -> Floats:
    """Return the logarithm of the weight at each row of costs, up to a constant."""
    frame = Frame.of(front_costs, front_costs)
    terms = _terms(problem, statements, frame)
    return np.logaddexp.reduce([term.log_density(frame.scale(costs)) for term in terms])


def indicator(
    problem: Problem, statements: Sequence[Statement], costs: Floats, front_costs: Floats
) -> float:
    """Return the weighted hypervolume of costs, as a share of the whole weight."""
    frame = Frame.of(front_costs, front_costs)
    return weighted_hypervolume(_terms(problem, statements, frame), frame.scale(costs))


def wish_note(
    problem: Problem, statements: Sequence[Statement], observed_costs: Floats, front_costs: Floats
) -> str | None:
    """Say so if the wish is beyond the front or already surpassed, and what the search does."""
    front = np.vstack([front_costs, observed_costs])
    if not statements or not len(front):
        return None
    frame = Frame.of(front, front)
    wishes = [Wish(term, frame.scale(front)) for term in weigh(problem, statements, frame)]
    fates = [wish.fate(frame.scale(observed_costs)) for wish in wishes]
    subject = f"The stated preference ({AllOf(*statements)})"
    if not wishes:
        return f"{subject} gives no weight to any result within reach, so it is not being used."
    if Fate.OPEN in fates:
        return None
    if Fate.UNREACHABLE not in fates:
        return (
            f"{subject} is already dominated: runs so far do better than all that it asks for. "
            "The search goes on to improve on them; consider asking for more."
        )
    wish = wishes[fates.index(Fate.UNREACHABLE)]
    nearest = _described(problem, frame.ideal + frame.span * wish.nearest(), wish.term.stated)
    return (
        f"{subject} looks out of reach: it lies beyond the predicted front, so it cannot be met. "
        f"The search aims at the nearest part of the front, around {nearest}."
    )


def _credible_front(models: Models, reached: Floats) -> tuple[Floats, Frame]:
    """Return the predicted and the reached costs, and as much of their range as is believable."""
    costs, (x, predicted) = models.problem.costs, models.front
    seen, (mean, std) = costs(models.fit.outcomes), models.latent(x)
    sure = np.maximum(*(costs(models.unwarp(mean + k * std)) for k in (-2, 2)))
    least, most = np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)
    # Different designs with the same best result suggest a limit, such as zero or 100%.
    best = reached.min(axis=0)
    level = (np.unique(reached, axis=0) <= best + 1e-9 * (most - least)).sum(axis=0) > 1
    ideal = np.where(level, best, np.minimum(best, sure.min(axis=0)))
    worst = np.maximum(most + _PAST_WORST_SEEN * (most - least), best)
    front = np.vstack([np.minimum(costs(predicted), worst), reached])
    frame = Frame.of(front, seen)
    # The nadir stays where the hopeful front puts it, or the search would never get that far.
    lift = np.clip(ideal - frame.ideal, 0, 0.75 * frame.span)
    return front, Frame(frame.ideal + lift, frame.span - lift)


def _terms(problem: Problem, statements: Sequence[Statement], frame: Frame) -> list[Term]:
    return weigh(problem, statements, frame) or weigh(problem, (), frame)


def _described(problem: Problem, costs: Floats, columns: Sequence[int]) -> str:
    raw = np.where(problem.folded, costs, problem.restore(costs))
    return ", ".join(
        f"{name} {quantity(raw[j], objective.unit)}{' off target' * int(problem.folded[j])}"
        for j, (name, objective) in enumerate(problem.objectives.items())
        if j in columns
    )
