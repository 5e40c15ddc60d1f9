"""Making Ctrl-C dependable.

A KeyboardInterrupt can get lost: Python drops one that is raised in a finaliser or a callback,
extension modules turn it into other errors, and simulators have bare `except` clauses. So the
key press itself is remembered, and loops ask about it.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_here = threading.local()  # signals are handled in the main thread, and interrupt no other


def pressed() -> bool:
    """Return whether Ctrl-C was pressed inside this thread's `watched` block."""
    return getattr(_here, "pressed", False)


def heed() -> None:
    """Raise the KeyboardInterrupt again, if there has been one."""
    if pressed():
        raise KeyboardInterrupt


def _remember(number: int, frame: FrameType | None) -> None:
    _here.pressed = True
    raise KeyboardInterrupt


@contextmanager
def watched() -> Iterator[None]:
    """Make a block in which Ctrl-C is pressed end with a KeyboardInterrupt.

    A program that has its own handler for the signal, or ignores it, is left alone.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    try:
        signal.signal(signal.SIGINT, _remember)
        yield
    except Exception:
        heed()
        raise
    else:
        heed()
    finally:
        if signal.getsignal(signal.SIGINT) is _remember:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _here.pressed = False
