"""Recognising the rows of a file that a study already has, so that none is imported twice.

Rows are known by their content, not by their place, so the file may grow, be sorted or be renamed.
Each run stands for one row only: a design that is twice in the file is twice in the study.
"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.problem.rows import Origin, State
from trimtab.problem.runs import Runs


def pair_off(known: Iterable[tuple[int, Hashable]], new: Iterable[Hashable]) -> Ints:
    """Return for each new key the id of an equal known one, each id at most once, or -1."""
    waiting: dict[Hashable, list[int]] = {}
    for id_, key in reversed(list(known)):  # so that `pop` gives the oldest
        waiting.setdefault(key, []).append(id_)
    return np.array([waiting[key].pop() if waiting.get(key) else -1 for key in new], dtype=int)


def rounded_from(written: Floats, exact: Floats) -> bool:
    """Tell whether numbers are others with fewer digits, as a spreadsheet saves them.

    >>> rounded_from(np.array([1.1e-5, 0.3333]), np.array([1.1004e-5, 1 / 3]))
    True
    """
    for short, long in zip(written.tolist(), exact.tolist(), strict=True):
        if short != long and (short == short or long == long):
            digits = len(repr(abs(short)).partition("e")[0].replace(".", "").strip("0"))
            if float(f"{long:.{max(digits, 3)}g}") != short:
                return False
    return True


def match_runs(
    runs: Runs, values: Floats, results: Floats, failed: Mask, ids: Sequence[str]
) -> Ints:
    """Return the run that each row is, or -1. `results` follows `problem.metric_names`."""
    if not len(runs) or not len(values):
        return np.full(len(values), -1)
    had = np.column_stack([runs.metric(name) for name in runs.problem.metric_names])
    had[np.isinf(had)] = np.nan
    old = np.column_stack([runs.values, had, np.isnan(runs.outcomes).all(axis=1)])
    new = np.column_stack([values, results, failed])
    free = runs.is_in(State.FINISHED) | runs.is_in(State.FAILED)
    match = pair_off(zip(np.flatnonzero(free).tolist(), _keys(old[free]), strict=True), _keys(new))
    free[match[match >= 0]] = False

    # An export that a spreadsheet has saved again has lost digits, but kept its ids.
    for row in np.flatnonzero(match < 0).tolist():
        id_ = int(ids[row]) if ids[row].isdecimal() else len(runs)
        if id_ < len(runs) and free[id_] and rounded_from(new[row], old[id_]):
            match[row], free[id_] = id_, False
    if values.shape[1]:
        _match_partial(runs, had, values, np.where(failed[:, None], np.nan, results), match, free)
        _match_unseen(runs, had, values, results, match, free)
        _match_asked(runs, values, match)
    return match


def _keys(rows: Floats) -> list[bytes]:
    rows = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows + 0.0))  # one NaN, one zero
    return list(rows.view(f"V{rows.shape[1] * 8}").ravel().tolist())


def _match_partial(
    runs: Runs, had: Floats, values: Floats, results: Floats, match: Ints, free: Mask
) -> None:
    """Pair a row with a run of its design, where one has some of the other's results, or none."""
    rows = np.flatnonzero((match < 0) & ~np.isnan(results).all(axis=1))
    empty = (runs.origin == Origin.ADDED) & np.isnan(had).all(axis=1)
    ids = np.flatnonzero(free & (runs.is_in(State.FINISHED) | empty))
    if not len(rows) or not (np.isnan(had[ids]).any() or np.isnan(results[rows]).any()):
        return
    by_result: dict[Hashable, list[int]] = {}
    for id_, design in zip(ids.tolist(), _keys(runs.values[ids]), strict=True):
        for result in _present(had[id_]) or [None]:
            by_result.setdefault((design, result), []).append(id_)
    for row, design in zip(rows.tolist(), _keys(values[rows]), strict=True):
        present = _present(results[row])
        for id_ in (
            i for key in [*sorted(present), None] for i in by_result.get((design, key), ())
        ):
            if free[id_] and (present <= _present(had[id_]) or present >= _present(had[id_])):
                match[row], free[id_] = id_, False
                break


def _present(results: Floats) -> set[tuple[int, float]]:
    return {(j, value) for j, value in enumerate(results.tolist()) if value == value}


def _match_unseen(
    runs: Runs, had: Floats, values: Floats, results: Floats, match: Ints, free: Mask
) -> None:
    """Pair an empty row with a run of its design whose results are all in columns not read.

    Without the column mapping of an earlier import, such a row would pass for a new failure.
    """
    seen = ~np.isnan(results).all(axis=0)
    rows = np.flatnonzero((match < 0) & np.isnan(results).all(axis=1))
    if len(rows) and seen.any():
        ids = np.flatnonzero(free & runs.is_in(State.FINISHED) & np.isnan(had[:, seen]).all(axis=1))
        known = zip(ids.tolist(), _keys(runs.values[ids]), strict=True)
        match[rows] = pair_off(known, _keys(values[rows]))


def _match_asked(runs: Runs, values: Floats, match: Ints) -> None:
    """Pair a row with a design that was handed out and still waits for its result."""
    for id_ in np.flatnonzero(runs.is_in(State.RUNNING) & (runs.origin == Origin.ASKED)):
        near = (match < 0) & np.isclose(values, runs.values[id_], rtol=0.01, atol=0).all(axis=1)
        for row in np.flatnonzero(near):
            if rounded_from(values[row], runs.values[id_]):
                match[row] = id_
                break
