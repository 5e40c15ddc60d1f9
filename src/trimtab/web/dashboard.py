"""The owner's routes. They state preferences and manage links; none touches the simulator."""

import threading
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Response
from fastapi.responses import HTMLResponse

from trimtab.reporting.document import report_html
from trimtab.reporting.plotly_js import plotly_script
from trimtab.study import Study
from trimtab.web import guard, links
from trimtab.web.board import Board, View
from trimtab.web.listing import Listing
from trimtab.web.logs import logs
from trimtab.web.responses import page, part
from trimtab.web.wishes import Wish

Text = Annotated[str, Body(embed=True)]


def routes(desk: Study, analysed: Study, board: Board, address: str | None) -> APIRouter:
    """`analysed` is the study's copy for slow work. Links start with `address`, if one is given."""
    router = APIRouter(dependencies=[Depends(guard.owner_only)])
    stating = threading.Lock()

    @router.get("/")
    def dashboard() -> Response:
        scripts = ["requests.js", "figures.js", "dashboard.js"]
        return page("dashboard.html", scripts, d=board.digest()[0], live=board.parts(View()))

    @router.get("/plotly.js")
    def plotly() -> Response:
        kept = {"Cache-Control": "private, max-age=86400"}
        return Response(plotly_script(), headers=kept, media_type="text/javascript")

    @router.get("/report")
    def report() -> Response:
        saved = {"Content-Disposition": 'attachment; filename="report.html"'}
        return HTMLResponse(report_html(analysed), headers=saved)

    @router.get("/api/parts")
    def parts(
        x: str | None = None,
        y: str | None = None,
        show: str = "all",
        sort: int = 0,
        descending: bool = True,
        page: int = 0,
        known: str = "",
    ) -> dict[str, Any]:
        view = View(x, y, Listing(show, sort, descending, page))
        return {name: each._asdict() for name, each in board.parts(view, known.split()).items()}

    @router.get("/api/runs/{id_}")
    def run(id_: int) -> dict[str, str]:
        digest, _ = board.digest()
        if not 0 <= id_ < len(digest.ids):
            raise HTTPException(404, f"There is no run {id_}.")
        trial = digest.trials[id_]
        return {"html": part("live.html", "run", digest, trial, logs(trial))}

    @router.post("/api/invite")
    def invite(name: Text) -> dict[str, str | None]:
        return {"address": address, "path": links.invite(desk, name)}

    @router.post("/api/revoke")
    def revoke(name: Text) -> None:
        desk.revoke(name)

    @router.post("/api/prefer")
    def prefer(wish: Wish) -> None:
        with stating:
            statement, stated = wish.statement(desk), desk.statements
            if statement.to_json() not in [each.to_json() for each in stated]:
                desk.prefer(*stated, statement)

    @router.post("/api/withdraw")
    def withdraw(statement: Text) -> None:
        with stating:
            desk.prefer(*(each for each in desk.statements if str(each) != statement))

    return router
