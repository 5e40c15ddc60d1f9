"""The traffic-alert study of Lepird 2015, section 4.2.

NSGA-II trades alerts against surprise advisories through the two "on" thresholds, once for each
logic, and a grid search checks its front. The "off" threshold is then tuned for the point that
best beats the baseline, and the result is replayed on fresh encounters.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import moocore
import numpy as np

import trimtab as tt
from trimtab.acas.alerts import BASELINE_RULE, AlertRule, Archive
from trimtab.acas.baseline import Baseline
from trimtab.acas.encounters import Encounters
from trimtab.acas.policy import Policy
from trimtab.arrays import Floats

LOGICS = ("and", "or")
ON_RANGE = 1e-4, 0.1
LARGEST_DIFF = 0.01
FIRST_OFF = 0.5  # off / on, while the "on" thresholds are searched
OFF_RATIOS = np.linspace(0.05, 1, 20)
TRADED = ("traffic_alerts", "surprises")


class Front(NamedTuple):
    """Rules that no other one beats, in order of rising alerts, and their (alerts, surprises)."""

    rules: list[AlertRule]
    points: Floats

    @classmethod
    def among(cls, rules: list[AlertRule], points: Floats) -> "Front":
        best = np.flatnonzero(moocore.is_nondominated(points))
        best = best[np.argsort(points[best, 0])]
        return cls([rules[i] for i in best], points[best])

    @classmethod
    def replayed(cls, rules: list[AlertRule], archive: Archive) -> "Front":
        metrics = archive.replay_many(rules)
        return cls.among(rules, np.column_stack([metrics[name] for name in TRADED]))

    def volume(self, corner: Floats) -> float:
        """Return the share of the box from zero to `corner` that the front dominates."""
        return moocore.hypervolume(self.points / corner, ref=1.0)

    def alerts_needed(self, surprises: float) -> float | None:
        """Return the fewest traffic alerts that keep surprises this low, if any rule does."""
        return min(self.points[self.points[:, 1] <= surprises, 0].tolist(), default=None)

    def choice(self, baseline: dict[str, float]) -> AlertRule:
        """Return the rule that beats the baseline by the most on the worse of the two metrics."""
        return self.rules[_least_worst(dict(zip(TRADED, self.points.T, strict=True)), baseline)]


class Finalist(NamedTuple):
    """A rule, and what it does on fresh encounters."""

    rule: AlertRule
    metrics: dict[str, float]
    lead_times: Floats

    @classmethod
    def replayed(cls, rule: AlertRule, archive: Archive) -> "Finalist":
        return cls(rule, archive.replay(rule), archive.lead_times(rule))


@dataclass(frozen=True)
class AlertStudy:
    """The study's results. Fronts are keyed by logic; finalists also by "baseline"."""

    baseline: dict[str, float]  # on the encounters that the search used
    fronts: dict[str, Front]
    grid_fronts: dict[str, Front]
    finalists: dict[str, Finalist]

    @property
    def rules(self) -> dict[str, AlertRule]:
        """The finalists' rules, under the titles "AND" and "OR"."""
        return {logic.upper(): self.finalists[logic].rule for logic in LOGICS}

    def volumes(self, logic: str) -> tuple[float, float]:
        """Return the hypervolume of NSGA-II's front and of the grid's, in a box that holds all."""
        fronts = [*self.fronts.values(), *self.grid_fronts.values()]
        corner = np.maximum(np.vstack([front.points for front in fronts]).max(axis=0), 1e-9)
        return self.fronts[logic].volume(corner), self.grid_fronts[logic].volume(corner)

    def share_beaten(self, logic: str) -> float:
        """Return the share of a logic's front that the other logic's front dominates."""
        [other] = set(LOGICS) - {logic}
        ours, theirs = self.fronts[logic].points, self.fronts[other].points
        beaten = ~moocore.is_nondominated(np.vstack([ours, theirs]), keep_weakly=True)
        return float(beaten[: len(ours)].mean())

    def beats_baseline(self, logic: str) -> bool:
        """Return whether a finalist is at least as good as the baseline on all four metrics."""
        ours, theirs = self.finalists[logic].metrics, self.finalists["baseline"].metrics
        return all(ours[name] <= theirs[name] for name in ours)

    def to_json(self) -> dict[str, Any]:
        """Return the results as plain data."""
        data: dict[str, Any] = {"baseline": self.finalists["baseline"].metrics}
        for logic, front in self.fronts.items():
            finalist, (volume, grid_volume) = self.finalists[logic], self.volumes(logic)
            data[logic] = {
                "rule": asdict(finalist.rule),
                "metrics": finalist.metrics,
                "dominates_baseline": self.beats_baseline(logic),
                "lead_times": finalist.lead_times.tolist(),
                "hypervolume": volume,
                "grid_hypervolume": grid_volume,
                "share_beaten": self.share_beaten(logic),
                "front": [
                    {"on": rule.on, "diff": rule.diff, **dict(zip(TRADED, point, strict=True))}
                    for rule, point in zip(front.rules, front.points.tolist(), strict=True)
                ],
            }
        return data


