import math

import numpy as np
import pytest
from scipy import stats

import trimtab as tt
from trimtab.study.advisor import Advisor

GOALS = {"mass": tt.Objective("minimize", unit="kg"), "range": tt.Objective("maximize", unit="km")}


def table(count=25, **options):
    """Mass buys ever less range: at 12 km a kilogram, the best mass is 25."""
    study = tt.Study({}, GOALS, seed=0, **options)
    for mass in np.linspace(4, 64, count):
        study.add({}, {"mass": mass, "range": 120 * mass**0.5})
    return study


def worth(rate):
    return lambda design: design["range"] - rate * design["mass"]


def interview(study, utility, count, expert=None, rule="value"):
    asked = []
    for _ in range(count):
        asked.append(question := study.question(expert, rule=rule))
        study.answer(question, "a" if utility(question.a) > utility(question.b) else "b")
    return asked


def test_answers_lead_to_the_preferred_design_and_its_exchange_rate():
    study = table()
    assert "balanced compromise" in study.best().basis
    interview(study, worth(12), 15)
    best, weights = study.best(), study.tradeoffs().weights
    assert best.trial.metrics["mass"] == pytest.approx(25, abs=4)
    assert (best.basis, len(best.runners_up)) == ("15 answers", 3)
    assert weights["mass"] / weights["range"] == pytest.approx(-12, rel=0.3)
    assert "90%" in str(study.tradeoffs())


@pytest.mark.parametrize("rule", ["value", "entropy", "challenger", "random"])
def test_questions_are_fair_and_new_until_none_is_left(rule):
    study = table(4)
    study.add({}, {"mass": 70, "range": 1})
    study.answer(first := study.question(rule=rule), "skip")
    pairs = [frozenset(q.trials) for q in [first, *interview(study, worth(12), 5, rule=rule)]]
    assert len(set(pairs)) == 6
    assert 4 not in frozenset.union(*pairs)
    with pytest.raises(tt.Exhausted):
        study.question(rule=rule)
    assert frozenset(study.question("Ann", rule=rule).trials) in pairs


def test_questions_go_on_while_the_runs_show_no_trade_off():
    study = tt.Study({"x": tt.Float(0, 1)}, GOALS, seed=0)
    for x in (0.1, 0.4, 0.6, 0.9):
        study.add({"x": x}, {"mass": 50 - 30 * x, "range": 1 + x})
    for question in interview(study, worth(12), 8):
        assert any(question.imagined)
        a, b = question.a, question.b
        assert (a["mass"] - b["mass"]) * (a["range"] - b["range"]) > 0
        assert min(*a.values(), *b.values()) >= 0


def test_a_posterior_follows_the_ranges_within_reach_but_not_every_swing():
    study = tt.Study({"x": tt.Float(0, 1)}, GOALS, seed=0)

    def span_after(designs):
        for x in designs:
            study.add({"x": x}, dict.fromkeys(GOALS, 1 + x + 100 * max(x - 0.6, 0) ** 2))
        study.question()
        advisor = Advisor(study.ledger)
        return advisor.guide.people(advisor.designs)["owner"].frame.span[0]

    study.compare({"mass": 1, "range": 1}, {"mass": 1.5, "range": 1.5}, "a")
    first = span_after(np.linspace(0, 0.5, 40))
    assert span_after([1.0]) == first
    assert span_after([0.7, 0.8, 0.9]) > 10 * first


def test_rounding_never_hides_a_difference():
    study = tt.Study({}, GOALS)
    study.add({}, {"mass": 1000.00001, "range": 1e-12})
    study.add({}, {"mass": 1000.00002, "range": 1.000001e-12})
    assert all(line.a != line.b for line in study.question().lines())


def test_with_many_objectives_questions_differ_in_few():
    names = [f"f{j}" for j in range(10)]
    study = tt.Study(
        {f"x{i}": tt.Float(0, 1) for i in range(3)}, dict.fromkeys(names, "min"), seed=0
    )
    centres = np.random.default_rng(0).random((10, 3))
    for x in np.random.default_rng(1).random((14, 3)):
        metrics = ((x - centres) ** 2).sum(axis=1)
        study.add(
            dict(zip(study.parameters, x, strict=True)), dict(zip(names, metrics, strict=True))
        )
    asked = interview(study, lambda design: -sum(design.values()), 5)
    assert np.median([sum(q.a[name] != q.b[name] for name in names) for q in asked]) <= 4
    assert all(("what if" in str(q)) == any(q.imagined) for q in asked)


