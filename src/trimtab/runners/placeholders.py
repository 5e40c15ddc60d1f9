"""Filling a design's values into commands and input decks.

Only the names of parameters are filled in. Every other brace is the deck's own and stays.
"""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from trimtab.errors import InputError


def _placeholder(name: str) -> re.Pattern[str]:
    """Match {name}, ${name} and {{name}}, each with an optional :format."""
    return re.compile(
        rf"(?:(?P<double>\{{)|\$)?\{{[ \t]*(?P<name>{name})"
        r"(?::(?P<format>[<>^=+\-#\w.,%]+))?[ \t]*\}(?(double)\})"
    )


def _any_of(names: Collection[str]) -> re.Pattern[str]:
    return _placeholder("|".join(map(re.escape, names)) or "(?!)")


def fill(text: str, values: Mapping[str, Any], where: str) -> str:
    """Return `text` with its placeholders replaced. Floats keep every digit unless formatted.

    >>> fill("wing { span {span:6.2f}; ribs ${ribs}; }", {"span": 9.5, "ribs": 4}, "deck")
    'wing { span   9.50; ribs 4; }'
    """

    def value(match: re.Match[str]) -> str:
        found = values[match["name"]]
        try:
            return format(found, match["format"] or "")
        except (ValueError, TypeError) as error:
            raise InputError(f"In {where}, {match[0]} cannot show {found!r}: {error}.") from None

    return _any_of(values).sub(value, text)


def used_names(text: str, names: Collection[str]) -> set[str]:
    """Return those of `names` that have a placeholder in `text`."""
    return {match["name"] for match in _any_of(names).finditer(text)}


def check_spelling(text: str, names: Collection[str], where: str) -> None:
    """Refuse a placeholder that is nearly the name of a parameter which `text` never uses."""
    used = used_names(text, names)
    unused = {name.casefold(): name for name in names if name not in used}
    for match in _placeholder(r"[^\W\d]\w*").finditer(text):
        if match["name"] in names or match[0].startswith("$"):  # ${PATH} is a script's own
            continue
        if close := get_close_matches(match["name"].casefold(), unused, n=1, cutoff=0.7):
            raise InputError(
                f"In {where}, {match[0]} is not a parameter. Did you mean {{{unused[close[0]]}}}?"
            )
