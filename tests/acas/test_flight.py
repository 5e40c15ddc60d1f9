import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import norm

from trimtab import acas
from trimtab.acas import advisories as adv
from trimtab.acas import tracking
from trimtab.acas.encounters import head_on
from trimtab.acas.flight import fly
from trimtab.acas.solver import GRID


class Scripted:
    """Issues the advisories of a timetable."""

    def __init__(self, timetable):
        self.timetable = timetable

    def start(self, count):
        def decide(view, chosen, signals):
            chosen[:] = self.timetable.get(view.step, view.advisory)

        return decide


@pytest.fixture(scope="module")
def block():
    return acas.Encounters(2500, seed=5).block(0)


def test_the_online_logic_follows_its_formula(penalties, step, block):
    policy = acas.Policy(penalties)
    axes = np.arange(41), GRID.v, GRID.h, GRID.v
    table = RegularGridInterpolator(axes, policy.table)
    low, high = [1, *(axis[0] for axis in axes[1:])], [axis[-1] for axis in axes]
    seen = set()

    class Checked:
        def start(self, count):
            fast, belief = policy.start(count), np.zeros(count)

            def decide(view, chosen, signals):
                fast(view, chosen, signals)
                root = np.sqrt(2) * np.linalg.cholesky(tracking.VERTICAL.covariances[view.step])
                h, threat = view.intruder_altitude - view.altitude, view.threat
                points = [
                    np.column_stack([threat.time, view.rate, h + dh, view.intruder_rate + dv])
                    for dh, dv in [*root.T, *-root.T]
                ]
                ahead = table(np.clip(points, low, high)).mean(axis=0)
                chance = threat.chance * ((threat.time <= 40) | (threat.distance < 1000))
                for i in range(count):
                    costs, beliefs = {}, {}
                    for a, (cost, p) in step(view.advisory[i], h[i], view.rate[i]).items():
                        if a == 0 or adv.SENSE[a] != view.forbidden[i]:
                            y = beliefs[a] = belief[i] * p[1] + (1 - belief[i]) * p[0]
                            costs[a] = cost + chance[i] * ahead[i, a] @ [1 - y, y]
                    assert costs[chosen[i]] <= min(costs.values()) + 1e-6
                    belief[i] = beliefs[chosen[i]] if chosen[i] else 0
                    seen.add(chosen[i])
                    if signals.size:
                        clear = costs.pop(0)
                        assert abs(signals[0, i] - clear) < 1e-6
                        assert abs(signals[1, i] - (min(costs.values()) - clear)) < 1e-6

            return decide

    fly(block[:150], Checked(), equipped=True, obeys=(True, False), archive=True)
    assert len(seen) >= 8


def test_archiving_changes_no_advisory(policy, block):
    plain, archived = fly(block, policy)[0], fly(block, policy, archive=True)[0]
    assert_array_equal(plain.advisory, archived.advisory)


def test_the_pilot_waits_accelerates_and_returns_to_the_plan():
    own, _ = fly(head_on(np.zeros(1)), Scripted({10: 4, 30: 8, 40: 0}))
    rate = own.rate[:, 0]
    assert not rate[:16].any()
    assert_allclose(rate[16:20], [8.05, 16.1, 24.15, 25], rtol=1e-6)
    assert_allclose(rate[33:36], [25, 25 + 11.27, 2500 / 60], rtol=1e-6)
    assert_allclose(rate[43:45], [2500 / 60, 2500 / 60 - 8.05], rtol=1e-6)
    assert not rate[49:].any()
    assert_allclose(own.altitude[-1, 0] - own.altitude[0, 0], np.trapezoid(rate), rtol=1e-5)


def test_a_change_never_precedes_the_first_response():
    own, _ = fly(head_on(np.zeros(1)), Scripted({10: 4, 11: 5}))
    assert not own.rate[:16].any()
    assert_allclose(own.rate[16], -11.27, rtol=1e-6)


@pytest.mark.parametrize("obeys", [True, False])
def test_coordination_and_allowed_changes(policy, block, obeys):
    for logic in (policy, acas.Baseline()):
        pair = fly(block, logic, equipped=True, obeys=(True, obeys))
        senses = adv.SENSE[pair[0].advisory] * adv.SENSE[pair[1].advisory]
        assert senses.min() == -1
        assert senses.max() == 0
        assert np.array_equal(pair[1].altitude, block.altitude[1]) != obeys
        for aircraft in pair:
            assert adv.ALLOWED[aircraft.advisory[:-1], aircraft.advisory[1:]].all()


def test_the_baseline_alerts_when_its_tables_say():
    # At 15,000 ft: TAU 30 s, DMOD 0.8 nmi, ZTHR 600 ft and ALIM 400 ft; closing at 500 knots.
    own, _ = fly(head_on(np.array([-200.0, 200, 500, 700])), acas.Baseline())
    tau = (30 + np.hypot(30, 2 * 0.8 * 6076.12 / (500 * 1.68781))) / 2
    first = int(np.ceil(60 - tau))
    assert not own.advisory[:first].any()
    assert [adv.NAMES[a] for a in own.advisory[first]] == ["CL1500", "DES1500", "DNC", "COC"]
    assert not own.advisory[-1].any()


def test_the_tracker_knows_its_own_error():
    rng, count = np.random.default_rng(0), 20_000
    track = tracking.Track(tracking.VERTICAL, count, tracking.ALTITUDE_STEP)
    altitude, rate = rng.uniform(0, 1000, count), rng.normal(0, 20, count)
    for step in range(30):
        push = rng.normal(0, 3, count)
        altitude, rate = altitude + rate + push / 2, rate + push
        track.update(step, np.float32(altitude), np.float32(rng.normal(0, 10, count)))
    measured = np.cov(track.position - altitude, track.rate - rate)
    assert_allclose(measured, tracking.VERTICAL.covariances[29], rtol=0.05)


def test_the_chance_of_a_threat(block):
    threat = tracking.Threat(*block.threat[0].transpose(1, 0, 2))
    spread = 100 + 2 * threat.time.astype(float) ** 2
    chance = norm.cdf(1000, threat.miss, spread) - norm.cdf(-1000, threat.miss, spread)
    chance = np.where(threat.distance < 1000, 1, chance * (threat.time > 0) * (chance > 0.001))
    assert_allclose(threat.chance, chance, atol=1e-5)
