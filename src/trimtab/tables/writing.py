"""Writing a table as CSV, TSV or XLSX. Numbers keep every digit, and text stays text."""

import csv
import math
import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.tables.cells import protect
from trimtab.tables.runs import OWN_PREFIX
from trimtab.tables.sheets import read_sheets

Columns = Mapping[str, Sequence[Any]]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FIRST_COLUMNS = (["id", "state", "feasible"], ["answer_id", "expert", "choice"])
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# What XML cannot hold, and underscores that would be mistaken for such an escape (ECMA-376).
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_table(file: str | os.PathLike[str], columns: Columns) -> None:
    """Write columns of numbers, booleans, text and None. The file is replaced in one step."""
    path = Path(file)
    suffix = path.suffix.lower()
    if suffix not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"Cannot export to {path.name}: end the name in .csv, .tsv or .xlsx.")
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(draft, columns)
        else:
            _write_text(draft, columns, _SEPARATORS[suffix])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is whole."""
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def holds_other_data(path: Path) -> bool:
    """Tell whether a file is there that does not start as our exports do."""
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        [sheet] = read_sheets(path)
        firsts = [next(grid.rows())[1] for grid in sheet.grids]
    except (ValueError, StopIteration):  # unreadable, empty, or a workbook with more sheets
        return True
    starts = [[str(cell).removeprefix(OWN_PREFIX) for cell in row[:3]] for row in firsts]
    return not any(start in _FIRST_COLUMNS for start in starts)


def _write_text(path: Path, columns: Columns, separator: str) -> None:
    texts = {cell for cells in columns.values() for cell in cells if isinstance(cell, str)}
    safe = {text: protect(text) for text in texts | columns.keys()}
    # Excel needs the byte-order mark to see UTF-8; other readers are better off without it.
    encoding = "utf-8" if all(map(str.isascii, safe)) else "utf-8-sig"
    cleaned = [
        [safe[cell] if isinstance(cell, str) else cell if cell == cell else None for cell in cells]
        for cells in columns.values()
    ]
    with path.open("w", encoding=encoding, errors="replace", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(safe[name] for name in columns)
        writer.writerows(zip(*cleaned, strict=True))


def _write_workbook(path: Path, columns: Columns) -> None:
    """Write the few parts that a workbook needs. The usual libraries round to 16 digits."""

    def link(kind: str, target: str) -> str:
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="r1" '
            f'Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_SHEET_TYPE}.sheet.main+xml"/>'
            '<Override PartName="/xl/worksheets/sheet1.xml" '
            f'ContentType="{_SHEET_TYPE}.worksheet+xml"/></Types>'
        ),
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_SCHEMAS}/spreadsheetml/2006/main" '
            f'xmlns:r="{_SCHEMAS}/officeDocument/2006/relationships"><sheets>'
            '<sheet name="trimtab" sheetId="1" r:id="r1"/></sheets></workbook>'
        ),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, _XML + content)
        with archive.open("xl/worksheets/sheet1.xml", "w") as stream:
            for piece in _worksheet(columns):
                stream.write(piece.encode(errors="replace"))


def _worksheet(columns: Columns) -> Iterator[str]:
    yield (
        f'{_XML}<worksheet xmlns="{_SCHEMAS}/spreadsheetml/2006/main"><sheetViews>'
        '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/>'
        '</sheetView></sheetViews><sheetFormatPr defaultColWidth="14" defaultRowHeight="15"/>'
        "<sheetData>"
    )
    names = [_column_name(index) for index in range(len(columns))]
    for number, row in enumerate([tuple(columns), *zip(*columns.values(), strict=True)], 1):
        cells = [_cell(f"{name}{number}", cell) for name, cell in zip(names, row, strict=True)]
        yield f'<row r="{number}">{"".join(cells)}</row>'
    yield "</sheetData></worksheet>"


def _column_name(index: int) -> str:
    return (_column_name(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _cell(place: str, value: Any) -> str:
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float):
        return f'<c r="{place}"><v>{value}</v></c>' if math.isfinite(value) else ""
    if value is None or value == "":
        return ""
    text = str(value)[:32767]  # the most that Excel allows in a cell
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
