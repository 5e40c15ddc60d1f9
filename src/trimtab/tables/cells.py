"""Single cells: their text, loose comparison, and keeping text from becoming a formula."""

import re
import unicodedata

# Text files give only text. A workbook also gives numbers, booleans, dates and times.
Cell = object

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
