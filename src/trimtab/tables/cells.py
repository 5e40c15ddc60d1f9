"""Single cells: their text, loose comparison, and keeping text from becoming a formula."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from trimtab.arrays import Floats

# Text files give only text. A workbook also gives numbers, booleans, dates and times.
Cell = object
Row = Sequence[Cell]

_CHUNK = 2000
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_NOT_A_LETTER = re.compile(r"[\W_]+")
# A spreadsheet set up for semicolons starts a new cell after one, whatever we meant.
_FORMULA = r"(?='*(?:\s*[=+\-@＝＋－＠]|[\t\r]))"
_UNPROTECTED = re.compile(f"(^|;){_FORMULA}")
_PROTECTED = re.compile(f"(^|;)'{_FORMULA}")


def text_of(cell: Cell) -> str:
    """Return a cell as a spreadsheet shows it: 2024.0 is "2024"."""
    if isinstance(cell, str):
        return cell.strip().strip("\0")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell)


def float_texts(column: Floats) -> Iterator[str]:
    """Yield the shortest text that reads back as each number, and none for NaN.

    >>> import numpy as np
    >>> list(float_texts(np.array([0.1, 1 / 3, np.nan, -np.inf])))
    ['0.1', '0.3333333333333333', '', '-inf']
    """
    from pydantic_core import to_json  # several times as fast as repr

    for start in range(0, len(column), _CHUNK):
        listed = to_json(column[start : start + _CHUNK].tolist()).decode()
        yield from listed[1:-1].replace("NaN", "").replace("Infinity", "inf").split(",")


def folded(text: str) -> str:
    """Return text without its differences of case, width, spacing and accent encoding."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(text: str) -> str:
    """Return only the letters and digits of a name.

    >>> letters("%Catalyst<br>Loading ") == letters("catalyst_loading")
    True
    """
    return _NOT_A_LETTER.sub("", folded(_LINE_BREAK.sub(" ", text))) or text


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> protect("=1+1"), unprotect(protect("'=1+1"))
    ("'=1+1", "'=1+1")
    """
    return _UNPROTECTED.sub(r"\1'", text)


def unprotect(text: str) -> str:
    """Undo `protect`."""
    return _PROTECTED.sub(r"\1", text) if "'" in text else text
