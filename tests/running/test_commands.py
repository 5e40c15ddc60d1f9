"""Commands and their input decks, run for real."""

import json
import sys
from pathlib import Path

import pytest

import trimtab as tt
from tests.running.helpers import assert_all_good, make_study, script
from trimtab.loop import try_design
from trimtab.problem.definition import Problem
from trimtab.runners.decks import Deck
from trimtab.runners.durations import to_seconds

PROBLEM = Problem(
    {"span": tt.Float(-9, 9), "ribs": tt.Int(1, 9), "alloy": tt.Choice(["a b", "c"])},
    {"mass": "minimize", "drag": "minimize"},
)
DESIGN = {"span": 0.1 + 0.2, "ribs": 4, "alloy": "a b"}
RESULT = """echo '{"mass": 1, "drag": 2}'"""


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, design=DESIGN, **options):
    return try_design(PROBLEM, tt.Command(command, **options), design, None, Path("s.trimtab"))


def write(name, text, mode=0o644):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(mode)


def test_values_stay_single_words_and_files_beside_become_full_paths(tmp_path):
    write("my sim.py", "import json, sys; print(json.dumps(dict(mass=1, drag=2, words=sys.argv)))")
    write("4", "a file that a value happens to name")
    write("results.json", '{"mass": 9, "drag": 9}')
    write("mesh/4.msh", "")
    nasty = "$(touch x); 'q' {ribs} > y"
    command = "{python} 'my sim.py' --span={span} {ribs} {alloy} results.json mesh/{ribs}.msh"
    outcome = run(command, DESIGN | {"alloy": nasty})
    assert outcome.metrics["mass"] == 1
    assert outcome.metrics["words"] == [
        str(tmp_path / "my sim.py"),
        "--span=0.30000000000000004",
        "4",
        nasty,
        "results.json",
        str(tmp_path / "mesh/4.msh"),
    ]
    assert json.loads(Path(outcome.folder, "params.json").read_text())["alloy"] == nasty


def test_needed_numbers_may_come_in_quotes():
    outcome = run(["echo", '{"mass": "1.5", "drag": 2, "part": "007"}'])
    assert outcome.metrics == {"mass": 1.5, "drag": 2, "part": "007"}


def test_python_need_not_be_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    write("sim.py", "import json, sys; print(json.dumps(dict(mass=1, drag=2, by=sys.executable)))")
    assert run("python sim.py").metrics["by"] == sys.executable


def test_an_input_deck_with_links_and_patterns():
    write("wing.inp.template", "SPAN {span:8.3f}\nsolver { ribs {ribs}; }\n")
    write("solve.sh", "#!/bin/sh\ncat > echo.out; cat mesh/loads; echo DRAG= $RIBS.5D-1", 0o755)
    write("mesh/loads", "iteration 1 MASS = 9\niteration 2 MASS = 1.25D+02 kg\n")
    metrics = {
        "mass": "MASS",
        "drag": r"DRAG=\s*{number}",
        "span_read": {"file": "echo.out", "after": "SPAN"},
        "optional": "NOT PRINTED",
    }
    files = {"templates": ["wing.inp.template"], "links": ["mesh"], "stdin": "wing.inp"}
    outcome = run("./solve.sh", metrics=metrics, env={"RIBS": "{ribs}"}, **files)
    assert outcome.metrics == {"mass": 125.0, "drag": 0.45, "span_read": 0.3}
    assert Path(outcome.folder, "wing.inp").read_text() == "SPAN    0.300\nsolver { ribs 4; }\n"
    assert Path(outcome.folder, "mesh").is_symlink()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_template_changes_only_in_its_placeholders(encoding, tmp_path):
    text = '! Höhe in °\r\n{"a": {"b": %s}} ${HOME} {other} %s %s\r\n'
    text = "\ufeff" * (encoding == "utf-16-be") + text
    Path("deck").write_bytes((text % ("{ribs}", "{{ ribs }}", "${ribs:02d}")).encode(encoding))
    deck = Deck({"in/deck": "deck"}, (), tmp_path)
    deck.check(DESIGN)
    deck.write(tmp_path / "run", DESIGN)
    assert Path("run/in/deck").read_bytes() == (text % ("4", "4", "04")).encode(encoding)


