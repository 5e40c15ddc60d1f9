"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StudyPath = Annotated[
    Path, typer.Argument(metavar="STUDY", help="The study's TOML file, or its .trimtab file.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Expert = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use this person's answers, not the group's.")
]
