"""Putting questions to people, and taking each answer once.

A question travels with a ticket: its two designs and a serial number, signed together with the
expert's name. So an answer needs no memory of the server's and outlives a restart, while nobody
can answer a question of their own making, or another's.
"""

import hmac
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from trimtab.errors import InputError
from trimtab.plot.digest import conclude
from trimtab.problem.answers import Answer, Question
from trimtab.problem.findings import Outlook, Tradeoffs
from trimtab.study import Study

_SECRET = "question signature"


@dataclass(frozen=True)
class Ballot:
    question: Question
    ticket: str
    names: tuple[str, str]
    after: int | None  # the id of the expert's latest answer when this was put


@dataclass(frozen=True)
class Lesson:
    """What one expert's answers have taught."""

    tradeoffs: Tradeoffs
    outlook: Outlook | None

    @property
    def sentences(self) -> list[str]:
        """The trade-offs of the three objectives that matter most."""
        found = self.tradeoffs
        said = zip(found.rates, found.sentences(), strict=True)
        return [text for _, text in sorted(said, key=lambda r: -found.importance[r[0].name])][:3]


class Booth:
    """`desk` records and is never busy for long; `adviser` is the same study, and may be."""

    def __init__(self, desk: Study, adviser: Study) -> None:
        self._desk, self._adviser = desk, adviser
        self._open: dict[str, Ballot] = {}
        self._answered: dict[str | None, Question] = {}  # by serial number, in case of an undo
        with desk.ledger.transaction():
            if desk.ledger.memo(_SECRET) is None:
                desk.ledger.set_memo(_SECRET, secrets.token_hex(32))
        self._secret = desk.ledger.memo(_SECRET).encode()

    def answers(self, expert: str) -> list[Answer]:
        return [answer for answer in self._desk.answers if answer.expert == expert]

    def latest(self, expert: str) -> int | None:
        return next((answer.id for answer in reversed(self.answers(expert))), None)

    def ballot(self, expert: str) -> Ballot:
        """Return the expert's open question, the same in every tab, or else choose one."""
        ballot, latest = self._open.get(expert), self.latest(expert)
        if (
            ballot
            and ballot.after == latest
            and ballot.question.objectives == self._desk.objectives
        ):
            return ballot
        return self._put(self._adviser.question(expert), latest)

    def _put(self, question: Question, after: int | None) -> Ballot:
        sides = [[side[name] for name in question.objectives] for side in (question.a, question.b)]
        content = json.dumps([*sides, question.trials, secrets.token_hex(12)])
        ticket = self._signature(question.expert, list(question.objectives), content) + content
        trials = self._desk.trials
        a, b = ("" if id_ is None else trials[id_].name for id_ in question.trials)
        ballot = self._open[question.expert] = Ballot(question, ticket, (a, b), after)
        return ballot

    def _signature(self, expert: str, objectives: Sequence[str], content: str) -> str:
        signed = json.dumps([expert, objectives, content]).encode()
        return hmac.new(self._secret, signed, "sha256").hexdigest()

    def record(self, expert: str, ticket: str, choice: str) -> bool:
        """Record an answer. Return False, instead, if this ticket has been used."""
        names, signature, content = list(self._desk.objectives), ticket[:64], ticket[64:]
        expected = self._signature(expert, names, content)
        if not (signature.isascii() and hmac.compare_digest(signature, expected)):
            raise InputError("That question is not yours, or the study has changed since.")
        a, b, trials, serial = json.loads(content)
        a, b = (dict(zip(names, side, strict=True)) for side in (a, b))
        new = self._desk.answer(Question(a, b, expert, tuple(trials)), choice, key=serial)
        if (ballot := self._open.get(expert)) and ballot.ticket == ticket:
            self._answered[serial] = ballot.question
            self._open.pop(expert, None)
        return new

    def undo(self, expert: str, answer_id: int) -> bool:
        """Withdraw an answer if it is the expert's latest, and put its question again."""
        with self._desk.ledger.transaction():
            if self.latest(expert) != answer_id:
                return False
            answer = self._desk.undo(expert)
        if question := self._answered.pop(answer.key, None):
            self._put(question, self.latest(expert))
        return True

    def lesson(self, expert: str) -> Lesson | None:
        """Without answers of their own, an expert would only learn of other people's."""
        if all(answer.choice == "skip" for answer in self.answers(expert)):
            return None
        tradeoffs, outlook = (conclude(self._adviser, n, expert) for n in ("tradeoffs", "outlook"))
        if isinstance(tradeoffs, Exception):
            return None
        return Lesson(tradeoffs, None if isinstance(outlook, Exception) else outlook)
