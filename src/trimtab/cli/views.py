"""Runs and recommendations, as text for the terminal."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.cli.options import quoted
from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import NothingFeasible
from trimtab.problem.answers import Question
from trimtab.problem.definition import Problem
from trimtab.problem.display import listing, number, percent, quantity, with_unit
from trimtab.problem.findings import Panel, Recommendation, Status
from trimtab.problem.runs import Trial
from trimtab.study import Study


def title(trial: Trial) -> str:
    """Return "run 7" or, for an alternative with a name, "Corolla, run 7"."""
    run = f"run {trial.id}"
    return run if trial.name == run else f"{' '.join(trial.name.split())[:30]}, {run}"


def summary(trial: Trial, problem: Problem) -> str:
    return f"{title(trial)}: {listing(trial.metrics, problem.objectives)}"


def show_status(state: Status, problem: Problem, budget: int | None, path: Path) -> None:
    """Print a line for each thing worth knowing. `path` goes into the commands it suggests."""
    runs = f"{state.finished:,} finished ({state.feasible:,} feasible), {state.failed:,} failed"
    queued = f", {state.queued:,} queued" if state.queued else ""
    lines = {"Runs": f"{runs}, {state.running:,} running{queued}"}
    if problem.parameters:
        lines["Budget"] = f"{state.spent:,} spent"
        if budget:  # --budget may have gone past it
            past = state.spent > budget
            lines["Budget"] += f", past the file's {budget:,}" if past else f" of {budget:,}"
    by_whom = ", ".join(f"{name} {count}" for name, count in state.answers.items())
    lines["Answers"] = f"{sum(state.answers.values()):,}" + (f" ({by_whom})" if by_whom else "")
    if state.statements:
        lines["Stated"] = "; ".join(state.statements)
        if state.hypervolume is not None and state.current:
            lines["Reached"] = f"the runs dominate {100 * state.hypervolume:.3g}% of the weight"
    if state.best:
        lines["Best"] = summary(state.best, problem)
    if state.feasible and not (state.best and state.current):
        lines["Update" if state.best else "Best"] = f"run `trimtab best {quoted(path)}`"
    if state.interrupted:
        lines["Stopped"] = "the runs marked as running were cut short; `trimtab run` resumes them"
    if failure := state.last_failure:
        reason = " ".join(str(failure.reason).split())[:300]
        lines["Failed"] = f"most recently run {failure.id}: {reason}"
    for heading, text in lines.items():
        say(f"{heading + ':':9}{text}")
    for note in state.notes:
        say(f"Note: {note}")


def show_trials(trials: Iterable[Trial], problem: Problem) -> None:
    """Print runs as rows: objectives first, then parameters or, without any, columns of text."""
    trials = list(trials)
    texts = (n for trial in trials for n, value in trial.metrics.items() if isinstance(value, str))
    named = [] if problem.parameters else list(dict.fromkeys(texts))[:3]
    described: Mapping[str, Any] = problem.objectives | problem.parameters
    rows = []
    for trial in trials:
        values = trial.metrics | trial.params
        rows.append([trial.id, *(quantity(values.get(n, "")) for n in [*described, *named])])
    header = ["run", *(with_unit(name, each.unit) for name, each in described.items()), *named]
    show_table(header, rows, "r" * (1 + len(described)))


def recommend(study: Study, as_json: bool, **more: Any) -> None:
    """End a command that did its work with the best design, or with why there is none yet."""
    try:
        best = study.best()
    except NothingFeasible as error:
        best = None
        say(error, error=as_json)
    if as_json:
        show_json(more | {"best": best})
    elif best:
        show_recommendation(best)


def show_recommendation(best: Recommendation) -> None:
    """Print the design beside its runners-up, one quantity a row."""
    problem, trial = best.problem, best.trial
    trials = [trial, *(other for other, _ in best.runners_up[:2])]
    say(f"Recommended: {title(trial)}\n")
    chances = [best.probability, *(chance for _, chance in best.runners_up[:2])]
    rows = [["chance of being preferred", *map(percent, chances), ""]]
    for name, objective in problem.objectives.items():
        values = (quantity(each.metrics.get(name, ""), digits=5) for each in trials)
        rows.append([with_unit(name, objective.unit), *values, objective.direction])
    for name, parameter in problem.parameters.items():
        values = (quantity(each.params[name], digits=5) for each in trials)
        rows.append([with_unit(name, parameter.unit), *values, ""])
    if not problem.parameters:  # then the table's other columns say what the design is
        for name in [name for name in trial.metrics if name not in problem.objectives][:30]:
            values = (quantity(each.metrics.get(name, ""), digits=6)[:40] for each in trials)
            rows.append([name, *values, ""])
    header = ["", f"run {trial.id}", *(f"or run {each.id}" for each in trials[1:]), ""]
    show_table(header, rows, "l" + "r" * len(trials))
    if best.defence:
        say(f"\n{best.defence}")
    if problem.requirements:
        say("\nIt meets every constraint:\n")
        show_constraints(trial.params, trial.metrics, problem)
    say(f"\nBasis: {best.basis}")


def show_constraints(
    params: Mapping[str, Any], metrics: Mapping[str, Any], problem: Problem
) -> None:
    """Print each constraint on the results beside the value that one run gave it."""
    columns = {name: np.array([metrics[name]], float) for name in problem.metric_names}
    columns |= problem.space.numbers(problem.space.row(params)[None])
    rows = {}
    for constraint in problem.requirements:
        with np.errstate(all="ignore"):
            value = float(constraint.evaluate(columns)[0])
        met = constraint.low <= value <= constraint.high
        if constraint.text not in rows or not met:
            rows[constraint.text] = [constraint.text, number(value), "" if met else "not met"]
    show_table(["constraint", "value", ""], rows.values(), "lr")


def show_question(question: Question, names: Iterable[str | None]) -> None:
    """Print two designs side by side. `names` replace "run 3" and "run 5" where given."""
    titles = [
        f"{side} ({name})" if name else usual
        for side, name, usual in zip("AB", names, question.titles, strict=True)
    ]
    rows = []
    for line in question.lines():
        verdict = f"{line.better.upper()} is better" if line.better else ""
        verdict = verdict or ("your call" if line.difference else "same")
        rows.append([with_unit(line.name, line.unit), line.a, line.b, line.difference, verdict])
    show_table(["", *titles, "B - A", ""], rows, "lrrr")


def show_panel(panel: Panel) -> None:
    """Print each expert's choice beside the group's, and the answers that do not fit."""
    problem = panel.best.problem
    total = sum(view.answers for view in panel.views.values())
    choices = [(name, view.answers, view.best) for name, view in panel.views.items()]
    rows = [
        [name, count, title(choice.trial), choice.chance]
        + [quantity(choice.trial.metrics[objective]) for objective in problem.objectives]
        for name, count, choice in [*choices, ("(the group)", total, panel.best)]
    ]
    headings = [with_unit(name, each.unit) for name, each in problem.objectives.items()]
    show_table(
        ["expert", "answers", "prefers", "chance", *headings], rows, "lrlr" + "r" * len(headings)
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
