"""Answers as a table, in both directions: expert, choice, and each objective for A and for B."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from trimtab.errors import InputError
from trimtab.problem.answers import Answer, expert_name
from trimtab.problem.definition import Problem
from trimtab.tables.cells import folded
from trimtab.tables.headers import Field
from trimtab.tables.repeats import pair_off, rounded_from
from trimtab.tables.table import Table

_SIDES = ("a", "b")
_WORDS = {"a": "a", "b": "b", "tie": "tie", "equal": "tie", "same": "tie", "skip": "skip"}


def answer_fields(problem: Problem) -> tuple[list[Field], list[Sequence[str]]]:
    """Return the columns to look for, and those that are needed."""
    fields = [
        Field(f"{name}_{side}", objective.unit, aliases=[f"{side} {name}"])
        for side in _SIDES
        for name, objective in problem.objectives.items()
    ]
    fields.append(Field("choice", choices=list(_WORDS), aliases=["answer", "preferred"]))
    bookkeeping = [
        Field("expert", aliases=["person", "who", "respondent"], optional=True),
        Field("answer_id", optional=True),
    ]
    return fields + bookkeeping, [[each.name] for each in fields]


def read_answers(table: Table, problem: Problem) -> list[Answer | None]:
    """Return each row's answer, or None where no choice is made yet.

    An answer's `id` is the one that it had when it was exported, or -1.
    """
    choices = table.choices(table.found["choice"])
    words = list(_WORDS.values())
    columns = [table.found[f"{name}_{side}"] for side in _SIDES for name in problem.objectives]
    numbers = np.column_stack([table.numbers(column) for column in columns])
    for row, j in np.argwhere(np.isnan(numbers) & (choices >= 0)[:, None])[:1]:
        raise table.refusal(row, columns[j], "gives no value, but an answer needs every objective")

    answers: list[Answer | None] = []
    spellings: dict[str, str] = {}
    ids = table.text_field("answer_id")
    for row, typed in enumerate(table.text_field("expert")):
        if choices[row] < 0:
            answers.append(None)
            continue
        try:
            expert = spellings.setdefault(
                folded(typed), expert_name(" ".join(typed.split()) or None)
            )
        except InputError:
            raise table.refusal(row, table.found["expert"], "cannot be a person's name") from None
        a, b = map(problem.named, numbers[row].reshape(2, -1))
        id_ = int(ids[row]) if ids[row].isdecimal() else -1
        answers.append(Answer(a, b, words[choices[row]], expert, id=id_))
    return answers


def content(answer: Answer, problem: Problem) -> tuple[Any, ...]:
    """Return what makes two answers the same."""
    numbers = (side.get(name) for side in (answer.a, answer.b) for name in problem.objectives)
    return folded(answer.expert), answer.choice, *numbers


def match_answers(known: Sequence[Answer], new: Sequence[Answer], problem: Problem) -> list[int]:
    """Return the id of the recorded answer that each new one repeats, or -1."""
    contents = {answer.id: content(answer, problem) for answer in known}
    match = pair_off(contents.items(), (content(answer, problem) for answer in new)).tolist()
    free = contents.keys() - set(match)
    for row, answer in enumerate(new):
        if match[row] < 0 and answer.id in free:
            written, exact = content(answer, problem), contents[answer.id]
            numbers = np.array(written[2:], float), np.array(exact[2:], float)
            if written[:2] == exact[:2] and rounded_from(*numbers):
                match[row] = answer.id
                free.remove(answer.id)
    return list(match)


def answer_columns(answers: Sequence[Answer], problem: Problem) -> dict[str, list[Any]]:
    """Return answers as columns. `run_a` and `run_b` are empty for a predicted design."""
    columns: dict[str, list[Any]] = {
        "answer_id": [answer.id for answer in answers],
        "expert": [answer.expert for answer in answers],
        "choice": [answer.choice for answer in answers],
    }
    for side in _SIDES:
        for name in problem.objectives:
            columns[f"{name}_{side}"] = [getattr(answer, side).get(name) for answer in answers]
    for at, side in enumerate(_SIDES):
        columns.setdefault(f"run_{side}", [answer.trials[at] for answer in answers])
    columns["answered"] = [
        datetime.fromtimestamp(answer.time, UTC).isoformat(timespec="seconds") for answer in answers
    ]
    return columns
