"""Statements, in the user's units and directions, as weights over scaled costs.

A target objective's cost is its distance from the target, so the weight of a cost is the sum of
the weights on the two sides.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise, product
from math import inf, log
from operator import mul
from typing import Self

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.pareto.dominance import nondominated
from trimtab.pareto.indicator import normalised
from trimtab.pareto.measure import DEPTH, MARGIN, Bell, Factor, Piece, Term
from trimtab.problem.definition import Problem
from trimtab.problem.statements import (
    AllOf,
    Around,
    BetterThan,
    Desirability,
    Emphasis,
    Statement,
    Weight,
    Within,
)

_TRADE = 1e-3  # no gain this small, per unit lost elsewhere, stretches the front
_SIGN_PATTERNS = 16
_FINEST = 1e-12  # a narrower bell would be lost to rounding


@dataclass(frozen=True)
class Frame:
    """The scale on which the front runs from 0, its ideal, to 1, its nadir."""

    ideal: Floats
    span: Floats

    @classmethod
    def of(cls, front: Floats, others: Floats) -> Self:
        """Fit the frame to a front. Other costs give the scale where the front has none."""
        front = front[np.isfinite(front).all(axis=1)]
        others = others[np.isfinite(others).all(axis=1)]
        if not len(front):
            front = others if len(others) else np.zeros((1, others.shape[1]))
        front = front[nondominated(front)]
        ideal = front.min(axis=0)
        away = np.abs(np.vstack([others, ideal]) - ideal)
        least = 0.01 * np.median(away, axis=0)
        for fallback in (0.01 * away.max(axis=0), np.abs(ideal), 1.0):
            least = np.where(least > 1e-13 * np.abs(ideal), least, fallback)
        for _ in range(2):  # points that win by a hair are the models' error, not a trade-off
            span = np.ptp(front, axis=0)
            scaled = (front - ideal) / np.where(span > 0, span, least)
            front = front[nondominated(scaled + _TRADE * scaled.sum(axis=1, keepdims=True))]
        return cls(ideal, np.maximum(front.max(axis=0) - ideal, least))

    def scale(self, costs: Floats) -> Floats:
        return (costs - self.ideal) / self.span


def check_statements(problem: Problem, statements: Sequence[Statement], observed: Floats) -> None:
    """Refuse statements that do not fit the problem, each other, or the costs seen so far."""
    if not statements:
        return
    together = AllOf(*statements)
    together.check(problem.objectives)
    frame = Frame.of(observed, observed)
    products = [_Product(problem, frame, each) for each in together.alternatives()]
    if all(each.empty for each in products):
        raise InputError(f"No result can meet all of: {together}. To allow either, use AnyOf.")
    if np.isfinite(observed).all(axis=1).sum() > 1:
        weigh(problem, statements, frame)


def weigh(problem: Problem, statements: Sequence[Statement], frame: Frame) -> list[Term]:
    """Return the weight as terms that share a mass of one; no terms if it is zero everywhere."""
    alternatives = AllOf(*statements).alternatives() if statements else [()]
    products = [_Product(problem, frame, each) for each in alternatives]
    terms = [term for each in products if not each.empty and (term := each.term())]
    return [replace(term, log_scale=term.log_scale - log(len(terms))) for term in terms]


class _Product:
    """One product of simple statements, on its way to becoming a term."""

    def __init__(self, problem: Problem, frame: Frame, statements: Sequence[Statement]) -> None:
        self.problem, self.frame = problem, frame
        self.names = list(problem.objectives)
        self.functions = [s for s in statements if isinstance(s, Weight)]
        self.bells = [s for s in statements if isinstance(s, Around) and _stretch(s) > 1 + 1e-9]
        #: Per objective and side of its target: the product of all that is said of it alone.
        self.sides = [
            {side: self._side(statements, j, side) for side in ((1, -1) if folded else (1,))}
            for j, folded in enumerate(problem.folded)
        ]
        self.factors = [
            Factor(sum((factor.pieces for factor in sides.values()), ())) for sides in self.sides
        ]
        self.empty = not all(factor.pieces for factor in self.factors)

    def term(self) -> Term | None:
        factors = tuple(map(_closed, self.factors))
        stated = tuple(
            j
            for j in range(len(factors))
            if self.functions or self.sides[j][1] != self._side([], j, 1)
        )
        if not (self.functions or self.bells):
            return Term(factors, stated=stated)
        return normalised(Term(factors, self._joint(), stated=stated, bell=self._bell()))

    def _place(self, j: int, value: float, side: int | None) -> float:
        """Return a value's scaled cost; on one side of a target, the other side's is negative."""
        cost = (value - self.problem.shift[j]) * self.problem.sign[j]
        if self.problem.folded[j]:
            cost = abs(cost) if side is None else side * cost
        return float((cost - self.frame.ideal[j]) / self.frame.span[j])

    def _side(self, statements: Sequence[Statement], j: int, side: int) -> Factor:
        least = self._place(j, self.problem.shift[j], None) if self.problem.folded[j] else -inf
        return reduce(mul, (self._factor(s, j, side) for s in statements), Factor.of(Piece(least)))

    def _factor(self, statement: Statement, j: int, side: int) -> Factor:
        name, span = self.names[j], self.frame.span[j]

        def between(one: float, other: float, height: float = 0.0) -> Piece:
            low, high = sorted((self._place(j, one, side), self._place(j, other, side)))
            return Piece(low, high, height)

        match statement:
            case Emphasis() if statement.objective == name:
                return Factor.of(Piece(rate=span / statement.scale))
            case Around() if name in statement.centre:
                # With correlations this only envelops the weight, and the joint part does the rest.
                std = statement.deviations()[0][list(statement.centre).index(name)] / span
                centre = self._place(j, statement.centre[name], side)
                std = max(std, _FINEST * max(abs(centre), 1.0))
                return Factor.of(Piece(centre=centre, precision=std**-2 / _stretch(statement)))
            case Within(bounds=bounds) | Weight(within=bounds) if bounds and name in bounds:
                return Factor.of(between(*bounds[name]))
            case Desirability() if statement.objective == name:
                steps = [(a, b, abs(q - p)) for (a, p), (b, q) in pairwise(statement.points)]
                return Factor.of(
                    *(between(a, b, log(d * span / (b - a))) for a, b, d in steps if d)
                )
            case BetterThan() if name in statement.design and not self.problem.free[j]:
                high = self._place(j, statement.design[name], None)
                # Nothing beats a design that is exactly on target: ask to stay close to it.
                on_target = (
                    self.problem.folded[j] and statement.design[name] == self.problem.shift[j]
                )
                return Factor.of(Piece(high=high + MARGIN**2 * on_target))
        return Factor.of(Piece())

    def _bell(self) -> Bell | None:
        if not self.bells:
            return None
        around = self.bells[0]
        columns = [self.names.index(name) for name in around.centre]
        mean = [self._place(j, around.centre[self.names[j]], None) for j in columns]
        std, correlation = around.deviations()
        sign = self.problem.sign[columns]
        root = np.linalg.cholesky(correlation * sign * sign[:, None])
        bell = Bell(columns, np.array(mean), root * (std / self.frame.span[columns])[:, None])
        return None if self.problem.folded[columns].any() else bell

    def _joint(self) -> Callable[[Floats], Floats]:
        folded = np.flatnonzero(self.problem.folded)
        if 2 ** len(folded) <= _SIGN_PATTERNS:
            patterns = np.array(list(product((1, -1), repeat=len(folded))))
        else:  # a fixed sample of the sides stands for them all
            half = np.random.default_rng(0).choice((1, -1), (_SIGN_PATTERNS // 2, len(folded)))
            patterns = np.vstack([half, -half])

        def joint(y: Floats) -> Floats:
            total = np.full(len(y), -inf)
            for pattern in patterns:
                oriented, part = self.frame.ideal + self.frame.span * y, np.zeros(len(y))
                for j, side in zip(folded, pattern, strict=True):
                    oriented[:, j] *= side
                    own = self.sides[j][side]
                    part += own.log_density(y[:, j]) if own.pieces else -inf
                    part -= np.maximum(self.factors[j].log_density(y[:, j]), -1e300)
                rows = part > -inf
                if rows.any():
                    part[rows] += self._log_joint(self.problem.restore(oriented[rows]), y[rows])
                total = np.logaddexp(total, part)
            return total

        return joint

    @cached_property
    def _correlations(self) -> list[tuple[Around, Floats, Floats]]:
        """Each bell, with its deviations and the precision that its factors leave out."""
        return [
            (around, std, np.linalg.inv(correlation) - np.eye(len(std)) / _stretch(around))
            for around in self.bells
            for std, correlation in [around.deviations()]
        ]

    def _log_joint(self, raw: Floats, y: Floats) -> Floats:
        values = dict(zip(self.names, raw.T, strict=True))
        total = np.zeros(len(raw))
        for around, std, excess in self._correlations:
            z = np.array([values[name] - at for name, at in around.centre.items()]) / std[:, None]
            total -= 0.5 * (excess @ z * z).sum(axis=0)
        for weight in self.functions:
            # Past the front's own range a value may be one that the function was never meant for.
            stated = [
                np.isfinite((weight.within or {}).get(name, inf)).all() for name in self.names
            ]
            meant = (np.abs(y - 0.5) < 0.45)[:, np.logical_not(stated)].all(axis=1)
            with np.errstate(divide="ignore"):
                total += np.log(weight.evaluate(values, np.asarray(meant)))
        return total


def _closed(factor: Factor) -> Factor:
    """End a weight that is open above at the reference point, and scale it to a mass of one."""
    low, high = factor.extent(DEPTH)
    if high == inf:
        factor *= Factor.of(Piece(high=max(1.0, low) + MARGIN))
    return factor.scaled(-float(factor.log_mass(np.array(factor.start), np.array(inf))))


def _stretch(around: Around) -> float:
    """Return the variance along the correlations' longest axis: 1 if there are none."""
    return float(np.linalg.eigvalsh(around.deviations()[1])[-1])
