"""Choosing from a table, and answering at a real terminal."""

import os
import sys
from pathlib import Path

import pytest

import trimtab as tt
from trimtab.cli import alternatives, keys
from trimtab.cli.interview import Interview

CARS = """Our shortlist

Model;Price [EUR];Range (km);Seats
Sprite;18000;210;4
Hauler;52000;610;7
Dud;53000;200;2
Midway;29000;420;5
Nobody knows;;500;5
"""
CHOOSE = "choose cars.csv --minimize price --maximize range"


@pytest.fixture
def cars(trimtab):
    Path("cars.csv").write_text(CARS)


def test_choosing_names_rows_takes_units_and_resumes(trimtab, cars):
    shown = trimtab(CHOOSE, "a\n").stdout
    assert "price (EUR)" in shown
    assert "Dud" not in shown
    result = trimtab.json("choose cars.csv", "b\n")
    study = tt.Study.open(result["study"])
    assert (len(study.trials), len(study.answers)) == (5, 2)
    model = result["best"]["trial"]["metrics"]["Model"]
    assert CARS.splitlines()[result["line"] - 1].startswith(model)
    assert model in trimtab("best cars.csv.trimtab").stdout


@pytest.mark.parametrize(
    "words",
    [
        "cars.csv --maximize range seats --minimize price",
        "--minimize price --maximize range seats cars.csv",
        "cars.csv --minimise=price --maximize range,seats",
        "cars.csv --minimize price --maximize range --maximize seats",
    ],
)
def test_columns_can_be_listed_in_any_usual_way(words, trimtab, cars):
    study = tt.Study.open(trimtab.json(f"choose {words} -n 0")["study"])
    goals = {name: objective.goal for name, objective in study.objectives.items()}
    assert goals == {"price": "minimize", "range": "maximize", "seats": "maximize"}


def test_a_change_of_mind_or_of_the_table_keeps_the_answers(trimtab, cars):
    trimtab(CHOOSE, "a\n")
    result = trimtab.json(f"{CHOOSE} --target seats=7 --require 'seats >= 6'")
    assert result["best"]["trial"]["metrics"]["Model"] == "Hauler"
    Path("cars.csv").write_text(CARS.replace("610;7", "610;5").replace("200;2", "200;6"))
    result = trimtab.json("choose cars.csv")
    assert result["best"]["trial"]["metrics"]["Model"] == "Dud"
    assert len(tt.Study.open(result["study"]).answers) == 1


def test_a_renamed_row_gets_its_new_name(trimtab, cars):
    before = trimtab.json(CHOOSE)["best"]["trial"]
    Path("cars.csv").write_text(CARS.replace(before["metrics"]["Model"], "Renamed"))
    after = trimtab.json(CHOOSE)["best"]["trial"]
    assert (after["id"], after["metrics"]["Model"]) == (before["id"], "Renamed")


def test_a_refusal_leaves_no_study(trimtab, cars, monkeypatch):
    assert "--minimize" in trimtab.refusal("choose cars.csv")
    assert "'Price [EUR]'" in trimtab.refusal("choose cars.csv --minimize cost --maximize range")
    assert "two different goals" in trimtab.refusal(f"{CHOOSE} --maximize price")
    assert "no row with numbers in 'model'" in trimtab.refusal("choose cars.csv --minimize model")
    monkeypatch.setattr(alternatives, "MAX_ROWS", 4)
    assert "5 rows" in trimtab.refusal(CHOOSE)
    assert [path.name for path in Path().iterdir()] == ["cars.csv"]


def test_it_says_once_when_more_answers_would_not_matter(capsys):
    study = tt.Study({}, {"price": "minimize", "range": "maximize"}, seed=0)
    for i in range(8):
        study.add({}, {"price": i, "range": i**0.5})

    def cheaper(question):
        return "a" if question.a["price"] < question.b["price"] else "b"

    Interview(study).conduct(cheaper, 15)
    assert capsys.readouterr().out.count("unlikely to change the choice") == 1
    assert study.best().trial.id == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_needs_no_enter_and_is_left_as_it_was(monkeypatch):
    import termios

    keyboard, terminal = os.openpty()
    with os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        before = termios.tcgetattr(terminal)
        with keys.replies() as replies:
            os.write(keyboard, b"A\x1b[A\x1b[1;5B\n?\x1b[C\x1btu\x04a")  # with arrows up and down
            assert list(replies) == ["a", "b", "tie", "undo"]
        assert termios.tcgetattr(terminal) == before
    os.close(keyboard)
