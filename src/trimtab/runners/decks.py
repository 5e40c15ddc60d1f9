"""The files that a run starts with: templates filled in, and links to files that never change."""

import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.runners.placeholders import check_spelling, fill
from trimtab.runners.text import encoding_of

PathLike = str | os.PathLike[str]
Files = PathLike | Sequence[PathLike] | Mapping[str, PathLike]

_TEMPLATE_SUFFIXES = (".template", ".tmpl", ".tpl")


class Deck:
    """Templates and links, each as {name in the run folder: source}."""

    def __init__(self, templates: Files, links: Files, base: Path) -> None:
        self.templates = _by_name("templates", templates, base, _TEMPLATE_SUFFIXES)
        self.links = _by_name("links", links, base, ())
        for link in self.links:
            for name in (*self.templates, *self.links.keys() - {link}):
                if Path(name).is_relative_to(link):
                    raise InputError(
                        f"{name} would be written through the link {link}, changing the original "
                        "for every run. Link the other files one by one."
                    )

    def check(self, names: Collection[str]) -> None:
        """Refuse a missing file, or a placeholder that is nearly one of the parameters' `names`."""
        for source in self.links.values():
            if not source.exists():
                raise InputError(f"links: there is no file or folder {source}.")
        for source in self.templates.values():
            if not source.is_file():
                raise InputError(f"templates: there is no file {source}.")
            if not source.stat().st_size:
                raise InputError(f"templates: {source} is empty.")
            check_spelling(_read(source)[0], names, source.name)

    def write(self, folder: Path, params: Mapping[str, Any]) -> None:
        """Put the deck for one design in `folder`."""
        for name in (*self.templates, *self.links):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, source in self.templates.items():
            text, encoding = _read(source)
            filled = fill(text, params, source.name)
            (folder / name).write_bytes(filled.encode(encoding, "surrogateescape"))
            (folder / name).chmod(source.stat().st_mode | 0o200)  # a script stays executable
        for name, source in self.links.items():
            try:
                (folder / name).symlink_to(source, target_is_directory=source.is_dir())
            except OSError:  # Windows, and some network drives, allow no links
                (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name)


def _read(template: Path) -> tuple[str, str]:
    """Return text and encoding, such that all but the placeholders is written back as it was."""
    data = template.read_bytes()
    encoding = encoding_of(data)
    try:
        return data.decode(encoding, "surrogateescape"), encoding
    except UnicodeDecodeError:
        raise InputError(f"templates: {template} is not text. List it under links.") from None


def _by_name(setting: str, files: Files, base: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    if isinstance(files, Mapping):
        pairs: list[tuple[str, object]] = list(files.items())
    else:
        pairs = [("", each) for each in (files if isinstance(files, list | tuple) else [files])]
    found: dict[str, Path] = {}
    for name, file in pairs:
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"{setting} must name files, not {file!r}.")
        source = base / Path(file).expanduser()
        name = Path(name or (source.stem if source.suffix in suffixes else source.name)).as_posix()
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{setting}: {name!r} would lie outside the run's folder.")
        if name in found:
            raise InputError(f"{setting}: two files would both be called {name!r}.")
        found[name] = source
    return found
