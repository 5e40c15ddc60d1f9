"""Commands that move runs and answers between a study and a spreadsheet."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab.cli.options import (
    AsJson,
    Columns,
    Decimal,
    Encoding,
    Sheets,
    StudyPath,
    reading_options,
)
from trimtab.cli.output import say, show_json
from trimtab.errors import InputError
from trimtab.problem.display import counted

Answers = Annotated[bool, typer.Option("--answers", help="The table holds answers, not runs.")]


def import_(
    path: StudyPath,
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, whitespace or Excel table.")],
    answers: Answers = False,
    column: Columns = None,
    sheet: Sheets = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Bring in past runs from a spreadsheet.

    All rows are imported or none, and those that the study already has are not added again.
    """
    from trimtab.studyfile import open_study

    options = reading_options(column, sheet, decimal, encoding)
    study = open_study(path, write=True)
    report = (study.import_answers if answers else study.import_runs)(file, **options)
    if as_json:
        show_json(report.to_json())
    else:
        say(report)


def export(
    path: StudyPath,
    file: Annotated[Path, typer.Argument(help="The .csv, .tsv or .xlsx file to write.")],
    answers: Answers = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that is not an earlier export.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write every run to a spreadsheet."""
    from trimtab.studyfile import open_study
    from trimtab.tables.writing import holds_other_data

    study = open_study(path)
    if not force and holds_other_data(file):
        raise InputError(
            f"{file} exists and is not an earlier export. Choose another name, or use --force."
        )
    (study.export_answers if answers else study.export_runs)(file)
    count = len(study.answers if answers else study.trials)
    if as_json:
        show_json({"file": str(file), "rows": count})
    else:
        say(f"Wrote {counted(count, 'answer' if answers else 'run')} to {file}.")
