"""The study: everything that a user calls."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem import findings
from trimtab.problem.answers import Answer, Question, expert_name
from trimtab.problem.checks import whole
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.parameters import Parameter
from trimtab.problem.rows import Origin
from trimtab.problem.runs import Trial, Trials
from trimtab.problem.statements import Statement
from trimtab.problem.utilities import Functions, Utility
from trimtab.storage.store import Store
from trimtab.strategies import NSGA2
from trimtab.study import opening, overview, polling
from trimtab.study.ledger import Ledger

if TYPE_CHECKING:
    from trimtab.study.advisor import Advisor
    from trimtab.study.explainer import Explainer

File = str | os.PathLike[str]
Design = Trial | Mapping[str, float]
Method = TypeVar("Method", bound=Callable[..., Any])


def _locked(method: Method) -> Method:
    @wraps(method)
    def call(study: Study, /, *args: Any, **options: Any) -> Any:
        with study.ledger.store.lock:
            return method(study, *args, **options)

    return cast(Method, call)


class Study:
    """A design problem, its runs, and what people want of it.

    With a `path`, the study is created there or resumed, and each result and answer is on disk
    before the call returns. Threads may share a study, and processes on one host its file.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        objectives: Mapping[str, str | Objective],
        constraints: Iterable[str] = (),
        *,
        path: File | None = None,
        seed: int | None = None,
        strategy: str | NSGA2 = "bayes",
        utility: Utility | None = None,
    ) -> None:
        problem = Problem(parameters, objectives, constraints or ())
        file = None if path is None else _absolute(path)
        self.ledger = opening.define(problem, file, seed, strategy, utility)

    @classmethod
    def open(cls, path: File, functions: Functions | None = None) -> Study:
        """Reopen a study. `functions` gives back, by name, those of `Weight` and `Custom`."""
        study = cls.__new__(cls)
        study.ledger = Ledger(Store(_absolute(path)), functions)
        return study

    def close(self) -> None:
        """Release the file. Nothing is lost without it."""
        self.ledger.store.close()

    def __enter__(self) -> Study:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    # The definition

    @property
    def path(self) -> Path | None:
        return self.ledger.path

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.ledger.problem.parameters)

    @property
    def objectives(self) -> dict[str, Objective]:
        return dict(self.ledger.problem.objectives)

    @property
    def constraints(self) -> tuple[str, ...]:
        return self.ledger.problem.constraints

    @property
    def seed(self) -> int:
        return self.ledger.history().seed

    @_locked
    def definition(self) -> dict[str, Any]:
        """Return, as plain data, all that is needed to set this study up again."""
        problem, settings = self.ledger.problem, self.ledger.store.settings
        names = ("seed", "strategy", "utility", "statements")
        return problem.to_json() | {name: settings[name] for name in names}

    # Runs

    def optimize(
        self,
        simulate: Any,
        budget: int,
        *,
        workers: int = 1,
        executor: Any = None,
        timeout: float | str | None = None,
        vectorized: bool = False,
        progress: bool = True,
    ) -> None:
        """Simulate until `budget` runs in all have finished or failed. Added runs are free."""
        from trimtab.loop import optimize

        optimize(
            self.ledger,
            simulate,
            budget,
            workers=workers,
            executor=executor,
            timeout=timeout,
            vectorized=vectorized,
            progress=progress,
        )

    @overload
    def ask(self) -> Trial: ...
    @overload
    def ask(self, n: int) -> list[Trial]: ...
    def ask(self, n: int | None = None) -> Trial | list[Trial]:
        """Start a run, or `n` of them (fewer if a finite space has no more)."""
        count = 1 if n is None else whole(n, "n", least=0)
        trials = self.ledger.trials(self.ledger.claim_up_to(count, Origin.ASKED)) if count else []
        return trials[0] if n is None else trials

    def tell(self, trial: Trial | int, metrics: Mapping[str, Any]) -> Trial:
        """Record a run's metrics, each a number or (mean, standard error)."""
        return self.ledger.tell(trial, metrics)

    def fail(self, trial: Trial | int, reason: object, retry: bool = False) -> Trial:
        """Record a failure. `retry` blames the machine: the next `ask` returns the run again."""
        return self.ledger.fail(trial, reason, retry)

    def add(self, params: Mapping[str, Any], metrics: Mapping[str, Any]) -> Trial:
        """Record a past run."""
        return self.ledger.add(params, metrics)

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """Have this design run next."""
        self.ledger.enqueue(params)

    @property
    @_locked
    def trials(self) -> Sequence[Trial]:
        return Trials(self.ledger.runs)

    @_locked
    def pareto(self) -> list[Trial]:
        """Return the feasible runs that no other beats in every objective."""
        return self.ledger.trials(overview.pareto_ids(self.ledger))

    @_locked
    def hypervolume(self, runs: int | None = None) -> float:
        """Return the share of the stated (or else flat) weight that the first `runs` dominate."""
        count = None if runs is None else whole(runs, "runs", least=0)
        return self.ledger.planner.designs(self.ledger.history()).hypervolume(count)

    @_locked
    def predict(self, params: Mapping[str, Any]) -> dict[str, findings.Estimate]:
        """Predict each objective and constrained quantity for a design."""
        return overview.predict(self.ledger, params)

    @_locked
    def fits(self) -> dict[str, findings.Fit]:
        """Return each surrogate's leave-one-out fit, and the parameters that drive it."""
        return overview.fits(self.ledger)

    @_locked
    def status(self) -> findings.Status:
        return overview.status(self.ledger)

    @_locked
    def table(self) -> dict[str, dict[str, Floats]]:
        """Return all runs as arrays, grouped under "about", "params" and "metrics"."""
        return overview.table(self.ledger.history())

    # Spreadsheets

    def import_runs(self, file: File, **options: Any) -> Any:
        """Add a table's rows, all or none. Options: columns, sheet, decimal, encoding."""
        return _spreadsheets().import_runs(self.ledger, file, **options)

    def export_runs(self, file: File) -> None:
        _spreadsheets().export_runs(self.ledger, file)

    def import_answers(self, file: File, **options: Any) -> Any:
        return _spreadsheets().import_answers(self.ledger, file, **options)

    def export_answers(self, file: File) -> None:
        _spreadsheets().export_answers(self.ledger, file)

    def to_dataframe(self) -> Any:
        return _spreadsheets().to_dataframe(self.ledger)

    # Preferences

    @_locked
    def prefer(self, *weights: Statement) -> None:
        """State preferences, in place of earlier ones. With no arguments, withdraw them."""
        opening.state(self.ledger, weights)

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.ledger.history().statements

    @_locked
    def question(self, expert: str | None = None, *, rule: str = "value") -> Question:
        """Choose two designs for someone to compare. Raises `Exhausted` if no new pair is left."""
        return self._advisor.question(expert_name(expert), rule)

    def answer(self, question: Question, choice: str, *, key: str | None = None) -> bool:
        """Record "a", "b", "tie" or "skip". Return False, instead, if `key` was used before."""
        if not isinstance(question, Question):
            raise InputError(f"answer takes what question() returned, not {question!r:.80}.")
        answer = Answer(question.a, question.b, choice, question.expert, question.trials, key)
        return bool(polling.record(self.ledger, [answer]))

    def compare(self, a: Design, b: Design, choice: str, expert: str | None = None) -> None:
        """Record a comparison of two trials, or of two dicts of objective values."""
        (id_a, a), (id_b, b) = self._side(a), self._side(b)
        polling.record(self.ledger, [Answer(a, b, choice, expert_name(expert), (id_a, id_b))])

    def _side(self, design: Design) -> tuple[int | None, Any]:
        if not isinstance(design, Trial):
            return None, design
        trials = self.trials  # a trial from `ask` holds no metrics, though its run may by now
        if design.id < len(trials) and trials[design.id].params == design.params:
            return design.id, design.metrics or trials[design.id].metrics
        return None, design.metrics

    def undo(self, expert: str | None = None) -> Answer:
        """Withdraw someone's last answer, and return it."""
        return polling.undo(self.ledger, expert)

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.ledger.history().answers

    @_locked
    def best(self, expert: str | None = None) -> findings.Recommendation:
        """Recommend a simulated design for the group, or for one expert."""
        return self._advisor.best(expert)

    @_locked
    def tradeoffs(self, expert: str | None = None) -> findings.Tradeoffs:
        """Return what the objectives are worth in terms of each other, at the best design."""
        return self._explainer.tradeoffs(expert)

    @_locked
    def posterior(self, expert: str | None = None) -> findings.Posterior:
        """Return what is known of the utility's parameters."""
        return self._explainer.posterior(expert)

    @_locked
    def panel(self) -> findings.Panel:
        """Return each expert's choice, where they disagree, and answers that do not fit."""
        return self._explainer.panel()

    @_locked
    def outlook(self, expert: str | None = None) -> findings.Outlook:
        """Say whether more answers or more runs would help more."""
        return self._explainer.outlook(expert)

    @_locked
    def scores(self, expert: str | None = None) -> Floats:
        """Return each run's worth by id: 1 for the best, 0 for a typical one, NaN if infeasible."""
        return self._advisor.scores(expert)

    @property
    def _advisor(self) -> Advisor:
        from trimtab.study.advisor import Advisor

        return Advisor(self.ledger)

    @property
    def _explainer(self) -> Explainer:
        from trimtab.study.explainer import Explainer

        return Explainer(self._advisor)

    # Experts' links

    def invite(self, expert: str) -> str:
        """Return a new secret token for someone, ending any earlier one. Only a hash is stored."""
        return polling.invite(self.ledger, expert)

    def revoke(self, expert: str) -> None:
        """End someone's token. Their answers stay."""
        polling.revoke(self.ledger, expert)

    def holder(self, token: str) -> str | None:
        """Return whose token this is, if it is valid."""
        return polling.holder(self.ledger, token)

    @property
    def invited(self) -> list[str]:
        return list(polling.invitations(self.ledger))

    def __repr__(self) -> str:
        status, where = self.status(), self.path or "in memory"
        return (
            f"<Study {where}: {status.finished} finished, {status.failed} failed, "
            f"{status.running} running, {sum(status.answers.values())} answers>"
        )

    def _repr_html_(self) -> str:
        from trimtab.problem.notebook import study_html

        return study_html(self.ledger.problem, self.status())


def _absolute(path: File) -> Path:
    """Fix the path now: a simulator may change the working folder."""
    return Path(path).expanduser().absolute()


def _spreadsheets() -> Any:
    from trimtab.study import spreadsheets

    return spreadsheets
