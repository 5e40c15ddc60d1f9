"""From a file to rows of cells. Nothing here knows what the columns mean."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.tables.cells import Cell, Row

MAX_BYTES = 200_000_000
WHITESPACE = " "
_SEPARATORS = (",", ";", "\t", "|", WHITESPACE)
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORD = re.compile(r'"((?:[^"]|"")*)"|(\S+(?:\s+(?:\[[^\]]*\]|\([^)\d][^)]*\)))?)')

Lines = Iterator[tuple[int, Row]]


@dataclass(frozen=True)
class Grid:
    """One way to see a sheet as cells. `rows()` yields each row with its line number."""

    rows: Callable[[], Lines]
    separator: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A worksheet, or a whole text file. Text has a grid for each separator that it may use."""

    name: str | None
    grids: list[Grid]
    hidden: bool = False


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    """Return the sheets of a file. Its content, not its suffix, tells a workbook from text."""
    try:
        _check_size(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _worksheets(path, data)
    text = _decode(data, encoding)
    if not text or text.isspace():
        raise InputError(f"{path.name} is empty.")
    utf8 = text.encode()  # can be read many times over without a copy, unlike a StringIO
    grids = [
        Grid(partial(_text_rows, path, utf8, separator), separator)
        for separator in _SEPARATORS
        if separator in text or separator in (",", WHITESPACE)
    ]
    return [Sheet(None, grids)]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path.name} holds {size / 1e6:,.0f} MB unpacked; the limit is "
            f"{MAX_BYTES / 1e6:.0f} MB. Split it, or leave out the columns that the study ignores."
        )


def _decode(data: bytes, encoding: str | None) -> str:
    import chardetng_py
    import webencodings

    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"The file cannot be read as {encoding!r}: {error}.") from None
    # The two libraries spell the name of the Thai code page differently.
    label = chardetng_py.detect(data, allow_utf8=True).replace("cp874", "windows-874")
    return str(webencodings.decode(data, label)[0])


def _text_rows(path: Path, utf8: bytes, separator: str) -> Lines:
    lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    if separator == WHITESPACE:
        yield from enumerate(map(_words, lines), 1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _swallows_rows(row, separator):
                raise csv.Error("a quotation mark is not closed")
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise BrokenText(f"{path.name}, line {line}: {error}.") from None


class BrokenText(InputError):
    """Text cannot be split at a separator. That matters only if it is the right separator."""


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Tell a stray quotation mark, which runs on through rows of numbers, from a long note."""
    numbers = re.compile(rf"[\r\n][^\r\n]*\d *{re.escape(separator)} *-?\d")
    return any(numbers.search(cell) for cell in row)


def _words(line: str) -> Row:
    """Split at whitespace, keeping quoted text together and "mass [kg]" in one piece."""
    if any(mark in line for mark in '"[('):
        return [quoted.replace('""', '"') or word for quoted, word in _WORD.findall(line)]
    return line.split()


def _worksheets(path: Path, data: bytes) -> list[Sheet]:
    import python_calamine as calamine

    try:
        if data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from None
    return [
        Sheet(
            each.name,
            [Grid(_Worksheet(path, book, each.name).rows)],
            hidden=each.visible != calamine.SheetVisibleEnum.Visible,
        )
        for each in book.sheets_metadata
        if each.typ == calamine.SheetTypeEnum.WorkSheet
    ]


class _Worksheet:
    """Loads its cells once, and only if they are wanted."""

    def __init__(self, path: Path, book: Any, name: str) -> None:
        self._path, self._book, self._name = path, book, name
        self._rows: list[list[Cell]] | None = None

    def rows(self) -> Lines:
        if self._rows is None:
            self._rows = self._load()
        return enumerate(self._rows, 1)

    def _load(self) -> list[list[Cell]]:
        import python_calamine as calamine

        try:
            try:
                sheet = self._book.get_sheet_by_name(self._name, load_merged_cells=True)
            except calamine.MergedCellsNotSupported:  # OpenDocument
                sheet = self._book.get_sheet_by_name(self._name, load_merged_cells=False)
                merged: list[Any] = []
            else:
                merged = sheet.merged_cell_ranges or []
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        except calamine.CalamineError as error:
            raise InputError(
                f"{self._path.name}, sheet {self._name!r} cannot be read: {error}."
            ) from None
        for row in rows:
            if calamine.CellError in map(type, row):
                row[:] = [c.value if isinstance(c, calamine.CellError) else c for c in row]
        # A cell merged downwards, as over the repeats of one design, holds for each of its rows.
        for (top, left), (bottom, _) in merged:
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row):
                    row[left] = rows[top][left]
        return list(rows)
