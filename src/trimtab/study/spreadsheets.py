"""Runs and answers out of spreadsheets and into a study. An import is one transaction."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Unpack

import numpy as np

from trimtab.arrays import Ints, Mask
from trimtab.errors import InputError
from trimtab.problem.answers import Answer
from trimtab.problem.rows import Rows, State
from trimtab.study import polling
from trimtab.study.ledger import Ledger
from trimtab.tables import answers as answer_tables
from trimtab.tables.cells import folded
from trimtab.tables.repeats import match_runs
from trimtab.tables.report import ImportReport, RowReport
from trimtab.tables.runs import FileRuns, read_runs, run_fields
from trimtab.tables.table import ReadOptions, read_tables


def import_runs(ledger: Ledger, file: Path, **options: Unpack[ReadOptions]) -> ImportReport:
    """Add the runs in a file that the study lacks, and say what became of every row."""
    problem = ledger.problem
    fields, needed = run_fields(problem)
    tables, notes = read_tables(file, fields, needed, **options)
    parts = [read_runs(table, problem, ledger.runs.names) for table in tables]
    with ledger.transaction():  # only now: reading is slow, and must not hold up a running study
        if ledger.problem.to_json() != problem.to_json():
            raise InputError("The study's definition changed during the import. Import again.")
        return merge_runs(ledger, parts, ImportReport(file.name, "run", notes=notes))


def merge_runs(ledger: Ledger, parts: Sequence[FileRuns], report: ImportReport) -> ImportReport:
    """Add or complete runs that have been read, and enter each row's fate in the report."""
    with ledger.transaction():
        problem = ledger.problem
        matches = match_runs(
            ledger.runs,
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.results(problem) for part in parts]),
            np.concatenate([part.failed for part in parts]),
            [id_ for part in parts for id_ in part.ids],
        )
        ends = np.cumsum([len(part.rows) for part in parts])
        for part, ids in zip(parts, np.split(matches, ends[:-1]), strict=True):
            new, updated = ids < 0, _complete(ledger, part, ids)
            ids[new] = _add(ledger, part, np.flatnonzero(new))
            report.include(part.table, _row_reports(ledger, part, ids, new, updated))
            report.notes += [note for note in part.notes if note not in report.notes]
    return report


def _add(ledger: Ledger, part: FileRuns, rows: Ints) -> Ints:
    extras = dict(enumerate(map(part.texts, rows.tolist()))) if part.labels else {}
    return ledger.add_many(
        part.values[rows],
        *part.numbers(rows),
        extras,
        {at: part.reason(rows[at]) for at in np.flatnonzero(part.failed[rows]).tolist()},
    )


def _complete(ledger: Ledger, part: FileRuns, ids: Ints) -> Mask:
    """Give matched runs the results that they lack, and return which rows brought any.

    A number that the study has is never replaced.
    """
    runs, at = ledger.runs, np.flatnonzero(ids >= 0)
    updated = np.zeros(len(ids), bool)
    updated[at] = runs.is_in(State.RUNNING)[ids[at]]
    for name, column in part.metrics.items():
        updated[at] |= np.isnan(runs.metric(name)[ids[at]]) & ~np.isnan(column[at])
    if updated.any():
        rows = runs.rows(ids[updated])
        rows.supplement(*part.numbers(updated))
        _end(rows, part, np.flatnonzero(updated))
        ledger.store.put(rows)
    return updated


def _end(rows: Rows, part: FileRuns, at: Ints) -> None:
    """Give completed runs the state that their rows in the file have."""
    asked = rows.state == State.RUNNING
    rows.values[asked] = part.values[at][asked]  # as it was really run, rounding and all
    rows.times[asked, 1] = time.time()
    for i, (row, id_) in enumerate(zip(at.tolist(), rows.ids.tolist(), strict=True)):
        details = rows.details.setdefault(id_, {})
        if not part.failed[row]:
            rows.state[i] = State.FINISHED
            details |= {"reason": None, "misnamed": False}
        elif asked[i]:
            rows.state[i], details["reason"] = State.FAILED, part.reason(row)


