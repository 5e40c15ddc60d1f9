"""How studies, questions and recommendations appear in notebooks: plain HTML, no scripts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from trimtab.problem.display import listing, percent, quantity, with_unit
from trimtab.problem.parameters import Choice, Parameter

if TYPE_CHECKING:
    from trimtab.problem.answers import Question
    from trimtab.problem.definition import Problem
    from trimtab.problem.findings import Recommendation, Status

_CELL = 'style="text-align:left;padding:.25em 1.5em .25em .5em"'
# Notebooks run MathJax over their output; these classes keep it off users' dollar signs.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'


def question_html(question: Question) -> str:
    rows = [
        (
            with_unit(line.name, line.unit),
            line.a + " ✓" * (line.better == "a"),
            line.b + " ✓" * (line.better == "b"),
            line.difference or "same",
            line.direction,
        )
        for line in question.lines()
    ]
    table = _table(("", *question.titles, "B − A", ""), rows)
    return _FRAME.format(_text("Which do you prefer?", "strong") + table)


def recommendation_html(best: Recommendation) -> str:
    trials, chances = zip((best.trial, best.probability), *best.runners_up, strict=True)
    rows = [["chance of being preferred", *map(percent, chances)]]
    for name, objective in best.problem.objectives.items():
        rows.append([with_unit(name, objective.unit), *(quantity(t.metrics[name]) for t in trials)])
    for name, parameter in best.problem.parameters.items():
        rows.append([with_unit(name, parameter.unit), *(quantity(t.params[name]) for t in trials)])
    title = "Recommended: " + ", ".join(dict.fromkeys([f"run {best.trial.id}", best.trial.name]))
    table = _table(["", *(f"run {trial.id}" for trial in trials)], rows)
    return _FRAME.format(_text(title, "strong") + table + _text(f"Basis: {best.basis}"))


def study_html(problem: Problem, status: Status) -> str:
    counts = (
        f"Study: {status.finished:,} finished ({status.feasible:,} feasible), {status.failed:,} "
        f"failed, {status.running:,} running, {sum(status.answers.values()):,} answers"
    )
    rows = [(with_unit(n, o.unit), "objective", o.direction) for n, o in problem.objectives.items()]
    rows += [(with_unit(n, p.unit), "parameter", domain(p)) for n, p in problem.parameters.items()]
    rows += [("", "constraint", text) for text in problem.constraints]
    rows += [("", "preference", text) for text in status.statements]
    notes = list(status.notes)
    if best := status.best:
        when = "Best" if status.current else "Best when last worked out"
        notes.insert(0, f"{when}: run {best.id}, {listing(best.metrics, problem.objectives)}")
    table = _table(("name", "role", "meaning"), rows)
    return _FRAME.format(_text(counts, "strong") + table + "".join(map(_text, notes)))


def domain(parameter: Parameter) -> str:
    """Say which values a parameter may take."""
    if isinstance(parameter, Choice):
        return ", ".join(map(str, parameter.choices))
    return f"{quantity(parameter.low)} to {quantity(parameter.high)}{', log scale' * parameter.log}"


def _text(text: str, tag: str = "span") -> str:
    return f"<p><{tag}>{escape(text)}</{tag}></p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag} {_CELL}>{escape(c)}</{tag}>" for c in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in rows)
    return f"<table><thead>{row(header, 'th')}</thead><tbody>{body}</tbody></table>"
