"""The runs in a table: which rows are runs, and what their columns hold."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.parameters import Choice, Int
from trimtab.tables.cells import folded, letters
from trimtab.tables.export import ERROR_SUFFIX, OWN_COLUMNS, OWN_PREFIX
from trimtab.tables.headers import Field
from trimtab.tables.table import Table
from trimtab.tables.units import split_unit

_FAILED = re.compile(r"fail\w*|crash\w*|error|abort\w*|diverged|time(d )?out")
_UNDER_WAY = re.compile(r"running|pending|waiting|queued|planned|lost|pruned")


@dataclass
class FileRuns:
    """The runs in one table. `rows` gives the table's row of each; `skipped` the other rows."""

    table: Table
    rows: Ints
    values: Floats
    metrics: dict[str, Floats]
    errors: dict[str, Floats]
    failed: Mask
    reasons: list[str]
    ids: list[str]
    labels: dict[str, list[str]] = field(default_factory=dict)
    skipped: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def results(self, problem: Problem) -> Floats:
        """Return a column for each metric that the problem needs."""
        blank = np.full(len(self.rows), np.nan)
        return np.column_stack([self.metrics.get(name, blank) for name in problem.metric_names])

    def numbers(self, runs: Ints | Mask) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Return the metrics of some runs, and their standard errors."""
        means, errors = ({n: c[runs] for n, c in t.items()} for t in (self.metrics, self.errors))
        return means, errors

    def texts(self, run: int) -> dict[str, str]:
        """Return the labels that a run has."""
        return {name: column[run] for name, column in self.labels.items() if column[run]}

    def reason(self, run: int) -> str:
        """Say why a run counts as failed."""
        place = f"{self.table.source}, line {self.table.lines[self.rows[run]]}"
        return self.reasons[run] or f"it failed or has no result in {place}"


def run_fields(problem: Problem) -> tuple[list[Field], list[Sequence[str]]]:
    """Return the columns to look for, and those needed: each parameter, and some result."""
    units = {name: objective.unit for name, objective in problem.objectives.items()}
    fields = [
        *(Field(n, p.unit, getattr(p, "choices", None)) for n, p in problem.parameters.items()),
        *(Field(name, units.get(name)) for name in problem.metric_names),
    ]
    taken = {letters(each.name) for each in fields}
    for name in OWN_COLUMNS:
        spellings = (name, "status") if name == "state" else (name,)
        aliases = [alias for alias in spellings if alias not in taken]
        fields.append(Field(OWN_PREFIX + name, aliases=aliases, optional=True))
    return fields, [*([name] for name in problem.parameters), problem.metric_names]


def read_runs(table: Table, problem: Problem, recorded: Collection[str] = ()) -> FileRuns:
    """Read and check a table's runs. `recorded` names the metrics that the study already has."""
    own = {n: table.found[OWN_PREFIX + n] for n in OWN_COLUMNS if OWN_PREFIX + n in table.found}
    # In a table of alternatives that is no export, "id" and "status" are labels like any other.
    as_labels = not problem.parameters and len(own) < len(OWN_COLUMNS)
    others = sorted([*table.others, *own.values()]) if as_labels else table.others
    id_, state, _, reason = (
        table.texts(own[name]) if name in own and not as_labels else [""] * len(table)
        for name in OWN_COLUMNS
    )

    metrics = {n: table.numbers(table.found[n]) for n in problem.metric_names if n in table.found}
    has_result = np.asarray(~np.isnan(list(metrics.values())).all(axis=0))
    values = _values(table, problem)
    skipped, failed = _sort_rows(table, list(metrics), values, has_result, state)
    keep = np.ones(len(table), bool)
    keep[list(skipped)] = False
    _check_values(table, problem, values, keep)

    notes = _column_notes(table, problem)
    if table.sheet and len(table) and not has_result.any():
        notes.append("No row has results. If they are formulas, open the workbook and save it.")
    labels = _read_others(
        table, others, [*problem.parameters, *problem.metric_names], recorded, metrics
    )
    if problem.parameters and labels:
        notes.append(f"Left out, as they hold text: {', '.join(map(repr, labels))}.")
        labels = {}
    paired = [
        name for name in metrics if name + ERROR_SUFFIX in metrics.keys() - problem.metric_names
    ]
    errors = {name: np.abs(metrics.pop(name + ERROR_SUFFIX)) for name in paired}
    if extra := [name for name in metrics if name not in problem.metric_names]:
        notes.append(f"Kept as further metrics: {', '.join(map(repr, extra))}.")

    rows = np.flatnonzero(keep)
    picked, kept = rows.tolist(), {name: column[rows] for name, column in metrics.items()}
    return FileRuns(
        table,
        rows,
        values[rows],
        kept,
        {name: column[rows] for name, column in errors.items()},
        failed[rows] | np.isnan(problem.outcomes(values[rows], kept)).all(axis=1),
        [reason[row] for row in picked],
        [id_[row] for row in picked],
        {name: [texts[row] for row in picked] for name, texts in labels.items()},
        skipped,
        notes,
    )


