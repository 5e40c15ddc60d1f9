"""The voting page and the dashboard: `trimtab.web.serve(study)`.

Every request passes `guard`. The routes in `voting` get questions from `booth`, in the order that
`turns` sets. Those in `dashboard` get their parts from `board`, which `analyst` keeps supplied.

The server opens the study three times, so that slow work blocks nothing else: the `desk` reads and
records, the `adviser` chooses questions, and the `analysed` one serves the dashboard's conclusions.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trimtab.web.server import Server, serve

__all__ = ["Server", "serve"]


def __getattr__(name: str) -> Any:
    """Load the web framework on first use: making a link does not need it."""
    if name not in __all__:
        raise AttributeError(f"module 'trimtab.web' has no attribute {name!r}")
    from trimtab.web import server

    return getattr(server, name)
