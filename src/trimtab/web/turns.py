"""Sharing the models among requests: a person who waits for a question comes first."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi.concurrency import run_in_threadpool

R = TypeVar("R")


class Turns:
    """Requests wait here rather than in threads, which stay free to record answers."""

    def __init__(self) -> None:
        self._models, self._unhurried = asyncio.Lock(), asyncio.Lock()
        self._waiting = 0
        #: Set while nobody waits for a question.
        self.quiet = threading.Event()
        self.quiet.set()

    async def urgently(self, work: Callable[..., R], *values: Any) -> R:
        """Do some work as soon as the models are free."""
        self._waiting += 1
        self.quiet.clear()
        try:
            async with self._models:
                return await run_in_threadpool(work, *values)
        finally:
            self._waiting -= 1
            if not self._waiting:
                self.quiet.set()

    async def when_quiet(self, work: Callable[..., R], *values: Any) -> R:
        """Do some work once no urgent work is waiting."""
        async with self._unhurried:
            while True:
                async with self._models:
                    if not self._waiting:
                        return await run_in_threadpool(work, *values)
                await asyncio.sleep(0.01)