def test_answers_steer_the_search_within_constraints():
    def simulate(p):
        return {"mass": p["x"] + 9 * p["waste"], "range": 120 * p["x"] ** 0.5, "load": p["x"]}

    def chosen(rate):
        parameters = {"x": tt.Float(4, 64), "waste": tt.Float(0, 1)}
        study = tt.Study(parameters, GOALS, ["load <= 40"], seed=0)
        study.optimize(simulate, 6, progress=False)
        interview(study, worth(rate), 10)
        study.optimize(simulate, 11, progress=False)
        return study.best().trial.params

    assert chosen(20) == {"x": pytest.approx(9, abs=2.5), "waste": pytest.approx(0, abs=0.01)}
    assert 39.5 < chosen(3)["x"] <= 40


def test_answers_teach_an_unknown_goal_its_sweet_spot():
    study = tt.Study({}, {"feel": "unknown"}, seed=0)
    for feel in range(41):
        study.add({}, {"feel": feel})
    interview(study, lambda design: -abs(design["feel"] - 13), 14)
    assert study.best().trial.metrics["feel"] == pytest.approx(13, abs=2)
    assert len(study.pareto()) == 41


def test_a_metric_that_spans_decades_can_be_judged_by_ratios():
    study = tt.Study({}, {"risk": "minimize", "cost": "minimize"}, seed=0)
    for decades in np.linspace(0, 6, 31):
        study.add({}, {"risk": 10**-decades, "cost": decades**2})
    interview(study, lambda design: -8 * math.log10(design["risk"]) - design["cost"], 12)
    assert -math.log10(study.best().trial.metrics["risk"]) == pytest.approx(4, abs=0.5)


def test_a_linear_weight_of_an_unknown_goal_takes_either_sign():
    study = tt.Study({}, {"p": "unknown", "q": "unknown"}, utility=tt.Linear(), seed=0)
    for p, q in np.random.default_rng(0).random((30, 2)):
        study.add({}, {"p": p, "q": q})
    interview(study, lambda design: design["p"] - 3 * design["q"], 12, rule="entropy")
    mode = study.posterior().map
    assert mode["p"] > 0
    assert mode["q"] / mode["p"] == pytest.approx(-3, rel=0.25)


def test_priors_alone_steer_the_search():
    priors = {"mass": stats.norm(20, 0.5), "range": stats.norm(1, 0.02)}
    study = tt.Study({"x": tt.Float(4, 64)}, GOALS, utility=tt.Linear(priors), seed=0)
    study.optimize(lambda p: {"mass": p["x"], "range": 120 * p["x"] ** 0.5}, 9, progress=False)
    assert study.best().trial.params["x"] == pytest.approx(9, abs=0.7)


def test_a_statement_is_the_prior_and_answers_can_overrule_it():
    study = table()
    study.prefer(tt.Around({"mass": 10, "range": 350}, spread={"mass": 2, "range": 30}))
    study.compare(study.trials[0], {"mass": 70, "range": 1}, "a")
    assert study.best().trial.metrics["mass"] < 16
    interview(study, worth(8), 20)
    assert study.best().trial.metrics["mass"] > 40


def test_targets_do_not_overflow():
    goals = dict.fromkeys("pq", "minimize")
    study = tt.Study({}, goals, utility=tt.Targets({"p": 1e-3, "q": 2}, [0.9, 0.1]), seed=0)
    trials = [
        study.add({}, {"p": p, "q": q}) for p, q in [(1, 0), (9e-4, 1.5), (1e-5, 900), (2, 0)]
    ]
    study.compare(trials[0], trials[3], "a")
    assert study.best().trial.id == 1
    assert np.isfinite([*study.tradeoffs().weights.values(), *study.posterior().map.values()]).all()


def by_rate(metrics, parameters):
    return metrics["range"] - math.exp(parameters["log rate"]) * metrics["mass"]


