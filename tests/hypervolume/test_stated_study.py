"""Statements as a user meets them, on a front that is known: cost = x², speed = x at y = 0.3."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import trimtab as tt

PARAMETERS = {"x": tt.Float(0, 1), "y": tt.Float(0, 1)}
GOALS = {"cost": "minimize", "speed": "maximize"}
NEAR_HALF = {"cost": (0, 0.36), "speed": (0.45, 1)}  # met for x from 0.45 to 0.6


def simulate(p):
    return {"cost": p["x"] ** 2 + (p["y"] - 0.3) ** 2, "speed": p["x"], "load": p["x"] + p["y"]}


def advance(study, steps, simulator=simulate, width=1):
    xs = []
    for _ in range(steps):
        trials = study.ask(width)
        xs += [study.tell(trial, simulator(trial.params)).params["x"] for trial in trials]
    return np.array(xs)


def started(*statements, goals=GOALS, constraints=(), simulator=simulate, **options):
    study = tt.Study(PARAMETERS, goals, constraints, seed=1, **options)
    study.prefer(*statements)
    advance(study, 9, simulator)
    return study


def bump(y):
    return np.exp(-(((y["speed"] - 0.5) / 0.05) ** 2) - ((y["cost"] - 0.25) / 0.05) ** 2)


@pytest.mark.parametrize(
    ("statements", "low", "high"),
    [
        ([tt.Emphasis("cost", scale=0.03)], 0.0, 0.42),
        ([tt.Emphasis("speed", scale=0.05)], 0.75, 1.0),
        ([tt.Within(NEAR_HALF)], 0.45, 0.6),
        ([tt.Within(NEAR_HALF), tt.Emphasis("speed", scale=0.01)], 0.54, 0.6),
        ([tt.BetterThan({"cost": 0.64, "speed": 0.7})], 0.7, 0.8),
        ([tt.Desirability("cost", [(0.04, 1), (0.16, 0)])], 0.19, 0.4),
        (
            [tt.Around({"speed": 0.8, "cost": 0.64}, spread={"speed": 0.02, "cost": 0.03})],
            0.74,
            0.86,
        ),
        (
            [tt.Around({"speed": 0.3, "cost": 0.09}, covariance=[[4e-4, 1e-4], [1e-4, 1e-4]])],
            0.24,
            0.36,
        ),
        ([tt.Weight(bump)], 0.4, 0.6),
    ],
    ids=lambda value: str(value[-1])[:14] if isinstance(value, list) else "",
)
def test_runs_and_the_recommendation_go_where_the_weight_is(statements, low, high):
    study = started(*statements)
    xs = advance(study, 6)
    assert ((low <= xs) & (xs <= high)).sum() >= 5
    best = study.best()
    assert low <= best.trial.params["x"] <= high
    assert "stated preference" in best.basis
    assert not study.status().notes


def test_alternatives_share_parallel_runs():
    ends = [{"cost": (0, 0.09), "speed": (0.15, 1)}, {"cost": (0, 0.81), "speed": (0.75, 1)}]
    xs = advance(started(tt.AnyOf(*map(tt.Within, ends))), 2, width=4)
    assert ((xs > 0.15) & (xs < 0.3)).sum() >= 2
    assert ((xs > 0.75) & (xs < 0.9)).sum() >= 2
    assert np.diff(np.sort(xs)).min() > 0.003


@pytest.mark.parametrize("constraint", ["load <= 0.8", "speed <= 0.55"])
def test_an_emphasis_stops_at_a_constraint(constraint):
    study = started(tt.Emphasis("speed", scale=0.03), constraints=[constraint])
    advance(study, 6)
    limit = float(constraint.split()[-1])
    assert limit - 0.08 < study.best().trial.params["x"] <= limit


def test_a_target_objective_takes_a_statement():
    goals = {"cost": "minimize", "speed": tt.Objective("target", target=0.7)}
    study = started(tt.Within({"speed": (0.6, 0.8)}), goals=goals)
    xs = advance(study, 6)
    assert ((xs > 0.6) & (xs < 0.71)).sum() >= 5


def test_a_change_of_mind_is_stored_and_followed(tmp_path):
    path = tmp_path / "study.trimtab"
    with started(tt.Emphasis("speed", scale=0.05), path=path) as study:
        assert advance(study, 2).min() > 0.7
        study.prefer(tt.Weight(bump))
        with pytest.raises(tt.InputError, match="Did you mean 'speed'"):
            study.prefer(tt.Emphasis("sped", scale=1))
    with tt.Study.open(path) as study, pytest.raises(tt.InputError, match="bump"):
        study.ask()
    with tt.Study.open(path, functions={"bump": bump}) as study:
        assert np.abs(advance(study, 3) - 0.5).max() < 0.12


@pytest.mark.parametrize(
    ("wish", "words"),
    [
        (tt.Within({"cost": (-1, 0.05), "speed": (0.7, 1)}), "out of reach"),
        (
            tt.Around({"cost": 0.05, "speed": 0.7}, spread={"cost": 1e-3, "speed": 1e-3}),
            "out of reach",
        ),
        (tt.Weight(lambda y: (y["cost"] < 0.05) & (y["speed"] > 0.7)), "out of reach"),
        (tt.Within({"cost": (0.7, 0.8), "speed": (0, 0.05)}), "already dominated"),
    ],
)
def test_a_wish_off_the_front_steers_to_its_nearest_part(wish, words):
    study = started(wish)
    xs = advance(study, 6)
    assert (np.abs(xs - 0.5) < 0.13).sum() >= 4
    assert abs(study.best().trial.params["x"] - 0.5) < 0.1
    assert any(words in note for note in study.status().notes)


@pytest.mark.parametrize("stated", [False, True])
def test_designs_do_not_depend_on_units_zeros_or_signs(stated):
    def designs(a, b, zero):
        def simulator(p):
            return {"cost": a * (simulate(p)["cost"] + zero), "speed": b * p["x"]}

        wishes = [
            tt.Emphasis("cost", scale=0.2 * abs(a)),
            tt.Around({"speed": 0.6 * b}, spread={"speed": 0.2 * abs(b)}),
        ]
        goals = {
            "cost": "minimize" if a > 0 else "maximize",
            "speed": "maximize" if b > 0 else "minimize",
        }
        study = tt.Study(PARAMETERS, goals, seed=1)
        study.prefer(*wishes * stated)
        for x in (0.0, 0.1, 0.2, 0.3, 0.8, 0.9, 1.0):  # one gap in the front, so no near tie
            for params in ({"x": x, "y": 0.3}, {"x": x, "y": 1 - x}):
                study.add(params, simulator(params))
        return list(study.ask().params.values())

    plain = designs(1, 1, 0)
    assert_allclose(designs(1e-15, 1e15, 0), plain, atol=0.01)
    assert_allclose(designs(-1e15, -1e-15, 1000), plain, atol=0.01)


@pytest.mark.parametrize("goal", ["minimize", tt.Objective("target", target=0.25)])
def test_one_objective_converges(goal):
    study = started(goals={"cost": goal})
    advance(study, 8)
    assert abs(study.best().trial.metrics["cost"] - getattr(goal, "target", 0)) < 1e-3


def test_objectives_that_agree_or_never_vary_still_converge():
    def simulator(p):
        bowl = (p["x"] - 0.6) ** 2 + (p["y"] - 0.3) ** 2
        return {"a": bowl, "b": 2 * bowl, "c": 0.0}

    study = started(goals=dict.fromkeys("abc", "minimize"), simulator=simulator)
    advance(study, 6, simulator)
    assert study.best().trial.metrics["a"] < 1e-3


def test_twenty_objectives_reach_their_front():
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    sites = 0.5 + 0.2 * np.column_stack([np.cos(angles), np.sin(angles)])  # the front: their disc

    def simulator(p):
        return {f"f{j}": (p["x"] - a) ** 2 + (p["y"] - b) ** 2 for j, (a, b) in enumerate(sites)}

    study = tt.Study(PARAMETERS, {f"f{j}": "minimize" for j in range(20)}, seed=0)
    for x, y in np.random.default_rng(0).random((60, 2)):
        study.add({"x": x, "y": y}, simulator({"x": x, "y": y}))
    for trial in study.ask(2):
        assert np.hypot(trial.params["x"] - 0.5, trial.params["y"] - 0.5) < 0.21
