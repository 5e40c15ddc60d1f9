"""The commands behind the browser: serve, invite, revoke and report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab.cli.options import AsJson, StudyPath
from trimtab.cli.output import say, show_json

if TYPE_CHECKING:
    from trimtab.study import Study

Name = Annotated[str, typer.Argument(metavar="NAME", help="The expert's name.")]
Url = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="The address that people use, such as a proxy's."),
]


def serve(
    study: StudyPath,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="By default the last one used, or 8765. 0 takes any."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    url: Url = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this PEM certificate.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
) -> None:
    """Serve the dashboard and the voting page."""
    opened = _open(study)
    from trimtab import web

    web.serve(opened, say=say, host=host, port=port, url=url, certificate=certificate, key=key)


def invite(study: StudyPath, name: Name, url: Url = None, as_json: AsJson = False) -> None:
    """Print a private link for one expert.

    It ends any earlier link of theirs, and points to where the study was last served.
    """
    from trimtab.web import links

    address, opened = url and links.checked(url), _open(study)
    renewed = name.strip() in opened.invited
    link = (address or links.last_served(opened)[0]) + links.invite(opened, name)
    if as_json:
        show_json({"expert": name.strip(), "link": link})
        return
    say(link)
    say(
        f"Send this to {name} alone; it cannot be shown again. It works while `trimtab serve` "
        f"runs.{' Their earlier link has ended.' * renewed}",
        error=True,
    )


def revoke(study: StudyPath, name: Name) -> None:
    """End an expert's link. Their answers stay."""
    _open(study).revoke(name)
    say(f"The link of {name} no longer works. Their answers stay in the study.")


def report(
    study: StudyPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default STUDY-report.html."),
    ] = None,
    reference: Annotated[
        int | None, typer.Option(metavar="RUN", help="The run to compare the choice with.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="By default the study's name.")] = None,
) -> None:
    """Write one HTML file that justifies the choice."""
    from trimtab import reporting
    from trimtab.studyfile import open_study

    file = output or study.with_name(f"{study.stem}-report.html")
    reporting.report(open_study(study), file, reference=reference, title=title or study.stem)
    say(f"Wrote {file}")


def _open(path: Path) -> Study:
    """Open the study itself, for writing; but leave the definition alone while it is being run."""
    from trimtab.loop import is_running
    from trimtab.study import Study
    from trimtab.studyfile import is_data, open_study, read_study_file

    if is_data(path):
        return Study.open(path)
    file = read_study_file(path)
    if is_running(file.data):
        return Study.open(file.data, file.functions)
    return open_study(file, write=True)
