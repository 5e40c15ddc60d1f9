"""A table with its columns matched to the quantities that the caller wants."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import TypedDict

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import InputError, suggestion
from trimtab.tables.body import read_body
from trimtab.tables.cells import Cell, folded, text_of, unprotect
from trimtab.tables.headers import Field, Header, Matcher
from trimtab.tables.numbers import Marks, NumberReader, Unreadable
from trimtab.tables.sheets import Sheet, read_sheets
from trimtab.tables.units import split_unit, units_clash

File = str | PathLike[str]
_HOW_TO_MAP = 'with --column "FILE\'S NAME=name" (columns= in Python)'


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read_tables`, for the calls that pass them on."""

    columns: Mapping[str, str] | None
    sheet: str | Sequence[str] | None
    decimal: str | None
    encoding: str | None


class Table:
    """The data rows of one sheet. Columns are addressed by their position in `header`."""

    def __init__(
        self, path: Path, sheet: Sheet, header: Header, fields: Sequence[Field], decimal: str | None
    ) -> None:
        self.sheet = sheet.name
        self.source = _source(path, sheet)
        self.header = header.names
        self.found = {name: columns[0] for name, columns in header.found.items()}
        self._fields = {self.found[each.name]: each for each in fields if each.name in self.found}
        self._separator, self._decimal = header.grid.separator, decimal
        body = read_body(self.source, header, self._fields)
        self.lines, self.skipped = body.lines, body.skipped
        self._columns: list[Sequence[Cell]] = list(zip(*body.rows, strict=False))
        self._columns = self._columns or [()] * len(self.header)
        self._units = {i: split_unit(name)[1] for i, name in enumerate(self.header)} | body.units
        self._marks = Marks([self._columns[i] for i, each in self._fields.items() if each.numeric])
        self._check_columns(header)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def others(self) -> list[int]:
        """The named columns that match no field."""
        return [i for i, name in enumerate(self.header) if name and i not in self._fields]

    def _check_columns(self, header: Header) -> None:
        for index, field in self._fields.items():
            rivals = header.found[field.name]
            if not field.optional and any(
                self._columns[i] != self._columns[index] for i in rivals[1:]
            ):
                listed = " and ".join(f"{self.header[i]!r} (column {i + 1})" for i in rivals)
                raise InputError(
                    f"{self.source}: {listed} could each be {field.name!r}. "
                    f"Rename one, or pick one {_HOW_TO_MAP}."
                )
            unit = self._units[index]
            if units_clash(unit, field.unit) and field.name not in header.mapped:
                raise InputError(
                    f"{self.source}: column {self.header[index]!r} is in {unit!r}, but the study "
                    f"has {field.name} in {field.unit!r}. Convert the column or, if the two are "
                    f'the same, say so with --column "{self.header[index]}={field.name}" '
                    "(columns= in Python)."
                )

    def unit(self, column: int) -> str | None:
        """Return the unit that the file gives a column."""
        return self._units[column] or None

    def refusal(self, row: int, column: int, problem: str) -> InputError:
        """Return the error for one cell. `problem` continues a sentence that starts with it."""
        cell = text_of(self._columns[column][row])
        shown = repr(cell if len(cell) < 60 else cell[:57] + "...") if cell else "the empty cell"
        return InputError(
            f"{self.source}, {'row' if self.sheet else 'line'} {self.lines[row]}, "
            f"column {self.header[column]!r}: {shown} {problem.removesuffix('.')}"
            f"{'' if problem.endswith('?') else '.'}"
        )

    def texts(self, column: int) -> list[str]:
        """Return a column as text."""
        texts = map(text_of, self._columns[column])
        return list(map(unprotect, texts) if self._separator else texts)

    def text_field(self, name: str) -> list[str]:
        """Return a field as text, which is empty if the file lacks the column."""
        return self.texts(self.found[name]) if name in self.found else [""] * len(self)

    def _reader(self, column: int) -> NumberReader:
        field = self._fields.get(column)
        return NumberReader(
            self._columns[column],
            self._marks,
            decimal=self._decimal,
            usual=None if self._separator == ";" else ".",
            unit=(field and field.unit) or self.unit(column),
        )

    def numbers(self, column: int) -> Floats:
        """Return a column as numbers, with NaN where it has no value."""
        read = self._reader(column)
        if (plain := read.at_once()) is not None:
            return plain
        numbers: list[float] = []
        try:
            for cell in self._columns[column]:
                numbers.append(read(cell))
        except Unreadable as problem:
            raise self.refusal(len(numbers), column, str(problem)) from None
        return np.array(numbers, dtype=float)

    def choices(self, column: int) -> Ints:
        """Return the position of each cell among its field's choices, or -1 if it is empty."""
        field, texts = self._fields[column], self.texts(column)
        choices = list(field.choices or ())
        read = self._reader(column)
        position = {text: _position(text, choices, read) for text in dict.fromkeys(texts)}
        for text, at in position.items():
            if at < 0 and text:
                problem = f"is not a choice of {field.name}. {suggestion(text, choices)}"
                raise self.refusal(texts.index(text), column, problem)
        return np.array([position[text] for text in texts], dtype=int)


