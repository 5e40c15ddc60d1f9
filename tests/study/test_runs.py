import dataclasses

import numpy as np
import pytest

import trimtab as tt

PARAMETERS = {"x": tt.Float(0, 1), "n": tt.Int(1, 4), "c": tt.Choice(["a", "b"])}
DESIGN = {"x": 0.5, "n": 2, "c": "b"}
GOOD = {"mass": 1.0, "range": 2.0, "stress": 3.0}


@pytest.fixture(params=["memory", "file"])
def study(request, tmp_path):
    path = tmp_path / "s.trimtab" if request.param == "file" else None
    goals = {"mass": "minimize", "range": "maximize"}
    return tt.Study(PARAMETERS, goals, ["stress <= 300"], path=path, seed=0)


def reopened(study):
    return tt.Study.open(study.path) if study.path else study


def test_a_result_is_kept_whole_in_python_types(study):
    trial = study.ask()
    metrics = {"mass": np.float32(1.5), "range": (2, 0.1), "stress": np.int64(3), "mesh": "fine"}
    study.tell(trial, metrics | {"modes": np.arange(3)})
    [kept] = reopened(study).trials
    assert kept.metrics == {
        "mass": 1.5,
        "range": 2,
        "stress": 3,
        "mesh": "fine",
        "modes": [0, 1, 2],
    }
    assert (kept.state, kept.feasible, kept.standard_errors) == ("finished", True, {"range": 0.1})
    assert [type(value) for value in kept.params.values()] == [float, int, str]
    with pytest.raises(dataclasses.FrozenInstanceError):
        kept.state = "failed"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mass": np.nan}, "NaN"),
        ({"mass": -np.inf}, "infinite"),
        ({"stress": "n/a"}, "not a number"),
    ],
)
def test_an_unusable_metric_fails_the_run_and_the_study_goes_on(study, change, cause):
    trial = study.tell(study.ask(), GOOD | change)
    assert trial.state == "failed"
    assert cause in trial.reason
    study.tell(study.ask(), GOOD)
    assert study.best().trial.id == 1


def test_a_misspelt_metric_is_named_and_can_be_put_right(study):
    trial = study.ask()
    assert "'Mass' meant" in study.tell(trial, {"Mass": 1, "range": 2, "stress": 3}).reason
    assert study.tell(trial, GOOD).metrics == GOOD


def test_mistakes_change_nothing(study):
    trial = study.tell(study.ask(), GOOD)
    stranger = dataclasses.replace(study.ask(), params=DESIGN)
    before = list(study.trials)
    for mistake, cause in [
        (lambda: study.tell(trial, GOOD | {"mass": 9}), "only once"),
        (lambda: study.fail(trial, "late"), "only once"),
        (lambda: study.tell(7, GOOD), "no run 7"),
        (lambda: study.tell(stranger, GOOD), "another study"),
        (lambda: study.tell(1, [1, 2]), "dict"),
        (lambda: study.add(DESIGN | {"c": "z"}, GOOD), "no choice 'z'"),
        (lambda: study.add({"x": 1}, GOOD), "No value for"),
        (lambda: study.enqueue(DESIGN | {"x": 2}), "outside its bounds"),
        (lambda: study.ask(2_000_000), "at most 1,000,000"),
    ]:
        with pytest.raises(tt.InputError, match=cause):
            mistake()
    assert reopened(study).trials == before


def test_a_failed_machine_is_retried_a_bounded_number_of_times_for_free(study):
    first = study.ask()
    for _ in range(3):
        study.fail(first, "node down", retry=True)
        assert study.status().spent == 0
        assert study.ask() == first
    study.fail(first, "node down", retry=True)
    assert study.ask().params != first.params


def test_a_late_result_is_accepted_once(study):
    trial = study.ask()
    study.fail(trial, "lost", retry=True)
    assert study.tell(trial, GOOD).state == "finished"
    assert study.ask().id == 1


def test_hunches_go_first_and_may_repeat(study):
    study.add(DESIGN, GOOD)
    study.enqueue(DESIGN)
    assert [trial.params == DESIGN for trial in reopened(study).ask(2)] == [True, False]


def test_trials_are_a_snapshot(study):
    trial = study.ask()
    before = study.trials
    study.tell(trial, GOOD)
    study.add(DESIGN, GOOD)
    assert [each.state for each in before] == ["running"]


