import tracemalloc
from dataclasses import replace
from itertools import pairwise

import moocore
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import erfcx, ndtr
from scipy.stats import multivariate_normal, norm

from trimtab.criteria import improvement
from trimtab.criteria.axis import Axis
from trimtab.normal import log_pdf
from trimtab.pareto.measure import Factor, Piece, Term
from trimtab.surrogate.warps import AffineWarp, standardising_warp

FRONT = np.array([[0.1, 0.9], [0.35, 0.5], [0.35, 0.7], [0.8, 0.15], [0.8, 0.15], [1.3, 0.05]])
PLAIN = AffineWarp(0.4, 0.3)
BENT = standardising_warp(np.linspace(0, 1.2, 9), bend=2.0)
FLAT = Factor.of(Piece(high=1.1))

# Each weight twice: as the product sees it, and as a formula.
WEIGHTS = {
    "flat": (FLAT, lambda y: 1.0 * (y < 1.1)),
    "steps": (
        Factor.of(Piece(0.2, 0.45, np.log(3)), Piece(0.6, 1.0)),
        lambda y: 3.0 * ((y > 0.2) & (y < 0.45)) + ((y > 0.6) & (y < 1.0)),
    ),
    "exponential": (
        Factor.of(Piece(-0.5, 1.1, rate=6.0)),
        lambda y: np.exp(-6 * y) * ((y > -0.5) & (y < 1.1)),
    ),
    "gaussian": (
        Factor.of(Piece(centre=0.3, precision=100.0)) * Factor.of(Piece(rate=2.0)),
        lambda y: np.exp(-50 * (y - 0.3) ** 2 - 2 * y),
    ),
}
AXES = {
    "plain": Axis(PLAIN),
    "warped": Axis(BENT),
    "target": Axis(AffineWarp(0.1, 0.5), folded=True),
    "limits": Axis(PLAIN, lower=0.15, upper=0.6),
    "all": Axis(standardising_warp(np.linspace(-1, 1, 9), -1.5), 0, 1, -0.3, 0.7, folded=True),
}
MEAN = np.array([[-0.5, 0.2], [0.6, -0.9], [-1.0, 1.5], [0.1, 0.1]])
STD = np.array([[0.4, 0.15], [0.9, 0.3], [0.05, 0.6], [0.12, 0.2]])


def log_gain(z):
    """Return log(z Φ(z) + φ(z)), the closed form of expected improvement."""
    left, right = np.minimum(z, -1.0), np.maximum(z, -1.0)
    # On the left the two terms cancel: factor φ out, and past −1000 use the asymptote φ / z².
    near = np.maximum(left, -1e3)
    factor = np.log1p(near * np.sqrt(np.pi / 2) * erfcx(-near / np.sqrt(2)))
    tail = log_pdf(left) + factor - 2 * np.log(left / near)
    return np.where(z < -1.0, tail, np.log(right * ndtr(right) + np.exp(log_pdf(right))))


def build(axes, terms, front=FRONT, probes=None, seed=0):
    mean, std = probes or (MEAN, STD)
    return improvement.expected_improvement(
        axes, terms, front, lambda: (mean, std, np.zeros(len(mean))), np.random.default_rng(seed)
    )


def nodes(axis, mean, std):
    """Return a Gauss-Legendre rule over costs, its weights times the chance of reaching each."""
    edges, (t, w) = np.linspace(-3, 1.5, 91), np.polynomial.legendre.leggauss(12)
    y = np.concatenate([a + (b - a) * (t + 1) / 2 for a, b in pairwise(edges)])
    high = np.minimum(y, axis.upper)
    low = np.maximum(-y if axis.folded else np.full_like(y, -1e9), axis.lower)
    chance = norm.cdf(axis.warp.forward(high), mean, std) - norm.cdf(
        axis.warp.forward(low), mean, std
    )
    return y, np.tile(w, 90) * 0.025 * np.maximum(chance, 0)


