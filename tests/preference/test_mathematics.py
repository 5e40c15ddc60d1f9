from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import entr

import trimtab as tt
from trimtab.criteria.utility import UtilityGain
from trimtab.preference import forms, questions
from trimtab.preference.answers import Minds, latent_size
from trimtab.preference.family import Frame
from trimtab.preference.flexible import Flexible
from trimtab.preference.group import Belief
from trimtab.smc import Cloud, temper
from trimtab.surrogate.warps import AffineWarp, standardising_warp

COVARIANCE = np.array([[0.3, -0.1, 0], [-0.1, 0.2, 0.05], [0, 0.05, 0.25]])
PRIORS = [stats.expon(scale=2), stats.gamma(3, scale=0.4), stats.lognorm(0.6)]


def thesis_chances(weights, saving, covariance):
    """P(a), P(tie), P(b), straight from the formulas."""
    z = weights @ saving / np.sqrt(saving @ covariance @ saving)
    a, b = stats.norm.cdf(z - 0.5), stats.norm.cdf(-z - 0.5)
    return np.array([a, np.maximum(1 - a - b, 1e-300), b])


class Exact:
    """A linear study under the thesis's answer model, beside its posterior on a dense grid."""

    def __init__(self, m, points):
        rng, self.covariance = np.random.default_rng(m), COVARIANCE[:m, :m]
        utility = tt.Linear(PRIORS[:m], noise=tt.FixedNoise(covariance=self.covariance))
        self.study = tt.Study({}, dict.fromkeys("pqr"[:m], "minimize"), utility=utility, seed=0)
        self.y = rng.dirichlet(np.ones(m), 9) * rng.uniform(0.9, 1.1, (9, 1))
        trials = [self.study.add({}, dict(zip("pqr", row, strict=False))) for row in self.y]
        axes = [prior.ppf((np.arange(points) + 0.5) / points) for prior in PRIORS[:m]]
        self.grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, m)
        self.asked = [(i, i + 1) for i in range(8)]
        truth = np.array([2.5, 0.8, 1.2])[:m]
        self.choices = [rng.choice(3, p=self.chances(truth, *pair)) for pair in self.asked]
        for (i, j), choice in zip(self.asked, self.choices, strict=True):
            self.study.compare(trials[i], trials[j], ["a", "tie", "b"][choice])
        self.mass = self.likelihood(self.grid) / self.likelihood(self.grid).sum()

    def chances(self, weights, i, j):
        return thesis_chances(weights, self.y[j] - self.y[i], self.covariance)

    def likelihood(self, weights):
        each = zip(self.asked, self.choices, strict=True)
        return np.prod([self.chances(weights, *pair)[choice] for pair, choice in each], axis=0)


@pytest.fixture(scope="module", params=[(2, 300), (3, 45)], ids=["2d", "3d"])
def exact(request):
    return Exact(*request.param)


def test_the_posterior_agrees_with_quadrature(exact):
    samples = np.array(list(exact.study.posterior().samples.values()))
    mean = exact.mass @ exact.grid
    std = np.sqrt(exact.mass @ (exact.grid - mean) ** 2)
    assert np.all(np.abs(samples.mean(axis=1) - mean) < 0.15 * std)
    assert_allclose(samples.std(axis=1), std, rtol=0.15)


def test_the_map_agrees_with_a_direct_search(exact):
    def cost(weights):
        prior = sum(each.logpdf(w) for each, w in zip(PRIORS, weights, strict=False))
        return -np.log(exact.likelihood(weights) + 1e-300) - prior

    mode = optimize.minimize(cost, exact.mass @ exact.grid, method="Nelder-Mead").x
    assert_allclose(list(exact.study.posterior().map.values()), mode, atol=5e-3)


def test_the_entropy_question_agrees_with_brute_force(exact):
    def expected_entropy(pair):
        joint = exact.chances(exact.grid, *pair) * exact.mass
        totals = joint.sum(axis=1)
        return totals @ entr(joint / totals[:, None]).sum(axis=1)

    y = exact.y
    fair = [(i, j) for i, j in combinations(range(9), 2) if np.ptp(np.sign(y[i] - y[j])) == 2]
    gains = {p: entr(exact.mass).sum() - expected_entropy(p) for p in set(fair) - set(exact.asked)}
    chosen = tuple(sorted(exact.study.question(rule="entropy").trials))
    assert gains[chosen] >= 0.95 * max(gains.values())


def test_value_of_information_agrees_with_enumeration():
    rng = np.random.default_rng(0)
    chances, utilities = rng.dirichlet(np.full(3, 0.3), (5, 20)).swapaxes(1, 2), rng.random((4, 20))
    after = [
        sum(c.mean() * np.average(utilities, axis=1, weights=c).max() for c in pair)
        for pair in chances
    ]
    assert_allclose(
        questions.value(chances, utilities), after - utilities.mean(axis=1).max(), atol=1e-12
    )


def frame(free=False):
    zero, folded = np.array([np.nan, 0.0, np.nan]), np.array([False, False, True])
    low, span = np.array([1.0, -1.0, 0.0]), np.array([2.0, 3.0, 0.5])
    return Frame(
        low, span, zero, np.array([np.nan, np.nan, 0.01]), folded, np.array([free, False, False])
    )


