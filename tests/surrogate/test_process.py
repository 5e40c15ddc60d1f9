"""The compiled kriging against dense textbook formulas and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import MATERN, SMOOTH
from trimtab.surrogate.likelihood import CHOICES, LEVEL, Likelihood, blank_setting, kernel_of
from trimtab.surrogate.process import Kernel, Process, Processes

INPUTS = Inputs(categories=np.array([0, 0, 3]), growth=np.array([4.0, 0.0, 0.0]))
THETA = np.array([2.0, 0.6, 1.1])
KERNELS = [
    Kernel(INPUTS, family, THETA, 0.3, logged)
    for family in (MATERN, SMOOTH)
    for logged in (False, True)
]


def designs(n, seed):
    x = np.random.default_rng(seed).random((n, 3))
    x[:, 2] = (np.floor(3 * x[:, 2]) + 0.5) / 3
    return x


def metric(x):
    return np.sin(4 * x[:, 0]) + x[:, 1] ** 2 - x[:, 2]


def covariance(kernel, a, b):
    if kernel.logged:
        a, b = (np.column_stack([np.log(1 + 4 * x[:, 0]) / np.log(5), x[:, 1:]]) for x in (a, b))
    squares = (a[:, None] - b) ** 2
    squares[..., 2] = 0.4 * (squares[..., 2] > 0)
    u = squares * kernel.theta
    if kernel.family == SMOOTH:
        return np.prod(1 - kernel.shape + kernel.shape * (1 + u / 8) ** -8, axis=2)
    s = np.sqrt(6 * u.sum(axis=2))
    return (1 + s + s**2 / 3) * np.exp(-s) - kernel.shape * u.sum(axis=2)


def mean_variogram(kernel, x):
    return (1 - covariance(kernel, x, x)).sum() / (len(x) * (len(x) - 1))


def dense_prediction(kernel, x, z, noise, at, unit):
    """Ordinary kriging with a Lagrange multiplier, for a process variance of 1 / unit."""
    n = len(x)
    system = np.ones((n + 1, n + 1))
    system[:n, :n], system[n, n] = covariance(kernel, x, x) / unit + np.diag(noise), 0
    right = np.vstack([covariance(kernel, x, at) / unit, np.ones(len(at))])
    weights = np.linalg.solve(system, right)
    return z @ weights[:n], np.sqrt(1 / unit - (weights * right).sum(axis=0))


@pytest.mark.parametrize("kernel", KERNELS)
def test_predictions_match_dense_kriging(kernel):
    x, at, noise = designs(14, 0), designs(37, 1), np.linspace(0.001, 0.05, 14)
    mean, std = Processes([Process(kernel, x, metric(x), noise, variance=1.0)]).predict(at)
    expected = dense_prediction(kernel, x, metric(x), noise, at, mean_variogram(kernel, x))
    assert_allclose([mean[:, 0], std[:, 0]], expected, rtol=1e-7)


def test_gradients_match_finite_differences():
    x, at = designs(14, 0), designs(1, 2)
    processes = Processes([Process(kernel, x, metric(x), np.full(14, 1e-3)) for kernel in KERNELS])
    expected = approx_fprime(at[0], lambda p: np.ravel(processes.predict(p[None])), 1e-7)[:, :2]
    assert_allclose(np.vstack(np.squeeze(processes.slopes(at)[2:]))[:, :2], expected, atol=1e-5)
    assert_allclose(processes.mean_slopes(at)[1][0, :, :2], expected[:4], atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
def test_doubt_and_slopes_are_finite_at_a_run(kernel):
    x = designs(14, 0)
    mean, std, *slopes = Processes([Process(kernel, x, metric(x), np.zeros(14))]).slopes(x)
    assert_allclose(mean[:, 0], metric(x), atol=1e-7)
    assert np.all((std > 0) & (std < 1e-4))
    assert np.isfinite(slopes).all()


@pytest.mark.parametrize("kernel", KERNELS[1:3])
def test_believing_equals_conditioning_on_the_predictions(kernel):
    x, flying, at = designs(12, 0), designs(5, 1), designs(9, 2)
    process = Process(kernel, x, metric(x), np.full(12, 0.01), variance=1.0)
    mean, std = Processes([process.believing(flying[:3]).believing(flying[3:])]).predict(at)
    z = np.concatenate([metric(x), process.mean(flying)])
    both, unit = np.vstack([x, flying]), mean_variogram(kernel, x)
    expected = dense_prediction(kernel, both, z, np.full(17, 0.01), at, unit)
    assert_allclose([mean[:, 0], std[:, 0]], expected, rtol=1e-6)


def test_runs_in_flight_may_coincide_with_each_other_and_with_results():
    x = designs(30, 0)
    process = Process(Kernel(INPUTS, SMOOTH, THETA * 1e-3, 0.9), x, metric(x), np.zeros(30))
    for _ in range(4):
        process = process.believing(np.vstack([x[:5], x[:5] + 1e-9]))
    assert np.isfinite(Processes([process]).predict(designs(9, 1))).all()


def test_leave_one_out_matches_refitting():
    x, kernel, noise = designs(9, 0), KERNELS[2], np.linspace(0.01, 0.1, 9)
    mean, variance, _ = Process(kernel, x, metric(x), noise, variance=1.0).leave_one_out()
    for i in range(9):
        rest, unit = np.arange(9) != i, mean_variogram(kernel, x)
        expected = dense_prediction(kernel, x[rest], metric(x[rest]), noise[rest], x[[i]], unit)
        assert_allclose([mean[i], np.sqrt(variance[i])], np.ravel(expected), rtol=1e-7)


@pytest.mark.parametrize("family", [MATERN, SMOOTH])
def test_evidence_is_the_restricted_likelihood(family):
    x = designs(11, 0)
    z = metric(x)
    likelihood = Likelihood(INPUTS, x, z[None], np.zeros((1, 11)))
    # Both settings are at the prior's centre but for the level, which moves by ±δ.
    found, expected = [], []
    for step in (0.0, 1e-5):
        setting = blank_setting(3, family)
        setting[LEVEL] += step
        choices = setting[None, :CHOICES].astype(np.int64)
        found.append(likelihood.density(setting[None, CHOICES:], choices, np.array([0]))[0][0])
        contrasts = np.diff(np.eye(11), axis=0)
        matrix = contrasts @ covariance(kernel_of(setting, INPUTS), x, x) @ contrasts.T
        differences = np.diff(z) / np.ptp(z)
        variance = differences @ np.linalg.solve(matrix, differences) / 10
        expected.append(-(np.linalg.slogdet(variance * matrix)[1] + 10) / 2)
    assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("choices", [(0, 0, 0, 0), (1, 1, 1, 0), (0, 1, 1, 1), (1, 0, 0, 1)])
@pytest.mark.parametrize("error", [0.0, 0.05])
def test_evidence_gradient_matches_finite_differences(choices, error):
    x, rng = designs(15, 0), np.random.default_rng(1)
    likelihood = Likelihood(INPUTS, x, np.exp(metric(x))[None], error * rng.random((1, 15)))
    hyper = blank_setting(3, *choices)[CHOICES:] + rng.uniform(-0.6, 0.6, 7)

    def density(at):
        return likelihood.density(at[None], np.array([choices]), np.array([0]))

    expected = approx_fprime(hyper, lambda at: density(at)[0][0], 1e-6)
    assert_allclose(density(hyper)[1][0], expected, atol=1e-3)
