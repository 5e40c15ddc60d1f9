"""The one run that `trimtab check` tries."""

from functools import partial
from typing import Any

import numpy as np

from trimtab.loop import try_design
from trimtab.problem.definition import Problem
from trimtab.problem.results import Result, read_columns
from trimtab.studyfile import StudyFile


def middle_design(problem: Problem) -> dict[str, Any]:
    """Return the middle of the space, or the allowed design nearest to it that turns up."""
    space, rng = problem.space, np.random.default_rng(0)
    x = space.snap(np.full((1, len(problem.parameters)), 0.5))
    if not space.allows(space.decode(x)).all():
        from trimtab.search.domain import draw_allowed

        others = draw_allowed(space, 64, rng)
        x = others[[np.abs(others - 0.5).sum(axis=1).argmin()]] if len(others) else x
    return space.params(space.decode(x)[0])


def try_once(
    file: StudyFile, simulate: Any, params: dict[str, Any], options: dict[str, Any]
) -> tuple[dict[str, Any], float]:
    """Return the metrics of one design, and the seconds that they took."""
    if options["vectorized"]:
        simulate = partial(_one_of_many, simulate)
    outcome = try_design(file.problem, simulate, params, options["timeout"], file.data.absolute())
    result = Result.read(outcome.metrics)
    return result.numbers | result.extras, outcome.seconds


def _one_of_many(simulate: Any, params: dict[str, Any]) -> dict[str, float]:
    means, _ = read_columns(simulate({name: np.array([v]) for name, v in params.items()}), 1)
    return {name: float(column[0]) for name, column in means.items()}
