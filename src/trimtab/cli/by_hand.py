"""Commands for designs that are run, or thought of, by hand: ask, tell, enqueue and predict."""

from typing import Annotated

import typer

from trimtab.cli.options import AsJson, StudyPath, quoted
from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import InputError
from trimtab.problem.display import number, quantity, with_unit

Design = Annotated[list[str], typer.Argument(metavar="NAME=VALUE...", help="Every parameter.")]


def ask(
    path: StudyPath,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, metavar="N", help="Ask for several.")
    ] = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="Only list the designs that await a result.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Get the next design to try by hand."""
    from trimtab.studyfile import open_study

    study = open_study(path, write=not pending)
    trials = study.pending if pending else study.ask(count or 1)
    if as_json:
        show_json(trials if count or pending else trials[0])
    elif not trials:
        say("No design awaits a result.")
    else:
        header = ["run", *(with_unit(name, p.unit) for name, p in study.parameters.items())]
        rows = [[t.id, *(quantity(v, digits=6) for v in t.params.values())] for t in trials]
        show_table(header, rows, "r" * len(header))
        metrics = " ".join(f"{quoted(name)}=..." for name in study.problem.metric_names)
        say(f"\nReport with: trimtab tell {quoted(path)} {trials[0].id} {metrics}")


def tell(
    path: StudyPath,
    run: Annotated[int, typer.Argument(help="The run's number, from `ask`.")],
    metrics: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME=VALUE...",
            help="Each result, as mass=12.5 or mass=12.5+-0.2; or all of them as a JSON object.",
        ),
    ] = None,
    failed: Annotated[
        str | None, typer.Option("--failed", "--fail", metavar="REASON", help="The run failed.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="With --failed: blame the equipment, not the design.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Report the result of a design that you asked for."""
    from trimtab.cli import typed, views
    from trimtab.studyfile import open_study

    if (failed is None) == (not metrics) or (retry and failed is None):
        raise InputError("Give either the results, as NAME=VALUE, or --failed REASON [--retry].")
    study = open_study(path, write=True)
    problem = study.problem
    if metrics:
        trial = study.tell(run, typed.metrics(metrics, problem))
    else:
        trial = study.fail(run, failed, retry)
    if as_json:
        show_json(trial)
    elif trial.state == "failed":
        say(f"Recorded run {trial.id} as failed: {trial.reason}")
    else:
        say(f"Recorded {views.summary(trial, problem)}")
        if not trial.feasible:
            say(f"It is not feasible: {trial.reason}")


def enqueue(path: StudyPath, design: Design) -> None:
    """Have a design of your own run next."""
    from trimtab.cli import typed
    from trimtab.studyfile import open_study

    study = open_study(path, write=True)
    study.enqueue(typed.params(design, study.problem))
    say(f"Queued. Designs waiting for `run` or `ask`: {study.status().queued}.")


def predict(path: StudyPath, design: Design, as_json: AsJson = False) -> None:
    """Predict the results of a design without running it."""
    from trimtab.cli import typed
    from trimtab.studyfile import open_study

    study = open_study(path)
    estimates = study.predict(typed.params(design, study.problem))
    if as_json:
        show_json(estimates)
        return
    units = {name: objective.unit for name, objective in study.objectives.items()}
    rows = [
        [
            with_unit(name, units.get(name, "")),
            number(e.mean),
            f"{number(e.low)} to {number(e.high)}",
        ]
        for name, e in estimates.items()
    ]
    show_table(["", "predicted", "90% interval"], rows, "lrr")
