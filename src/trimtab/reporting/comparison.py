"""What the recommended design gains and gives up against others."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trimtab.errors import InputError
from trimtab.plot.digest import Digest
from trimtab.problem.answers import Question
from trimtab.problem.checks import whole
from trimtab.problem.display import number
from trimtab.problem.runs import Trial
from trimtab.problem.statements import BetterThan


class Reference(NamedTuple):
    name: str
    why: str
    metrics: Mapping[str, float]


class Contrast(NamedTuple):
    """Another design's value, and how the recommended one stands against it."""

    value: str
    verdict: str  # "gain", "loss", "same", or "change" where no direction is known
    amount: str


def contrast(digest: Digest, name: str, other: Mapping[str, float]) -> Contrast:
    assert digest.best is not None
    ours, objective = digest.best.trial.metrics[name], digest.problem.objectives[name]
    theirs = other[name]
    [line] = Question({name: theirs}, {name: ours}, objectives={name: objective}).lines()
    verdict = {"b": "gain", "a": "loss", None: "change" if line.difference else "same"}[line.better]
    if verdict == "change":
        return Contrast(line.a, verdict, line.difference)
    aim = objective.target
    amount = ours - theirs if aim is None else abs(ours - aim) - abs(theirs - aim)
    return Contrast(line.a, verdict, number(abs(amount), 3))


def reference_design(digest: Digest, given: Any = None) -> Reference | None:
    """Return the design given, else one that was to be beaten, else the first complete run."""
    problem = digest.problem
    if isinstance(given, Mapping):
        values = problem.named(problem.objective_row(given, "The reference design"))
        return Reference("reference", "as given", values)
    if given is not None:
        trial = given if isinstance(given, Trial) else _run(digest, whole(given, "reference"))
        if trial.state != "finished":
            raise InputError(f"The reference must be a finished run; {trial.id} is {trial.state}.")
        problem.objective_row(trial.metrics, f"The reference, run {trial.id},")
        return Reference(trial.name, "reference", trial.metrics)
    for statement in digest.statements:
        if isinstance(statement, BetterThan) and statement.design.keys() >= set(problem.objectives):
            return Reference("reference", "the design to beat", statement.design)
    complete = np.isfinite([digest.column(name) for name in problem.objectives]).all(axis=0)
    for id_ in np.flatnonzero(complete & ~digest.groups["failed"])[:1].tolist():
        trial = digest.trials[id_]
        why = "reference, first run" + ", infeasible" * (not trial.feasible)
        if problem.parameters and not (digest.best and digest.best.trial.id == id_):
            return Reference(trial.name, why, trial.metrics)
    return None


def _run(digest: Digest, id_: int) -> Trial:
    if not 0 <= id_ < len(digest.ids):
        raise InputError(f"There is no run {id_} to use as the reference.")
    return digest.trials[id_]
