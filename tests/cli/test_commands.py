"""The commands around a simulator, as a user types them."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import trimtab as tt
from trimtab.cli import views
from trimtab.examples import STARTERS
from trimtab.examples.car.car import simulate as crash_test

LINE = """
budget = 6
seed = 0
[parameters]
x = { low = 0, high = 1 }
[objectives]
mass = { goal = "minimize", unit = "kg" }
reach = "maximize"
[simulator]
function = "line:simulate"
"""


@pytest.fixture
def line(trimtab):
    """A study with ten runs on a front, and no answers."""
    Path("line.toml").write_text(LINE)
    Path("line.py").write_text("def simulate(p): return {'mass': p['x'] ** 2, 'reach': p['x']}")
    Path("old.csv").write_text(
        "x,mass,reach\n" + "".join(f"{i / 9},{(i / 9) ** 2},{i / 9}\n" for i in range(10))
    )
    assert trimtab.json("import line.toml old.csv")["added"] == 10


def test_the_default_starter_runs_and_resumes_without_python_on_the_path(trimtab, monkeypatch):
    monkeypatch.setenv("PATH", "")
    trimtab("init")
    tried = trimtab.json("check beam.toml")["run"]
    assert tried["params"]["diameter"] <= 40 * tried["params"]["wall"]
    assert tried["metrics"]["mass"] > 0
    assert trimtab.json("status beam.toml")["finished"] == 0
    assert not Path("beam.trimtab").exists()
    assert trimtab.json("run beam.toml --budget 2")["finished"] == 2
    assert "Recommended: run" in trimtab("run beam.toml --budget 4").stdout
    state = trimtab.json("status beam.trimtab")
    assert (state["finished"], state["best"]) == (4, trimtab.json("best beam.toml")["trial"])


@pytest.mark.parametrize("name", STARTERS)
def test_every_starter_is_valid_and_replaces_nothing(name, trimtab):
    trimtab(f"init {name} --folder 'new place'")
    assert "is valid" in trimtab(f"check 'new place/{name}.toml' --no-run").stdout
    Path(f"new place/{name}.toml").write_text("mine")
    assert "exists already" in trimtab.refusal(f"init {name} --folder 'new place'")
    assert Path(f"new place/{name}.toml").read_text() == "mine"


def test_the_car_agrees_with_an_independent_implementation():
    """The expected values are those of pymoo's Carside problem."""
    names = "pillar_inner pillar_reinforcement floor_side cross_members door_beam door_beltline"
    design = dict(
        zip([*names.split(), "roof_rail"], [0.7, 1.2, 0.9, 1.4, 2.0, 0.6, 1.1], strict=True)
    )
    expected = [31.873006, 3.8148, 12.080415, 0.5271805, 0.2123498, 0.1848737]
    expected += [0.2716544, 26.703261, 25.38299, 31.36465, 9.20654, 14.95429]
    assert list(crash_test(design).values()) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("status absent.toml", "Cannot read absent.toml"),
        ("best old.csv", "not valid TOML"),
        ("best fake.trimtab", "not a trimtab study"),
        ("run line.trimtab", "needs the study's TOML file"),
        ("init baem", "Did you mean 'beam'"),
        ("compare line.toml --rule entropi", "Did you mean 'entropy'"),
        ("import line.toml absent.csv", "absent.csv: No such file"),
        ("import line.toml old.csv --column mass", "Expected something like"),
        ("export line.toml old.csv", "not an earlier export"),
        ("export line.toml out.pdf", ".xlsx"),
        ("tell line.toml 3 mass=1 reach=2", "only once"),
        ("tell line.toml 99 mass=1 reach=2", "no run 99"),
        ("tell line.toml 3", "Give either"),
        ("enqueue line.toml x=2", "outside its bounds"),
        ("predict line.toml y=2", "Unknown parameter 'y'"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(command, message, trimtab, line):
    Path("fake.trimtab").write_text("not a database at all")
    assert message in trimtab.refusal(command)


def test_check_finds_a_missing_program_and_a_misspelt_metric(trimtab, line):
    Path("line.py").write_text("def simulate(p): return {'mas': 1, 'reach': 2}")
    assert "'mas'" in trimtab.refusal("check line.toml")
    Path("line.toml").write_text(
        LINE.replace('function = "line:simulate"', 'command = "no-such-solver"')
    )
    assert "no-such-solver" in trimtab.refusal("check line.toml")


def test_a_vectorised_function_with_nsga2(trimtab, line):
    Path("fast.toml").write_text(
        'strategy = { name = "nsga2", population = 10 }\n' + LINE + "vectorized = true"
    )
    assert trimtab.json("check fast.toml")["run"]["metrics"] == {"mass": 0.25, "reach": 0.5}
    assert trimtab.json("run fast.toml --budget 30")["finished"] == 30


def test_experiments_by_hand(trimtab):
    trimtab("init lab")
    trimtab("enqueue lab.toml temperature=50 time=10 solvent=WATER")
    first = trimtab.json("ask lab.toml")
    assert first["params"] == {"temperature": 50, "time": 10, "solvent": "water"}
    assert [trial["id"] for trial in trimtab.json("ask lab.toml -n 3")] == [1, 2, 3]
    assert "Did you mean 'purity'" in trimtab.refusal("tell lab.toml 0 yield=60 purty=97")
    assert "could mean" in trimtab.refusal("tell lab.toml 0 yield=1,234 purity=97")
    slip = """tell lab.toml 0 '{"yield": "60", "purity": 97}'"""
    assert "No number for 'yield'" in trimtab.refusal(slip)
    assert len(trimtab.json("ask lab.toml --pending")) == 4

    told = trimtab.json("tell lab.toml 0 yield=62,5+-0.5 purity=97% by=Ann")
    assert told["metrics"] == {"yield": 62.5, "purity": 97, "by": "Ann"}
    assert told["standard_errors"] == {"yield": 0.5}
    assert "not feasible" in trimtab("""tell lab.toml 1 '{"yield": 1, "purity": 2}'""").stdout
    assert trimtab.json("tell lab.toml 2 yield=nan purity=97")["state"] == "failed"
    trimtab("tell lab.toml 3 --failed 'power cut' --retry")
    assert trimtab.json("ask lab.toml")["id"] == 3


@pytest.mark.parametrize(("typed", "meant"), [("1", 1.0), ("2.50", 2.5), ("1e1mm", 10.0)])
def test_a_numeric_choice_can_be_typed_in_any_form(typed, meant, trimtab):
    gauge = tt.Choice([1.0, 2.5, 10.0], unit="mm")
    tt.Study({"gauge": gauge}, {"mass": "minimize"}, path="sheet.trimtab").close()
    assert "no choice '3'" in trimtab.refusal("enqueue sheet.trimtab gauge=3")
    trimtab(f"enqueue sheet.trimtab gauge={typed}")
    assert trimtab.json("ask sheet.trimtab")["params"] == {"gauge": meant}


def test_json_holds_the_documented_keys(trimtab, line):
    best = trimtab.json("best line.toml")
    assert list(best) == ["trial", "probability", "runners_up", "basis"]
    assert list(best["runners_up"][0]) == ["trial", "probability"]
    fields = "id params metrics state feasible reason standard_errors folder"
    assert list(best["trial"]) == fields.split()
    tradeoffs = trimtab.json("tradeoffs line.toml")
    assert tradeoffs.keys() == {"weights", "intervals", "importance", "rates"}
    assert list(tradeoffs["rates"][0]) == ["name", "step", "against", "worth", "interval"]


def test_looking_at_results(trimtab, line):
    front = trimtab.json("pareto line.toml")
    assert [trial["id"] for trial in front] == list(range(10))
    assert "mass (kg)" in trimtab("pareto line.toml").stdout
    weights = trimtab.json("tradeoffs line.toml")["weights"]
    assert weights["mass"] < 0 < weights["reach"]
    assert trimtab.json("predict line.toml x=0.5")["mass"]["mean"] == pytest.approx(0.25, abs=0.01)
    assert "Nobody has answered" in trimtab("experts line.toml").stdout


def test_status_tells_when_runs_were_cut_short(trimtab, line):
    study = tt.Study.open("line.trimtab")
    study.enqueue({"x": 0.3})
    study.ledger.dispatcher.claim(1)
    assert "cut short" in trimtab("status line.toml").stdout
    assert trimtab.json("status line.toml")["interrupted"] == 1


def test_nothing_feasible_lists_the_nearest_misses(trimtab, line):
    Path("line.toml").write_text('constraints = ["reach >= 5"]\n' + LINE)
    assert "run 9" in trimtab.refusal("best line.toml")
    assert trimtab.json("pareto line.toml") == []
    assert trimtab.json("compare line.toml", "a\n")["best"] is None


def test_compare_takes_piped_answers_and_undoes(trimtab, line):
    result = trimtab("compare line.toml --expert Ann", "a\nB\nu\nwhat\ntie skip\nq\na\n")
    answers = tt.Study.open("line.trimtab").answers
    assert [(a.expert, a.choice) for a in answers] == [("Ann", c) for c in ("a", "tie", "skip")]
    tables = [part.partition("Which")[0] for part in result.stdout.split("Question ")[1:]]
    assert tables[3] == tables[1]  # the question whose answer was undone comes again
    assert "'what' is not an answer" in result.stderr
    assert trimtab.json("compare line.toml -n 2", "aaaa")["answered"] == 2


def test_experts_are_shown_side_by_side(trimtab, line):
    study = tt.Study.open("line.trimtab")
    for i in range(9):
        study.compare(study.trials[i], study.trials[i + 1], "a", expert="light")
        study.compare(study.trials[i], study.trials[i + 1], "b", expert="far")
    people = trimtab.json("experts line.toml")["experts"]
    assert people["light"]["best"]["trial"]["id"] < people["far"]["best"]["trial"]["id"]
    assert trimtab.json("best line.toml --expert far") == people["far"]["best"]
    assert "(the group)" in trimtab("experts line.toml").stdout
    for _ in range(2):
        assert trimtab.json("export line.toml answers.xlsx --answers")["rows"] == 18
    assert trimtab.json("import line.toml answers.xlsx --answers")["known"] == 18


def test_users_text_is_neither_markup_nor_an_escape(trimtab):
    name = "[bold]m[/x]\x1b[2J"
    study = tt.Study({"x": tt.Choice([name, "b"])}, {name: "minimize"}, path="odd.db")
    study.add({"x": name}, {name: 1})
    study.fail(study.ask(), name)
    for command in ("best", "pareto", "status"):
        shown = trimtab(f"{command} odd.db").stdout
        assert "\x1b" not in shown
        assert r"[bold]m[/x]\x1b[2J" in shown


def test_status_loads_no_heavy_library_and_survives_an_ascii_terminal(trimtab, line):
    tt.Study.open("line.trimtab").compare(
        {"mass": 1, "reach": 1}, {"mass": 2, "reach": 2}, "a", "Zoë"
    )
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "trimtab", "status", "line.toml"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "10 finished" in result.stdout
    loaded = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "numba", "plotly", "moocore", "fastapi", "pandas"}


