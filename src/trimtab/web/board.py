"""The dashboard's live parts: each is made once per change, and sent only to pages that lack it."""

import hashlib
import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimtab.loop import is_running
from trimtab.plot.digest import Digest
from trimtab.study import Study
from trimtab.web.analyst import Analyst, Stamp
from trimtab.web.listing import Listing, listed
from trimtab.web.responses import part

# The macros of live.html that need only the digest.
_FIXED = (
    "tiles", "recommendation", "outlook", "parallel", "progress", "failures", "tradeoffs",
    "statements", "panel", "fits", "drivers",
)  # fmt: skip
_MOST_KEPT = 100


class Part(NamedTuple):
    version: str
    html: str


@dataclass(frozen=True)
class View:
    """What one page has chosen to look at."""

    x: str | None = None
    y: str | None = None
    listing: Listing = Listing()  # noqa: RUF009 (it is immutable)


class Board:
    """The parts for the study as it is now. Threads may share it."""

    def __init__(self, desk: Study, analyst: Analyst) -> None:
        self._desk, self._analyst = desk, analyst
        self._lock = threading.Lock()
        self._seen: Any = None
        self._digest: Digest
        self._parts: dict[tuple[Any, ...], Part] = {}

    def digest(self) -> tuple[Digest, bool]:
        """Return the study as it is, and whether its conclusions are up to date."""
        with self._lock:
            return self._refresh()

    def _refresh(self) -> tuple[Digest, bool]:
        now = Stamp.of(self._desk)
        conclusions, current = self._analyst.conclusions(now)
        seen = now, self._desk.status(), [*map(id, conclusions.values())]
        if seen != self._seen:
            self._digest, self._seen = Digest.of(self._desk).knowing(conclusions), seen
            self._parts = {}
        return self._digest, current

    def parts(self, view: View, known: Collection[str] = ()) -> dict[str, Part]:
        """Return the parts by name, but for those whose versions are `known`."""
        path, invited = self._desk.path, tuple(self._desk.invited)
        running = path is not None and is_running(path)
        with self._lock:
            _, current = self._refresh()
            if len(self._parts) > _MOST_KEPT:
                self._parts = {}
            wanted: dict[str, tuple[Any, ...]] = dict.fromkeys(_FIXED, ())
            wanted |= {"front": (view.x, view.y), "runs": (view.listing,)}
            wanted |= {"invitations": (invited,), "activity": (running, current)}
            parts = {name: self._part(name, *options) for name, options in wanted.items()}
        return {name: each for name, each in parts.items() if each.version not in known}

    def _part(self, name: str, *options: Any) -> Part:
        key, digest = (name, *options), self._digest
        if key not in self._parts:
            if name == "runs":
                options = (listed(digest, *options),)
            html = part("live.html", name, digest, *options)
            version = hashlib.sha256(f"{name} {html}".encode()).hexdigest()[:16]
            self._parts[key] = Part(version, html)
        return self._parts[key]
