"""Putting the routes together, and listening."""

import errno
import ipaddress
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from trimtab.errors import InputError, StorageError, TrimtabError
from trimtab.plot.digest import conclude
from trimtab.study import Study
from trimtab.web import dashboard, guard, links, voting
from trimtab.web.analyst import Analyst
from trimtab.web.board import Board, View
from trimtab.web.booth import Booth
from trimtab.web.responses import refusal
from trimtab.web.turns import Turns

File = str | os.PathLike[str]
_log = logging.getLogger("trimtab")


class Server:
    """A study's pages, served from a background thread inside a `with` block.

    `port` is by default the one last used, so that links keep working; 0 takes any free one.
    `url` is the address that people reach it by, if a proxy or a name stands in front.
    `link` is the owner's. It is new for each server, and is stored nowhere.
    """

    def __init__(
        self,
        study: Study,
        *,
        host: str = links.HOST,
        port: int | None = None,
        url: str | None = None,
        certificate: File | None = None,
        key: File | None = None,
    ) -> None:
        url = links.checked(url) if url else None
        if key and not certificate:
            raise InputError("A key needs its certificate: give both.")
        self._study = study
        self._socket = _listen(host, links.last_served(study)[1] if port is None else port)
        bound, self.port = self._socket.getsockname()[:2]
        everywhere = ipaddress.ip_address(bound).is_unspecified
        name = socket.gethostname() if everywhere else host
        own = links.local(name, self.port, "https" if certificate else "http")
        self.address = url or own
        #: Whether tokens cross a network in the clear.
        self.exposed = not (certificate or ipaddress.ip_address(bound).is_loopback)
        token = secrets.token_urlsafe(32)
        self.link = f"{self.address}?token={token}"

        # One lock covers a study, so each kind of slow work gets its own view of the file.
        desk, self._adviser, analysed = (_reopened(study) for _ in range(3))
        turns = Turns()
        self._analyst = Analyst(analysed, turns.quiet)
        self._board = Board(desk, self._analyst)
        app = _application()
        app.include_router(voting.routes(desk, Booth(desk, self._adviser), turns))
        app.include_router(dashboard.routes(desk, analysed, self._board, url))
        config = uvicorn.Config(
            guard.Guard(app, token, desk.holder, [own, self.address]),
            access_log=False,  # it would show the tokens
            log_config=None,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=5,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )
        try:
            config.load()
        except OSError as error:
            self.close()
            raise InputError(
                f"Cannot use the certificate {certificate} and its key: {error}"
            ) from None
        links.remember(study, self.address, self.port)

    def invite(self, name: str) -> str:
        """Return a new private link for one person."""
        return self.address + links.invite(self._study, name)

    def start(self) -> Self:
        self._thread.start()
        return self

    def warm_up(self) -> None:
        """Start on the slow things now, rather than when the first visitor waits."""
        self._board.parts(View())
        if self._study.invited:
            threading.Thread(target=conclude, args=(self._adviser, "best"), daemon=True).start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # Windows delivers Ctrl-C only between waits

    def close(self) -> None:
        """Finish the requests in hand, and stop."""
        self._server.should_exit = True
        self.wait()
        self._analyst.close()
        self._socket.close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.close()


def serve(study: Study, *, say: Callable[[str], None] = print, **options: Any) -> None:
    """Print the owner's link, and serve until Ctrl-C. The options are those of `Server`."""
    with Server(study, **options) as server, suppress(KeyboardInterrupt):
        server.warm_up()
        say(f"Dashboard: {server.link}")
        say("That link is yours alone. Invite others from the dashboard. Ctrl-C stops the server.")
        if server.exposed:
            _log.warning(
                "Links and answers cross the network unencrypted. Give a certificate, or "
                "listen on 127.0.0.1 behind a proxy with TLS."
            )
        server.wait()


def _reopened(study: Study) -> Study:
    return Study.open(study.path, study.ledger.functions) if study.path else study


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip() or not 0 <= port < 2**16:
        raise InputError(f"Give a host and a port from 0 to 65535, not {host!r} and {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it each reply waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application() -> FastAPI:
    # Tracing, where the environment sets it up, would export each address with its token.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=silent)

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            error = HTTPException(422, f"{first['loc'][-1]}: {first['msg']}.")
        elif isinstance(error, StorageError):
            _log.warning("%s", error)
            error = HTTPException(503, "The study’s file cannot be used just now.")
        elif not isinstance(error, HTTPException):
            error = HTTPException(400, str(error))
        return refusal(request, error)

    for kind in (HTTPException, RequestValidationError, TrimtabError):
        app.add_exception_handler(kind, refuse)
    return app
