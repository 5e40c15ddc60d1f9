"""What the choice of model achieves on metrics of the kinds that simulators give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

from trimtab.surrogate.crashes import fit_classifier
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.metrics import condition, fit_settings, no_settings
from trimtab.surrogate.process import Processes
from trimtab.surrogate.screening import error_codes, has_floor
from trimtab.surrogate.subset import by_worth
from trimtab.surrogate.warps import FlooredWarp, standardising_warp


def fitted(x, y, errors=None, growth=0.0):
    d = x.shape[1]
    inputs = Inputs(np.zeros(d, int), np.full(d, growth))
    errors = np.full(len(y), np.nan) if errors is None else errors
    settings = fit_settings(inputs, x, y[:, None], errors[:, None], no_settings(1, d), range(0))
    return condition(inputs, x, y, errors, settings[0])


def predicted(metric, x):
    return metric.warp.inverse(metric.process.mean(x))


def cube(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d))


@pytest.mark.parametrize(
    ("formula", "runs", "tolerance"),
    [
        (lambda x: x @ [3, -2, 1, 0.5, 4] + 1e6, 9, 1e-3),
        (lambda x: ((x - 0.3) ** 2) @ [3, 2, 1, 0.5, 4], 18, 1e-2),
        (lambda x: x[:, 0] * x[:, 1] - x[:, 4], 16, 1e-2),
    ],
    ids=["linear", "bowl", "product"],
)
def test_simple_metrics_are_learnt_from_few_runs(formula, runs, tolerance):
    x, at = cube(runs, 5), cube(200, 5, 1)
    error = predicted(fitted(x, formula(x)), at) - formula(at)
    assert np.abs(error).mean() < tolerance * formula(at).std()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_power_law_is_learnt_whatever_its_sign_and_zero(sign):
    def stress(x):
        return 1 / np.prod((1 + 9 * x) ** [1, 2, 0.5], axis=1)

    x, at = cube(14, 3), cube(200, 3, 1)
    found = sign * predicted(fitted(x, sign * (stress(x) - 0.3), growth=9.0), at) + 0.3
    assert np.median(np.abs(found / stress(at) - 1)) < 0.01


def test_a_metric_over_ten_decades_is_right_among_the_small_values():
    def risk(x):
        return 10 ** (-10 * x[:, 0] + np.sin(3 * x[:, 1]))

    x, at = cube(25, 2), 0.1 + 0.7 * cube(100, 2, 1)
    assert np.median(np.abs(np.log(predicted(fitted(x, risk(x)), at) / risk(at)))) < 0.1


def test_runs_on_a_floor_do_not_bend_the_rest_out_of_shape():
    x, at = cube(50, 3), cube(200, 3, 1)
    x[:12, 0] = 1.0

    def formula(x):
        return np.cos(np.pi / 2 * x[:, 0]) * (1 + np.sin(5 * x[:, 1]) ** 2 + x[:, 2])

    metric = fitted(x, formula(x))
    assert np.abs(predicted(metric, at) - formula(at)).mean() < 0.05
    assert metric.warp.inverse(metric.warp.forward(np.zeros(1)) - 1) > -0.03


@pytest.mark.parametrize("reported", [False, True])
def test_noise_is_averaged_out(reported):
    x = cube(70, 2)
    truth = np.sin(3 * x[:, 0]) + x[:, 1]
    y = truth + np.random.default_rng(1).normal(0, 0.15, 70)
    metric = fitted(x, y, np.full(70, 0.15) if reported else None)
    assert metric.noisy
    assert np.std(predicted(metric, x) - truth) < 0.07
    assert not fitted(x, truth).noisy


def test_a_run_with_a_large_reported_error_counts_for_little():
    x = cube(20, 2)
    y, errors = x.sum(axis=1), np.full(20, 0.01)
    y[7], errors[7] = y[7] + 0.8, 1.0
    assert_allclose(predicted(fitted(x, y, errors), x[[7]]), x[7].sum(), atol=0.02)


def test_near_and_exact_repeats_do_not_break_the_fit():
    x = cube(10, 2)
    x = np.vstack([x, x + 1e-10, x[:1]])
    y = np.sin(3 * x).sum(axis=1)
    y[-1] += 0.05
    metric = fitted(x, y)
    assert metric.noisy
    assert_allclose(predicted(metric, x), y, atol=0.05)


@pytest.mark.parametrize("bend", [0.0, 0.01, 3.0, -7.0])
@pytest.mark.parametrize("floored", [False, True])
def test_warps_are_increasing_and_invertible_on_the_whole_line(bend, floored):
    warp = standardising_warp(np.array([-3.0, -2.5, 1.0, 40.0]), bend)
    warp = FlooredWarp(warp, -3.0) if floored else warp
    z = np.concatenate([[-1e6], np.linspace(-9, 9, 50), [1e6]])
    y = warp.inverse(z)
    assert np.all(np.diff(y) > 0)
    assert_allclose(warp.forward(y), z, rtol=1e-8, atol=1e-8)
    slope = (warp.inverse(z + 1e-4) - warp.inverse(z - 1e-4)) / 2e-4
    assert_allclose(warp.inverse_slope(z), slope, rtol=1e-4)


@pytest.mark.parametrize("code", [1e30, -1e30, 1.7976931348623157e308, -9999.0, 99999.0, 7.3e21])
@pytest.mark.parametrize("times", [1, 8])
def test_error_codes_are_found(code, times):
    y = np.concatenate([np.random.default_rng(0).normal(3, 1, 11), [code] * times])
    assert error_codes(y).tolist() == [False] * 11 + [True] * times


@pytest.mark.parametrize("n", [3, 5, 8, 20, 100])
def test_honest_metrics_have_no_error_codes_and_no_floor(n):
    rng = np.random.default_rng(n)
    for _ in range(60):
        converging = np.concatenate([rng.random(2), 1e-11 * rng.random(n)])
        for y in (10 ** rng.uniform(-12, 0, n), rng.standard_cauchy(n), converging):
            assert not error_codes(y).any()
        assert not has_floor(rng.normal(size=n))


def crash_chance(x, finished, at):
    classifier = fit_classifier(Inputs.plain(2), x, finished)
    mean, std = Processes([classifier.process]).predict(at)
    return ndtr(-mean / np.sqrt(std**2 + classifier.noise))[:, 0]


def test_the_classifier_is_sure_on_either_side_of_a_boundary():
    x = cube(40, 2)
    chance = crash_chance(x, x.sum(axis=1) < 1.2, np.array([[0.3, 0.4], [0.85, 0.85]]))
    assert chance[0] < 0.02
    assert chance[1] > 0.95


def test_accidental_failures_rule_out_no_region():
    x = cube(120, 2)
    chance = crash_chance(x, np.arange(120) % 6 > 0, cube(200, 2, 1))
    assert chance.min() > 0.01
    assert chance.max() < 0.6


def test_the_subset_keeps_extremes_the_best_runs_and_a_rare_metric():
    x = cube(20_000, 2)
    outcomes = np.column_stack([x[:, 0] + x[:, 1], 1 - x[:, 0] + x[:, 1], x[:, 0]])
    outcomes[30:, 2] = np.nan
    rows = by_worth(outcomes, outcomes[:, :2], np.zeros(len(x)), 500)
    assert len(set(rows)) == 500
    assert {*np.nanargmin(outcomes, axis=0), *np.nanargmax(outcomes, axis=0)} <= set(rows[:6])
    assert set(range(30)) <= set(rows)
    assert np.mean(x[rows, 1] < 0.05) > 0.25  # the front is x₁ = 0
    assert np.histogram2d(*x[rows].T, bins=4)[0].min() > 5
