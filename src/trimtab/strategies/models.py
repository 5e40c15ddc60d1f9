"""What the surrogates say about a study, given its results and its runs in flight.

Shapes: x (n, d) in the unit cube; q outcomes, of which the first m are objectives.
"""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from trimtab.arrays import Floats, Ints, Mask
from trimtab.criteria.feasibility import log_within
from trimtab.problem.display import number
from trimtab.problem.history import History
from trimtab.strategies.fit import Fit
from trimtab.strategies.front import surrogate_front
from trimtab.surrogate.process import Processes
from trimtab.surrogate.sensitivity import total_effects
from trimtab.threads import one_thread

_MOST_BELIEVED = 512
_SENSITIVITY_DRAWS = 512


class Models:
    """One process for each outcome, and a last one for crashes if any run has failed.

    Runs in flight are believed to come out as predicted. That leaves the means alone and removes
    the doubt around them, so that parallel proposals differ.
    """

    def __init__(self, fit: Fit, history: History) -> None:
        self.fit, self.problem = fit, fit.problem
        self.warps = [metric.warp for metric in fit.metrics]
        self.noisy: Mask = np.array([metric.noisy for metric in fit.metrics])
        self._history_x, self._results = history.x.copy(), history.outcomes.copy()
        self._running = np.flatnonzero(history.running)
        self._q = len(self.warps)
        self._members = [metric.process for metric in fit.metrics]
        self._crash = [fit.classifier.process] if fit.classifier else []
        #: The processes without the runs in flight, which is enough for means.
        self.settled = Processes(self._members + self._crash)
        self._unconditioned = history.x[self._running][-_MOST_BELIEVED:]

    def believing(self, x: Floats) -> "Models":
        """Return the models with further runs in flight, as new rows of the history."""
        later = copy(self)
        later._members = self.processes.members[: self._q]
        for name in ("processes", "observed", "_incumbents"):
            vars(later).pop(name, None)
        later._unconditioned = x
        later._running = np.concatenate([self._running, len(self._results) + np.arange(len(x))])
        later._history_x = np.concatenate([self._history_x, x])
        later._results = np.concatenate([self._results, np.full((len(x), self._q), np.nan)])
        return later

    @cached_property
    def processes(self) -> Processes:
        """The processes, aware of runs in flight. A run's survival is never taken on trust."""
        x = self._unconditioned
        with one_thread():
            members = [member.believing(x) if len(x) else member for member in self._members]
        return Processes(members + self._crash)

    @property
    def flying(self) -> Floats:
        """The designs of the runs in flight."""
        return self._history_x[self._running]

    def latent(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the mean and standard deviation of the warped outcomes, each (n, q)."""
        mean, std = self.processes.predict(x)
        return mean[:, : self._q], std[:, : self._q]

    def centre(self, x: Floats) -> Floats:
        """Return the outcomes at the latent mean: their posterior medians."""
        return self.unwarp(self.settled.mean(x))

    def unwarp(self, latent: Floats) -> Floats:
        """Return the outcomes for the leading latent columns, up to q of them."""
        pairs = zip(self.warps, latent.T, strict=False)
        return np.array([warp.inverse(column) for warp, column in pairs]).T.copy()

    @cached_property
    def limits(self) -> tuple[Floats, Floats, Floats]:
        """For each process: its lower and upper limit, and the variance that blurs them."""
        lower, upper = self.fit.latent_limits
        if not self.fit.classifier:
            return lower, upper, np.zeros(self._q)
        blur = np.append(np.zeros(self._q), self.fit.classifier.noise)
        return np.append(lower, 0.0), np.append(upper, np.inf), blur

    def log_feasible(self, x: Floats) -> Floats:
        """Return the log probability that a run finishes and meets every constraint."""
        return self._log_chances(x).sum(axis=1)

    def log_survival(self, x: Floats) -> Floats:
        """Return the log probability that a run finishes."""
        return self._log_chances(x)[:, -1] if self._crash else np.zeros(len(x))

    def _log_chances(self, x: Floats) -> Floats:
        mean, std = self.processes.predict(x)
        lower, upper, blur = self.limits
        return log_within(mean, np.sqrt(std**2 + blur), lower, upper)[0]

    def shortfall(self, latent: Floats) -> Floats:
        """Return by how much latent means break their limits, summed: (n,)."""
        lower, upper, _ = self.limits
        return np.maximum(np.maximum(lower - latent, latent - upper), 0.0).sum(axis=1)

    @cached_property
    def observed(self) -> Floats:
        """(n, q) by run: the results, with posterior means for noisy metrics and runs in flight.

        Failed runs, missing metrics and error codes are NaN.
        """
        observed = self._results.copy()
        observed[: len(self.fit.codes)][self.fit.codes] = np.nan
        with one_thread():
            observed[self._running] = self.centre(self.flying)
            return self._smoothed(self._history_x, observed, self.noisy)

    def _smoothed(self, x: Floats, outcomes: Floats, which: ArrayLike) -> Floats:
        for j in np.flatnonzero(which):
            metric, rows = self.fit.metrics[j], ~np.isnan(outcomes[:, j])
            outcomes[rows, j] = metric.warp.inverse(metric.process.mean(x[rows]))
        return outcomes

    @cached_property
    def _incumbents(self) -> tuple[Floats, Floats]:
        fit, problem = self.fit, self.problem
        outcomes = self._smoothed(
            fit.x, fit.outcomes.copy(), [each.smoothed for each in fit.metrics]
        )
        met = fit.inside & (problem.violation(outcomes) <= 0).all(axis=1)
        flying = self.flying
        latent = self.settled.mean(flying)
        hoped = self.shortfall(latent) <= 0
        x = np.concatenate([fit.x[met], flying[hoped]])
        return x, np.concatenate([outcomes[met], self.unwarp(latent[hoped])])

    @property
    def incumbent_x(self) -> Floats:
        return self._incumbents[0]

    @property
    def incumbents(self) -> Floats:
        """(k, m): the oriented objectives of the feasible modelled runs, then of believed ones."""
        return self._incumbents[1][:, : len(self.problem.objectives)]

    @cached_property
    def front(self) -> tuple[Floats, Floats]:
        """The designs and outcomes that the surrogates take for feasible and non-dominated.

        If they see nothing feasible, these are the nearest misses.
        """
        if self.fit.front is None:
            with one_thread():
                self.fit.front = surrogate_front(self)
        return self.fit.front

    def leave_one_out(self) -> tuple[Floats, Floats, Floats]:
        """Return each result, its prediction from the others and that prediction's spread.

        All are (n, q), and NaN for runs outside the fit. The spread includes the noise.
        """
        table = np.full((3, *self._results.shape), np.nan)
        for j, metric in enumerate(self.fit.metrics):
            if len(metric.rows) > 1:
                mean, variance, noise = metric.process.leave_one_out()
                rows, inverse = self.fit.rows[metric.rows], metric.warp.inverse
                std = np.sqrt(variance + noise)
                spread = (inverse(mean + std) - inverse(mean - std)) / 2
                table[:, rows, j] = self._results[rows, j], inverse(mean), spread
        return table[0], table[1], table[2]

    def sensitivity(self) -> Floats:
        """Return (q, d): the share of each outcome's variation that is due to each parameter."""
        space = self.problem.space
        draws = np.random.default_rng(0).random((2, _SENSITIVITY_DRAWS, len(space.levels)))
        return total_effects(self.centre, space.snap(draws[0]), space.snap(draws[1]))

    @property
    def notes(self) -> list[str]:
        """What the user should know about the metrics."""
        problem, notes = self.problem, []

        def shown(row: int, j: int) -> str:
            return number(problem.as_given(self._results[row])[j])

        for j, name in enumerate(problem.outcome_names):
            metric = self.fit.metrics[j]
            if len(coded := np.flatnonzero(self.fit.codes[:, j])):
                notes.append(
                    f"{name} = {shown(coded[0], j)} in {_runs(coded)} looks like an error code. "
                    "The search treats that as a failure."
                )
            if metric.constant and len(metric.rows) > 2:
                value = shown(self.fit.rows[metric.rows[0]], j)
                notes.append(
                    f"{name} has been {value} in every run. Is it connected to the design?"
                )
        return notes


def _runs(ids: Ints) -> str:
    listed = ", ".join(map(str, ids[:5])) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")
    return f"run{'s' * (len(ids) > 1)} {listed}"