def test_the_demo_finds_what_its_simulated_expert_wants(trimtab, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    shown = trimtab("demo").stdout
    assert "SIMULATED EXPERT" in shown
    assert "Why:" in shown
    [data] = tmp_path.glob("trimtab-demo-*/car.trimtab")
    metrics = json.loads(trimtab(f"best {data} --json").stdout)["trial"]["metrics"]
    # The least that this price can be is 127.9; a typical feasible design costs 135.
    assert metrics["weight"] + 14 * metrics["pubic_force"] + 4 * metrics["intrusion"] < 129.9


def test_a_near_miss_of_the_studys_name_points_to_it(trimtab, line):
    assert "Did you mean line.toml?" in trimtab.refusal("status line")
    trimtab("choose old.csv --minimize mass --maximize reach", keys="q")
    assert "Did you mean old.csv.trimtab?" in trimtab.refusal("best old.csv")


def test_running_a_study_without_a_simulator_points_to_ask(trimtab):
    trimtab("init lab")
    assert "trimtab ask" in trimtab.refusal("run lab.toml")


def test_a_misspelt_script_in_mid_study_fails_no_design(trimtab):
    trimtab("init")
    trimtab("run beam.toml --budget 1")
    Path("beam.py").rename("tube.py")
    assert "'beam.py' was not found" in trimtab.refusal("run beam.toml --budget 2")
    Path("tube.py").rename("beam.py")
    state = trimtab.json("run beam.toml --budget 2")
    assert (state["finished"], state["failed"]) == (2, 0)


def test_a_likelier_runner_up_is_explained(trimtab, line, capsys):
    best = tt.Study.open("line.trimtab").best()
    for chance, explained in ((0.0, True), (1.0, False)):
        views.show_recommendation(replace(best, probability=chance))
        assert ("safer choice" in capsys.readouterr().out) is explained


def test_python_takes_the_keys_of_compare(trimtab, line):
    study = tt.Study.open("line.trimtab")
    for key in "tS":
        study.answer(study.question(), key)
    assert [answer.choice for answer in study.answers] == ["tie", "skip"]
