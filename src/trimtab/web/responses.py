"""Whole pages, the parts that scripts put into them, and refusals."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from trimtab.reporting.pages import asset, content_policy, templates


def page(name: str, scripts: Sequence[str] = (), status: int = 200, **values: Any) -> Response:
    """Return a page with its scripts inside it, so that one request with a token brings all."""
    homes = {"figures.js": "trimtab.reporting"}
    code = [asset(homes.get(each, "trimtab.web"), f"templates/{each}") for each in scripts]
    html = templates("trimtab.web").get_template(name).render(scripts=code, **values)
    policy = {"Content-Security-Policy": content_policy(code, served=True)}
    return HTMLResponse(_encodable(html), status, policy)


def part(template: str, name: str, *values: Any) -> str:
    """Return what one macro makes of some values."""
    macro = getattr(templates("trimtab.web").get_template(template).module, name)
    return _encodable(str(macro(*values)).strip())


def refusal(request: Request, error: HTTPException) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        response = page("refusal.html", status=error.status_code, reason=error.detail)
    else:
        response = JSONResponse({"error": _encodable(error.detail)}, error.status_code)
    response.headers.update(error.headers or {})
    return response


def _encodable(text: str) -> str:
    """A file's name in a failure's reason may hold bytes that are not text."""
    return text.encode(errors="replace").decode()
