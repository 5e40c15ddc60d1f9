import numpy as np
import pytest
from numpy.testing import assert_allclose

from trimtab import acas
from trimtab.acas import generator
from trimtab.acas.encounters import assemble
from trimtab.acas.metrics import collision_chance
from trimtab.acas.tracking import CLOSEST, Threat
from trimtab.errors import InputError

# From an independent prototype of the same model, at 20,000 encounters: baseline, then policy.
BUILT_IN = [
    [0.064, 0.008, 0.062, 0.048, 0.48, 0.37, 0.23, 0.0055, 0.078, 0.071, 0.0016, 490],
    [0.016, 0.002, 0.035, 0.014, 0.21, 0.20, 0.049, 0.0022, 0.037, 0.012, 0.0045, 400],
]
CORRELATED = [
    [0.057, 0.024, 0.058, 0.017, 0.30, 0.14, 0.069, 0.0006, 0.035, 0.008, 0.0036, 130],
    [0.040, 0.018, 0.045, 0.012, 0.23, 0.23, 0.050, 0.0009, 0.031, 0.002, 0.0020, 300],
]


def check_references(policy, encounters, references):
    for logic, expected in zip((acas.Baseline(), policy), references, strict=True):
        result = acas.evaluate(logic, encounters)
        for name, reference in zip(acas.METRICS, expected, strict=True):
            # Both figures are estimates, and the reference has two digits.
            allowed = 3 * np.sqrt(2) * result.standard_errors[name] + 0.03 * reference
            assert abs(result.metrics[name] - reference) < allowed, name


def test_near_the_reference_values(policy):
    check_references(policy, acas.Encounters(20_000), BUILT_IN)


def test_near_the_reference_values_with_a_real_model(policy, shared_data):
    model = shared_data / "encounter-models" / "cor_v1.txt"
    check_references(policy, acas.Encounters(20_000, model=model), CORRELATED)


def test_identical_for_any_number_of_threads(policy):
    results = [acas.evaluate(policy, acas.Encounters(5100, threads=n)) for n in (1, 3)]
    assert results[0] == results[1]


def test_standard_errors_match_the_spread_between_seeds():
    results = [acas.evaluate(acas.Baseline(), acas.Encounters(600, seed=s)) for s in range(40)]
    for name in ("risk_ratio_unequipped", "alert_rate", "crossing_rate", "altitude_deviation"):
        spread = np.std([result.metrics[name] for result in results], ddof=1)
        claimed = np.sqrt(np.mean([result.standard_errors[name] ** 2 for result in results]))
        assert 0.7 < claimed / spread < 1.4, name


def test_a_logic_that_never_alerts_changes_nothing():
    result = acas.evaluate(acas.Policy(acas.Penalties(alert=10)), acas.Encounters(500))
    assert list(result.metrics.values()) == [1, 1, 1] + [0] * 9


@pytest.mark.parametrize(("altitude", "scale"), [(2300, 35), (2301, 38), (45_000, 94)])
def test_altimetry_error_against_sampling(altitude, scale):
    error = np.random.default_rng(0).laplace(0, scale, (2, 400_000)).sum(axis=0)
    for first, second in [(0, 0), (-170, -170), (130, 20), (150, -150)]:
        both = (np.abs(first + error) < 100) & (np.abs(second + error) < 100)
        assert_allclose(collision_chance(first, second, altitude), both.mean(), atol=0.003)


def test_importance_weights_restore_the_target():
    sample = generator.draw(60_000, np.random.default_rng(1))
    assert sample.weight.max() <= 4
    assert_allclose(sample.weight.mean(), 1, rtol=0.02)
    near = (sample.hmd < 500) & (np.abs(sample.h) < 100)
    assert_allclose((sample.weight * near).mean(), 0.0048, rtol=0.03)


def test_paths_meet_as_sampled():
    block = assemble(generator.draw(500, np.random.default_rng(2)), None)
    own, other = block.altitude[:, CLOSEST]
    assert_allclose(np.abs(other - own), block.vmd, atol=0.01)
    threat = Threat(*block.threat[0, CLOSEST - 10])
    assert_allclose(threat.miss, block.hmd, atol=0.5)
    assert_allclose(threat.time, 10, atol=0.01)
    assert np.abs(np.diff(block.rate, axis=1)).max() == pytest.approx(0.25 * 32.2, rel=1e-5)


@pytest.mark.parametrize("count", [0, 99, 10**7 + 1, 1000.5])
def test_refuses_a_bad_number_of_encounters(count):
    with pytest.raises(InputError, match="number of encounters"):
        acas.Encounters(count)
