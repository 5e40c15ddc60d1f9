"""`trimtab demo`: the whole loop on a published problem, in under a minute."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab.cli.options import quoted
from trimtab.cli.output import say
from trimtab.examples import copy_starter

if TYPE_CHECKING:
    from trimtab.problem.answers import Question

_FIRST_RUNS, _ROUNDS, _QUESTIONS, _RUNS = 20, 2, 5, 8
# What the simulated expert would pay, in kilograms, to lower each objective by one unit.
_PRICES = {"weight": 1.0, "pubic_force": 14.0, "intrusion": 4.0}
_EXPERT = "simulated expert"


def demo(
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Let a simulated expert answer, even at a terminal.")
    ] = False,
) -> None:
    """See it work: design a car's side for a crash test."""
    from trimtab.cli import views
    from trimtab.cli.interview import Interview
    from trimtab.studyfile import open_study, read_study_file

    folder = Path(tempfile.mkdtemp(prefix="trimtab-demo-"))
    file = read_study_file(copy_starter("car", folder)[0])
    study, (simulator, options) = open_study(file, write=True), file.simulator()
    asking = sys.stdin.isatty() and sys.stdout.isatty() and not simulated
    say(
        "Car side impact: choose seven panel thicknesses for a light car that protects its\n"
        "passenger, within ten limits of the European crash test. Each run starts a program."
    )
    if not asking:
        say(
            f"\nA SIMULATED EXPERT answers the questions. To it, 0.1 kN of pubic force is worth "
            f"{_PRICES['pubic_force'] / 10:g} kg\nand 1 mm/ms of intrusion "
            f"{_PRICES['intrusion']:g} kg. trimtab is not told this."
        )

    say(f"\n== {_FIRST_RUNS} runs to see what is possible")
    study.optimize(simulator, _FIRST_RUNS, **options)
    interview, willing = Interview(study, None if asking else _EXPERT), True
    for round_ in range(1, _ROUNDS + 1):
        if willing:
            say(f"\n== {_QUESTIONS} questions for {'you' if asking else 'the ' + _EXPERT}")
            if asking:
                willing = interview.at_keyboard(_QUESTIONS)
            else:
                interview.conduct(_simulated_reply, _QUESTIONS)
        say(f"\n== {_RUNS} runs{', steered by the answers' * bool(interview.answered)}")
        study.optimize(simulator, _FIRST_RUNS + round_ * _RUNS, **options)

    say("\n== The result\n")
    views.show_recommendation(study.best())
    if interview.answered:
        whose = "your" if asking else f"the {_EXPERT}'s"
        say(f"\nWhy: near this design, {whose} answers say that")
        for sentence in study.tradeoffs().sentences():
            say(f"  {sentence}")
    say(f"\nThe study is kept. Look further with: trimtab report {quoted(file.path)}")


def _simulated_reply(question: Question) -> str:
    lead = sum(price * (question.b[name] - question.a[name]) for name, price in _PRICES.items())
    print(f"({_EXPERT}) ", end="")
    return "tie" if abs(lead) < 0.05 else "a" if lead > 0 else "b"
