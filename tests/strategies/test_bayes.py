"""The default strategy as a user meets it, on the inputs that break other optimizers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import trimtab as tt

SQUARE = {"a": tt.Float(0, 1), "b": tt.Float(0, 1)}
ONE, TWO = {"y": "minimize"}, {"f": "minimize", "g": "minimize"}


def bowl(p):
    return {"y": (p["a"] - 0.3) ** 2 + (p["b"] - 0.6) ** 2}


def rivals(p):
    return {"f": p["a"] ** 2 + np.sin(2 * p["b"]), "g": (1 - p["a"]) ** 2 + np.cos(3 * p["b"])}


def run(study, simulate, count, batch=1):
    """Return the designs of `count` more runs. A simulator that returns None has crashed."""
    designs = []
    while len(designs) < count:
        for trial in study.ask(batch):
            designs.append(list(trial.params.values()))
            if (metrics := simulate(trial.params)) is None:
                study.fail(trial, "crashed")
            else:
                study.tell(trial, metrics)
    return np.array(designs)


def miss(designs, optimum=(0.3, 0.6)):
    return np.linalg.norm(designs - optimum, axis=1).min()


def gaps(designs):
    return np.abs(designs[:, None] - designs).max(axis=2)[np.triu_indices(len(designs), 1)]


def test_a_long_converged_search_goes_on_without_repeats():
    designs = run(tt.Study(SQUARE, ONE, seed=0), bowl, 100)
    assert miss(designs[:12]) < 5e-3
    assert gaps(designs).min() > 1e-7


def test_convergence_on_a_bound_is_exact_and_survived():
    designs = run(tt.Study({"x": tt.Float(0, 1)}, ONE, seed=0), lambda p: {"y": p["x"]}, 100)
    assert designs[:6].min() == 0
    assert len(np.unique(designs)) == 100


@pytest.mark.parametrize("objectives", [ONE, {"y": "minimize", "f": "maximize", "g": "minimize"}])
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_constant_metrics_keep_the_search_exploring(objectives, value):
    study = tt.Study(SQUARE, objectives, seed=0)
    assert gaps(run(study, lambda p: dict.fromkeys(objectives, value), 14)).min() > 0.08


def test_a_constant_objective_does_not_hide_the_other():
    study = tt.Study(SQUARE, {"y": "minimize", "flat": "maximize"}, seed=0)
    assert miss(run(study, lambda p: bowl(p) | {"flat": 2.0}, 16)) < 0.03


def test_a_parameter_that_past_runs_held_fixed_is_explored():
    study = tt.Study(SQUARE, ONE, seed=0)
    for a in np.linspace(0, 1, 9):
        study.add({"a": a, "b": 0.1}, bowl({"a": a, "b": 0.1}))
    assert miss(run(study, bowl, 8)) < 0.02


def in_units(count, past=0, f_unit=1.0, g_unit=1.0, a_unit=1.0, zero=0.0):
    """Return the next designs, in plain units, of a study that is set in other units."""

    def simulate(p):
        f, g = rivals(p | {"a": p["a"] / a_unit - 1}).values()
        return {"f": f_unit * (f + zero), "g": g_unit * (g - zero)}

    parameters = {"a": tt.Float(a_unit, 2 * a_unit), "b": tt.Float(0, 1)}
    study = tt.Study(parameters, TWO, [f"f <= {f_unit * (1.2 + zero)!r}"], seed=1)
    for a, b in np.random.default_rng(0).random((past, 2)):
        params = {"a": a_unit * (1 + a), "b": b}
        study.add(params, simulate(params))
    return run(study, simulate, count) / [a_unit, 1]


def test_whole_studies_agree_under_units_that_round_nothing():
    scaled = in_units(12, f_unit=2.0**50, g_unit=2.0**-50, a_unit=2.0**-30)
    assert_allclose(scaled, in_units(12), atol=1e-9)


@pytest.mark.parametrize(
    "units", [{"f_unit": 1e15, "g_unit": 1e-15}, {"f_unit": 1e-12, "zero": 300}, {"a_unit": 1e7}]
)
def test_the_next_design_does_not_depend_on_units(units):
    # One step only: over several, differences in rounding grow.
    assert_allclose(in_units(1, past=7, **units), in_units(1, past=7), atol=2e-3)


def test_maximising_is_minimising_the_negative():
    def negated(p):
        return rivals(p) | {"g": -rivals(p)["g"]}

    mirrored = tt.Study(SQUARE, {"f": "minimize", "g": "maximize"}, ["g >= -1"], seed=0)
    plain = tt.Study(SQUARE, TWO, ["g <= 1"], seed=0)
    assert np.array_equal(run(mirrored, negated, 12), run(plain, rivals, 12))


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_the_optimum_is_found_at_any_scale(scale):
    assert (
        miss(run(tt.Study(SQUARE, ONE, seed=0), lambda p: {"y": scale * bowl(p)["y"]}, 12)) < 5e-3
    )


@pytest.mark.parametrize("code", [1e30, -1e30, 9999.0])
def test_an_error_code_does_not_derail_the_search(code):
    study = tt.Study(SQUARE, ONE, seed=0)
    study.add({"a": 0.9, "b": 0.1}, {"y": code})
    assert miss(run(study, bowl, 14)) < 0.01


def test_a_chance_of_failure_is_followed_through_thirty_decades():
    study = tt.Study(SQUARE, ONE, seed=0)
    assert miss(run(study, lambda p: {"y": 10 ** (35 * bowl(p)["y"] - 30)}, 20)) < 0.01


def test_a_rough_metric_is_not_mistaken_for_a_noisy_one():
    def rough(p):
        return {"y": bowl(p)["y"] + 0.02 * np.sin(400 * p["a"]) * np.cos(370 * p["b"])}

    study = tt.Study(SQUARE, ONE, seed=0)
    run(study, rough, 30)
    assert study.best().trial.metrics["y"] == min(trial.metrics["y"] for trial in study.trials)


def test_with_noise_the_recommendation_is_no_lucky_run():
    rng, recommended, lucky = np.random.default_rng(0), [], []
    for seed in range(10):
        study = tt.Study(SQUARE, ONE, seed=seed)
        run(study, lambda p: {"y": bowl(p)["y"] + rng.normal(0, 0.03)}, 40)
        recommended.append(bowl(study.best().trial.params)["y"])
        lucky.append(bowl(min(study.trials, key=lambda trial: trial.metrics["y"]).params)["y"])
    assert np.mean(recommended) < min(0.005, np.mean(lucky))


def test_the_first_run_is_the_centre_unless_a_limit_forbids_it():
    parameters = {"a": tt.Float(2, 4), "b": tt.Float(1, 100, log=True), "n": tt.Int(1, 5)}
    assert tt.Study(parameters, ONE).ask().params == pytest.approx({"a": 3, "b": 10, "n": 3})
    assert tt.Study(parameters, ONE, ["a <= 2.5"]).ask().params["a"] <= 2.5


def test_a_finite_space_is_used_up_without_repeats():
    parameters = {"n": tt.Int(1, 5), "k": tt.Choice([10, 20, 30]), "fixed": tt.Float(2, 2)}
    study = tt.Study(parameters, ONE, ["n + k <= 33"], seed=0)
    designs = run(study, lambda p: None if p["n"] == 2 else {"y": p["n"] * p["k"]}, 10)
    flying = [list(trial.params.values()) for trial in study.ask(3)]
    assert len(np.unique([*designs, *flying], axis=0)) == 13
    with pytest.raises(tt.Exhausted, match="Every allowed design"):
        study.ask()


def test_limits_that_no_design_meets_are_named():
    with pytest.raises(tt.Exhausted, match=r"a \+ b >= 3"):
        tt.Study(SQUARE, ONE, ["a + b >= 3"], seed=0).ask()


def test_a_deliberate_repeat_is_accepted():
    study = tt.Study(SQUARE, ONE, seed=0)
    for _ in range(6):
        study.add({"a": 0.9, "b": 0.9}, bowl({"a": 0.9, "b": 0.9}))
    assert miss(run(study, bowl, 12)) < 0.01


def test_single_asks_without_results_spread_out_within_the_limits():
    study = tt.Study(SQUARE, ONE, ["a + b <= 0.8"], seed=0)
    designs = np.array([list(study.ask().params.values()) for _ in range(8)])
    assert designs.sum(axis=1).max() <= 0.8
    assert gaps(designs).min() > 0.07


def test_an_optimum_on_a_known_limit_is_reached():
    designs = run(tt.Study(SQUARE, ONE, ["a + b <= 0.7"], seed=0), bowl, 14)
    assert designs.sum(axis=1).max() <= 0.7
    assert miss(designs, (0.2, 0.5)) < 5e-3


def test_the_search_keeps_out_of_a_crash_region_around_the_predicted_optimum():
    def simulate(p):
        return None if p["b"] - p["a"] > 0.22 else bowl(p)

    designs = run(tt.Study(SQUARE, ONE, seed=0), simulate, 35)
    crashed = designs[:, 1] - designs[:, 0] > 0.22
    assert crashed.sum() <= 9
    assert miss(designs[~crashed], (0.34, 0.56)) < 0.03


def test_one_survivor_among_many_crashes_is_followed_up():
    study = tt.Study(SQUARE, ONE, seed=0)
    study.add({"a": 0.25, "b": 0.5}, bowl({"a": 0.25, "b": 0.5}))
    designs = run(study, lambda p: bowl(p) if bowl(p)["y"] < 0.02 else None, 25)
    assert miss(designs) < 0.01


def test_a_small_feasible_region_is_found_and_then_improved_on():
    def simulate(p):
        return rivals(p) | {"gap": np.hypot(p["a"] - 0.8, p["b"] - 0.2)}

    study = tt.Study(SQUARE, TWO, ["gap <= 0.05"], seed=0)
    run(study, simulate, 24)
    assert not any(trial.feasible for trial in study.trials[:5])
    assert len(study.pareto()) >= 4


def test_a_constraint_that_nobody_meets_draws_the_search_to_the_nearest_miss():
    study = tt.Study(SQUARE, TWO, ["y <= -0.01"], seed=0)
    assert miss(run(study, lambda p: rivals(p) | bowl(p), 20)) < 0.03


def test_a_pass_or_fail_constraint_is_learnt():
    study = tt.Study(SQUARE, ONE, ["faults <= 0"], seed=0)
    run(study, lambda p: bowl(p) | {"faults": float(p["a"] < 0.4)}, 30)
    assert study.best().trial.metrics["y"] < 0.016  # 0.01 on the boundary


def test_runs_outside_the_bounds_or_with_gaps_inform_the_models():
    study, rng = tt.Study(SQUARE, TWO, seed=0), np.random.default_rng(0)
    for a, b in rng.uniform(1, 2, (8, 2)):
        study.add({"a": a, "b": b}, {"f": 2 * a + b, "g": a - b})
    assert study.predict({"a": 0.5, "b": 0.2})["f"].mean == pytest.approx(1.2, abs=1e-3)
    assert np.all(np.abs(run(study, rivals, 2) - 0.5) <= 0.5)


@pytest.mark.parametrize("batch", [1, 3])
def test_reopening_and_looking_change_no_design(tmp_path, batch):
    def simulate(p):
        return None if p["a"] > 0.9 else rivals(p)

    steady = run(tt.Study(SQUARE, TWO, ["f <= 1.2"], seed=3), simulate, 15, batch)
    designs = []
    for step in range(15 // batch):
        with tt.Study(SQUARE, TWO, ["f <= 1.2"], seed=3, path=tmp_path / "s.trimtab") as study:
            if len(designs) > 4 and step % 2:
                study.predict({"a": 0.5, "b": 0.5})
                study.best()
            designs += list(run(study, simulate, batch, batch))
    assert np.array_equal(designs, steady)


def test_many_runs_in_flight_spread_along_the_front():
    study = tt.Study(SQUARE, TWO, seed=0)
    run(study, lambda p: {"f": p["a"] + p["b"], "g": 1 - p["a"] + p["b"]}, 8)
    trials = [*study.ask(16), *(study.ask() for _ in range(16))]
    designs = np.array([list(trial.params.values()) for trial in trials])
    assert designs[:, 1].max() < 1e-3
    assert np.diff(np.sort(designs[:, 0])).min() > 0.01


def test_mixed_parameters_reach_the_optimum():
    parameters = {
        "skin": tt.Float(1e-3, 1, log=True),
        "ribs": tt.Int(2, 40),
        "alloy": tt.Choice(["a", "b", "c", "d"]),
    }

    def simulate(p):
        price = {"a": 0.5, "b": 0.9, "c": 0.0, "d": 0.3}[p["alloy"]]
        return {"y": (np.log10(p["skin"]) + 2) ** 2 + (p["ribs"] - 17) ** 2 / 200 + price}

    study = tt.Study(parameters, ONE, seed=0)
    run(study, simulate, 22)
    assert study.best().trial.params == {
        "skin": pytest.approx(0.01, 0.03),
        "ribs": 17,
        "alloy": "c",
    }


def test_a_target_is_hit():
    study = tt.Study(SQUARE, {"y": tt.Objective("target", target=0.2)}, seed=0)
    run(study, bowl, 14)
    assert study.best().trial.metrics["y"] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_runs_in_flight_are_never_near_copies(seed):
    study = tt.Study({"x": tt.Float(-2, 2), "y": tt.Float(-3, 1)}, {"f": "minimize"}, seed=seed)
    for _ in range(7):
        trial = study.ask()
        study.tell(trial, {"f": (trial.params["x"] - 0.7) ** 2 + (trial.params["y"] + 1) ** 2})
    x = np.array([list(trial.params.values()) for trial in study.ask(6)]) / 4
    assert (np.abs(x[:, None] - x).max(axis=2) + np.eye(6)).min() >= 1e-3
