"""The list of commands, and what happens when one of them goes wrong."""

import io
import logging
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from trimtab import __version__
from trimtab.cli import acas, answering, browser, by_hand, demo, looking, starting, transfer
from trimtab.cli.output import say
from trimtab.errors import TrimtabError


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}", error=True)


class _Commands(TyperGroup):
    """Turns a user's mistake into one message and exit status 2."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: Any) -> Any:
        # A terminal that cannot show a name must not stop the command.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        logging.getLogger("trimtab").handlers = [_Warnings()]
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # `trimtab pareto | head`: typer ends quietly
        except TrimtabError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        say(f"Error: {message}", error=True)
        raise typer.Exit(2)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"trimtab {__version__}")
        raise typer.Exit


@app.callback()
def _trimtab(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the design you would choose, in as few expensive simulations as possible.

    Start with: trimtab init
    """


for _command in (
    starting.init,
    starting.check,
    starting.run,
    answering.compare,
    looking.status,
    looking.best,
    looking.pareto,
    looking.tradeoffs,
    looking.experts,
    by_hand.ask,
    by_hand.tell,
    by_hand.enqueue,
    by_hand.predict,
    browser.serve,
    browser.invite,
    browser.revoke,
    browser.report,
):
    app.command()(_command)
app.command("import")(transfer.import_)
app.command()(transfer.export)
app.command(cls=answering.ChooseCommand)(answering.choose)
app.command()(demo.demo)
app.add_typer(acas.app, name="acas")
