"""Numbers as people and spreadsheets write them. What could mean two things is refused."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.tables.cells import Cell, text_of
from trimtab.tables.units import same_unit

_OTHER = {".": ",", ",": "."}
_TWO_WAYS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234: about one, or about a thousand?
_AMBIGUOUS = re.compile(_TWO_WAYS)
_DIGITS = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
_PLAIN = re.compile(rf"(?!{_TWO_WAYS}$){_DIGITS}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_FORTRAN = re.compile(r"(?<=[\d.])[dD](?=[+-]?\d+$)")
_WITH_UNIT = re.compile(r"([+-]?)([$€£¥]?) ?([\d.,' ]*\d(?:[eE][+-]?\d+)?) ?(.*)")
_NEGATIVE = re.compile(r"\((\d.*)\)|(\d[\d.,]*)-")
_NO_VALUE = re.compile(
    r"[-–—?.]*|[+-]?(nan|inf|infinity|∞)|n/?a|n\.a\.|n\.?d\.?|<na>|null|none|missing|tbd"
    r"|fail(ed|ure)?|crash(ed)?|error|diverged|timeout|timed out"
    r"|#(n/a|[\w/¡¿]+[!?]|nv|n/b|n/d)|err:\d+",
    re.IGNORECASE,
)
_BOOLEANS = {"true": 1.0, "false": 0.0}
_DECIMAL = {
    mark: re.compile(
        rf"(?<![\d.,])(?!{_TWO_WAYS}(?![\deE.,]))"
        rf"(?:\d+|\d{{1,3}}(?:[{other}]\d{{3}})+)[{mark}]\d+(?![\d.,])"
    )
    for mark, other in _OTHER.items()
}
_THREE_DECIMALS = {mark: re.compile(rf"[{mark}]\d{{3}}(?![\deE])") for mark in _OTHER}
_THOUSANDS = {
    mark: re.compile(rf"\d[{mark}]\d{{3}}(?:[{mark}]\d{{3}}|[{other}]\d)")
    for mark, other in _OTHER.items()
}


class Unreadable(ValueError):
    """A cell holds no number that we can be sure of. The message continues "'text' ..."."""


def _text_cells(cells: Sequence[Any]) -> str:
    try:
        return "\n".join(cells)
    except TypeError:  # a workbook's, which also holds numbers
        return "\n".join([cell for cell in cells if isinstance(cell, str)])


class Marks:
    """What some columns show about their decimal and thousands marks, worked out on demand."""

    def __init__(self, columns: Sequence[Sequence[Cell]]) -> None:
        self._columns = columns

    @cached_property
    def text(self) -> str:
        return "\n".join(map(_text_cells, self._columns))

    @cached_property
    def decimal(self) -> set[str]:
        return {m for m in _OTHER if m in self.text and _DECIMAL[m].search(self.text)}

    @cached_property
    def thousands(self) -> set[str]:
        return {m for m in _OTHER if m in self.text and _THOUSANDS[m].search(self.text)}


class NumberReader:
    """Reads the cells of one column. A cell that says "no value", or is infinite, gives NaN.

    `decimal` is the user's word on the decimal mark, `table` the evidence of all numeric columns,
    and `usual` the mark that this kind of file has when nothing speaks against it.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        table: Marks,
        *,
        decimal: str | None = None,
        usual: str | None = None,
        unit: str | None = None,
    ) -> None:
        self._cells, self._column, self._table = cells, Marks([cells]), table
        self._decimal, self._usual, self._unit = decimal, usual, unit
        self._is_decimal: dict[str, bool] = {}

    def at_once(self) -> Floats | None:
        """Return the whole column if it holds only plain numbers."""
        cells: Sequence[Any] = self._cells
        text = self._column.text
        mark = "," if "," in text else "."
        try:
            if "_" in text or _OTHER[mark] in text:
                return None
            if _THREE_DECIMALS[mark].search(text) and not self._means_decimal("", mark):
                return None
            if mark == ",":
                cells = [str(cell).replace(",", ".") for cell in cells]
            numbers = np.fromiter(map(float, cells), np.float64, len(cells))
        except (ValueError, TypeError):
            return None
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def __call__(self, cell: Cell) -> float:
        if isinstance(cell, str):
            if _PLAIN.fullmatch(cell):
                number = float(cell.replace(",", "."))
            elif _AMBIGUOUS.fullmatch(cell):
                number = self._either_way(cell)
            else:
                number = self._typed(unicodedata.normalize("NFKC", text_of(cell)))
        elif isinstance(cell, int | float):
            number = float(cell)
        else:
            raise Unreadable("is a date or time; the spreadsheet may have converted a number")
        return number if math.isfinite(number) else math.nan

    def _typed(self, text: str) -> float:
        if _NO_VALUE.fullmatch(text):
            return math.nan
        if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        text = _FORTRAN.sub("e", text.removeprefix("'").replace("−", "-").replace("–", "-"))
        if negative := _NEGATIVE.fullmatch(text):
            text = "-" + (negative[1] or negative[2])
        if (number := self._bare(text)) is not None:
            return number
        if parts := _WITH_UNIT.fullmatch(text):
            sign, currency, digits, suffix = parts.groups()
            unit, number = currency + suffix, self._bare(sign + digits)
            if number is not None and unit and self._unit and same_unit(unit, self._unit):
                return number
            if number is not None and unit:
                expected = f"is {self._unit!r}" if self._unit else "is not declared"
                raise Unreadable(f"is not a plain number, and the column's unit {expected}")
        raise Unreadable("is not a number")

    def _bare(self, text: str) -> float | None:
        if _PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if _AMBIGUOUS.fullmatch(text):
            return self._either_way(text)
        if grouped := _GROUPED.fullmatch(text):
            return float(text.replace(grouped[1], "").replace(",", "."))
        return None

    def _either_way(self, text: str) -> float:
        mark = text[-4]
        if mark not in self._is_decimal:
            self._is_decimal[mark] = self._means_decimal(text, mark)
        return float(text.replace(mark, "." if self._is_decimal[mark] else ""))

    def _means_decimal(self, text: str, mark: str) -> bool:
        """Tell whether a mark before three digits is a decimal mark, or else refuse `text`."""
        if self._decimal:
            return mark == self._decimal
        column = self._column
        if column.decimal == {mark}:
            return True
        if mark in column.thousands and mark not in column.decimal:
            return False
        if self._table.decimal == {mark} or (not self._table.decimal and mark == self._usual):
            return True
        raise Unreadable(
            f"could mean {text.replace(mark, '.')} or {text.replace(mark, '')}. Name the "
            "decimal mark: --decimal . or --decimal , (decimal= in Python)"
        )
