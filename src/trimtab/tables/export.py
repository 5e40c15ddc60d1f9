"""A study's runs as the columns of a table."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from trimtab.problem.rows import State
from trimtab.problem.runs import Runs
from trimtab.tables.cells import letters

ERROR_SUFFIX = "_stderr"
OWN_COLUMNS = ("id", "state", "feasible", "reason")
OWN_PREFIX = "trimtab_"  # for those columns, where the study uses the plain name itself


def run_columns(runs: Runs) -> dict[str, Any]:
    """Return every run as columns: id, state, feasible, parameters, metrics, reason."""
    problem, count = runs.problem, len(runs)
    columns: dict[str, Any] = {}
    for name, column in problem.space.columns(runs.values).items():
        columns[name] = column.astype(object) if column.dtype.kind == "U" else column
        if None in getattr(problem.parameters[name], "choices", ()):
            columns[name] = np.array(["None" if each is None else each for each in column], object)
    errors = dict(zip(runs.names, runs.errors.T, strict=True))
    for name in dict.fromkeys([*problem.metric_names, *runs.names]):
        title = f"{name} (result)" if name in problem.parameters else name
        columns[title] = runs.metric(name).copy()
        if name in errors and not np.isnan(errors[name]).all():
            columns[title + ERROR_SUFFIX] = errors[name].copy()
    extras: dict[str, Any] = defaultdict(lambda: np.full(count, None, object))
    reasons = np.full(count, None, object)
    for id_, details in runs.details.items():
        reasons[id_] = details.get("reason")
        for name, value in details.get("extras", {}).items():
            if name not in columns:
                extras[name][id_] = value if isinstance(value, str) else json.dumps(value)
    columns |= extras
    states = np.array([state.name.lower() for state in State], object)
    taken = {letters(name) for name in columns}
    id_name, state_name, feasible_name, reason_name = (
        OWN_PREFIX + name if name in taken else name for name in OWN_COLUMNS
    )
    return {
        id_name: np.arange(count),
        state_name: states[runs.state],
        feasible_name: runs.feasible.copy(),
        **columns,
        reason_name: reasons,
    }
