"""Reading TOML, with errors that show the line and the usual remedy."""

import re
import tomllib
from pathlib import Path
from typing import Any

from trimtab.errors import InputError

MAX_BYTES = 1_000_000
_HINTS = (
    (r"[“”‘’„]", "Use straight quotes (\" or '), not curly ones."),
    ("[\u00a0\u2000-\u200b\u202f\u3000]", "It holds a no-break or other special space: retype it."),
    (r"[−–—]", "Use a plain hyphen as the minus sign."),
    (r"^\s*```", "Delete this line, which belongs to the page that the text was copied from."),
    (r'"[^"]*\\', "Put text that has backslashes in single quotes, or use forward slashes."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"=\s*-?\d+,\d", "Write numbers with a decimal point and no commas."),
    (r"=\s*-?(\.\d|\d+\.(?!\d))", "A number needs a digit on each side of its point."),
    (r"^\s*[\w-]+\s*:", "Write key = value, not key: value."),
    (r"^\s*[^\"'=\[#]*(\w \w|[^\x00-\x7f])[^=]*=", "Put a name with spaces or accents in quotes."),
    (r"=\s*(?!true|false|inf|nan)([^\W\d]|\d+\s*[a-df-zA-DF-Z])", "Put text in quotes."),
    (r"\{[^}]*$", "A { ... } table must end on the line where it starts."),
)


def read_toml(path: Path) -> dict[str, Any]:
    """Return the file's tables."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is not a study's TOML file: it is larger than 1 MB.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_advice(text, str(error))}") from None


def _advice(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.rstrip("\n").split("\n")[: int(place[1]) if place else None][-1]
    if "overwrite" in error or "twice" in error:
        hint = "This name is given twice."
    else:
        hint = next((hint for pattern, hint in _HINTS if re.search(pattern, line)), "")
    return f"\n    {line.strip()[:200]}\n{hint}".rstrip()
