"""The rows under a header: which are data, and which are units, notes or totals."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from trimtab.errors import InputError
from trimtab.tables.cells import Cell, Row, folded, letters, text_of, unprotect
from trimtab.tables.headers import Field, Header
from trimtab.tables.sheets import WHITESPACE
from trimtab.tables.units import is_common_unit, same_unit, split_unit, units_clash

_STARTS_A_NUMBER = re.compile(r"(?:[^\w#]*\d(?!/))|\s*(?:true|false)\s*$", re.IGNORECASE)
_SUMMARY = re.compile(
    r"((grand |sub-? ?)?totals?|summe|gesamt|合計|合计|总计|합계|итого)"
    r"|sum|average|avg|mean|median|min(imum)?|max(imum)?|count|std\.? ?(dev)?|stdev"
    r"|mittelwert|平均",
    re.IGNORECASE,
)


@dataclass
class Body:
    """Data rows, all as wide as the header, and the reason why each other row was left out."""

    lines: list[int] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)


def read_body(source: str, header: Header, fields: Mapping[int, Field]) -> Body:
    """Sort the rows of a sheet. `fields` gives the field in each matched column."""
    body = Body()
    numeric = [index for index, each in fields.items() if each.numeric]
    labels = {
        index: {folded(str(choice)) for choice in each.choices}
        for index, each in fields.items()
        if each.choices is not None
    }
    width = len(header.names)
    widths: list[int] = []
    summaries: dict[int, tuple[int, bool]] = {}
    for line, cells in header.grid.rows():
        if line == header.line:
            continue
        # A tuple of text, unlike a list, is not searched again and again by the garbage collector.
        row = tuple(cells) + ("",) * (width - len(cells))
        start = _first_filled(row)
        if start is None:
            body.skipped.append((line, "blank"))
        elif line < header.line:
            body.skipped.append((line, "above the header"))
        elif _is_comment(row[0], 0 in numeric, body.rows):
            body.skipped.append((line, "a comment"))
        elif _holds_data(row, numeric, labels) and not _is_a_note(row, start, len(fields)):
            word = isinstance(cell := row[start], str) and _SUMMARY.fullmatch(cell.strip(" :"))
            if word and folded(word[0]) not in labels.get(start, ()):
                summaries[len(body.rows)] = start, bool(word[1])
            body.lines.append(line)
            body.rows.append(row)
            widths.append(len(cells))
        elif not body.rows and (units := _units(row, fields)):
            body.units |= units
            body.skipped.append((line, "units"))
        elif _heads_another_table(row, header, list(fields)):
            raise InputError(
                f"{source}, line {line} starts a second table with other columns or units. "
                "Put each table in a file or sheet of its own."
            )
        else:
            body.skipped.append((line, "labels or notes, with no numbers"))
    _check_widths(source, header, body, _drop_summaries(body, widths, summaries))
    return body


def _first_filled(row: Row) -> int | None:
    for index, cell in enumerate(row):
        if not isinstance(cell, str) or text_of(cell):
            return index
    return None


def _is_comment(cell: Cell, numeric: bool, above: list[Row]) -> bool:
    """A comment is "# note", or "#12.5" in place of a number. Elsewhere "#3" may be a name."""
    if not isinstance(cell, str) or not cell.startswith(("#", "//", "% ")):
        return False
    should_be_number = numeric or any(_holds_data(row, [0], {}) for row in above[-1:])
    return " " in cell[:3] or len(cell) == 1 or (should_be_number and not cell[1].isalpha())


def _holds_data(row: Row, numeric: list[int], labels: Mapping[int, set[str]]) -> bool:
    for index in numeric:
        cell = row[index]
        if not isinstance(cell, str) or _STARTS_A_NUMBER.match(cell):
            return True
    return any(folded(unprotect(text_of(row[i]))) in known for i, known in labels.items())


def _is_a_note(row: Row, start: int, fields: int) -> bool:
    """A lone cell, such as "3 repeats follow", is a note even if it starts with a digit."""
    return fields > 1 and row.count("") == len(row) - 1 and not isinstance(row[start], int | float)


def _heads_another_table(row: Row, header: Header, columns: list[int]) -> bool:
    """A header that is merely repeated does no harm; one that is rearranged would."""
    cells = [split_unit(text_of(cell)) for cell in row]
    names = [letters(name) for name, _ in cells]
    above = {index: split_unit(header.names[index]) for index in columns}
    if sum(letters(name) in names for name, _ in above.values()) < 2:
        return False
    return any(
        names[index] != letters(name) or units_clash(cells[index][1], unit)
        for index, (name, unit) in above.items()
    )


def _units(row: Row, fields: Mapping[int, Field]) -> dict[int, str]:
    texts = {index: text_of(row[index]) for index, each in fields.items() if each.numeric}
    units = {index: split_unit(text)[1] or text for index, text in texts.items() if text}
    looks_right = any(
        unit != texts[index] or is_common_unit(unit) or same_unit(unit, fields[index].unit or "?")
        for index, unit in units.items()
    )
    return units if looks_right else {}


def _drop_summaries(
    body: Body, widths: list[int], words: Mapping[int, tuple[int, bool]]
) -> list[int]:
    """Remove totals and averages, and return the widths of the rows that stay.

    `words` gives, by row, the column of such a word and whether it surely means a total. "Max"
    could also name a design, so it counts only at the foot of the table, or in a column that
    otherwise holds numbers.
    """
    if len(words) in (0, len(body.rows)):
        return widths
    ordinary = [at for at in range(len(body.rows)) if at not in words]
    sample = body.rows[ordinary[0]]
    dropped = {
        at
        for at, (index, total) in words.items()
        if total or at > ordinary[-1] or _holds_data(sample, [index], {})
    }
    body.skipped += [(body.lines[at], "a total or other summary") for at in dropped]
    kept = [at for at in range(len(body.rows)) if at not in dropped]
    body.lines, body.rows = [body.lines[at] for at in kept], [body.rows[at] for at in kept]
    return [widths[at] for at in kept]


def _check_widths(source: str, header: Header, body: Body, widths: list[int]) -> None:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    width, separator = len(header.names), header.grid.separator
    spaced = separator == WHITESPACE
    if separator != "," and set(widths) == {width + 1} and _numbered(body.rows):
        body.rows = [row[1:] for row in body.rows]  # R and pandas give row numbers no heading
        return
    for line, row, size in zip(body.lines, body.rows, widths, strict=True):
        if size == width:
            continue
        if spaced and size > width and str(row[width]).startswith("#"):
            continue
        if spaced or any(map(text_of, row[width:])):
            advice = (
                "Write NaN for a missing value, and put text that has spaces in quotes."
                if spaced
                else f"Put quotes around a value that contains {separator!r}."
            )
            raise InputError(
                f"{source}, line {line} has {size} cells, but the header has {width}. {advice}"
            )


def _numbered(rows: list[Row]) -> bool:
    firsts = [str(row[0]) for row in rows]
    in_order = any(firsts == [str(n) for n in range(at, at + len(rows))] for at in (0, 1))
    return in_order and all(row[-1] != "" for row in rows)