def _row_reports(
    ledger: Ledger, part: FileRuns, ids: Ints, new: Mask, updated: Mask
) -> Iterator[RowReport]:
    table, problem = part.table, ledger.problem
    remarks = {  # the first that applies
        "": ~new & ~updated,
        "as failed": part.failed & ledger.runs.is_in(State.FAILED)[ids],
        "with some results missing": np.isnan(part.results(problem)).any(axis=1),
        "outside the bounds or limits": ~problem.space.allows(part.values),
    }
    details = np.select(list(remarks.values()), np.array(list(remarks), object)[:, None], "")
    actions = np.array(["known", "updated", "added"], object)[np.where(new, 2, updated)]
    lines = np.array(table.lines, dtype=int)[part.rows].tolist()
    yield from map(RowReport, repeat(table.sheet), lines, actions, details, ids.tolist())
    for row, reason in part.skipped.items():
        yield RowReport(table.sheet, table.lines[row], "skipped", reason)


def follow_table(ledger: Ledger, parts: Sequence[FileRuns], report: ImportReport) -> ImportReport:
    """Take in a table of alternatives, and retire rows that were edited or deleted since."""
    with ledger.transaction():
        present = [row.id for row in merge_runs(ledger, parts, report).rows if row.id is not None]
        gone = np.setdiff1d(np.flatnonzero(ledger.runs.is_in(State.FINISHED)), present)
        if len(gone):
            rows = ledger.runs.rows(gone)
            rows.state[:] = State.FAILED
            rows.details = {id_: {"reason": "it has left the table"} for id_ in gone.tolist()}
            ledger.store.put(rows)
        _relabel(ledger, parts, present)
    return report


def _relabel(ledger: Ledger, parts: Sequence[FileRuns], ids: list[int]) -> None:
    """Rows are recognised by their numbers, so a renamed one must be given its new name."""
    runs = ledger.runs
    labels = (part.texts(row) for part in parts for row in range(len(part.rows)))
    changed = {
        id_: {"extras": texts}
        for id_, texts in zip(ids, labels, strict=True)
        if texts != runs.details.get(id_, {}).get("extras", {})
    }
    if changed:
        rows = runs.rows(np.array(list(changed)))
        rows.details = {id_: rows.details.get(id_, {}) | new for id_, new in changed.items()}
        ledger.store.put(rows)


def import_answers(ledger: Ledger, file: Path, **options: Unpack[ReadOptions]) -> ImportReport:
    """Add the answers in a file that the study lacks. One imported and undone stays undone."""
    problem = ledger.problem
    fields, needed = answer_tables.answer_fields(problem)
    tables, notes = read_tables(file, fields, needed, **options)
    parts = [answer_tables.read_answers(table, problem) for table in tables]
    given = [answer for part in parts for answer in part if answer]
    with ledger.transaction():
        known = ledger.store.answers
        matches = answer_tables.match_answers(known, given, problem)
        keyed = list(_keyed(ledger, given))
        polling.record(ledger, [a for a, id_ in zip(keyed, matches, strict=True) if id_ < 0])
        added = {answer.key: answer.id for answer in ledger.store.answers[len(known) :]}

    report = ImportReport(file.name, "answer", notes=notes)
    fates = zip(keyed, matches, strict=True)
    for table, part in zip(tables, parts, strict=True):
        rows = []
        for line, answer in zip(table.lines, part, strict=True):
            row = RowReport(table.sheet, line, "skipped", "no choice yet")
            if answer:
                answer, id_ = next(fates)
                if answer.key in added:
                    row = RowReport(table.sheet, line, "added", "", added[answer.key])
                elif id_ >= 0:
                    row = RowReport(table.sheet, line, "known", "", id_)
                else:
                    row = row._replace(detail="imported before, and undone since")
            rows.append(row)
        report.include(table, rows)
    return report


def _keyed(ledger: Ledger, answers: Sequence[Answer]) -> Iterator[Answer]:
    """Give each answer a key made of its content, and its expert's name as the study spells it."""
    problem, seen = ledger.problem, Counter[str]()
    known = [*polling.invitations(ledger), *(answer.expert for answer in ledger.store.answers)]
    names = dict.fromkeys(known)
    spellings = {folded(name): name for name in names}
    for answer in answers:
        digest = hashlib.sha256(ascii(answer_tables.content(answer, problem)).encode()).hexdigest()
        seen[digest] += 1
        expert = answer.expert
        if expert not in names:
            expert = spellings.get(folded(expert), expert)
        yield replace(answer, expert=expert, key=f"import:{digest[:32]}:{seen[digest]}")
