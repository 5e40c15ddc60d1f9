"""What `Models` tells the rest of the program."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

import trimtab as tt
from trimtab.problem.definition import Problem
from trimtab.problem.history import History
from trimtab.problem.rows import Rows, State
from trimtab.problem.runs import Runs
from trimtab.strategies.acquisition import Acquisition
from trimtab.strategies.bayes import Bayes
from trimtab.strategies.stated import Stated

TWO = {"f": "minimize", "g": "minimize"}


def history_of(x, metrics, objectives=TWO, constraints=(), states=None):
    n, d = x.shape
    runs = Runs(Problem({f"x{i}": tt.Float(0, 1) for i in range(d)}, objectives, constraints))
    table = np.column_stack(list(metrics.values()))
    states = np.full(n, State.FINISHED) if states is None else np.array(states)
    ids, blank = np.arange(n), np.zeros((n, 2))
    runs.put(Rows(ids, states, np.zeros(n), x, list(metrics), table, table * np.nan, blank, {}))
    return History(runs, seed=0, revision=0)


def models_of(*arguments, **options):
    return Bayes(Stated()).models(history_of(*arguments, **options))


def cube(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d))


def test_observed_follows_the_history_row_by_row():
    x = cube(12, 2)
    f, g = x[:, 0].copy(), x.sum(axis=1)
    f[3], g[4] = np.nan, 1e30
    states = [State.RUNNING, State.FAILED, *[State.FINISHED] * 10]
    models = models_of(x, {"f": f, "g": g}, states=states)
    expected = np.column_stack([f, g])
    expected[1], expected[4, 1] = np.nan, np.nan
    assert_allclose(models.observed, expected, atol=1e-4)
    assert np.argwhere(models.fit.codes).tolist() == [[4, 1]]
    assert models.latent(x[:1])[1].max() < 1e-3
    assert np.isnan(models.leave_one_out()[1][:, 0]).tolist() == [i in (0, 1, 3) for i in range(12)]


def test_notes_name_a_constant_metric_and_the_run_with_an_error_code():
    x = cube(12, 2)
    g = np.where(np.arange(12) == 7, 1e30, x[:, 0])
    models = models_of(x, {"f": np.full(12, 4.0), "g": g}, {"f": "maximize", "g": "minimize"})
    constant, code = models.notes
    assert constant.startswith("f has been 4 in every run")
    assert code.startswith("g = 1e+30 in run 7 looks like an error code")


def test_incumbents_of_a_noisy_metric_are_posterior_means():
    x = cube(80, 2)
    noisy = x[:, 0] + np.random.default_rng(1).normal(0, 0.2, 80)
    models = models_of(x, {"f": noisy, "g": x[:, 1]})
    assert models.noisy.tolist() == [True, False]
    assert np.std(models.incumbents[:, 0] - models.incumbent_x[:, 0]) < 0.07


def test_the_front_reaches_its_ends_along_an_active_constraint():
    x = cube(25, 3)
    metrics = {"f": x[:, 0] + x[:, 2], "g": x[:, 1] + x[:, 2], "r": (x[:, :2] ** 2).sum(axis=1)}
    designs, outcomes = models_of(x, metrics, constraints=["r >= 0.49"]).front
    assert np.hypot(*designs[:, :2].T).min() > 0.699
    assert np.median(np.hypot(*outcomes[:, :2].T)) < 0.72
    assert_allclose(outcomes[:, :2].min(axis=0), 0, atol=1e-3)
    assert_allclose(outcomes[:, :2].max(axis=0), 0.7, atol=0.025)


def test_sensitivity_matches_the_variances_of_a_sum():
    x = cube(12, 3)
    shares = models_of(x, {"f": x @ [1, 2, 0], "g": np.ones(12)}).sensitivity()
    assert_allclose(shares, [[0.2, 0.8, 0], [0, 0, 0]], atol=0.04)


def test_the_acquisition_gradient_matches_finite_differences():
    x = cube(16, 3)
    rough = np.sin(6 * x) @ cube(3, 3, 1)
    metrics = {"f": np.exp(3 * rough[:, 0]), "g": rough[:, 1], "c": rough[:, 2]}
    states = np.where(x[:, 0] > 0.8, State.FAILED, State.FINISHED)
    history = history_of(x, metrics, constraints=["-0.5 <= c <= 0.5", "g <= 1"], states=states)
    models = Bayes(Stated()).models(history)
    gain = Stated().aim(history, models, np.random.default_rng(0)).gain
    acquisition = Acquisition(models, gain, bounds_cost=0.4)
    for at in cube(4, 3, 2):
        expected = approx_fprime(at, lambda p: acquisition.values(p[None], 0.02)[0], 1e-6)
        assert_allclose(acquisition.slopes(at[None], 0.02)[1][0], expected, rtol=5e-3, atol=1e-3)


@pytest.mark.parametrize("constraints", [[], ["y >= -1e4"]])
def test_log_ei_matches_monte_carlo(constraints):
    x, at = cube(7, 2), cube(40, 2, 1)
    y = 40 * np.sin(7 * x).sum(axis=1)
    history = history_of(x, {"y": y}, {"y": "minimize"}, constraints)
    models, rng = Bayes(Stated()).models(history), np.random.default_rng(0)
    mean, std = models.latent(at)
    draws = models.warps[0].inverse(mean + std * rng.normal(size=100_000))
    expected = np.maximum(y.min() - draws, 0).mean(axis=1)
    found = np.exp(Acquisition(models, Stated().aim(history, models, rng).gain).values(at, 0.0))
    assert_allclose(found / found.max(), expected / expected.max(), atol=0.02)


def test_a_subset_of_many_runs_leads_to_the_optimum():
    x = cube(30_000, 4, seed=1)
    y = np.sin(5 * x[:, 0]) + ((x[:, 1:] - 0.3) ** 2).sum(axis=1)
    history = history_of(x, {"y": y}, {"y": "minimize"})
    proposed = Bayes(Stated()).propose(history, 1, np.random.default_rng(0))
    assert proposed[0] == pytest.approx([0.3 * np.pi, 0.3, 0.3, 0.3], abs=5e-3)


def test_a_cache_for_another_problem_is_ignored():
    x, rng = cube(9, 3), np.random.default_rng
    old, new = Bayes(Stated()), Bayes(Stated())
    old.propose(history_of(x[:, :2], {"f": x[:, 0], "g": x[:, 1]}), 1, rng(0))
    new.restore(old.cache())
    history = history_of(x, {"f": x[:, 0], "g": np.sin(4 * x).sum(axis=1)})
    expected = Bayes(Stated()).propose(history, 1, rng(0))
    assert np.array_equal(new.propose(history, 1, rng(0)), expected)
