"""Commands that only look at a study. They also work while it runs."""

from dataclasses import replace
from typing import Annotated

import typer

from trimtab.cli.options import AsJson, Expert, StudyPath, quoted
from trimtab.cli.output import json_data, say, show_json

_SHOWN_ROWS = 50


def status(path: StudyPath, as_json: AsJson = False) -> None:
    """Show how far a study has come."""
    from trimtab.cli import views
    from trimtab.studyfile import is_data, open_study, read_study_file

    file = None if is_data(path) else read_study_file(path)
    study, budget = open_study(file or path), file.budget if file else None
    state = study.status()
    if state.interrupted:
        from trimtab.loop import is_running

        if is_running(file.data if file else path):  # so they were not cut short
            state = replace(state, interrupted=0)
    if as_json:
        show_json(json_data(state) | {"budget": budget})
    else:
        views.show_status(state, study.problem, budget, path)


def best(path: StudyPath, expert: Expert = None, as_json: AsJson = False) -> None:
    """Recommend a design, and say why."""
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    recommendation = open_study(path).best(expert)
    if as_json:
        show_json(recommendation)
    else:
        views.show_recommendation(recommendation)


def pareto(
    path: StudyPath,
    everything: Annotated[
        bool, typer.Option("--all", help=f"Show more than {_SHOWN_ROWS} rows.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the feasible runs that no other beats in every objective."""
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    study = open_study(path)
    problem = study.problem
    first, sign = next(iter(problem.objectives)), problem.sign[0]
    trials = sorted(study.pareto(), key=lambda trial: sign * trial.metrics[first])
    if as_json:
        show_json(trials)
    elif not trials:
        study.best()  # which explains why nothing is feasible
    elif everything or len(trials) <= _SHOWN_ROWS:
        views.show_trials(trials, problem)
    else:
        step = (len(trials) - 1) / (_SHOWN_ROWS - 1)
        views.show_trials((trials[round(i * step)] for i in range(_SHOWN_ROWS)), problem)
        say(f"\nThese are {_SHOWN_ROWS} of {len(trials):,}, spread along {first}. --all lists all.")


def tradeoffs(path: StudyPath, expert: Expert = None, as_json: AsJson = False) -> None:
    """Show what the objectives are worth in terms of each other."""
    from trimtab.studyfile import open_study

    study = open_study(path)
    found = study.tradeoffs(expert)
    if as_json:
        show_json(found)
        return
    say(found)
    if found.rates and not study.answers:
        say(f"\nNobody has answered yet, so this is the prior: trimtab compare {quoted(path)}")


def experts(path: StudyPath, as_json: AsJson = False) -> None:
    """Show who prefers what, and answers that do not fit."""
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    panel = open_study(path).panel()
    if as_json:
        keys = "id", "expert", "choice", "a", "b", "trials"
        contradictions = [
            {key: getattr(answer, key) for key in keys} | {"probability": probability}
            for answer, probability in panel.contradictions
        ]
        show_json(
            {
                "best": panel.best,
                "experts": panel.views,
                "disagreements": panel.disagreements,
                "contradictions": contradictions,
            }
        )
    elif panel.views:
        views.show_panel(panel)
    else:
        say(f"Nobody has answered yet: trimtab compare {quoted(path)} --expert NAME")