def _position(text: str, choices: list[object], read: NumberReader) -> int:
    """Find a label as it is, then in any case, then as a number: 2024.0 is "2024"."""

    def number(label: str) -> object:
        try:
            return read(label)
        except Unreadable:
            return object()

    forms: tuple[Callable[[str], object], ...] = (str.strip, folded, number)
    for form in forms:
        wanted = form(text)
        matches = [at for at, choice in enumerate(choices) if form(str(choice)) == wanted]
        if len(matches) == 1:
            return matches[0]
    return -1


def read_tables(
    file: File,
    fields: Sequence[Field],
    needed: Sequence[Sequence[str]],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> tuple[list[Table], list[str]]:
    """Return the tables to read, and a note on each sheet that is left out.

    A sheet must have one field of each group in `needed`. `sheet` holds names or patterns such as
    "*_device"; without it, exactly one visible sheet must have the columns.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    path, matcher = Path(file), Matcher(fields, columns)
    wishes = [] if sheet is None else [sheet] if isinstance(sheet, str) else list(sheet)
    sheets = _selected(path, read_sheets(path, encoding), wishes)
    usable, unusable = [], []
    for each in sheets:
        header = matcher.find_header(each)
        lacking = [g for g in needed if not header or not header.found.keys() & set(g)]
        if header and not lacking:
            usable.append((each, header))
        else:
            unusable.append((each, header, lacking))
    asked_for = [each for each in unusable if each[0].name in wishes]
    if asked_for or not usable:
        raise _lacks_columns(path, *min(asked_for or unusable, key=lambda each: len(each[2])))
    notes = [
        f"Sheet {each.name!r} was left out: it has no column for {_listed(lacking)}."
        for each, _, lacking in unusable
    ]
    if not wishes and any(not each.hidden for each, _ in usable):
        notes += [
            f"Sheet {each.name!r} was left out: it is hidden." for each, _ in usable if each.hidden
        ]
        usable = [(each, header) for each, header in usable if not each.hidden]
    if not wishes and len(usable) > 1:
        names = ", ".join(repr(each.name) for each, _ in usable)
        raise InputError(
            f"{path.name} has {len(usable)} sheets with these columns: {names}. Name the ones to "
            "read with --sheet NAME, or take them all with --sheet '*' (sheet= in Python)."
        )
    _check_mapping(path, matcher, [header for _, header in usable])
    return [Table(path, each, header, fields, decimal) for each, header in usable], notes


def _selected(path: Path, sheets: list[Sheet], wishes: list[str]) -> list[Sheet]:
    if not sheets:
        raise InputError(f"{path.name} has no worksheets.")
    if not wishes:
        return sheets
    if sheets[0].name is None:
        raise InputError(f"{path.name} is a text file, so it has no sheet {wishes[0]!r}.")
    names, wanted = [str(each.name) for each in sheets], set()
    for wish in map(str, wishes):
        matches = [name for name in names if folded(name) == folded(wish)]
        matches = matches or [name for name in names if fnmatchcase(folded(name), folded(wish))]
        if not matches:
            raise InputError(f"{path.name} has no sheet {wish!r}. {suggestion(wish, names)}")
        wanted.update(matches)
    return [each for each in sheets if each.name in wanted]


def _check_mapping(path: Path, matcher: Matcher, headers: list[Header]) -> None:
    """A mapping that found no column is a typing error, and would lose that column's values."""
    for theirs, ours in matcher.renamed.items():
        if not any(ours in header.mapped for header in headers):
            names = [name for header in headers for name in header.names if name]
            raise InputError(f"{path.name} has no column {theirs!r}. {suggestion(theirs, names)}")


def _lacks_columns(
    path: Path, sheet: Sheet, header: Header | None, lacking: list[Sequence[str]]
) -> InputError:
    start = f"{_source(path, sheet)} has no column for {_listed(lacking)}."
    if header is None:
        return InputError(f"{start} It needs a row that names the columns.")
    names = [name[:60] for name in header.names if name]
    shown = ", ".join(map(repr, names[:40])) + ", ..." * (len(names) > 40)
    garbled = "" if shown.isascii() else " If they look garbled, name the file's --encoding."
    return InputError(
        f"{start} The names in line {header.line} are {shown}. Map them {_HOW_TO_MAP}.{garbled}"
    )


def _listed(groups: list[Sequence[str]]) -> str:
    return ", nor for ".join(" or ".join(map(repr, group)) for group in groups)


def _source(path: Path, sheet: Sheet) -> str:
    return path.name if sheet.name is None else f"{path.name}, sheet {sheet.name!r}"
