"""Python functions that a study file names as "module:function"."""

import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from trimtab.errors import InputError, suggestion


@dataclass(frozen=True)
class NamedFunction:
    """Imports the function when it is first called, so that looking at a study runs no code."""

    name: str
    folder: Path

    def __post_init__(self) -> None:
        module, _, function = str(self.name).rpartition(":")
        if not module or not function:
            raise InputError(f'A function is named as "module:function", not as {self.name!r}.')

    def __call__(self, *args: Any) -> Any:
        return self.loaded(*args)

    @cached_property
    def loaded(self) -> Callable[..., Any]:
        """The function itself. Its module may lie beside the study file, or be installed."""
        place, _, name = self.name.rpartition(":")
        file = self.folder / (place if place.endswith(".py") else f"{place}.py")
        module_name = file.stem if file.is_file() else place
        folder = str(file.parent if file.is_file() else self.folder)
        if file.is_file():
            _make_way(module_name, file)
        if sys.path[:1] != [folder]:
            sys.path.insert(0, folder)  # and it stays: worker processes inherit it
        importlib.invalidate_caches()
        try:
            module = importlib.import_module(module_name)
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {self.name!r}: {self._cause(error, place)}") from None
        if not callable(function := getattr(module, name, None)):
            known = [key for key, each in vars(module).items() if callable(each) and key[0] != "_"]
            raise InputError(f"{place} has no function {name!r}. {suggestion(name, known)}")
        return function

    def _cause(self, error: BaseException, place: str) -> str:
        # It is the module itself that is missing, or its package: not one that it imports.
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            return f"there is no {place.removesuffix('.py')}.py in {self.folder}."
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(self.folder)]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        return f"{type(error).__name__}: {error}{where}"


def _make_way(name: str, file: Path) -> None:
    """Forget another study's module of the same name, which `import` would return instead."""
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(file):
        if name in sys.stdlib_module_names:
            raise InputError(f"Python has a module called {name!r} already: rename {file.name}.")
        del sys.modules[name]