def quadrature(axes, weight, mean, std):
    (a, u), (b, v) = (nodes(*each) for each in zip(axes, mean, std, strict=True))
    a, u, b, v = a[u > 1e-18, None], u[u > 1e-18], b[v > 1e-18], v[v > 1e-18]
    free = np.all([(a < first) | (b < second) for first, second in FRONT], axis=0)
    return u @ (weight(a, b) * free) @ v


def assert_slopes(gain, mean, std, step=1e-5, tolerance=2e-4):
    value, *slopes = gain(mean, std, True)
    assert_allclose(value, gain(mean, std, False)[0], rtol=1e-12)
    for j, unit in enumerate(step * np.eye(mean.shape[1])):
        for slope, (a, b) in zip(slopes, [(unit, 0), (0, unit)], strict=True):
            rise = gain(mean + a, std + b, False)[0] - gain(mean - a, std - b, False)[0]
            assert_allclose(slope[:, j], rise / (2 * step), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("weight", WEIGHTS)
def test_products_match_quadrature_and_finite_differences(axis, weight):
    factor, formula = WEIGHTS[weight]
    axes = [AXES[axis], Axis(PLAIN)]
    gain = build(axes, [Term((factor, FLAT))])
    expected = [
        quadrature(axes, lambda a, b: formula(a) * (b < 1.1), *each)
        for each in zip(MEAN, STD, strict=True)
    ]
    closed_form = axes[0].warp.affine and weight in ("flat", "steps")
    found = np.exp(gain(MEAN, STD, False)[0])
    assert_allclose(found, expected, rtol=1e-7 if closed_form else 5e-4, atol=1e-13)
    assert_slopes(gain, MEAN, STD)


def test_terms_add():
    (first, f), (second, g) = WEIGHTS["gaussian"], WEIGHTS["steps"]
    axes = [Axis(PLAIN)] * 2
    gain = build(axes, [Term((first, second)), Term((second, first), log_scale=np.log(0.2))])
    expected = quadrature(axes, lambda a, b: f(a) * g(b) + 0.2 * g(a) * f(b), MEAN[0], STD[0])
    assert_allclose(np.exp(gain(MEAN, STD, False)[0][0]), expected, rtol=1e-4)
    assert_slopes(gain, MEAN, STD)


def sphere(n, m, rng):
    points = np.abs(rng.normal(size=(n, m)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("m", [2, 3, 5])
def test_a_flat_weight_gives_the_mean_hypervolume_improvement(m):
    rng = np.random.default_rng(m)
    front, mean, std = sphere(8, m, rng), 0.9 * sphere(1, m, rng), rng.uniform(0.05, 0.2, (1, m))
    gain = build([Axis(AffineWarp())] * m, [Term((FLAT,) * m)], front)
    volume = moocore.Hypervolume(ref=np.full(m, 1.1))
    gains = [
        volume(np.vstack([front, y])) - volume(front) for y in rng.normal(mean, std, (3000, m))
    ]
    error = np.std(gains) / np.sqrt(len(gains))
    assert abs(np.exp(gain(mean, std, False)[0][0]) - np.mean(gains)) < 3.5 * error
    certain = volume(np.vstack([front, mean])) - volume(front)
    assert_allclose(np.exp(gain(mean, 0 * std, False)[0]), certain, rtol=1e-9)


def test_one_objective_gives_expected_improvement_far_into_the_tail():
    gain = build([Axis(AffineWarp())], [Term((FLAT,))], np.array([[0.5], [0.7]]))
    z = np.linspace(-14, 12, 27)
    found = gain(0.5 - 0.3 * z[:, None], np.full((27, 1), 0.3), False)[0]
    assert_allclose(found, np.log(0.3) + log_gain(z), atol=1e-8)


@pytest.mark.parametrize("joint", [None, lambda y: -y.sum(axis=1)])
@pytest.mark.parametrize("std", [1e-2, 1e-6, 0.0])
@pytest.mark.parametrize("axis", ["plain", "warped", "target"])
def test_a_hopeless_design_keeps_a_slope_towards_the_front(axis, std, joint):
    gain = build([AXES[axis]] * 2, [Term((FLAT, FLAT), joint)])
    mean = np.linspace(1.9, 30, 40)[:, None] * np.ones(2)
    value, by_mean, by_std = gain(mean, np.full_like(mean, std), True)
    assert np.isfinite([value, *by_mean.T, *by_std.T]).all()
    assert (np.diff(value) < 0).all()
    assert (by_mean.sum(axis=1) < -0.01).all()


def assert_unbiased(estimates, exact):
    """Independent repeats give the estimate's own standard error."""
    error = np.std(estimates, axis=0, ddof=1) / np.sqrt(len(estimates))
    assert (np.abs(np.mean(estimates, axis=0) - exact) < 4 * error).all()
    assert (error < 0.05 * exact).all()  # else the line above would prove little


@pytest.mark.parametrize("m", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("as_boxes", [False, True])
def test_particles_agree_with_the_exact_value(m, as_boxes, monkeypatch):
    rng = np.random.default_rng(m)
    front, axes = sphere(15, m, rng), [Axis(BENT)] + [Axis(PLAIN)] * (m - 1)
    outcomes = 0.95 * sphere(4, m, rng)
    mean = np.column_stack([axis.warp.forward(y) for axis, y in zip(axes, outcomes.T, strict=True)])
    probes = mean, rng.uniform(0.1, 0.4, mean.shape)
    term = Term((Factor.of(Piece(-0.5, 1.1, rate=1.0)), *[FLAT] * (m - 1)))
    exact = np.exp(build(axes, [term], front)(*probes, False)[0])
    monkeypatch.setattr(improvement, "MOST_BOXES", 2)
    if not as_boxes:  # the same weight, in a form that hides the product
        term = Term((Factor.of(Piece(-0.5, 1.1)), *term.factors[1:]), lambda y: -y[:, 0])
    gains = [build(axes, [term], front, probes, seed) for seed in range(16)]
    assert_unbiased([np.exp(gain(*probes, False)[0]) for gain in gains], exact)
    assert_slopes(gains[0], *probes)


@pytest.mark.parametrize("axis", ["plain", "all"])
@pytest.mark.parametrize("variance", [0.02, 0.0005])  # the narrower one needs tempering
def test_particles_match_quadrature_for_a_correlated_weight(axis, variance):
    bell = multivariate_normal([0.25, 0.45], variance * np.array([[1, 0.8], [0.8, 1]]))
    axes, probes = [AXES[axis], Axis(PLAIN)], (MEAN[[0, 3]], STD[[0, 3]])
    term = Term((FLAT, FLAT), lambda y: np.atleast_1d(bell.logpdf(y)))
    expected = [
        quadrature(axes, lambda a, b: bell.pdf(np.stack(np.broadcast_arrays(a, b), -1)), *each)
        for each in zip(*probes, strict=True)
    ]
    gains = [build(axes, [term], probes=probes, seed=seed) for seed in range(16)]
    assert_unbiased([np.exp(gain(*probes, False)[0]) for gain in gains], np.array(expected))
    assert_slopes(gains[0], *probes)


def test_a_weight_that_is_wholly_dominated_still_gives_a_finite_gain():
    term = Term((Factor.of(Piece(0.9, 1.0)),) * 2)
    for each in (term, replace(term, joint=lambda y: 0 * y[:, 0])):
        assert np.isfinite(build([Axis(PLAIN)] * 2, [each])(MEAN, STD, True)[0]).all()


def test_twenty_objectives_take_bounded_memory():
    rng = np.random.default_rng(0)
    front, mean = sphere(500, 20, rng), sphere(100, 20, rng)
    std = np.full_like(mean, 0.05)
    tracemalloc.start()
    gain = build([Axis(AffineWarp())] * 20, [Term((FLAT,) * 20)], front, (mean, std))
    value, worse = gain(mean, std, False)[0], gain(mean + 0.1, std, False)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert (worse < value).all()
