"""Ending a whole tree of processes.

A process may leave its group and outlive its parent, but it keeps the environment it was born
with. So a tree is known by a *mark*: a variable with a unique name, which all its members inherit.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

GRACE = 2.0  # seconds between the request to end and the kill


def new_mark() -> str:
    return f"TRIMTAB_TREE_{os.urandom(12).hex().upper()}"


def end_marked(mark: str) -> None:
    """End every process on this machine that carries `mark`, or descends from one, but this."""
    import psutil

    members = _members(mark)
    for process in members:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE
    while _alive(members) and time.monotonic() < deadline:
        time.sleep(0.02)
    # Look again after each round, since a member may have started others meanwhile. The rounds
    # are counted because a process stuck on a dead disk cannot be killed at all.
    for _ in range(25):
        if not (members := _alive({*members, *_members(mark)})):
            break
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)


def _members(mark: str) -> list[Any]:
    """Parents come first, so a supervisor never mistakes our signal for the design's failure."""
    import psutil

    children: dict[int, list[Any]] = {}
    marked = {}
    for pid in psutil.pids():
        with suppress(Exception):  # one process that cannot be read must not hide the others
            process = psutil.Process(pid)
            parent = process.ppid()
            # An orphan that also cleared its environment is still in its ancestor's session.
            for elder in {parent, os.getsid(pid) if hasattr(os, "getsid") else parent} - {pid}:
                children.setdefault(elder, []).append(process)
            if mark in process.environ():
                marked[pid] = process, parent
    members = [process for process, parent in marked.values() if parent not in marked]
    for process in members:  # grows as it goes
        members += children.pop(process.pid, [])
    return [process for process in dict.fromkeys(members) if process.pid != os.getpid()]


def _alive(processes: Iterable[Any]) -> list[Any]:
    import psutil

    alive = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive
