"""Putting questions to someone in the terminal."""

from collections.abc import Callable
from contextlib import suppress

from trimtab.cli import views
from trimtab.cli.keys import replies
from trimtab.cli.output import say
from trimtab.errors import Exhausted, InputError, NothingFeasible
from trimtab.problem.answers import Question
from trimtab.study import Study

_PROMPT = "Which do you prefer?  [a] [b] [t]ie [s]kip [u]ndo [q]uit: "


class Interview:
    """One sitting. Each answer is stored as it is given, so it may end at any moment."""

    def __init__(self, study: Study, expert: str | None = None, rule: str = "value") -> None:
        self._study, self._expert, self._rule = study, expert, rule
        self._asked: list[Question] = []
        self._settled = False
        self.answered = 0

    def at_keyboard(self, limit: int | None = None) -> bool:
        """Take the replies from standard input. Return False if the user has had enough."""
        with replies() as given, suppress(KeyboardInterrupt):
            return self.conduct(lambda question: next(given, "quit"), limit)
        say()
        return False

    def conduct(self, reply_to: Callable[[Question], str], limit: int | None = None) -> bool:
        """Ask until `limit` more answers are in, or no question is left. False means "quit"."""
        goal = None if limit is None else self.answered + limit
        question = None
        while goal is None or self.answered < goal:
            try:
                question = question or self._study.question(self._expert, rule=self._rule)
            except Exhausted as error:
                say(f"\n{error}")
                break
            self._show(question)
            reply = reply_to(question)
            say(reply)
            if reply == "quit":
                return False
            if reply == "undo":
                question = self._undo(question)
                continue
            self._study.answer(question, reply)
            self._asked.append(question)
            question = None
            if reply != "skip":
                self.answered += 1
                self._show_progress()
        return True

    def _show(self, question: Question) -> None:
        trials = self._study.trials
        say(f"\nQuestion {self.answered + 1}\n")
        names = [None if i is None else views.title(trials[i]) for i in question.trials]
        views.show_question(question, names)
        print(f"\n{_PROMPT}", end="", flush=True)

    def _undo(self, current: Question) -> Question | None:
        """Withdraw the last answer, and return the question to ask next if it is known."""
        try:
            answer = self._study.undo(self._expert)
        except InputError as error:
            say(error)
            return current
        say(f"Withdrew your answer {answer.choice!r}.")
        self._settled = False
        if not self._asked:
            return None  # it came from an earlier sitting
        self.answered -= answer.choice != "skip"
        return self._asked.pop()

    def _show_progress(self) -> None:
        study = self._study
        with suppress(NothingFeasible):
            best = study.best(self._expert)
            say(f"Leading ({best.chance}): {views.summary(best.trial, best.problem)}")
        outlook = study.outlook(self._expert)
        if outlook.settled and not self._settled:
            say(f"\n{outlook.advice}")
        self._settled = outlook.settled
