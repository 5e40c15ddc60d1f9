"""Commands that set a study going: init, check and run."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from trimtab import interrupts
from trimtab.cli.options import AsJson, TomlPath, quoted
from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import InputError
from trimtab.examples import STARTERS, copy_starter
from trimtab.problem.display import counted, listing, quantity, with_unit


def init(
    example: Annotated[str, typer.Argument(help=f"One of: {', '.join(STARTERS)}.")] = "beam",
    folder: Annotated[Path, typer.Option(help="Where to write it.")] = Path(),
) -> None:
    """Write a working study to start from."""
    files = copy_starter(example, folder)
    study = quoted(files[0])
    say(f"Wrote {' and '.join(map(str, files))}: {STARTERS[example]}. Next:\n")
    steps = ("check", "ask") if example == "lab" else ("check", "run", "compare", "best")
    for step in steps:
        say(f"  trimtab {step} {study}")


def check(
    path: TomlPath,
    simulate: Annotated[
        bool, typer.Option("--run/--no-run", help="Whether to try the simulator.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Check a study file and try one run. Nothing is recorded."""
    from trimtab.cli import views
    from trimtab.runners.durations import in_words
    from trimtab.studyfile import open_study, read_study_file

    file = read_study_file(path)
    problem = file.problem
    open_study(file, strict=True).close()
    simulator, options = (None, {}) if file.simulator_table is None else file.simulator()
    sizes = {
        "parameter": len(problem.parameters),
        "objective": len(problem.objectives),
        "constraint": len(problem.constraints),
    }
    if not as_json:
        say(f"{path} is valid: {', '.join(counted(n, what) for what, n in sizes.items())}.")
    if simulator is None or not simulate:
        if as_json:
            show_json({"valid": True, "run": None})
        elif simulator is None:
            say("It has no [simulator], so runs are made by hand: trimtab ask, then trimtab tell.")
        return

    from trimtab.cli.tryout import middle_design, try_once

    params = middle_design(problem)
    say(f"Trying {listing(params, problem.parameters)}", error=as_json)
    with redirect_stdout(sys.stderr):
        metrics, seconds = try_once(file, simulator, params, options)
    if as_json:
        show_json(
            {"valid": True, "run": {"params": params, "metrics": metrics, "seconds": seconds}}
        )
        return
    say(f"The simulator works. It took {in_words(seconds)}.\n")
    rows = [
        [with_unit(name, each.unit), quantity(metrics[name], digits=6), each.direction]
        for name, each in problem.objectives.items()
    ]
    show_table(["objective", "value", ""], rows, "lr")
    if problem.requirements:
        say()
        views.show_constraints(params, metrics, problem)
    if extra := [name for name in metrics if name not in problem.metric_names]:
        say(f"\nAlso kept: {', '.join(extra)}.")


def run(
    path: TomlPath,
    budget: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Runs in all, in place of the file's.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Runs at once, in place of the file's.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start or resume the simulations.

    Answers given meanwhile, in another terminal or the browser, steer the next run. After an
    interruption, the same command carries on.
    """
    try:
        _run(path, budget, workers, quiet, as_json)
    except KeyboardInterrupt:
        say("\nInterrupted. Nothing is lost: the same command carries on.", error=True)
        raise typer.Exit(130) from None


@interrupts.watched()
def _run(path: Path, budget: int | None, workers: int | None, quiet: bool, as_json: bool) -> None:
    from trimtab.cli import views
    from trimtab.studyfile import open_study, read_study_file

    file = read_study_file(path)
    simulator, options = file.simulator()
    budget = file.budget if budget is None else budget
    if budget is None:
        raise InputError(f"How many runs? Put budget = 60 at the top of {path}, or use --budget.")
    study = open_study(file, write=True)
    spent = study.status().spent
    if spent >= budget:
        say(f"The budget of {budget} is spent. For more, use --budget {spent + 10}.", error=True)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        study.optimize(
            simulator,
            budget,
            workers=workers or file.workers,
            executor=file.cluster,
            progress=not quiet,
            **options,
        )

    state = study.status()
    counts = {key: getattr(state, key) for key in ("finished", "failed", "feasible", "spent")}
    views.recommend(study, as_json, **counts, budget=budget)
    if not as_json and state.feasible and len(study.objectives) > 1 and not study.answers:
        say(f"\nTo say what you prefer: trimtab compare {quoted(path)}")