def test_one_feasibility_rule_serves_best_and_pareto(study):
    study.add(DESIGN, {"mass": 0, "range": 9, "stress": 300.0001})
    with pytest.raises(tt.NothingFeasible, match=r"stress = 300\.0001") as caught:
        study.best()
    assert [trial.id for trial in caught.value.nearest] == [0]
    outside = study.add(DESIGN | {"x": 3}, {"mass": 0, "range": 9, "stress": 0})
    assert "outside its bounds" in outside.reason
    for x, mass, reach in [(0.1, 1, 2), (0.2, 2, 3), (0.3, 2, 1)]:
        study.add(DESIGN | {"x": x}, {"mass": mass, "range": reach, "stress": 300})
    assert [trial.id for trial in study.pareto()] == [2, 3]
    assert study.best().trial.id in (2, 3)


def test_status_knows_when_its_best_is_stale(study):
    study.add(DESIGN, GOOD)
    best = study.best().trial
    assert (reopened(study).status().best, study.status().current) == (best, True)
    study.add(DESIGN | {"x": 0.1}, GOOD | {"mass": 0})
    assert not study.status().current


def test_predictions_come_in_the_users_directions():
    goals = {"up": "maximize", "near": tt.Objective("target", target=5)}
    study = tt.Study({"x": tt.Float(0, 2)}, goals, ["g <= 9"])
    for x in np.linspace(0, 2, 7):
        study.add({"x": x}, {"up": 3 * x, "near": 4 + x, "g": x * x})
    found = study.predict({"x": 0.5})
    assert [each.mean for each in found.values()] == pytest.approx([1.5, 4.5, 0.25], abs=0.01)
    assert all(each.low <= each.mean <= each.high for each in found.values())
    assert study.best().trial.params["x"] >= 1


def test_hypervolume_is_the_dominated_share_of_a_stated_box():
    study = tt.Study({}, {"mass": "minimize", "range": "maximize"})
    study.prefer(tt.Within({"mass": (0, 10), "range": (0, 10)}))
    for mass, reach in [(2, 5), (6, 8)]:
        study.add({}, {"mass": mass, "range": reach})
    assert [study.hypervolume(runs) for runs in (0, 1, 2)] == pytest.approx([0, 0.4, 0.52])
    study.best()
    assert study.status().hypervolume == pytest.approx(0.52)


def test_trials_come_the_same_singly_in_slices_and_in_bulk(study):
    study.add(DESIGN, GOOD | {"range": (2.0, 0.5), "note": "first"})
    study.add(DESIGN | {"n": 9}, GOOD | {"extra": 7})
    study.add(DESIGN, {"mass": 1.0})
    asked = study.ask()
    trials = study.trials
    study.tell(asked, GOOD)
    assert list(trials) == [trials[i] for i in range(4)] == trials[::-1][::-1]
    assert [trial.standard_errors for trial in trials] == [{"range": 0.5}, {}, {}, {}]
    assert [sorted(trial.metrics.keys() - GOOD) for trial in trials[:2]] == [["note"], ["extra"]]
    assert [trial.state for trial in trials] == ["finished", "finished", "failed", "running"]
    assert "outside its bounds" in trials[1].reason and trials[0].name == "run 0"


def test_what_is_pending_and_what_failed_last(study):
    first, second, third = study.ask(3)
    study.fail(first, "diverged")
    study.fail(second, "no licence", retry=True)
    assert study.pending == [third]
    assert study.status().last_failure.reason == "diverged"


def test_editing_a_returned_definition_leaves_the_study_alone(study):
    study.prefer(tt.Emphasis("mass", 2))
    study.definition()["statements"].clear()
    assert len(study.statements) == 1


def test_a_log_scale_is_checked_whatever_the_parameter_is_called():
    study = tt.Study({"low": tt.Float(1, 9, log=True)}, {"f": "minimize"})
    with pytest.raises(tt.InputError, match="log scale"):
        study.add({"low": -1}, {"f": 1})


def test_experts_who_disagree_are_given_rates_in_the_same_objective():
    study = tt.Study({}, dict.fromkeys("fgh", "minimize"), seed=0)
    rng = np.random.default_rng(0)
    y = rng.dirichlet(np.ones(3), 30)
    trials = [study.add({}, dict(zip("fgh", row, strict=True))) for row in y]
    for expert, weights in {"Ann": [8, 0.3, 3], "Bo": [0.3, 8, 3]}.items():
        for a, b in (rng.choice(30, 2, replace=False) for _ in range(25)):
            study.compare(trials[a], trials[b], "a" if (y[a] - y[b]) @ weights < 0 else "b", expert)
    found = [study.tradeoffs(expert) for expert in ("Ann", "Bo", None)]
    assert [max(each.importance, key=each.importance.get) for each in found[:2]] == ["f", "g"]
    assert {rate.against for each in found for rate in each.rates} == {"h"}


def test_a_name_may_hold_a_joiner_but_no_control_character(study):
    study.invite("علی\u200cرضا")
    assert study.invited == ["علی\u200cرضا"]
    with pytest.raises(tt.InputError, match="printable"):
        study.invite("Ann\x1b[0m")
