"""Recording answers, and who may give them."""

import hashlib
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trimtab.errors import InputError
from trimtab.problem.answers import Answer, choice_of, expert_name
from trimtab.problem.checks import within_limit
from trimtab.problem.runs import Trial
from trimtab.study.ledger import Ledger

Design = Trial | Mapping[str, float]


def record(ledger: Ledger, answers: Sequence[Answer]) -> int:
    """Check and store answers, all or none. Return how many were new."""
    with ledger.transaction():
        problem, before = ledger.problem, len(ledger.store.answers)
        checked = [
            replace(
                answer,
                a=problem.named(problem.objective_row(answer.a, "design A")),
                b=problem.named(problem.objective_row(answer.b, "design B")),
                choice=choice_of(answer.choice),
                expert=expert_name(answer.expert),
                time=answer.time or time.time(),
            )
            for answer in answers
        ]
        _admit(ledger, {answer.expert for answer in checked})
        ledger.store.add_answers(checked)
        return len(ledger.store.answers) - before


def compare(ledger: Ledger, a: Design, b: Design, choice: str, expert: str | None) -> None:
    (id_a, first), (id_b, second) = _side(ledger, a), _side(ledger, b)
    record(ledger, [Answer(first, second, choice, expert_name(expert), (id_a, id_b))])


def _side(ledger: Ledger, design: Design) -> tuple[int | None, Any]:
    """Return a design's id, if it is a run of this study, and its metrics."""
    if not isinstance(design, Trial):
        return None, design
    if design.id < len(ledger.runs):
        [now] = ledger.trials([design.id])
        if now.params == design.params:  # one from `ask` holds no metrics, though its run may
            return design.id, design.metrics or now.metrics
    return None, design.metrics


def undo(ledger: Ledger, expert: str | None) -> Answer:
    name = expert_name(expert)
    with ledger.transaction():
        for answer in reversed(ledger.store.answers):
            if answer.expert == name:
                ledger.store.withdraw(answer)
                return answer
    raise InputError(f"There is no answer{f' by {name}' if expert else ''} to undo.")


def invite(ledger: Ledger, expert: str) -> str:
    name, token = expert_name(expert), secrets.token_urlsafe(32)
    with ledger.transaction():
        _admit(ledger, {name})
        ledger.set_memo("invitations", {**invitations(ledger), name: digest(token)})
    return token


def revoke(ledger: Ledger, expert: str) -> None:
    with ledger.transaction():
        remaining = dict(invitations(ledger))
        if remaining.pop(expert_name(expert), None) is None:
            raise InputError(f"{expert!r} has no invitation. Invited: {list(remaining)}.")
        ledger.set_memo("invitations", remaining)


def holder(ledger: Ledger, token: str) -> str | None:
    given = digest(token)
    return next(
        (n for n, d in invitations(ledger).items() if secrets.compare_digest(d, given)), None
    )


def invitations(ledger: Ledger) -> Mapping[str, str]:
    return ledger.memo("invitations") or {}


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _admit(ledger: Ledger, names: set[str]) -> None:
    """Refuse names that would take the study past its limit of experts."""
    known = {answer.expert for answer in ledger.store.answers} | set(invitations(ledger))
    within_limit("experts", len(known | names))
