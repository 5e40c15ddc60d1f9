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
from trimtab.tables.runs import FileRuns, read_runs, run_fields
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
    if not 0 < (count := sum(map(len, tables))) <= MAX_ROWS:
        raise InputError(f"{file} has {count:,} rows of data; choose takes 1 to {MAX_ROWS:,}.")
    parts = [read_runs(table, problem, recorded) for table in tables]
    objectives = {
        name: replace(each, unit=each.unit or tables[0].unit(tables[0].found[name]) or "")
        for name, each in objectives.items()
    }

    if earlier and not set(problem.metric_names) <= set(recorded):
        _follow(earlier, parts, ImportReport("", ""))  # a metric is recorded before it is promoted
    study = Study({}, objectives, problem.constraints, path=store)
    study.ledger.set_memo(_MEMO, reading)
    return study, _follow(study, parts, ImportReport(file.name, "row", notes=notes))


def _follow(study: Study, parts: list[FileRuns], report: ImportReport) -> ImportReport:
    """Take in the table's rows, and retire those that were edited or deleted. Answers stay."""
    ledger = study.ledger
    with ledger.transaction():
        present = [row.id for row in merge_runs(ledger, parts, report).rows if row.id is not None]
        gone = np.setdiff1d(np.flatnonzero(ledger.runs.is_in(State.FINISHED)), present)
        if len(gone):
            rows = ledger.runs.rows(gone)
            rows.state[:] = State.FAILED
            rows.details = {id_: {"reason": "it has left the table"} for id_ in gone.tolist()}
            ledger.store.put(rows)
        _relabel(study, parts, present)
    return report


def _relabel(study: Study, parts: list[FileRuns], ids: list[int]) -> None:
    """Rows are recognised by their numbers, so a renamed one must be given its new name."""
    runs = study.ledger.runs
    labels = (part.texts(row) for part in parts for row in range(len(part.rows)))
    changed = {
        id_: {"extras": texts}
        for id_, texts in zip(ids, labels, strict=True)
        if texts != runs.details.get(id_, {}).get("extras", {})
    }
    if changed:
        rows = runs.rows(np.array(list(changed)))
        rows.details = {id_: rows.details.get(id_, {}) | new for id_, new in changed.items()}
        study.ledger.store.put(rows)
