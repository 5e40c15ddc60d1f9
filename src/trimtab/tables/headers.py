"""Finding the header row, and which of its columns holds which quantity."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from trimtab.errors import InputError, suggestion
from trimtab.tables.cells import Row, letters, text_of, unprotect
from trimtab.tables.sheets import WHITESPACE, BrokenText, Grid, Sheet
from trimtab.tables.units import split_unit

SEARCHED_ROWS = 500
_EXPORT_PREFIX = re.compile(r"^(params|values|user_attrs)_", re.IGNORECASE)  # Optuna's tables
_NUMBER = re.compile(r"[\d\s.,;|eE+-]*")


@dataclass(frozen=True)
class Field:
    """A column to look for.

    `choices` lists the labels of a categorical one. An `optional` field is bookkeeping: it is
    read as text and plays no part in finding the header.
    """

    name: str
    unit: str | None = None
    choices: Sequence[object] | None = None
    aliases: Sequence[str] = ()
    optional: bool = False

    @property
    def numeric(self) -> bool:
        return self.choices is None and not self.optional


@dataclass(frozen=True)
class Header:
    """The row that names the columns. `found` gives the columns that could be each field."""

    grid: Grid
    line: int
    names: list[str]
    found: dict[str, list[int]]
    mapped: set[str]


class Matcher:
    """Matches header cells to fields. `columns` maps the file's names to the fields' names."""

    def __init__(self, fields: Sequence[Field], columns: Mapping[str, str] | None = None) -> None:
        self.fields = fields
        known = [field.name for field in fields]
        self.renamed: dict[str, str] = {}
        for theirs, ours in (columns or {}).items():
            if ours not in known and theirs in known:
                theirs, ours = ours, theirs
            if ours not in known:
                raise InputError(
                    f"Column {theirs!r} is mapped to {ours!r}, which the study does not have. "
                    + suggestion(ours, known)
                )
            self.renamed[str(theirs)] = ours
        mapped = list(self.renamed.items())
        own = [(f.name, f.name) for f in fields]
        spelt = [
            *own,
            *((alias, f.name) for f in fields for alias in f.aliases),
            *((f"{f.name} {f.unit}", f.name) for f in fields if f.unit),
        ]
        # Surest first: (made by the user, which form of the header cell, its spellings).
        self._rounds = [
            (True, 0, _lookup(mapped, exact=True)),
            *((True, form, _lookup(mapped)) for form in (1, 2)),
            (False, 0, _lookup(own, exact=True)),
            *((False, form, _lookup(spelt)) for form in (1, 2, 3)),
        ]

    def match(self, names: Sequence[str]) -> tuple[dict[str, list[int]], set[str]]:
        """Return the columns of each field that has any, and the fields that the user mapped."""
        free = {i: _forms(name) for i, name in enumerate(names) if name}
        found: dict[str, list[int]] = {}
        mapped: set[str] = set()
        for by_user, form, lookup in self._rounds:
            hits: dict[str, list[int]] = {}
            for index, forms in list(free.items()):
                owners = [name for name in lookup.get(forms[form], ()) if name not in found]
                if len(owners) == 1:
                    hits.setdefault(owners[0], []).append(index)
                    del free[index]
            found |= hits
            if by_user:
                mapped |= hits.keys()
        return found, mapped

    def find_header(self, sheet: Sheet) -> Header | None:
        """Return the row, and with it the separator, that names most fields.

        Ties go to the row that the rows below it fit best, so a title does not win.
        """
        main = {field.name for field in self.fields if not field.optional}
        best, best_score = None, (-1, 0.0, False, 0)
        for grid in sheet.grids:
            rows = _first_rows(grid)
            for at, (line, row) in enumerate(rows):
                if all(not isinstance(c, str) or _NUMBER.fullmatch(c) for c in row):
                    continue
                names = _names(row, grid)
                found, mapped = self.match(names)
                named = len(main & found.keys())
                below = [len(cells) == len(names) for _, cells in rows[at + 1 : at + 9]]
                fit = sum(below) / max(len(below), 1) if len(names) > 1 or named else 0.0
                spaced = grid.separator == WHITESPACE
                score = (named, fit, not spaced, 0 if named else sum(map(bool, names)))
                if score > best_score:
                    best, best_score = Header(grid, line, names, found, mapped), score
                if named == len(main) and fit > 0.5:
                    break
        return best


def _lookup(pairs: Sequence[tuple[str, str]], exact: bool = False) -> dict[str, set[str]]:
    lookup: dict[str, set[str]] = {}
    for spelling, name in pairs:
        lookup.setdefault(spelling if exact else letters(spelling), set()).add(name)
    return lookup


def _forms(name: str) -> tuple[str, str, str, str]:
    """Return a header cell as it is, loosely, without its unit, and without a tool's prefix."""
    bare = split_unit(name)[0]
    return name, letters(name), letters(bare), letters(_EXPORT_PREFIX.sub("", bare))


def _names(row: Row, grid: Grid) -> list[str]:
    names = [text_of(cell) for cell in row]
    if grid.separator == WHITESPACE and names[0] in ("#", "%", "!", "//"):
        del names[0]
    return [unprotect(name) for name in names] if grid.separator else names


def _first_rows(grid: Grid) -> list[tuple[int, Row]]:
    rows = []
    try:
        for line, row in islice(grid.rows(), SEARCHED_ROWS):
            if any(cell != "" for cell in row):
                rows.append((line, row))
    except BrokenText:
        pass  # raised again when the rows are read, if this grid is the one
    return rows
