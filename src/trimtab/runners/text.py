"""Reading the text files that simulators write.

They are UTF-8 unless a byte-order mark says otherwise. Legacy code pages pass as UTF-8, since
their digits are ASCII.
"""

import re
from pathlib import Path

import webencodings

_HEAD = 4  # bytes: enough for any byte-order mark
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_text(path: Path, last: int | None = None) -> str:
    """Return a file's text, or that of about its `last` bytes, without colours or \\r."""
    skipped = max(0, path.stat().st_size - last - _HEAD) // 2 * 2 if last else 0  # whole characters
    with path.open("rb") as file:
        head = file.read(_HEAD)
        file.seek(len(head) + skipped)
        text, _ = webencodings.decode(head + file.read(), "utf-8")
    text = _COLOUR.sub("", text[_HEAD if skipped else 0 :])
    return text.replace("\r\n", "\n").replace("\r", "\n")


def last_lines(path: Path, count: int = 15) -> list[str]:
    """Return the last lines of a log that are not blank. A missing log has none."""
    if not path.is_file():
        return []
    lines = [line.rstrip()[:500] for line in read_text(path, last=16384).split("\n")]
    return [line for line in lines if line][-count:]
