"""Writing a table as XLSX."""

import io
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.tables.cells import float_texts

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# What XML cannot hold, and underscores that would be mistaken for such an escape (ECMA-376).
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, columns: Mapping[str, Floats]) -> None:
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
        stream = archive.open("xl/worksheets/sheet1.xml", "w")
        with io.TextIOWrapper(stream, "utf-8", "replace", newline="") as text:
            text.writelines(_worksheet(columns))


def _worksheet(columns: Mapping[str, Floats]) -> Iterator[str]:
    yield (
        f'{_XML}<worksheet xmlns="{_SCHEMAS}/spreadsheetml/2006/main"><sheetViews>'
        '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/>'
        '</sheetView></sheetViews><sheetFormatPr defaultColWidth="14" defaultRowHeight="15"/>'
        "<sheetData>"
    )
    names = [_column_name(index) for index in range(len(columns))]
    header = [_cell(f"{name}1", title) for name, title in zip(names, columns, strict=True)]
    yield f'<row r="1">{"".join(header)}</row>'
    for number, row in enumerate(zip(*map(_cells, names, columns.values()), strict=True), 2):
        yield f'<row r="{number}">{"".join(row)}</row>'
    yield "</sheetData></worksheet>"


def _cells(name: str, column: Floats) -> Iterator[str]:
    """Return the cells of a column, from the second row down."""
    if column.dtype.kind == "f":
        texts = enumerate(float_texts(np.where(np.isinf(column), np.nan, column)), 2)
        return (text and f'<c r="{name}{row}"><v>{text}</v></c>' for row, text in texts)
    return (_cell(f"{name}{row}", value) for row, value in enumerate(column.tolist(), 2))


def _column_name(index: int) -> str:
    return (_column_name(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _cell(place: str, value: Any) -> str:
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float):
        return f'<c r="{place}"><v>{value}</v></c>' if math.isfinite(value) else ""
    if value is None or value == "":
        return ""
    text = escape(str(value)[:32767], quote=False)  # the most that Excel allows in a cell
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
