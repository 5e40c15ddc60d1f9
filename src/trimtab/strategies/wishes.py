"""How results measure up to the stated preferences.

Costs here are in the user's scale. `front_costs` is the best that is thought possible: the models'
front together with the results so far.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trimtab.arrays import Floats
from trimtab.pareto.indicator import log_dominated, weighted_hypervolume
from trimtab.pareto.measure import Term
from trimtab.pareto.reach import Fate, Wish
from trimtab.problem.definition import Problem
from trimtab.problem.display import quantity
from trimtab.problem.statements import AllOf, Statement
from trimtab.problem.weights import Frame, weigh

_FAR_TAIL, _NO_WEIGHT, _PER_SPAN_MISSED = -500.0, -600.0, 50.0  # in log weight


def log_dominated_weight(
    problem: Problem, statements: Sequence[Statement], costs: Floats, front_costs: Floats
) -> Floats:
    """Return the logarithm of the share of the weight that each row of costs dominates.

    Rows that dominate none of it, or all, are ordered by how near they come or how far they pass.
    """
    frame = Frame.of(front_costs, front_costs)
    terms, y = terms_of(problem, statements, frame), frame.scale(costs)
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


def indicator(
    problem: Problem, statements: Sequence[Statement], costs: Floats, front_costs: Floats
) -> float:
    """Return the weighted hypervolume of costs, as a share of the whole weight."""
    frame = Frame.of(front_costs, front_costs)
    return weighted_hypervolume(terms_of(problem, statements, frame), frame.scale(costs))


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


def terms_of(problem: Problem, statements: Sequence[Statement], frame: Frame) -> list[Term]:
    """Return the stated weight; the flat one, if that leaves nothing within reach."""
    return weigh(problem, statements, frame) or weigh(problem, (), frame)


def _described(problem: Problem, costs: Floats, columns: Sequence[int]) -> str:
    raw = np.where(problem.folded, costs, problem.restore(costs))
    return ", ".join(
        f"{name} {quantity(raw[j], objective.unit)}{' off target' * int(problem.folded[j])}"
        for j, (name, objective) in enumerate(problem.objectives.items())
        if j in columns
    )
