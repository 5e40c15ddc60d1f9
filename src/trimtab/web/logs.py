"""The ends of a run's logs. No request names a file, and no link leads out of the run's folder."""

import re
from contextlib import suppress
from pathlib import Path

from trimtab.problem.runs import Trial
from trimtab.runners.outputs import STDERR, STDOUT
from trimtab.runners.text import read_text

TAIL = 32 * 1024  # bytes


def logs(trial: Trial) -> dict[str, str]:
    """Return each log's end by its file's name, if the folder is named as this run's would be."""
    folder, found = Path(trial.folder or ""), {}
    if not re.fullmatch(rf"0*{trial.id}(-\d+)?", folder.name) or folder.is_symlink():
        return {}
    for name in (STDERR, STDOUT):
        file = folder / name
        with suppress(OSError):
            if file.is_file() and not file.is_symlink() and (size := file.stat().st_size):
                found[name] = "[…]\n" * (size > TAIL) + read_text(file, last=TAIL)
    return found
