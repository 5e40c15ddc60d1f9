"""Commands that ask "A or B?": compare on a study, choose on a table."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from trimtab.cli import options
from trimtab.cli.options import Answerer, AsJson, Questions, Rule, StudyPath
from trimtab.cli.output import say, show_json
from trimtab.errors import InputError
from trimtab.problem.display import counted

if TYPE_CHECKING:
    from trimtab.study import Study

_LISTS = ("--minimize", "--maximize", "--minimise", "--maximise", "--unknown")


def compare(
    path: StudyPath,
    expert: Answerer = None,
    rule: Rule = "value",
    questions: Questions = None,
    as_json: AsJson = False,
) -> None:
    """Answer "A or B?" questions, one key each.

    Each answer is stored at once, and steers a study that is running in another terminal.
    Answers may also be piped in, as words: a, b, tie, skip, undo, quit.
    """
    from trimtab.cli import views
    from trimtab.studyfile import is_data, open_study, read_study_file

    exists = is_data(path) or read_study_file(path).data.exists()
    study = open_study(path, write=exists)
    if not study.status().finished:
        raise InputError(
            f"There is nothing to compare yet. First: trimtab run {options.quoted(path)}"
        )
    answered = _interview(study, expert, rule, questions, as_json)
    say(f"\nRecorded {counted(answered, 'answer')}.\n", error=as_json)
    views.recommend(study, as_json, answered=answered)


def _interview(
    study: Study, expert: str | None, rule: str, limit: int | None, as_json: bool
) -> int:
    """Ask, and return the number of answers. JSON keeps standard output to itself."""
    from trimtab.cli.interview import Interview

    interview = Interview(study, expert, rule)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        interview.at_keyboard(limit)
    return interview.answered


class ChooseCommand(TyperCommand):
    """Lets one --minimize or --maximize take several columns."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []  # --minimize a b becomes --minimize a --minimize b
        for word in args:
            continues = len(spread) > 1 and spread[-2] in _LISTS and not word.startswith("-")
            is_the_file = Path(word).suffix and Path(word).is_file()
            spread += [spread[-2], word] if continues and not is_the_file else [word]
        return list(super().parse_args(ctx, spread))


def _columns(*flags: str, help: str) -> Any:
    return typer.Option(*flags, metavar="COLUMN...", help=help)


def choose(
    file: Annotated[Path, typer.Argument(help="A table with one alternative in each row.")],
    minimize: Annotated[
        list[str] | None, _columns("--minimize", "--minimise", help="Where lower is better.")
    ] = None,
    maximize: Annotated[
        list[str] | None, _columns("--maximize", "--maximise", help="Where higher is better.")
    ] = None,
    unknown: Annotated[
        list[str] | None, _columns("--unknown", help="Where only your answers can tell.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Where closer is better.")
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option("--require", "--constraint", metavar="LIMIT", help="Such as 'price <= 300'."),
    ] = None,
    store: Annotated[
        Path | None,
        typer.Option(
            "--study", metavar="PATH", help="Where answers are kept, if not in FILE.trimtab."
        ),
    ] = None,
    expert: Answerer = None,
    rule: Rule = "value",
    questions: Questions = None,
    column: options.Columns = None,
    sheet: options.Sheets = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Pick from a table of existing designs, with no simulator.

    The answers are kept, so `trimtab choose FILE` carries on where you stopped, even after the
    table has been edited.
    """
    from trimtab.cli import views
    from trimtab.cli.alternatives import goals, open_alternatives

    study, report = open_alternatives(
        file,
        store or file.with_name(f"{file.name}.trimtab"),
        goals(minimize or [], maximize or [], unknown or [], target or []),
        require,
        options.reading_options(column, sheet, decimal, encoding),
    )
    if report.added or report.updated:
        say(report, error=as_json)
    if not study.status().feasible:
        study.best()  # raises the reason, before any question is asked
    answered = _interview(study, expert, rule, questions, as_json)
    best = study.best()
    row = next(row for row in report.rows if row.id == best.trial.id)
    if as_json:
        source = {"sheet": row.sheet, "line": row.line, "study": str(study.path)}
        show_json({"answered": answered, "best": best, **source})
        return
    say()
    views.show_recommendation(best)
    if study.answers:
        say(study.tradeoffs())
    place = f"row {row.line} of sheet {row.sheet!r} in" if row.sheet else f"line {row.line} of"
    say(f"\nThe recommendation is {place} {file}. Answers are kept in {study.path}.")
