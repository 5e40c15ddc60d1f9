"""What counts as gain when there are no answers: hypervolume, weighted by any statements."""

import numpy as np

from trimtab.arrays import Floats
from trimtab.criteria import improvement
from trimtab.criteria.axis import Axis
from trimtab.criteria.improvement import Gain
from trimtab.criteria.single import improvement_on
from trimtab.pareto.measure import Factor, Piece, Term
from trimtab.pareto.reach import aim
from trimtab.problem.history import History
from trimtab.problem.weights import Frame, weigh
from trimtab.strategies.acquisition import Aim
from trimtab.strategies.models import Models
from trimtab.strategies.wishes import terms_of
from trimtab.surrogate.warps import FlooredWarp

_RANDOM_PROBES = 96
_BOUNDS_COST = 0.3  # with one objective only: the ends of a front do lie on bounds
_PAST_WORST_SEEN = 0.25  # how far, in ranges of the results, a predicted nadir is believed


class Stated:
    """Builds the gain for each proposal. It keeps nothing between them."""

    def aim(self, history: History, models: Models, rng: np.random.Generator) -> Aim:
        """Return the logarithm of the expected improvement, and designs to start the search at."""
        problem, warp = history.problem, models.warps[0]
        reached = problem.costs(models.incumbents)
        if len(problem.objectives) > 1:
            starts, (front, frame) = models.front[0], _credible_front(models, reached)
            terms = terms_of(problem, history.statements, frame)
            terms = aim(terms, frame.scale(front), frame.scale(reached))
            return Aim(_weighted_gain(models, frame, terms, reached, starts, rng), starts)

        starts = models.incumbent_x[np.argsort(reached[:, 0])[:3]]
        if problem.folded[0] or problem.lower[0] > -np.inf or isinstance(warp, FlooredWarp):
            frame = Frame.of(reached, reached)
            terms = [Term((Factor.of(Piece(high=0.0)),))]  # every weight ranks the results alike
            if problem.folded[0] and frame.ideal[0] == 0:  # on target: look for more of the same
                terms, reached = weigh(problem, (), frame), reached[:0]
            gain = _weighted_gain(models, frame, terms, reached, starts, rng)
        else:
            gain = improvement_on(warp.forward(reached.min(axis=0))[0])
        return Aim(gain, starts, bounds_cost=_BOUNDS_COST)


def _weighted_gain(
    models: Models,
    frame: Frame,
    terms: list[Term],
    reached: Floats,
    starts: Floats,
    rng: np.random.Generator,
) -> Gain:
    problem, m = models.problem, len(models.problem.objectives)
    limits = zip(problem.lower[:m], problem.upper[:m], problem.folded, strict=True)
    axes = [
        Axis(models.warps[j], frame.ideal[j], frame.span[j], *limit)
        for j, limit in enumerate(limits)
    ]
    # Between two ends, neither direction is the lucky one.
    caution = np.array([0.0 if axis.two_sided else min((m - 1) / 3, 1.5) for axis in axes])

    def probes() -> tuple[Floats, Floats, Floats]:
        random = rng.random((_RANDOM_PROBES, starts.shape[1]))
        x = np.vstack([starts, problem.space.snap(random)])
        mean, std = (each[:, :m] for each in models.latent(x))
        return improvement.luck_discounted(mean, std, caution)[0], std, models.log_feasible(x)

    gain = improvement.expected_improvement(axes, terms, frame.scale(reached), probes, rng)
    return improvement.cautious(gain, caution)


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
