"""Choosing the next question."""

from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.errors import Exhausted
from trimtab.preference import questions
from trimtab.preference.answers import Pairs
from trimtab.preference.group import Belief
from trimtab.strategies.designs import Designs

PREDICTED, IMAGINED = -1, -2  # in place of a run's id
_ITEMS = 100  # simulated designs to pair up
_WHAT_IFS = 30
_MOST_PAIRS = 1500  # for the rule "value", which costs the most for each pair
_MANY, _FEW = 7, 4  # with this many objectives, also offer pairs that differ in only a few
_REAL_BONUS = 1.15  # for each side that was really simulated


@dataclass(frozen=True)
class Candidates:
    """Pairs of oriented objectives, (n, 2, m), and their sides' run ids, (n, 2)."""

    y: Floats
    ids: Ints

    def __getitem__(self, which: Ints | Mask | slice) -> "Candidates":
        return Candidates(self.y[which], self.ids[which])

    def __len__(self) -> int:
        return len(self.y)


def promising(designs: Designs, belief: Belief, rng: np.random.Generator) -> Floats:
    """Return predicted designs that may turn out to be the best."""
    if designs.models is None:
        return designs.y[:0]
    from trimtab.strategies.favourites import favourites

    return _plausible(designs, favourites(belief, designs.models, rng))


def _imagined(designs: Designs, rng: np.random.Generator) -> Floats:
    """Return what-ifs that trade the objectives evenly across their ranges.

    Early surrogates may promise one design that beats all others, which leaves nothing to ask.
    """
    if designs.models is None:
        return designs.y[:0]
    shares, frame = rng.random((_WHAT_IFS, designs.m)), designs.frame
    shares += 0.5 - shares.mean(axis=1, keepdims=True)
    return _plausible(designs, frame.low + frame.span * shares)


def _plausible(designs: Designs, y: Floats) -> Floats:
    """Surrogates may overshoot, and nobody should be asked about a negative mass."""
    problem = designs.problem
    seen = problem.restore(designs.y[designs.complete])
    floor = np.where((seen >= 0).all(axis=0), 0.0, -np.inf)
    ceiling = np.where((seen <= 0).all(axis=0), 0.0, np.inf)
    return problem.orient(np.clip(problem.restore(y), floor, ceiling))


