"""Errors that are the user's to fix. Each message names the cause."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class TrimtabError(Exception):
    """Base of every error that trimtab raises on purpose."""


class InputError(TrimtabError, ValueError):
    """A definition, value or file is wrong. Nothing was changed."""


class StorageError(TrimtabError):
    """The study file cannot be read or written."""


class SimulatorError(TrimtabError):
    """The simulator cannot be run, or fails on every design."""


class Exhausted(TrimtabError):
    """No design, or no question, is left to try."""


class NothingFeasible(TrimtabError):
    """No finished run meets the constraints. `nearest` holds the closest misses."""

    def __init__(self, message: str, nearest: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.nearest = list(nearest)


def suggestion(name: object, known: Iterable[object]) -> str:
    """Return a sentence that points from a misspelt name to the known ones.

    >>> suggestion("mas", ["mass", "range"])
    "Did you mean 'mass'?"
    """
    names = {str(each).casefold(): str(each) for each in known}
    close = get_close_matches(str(name).casefold(), names, n=1)
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    shown = ", ".join(repr(each) for each in list(names.values())[:25])
    return f"Known: {shown}{', ...' * (len(names) > 25)}." if names else "There are none."
