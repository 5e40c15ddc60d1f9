"""The two ways in: run a study to its budget, or try one design."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trimtab import interrupts
from trimtab.errors import Exhausted, InputError, SimulatorError
from trimtab.loop.crew import Crew
from trimtab.loop.generations import Generations
from trimtab.loop.progress import Silent, Standing, display
from trimtab.loop.recording import recover
from trimtab.loop.sentry import inspect
from trimtab.loop.site import Site
from trimtab.loop.stream import Stream
from trimtab.problem.checks import whole, within_limit
from trimtab.problem.definition import Problem
from trimtab.problem.results import Result
from trimtab.problem.rows import State
from trimtab.runners import Command
from trimtab.runners.durations import Duration
from trimtab.runners.job import Simulator
from trimtab.runners.outcome import Outcome

if TYPE_CHECKING:
    from trimtab.study.ledger import Ledger


@interrupts.watched()
def optimize(
    ledger: Ledger,
    simulate: Simulator,
    budget: int,
    *,
    workers: int = 1,
    executor: Any = None,
    timeout: Duration | None = None,
    vectorized: bool = False,
    progress: bool = True,
) -> None:
    """Simulate until `budget` runs have finished or failed, or no design is left."""
    budget, workers = whole(budget, "budget", least=0), whole(workers, "workers", least=1)
    within_limit("runs", budget)
    if not ledger.problem.parameters:
        raise InputError("This study has no parameters, so there is nothing to simulate.")
    if vectorized and isinstance(simulate, Command):
        raise InputError("vectorized=True is for functions: a command runs one design at a time.")
    site = Site(ledger.path)
    crew = Crew(ledger.problem, simulate, site, workers, executor, timeout)
    with site.occupied(), display(progress, budget, ledger.headline) as shown:
        recover(ledger, budget, site, shown)
        if ledger.spent() < budget:
            loop = Generations if vectorized else Stream
            try:
                with closing(crew.start(shown.note)) as runner:
                    loop(ledger, budget, crew, runner, shown).run()
            except Exhausted as end:
                if not len(ledger.runs):  # the limits on the parameters allow nothing at all
                    raise
                shown.note(str(end))
        shown.close(lambda: Standing(ledger.spent(), ledger.runs.charged(State.FAILED)))


@interrupts.watched()
def try_design(
    problem: Problem,
    simulate: Simulator,
    params: Mapping[str, Any],
    timeout: Duration | None = None,
    study_path: Path | None = None,
) -> Outcome:
    """Run one design on this machine and record nothing. Raise SimulatorError if it fails.

    A command's folder goes under `check` among the folders of the study at `study_path`.
    """
    crew = Crew(problem, simulate, Site(study_path), timeout=timeout)
    job = crew.job(0, params)
    with closing(crew.start(Silent().note)) as runner:
        try:
            runner.submit(replace(job, locker=None, folders=job.folders and job.folders / "check"))
            while not (ended := runner.take(1)):
                interrupts.heed()
        except BaseException:
            runner.cancel()
            raise
    outcome = ended[1]
    if not outcome.blame:
        outcome = inspect(outcome, problem.metric_names, (), strict=True)
    if reason := outcome.reason or Result.read(outcome.metrics).fault(problem):
        raise SimulatorError(f"The run failed: {replace(outcome, reason=reason).explain()}")
    return outcome
