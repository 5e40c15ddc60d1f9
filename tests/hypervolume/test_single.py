"""The gains for one objective, against quadrature and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import log_ndtr

from trimtab.criteria.single import improvement_on, under_noise

LEADS = [-3000.0, -45.0, -12.01, -11.99, -2.5, 0.3, 50.0]  # in standard deviations


def at(gain, mean, std):
    return [np.ravel(part)[0] for part in gain(np.array([[mean]]), np.array([[std]]), True)]


@pytest.mark.parametrize("z", LEADS)
def test_improvement_is_the_integral_of_the_chance_to_improve(z):
    reach = 40 / -z if z < -5 else z + 15
    area, _ = quad(lambda t: np.exp(log_ndtr(z - t) - log_ndtr(z)), 0, reach, epsabs=0)
    found = at(improvement_on(0.7), 0.7 - 0.2 * z, 0.2)[0]
    assert_allclose(found, np.log(0.2 * area) + log_ndtr(z), rtol=1e-10, atol=1e-8)


@pytest.mark.parametrize("noise", [0.0, 0.09])
@pytest.mark.parametrize("z", LEADS)
def test_slopes_match_finite_differences(z, noise):
    gain, mean, std, h = under_noise(improvement_on(0.7), noise), 0.7 - 0.2 * z, 0.2, 1e-6
    by_mean = (at(gain, mean + h, std)[0] - at(gain, mean - h, std)[0]) / (2 * h)
    by_std = (at(gain, mean, std + h)[0] - at(gain, mean, std - h)[0]) / (2 * h)
    assert_allclose(at(gain, mean, std)[1:], [by_mean, by_std], rtol=1e-5, atol=1e-6)


def test_noise_discounts_by_huangs_factor():
    plain = improvement_on(0.0)
    ratio = np.exp(at(under_noise(plain, 0.16), 0.1, 0.3)[0] - at(plain, 0.1, 0.3)[0])
    assert_allclose(ratio, 1 - 0.4 / 0.5)
