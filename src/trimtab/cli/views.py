"""Runs and recommendations, as text and as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import NothingFeasible
from trimtab.problem.answers import Answer, Question
from trimtab.problem.definition import Problem
from trimtab.problem.display import listing, number, percent, quantity, with_unit
from trimtab.problem.findings import Recommendation, Tradeoffs
from trimtab.problem.runs import Trial
from trimtab.study import Study


def trial_json(trial: Trial) -> dict[str, Any]:
    return dict(vars(trial))


def answer_json(answer: Answer) -> dict[str, Any]:
    return {key: getattr(answer, key) for key in ("id", "expert", "choice", "a", "b", "trials")}


def recommendation_json(best: Recommendation) -> dict[str, Any]:
    return {
        "trial": trial_json(best.trial),
        "probability": best.probability,
        "runners_up": [{"trial": trial_json(t), "probability": p} for t, p in best.runners_up],
        "basis": best.basis,
    }


def tradeoffs_json(tradeoffs: Tradeoffs) -> dict[str, Any]:
    return {
        "weights": tradeoffs.weights,
        "intervals": tradeoffs.intervals,
        "importance": tradeoffs.importance,
        "rates": [rate._asdict() for rate in tradeoffs.rates],
    }


def labels(trial: Trial, problem: Problem) -> dict[str, str]:
    """Return the text that names an alternative in a study without parameters."""
    if problem.parameters:
        return {}
    return {name: text for name, text in trial.metrics.items() if isinstance(text, str)}


def run_name(trial: Trial, problem: Problem) -> str:
    """Return "run 7" or, for an alternative with a name, "Corolla, run 7"."""
    first = next(iter(labels(trial, problem).values()), "")
    return f"{' '.join(first.split())[:30]}, run {trial.id}" if first else f"run {trial.id}"


def summary(trial: Trial, problem: Problem) -> str:
    return f"{run_name(trial, problem)}: {listing(trial.metrics, problem.objectives)}"


def show_trials(trials: Iterable[Trial], problem: Problem) -> None:
    """Print runs as rows: objectives first, then parameters or labels."""
    trials = list(trials)
    named = list(dict.fromkeys(name for trial in trials for name in labels(trial, problem)))[:3]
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
        show_json(more | {"best": best and recommendation_json(best)})
    elif best:
        show_recommendation(best)


def show_recommendation(best: Recommendation) -> None:
    """Print the design beside its runners-up, one quantity a row."""
    problem, trial = best.problem, best.trial
    trials = [trial, *(other for other, _ in best.runners_up[:2])]
    say(f"Recommended: {run_name(trial, problem)}\n")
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


def show_question(question: Question, names: Iterable[str | None] = (None, None)) -> None:
    """Print two designs side by side. `names` replace "run 3" and "run 5" where given."""
    titles = [
        f"{side} ({name})" if name else title
        for side, name, title in zip("AB", names, question.titles, strict=True)
    ]
    rows = []
    for line in question.lines():
        verdict = f"{line.better.upper()} is better" if line.better else ""
        verdict = verdict or ("your call" if line.difference else "same")
        rows.append([with_unit(line.name, line.unit), line.a, line.b, line.difference, verdict])
    show_table(["", *titles, "B - A", ""], rows, "lrrr")