def test_a_dakota_driver():
    driver = """#!/bin/sh
awk '$2 == "span" {s = $1} $2 == "ribs" {r = $1} END {print s * 10, "f1"; print r, "f2"}' $1 > $2"""
    write("driver", driver, 0o755)
    outcome = run("driver", dakota=["drag", "mass"])
    assert outcome.metrics == {"drag": 3.0, "mass": 4.0}
    lines = [line.split() for line in Path(outcome.folder, "params.in").read_text().splitlines()]
    assert lines[:2] == [["3", "variables"], ["3.0000000000000004e-01", "span"]]
    assert lines[4:7] == [["2", "functions"], ["1", "ASV_1:drag"], ["1", "ASV_2:mass"]]
    assert lines[-1] == ["1", "eval_id"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{RESULT}; echo 'negative volume' >&2; exit 3", "status 3: negative volume"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("""echo "{'mass': 1, 'drag': 2}" """, "json.dumps"),
        ("echo done", "no results.json and printed no"),
        (f"{RESULT}; echo '{{\"mass\": 1,' > results.json", "results.json is not valid JSON"),
        ("""echo '{"mas": 1, "drag": 2}'""", "'mass', but the simulator returns 'mas'"),
    ],
)
def test_a_failure_says_why_and_where(body, message):
    with pytest.raises(tt.SimulatorError, match=f"(?s){message}.*s.runs/check/0000"):
        run(["sh", "-c", body])


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("sim {spam}", {}, "Did you mean 'span'"),
        ("sim --width={width}", {}, "{width} is not a parameter"),
        ("sim > out.txt", {}, "no shell"),
        ("sim 'open", {}, "cannot be split"),
        ("", {}, "empty"),
        ("sim", {"templates": "absent"}, "no file"),
        ("sim", {"templates": "typo"}, "Did you mean {ribs}"),
        ("sim", {"templates": {"../up": "typo"}}, "outside"),
        ("sim", {"templates": {"case/a": "typo"}, "links": "case"}, "through the link"),
        ("sim", {"results": "case/out.json", "links": "case"}, "All runs would share"),
        ("sim", {"metrics": {"mass": {"file": "/tmp/out", "after": "M"}}}, "All runs would share"),
        ("sim", {"metrics": {"mass": "(a)(b)"}}, "2 groups"),
        ("sim", {"metrics": {"mass": {"patern": "a"}}}, "Did you mean 'pattern'"),
        ("sim", {"stdin": "absent"}, "stdin"),
        ("sim", {"timeout": "soon"}, "timeout is 'soon'"),
        ("./typo", {}, "permission to execute"),
        ("echo {alloy:.2f}", {}, "cannot show 'a b'"),
    ],
)
def test_a_mistake_is_named(command, options, message):
    write("typo", "RIBS {rib}")
    with pytest.raises(tt.TrimtabError, match=message):
        run(command, **options)


@pytest.mark.parametrize(
    ("trouble", "retry_on"),
    [("exit 75", 75), ("echo No LICENSE free; exit 0", ["licen[sc]e"]), ("kill -9 $$", ())],
)
def test_a_machine_s_trouble_is_retried_in_a_fresh_folder(trouble, retry_on):
    study = make_study("s.trimtab")
    study.optimize(script(f"if mkdir ../../once; then {trouble}; fi", retry_on=retry_on), 1)
    assert_all_good(study, 1)
    assert study.trials[0].folder.endswith("0000-2")


def test_durations():
    spellings = [5400, "5400", "90m", "1.5 h", "1h30m", "1 hour 30 min", "01:30:00"]
    assert {to_seconds(each, "timeout") for each in spellings} == {5400}
    for wrong in (0, -1, True, "1:30", "5 parsecs", float("nan"), ""):
        with pytest.raises(tt.InputError):
            to_seconds(wrong, "timeout")
