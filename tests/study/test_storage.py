import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import trimtab as tt

PARAMETERS = {"x": tt.Float(0, 1, unit="m"), "c": tt.Choice(["a", "b"])}
GOALS = {"f": "minimize", "g": "maximize"}


def simulate(params):
    x = params["x"]
    return {"f": x * x + (params["c"] == "b"), "g": x, "h": 2 * x}


def step(study, runs=0, answers=0):
    for _ in range(runs):
        trial = study.ask()
        study.tell(trial, simulate(trial.params))
    for _ in range(answers):
        question = study.question()
        a, b = (side["g"] - side["f"] for side in (question.a, question.b))
        study.answer(question, "a" if a > b else "b")


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.fixture
def path(tmp_path):
    study = tt.Study(PARAMETERS, GOALS, ["h <= 1.5"], path=tmp_path / "s.trimtab", seed=1)
    step(study, runs=6, answers=2)
    return study.path


def test_reopening_and_looking_do_not_change_the_designs(tmp_path):
    steady = tt.Study(PARAMETERS, GOALS, seed=3)
    path = tt.Study(PARAMETERS, GOALS, seed=3, path=tmp_path / "s.trimtab").path
    for work in [{"runs": 6}, {"answers": 2}, {"answers": 2}, {"runs": 2}, {"runs": 1}]:
        step(steady, **work)
        step(again := tt.Study.open(path), **work)
        again.best()
    assert again.trials == steady.trials
    assert again.answers == steady.answers


@pytest.mark.parametrize("harm", ["DELETE FROM caches", "UPDATE caches SET content = x'0102'"])
def test_losing_the_caches_loses_no_data(path, harm):
    before = list(tt.Study.open(path).trials)
    sql(path, harm)
    step(study := tt.Study.open(path), runs=1, answers=1)
    assert study.trials[:6] == before


@pytest.mark.parametrize("content", [b"x", b"mass,range\n1,2\n" * 50, None])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "other"
    path.write_bytes(content) if content else sql(path, "CREATE TABLE theirs (a)")
    before = path.read_bytes()
    for attempt in (lambda: tt.Study.open(path), lambda: tt.Study(PARAMETERS, GOALS, path=path)):
        with pytest.raises(tt.InputError, match="not a trimtab study"):
            attempt()
    assert path.read_bytes() == before


def test_opening_never_creates(tmp_path):
    with pytest.raises(tt.InputError, match="no study at"):
        tt.Study.open(tmp_path / "absent.trimtab")
    with pytest.raises(tt.InputError, match="seed"):
        tt.Study(PARAMETERS, GOALS, path=tmp_path / "s.trimtab", seed=-1)
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused_by_name(path):
    sql(path, "PRAGMA user_version = 7")
    with pytest.raises(tt.InputError, match="format 7"):
        tt.Study.open(path)


def test_format_1_opens_whole_and_goes_on(tmp_path):
    study = tt.Study.open(shutil.copy(Path(__file__).with_name("format-1.trimtab"), tmp_path))
    states = ["finished"] * 7 + ["failed", "running"]
    assert [trial.state for trial in study.trials] == states
    first = study.trials[0]
    assert first.params == {"x": 0.25, "c": "b"}
    assert first.metrics == {"f": 1.0625, "g": 0.25, "h": 0.5, "note": "by hand"}
    assert (first.standard_errors, study.trials[7].reason) == ({"g": 0.01}, "mesh failed")
    assert [(a.expert, a.choice) for a in study.answers] == [("owner", "a"), ("Ann", "tie")]
    assert study.statements == (tt.Emphasis("f", scale=0.5),)
    assert study.definition()["utility"]["priors"]["g"] == {"distribution": "lognorm", "s": 1.0}
    assert (study.invited, study.seed, study.constraints) == (["Ann"], 1, ("h <= 1.5",))
    assert study.ask().params == {"x": 0.125, "c": "a"}  # it was queued
    step(study, runs=1, answers=1)


