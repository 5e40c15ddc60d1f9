"""Arguments and options that several commands share."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated, Any

import typer

from trimtab.errors import InputError

StudyPath = Annotated[
    Path, typer.Argument(metavar="STUDY", help="The study's TOML file, or its .trimtab file.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Expert = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use this person's answers, not the group's.")
]
TomlPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")]

Answerer = Annotated[str | None, typer.Option("--expert", metavar="NAME", help="Who is answering.")]
Rule = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="How questions are chosen: value, entropy, challenger or random."
    ),
]
Questions = Annotated[
    int | None,
    typer.Option("--questions", "-n", min=0, metavar="N", help="Stop after this many answers."),
]

Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="THEIRS=OURS", help="Give a column of the file the study's name for it."),
]
Sheets = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A sheet to read, or a pattern with *.")
]
Decimal = Annotated[
    str | None,
    typer.Option(metavar=".|,", help="The decimal mark, if 1,234 could mean two things."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text's encoding, if it is detected wrongly.")
]


def reading_options(
    columns: list[str] | None, sheets: list[str] | None, decimal: str | None, encoding: str | None
) -> dict[str, Any]:
    """Return the options of an import as its keyword arguments."""
    mapping = pairs(columns or [], "'Weight [kg]=mass'", last=True)
    return {"columns": mapping, "sheet": sheets, "decimal": decimal, "encoding": encoding}


def pairs(words: list[str], example: str, *, last: bool = False) -> dict[str, str]:
    """Read NAME=VALUE words, split at their first or `last` equals sign."""
    found: dict[str, str] = {}
    for word in words:
        name, _, value = map(str.strip, word.rpartition("=") if last else word.partition("="))
        if "=" not in word or not name:
            raise InputError(f"Expected something like {example}, not {word!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{name!r} is given twice.")
    return found


def number_in(text: str, what: str) -> float:
    """Read the value of an option's NAME=VALUE."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{what} must be a number, not {text!r}.") from None


def quoted(word: object) -> str:
    """Return a path or name as it would be typed in a command."""
    return subprocess.list2cmdline([str(word)]) if os.name == "nt" else shlex.quote(str(word))
