import moocore
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import trimtab as tt
from trimtab.strategies.nsga2 import Evolution

CUBE = {f"x{i}": tt.Float(0, 1) for i in range(5)}
BOTH = {"f": "minimize", "g": "minimize"}


def zdt1(params):
    first, *others = (params[name] for name in CUBE)
    distance = 1 + 9 * np.mean(others, axis=0)
    return {"f": first, "g": distance - np.sqrt(first * distance)}


def evolving(parameters=CUBE, objectives=BOTH, constraints=(), population=20, **options):
    strategy = tt.NSGA2(population)
    return tt.Study(parameters, objectives, constraints, strategy=strategy, seed=1, **options)


def run(study, simulate, budget):
    study.optimize(simulate, budget, vectorized=True, progress=False)
    return study


def front(study, names="fg"):
    return np.array([[trial.metrics[name] for name in names] for trial in study.pareto()])


def designs(study):
    return [tuple(trial.params.values()) for trial in study.trials]


def test_whole_generations_reach_the_front():
    assert moocore.hypervolume(front(run(evolving(), zdt1, 2000)), ref=[1, 1]) > 0.65


def test_results_out_of_order_reach_the_front_and_rebuild_exactly():
    study, rng = evolving(), np.random.default_rng(0)
    abandoned, *flying = study.ask(30)
    live = Evolution(20)
    for turn in range(1000):
        trial = flying.pop(rng.integers(len(flying)))
        study.tell(trial, zdt1(trial.params))
        flying.append(study.ask())
        if turn == 700:
            study.tell(abandoned, {"f": 0.5, "g": 0.29})
        if turn % 50 == 0:
            history = study.ledger.history()
            assert_array_equal(live.members(history), Evolution(20).members(history))
    assert abandoned.id in [trial.id for trial in study.pareto()]
    assert moocore.hypervolume(front(study), ref=[1, 1]) > 0.6
    assert len(set(designs(study))) == len(study.trials)


def test_resuming_gives_the_same_designs(tmp_path):
    for budget in (20, 100, 200):
        with evolving(path=tmp_path / "study.trimtab") as resumed:
            found = designs(run(resumed, zdt1, budget))
    assert found == designs(run(evolving(), zdt1, 200))


def test_signs_and_units_change_nothing():
    def plain(params):
        return zdt1(params) | {"a": params["x1"], "b": params["x2"]}

    def scaled(params):
        metrics = plain(params)
        return metrics | {"g": -(2.0**40) * metrics["g"], "a": 2.0**-40 * metrics["a"]}

    first = run(evolving(constraints=["a >= 0.875", "b >= 0.9"]), plain, 400)
    limits = [f"a >= {0.875 * 2.0**-40!r}", "b >= 0.9"]
    second = run(evolving(CUBE, {"f": "minimize", "g": "maximize"}, limits), scaled, 400)
    assert designs(first) == designs(second)
    assert np.mean([trial.feasible for trial in first.trials[-100:]]) > 0.6


def test_a_finite_space_is_used_up_without_repeats():
    parameters = {"n": tt.Int(1, 40, log=True), "c": tt.Choice(["a", "b", "c"])}
    study = evolving(parameters, constraints=["n >= 3"], population=8)
    run(study, lambda p: {"f": p["n"], "g": (p["c"] == "a") - p["n"]}, 500)
    assert sorted(designs(study)) == [(n, c) for n in range(3, 41) for c in "abc"]
    with pytest.raises(tt.Exhausted):
        study.ask()


def test_known_limits_hold_even_when_they_leave_a_sliver():
    study = run(evolving(constraints=["x0 + x1 + x2 + x3 + x4 <= 0.2"]), zdt1, 600)
    assert len(study.trials) == 600
    assert max(map(sum, designs(study))) <= 0.2
    assert front(study)[:, 0].max() > 0.15


def test_failed_runs_do_not_breed():
    def fragile(params):
        return zdt1(params) | {"f": np.where(params["x1"] < 0.7, np.nan, params["x0"])}

    study = run(evolving(), fragile, 600)
    assert np.mean([trial.state == "failed" for trial in study.trials[-200:]]) < 0.3
    assert np.median([trial.params["x1"] for trial in study.pareto()]) < 0.75


def test_a_target_is_approached():
    study = run(evolving(CUBE, {"g": tt.Objective("target", target=3.0)}), zdt1, 600)
    assert abs(front(study, "g")[0, 0] - 3) < 1e-3


def test_an_unknown_goal_is_covered_while_the_others_improve():
    def bowl(params):
        return {"f": params["x0"], "g": (params["x0"] - 0.5) ** 2 + params["x1"] + params["x2"]}

    study = run(evolving(CUBE, {"f": "unknown", "g": "minimize"}, population=40), bowl, 2000)
    x = np.array(designs(study)[-400:])
    assert np.histogram(x[:, 0], 5, (0, 1))[0].min() > 20
    assert np.median(x[:, 1] + x[:, 2]) < 0.1


def test_imported_runs_seed_the_population_but_not_its_bounds():
    study = evolving(population=4)
    for first in (0.1, 0.4, 0.7, 3.0):
        params = dict.fromkeys(CUBE, 0.0) | {"x0": first}
        study.add(params, zdt1(params))
    children = np.array([list(trial.params.values()) for trial in study.ask(40)])
    assert children.max() <= 1
    assert np.median(children[:, 1:]) == 0


def test_questions_and_best_work_on_the_front():
    study = run(evolving(), zdt1, 1500)
    for _ in range(10):
        question = study.question()
        a, b = (side["f"] + 1.6 * side["g"] for side in (question.a, question.b))
        study.answer(question, "a" if a < b else "b")
    assert study.best().trial in study.pareto()
    assert abs(study.best().trial.metrics["f"] - 0.64) < 0.25