def curved(y, theta):
    return -theta[0] * np.abs(y[:, 0]) ** theta[1] - y[:, 1] - theta[2] * y[:, 2] ** 2


def family_of(kind, noise=None):
    priors = [forms.Prior.of(prior) for prior in PRIORS]
    return {
        "flexible": lambda: Flexible(frame()),
        "peaked": lambda: Flexible(frame(free=True)),
        "linear": lambda: forms.Linear(frame(), priors, noise),
        "targets": lambda: forms.Targets(frame(), priors, noise, np.array([2.0, 1.0, 0.4])),
        "function": lambda: forms.Function(frame(), priors, noise, curved, np.eye(3)),
    }[kind]()


def minds_of(family, count=128):
    return Minds.of(family, np.random.default_rng(1).standard_normal((count, latent_size(family))))


@pytest.mark.parametrize("kind", ["flexible", "peaked", "linear", "targets", "function"])
def test_the_gain_has_the_slopes_of_finite_differences(kind):
    warps = [
        standardising_warp(np.array([1.0, 1.4, 3.0]), 1.5),
        AffineWarp(0.5, 1),
        AffineWarp(0, 0.3),
    ]
    limits = np.array([-np.inf, -0.7, -np.inf]), np.array([2.5, np.inf, np.inf])
    rng, incumbents = np.random.default_rng(0), np.array([[2.0, 0.3, 0.2], [1.5, 1.0, -0.1]])
    gain = UtilityGain(Belief([minds_of(family_of(kind))]), incumbents, warps, *limits, rng)
    point = np.array([rng.normal(0, 0.5, (4, 3)), rng.uniform(0.4, 1, (4, 3))])
    slopes = gain(*point, True)[1:]
    for which, j in np.ndindex(2, 3):
        nudge = np.zeros_like(point)
        nudge[which, :, j] = 1e-7
        slope = (gain(*point + nudge, False)[0] - gain(*point - nudge, False)[0]) / 2e-7
        assert_allclose(slopes[which][:, j], slope, rtol=1e-3, atol=1e-4)


def test_the_gain_agrees_with_plain_monte_carlo():
    minds, rng = minds_of(family_of("linear"), 512), np.random.default_rng(0)
    incumbent, mean, std = (
        np.array([[2.0, 0.5, 0.2]]),
        np.array([[1.8, 0.7, 0.1]]),
        np.full((1, 3), 0.4),
    )
    unlimited = np.full(3, -np.inf), np.full(3, np.inf)
    gain = UtilityGain(Belief([minds]), incumbent, [AffineWarp()] * 3, *unlimited, rng)
    leads = minds.utilities(rng.normal(mean, std, (3000, 3))) - minds.utilities(incumbent)
    plain = np.mean(np.sqrt(np.maximum(leads, 0) + 1e-3) - np.sqrt(1e-3))
    assert np.exp(gain(mean, std, False)[0][0]) == pytest.approx(plain, rel=0.08)


def test_no_draw_of_the_default_utility_goes_against_a_declared_goal():
    minds, rng = minds_of(family_of("flexible"), 1000), np.random.default_rng(2)
    y = rng.uniform([-3, -6, 0], [7, 8, 2], (50, 3))
    for worse in np.eye(3) * 0.05:
        assert np.all(minds.utilities(y + worse) <= minds.utilities(y) + 1e-12)


@pytest.mark.parametrize("kind", ["flexible", "peaked", "linear", "targets", "function"])
def test_contrasts_order_designs_as_utilities_do(kind):
    minds = minds_of(family_of(kind))
    a, b = np.random.default_rng(3).uniform([1, -1, -0.5], [3, 2, 0.5], (2, 20, 3))
    lead = minds.family.contrast(minds.theta, a, b)[0]
    assert np.all(np.sign(lead) == np.sign(minds.utilities(a) - minds.utilities(b)))
    assert_allclose(minds.chances(a, b).sum(axis=1), 1, atol=1e-6)


def test_first_order_noise_agrees_with_redrawing_the_parameters():
    family, theta = family_of("function", forms.Fixed(0.1 * np.eye(3), 0.5)), np.c_[[1.0, 1.5, 1.0]]
    a, b = np.array([[1.2, 1.0, 0.1]]), np.array([[1.8, -0.3, 0.3]])
    redrawn = theta + 0.1 * np.random.default_rng(0).standard_normal((3, 100_000))
    share = np.mean(curved(a[:, :, None], redrawn) > curved(b[:, :, None], redrawn))
    lead, pull = family.contrast(theta, a, b)
    assert stats.norm.cdf(lead / pull).item() == pytest.approx(share, abs=0.02)


def test_tempering_finds_a_lopsided_density_and_its_mass():
    def path(points):
        target = stats.gamma(3, loc=2, scale=0.1).logpdf(points).sum(axis=1) + np.log(7)
        return stats.norm(0, 2).logpdf(points).sum(axis=1), target

    rng = np.random.default_rng(0)
    cloud = temper(Cloud.even(rng.normal(0, 2, (6000, 2))), path, rng, moves=8)
    assert_allclose(cloud.weights @ cloud.points, 2.3, atol=0.02)
    assert np.exp(cloud.log_mass) == pytest.approx(7, rel=0.3)