def test_runs_told_singly_and_together_read_back_as_written(tmp_path):
    study = tt.Study(PARAMETERS, GOALS, path=tmp_path / "s", strategy=tt.NSGA2(300), seed=0)
    reader, trials = tt.Study.open(study.path), study.ask(600)
    study.fail(trials[260], "lost", retry=True)
    assert reader.trials == study.trials
    study.tell(trials[260], {"f": 1, "g": 2})
    study.ledger.tell_many(np.arange(1, 259, 2), {"f": np.arange(129), "g": 0, "late": 7})
    study.fail(trials[0], "crashed")
    assert reader.trials == study.trials == tt.Study.open(study.path).trials
    assert (reader.trials[260].reason, reader.trials[5].metrics["f"]) == (None, 2)


def test_a_full_disk_loses_nothing_and_the_result_can_be_told_again(path):
    study = tt.Study.open(path)
    trial, result = study.ask(), {"f": 1, "g": 2, "h": 0, "log": "x" * 4_000_000}
    limit = study.ledger.store._database.execute
    limit("PRAGMA max_page_count = 1")
    with pytest.raises(tt.StorageError, match="full"):
        study.tell(trial, result)
    assert study.trials == tt.Study.open(path).trials
    assert study.trials[-1].state == "running"
    limit("PRAGMA max_page_count = 100000")
    assert study.tell(trial, result).state == "finished"


def test_writers_on_one_file_lose_nothing_and_repeat_nothing(path):
    def work(name):
        study = tt.Study.open(path)
        for _ in range(3):
            step(study, runs=1)
            study.compare(study.trials[0], study.trials[1], "tie", name)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "ABC"))
    study = tt.Study.open(path)
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 15
    assert study.status().answers == {"owner": 2, "A": 3, "B": 3, "C": 3}


def test_changing_ones_mind_keeps_every_run(path):
    old = tt.Study.open(path)
    before = [(trial.params, trial.metrics) for trial in old.trials]
    wider = {"c": tt.Choice(["z", "b", "a"]), "x": tt.Float(-1, 2, unit="m")}
    new = tt.Study(wider, GOALS | {"h": "minimize"}, ["h <= 0.9"], path=path)
    assert [(trial.params, trial.metrics) for trial in new.trials] == before
    assert [trial.feasible for trial in new.trials] == [m["h"] <= 0.9 for _, m in before]
    assert (old.parameters, len(new.answers)) == (wider, 2)
    step(old, runs=1, answers=1)


@pytest.mark.parametrize(
    ("parameters", "goals", "cause"),
    [
        (PARAMETERS | {"y": tt.Float(0, 1)}, GOALS, "no value for the new parameter 'y'"),
        ({"x": PARAMETERS["x"]}, GOALS, "depend on 'c'"),
        (PARAMETERS | {"c": tt.Choice(["a"])}, GOALS, "no longer a choice"),
        (PARAMETERS | {"x": tt.Float(0, 1000, unit="mm")}, GOALS, "in m, not in mm"),
        (PARAMETERS | {"x": tt.Int(0, 1)}, GOALS, "whole number"),
        (PARAMETERS, GOALS | {"cost": "minimize"}, "none recorded 'cost'"),
    ],
)
def test_an_edit_that_would_invalidate_runs_is_refused(path, parameters, goals, cause):
    before = path.read_bytes()
    with pytest.raises(tt.InputError, match=f"{cause}.*new path"):
        tt.Study(parameters, goals, path=path)
    assert path.read_bytes() == before


def test_mending_a_misspelt_objective_revives_its_runs(tmp_path):
    step(tt.Study(PARAMETERS, {"ff": "minimize"}, path=tmp_path / "s"), runs=2)
    mended = tt.Study(PARAMETERS, {"f": "minimize"}, path=tmp_path / "s")
    assert [trial.state for trial in mended.trials] == ["finished"] * 2


def test_tokens_are_stored_hashed_and_can_be_revoked(path):
    study = tt.Study.open(path)
    token = study.invite("Ann")
    assert token.encode() not in path.read_bytes()
    assert (study.holder(token), study.holder(token[:-1])) == ("Ann", None)
    tt.Study.open(path).revoke("Ann")
    assert study.holder(token) is None
