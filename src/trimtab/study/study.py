"""`Study`: its definition and its runs. The calls about preferences are in `choosing`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem import findings
from trimtab.problem.checks import whole
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.parameters import Parameter
from trimtab.problem.rows import Origin, State
from trimtab.problem.runs import Trial, Trials
from trimtab.problem.utilities import Functions, Utility
from trimtab.storage.store import Store
from trimtab.strategies import NSGA2
from trimtab.study import opening, overview
from trimtab.study.choosing import Choosing
from trimtab.study.ledger import Ledger, locked

if TYPE_CHECKING:
    from trimtab.tables.report import ImportReport
    from trimtab.tables.table import ReadOptions

File = str | os.PathLike[str]


class Study(Choosing):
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
    def problem(self) -> Problem:
        """The checked definition, which front ends use to show and convert values."""
        return self.ledger.problem

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.problem.parameters)

    @property
    def objectives(self) -> dict[str, Objective]:
        return dict(self.problem.objectives)

    @property
    def constraints(self) -> tuple[str, ...]:
        return self.problem.constraints

    @property
    def seed(self) -> int:
        return self.ledger.history().seed

    @locked
    def definition(self) -> dict[str, Any]:
        """Return, as plain data, all that is needed to set this study up again."""
        problem, settings = self.ledger.problem, self.ledger.store.settings
        names = ("seed", "strategy", "utility", "statements")
        return problem.to_json() | {name: deepcopy(settings[name]) for name in names}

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
        if not count:
            return []
        trials = self.ledger.trials(self.ledger.dispatcher.claim_up_to(count, Origin.ASKED))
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
        self.ledger.dispatcher.enqueue(params)

    @property
    @locked
    def trials(self) -> Sequence[Trial]:
        """Every run as it stands now, by id."""
        return Trials(self.ledger.runs)

    @property
    @locked
    def pending(self) -> list[Trial]:
        """The runs that have started and have no result yet."""
        return self.ledger.trials(self.ledger.runs.is_in(State.RUNNING).nonzero()[0])

    @locked
    def pareto(self) -> list[Trial]:
        """Return the feasible runs that no other beats in every objective."""
        return self.ledger.trials(overview.pareto_ids(self.ledger))

    @locked
    def hypervolume(self, runs: int | None = None) -> float:
        """Return the share of the stated (or else flat) weight that the first `runs` dominate."""
        count = None if runs is None else whole(runs, "runs", least=0)
        return self.ledger.planner.designs(self.ledger.history()).hypervolume(count)

    @locked
    def predict(self, params: Mapping[str, Any]) -> dict[str, findings.Estimate]:
        """Predict each objective and constrained quantity for a design."""
        return overview.predict(self.ledger, params)

    @locked
    def fits(self) -> dict[str, findings.Fit]:
        """Return each surrogate's leave-one-out fit, and the parameters that drive it."""
        return overview.fits(self.ledger)

    @locked
    def status(self) -> findings.Status:
        """Return counts, and the best run as last worked out, without fitting anything."""
        return overview.status(self.ledger)

    @locked
    def table(self) -> dict[str, dict[str, Floats]]:
        """Return all runs as arrays, grouped under "about", "params" and "metrics"."""
        return overview.table(self.ledger.history())

    # Spreadsheets

    def import_runs(self, file: File, **options: Unpack[ReadOptions]) -> ImportReport:
        """Add a table's rows, all or none. Options: columns, sheet, decimal, encoding."""
        from trimtab.study.spreadsheets import import_runs

        return import_runs(self.ledger, _absolute(file), **options)

    def import_answers(self, file: File, **options: Unpack[ReadOptions]) -> ImportReport:
        """Add a table's answers, all or none. The options are those of `import_runs`."""
        from trimtab.study.spreadsheets import import_answers

        return import_answers(self.ledger, _absolute(file), **options)

    def export_runs(self, file: File) -> None:
        """Write every run to a .csv, .tsv or .xlsx file."""
        from trimtab.tables.writing import write_table

        write_table(_absolute(file), self._run_columns())

    def export_answers(self, file: File) -> None:
        """Write every answer that stands to a .csv, .tsv or .xlsx file."""
        from trimtab.tables.answers import answer_columns
        from trimtab.tables.writing import write_table

        write_table(_absolute(file), answer_columns(self.answers, self.problem))

    def to_dataframe(self) -> Any:
        """Return the table of `export_runs` as a pandas DataFrame."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_dataframe needs pandas: pip install 'trimtab[pandas]'.") from None
        return pandas.DataFrame(self._run_columns())

    @locked
    def _run_columns(self) -> dict[str, Floats]:
        from trimtab.tables.export import run_columns

        return run_columns(self.ledger.runs)

    def __repr__(self) -> str:
        status, where = self.status(), self.path or "in memory"
        return (
            f"<Study {where}: {status.finished} finished, {status.failed} failed, "
            f"{status.running} running, {sum(status.answers.values())} answers>"
        )

    def _repr_html_(self) -> str:
        from trimtab.problem.notebook import study_html

        return study_html(self.problem, self.status())


def _absolute(path: File) -> Path:
    """Fix the path now: a simulator may change the working folder."""
    return Path(path).expanduser().absolute()
