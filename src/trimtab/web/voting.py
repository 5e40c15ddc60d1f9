"""The voting page's routes. Whoever holds the token is who answers: no request names an expert."""

import logging
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Response

from trimtab.errors import Exhausted, NothingFeasible, TrimtabError
from trimtab.plot.digest import study_title
from trimtab.study import Study
from trimtab.web import guard
from trimtab.web.booth import Booth
from trimtab.web.responses import page, part
from trimtab.web.turns import Turns

Visitor = Annotated[guard.Visitor, Depends(guard.visitor)]
Choice = Literal["a", "b", "tie", "skip"]
_log = logging.getLogger("trimtab")


def routes(desk: Study, booth: Booth, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.get("/vote")
    def vote(visitor: Visitor) -> Response:
        return page("vote.html", ["requests.js", "vote.js"], title=study_title(desk), who=visitor)

    def put_question(visitor: guard.Visitor) -> dict[str, Any]:
        ticket = None
        try:
            ballot = booth.ballot(visitor.name)
            ticket, html = ballot.ticket, part("ballot.html", "question", ballot)
        except TrimtabError as error:
            if not isinstance(error, Exhausted | NothingFeasible):
                _log.warning("No question for %s: %s", visitor.name, error)
            # The cause may name files, functions or results, which are the owner's business.
            html = part("ballot.html", "waiting", str(error) if visitor.owner else None)
        count = sum(answer.choice != "skip" for answer in booth.answers(visitor.name))
        return {
            "ticket": ticket,
            "question": html,
            "progress": part("ballot.html", "progress", count, suggested(len(desk.objectives))),
            "latest": booth.latest(visitor.name),
        }

    @router.get("/api/question")
    async def question(visitor: Visitor) -> dict[str, Any]:
        return await turns.urgently(put_question, visitor)

    @router.get("/api/lesson")
    async def lesson(visitor: Visitor) -> dict[str, Any]:
        learned = await turns.when_quiet(booth.lesson, visitor.name)
        return {"lesson": part("ballot.html", "lesson", learned)}

    @router.post("/api/answer")
    def answer(
        visitor: Visitor, ticket: Annotated[str, Body()], choice: Annotated[Choice, Body()]
    ) -> dict[str, bool]:
        return {"new": booth.record(visitor.name, ticket, choice)}

    @router.post("/api/undo")
    def undo(visitor: Visitor, answer: Annotated[int, Body(embed=True)]) -> dict[str, bool]:
        return {"undone": booth.undo(visitor.name, answer)}

    return router


def suggested(objectives: int) -> int:
    """Return how many answers to ask of a person: more for more objectives, but one sitting."""
    return min(4 + 2 * objectives, 25)
