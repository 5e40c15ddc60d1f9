"""Writing a table as CSV, TSV or XLSX. Numbers keep every digit, and text stays text."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.tables.cells import float_texts, protect
from trimtab.tables.export import OWN_PREFIX
from trimtab.tables.sheets import read_sheets
from trimtab.tables.workbook import write_workbook

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FIRST_COLUMNS = (["id", "state", "feasible"], ["answer_id", "expert", "choice"])


def write_table(
    file: str | os.PathLike[str], columns: Mapping[str, Sequence[Any] | Floats]
) -> None:
    """Write columns of numbers, booleans, text and None. The file is replaced in one step."""
    path = Path(file)
    suffix = path.suffix.lower()
    if suffix not in (*_SEPARATORS, ".xlsx"):
        raise InputError(f"Cannot export to {path.name}: end the name in .csv, .tsv or .xlsx.")
    arrays = {
        n: c if isinstance(c, np.ndarray) else np.array(c, object) for n, c in columns.items()
    }
    with replacing(path) as draft:
        if suffix == ".xlsx":
            write_workbook(draft, arrays)
        else:
            _write_text(draft, arrays, _SEPARATORS[suffix])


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


def _write_text(path: Path, columns: Mapping[str, Floats], separator: str) -> None:
    others = [column.tolist() for column in columns.values() if column.dtype.kind in "OU"]
    texts = {cell for cells in others for cell in cells if isinstance(cell, str)}
    safe = {text: protect(text) for text in texts | columns.keys()}

    def cells(column: Floats) -> Iterable[Any]:
        if column.dtype.kind == "f":
            return float_texts(column)
        return (safe[c] if isinstance(c, str) else c if c == c else None for c in column.tolist())

    # Excel needs the byte-order mark to see UTF-8; other readers are better off without it.
    encoding = "utf-8" if all(map(str.isascii, safe)) else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="replace", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(safe[name] for name in columns)
        writer.writerows(zip(*map(cells, columns.values()), strict=True))
