"""The study behind `trimtab choose`: it has no parameters, and follows the rows of a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.cli.options import pairs
from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.rows import State
from trimtab.study import Study
from trimtab.study.spreadsheets import merge_runs
from trimtab.tables.report import ImportReport
from trimtab.tables.runs import read_runs, run_fields
from trimtab.tables.table import read_tables

MAX_ROWS = 100_000
_MEMO = "choose"


def goals(
    minimize: list[str], maximize: list[str], unknown: list[str], targets: list[str]
) -> dict[str, Objective]:
    """Return the objectives that the options name. Commas also separate names."""
    listed = [
        (name.strip(), Objective(goal))
        for goal, words in (("minimize", minimize), ("maximize", maximize), ("unknown", unknown))
        for word in words
        for name in word.split(",")
        if name.strip()
    ]
    for name, text in pairs(targets, "--target width=120", last=True).items():
        try:
            value = float(text)
        except ValueError:
            raise InputError(f"The target of {name} must be a number, not {text!r}.") from None
        listed.append((name, Objective("target", target=value)))
    objectives: dict[str, Objective] = {}
    for name, objective in listed:
        if objectives.setdefault(name, objective) != objective:
            raise InputError(f"{name!r} is given two different goals.")
    return objectives


def open_alternatives(
    file: Path,
    store: Path,
    objectives: dict[str, Objective],
    constraints: list[str] | None,
    reading: dict[str, Any],
) -> tuple[Study, ImportReport]:
    """Create or resume the study of a table. With no objectives, it goes on as it was."""
    if store.exists():
        with Study.open(store) as earlier:
            if earlier.parameters:
                raise InputError(f"{store} is a study with a simulator: name another --study.")
            if not objectives:
                objectives = earlier.objectives
                constraints = constraints or list(earlier.constraints)
                given = {key: value for key, value in reading.items() if value}
                reading = (earlier.ledger.memo(_MEMO) or {}) | given
    if not objectives:
        raise InputError("Name the columns that matter: --minimize price mass --maximize range")

    problem = Problem({}, objectives, constraints or ())
    needed = [[name] for name in problem.metric_names]
    tables, notes = read_tables(file, run_fields(problem)[0], needed, **reading)
    if not 0 < (count := sum(map(len, tables))) <= MAX_ROWS:
        raise InputError(f"{file} has {count:,} rows of data; choose takes 1 to {MAX_ROWS:,}.")
    parts = [read_runs(table, problem) for table in tables]
    objectives = {
        name: replace(each, unit=each.unit or tables[0].unit(tables[0].found[name]) or "")
        for name, each in objectives.items()
    }

    study = Study({}, objectives, problem.constraints, path=store)
    with study.ledger.transaction():
        report = merge_runs(study.ledger, parts, ImportReport(file.name, "row", notes=notes))
        _retire_others(study, [row.id for row in report.rows if row.id is not None])
        study.ledger.set_memo(_MEMO, reading)
    return study, report


def _retire_others(study: Study, present: list[int]) -> None:
    """A row that was edited or deleted must not be recommended. Answers about it still count."""
    runs = study.ledger.runs
    gone = np.setdiff1d(np.flatnonzero(runs.is_in(State.FINISHED)), present)
    if len(gone):
        rows = runs.rows(gone)
        rows.state[:] = State.FAILED
        rows.details = {id_: {"reason": "it is no longer in the table"} for id_ in gone.tolist()}
        study.ledger.store.put(rows)
