"""The study behind `trimtab choose`: it has no parameters, and follows the rows of a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from trimtab.cli.options import number_in, pairs
from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.study import Study
from trimtab.study.spreadsheets import follow_table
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
        listed.append((name, Objective("target", target=number_in(text, f"The target of {name}"))))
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
    earlier = Study.open(store) if store.exists() else None
    if earlier and earlier.parameters:
        raise InputError(f"{store} is a study with a simulator: name another --study.")
    if earlier and not objectives:
        objectives, constraints = earlier.objectives, constraints or list(earlier.constraints)
        given = {key: value for key, value in reading.items() if value}
        reading = (earlier.ledger.memo(_MEMO) or {}) | given
    if not objectives:
        raise InputError("Name the columns that matter: --minimize price mass --maximize range")

    problem = Problem({}, objectives, constraints or ())
    recorded = earlier.ledger.runs.names if earlier else []
    needed = [[name] for name in problem.metric_names]
    tables, notes = read_tables(file, run_fields(problem)[0], needed, **reading)
    if not (count := sum(map(len, tables))):
        raise InputError(f"{file} has no row with numbers in {', '.join(map(repr, objectives))}.")
    if count > MAX_ROWS:
        raise InputError(f"{file} has {count:,} rows of data; choose takes up to {MAX_ROWS:,}.")
    parts = [read_runs(table, problem, recorded) for table in tables]
    objectives = {
        name: replace(each, unit=each.unit or tables[0].unit(tables[0].found[name]) or "")
        for name, each in objectives.items()
    }

    if earlier and not set(problem.metric_names) <= set(recorded):
        # A column must be recorded before it can become an objective or a constraint.
        follow_table(earlier.ledger, parts, ImportReport("", ""))
    study = Study({}, objectives, problem.constraints, path=store)
    study.ledger.set_memo(_MEMO, reading)
    return study, follow_table(study.ledger, parts, ImportReport(file.name, "row", notes=notes))