def test_a_custom_utility_is_learned_and_comes_back_by_name(tmp_path):
    study = table(
        9, path=tmp_path / "s", utility=tt.Custom(by_rate, {"log rate": stats.norm(2, 1)})
    )
    interview(study, worth(12), 5)
    with pytest.raises(tt.InputError, match="functions="):
        tt.Study.open(study.path).best()
    low, high = tt.Study.open(study.path, {"by_rate": by_rate}).posterior().intervals["log rate"]
    assert low < math.log(12) < high < low + 1.5


@pytest.mark.parametrize(
    ("utility", "cause"),
    [
        (tt.Linear({"mass": stats.uniform(-3, 2)}), "rules out every value"),
        (tt.Linear({"mass": stats.norm(0, -1)}), "rules out every value"),
        (tt.Linear({"mass": 0}), "rules out every value"),
        (tt.Linear({"mas": 1}), "Did you mean 'mass'"),
        (tt.Linear([1]), "1 values for 2"),
        (tt.Linear(noise=tt.FixedNoise(covariance=[[1, 2], [2, 1]])), "positive definite"),
        (tt.Targets({"mass": 1, "range": 1}), "minimised"),
        (tt.Custom(lambda m, p: np.log(30 - m["mass"]), {"k": 1}), "returns NaN for mass"),
        (tt.Custom(lambda m, p: m["weight"], {"k": 1}), "KeyError"),
    ],
)
def test_a_bad_utility_is_refused_with_its_cause(utility, cause):
    with pytest.raises(tt.InputError, match=cause):
        table(5, utility=utility).best()


@pytest.mark.parametrize("habit", ["tie", "random", "cyclic"])
def test_senseless_answers_give_no_false_confidence(habit):
    study, rng = table(8), np.random.default_rng(0)
    for i in range(40):
        a, b = (
            rng.choice(8, 2, replace=False)
            if habit != "cyclic"
            else (3 * (i % 3), 3 * ((i + 1) % 3))
        )
        choice = {"tie": "tie", "random": rng.choice(["a", "b"]), "cyclic": "a"}[habit]
        study.compare(study.trials[a], study.trials[b], choice)
    assert study.best().probability < 0.6
    assert not study.outlook().settled


def test_one_dissent_is_outvoted_pointed_out_and_can_be_undone():
    study = table(2)
    for choice in "aaaaaab":
        study.compare(*study.trials, choice)
    doubt = study.best()
    assert doubt.trial.id == 0
    assert [each.answer.id for each in study.panel().contradictions] == [7]
    assert study.undo().choice == "b"
    assert not study.panel().contradictions
    assert study.outlook().settled


def test_experts_count_equally_however_often_they_answer():
    study = table()
    interview(study, worth(25), 24, "Light")
    interview(study, worth(8), 10, "Far")
    panel = study.panel()
    light, far = (panel.views[name].best.trial.metrics["mass"] for name in ("Light", "Far"))
    assert light < 10 < panel.best.trial.metrics["mass"] < 45 < far
    assert any("Light gives mass" in line for line in panel.disagreements)
    with pytest.raises(tt.InputError, match="Did you mean 'Light'"):
        study.best("Lihgt")


def test_a_newcomer_starts_from_a_like_minded_group():
    study = table(utility=tt.Linear())
    study.invite("New")
    before = study.tradeoffs("New").importance["mass"]
    for name in "ABCD":
        interview(study, worth(28), 8, name)
    assert study.tradeoffs("New").importance["mass"] > before + 0.05


def test_a_resent_answer_counts_once_even_after_undo():
    study = table(4)
    question = study.question()
    assert [study.answer(question, " A ", key="k") for _ in range(2)] == [True, False]
    study.undo()
    assert not study.answer(question, "a", key="k")
    with pytest.raises(tt.InputError, match="'a', 'b', 'tie' or 'skip'"):
        study.answer(question, "both")
    assert study.answers == ()


def test_the_hundred_and_first_expert_is_refused():
    study = table(2)
    for i in range(100):
        study.compare(*study.trials, "a", f"expert {i}")
    with pytest.raises(tt.InputError, match="at most 100 experts"):
        study.compare(*study.trials, "a", "one more")
