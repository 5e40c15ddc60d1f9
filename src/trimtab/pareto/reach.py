"""Whether a wish can be met, and where to search when it cannot. All costs are scaled."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from math import inf, log

import numpy as np
from scipy.special import softmax

from trimtab.arrays import Floats
from trimtab.pareto.indicator import draw
from trimtab.pareto.measure import BEYOND, Factor, Piece, Term

_CORE = 3.0  # a wish reaches as far as its weight has fallen by this many factors of e
_ROOM = 0.05  # the size of the region that stands in for a wish, past the nearest result
_STAND_IN_SHARE = 0.1
_STEEPEST = 50.0  # per span; the search would lose a steeper emphasis to underflow
_MOST_REWARD = 5.0  # factors of e that an emphasis grants beyond the best predicted result


class Fate(Enum):
    OPEN = "open"
    UNREACHABLE = "unreachable"
    SURPASSED = "surpassed"


@dataclass(frozen=True)
class Wish:
    """The region where one term has its weight."""

    term: Term
    front: Floats  # the predicted front, observed results included

    def fate(self, observed: Floats) -> Fate:
        if not self.term.stated:
            return Fate.OPEN
        worst, best = self._outline
        width = (worst.max(axis=0) - best.min(axis=0)).min()
        if self.depth(self.front).max() < 1e-3 * min(width, 1):  # touching it is not meeting it
            return Fate.UNREACHABLE
        if len(self.term.stated) < self.front.shape[1]:
            # A wish about some objectives binds as long as it costs anything in the others.
            surpassed = (self._depths(self.front, best) >= 0).all()
        else:
            surpassed = (self._depths(observed, best) >= 0).any(axis=0).all()
        return Fate.SURPASSED if surpassed and len(observed) else Fate.OPEN

    def depth(self, costs: Floats) -> Floats:
        """Return how far each row could worsen and still meet the wish; negative if it fails to."""
        worst = self._outline[0]
        parts = np.array_split(costs, 1 + len(costs) * len(worst) // 2**20)
        return np.concatenate([self._depths(part, worst).max(axis=1) for part in parts])

    def nearest(self) -> Floats:
        """Return the point of the front that meets the wish best, or misses it least."""
        return self.front[np.argmax(self.depth(self.front))]

    def stand_in(self) -> Term:
        """Return a weight on the part of the front that is nearest to the wish."""
        nearest, worst = self.nearest(), self._outline[0].max(axis=0)
        if (nearest + _ROOM > worst).any():  # keep those of the user's bounds that can be met
            nearest = np.maximum(nearest, worst)
        factors = list(self.term.factors)
        for j in self.term.stated:
            factor = Factor.of(Piece(high=nearest[j] + _ROOM, rate=factors[j].rate))
            low = np.array(min(0.0, nearest[j]))
            factors[j] = factor.scaled(-float(factor.log_mass(low, np.array(inf))))
        return Term(tuple(factors), log_scale=log(_STAND_IN_SHARE), stated=self.term.stated)

    def tamed(self) -> Term:
        """Return the term without the rewards that would turn a search into a lottery.

        An exponential weight multiplies the criterion by exp(σ² / 2 scale²), which favours the
        least known design however bad it is likely to be. So does the room beyond the ideal,
        often physically impossible, whose reward compounds over the objectives.
        """
        term, factors = self.term, []
        meeting = self.front[(self.front <= [f.extent(_CORE)[1] for f in term.factors]).all(axis=1)]
        doubt = Factor.of(Piece(high=0.0, height=-2 * log(len(term.factors))), Piece(0.0))
        best = (meeting if len(meeting) else self.front).min(axis=0)
        for factor, anchor in zip(term.factors, best, strict=True):
            low, high = factor.extent()
            if rate := min(factor.rate, _STEEPEST):
                anchor = min(max(anchor, low), high)
                gentler = Piece(centre=anchor, rate=rate - factor.rate)
                reach = Piece(anchor - _MOST_REWARD / rate, anchor + 2 * _STEEPEST / rate)
                factor *= Factor.of(gentler * reach)
            elif term.joint is not None and factor.extent(_CORE)[0] == -inf:
                factor *= Factor.of(Piece(factor.start - BEYOND))
            factors.append(factor * doubt)
        return replace(term, factors=tuple(factors))

    def _depths(self, costs: Floats, points: Floats) -> Floats:
        depths = np.full((len(costs), len(points)), inf)
        for j in self.term.stated:
            np.minimum(depths, points[:, j] - costs[:, j, None], out=depths)
        return depths

    @cached_property
    def _outline(self) -> tuple[Floats, Floats]:
        """Return points at the wish's worst and best edges: a product's corners, or a sample."""
        term = self.term
        best, worst = np.transpose([factor.extent(_CORE) for factor in term.factors])
        if term.joint is None:
            return worst[None], best[None]
        start = np.array([[factor.start - BEYOND for factor in term.factors]])
        for count in (512, 2**14):
            points, log_weights = _weighty(term, start, count)
            if len(points):
                break
        else:
            return worst[None], best[None]
        # With many objectives, points that the front dominates are too rare to be met by chance.
        more = _weighty(term, self.front[:: 1 + len(self.front) // 64], 8)[0]
        points = np.vstack([points, more])
        # An emphasis ranks results, and rules none out: leave it aside.
        level = term.log_density(points) + points @ [factor.rate for factor in term.factors]
        own = level[: len(log_weights)]
        typical = np.quantile(own, 0.5, weights=softmax(log_weights), method="inverted_cdf")
        core = points[level >= typical - _CORE]
        return core, core


def _weighty(term: Term, corners: Floats, count: int) -> tuple[Floats, Floats]:
    points, log_weights = draw(term, corners, count)
    return points[log_weights > -inf], log_weights[log_weights > -inf]


def aim(terms: list[Term], front: Floats, observed: Floats) -> list[Term]:
    """Return the weight to search under: the wishes, with stand-ins if none of them is open."""
    wishes = [Wish(term, front) for term in terms]
    fates = [wish.fate(observed) for wish in wishes]
    if Fate.OPEN not in fates:
        # Where only some objectives are surpassed, the others still have everything to gain.
        wishes += [
            Wish(wish.stand_in(), front)
            for wish, fate in zip(wishes, fates, strict=True)
            if fate is Fate.UNREACHABLE or len(wish.term.stated) == front.shape[1]
        ]
    return [wish.tamed() for wish in wishes]
