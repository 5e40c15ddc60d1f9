"""Who may ask for what. Every request passes here first, whatever its path.

A link carries its token as `?token=`; a page's own requests carry it in the Authorization header,
and only those may change anything. There are no cookies, so another site has nothing to borrow.
"""

import ipaddress
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimtab.problem.answers import OWNER
from trimtab.web.responses import refusal

LARGEST_BODY = 32 * 1024  # bytes
_LONGEST_QUERY = 8 * 1024
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_TOO_LARGE = f"A request may hold at most {LARGEST_BODY // 1024} KB."


class Visitor(NamedTuple):
    name: str
    owner: bool


class Guard:
    """`holder` names the expert who holds a token. `addresses` are those the server is known by."""

    def __init__(
        self,
        app: ASGIApp,
        owner_token: str,
        holder: Callable[[str], str | None],
        addresses: Collection[str],
    ) -> None:
        self._app, self._owner_token, self._holder = app, owner_token.encode(), holder
        self._names = {"localhost", *(urlsplit(address).hostname for address in addresses)}
        self._origins = {urlsplit(a).netloc.lower().removesuffix(":443") for a in addresses}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            request.state.visitor = await self._admit(request)
        except HTTPException as error:
            await refusal(request, error)(scope, receive, send_with_headers)
        else:
            await self._app(scope, _capped(receive), send_with_headers)

    async def _admit(self, request: Request) -> Visitor:
        headers, reads = request.headers, request.method in ("GET", "HEAD")
        if not self._known(headers.get("host", "")):
            raise HTTPException(
                403, "The study is not served under this name. Its owner can add it with --url."
            )
        if not reads and self._from_elsewhere(request):
            raise HTTPException(403, "Another site cannot change this study.")
        if len(request.scope["query_string"]) > _LONGEST_QUERY:
            raise HTTPException(414, "This address is too long.")
        token = headers.get("authorization", "").removeprefix("Bearer ")
        if reads:
            token = token or request.query_params.get("token", "")
        if secrets.compare_digest(token.encode(errors="replace"), self._owner_token):
            visitor = Visitor(OWNER, owner=True)
        elif token and (name := await run_in_threadpool(self._holder, token)):
            visitor = Visitor(name, owner=False)
        else:
            raise HTTPException(
                401,
                "This link is incomplete, or no longer valid. Ask the study’s owner for a new one.",
                {"WWW-Authenticate": "Bearer"},
            )
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            raise HTTPException(413, _TOO_LARGE)
        return visitor

    def _known(self, host: str) -> bool:
        """A stranger's name can be pointed at this machine (DNS rebinding); a number cannot."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        return False

    def _from_elsewhere(self, request: Request) -> bool:
        origin, host = request.headers.get("origin"), request.headers["host"].lower()
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return True
        return origin is not None and origin.partition("://")[2] not in {host, *self._origins}


def _capped(receive: Receive) -> Receive:
    """Count the body as it arrives: a chunked one declares no length."""
    received = 0

    async def capped() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > LARGEST_BODY:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return capped


async def visitor(request: Request) -> Visitor:
    return request.state.visitor


async def owner_only(request: Request) -> None:
    if not request.state.visitor.owner:
        raise HTTPException(403, "This page is for the study’s owner. Your link is for answering.")
