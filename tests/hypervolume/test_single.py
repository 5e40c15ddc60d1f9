"""The gains for one objective, against quadrature and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import log_ndtr

from trimtab.criteria.improvement import under_noise
from trimtab.criteria.single import improvement_on

LEADS = [-3000.0, -45.0, -12.01, -11.99, -2.5, 0.3, 50.0]  # in standard deviations


def at(gain, mean, std):
    return [np.ravel(part)[0] for part in gain(np.array([[mean]]), np.array([[std]]), True)]


@pytest.mark.parametrize("z", LEADS)
def test_improvement_is_the_integral_of_the_chance_to_improve(z):
    reach = 40 / -z if z < -5 else z + 15
    area, _ = quad(lambda t: np.exp(log_ndtr(z - t) - log_ndtr(z)), 0, reach, epsabs=0)
    found = at(improvement_on(0.7), 0.7 - 0.2 * z, 0.2)[0]
    assert_allclose(found, np.log(0.2 * area) + log_ndtr(z), rtol=1e-10, atol=1e-8)


@pytest.mark.parametrize("noise", [0.0, 0.3])
@pytest.mark.parametrize("z", LEADS)
def test_slopes_match_finite_differences(z, noise):
    gain = under_noise(improvement_on(0.7), np.array([noise]))
    mean, std, h = 0.7 - 0.2 * z, 0.2, 1e-6
    by_mean = (at(gain, mean + h, std)[0] - at(gain, mean - h, std)[0]) / (2 * h)
    by_std = (at(gain, mean, std + h)[0] - at(gain, mean, std - h)[0]) / (2 * h)
    assert_allclose(at(gain, mean, std)[1:], [by_mean, by_std], rtol=1e-5, atol=1e-6)


def test_noise_discounts_by_the_geometric_mean_of_huangs_factors():
    def flat(mean, std, gradient):
        return np.zeros(1), np.zeros((1, 3)), np.zeros((1, 3))

    gain, std = under_noise(flat, np.array([0.4, 0.0, 1.2])), np.array([[0.3, 0.7, 0.5]])
    value, _, by_std = gain(std, std, True)
    assert_allclose(np.exp(3 * value), (1 - 4 / 5) * (1 - 12 / 13))
    differences = [gain(std, std + step, False)[0][0] - value[0] for step in 1e-7 * np.eye(3)]
    assert_allclose(by_std[0], np.divide(differences, 1e-7), atol=1e-5)
