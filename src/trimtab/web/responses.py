"""Whole pages, the parts that scripts put into them, and refusals."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from trimtab.reporting.pages import content_policy, encodable, script, templates


def page(name: str, scripts: Sequence[str] = (), status: int = 200, **values: Any) -> Response:
    """Return a page with its scripts inside it, so that one request with a token brings all."""
    code = [script("trimtab.web", each) for each in scripts]
    html = templates("trimtab.web").get_template(name).render(scripts=code, **values)
    policy = {"Content-Security-Policy": content_policy(code, served=True)}
    return HTMLResponse(encodable(html), status, policy)


def part(template: str, name: str, *values: Any) -> str:
    """Return what one macro makes of some values."""
    macro = getattr(templates("trimtab.web").get_template(template).module, name)
    return encodable(str(macro(*values)).strip())


def refusal(request: Request, error: HTTPException) -> Response:
    """Return a page for a person, or JSON for a page's script."""
    if "text/html" in request.headers.get("accept", ""):
        response = page("refusal.html", status=error.status_code, reason=error.detail)
    else:
        response = JSONResponse({"error": encodable(error.detail)}, error.status_code)
    response.headers.update(error.headers or {})
    return response
