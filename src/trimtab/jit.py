"""Compilation of hot loops.

Numba's cache misses changes in other files, so a kernel and the kernels it calls share a file.
A fast kernel that another one calls must be `inline="always"`. Otherwise it is optimised twice, and
which version runs, with its own rounding, depends on whether the cache was used.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import event

# Everything but the assumptions that no NaN or infinity occurs: enough to vectorise sums.
_REORDER = {"reassoc", "contract", "nsz", "arcp", "afn"}


def kernel(function: Callable[..., Any] | None = None, *, fast: bool = False, **more: Any) -> Any:
    """Compile a function, caching the result wherever some folder is writable.

    Use as `@kernel`, or `@kernel(fast=True)` to let the compiler reorder arithmetic.
    """
    if function is None:
        return partial(kernel, fast=fast, **more)
    options = {"nogil": True, "error_model": "numpy", "fastmath": fast and _REORDER, **more}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install and a read-only home
        return numba.njit(**options)(function)


class _CompileNotice(event.Listener):
    """Explains the pause on first use. Kernels loaded from the cache raise no event."""

    said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("trimtab."):
            self.said = True
            print("trimtab: compiling numerical routines as they are needed...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
