"""Commands that only look at a study. They also work while it runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab.cli.options import AsJson, Expert, StudyPath, quoted
from trimtab.cli.output import say, show_json, show_table

if TYPE_CHECKING:
    from trimtab.problem.findings import Panel
    from trimtab.study import Study

_SHOWN_ROWS = 50


def status(path: StudyPath, as_json: AsJson = False) -> None:
    """Show how far a study has come."""
    from trimtab.cli import views
    from trimtab.studyfile import is_data, open_study, read_study_file

    file = None if is_data(path) else read_study_file(path)
    study, budget = open_study(file or path), file.budget if file else None
    state, problem = study.status(), study.ledger.problem
    if as_json:
        best = state.best and views.trial_json(state.best)
        show_json(vars(state) | {"budget": budget, "best": best})
        return
    runs = f"{state.finished:,} finished ({state.feasible:,} feasible), {state.failed:,} failed"
    queued = f", {state.queued:,} queued" * bool(state.queued)
    lines = {"Runs": f"{runs}, {state.running:,} running{queued}"}
    if problem.parameters:
        lines["Budget"] = f"{state.spent:,} spent{f' of {budget:,}' if budget else ''}"
    by_whom = ", ".join(f"{name} {count}" for name, count in state.answers.items())
    lines["Answers"] = f"{sum(state.answers.values()):,}{f' ({by_whom})' * bool(by_whom)}"
    if state.statements:
        lines["Stated"] = "; ".join(state.statements)
        if state.hypervolume is not None and state.current:
            lines["Reached"] = f"the runs dominate {100 * state.hypervolume:.3g}% of the weight"
    if state.best:
        lines["Best"] = views.summary(state.best, problem)
    if state.feasible and not (state.best and state.current):
        lines["Update" if state.best else "Best"] = f"run `trimtab best {quoted(path)}`"
    if state.running and _abandoned(study, file.data if file else path):
        lines["Stopped"] = "the runs marked as running were cut short; `trimtab run` resumes them"
    if failure := _last_failure(study):
        lines["Failed"] = failure
    for title, text in lines.items():
        say(f"{title + ':':9}{text}")
    for note in state.notes:
        say(f"Note: {note}")


def _abandoned(study: Study, data: Path) -> bool:
    from trimtab.loop import is_running

    return len(study.ledger.interrupted()) > 0 and not is_running(data)


def _last_failure(study: Study) -> str | None:
    ids = study.ledger.history().failed.nonzero()[0]
    if not len(ids):
        return None
    trial = study.trials[ids[-1]]
    return f"most recently run {trial.id}: {' '.join(str(trial.reason).split())[:300]}"


def best(path: StudyPath, expert: Expert = None, as_json: AsJson = False) -> None:
    """Recommend a design, and say why."""
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    recommendation = open_study(path).best(expert)
    if as_json:
        show_json(views.recommendation_json(recommendation))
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
    problem = study.ledger.problem
    first, sign = next(iter(problem.objectives)), problem.sign[0]
    trials = sorted(study.pareto(), key=lambda trial: sign * trial.metrics[first])
    if as_json:
        show_json([views.trial_json(trial) for trial in trials])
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
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    study = open_study(path)
    found = study.tradeoffs(expert)
    if as_json:
        show_json(views.tradeoffs_json(found))
        return
    say(found)
    if found.rates and not study.answers:
        say(f"\nNobody has answered yet, so this is the prior: trimtab compare {quoted(path)}")


def experts(path: StudyPath, as_json: AsJson = False) -> None:
    """Show who prefers what, and answers that do not fit."""
    from trimtab.cli import views
    from trimtab.studyfile import open_study

    study = open_study(path)
    panel = study.panel()
    if as_json:
        people = {
            name: {
                "answers": view.answers,
                "best": views.recommendation_json(view.best),
                "tradeoffs": views.tradeoffs_json(view.tradeoffs),
            }
            for name, view in panel.views.items()
        }
        contradictions = [
            views.answer_json(answer) | {"probability": probability}
            for answer, probability in panel.contradictions
        ]
        show_json(
            {
                "best": views.recommendation_json(panel.best),
                "experts": people,
                "disagreements": panel.disagreements,
                "contradictions": contradictions,
            }
        )
    elif panel.views:
        _show_panel(panel)
    else:
        say(f"Nobody has answered yet: trimtab compare {quoted(path)} --expert NAME")


def _show_panel(panel: Panel) -> None:
    from trimtab.cli import views
    from trimtab.problem.display import listing, percent, quantity, with_unit

    problem = panel.best.problem
    total = sum(view.answers for view in panel.views.values())
    choices = [(name, view.answers, view.best) for name, view in panel.views.items()]
    rows = [
        [name, count, views.run_name(choice.trial, problem), choice.chance]
        + [quantity(choice.trial.metrics[objective]) for objective in problem.objectives]
        for name, count, choice in [*choices, ("(the group)", total, panel.best)]
    ]
    titles = [with_unit(name, each.unit) for name, each in problem.objectives.items()]
    show_table(
        ["expert", "answers", "prefers", "chance", *titles], rows, "lrlr" + "r" * len(titles)
    )
    if len(panel.views) > 1:
        say()
        say("\n".join(panel.disagreements) or "The answers show no clear disagreement.")
    if panel.contradictions:
        say("\nAnswers that contradict the same person's others:")
    for answer, probability in panel.contradictions:
        verdict = "a tie" if answer.choice == "tie" else answer.choice.upper()
        say(f"  {answer.expert}, answer {answer.id}: {verdict} ({percent(probability)} likely)")
        say(f"    A: {listing(answer.a, problem.objectives)}")
        say(f"    B: {listing(answer.b, problem.objectives)}")