def next_pair(
    designs: Designs, belief: Belief, asked: Pairs, rule: str, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Return the two sides (2, m) of the best question not yet `asked`, and their ids."""
    ids, y = designs.feasible, designs.feasible_y
    if len(ids) < 2:  # trade-offs can be learned from infeasible designs too
        ids, y = designs.complete, designs.y[designs.complete]
    leading = ids[belief.shortlist(y, 40)]
    predicted = promising(designs, belief, rng)
    front = _plausible(designs, rng.permutation(designs.predicted)[:10])
    # Look further afield once pairs run out.
    for others, imagine in (_ITEMS - len(leading), False), (3 * _ITEMS, False), (_ITEMS, True):
        rest = rng.permutation(np.setdiff1d(ids, leading, assume_unique=True))[:others]
        real = np.concatenate([leading, rest])
        imagined = _imagined(designs, rng) if imagine else y[:0]
        y = np.concatenate([designs.y[real], predicted, front, imagined])
        kinds = np.repeat([PREDICTED, IMAGINED], [len(predicted) + len(front), len(imagined)])
        distinct = np.sort(np.unique(y, axis=0, return_index=True)[1])
        index = distinct[np.column_stack(np.triu_indices(len(distinct), 1))]
        pairs = _askable(designs, Candidates(y[index], np.r_[real, kinds][index]), asked)
        if len(pairs):
            break
    else:
        raise Exhausted(
            "There is no new pair to compare: a question needs two designs of which neither is "
            "better in every objective. More runs may bring some."
        )
    if rule == "random":
        chosen = int(rng.integers(len(pairs)))
    elif rule == "challenger":
        chosen = _challenge(designs, belief, pairs)
    else:
        choices = designs.y[leading], np.concatenate([designs.y[leading], predicted])
        if rule == "value":
            pairs = _thinned(pairs, np.isin(pairs.ids, rest), rng)
        if designs.models is not None and designs.m >= _MANY:
            pairs = _with_simpler(designs, pairs, asked, rng)
        chosen = _most_useful(designs, belief, pairs, choices if rule == "value" else ())
    order = rng.permutation(2)  # people lean towards one side
    return pairs.y[chosen, order], pairs.ids[chosen, order]


def _askable(designs: Designs, pairs: Candidates, asked: Pairs) -> Candidates:
    """Keep the pairs that are new, and in which each side is ahead in something."""
    problem, span = designs.problem, designs.frame.span
    lead = np.subtract(*problem.rivalry(pairs.y.transpose(1, 0, 2)))
    # A prediction must be ahead by enough to see, and differ visibly from an earlier question.
    slack = np.where((pairs.ids < 0).any(axis=1), 5e-3, 1e-12)[:, None]
    sizes = np.abs(problem.costs(pairs.y)).max(axis=1)
    visible = np.where(np.isnan(designs.frame.fine), span, np.minimum(span, 10 * sizes))
    margin = np.where(slack > 1e-12, slack, 0.0) * np.c_[visible, visible[:, problem.free]]
    keep = (lead > margin).any(axis=1) & (lead < -margin).any(axis=1)
    # Only pairs with nearly the same sum along one direction can be repeats: find those by sorting.
    direction = _direction(designs)
    sums, reach = pairs.y.sum(axis=1) @ direction, 2 * slack[:, 0] * (direction @ span)
    earlier = np.stack([asked.a, asked.b], axis=1)
    earlier = earlier[np.argsort(earlier.sum(axis=1) @ direction)]
    marks = earlier.sum(axis=1) @ direction
    reach = reach + 1e-12 * np.abs(sums)
    start, end = np.searchsorted(marks, sums - reach), np.searchsorted(marks, sums + reach, "right")
    for offset in range(int((end - start).max(initial=0))):
        rows = np.flatnonzero(keep & (start + offset < end))
        before = earlier[start[rows] + offset]
        tolerance = slack[rows, :, None] * span + 1e-14 * np.abs(before)
        for sides in (pairs.y[rows], pairs.y[rows, ::-1]):
            keep[rows[(np.abs(sides - before) <= tolerance).all(axis=(1, 2))]] = False
    return pairs[keep]


def _direction(designs: Designs) -> Floats:
    """Return a direction along which distinct designs all but never coincide."""
    return np.exp(np.arange(designs.m) / 21) / designs.frame.span


def _thinned(pairs: Candidates, unlikely: Mask, rng: np.random.Generator) -> Candidates:
    """Sample the pairs, leaning towards designs that may be the best."""
    return pairs[np.argsort(rng.random(len(pairs)) * (1 + 2 * unlikely.sum(axis=1)))[:_MOST_PAIRS]]


def _with_simpler(
    designs: Designs, pairs: Candidates, asked: Pairs, rng: np.random.Generator
) -> Candidates:
    """Add what-ifs: one design, and the same with a few of another's objectives swapped in."""
    source = pairs[rng.integers(len(pairs), size=_MOST_PAIRS // 2)]
    turned = np.where(rng.random(len(source)) < 0.5, 0, 1)[:, None] ^ np.arange(2)
    rows = np.arange(len(source))[:, None]
    y, ids = source.y[rows, turned], source.ids[rows, turned]
    sizes = np.abs(y[:, 0] - y[:, 1]) / designs.frame.span
    rank = np.argsort(np.argsort(-sizes * rng.random(sizes.shape) ** 2, axis=1), axis=1)
    y[:, 1] = np.where(rank < rng.integers(2, _FEW + 1, (len(y), 1)), y[:, 1], y[:, 0])
    ids[:, 1] = IMAGINED
    simpler, kept = _askable(designs, Candidates(y, ids), asked), pairs[: len(pairs) // 2 + 1]
    return Candidates(np.concatenate([kept.y, simpler.y]), np.concatenate([kept.ids, simpler.ids]))


def _most_useful(
    designs: Designs, belief: Belief, pairs: Candidates, choices: tuple[Floats, ...]
) -> int:
    a, b = pairs.y[:, 0], pairs.y[:, 1]
    bonus = questions.ease((a - b) / designs.frame.span) * _REAL_BONUS ** (pairs.ids >= 0).sum(
        axis=1
    )
    return questions.best_pair(belief.members[0], a, b, list(map(belief.utilities, choices)), bonus)


def _challenge(designs: Designs, belief: Belief, pairs: Candidates) -> int:
    """The best design that has a pair left, against the one likeliest to beat it."""
    keys = (pairs.y * _direction(designs)).sum(axis=2)
    _, first, sides = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    sides, utilities = sides.reshape(-1, 2), belief.utilities(pairs.y.reshape(-1, designs.m)[first])
    best = utilities.mean(axis=1).argmax()
    rows = np.flatnonzero((sides == best).any(axis=1))
    leads = utilities[sides[rows].sum(axis=1) - best] - utilities[best]
    return int(rows[np.lexsort((leads.mean(axis=1), (leads > 0).mean(axis=1)))[-1]])
