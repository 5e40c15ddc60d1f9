"""What an import did with each row of a file."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from trimtab.problem.display import counted
from trimtab.tables.table import Table

Action = Literal["added", "updated", "known", "skipped"]
_VERBS: dict[Action, str] = {
    "added": "added",
    "updated": "updated",
    "known": "already in the study",
    "skipped": "skipped",
}


class RowReport(NamedTuple):
    """One row of the file. `id` is the run or answer that it is in the study."""

    sheet: str | None
    line: int
    action: Action
    detail: str = ""
    id: int | None = None


@dataclass
class ImportReport:
    """The result of an import: `rows` accounts for every row but the header. Print it."""

    file: str
    what: str
    rows: list[RowReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def include(self, table: Table, rows: Iterable[RowReport]) -> None:
        """Add a table's data rows, with those that reading it left out, in file order."""
        left_out = [RowReport(table.sheet, line, "skipped", why) for line, why in table.skipped]
        self.rows += sorted([*rows, *left_out], key=attrgetter("line"))

    def _count(self, action: Action) -> int:
        return sum(row.action == action for row in self.rows)

    @property
    def added(self) -> int:
        """Rows that were new to the study."""
        return self._count("added")

    @property
    def updated(self) -> int:
        """Rows that brought results to a run that lacked them."""
        return self._count("updated")

    @property
    def known(self) -> int:
        """Rows that the study already had."""
        return self._count("known")

    @property
    def skipped(self) -> int:
        """Rows that hold no data."""
        return self._count("skipped")

    def _groups(self) -> dict[tuple[str | None, Action, str], list[int]]:
        groups: dict[tuple[str | None, Action, str], list[int]] = {}
        for row in self.rows:
            groups.setdefault((row.sheet, row.action, row.detail), []).append(row.line)
        return groups

    def to_json(self) -> dict[str, Any]:
        """Return the counts, the notes, and the lines that shared each fate."""
        counts = Counter(row.action for row in self.rows)
        rows = [
            {"sheet": sheet, "action": action, "detail": detail, "lines": lines}
            for (sheet, action, detail), lines in self._groups().items()
        ]
        totals: dict[str, int] = {action: counts[action] for action in _VERBS}
        return {"file": self.file, **totals, "rows": rows, "notes": self.notes}

    def __str__(self) -> str:
        lines = [f"{self.file}: added {counted(self.added, self.what)}."]
        for (sheet, action, detail), numbers in self._groups().items():
            place = f"sheet {sheet!r}, row" if sheet else "line"
            count = f"s {_ranges(numbers)} ({len(numbers):,})" if numbers[1:] else f" {numbers[0]}"
            lines.append(f"  {place}{count}: {_VERBS[action]}{f', {detail}' * bool(detail)}")
        return "\n".join(lines + self.notes)

    __repr__ = __str__


def _ranges(numbers: list[int], most: int = 12) -> str:
    """Abbreviate rising numbers.

    >>> _ranges([2, 3, 4, 7])
    '2-4, 7'
    """
    spans = []
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        span = [number for _, number in run]
        spans.append(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]))
    return ", ".join(spans[:most]) + ", ..." * (len(spans) > most)