def _values(table: Table, problem: Problem) -> Floats:
    values = np.empty((len(table), len(problem.parameters)))
    for j, (name, parameter) in enumerate(problem.parameters.items()):
        if isinstance(parameter, Choice):
            positions = table.choices(table.found[name])
            values[:, j] = np.where(positions < 0, np.nan, positions)
        else:
            values[:, j] = table.numbers(table.found[name])
    return values


def _sort_rows(
    table: Table, metrics: list[str], values: Floats, has_result: Mask, states: list[str]
) -> tuple[dict[int, str], Mask]:
    """Return why some rows are no runs, and which of the others failed.

    A design with empty results counts as failed if later rows have results, and as planned if it
    is at the foot of the table. "NaN" or "crashed" in place of a result is always a failure.
    """
    words = {state: folded(state) for state in set(states)}
    failing = {state for state, word in words.items() if _FAILED.fullmatch(word)}
    waiting = {state for state, word in words.items() if _UNDER_WAY.fullmatch(word)}
    failed = np.array([state in failing for state in states], dtype=bool)
    skipped = {}
    if not has_result.all():
        written = np.array([list(map(bool, table.texts(table.found[n]))) for n in metrics]).any(0)
        last = np.flatnonzero(written | failed).max(initial=-1)
        for row in np.flatnonzero(~has_result & ~failed).tolist():
            if states[row] in waiting or row > last:
                skipped[row] = "no results yet"
    for row, state in enumerate(states):
        if words[state] == "pruned":
            skipped[row] = "stopped early, so its results are not final"
    if values.shape[1]:
        has_design = ~np.isnan(values).all(axis=1)
        for row in range(np.flatnonzero(has_design).max(initial=-1) + 1, len(table)):
            skipped[row] = "below the last design, with no parameter values"
    return skipped, failed


def _check_values(table: Table, problem: Problem, values: Floats, keep: Mask) -> None:
    for column, (name, parameter) in zip(values.T, problem.parameters.items(), strict=True):
        absent = f"gives no value for the parameter {name}. Fill it in or delete the row"
        faults = {absent: np.isnan(column)}
        if isinstance(parameter, Int):
            faults[f"is not a whole number, as {name} must be"] = column != np.round(column)
        if getattr(parameter, "log", False):
            faults[f"is not above zero, as the log scale of {name} needs"] = column <= 0
        for fault, where in faults.items():
            for row in np.flatnonzero(where & keep)[:1]:
                raise table.refusal(row, table.found[name], fault)


def _column_notes(table: Table, problem: Problem) -> list[str]:
    names = [*problem.parameters, *problem.metric_names]
    headers = {name: table.header[table.found[name]] for name in names if name in table.found}
    notes = []
    if read_as := [f"{header!r} as {name}" for name, header in headers.items() if header != name]:
        notes.append(f"Read {', '.join(read_as)}.")
    if absent := [name for name in names if name not in headers]:
        notes.append(
            f"No column for {', '.join(absent)}: these runs inform the search, but cannot be "
            "recommended. Import again with a column mapping to complete them."
        )
    return notes


def _read_others(
    table: Table,
    columns: list[int],
    declared: list[str],
    recorded: Collection[str],
    metrics: dict[str, Floats],
) -> dict[str, list[str]]:
    """Put the numeric columns in `metrics`, where they can become objectives. Return the rest."""
    known = {letters(name): name for name in recorded}
    labels: dict[str, list[str]] = {}
    for column in columns:
        header = table.header[column]
        bare = split_unit(header)[0] or header
        options = [header] * (header in recorded) + [known.get(letters(bare), bare), header]
        taken = {*declared, *metrics, *labels}
        name = next((each for each in options if each not in taken), f"{header} {column + 1}")
        try:
            numbers = table.numbers(column)
        except InputError:
            labels[name] = table.texts(column)
        else:
            if not np.isnan(numbers).all():
                metrics[name] = numbers
    return labels
