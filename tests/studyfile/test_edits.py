"""Editing the TOML file of a study that has runs."""

import sys

import pytest

import trimtab as tt
from trimtab.studyfile import open_study

BASE = """
constraints = ["stress <= 300"]
[parameters]
span = { low = 8, high = 14 }
[objectives]
mass = "minimize"
range = "maximize"
"""
EMPHASIS = '[[prefer]]\nkind = "emphasis"\nobjective = "range"\nscale = 15\n'


@pytest.fixture
def edit(tmp_path):
    """Start a study with two runs, and return a function that rewrites its file."""
    path = tmp_path / "wing.toml"

    def edit(text):
        path.write_text(text)
        return path

    with open_study(edit(BASE), write=True) as study:
        study.add({"span": 9}, {"mass": 1, "range": 1, "stress": 200, "cost": 5})
        study.add({"span": 13}, {"mass": 2, "range": 2, "stress": 350, "cost": 4})
    return edit


def feasible(study):
    return [trial.feasible for trial in study.trials]


def test_looking_creates_nothing(tmp_path):
    (tmp_path / "wing.toml").write_text(BASE)
    assert open_study(tmp_path / "wing.toml").status().finished == 0
    with pytest.raises(tt.InputError, match="no study"):
        open_study(tmp_path / "wing.trimtab", write=True)
    assert [path.name for path in tmp_path.iterdir()] == ["wing.toml"]


def test_looking_shows_an_edit_without_storing_it(edit):
    path = edit(BASE.replace("300", "400"))
    data = path.with_suffix(".trimtab")
    before = data.read_bytes()
    assert feasible(open_study(path)) == [True, True]
    assert data.read_bytes() == before
    open_study(path, write=True)
    assert feasible(open_study(data)) == [True, True]


def test_an_edit_that_would_invalidate_runs_is_refused_but_they_can_still_be_read(edit, caplog):
    open_study(edit(BASE + EMPHASIS), write=True)
    path = edit(BASE.replace("span", "width"))
    for options in ({"write": True}, {"strict": True}):
        with pytest.raises(tt.InputError, match="width"):
            open_study(path, **options)
    study = open_study(path)
    assert (list(study.parameters), len(study.trials), len(study.statements)) == (["span"], 2, 1)
    assert "before its last edit" in caplog.text


def test_a_statement_from_elsewhere_stands_until_the_files_own_are_edited(edit):
    elsewhere = (tt.Emphasis("mass", scale=1),)
    study = open_study(edit(BASE + EMPHASIS), write=True)
    assert study.statements == (tt.Emphasis("range", scale=15),)
    study.prefer(*elsewhere)
    for text in (BASE + EMPHASIS, BASE.replace("14", "20") + EMPHASIS, BASE):
        assert open_study(edit(text), write=True).statements == elsewhere
    assert open_study(edit(BASE + EMPHASIS), write=True).statements[0].objective == "range"
    assert open_study(edit(BASE), write=True).statements == ()


def test_a_utility_from_python_survives_other_edits(edit):
    study = open_study(edit(BASE), write=True)
    tt.Study(
        study.parameters, study.objectives, study.constraints, path=study.path, utility=tt.Linear(2)
    )
    study = open_study(edit(BASE.replace("14", "20")), write=True)
    assert study.definition()["utility"]["priors"] == {"mass": 2, "range": 2}
    assert study.parameters["span"].high == 20


def test_an_objective_and_its_statement_change_together(edit):
    open_study(edit(BASE + EMPHASIS), write=True)
    study = open_study(edit((BASE + EMPHASIS).replace("range", "cost")), write=True)
    assert study.statements == (tt.Emphasis("cost", scale=15),)
    assert feasible(study) == [True, False]


def test_a_custom_utility_comes_back_through_the_file(edit, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "taste.py").write_text("def worth(m, p): return m['range'] - p['k'] * m['mass']")
    utility = '[utility]\nkind = "custom"\nfunction = "taste:worth"\npriors = { k = 0.01 }\n'
    path = edit(BASE.replace("300", "400") + utility)
    open_study(path, write=True)
    assert open_study(path).best().trial.id == 1
