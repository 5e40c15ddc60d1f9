"""Replies to questions: single keys at a terminal, words from a pipe."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from trimtab.cli.output import say
from trimtab.problem.answers import INITIALS

REPLIES = INITIALS | {"=": "tie", "u": "undo", "q": "quit"}
_ARROWS = {"\x1b[D": "a", "\x1b[C": "b", "\x1bOD": "a", "\x1bOC": "b", "\xe0K": "a", "\xe0M": "b"}
_UNFINISHED = re.compile(r"\x1b([\[O][ -?]*)?")
_CTRL_D = "\x04"


@contextmanager
def replies() -> Iterator[Iterator[str]]:
    """Give the replies on standard input, each a value of `REPLIES`."""
    if not sys.stdin.isatty():
        yield _words()
    elif sys.platform == "win32":
        yield _pressed(iter(typer.getchar, ""))
    else:
        import termios
        import tty

        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        tty.setcbreak(terminal, termios.TCSANOW)
        try:
            yield _pressed(_keys(terminal))
        finally:
            termios.tcsetattr(terminal, termios.TCSANOW, before)


def _keys(terminal: int) -> Iterator[str]:
    """Yield keys one by one. An escape sequence stays whole: arrow up ends in "A"."""
    key = ""
    while character := os.read(terminal, 1).decode("latin-1"):
        key = character if key == "\x1b" and character not in "[O" else key + character
        if not _UNFINISHED.fullmatch(key):
            yield key
            key = ""


def _pressed(keys: Iterator[str]) -> Iterator[str]:
    for key in keys:
        if key == _CTRL_D:
            return
        if reply := _ARROWS.get(key) or REPLIES.get(key.lower()):
            yield reply


def _words() -> Iterator[str]:
    for line in sys.stdin:
        for word in line.lower().removeprefix("\ufeff").replace(",", " ").split():
            if word in REPLIES.values():
                yield word
            elif set(word) <= REPLIES.keys():
                yield from map(REPLIES.__getitem__, word)
            else:
                say(
                    f"\n{word[:40]!r} is not an answer: use a, b, tie, skip, undo or quit.",
                    error=True,
                )
