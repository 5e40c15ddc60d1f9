"""Opening the study that a TOML file describes, and carrying the file's edits over to it.

The problem, seed and strategy always follow the file. Statements and the utility can also be set
from Python or the browser, so they follow the file only when the file's own have been edited.
"""

import json
import logging
import shutil
import sqlite3
import tempfile
import weakref
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from trimtab.errors import InputError, StorageError
from trimtab.problem.changes import carry_over
from trimtab.problem.utilities import utility_from_json, utility_to_json
from trimtab.study import Study
from trimtab.study.planner import strategy_to_json
from trimtab.studyfile.description import StudyFile, is_data, read_study_file

_MEMO = "studyfile"  # the preferences that the file held when it was last applied
_NOTHING: dict[str, Any] = {"statements": [], "utility": None}
_log = logging.getLogger("trimtab")


def open_study(
    file: str | PathLike[str] | StudyFile, *, write: bool = False, strict: bool = False
) -> Study:
    """Open a study by its TOML file or its .trimtab file.

    With `write`, the study is created if need be, and takes on the TOML file's edits. Without it
    nothing is created or changed: edits are applied to a scratch copy, so that they still show.
    An edit that does not fit the runs is then passed over with a warning, unless `strict`.
    """
    if not isinstance(file, StudyFile):
        if is_data(Path(file)):
            return Study.open(file)
        file = read_study_file(file)
    if not file.data.exists() or not file.data.stat().st_size:
        return _apply(file, file.data if write else None, None)
    study = Study.open(file.data, file.functions)
    if write:
        return _apply(file, file.data, study)
    if not _edits(file, study):
        return study
    try:
        edited = _on_a_copy(file)
    except InputError as error:
        if strict:
            raise
        _log.warning("%s is shown as it was before its last edit. %s", file.path, error)
        return study
    study.close()
    return edited


def _preferences(file: StudyFile) -> dict[str, Any]:
    """Return the file's preferences as the study stores them."""
    utility = file.utility and utility_to_json(file.utility, file.problem.objectives)
    statements = [statement.to_json() for statement in file.statements]
    return dict(json.loads(json.dumps({"statements": statements, "utility": utility})))


def _edits(file: StudyFile, study: Study) -> set[str]:
    """Return the parts of the study that the file changes."""
    stored, problem = study.definition(), file.problem.to_json()
    edits = set()
    if json.dumps(problem) != json.dumps({key: stored[key] for key in problem}):
        edits.add("problem")
    if file.seed not in (None, stored["seed"]):
        edits.add("seed")
    if strategy_to_json(file.strategy) != stored["strategy"]:
        edits.add("strategy")
    before = study.ledger.memo(_MEMO) or _NOTHING
    for part, now in _preferences(file).items():
        # Deleting a table withdraws what it said, but not what has replaced that since.
        if now not in (before[part], stored[part]) and (now or before[part] == stored[part]):
            edits.add(part)
    return edits


def _apply(file: StudyFile, path: Path | None, study: Study | None) -> Study:
    """Bring the study at `path` in line with the file, or create it."""
    problem, utility = file.problem, file.utility
    edits = {"problem", "utility", "statements"} if study is None else _edits(file, study)
    if edits - {"statements"}:
        if study is not None:
            if {"problem", "statements"} <= edits:
                # The old statements may name an objective that goes; but only if the edit stands.
                carry_over(study.ledger.runs, problem)
                study.prefer()
            if "utility" not in edits:
                stored = study.definition()["utility"]
                utility = stored and utility_from_json(stored, file.functions)
            study.close()
        study = Study(
            problem.parameters,
            problem.objectives,
            problem.constraints,
            path=path,
            seed=file.seed,
            strategy=file.strategy,
            utility=utility,
        )
        study.ledger.functions |= file.functions
    assert study is not None
    if "statements" in edits and (file.statements or study.statements):
        study.prefer(*file.statements)
    if (preferences := _preferences(file)) != (study.ledger.memo(_MEMO) or _NOTHING):
        study.ledger.set_memo(_MEMO, preferences)
    return study


def _on_a_copy(file: StudyFile) -> Study:
    folder = tempfile.mkdtemp(prefix="trimtab-")
    copy = Path(folder, file.data.name)
    try:
        try:
            with (
                closing(sqlite3.connect(file.data, 60)) as old,
                closing(sqlite3.connect(copy)) as new,
            ):
                old.backup(new)
        except sqlite3.Error as error:
            raise StorageError(f"Cannot copy {file.data} to try its edits: {error}.") from None
        study = _apply(file, copy, Study.open(copy, file.functions))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(study.ledger, shutil.rmtree, folder, ignore_errors=True)
    return study
