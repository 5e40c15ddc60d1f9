"""Which edits to a problem keep its runs."""

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.parameters import Choice
from trimtab.problem.results import Result
from trimtab.problem.rows import Rows, State
from trimtab.problem.runs import Runs

_WAY_FORWARD = (
    "Nothing was changed. Undo the edit, or export the runs, adapt the table and import it into "
    "a study with a new path."
)


def carry_over(runs: Runs, new: Problem) -> Rows:
    """Return the runs under a new problem, or refuse an edit that would invalidate them."""
    rows = runs.rows(np.arange(len(runs)))
    rows.values = np.empty((len(runs), len(new.parameters)))
    try:
        if len(runs):
            _check_names(runs, new)
            for j, name in enumerate(new.parameters):
                rows.values[:, j] = _column(runs, new, name)
    except InputError as error:
        raise InputError(
            f"This edit does not fit the study's {len(runs):,} runs: {error} {_WAY_FORWARD}"
        ) from None
    # A run that failed only for a metric's name may be whole now that the name is mended.
    for id_ in [id_ for id_, details in rows.details.items() if details.get("misnamed")]:
        rows.judge(id_, Result.read(runs.trial(id_).metrics), new)
    return rows


def _check_names(runs: Runs, new: Problem) -> None:
    old = runs.problem
    for name in new.parameters.keys() - old.parameters.keys():
        raise InputError(f"they have no value for the new parameter {name!r}.")
    for name in old.parameters.keys() - new.parameters.keys():
        raise InputError(f"they depend on {name!r}. To hold it fixed, make its low equal its high.")
    before = old.parameters | old.objectives
    for name, after in (new.parameters | new.objectives).items():
        if name in before and before[name].unit and after.unit not in ("", before[name].unit):
            raise InputError(f"they hold {name!r} in {before[name].unit}, not in {after.unit}.")
    if runs.is_in(State.FINISHED).any():
        for name in set(new.metric_names) - set(old.metric_names):
            if not np.isfinite(runs.metric(name)).any():
                raise InputError(f"none recorded {name!r}; they have {', '.join(runs.names)}.")


def _column(runs: Runs, new: Problem, name: str) -> Floats:
    before, after = runs.problem.parameters[name], new.parameters[name]
    column = runs.values[:, list(runs.problem.parameters).index(name)]
    if before == after:
        return column
    distinct, position = np.unique(column, return_inverse=True)
    used = before.values(distinct).tolist()
    if isinstance(after, Choice):
        for value in set(used) - set(after.choices):
            raise InputError(f"some use {name} = {value!r}, which is no longer a choice.")
    return np.array([after.number(value, name) for value in used])[position]
