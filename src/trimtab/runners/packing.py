"""Sending a Python function to another process: lambdas, closures and notebook cells too."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any

from trimtab.errors import InputError


@dataclass(frozen=True, repr=False)
class Packed:
    """A function as bytes, with the user's folders from which it imports."""

    data: bytes
    folders: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Packed":
        import cloudpickle

        registered = cloudpickle.list_registry_pickle_by_value()
        strays = [module for module in _stray_modules() if module.__name__ not in registered]
        try:
            for module in strays:
                cloudpickle.register_pickle_by_value(module)
            data = cloudpickle.dumps(function)
        except Exception as error:
            raise InputError(
                f"The simulator cannot be sent to another process: {error}. Create such objects "
                "inside the function, or run it in this process: with no timeout, and with one "
                "worker or executor=ThreadPoolExecutor(n)."
            ) from None
        finally:
            for module in strays:
                cloudpickle.unregister_pickle_by_value(module)
        installed = (sys.prefix, sys.base_prefix)
        return cls(data, tuple(str(f) for f in sys.path if not str(f).startswith(installed)))

    @lru_cache(maxsize=1)  # noqa: B019 (a worker keeps its one function from run to run)
    def unpack(self) -> Callable[..., Any]:
        sys.path += [folder for folder in self.folders if folder not in sys.path]
        try:
            return pickle.loads(self.data)
        except Exception as error:
            raise InputError(
                f"A worker cannot load the simulator: {type(error).__name__}: {error}"
            ) from None


def _stray_modules() -> list[ModuleType]:
    """Return the modules that were loaded from a file which `import` would not find."""
    modules = {name: m for name, m in list(sys.modules.items()) if type(m) is ModuleType}
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
    lost = {
        top
        for top in {name.partition(".")[0] for name in modules} - {"__main__", "trimtab"}
        if top not in sys.stdlib_module_names
        and not any(finder.find_spec(top, None) for finder in finders)
    }
    return [
        module
        for name, module in modules.items()
        if name.partition(".")[0] in lost
        and name == module.__name__
        and str(vars(module).get("__file__")).endswith(".py")
    ]
