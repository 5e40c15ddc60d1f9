from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trimtab import acas
from trimtab.acas.alerts import BASELINE_RULE, AlertRule, Archive
from trimtab.acas.flight import fly
from trimtab.errors import InputError


@dataclass
class Cockpit:
    """One traffic-alert display, run live from the thesis's Algorithm 1."""

    since: int | None = None
    last_advisory: int = -99
    lead: int | None = None
    onsets: int = 0
    seconds: int = 0

    def update(self, rule, step, advised, cost, margin):
        if advised:
            self.last_advisory = step
            if self.lead is None:
                self.lead = 0 if self.since is None else step - self.since
        tests = cost > rule.on, margin < rule.diff
        if advised or (any if rule.logic == "or" else all)(tests):
            if self.since is None:
                self.since, self.onsets = step, self.onsets + 1
        elif self.since and cost < rule.off and step - max(self.last_advisory, self.since) >= 6:
            self.since = None
        self.seconds += self.since is not None
        return self.since is not None


def simulate(logic, block, rule):
    cockpits, shown = [Cockpit() for _ in range(len(block))], np.zeros((76, len(block)), bool)

    class Alerting:
        def start(self, count):
            inner = logic.start(count)

            def decide(view, chosen, signals):
                inner(view, chosen, signals)
                for i, cockpit in enumerate(cockpits):
                    shown[view.step, i] = cockpit.update(rule, view.step, chosen[i], *signals[:, i])

            return decide

    fly(block, Alerting(), archive=True)
    return cockpits, shown


@pytest.mark.parametrize(
    "rule",
    [
        AlertRule(0.002, 0.001, 0.001, "and"),
        AlertRule(0.01, 0.01, 0.0009, "or"),
        AlertRule(0.0003, 0.0001, 0.005, "or"),
        BASELINE_RULE,
    ],
)
def test_replayed_alerts_equal_simulated_ones(policy, rule):
    logic = acas.Baseline() if rule is BASELINE_RULE else policy
    encounters = acas.Encounters(800, seed=3)
    archive, block = Archive(logic, encounters), encounters.block(0)
    cockpits, shown = simulate(logic, block, rule)
    assert_array_equal(archive.records[0].ages(rule) > 0, shown)

    onsets, seconds = np.array([(each.onsets, each.seconds) for each in cockpits]).T
    lead = np.array([each.lead for each in cockpits], dtype=float)
    expected = [np.average(x, weights=block.weight) for x in (onsets > 0, lead < 6, onsets > 1)]
    expected.append(np.average(seconds, weights=block.weight * (onsets > 0)))
    assert_allclose(list(archive.replay(rule).values()), expected, rtol=1e-12)
    advised = block.weight * (lead >= 0)
    assert_allclose(archive.lead_times(rule)[:6].sum(), np.average(lead < 6, weights=advised))


def test_near_the_reference_values(policy):
    archive = Archive(policy, acas.Encounters(10_000))
    found = archive.replay_many([AlertRule(0.002, 0.001, 0.001, logic) for logic in ("and", "or")])
    assert_allclose(found["traffic_alerts"], [0.30, 0.38], rtol=0.1)
    assert_allclose(found["surprises"], [0.063, 0.005], rtol=0.15, atol=0.002)


def test_a_score_takes_the_place_of_the_cost(policy):
    archive = Archive(policy, acas.Encounters(300))
    doubled = archive.rescored(lambda record: 2 * record.cost)
    assert doubled.replay(AlertRule(0.004, 0.002)) == archive.replay(AlertRule(0.002, 0.001))
    assert doubled.replay(AlertRule(0.004, 0.002)) != archive.replay(AlertRule(0.004, 0.002))
    with pytest.raises(InputError, match="shape"):
        archive.rescored(lambda record: record.cost[1:])
