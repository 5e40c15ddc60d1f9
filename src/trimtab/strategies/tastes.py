"""From the user's utility and answers, by name and in their units, to arrays."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from scipy.special import ndtri

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.preference import forms
from trimtab.preference.answers import Pairs
from trimtab.preference.family import Family, Frame
from trimtab.preference.flexible import Flexible
from trimtab.problem.answers import Answer
from trimtab.problem.definition import Problem
from trimtab.problem.display import listing
from trimtab.problem.utilities import Custom, Targets, Utility, distribution, utility_to_json

_CHOICES = {"a": 0, "tie": 1, "b": 2}


def pairs_of(problem: Problem, answers: Sequence[Answer], frame: Frame) -> Pairs:
    """An objective declared after an answer was given counts as equal in its two designs."""
    middle = problem.named(problem.restore(frame.low + frame.span / 2))
    sides = [[(middle | side)[name] for name in middle] for a in answers for side in (a.a, a.b)]
    y = problem.orient(np.array(sides).reshape(-1, 2, len(middle)))
    return Pairs(y[:, 0], y[:, 1], np.array([_CHOICES.get(a.choice, 1) for a in answers], int))


def informative(problem: Problem, answer: Answer) -> bool:
    """A skip teaches nothing, nor does an answer that a since removed objective may explain."""
    removed = answer.a.keys() - problem.objectives.keys()
    return answer.choice != "skip" and all(answer.a[name] == answer.b[name] for name in removed)


class Taste:
    """A problem's utility, declared or not. Making one checks the priors."""

    def __init__(self, problem: Problem, utility: Utility | None) -> None:
        self._problem, self.utility = problem, utility
        self.description = {} if utility is None else utility_to_json(utility, problem.objectives)
        given = self.description.get("priors", {})
        self.names = list(given if isinstance(utility, Custom) else problem.objectives)
        self._priors = {name: self._prior(name, prior) for name, prior in given.items()}

    def _prior(self, name: str, stored: Any) -> forms.Prior:
        signed = (
            isinstance(self.utility, Custom) or self._problem.objectives[name].goal == "unknown"
        )
        frozen, least = distribution(stored, name), -np.inf if signed else 0.0
        prior = forms.Prior.of(frozen, least)
        if not frozen.sf(least) > 1e-9 or not np.isfinite(prior.quantiles).all():
            raise InputError(
                f"The prior for {name!r} rules out every value. With a declared goal, a weight is "
                "the worth of an improvement and must be positive, whichever the direction."
            )
        return prior

    def family(self, frame: Frame, examples: Floats, knees: Floats | None) -> Family:
        utility = self.utility
        if utility is None:
            return Flexible(frame, knees)
        noise = None
        if utility.noise is not None:
            noise = forms.Fixed(utility.noise.root(len(self.names)), utility.noise.tie_band)
        if isinstance(utility, Custom):
            return forms.Function(frame, list(self._priors.values()), noise, self._call, examples)
        if isinstance(utility, Targets):
            targets = np.array(list(self.description["targets"].values()))
            return forms.Targets(frame, self._completed(np.ones(len(targets))), noise, targets)
        return forms.Linear(frame, self._completed(frame.span), noise)

    def _completed(self, spans: Floats) -> list[forms.Prior]:
        """Give objectives without a prior about as much say over their span as the others have."""
        span = dict(zip(self.names, spans, strict=True))
        says = [np.abs(p.at(ndtri([0.2, 0.8]))).mean() * span[n] for n, p in self._priors.items()]
        say = float(np.exp(np.mean(np.log(says)))) if says else 1.0
        return [
            self._priors.get(name) or forms.Prior.vague(say / span[name], signed=free)
            for name, free in zip(self.names, self._problem.free, strict=True)
        ]

    def _call(self, y: Floats, theta: Floats) -> Floats:
        """Evaluate a Custom utility at y (n, m, P or 1) and theta (k, P); return (n, P)."""
        assert isinstance(self.utility, Custom)
        function, name = self.utility.function, self.utility.name
        if function is None:
            raise InputError(
                f"This study's utility is the function {name!r}, which is stored by name alone. "
                f"Supply it: Study.open(path, functions={{{name!r}: ...}}), or use the TOML file."
            )
        raw = np.moveaxis(self._problem.restore(np.moveaxis(y, 1, 2)), 2, 0)
        names, shape = self._problem.objectives, (len(y), theta.shape[1])

        def together() -> Any:
            metrics = {n: np.broadcast_to(each, shape) for n, each in zip(names, raw, strict=True)}
            drawn = {n: np.broadcast_to(t, shape) for n, t in zip(self.names, theta, strict=True)}
            return function(metrics, drawn)

        def singly(metrics: dict[str, float], parameters: dict[str, float]) -> Any:
            try:
                return function(metrics, parameters)
            except (ValueError, ArithmeticError):
                return np.nan

        def one_by_one() -> Any:
            drawn = _records(self.names, theta)
            rows = (cycle(_records(names, raw[:, i])) for i in range(len(y)))
            return np.reshape([list(map(singly, row, drawn)) for row in rows], shape)

        with np.errstate(all="ignore"):
            try:
                try:
                    found = together()
                except (TypeError, ValueError):  # written for single numbers, with math or if
                    found = one_by_one()
                return np.broadcast_to(np.asarray(found, dtype=float), shape)
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(
                    f"The utility {name!r} raised {error!r}. It is called as function(metrics, "
                    f"parameters), with metrics {list(names)} and parameters {self.names}."
                ) from error

    def check_defined(self, family: Family, y: Floats) -> None:
        """Refuse a Custom utility that is not a number for designs that really occur."""
        if not isinstance(self.utility, Custom) or not len(y):
            return
        theta = family.decode(np.random.default_rng(0).standard_normal((32, family.size)))
        for i, p in np.argwhere(~np.isfinite(values := self._call(y[:, :, None], theta)))[:1]:
            design = listing(
                self._problem.named(self._problem.restore(y[i])), self._problem.objectives
            )
            parameters = ", ".join(
                f"{n} = {v:.4g}" for n, v in zip(self.names, theta[:, p], strict=True)
            )
            raise InputError(
                f"The utility {self.utility.name!r} returns "
                f"{'NaN' if np.isnan(values[i, p]) else values[i, p]} for {design}, with "
                f"{parameters}. Mend the function, or narrow its priors."
            )


def _records(names: Iterable[str], columns: Floats) -> list[dict[str, float]]:
    return [dict(zip(names, row, strict=True)) for row in columns.T.tolist()]