def study_alerts(
    policy: Policy,
    encounters: Encounters,
    *,
    population: int = 100,
    generations: int = 50,
    grid: int = 40,
) -> AlertStudy:
    """Run the whole study. `grid` is the number of values of each threshold in the check."""
    # One archive at a time is kept: at a million encounters each takes 0.7 GB.
    baseline = Archive(Baseline(), encounters).replay(BASELINE_RULE)
    archive = Archive(policy, encounters)
    fronts, grid_fronts, rules = {}, {}, {}
    for logic in LOGICS:
        diff = largest_diff(policy, logic)
        fronts[logic] = search_front(archive, logic, diff, population, generations)
        grid_fronts[logic] = grid_front(archive, logic, diff, grid)
        rules[logic] = tune_off(archive, fronts[logic].choice(baseline), baseline)
    del archive

    fresh = encounters.fresh()
    finalists = {"baseline": Finalist.replayed(BASELINE_RULE, Archive(Baseline(), fresh))}
    archive = Archive(policy, fresh)
    finalists |= {logic: Finalist.replayed(rule, archive) for logic, rule in rules.items()}
    return AlertStudy(baseline, fronts, grid_fronts, finalists)


def largest_diff(policy: Policy, logic: str) -> float:
    """Return the top of the range in which to search `diff`."""
    # With no threat the margin is the price of the mildest alert. Under OR, a larger threshold
    # would keep the traffic alert on for ever.
    idle = policy.penalties.alert + policy.penalties.duration
    return LARGEST_DIFF if logic == "and" else max(0.9999 * idle, 1e-12)


def untuned_rule(policy: Policy, logic: str) -> AlertRule:
    """Return a plausible rule, scaled to the policy's price for an alert."""
    return _rule(2 * policy.penalties.alert, 0.97 * largest_diff(policy, "or"), logic)


def search_front(
    archive: Archive, logic: str, diff: float, population: int = 100, generations: int = 50
) -> Front:
    """Return the front that NSGA-II finds over `on`, and over `diff` from zero to the given one."""

    def simulate(params: dict[str, Floats]) -> dict[str, Floats]:
        pairs = zip(params["on"], params["diff"], strict=True)
        return archive.replay_many([_rule(on, diff, logic) for on, diff in pairs])

    study = tt.Study(
        {"on": tt.Float(*ON_RANGE, log=True), "diff": tt.Float(0, diff)},
        dict.fromkeys(TRADED, "minimize"),
        strategy=tt.NSGA2(population),
        seed=0,
    )
    study.optimize(simulate, population * generations, vectorized=True, progress=False)
    trials = study.pareto()
    return Front.among(
        [_rule(trial.params["on"], trial.params["diff"], logic) for trial in trials],
        np.array([[trial.metrics[name] for name in TRADED] for trial in trials]),
    )


def grid_front(archive: Archive, logic: str, diff: float, size: int) -> Front:
    """Return the front of a `size` × `size` grid over the same ranges."""
    ons, diffs = np.geomspace(*ON_RANGE, size), np.linspace(0, diff, size)
    return Front.replayed([_rule(on, each, logic) for on in ons for each in diffs], archive)


def tune_off(archive: Archive, rule: AlertRule, baseline: dict[str, float]) -> AlertRule:
    """Return the rule with the `off` that does best on the worst of all four metrics.

    Surprises count too: an alert that ends early can make the advisory after it a surprise.
    """
    rules = [replace(rule, off=float(ratio * rule.on)) for ratio in OFF_RATIOS]
    return rules[_least_worst(archive.replay_many(rules), baseline)]


def _least_worst(metrics: dict[str, Floats], baseline: dict[str, float]) -> int:
    """Return the index with the least worst ratio to the baseline; the next worst breaks ties."""
    ratios = [values / max(baseline[name], 1e-9) for name, values in metrics.items()]
    return int(np.lexsort(np.sort(ratios, axis=0))[0])


def _rule(on: float, diff: float, logic: str) -> AlertRule:
    return AlertRule(float(on), float(FIRST_OFF * on), float(diff), logic)
