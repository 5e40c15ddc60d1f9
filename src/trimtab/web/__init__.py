"""The voting page and the dashboard: `trimtab.web.serve(study)`."""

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
