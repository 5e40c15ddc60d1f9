"""The report: one HTML file that justifies the choice, and needs no network."""

from __future__ import annotations

import json
import logging
import os
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from trimtab.errors import InputError, NothingFeasible
from trimtab.plot.digest import CONCLUSIONS, Digest
from trimtab.problem.runs import Trial
from trimtab.reporting.comparison import reference_design
from trimtab.reporting.pages import content_policy, encodable, script, templates
from trimtab.reporting.plotly_js import plotly_script
from trimtab.tables.writing import replacing

if TYPE_CHECKING:
    from trimtab.study import Study

Design = Trial | int | Mapping[str, float]


def report(
    study: Study,
    file: str | os.PathLike[str],
    *,
    reference: Design | None = None,
    title: str | None = None,
) -> Path:
    """Write the report, and return its path.

    `reference` is the design to compare with, such as today's: a trial, a run's id or a dict of
    objective values. By default it is the one in a `BetterThan`, or else the first run.
    """
    path = Path(file).expanduser()
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report would overwrite {path}. Give a name that ends in .html.")
    with replacing(path) as draft:
        draft.touch()  # a folder that cannot be written to fails before the slow part
        draft.write_bytes(report_html(study, reference, title).encode())
    return path


def report_html(study: Study, reference: Design | None = None, title: str | None = None) -> str:
    """Return the text of the report."""
    if reference is not None:  # refuse a wrong one before the slow part
        reference_design(Digest.of(study), reference)
    digest = Digest.of(study, CONCLUSIONS)
    if (obstacle := digest.obstacle("best")) and not isinstance(obstacle, NothingFeasible):
        logging.getLogger("trimtab").warning("The report recommends nothing. %s", obstacle)
    scripts = [plotly_script(), script("trimtab.reporting", "figures.js")]
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "moocore")}
    return encodable(
        templates("trimtab.reporting")
        .get_template("report.html")
        .render(
            d=digest,
            title=title or digest.title,
            reference=reference_design(digest, reference),
            written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            software={"Python": platform.python_version(), **libraries},
            definition=json.dumps(digest.definition, ensure_ascii=False),
            scripts=scripts,
            policy=content_policy(scripts),
        )
    )
