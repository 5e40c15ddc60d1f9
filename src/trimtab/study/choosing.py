"""The half of `Study` that is about people: what they want, and what to recommend to them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem import findings
from trimtab.problem.answers import Answer, Question, expert_name
from trimtab.problem.statements import Statement
from trimtab.study import opening, polling
from trimtab.study.ledger import Ledger, locked
from trimtab.study.polling import Design

if TYPE_CHECKING:
    from trimtab.study.advisor import Advisor
    from trimtab.study.explainer import Explainer


class Choosing:
    """`expert=None` means the owner when answering, and the whole group when concluding."""

    ledger: Ledger

    @locked
    def prefer(self, *weights: Statement) -> None:
        """State preferences, in place of earlier ones. With no arguments, withdraw them."""
        opening.state(self.ledger, weights)

    @property
    def statements(self) -> tuple[Statement, ...]:
        """The preferences that stand stated."""
        return self.ledger.history().statements

    @locked
    def question(self, expert: str | None = None, *, rule: str = "value") -> Question:
        """Choose two designs for someone to compare. Raises `Exhausted` if no new pair is left."""
        return self._advisor.question(expert_name(expert), rule)

    def answer(self, question: Question, choice: str, *, key: str | None = None) -> bool:
        """Record "a", "b", "tie" or "skip". Return False, instead, if `key` was used before."""
        if not isinstance(question, Question):
            raise InputError(f"answer takes what question() returned, not {question!r:.80}.")
        answer = Answer(question.a, question.b, choice, question.expert, question.trials, key)
        return bool(polling.record(self.ledger, [answer]))

    def compare(self, a: Design, b: Design, choice: str, expert: str | None = None) -> None:
        """Record a comparison of two trials, or of two dicts of objective values."""
        polling.compare(self.ledger, a, b, choice, expert)

    def undo(self, expert: str | None = None) -> Answer:
        """Withdraw someone's last answer, and return it."""
        return polling.undo(self.ledger, expert)

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Everyone's answers that have not been undone, oldest first."""
        return self.ledger.history().answers

    @locked
    def best(self, expert: str | None = None) -> findings.Recommendation:
        """Recommend a simulated design for the group, or for one expert."""
        return self._advisor.best(expert)

    @locked
    def tradeoffs(self, expert: str | None = None) -> findings.Tradeoffs:
        """Return what the objectives are worth in terms of each other, at the best design."""
        return self._explainer.tradeoffs(expert)

    @locked
    def posterior(self, expert: str | None = None) -> findings.Posterior:
        """Return what is known of the utility's parameters."""
        return self._explainer.posterior(expert)

    @locked
    def panel(self) -> findings.Panel:
        """Return each expert's choice, where they disagree, and answers that do not fit."""
        return self._explainer.panel()

    @locked
    def outlook(self, expert: str | None = None) -> findings.Outlook:
        """Say whether more answers or more runs would help more."""
        return self._explainer.outlook(expert)

    @locked
    def scores(self, expert: str | None = None) -> Floats:
        """Return each run's worth by id: 1 for the best, 0 for a typical one, NaN if infeasible."""
        return self._advisor.scores(expert)

    @property
    def _advisor(self) -> Advisor:
        from trimtab.study.advisor import Advisor

        return Advisor(self.ledger)

    @property
    def _explainer(self) -> Explainer:
        from trimtab.study.explainer import Explainer

        return Explainer(self._advisor)

    # Experts' links

    def invite(self, expert: str) -> str:
        """Return a new secret token for someone, ending any earlier one. Only a hash is stored."""
        return polling.invite(self.ledger, expert)

    def revoke(self, expert: str) -> None:
        """End someone's token. Their answers stay."""
        polling.revoke(self.ledger, expert)

    def holder(self, token: str) -> str | None:
        """Return whose token this is, if it is valid."""
        return polling.holder(self.ledger, token)

    @property
    def invited(self) -> list[str]:
        """The experts who hold a valid token."""
        return list(polling.invitations(self.ledger))
