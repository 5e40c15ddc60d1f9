"""Printing. Everything goes through here, so that users' text is never markup or an escape."""

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

# Control characters but the line feed, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    r"""Return text with its control characters spelt out.

    >>> print(plain("\x1b[2Jgone"))
    \x1b[2Jgone
    """
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: object = "", *, error: bool = False) -> None:
    """Print a line, unwrapped, so that paths and commands in it can be copied."""
    print(plain(text), file=sys.stderr if error else sys.stdout, flush=True)


def show_json(data: Any) -> None:
    """Print strict JSON: NaN and infinity are null, and a record is an object of its fields."""
    print(json.dumps(json_data(data), indent=2, default=str), flush=True)


def json_data(data: Any) -> Any:
    """Return `data` as dicts and lists. A field that does not count in comparisons is left out."""
    if isinstance(data, float):
        return data if math.isfinite(data) else None
    if is_dataclass(data):
        data = {each.name: getattr(data, each.name) for each in fields(data) if each.compare}
    elif hasattr(data, "_asdict"):
        data = data._asdict()
    if isinstance(data, Mapping):
        return {key: json_data(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [json_data(value) for value in data]
    return json_data(data.tolist()) if hasattr(data, "tolist") else data


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """Print a table. `align` has an "l" or "r" for each column; the default is "l".

    No cell is cut or wrapped, since a number that has lost digits misleads.
    """
    from rich.cells import cell_len

    lines = [[plain(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, align.ljust(len(widths), "l"), strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if side == "r" else cell + padding)
        print("  " + "  ".join(cells).rstrip())
    sys.stdout.flush()
