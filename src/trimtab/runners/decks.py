"""The files that a run starts with: templates filled in, and links to files that never change."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import webencodings

from trimtab.errors import InputError
from trimtab.runners.placeholders import check_spelling, fill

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
            text, encode = _read(source)
            (folder / name).write_bytes(encode(fill(text, params, source.name)))
            (folder / name).chmod(source.stat().st_mode | 0o200)  # a script stays executable
        for name, source in self.links.items():
            try:
                (folder / name).symlink_to(source, target_is_directory=source.is_dir())
            except OSError:  # Windows, and some network drives, allow no links
                (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name)


def _read(template: Path) -> tuple[str, Callable[[str], bytes]]:
    """Return the text, and how to write it back with all but the placeholders as it was."""
    data = template.read_bytes()
    try:
        text, encoding = webencodings.decode(data, "utf-8", "surrogateescape")
    except UnicodeDecodeError:
        raise InputError(f"templates: {template} is not text. List it under links.") from None
    encode = partial(webencodings.encode, encoding=encoding, errors="surrogateescape")
    mark = data.removesuffix(encode(text))  # of the byte order, if there is one
    return text, lambda filled: mark + encode(filled)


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
