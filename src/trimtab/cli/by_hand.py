"""Commands for designs that are run, or thought of, by hand: ask, tell, enqueue and predict."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trimtab.cli.options import AsJson, StudyPath, pairs, quoted
from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import InputError, suggestion

if TYPE_CHECKING:
    from trimtab.problem.definition import Problem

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
    from trimtab.cli import views
    from trimtab.problem.display import quantity, with_unit
    from trimtab.studyfile import open_study

    study = open_study(path, write=not pending)
    if pending:
        trials = study.ledger.trials(study.ledger.history().running.nonzero()[0])
    else:
        trials = study.ask(count or 1)
    if as_json:
        found = [views.trial_json(trial) for trial in trials]
        show_json(found if count or pending else found[0])
    elif not trials:
        say("No design awaits a result.")
    else:
        header = ["run", *(with_unit(name, p.unit) for name, p in study.parameters.items())]
        rows = [[t.id, *(quantity(v, digits=6) for v in t.params.values())] for t in trials]
        show_table(header, rows, "r" * len(header))
        metrics = " ".join(f"{quoted(name)}=..." for name in study.ledger.problem.metric_names)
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
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    if (failed is None) == (not metrics) or (retry and failed is None):
        raise InputError("Give either the results, as NAME=VALUE, or --failed REASON [--retry].")
    study = open_study(path, write=True)
    problem = study.ledger.problem
    if metrics:
        trial = study.tell(run, _metrics(metrics, problem))
    else:
        trial = study.fail(run, failed, retry)
    if as_json:
        show_json(views.trial_json(trial))
    elif trial.state == "failed":
        say(f"Recorded run {trial.id} as failed: {trial.reason}")
    else:
        say(f"Recorded {views.summary(trial, problem)}")
        if not trial.feasible:
            say(f"It is not feasible: {trial.reason}")


def enqueue(path: StudyPath, design: Design) -> None:
    """Have a design of your own run next."""
    from trimtab.studyfile import open_study

    study = open_study(path, write=True)
    study.enqueue(_params(design, study.ledger.problem))
    say(f"Queued. Designs waiting for `run` or `ask`: {study.status().queued}.")


def predict(path: StudyPath, design: Design, as_json: AsJson = False) -> None:
    """Predict the results of a design without running it."""
    from trimtab.problem.display import number, with_unit
    from trimtab.studyfile import open_study

    study = open_study(path)
    estimates = study.predict(_params(design, study.ledger.problem))
    if as_json:
        show_json({name: estimate._asdict() for name, estimate in estimates.items()})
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


def _number(name: str, text: str, unit: str | None) -> float:
    from trimtab.tables.numbers import Marks, NumberReader, Unreadable

    if not text:
        raise InputError(f"{name} has no value: write {name}=NUMBER, with no spaces.")
    try:
        return NumberReader([text], Marks([]), usual=".", unit=unit)(text)
    except Unreadable as problem:
        raise InputError(f"{name}: {text!r} {str(problem).partition('. ')[0]}.") from None


def _params(words: list[str], problem: Problem) -> dict[str, Any]:
    params: dict[str, Any] = dict(pairs(words, "span=10.5"))
    for name in params.keys() & problem.parameters.keys():
        parameter, text = problem.parameters[name], params[name]
        if choices := getattr(parameter, "choices", None):
            params[name] = next((c for c in choices if str(c).lower() == text.lower()), text)
            params[name] = text if text in choices else params[name]
        else:
            params[name] = _number(name, text, parameter.unit)
    return params


def _metrics(words: list[str], problem: Problem) -> dict[str, Any]:
    """Read typed results. A slip of the finger is refused, so that it costs no experiment."""
    if words[0].lstrip().startswith("{"):
        try:
            metrics = dict(json.loads(" ".join(words)))
        except ValueError as error:
            raise InputError(f"The results are not valid JSON: {error}.") from None
    else:
        metrics = {n: _metric(n, text, problem) for n, text in pairs(words, "mass=12.5").items()}
    if missing := [name for name in problem.metric_names if name not in metrics]:
        unknown = [name for name in metrics if name not in problem.metric_names]
        hint = (
            f" {unknown[0]!r} is not needed. {suggestion(unknown[0], missing)}" if unknown else ""
        )
        raise InputError(
            f"No value for {', '.join(map(repr, missing))}, so nothing was recorded.{hint} "
            "If the run gave none, use --failed REASON."
        )
    return metrics


def _metric(name: str, text: str, problem: Problem) -> Any:
    unit = getattr(problem.objectives.get(name), "unit", None)
    try:
        numbers = [_number(name, part, unit) for part in re.split(r"±|\+/?-", text, maxsplit=1)]
    except InputError:
        if name in problem.metric_names:
            raise
        return text  # a note
    return (numbers[0], abs(numbers[1])) if numbers[1:] else numbers[0]
