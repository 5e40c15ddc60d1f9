"""Designs and results that are typed as NAME=VALUE. A slip is refused: it costs no experiment."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trimtab.cli.options import pairs
from trimtab.errors import InputError, suggestion
from trimtab.problem.definition import Problem
from trimtab.problem.parameters import Choice
from trimtab.problem.results import Result
from trimtab.tables.numbers import Marks, NumberReader, Unreadable


def params(words: list[str], problem: Problem) -> dict[str, Any]:
    """Read a design. Unknown names are left for the study to refuse."""
    design: dict[str, Any] = pairs(words, "span=10.5")
    for name, text in design.items():
        parameter = problem.parameters.get(name)
        if isinstance(parameter, Choice):
            design[name] = _choice(name, text, parameter)
        elif parameter is not None:
            design[name] = _number(name, text, parameter.unit)
    return design


def metrics(words: list[str], problem: Problem) -> dict[str, Any]:
    """Read results, given as words or as one JSON object."""
    if words[0].lstrip().startswith("{"):
        try:
            given = json.loads(" ".join(words))
        except ValueError as error:
            raise InputError(f"The results are not valid JSON: {error}.") from None
    else:
        given = {n: _metric(n, text, problem) for n, text in pairs(words, "mass=12.5").items()}
    numbers = Result.read(given).numbers
    if missing := [name for name in problem.metric_names if name not in numbers]:
        raise InputError(
            f"No number for {', '.join(map(repr, missing))}, so nothing was recorded."
            f"{_misspelling([n for n in given if n not in problem.metric_names], missing)} "
            "If the run gave none, use --failed REASON."
        )
    return given


def _misspelling(spare: Sequence[str], missing: Sequence[str]) -> str:
    return f" {spare[0]!r} is not needed. {suggestion(spare[0], missing)}" if spare else ""


def _metric(name: str, text: str, problem: Problem) -> Any:
    """Return a number, (mean, standard error) or, for a metric that is not needed, any text."""
    unit = problem.objectives[name].unit if name in problem.objectives else None
    try:
        mean, *error = (
            _number(name, part, unit) for part in re.split(r"±|\+/?-", text, maxsplit=1)
        )
    except InputError:
        if name in problem.metric_names:
            raise
        return text
    return (mean, abs(error[0])) if error else mean


def _choice(name: str, text: str, parameter: Choice) -> Any:
    """Return the option that is spelt so, whatever the case, or that is the same number."""
    if text in parameter.choices:
        return text
    for choice in parameter.choices:
        if str(choice).lower() == text.lower():
            return choice
    with suppress(InputError):
        if (number := _number(name, text, parameter.unit)) in parameter.choices:
            return number
    return text


def _number(name: str, text: str, unit: str | None) -> float:
    if not text:
        raise InputError(f"{name} has no value: write {name}=NUMBER, with no spaces.")
    try:
        return NumberReader([text], Marks([]), usual=".", unit=unit)(text)
    except Unreadable as error:
        cause = str(error).partition(". ")[0]  # the advice after it is about tables
        raise InputError(f"{name}: {text!r} {cause}.") from None
