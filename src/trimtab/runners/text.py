"""Reading the text files that simulators read and write."""

import json
import os
from pathlib import Path


def encoding_of(data: bytes) -> str:
    """Return UTF-8, -16 or -32. Legacy code pages pass as UTF-8, since their digits are ASCII."""
    return json.detect_encoding(data)


def read_text(path: Path, last: int | None = None) -> str:
    """Return a file's text with plain newlines, or only that of its `last` bytes."""
    with path.open("rb") as file:
        encoding = encoding_of(file.read(4))
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - last) // 4 * 4 if last else 0)  # on a character's boundary
        return file.read().decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def last_lines(path: Path, count: int = 15) -> list[str]:
    """Return the last lines of a log that are not blank. A missing log has none."""
    if not path.is_file():
        return []
    lines = [line.rstrip()[:500] for line in read_text(path, last=16384).split("\n")]
    return [line for line in lines if line][-count:]
