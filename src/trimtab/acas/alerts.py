"""Traffic alerts, replayed from an archive of the logic's costs (Lepird 2015, section 4.2).

Pilots ignore traffic alerts, so the flights do not depend on the alert rule: one simulation
serves every rule. Arrays are indexed [step, encounter].
"""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trimtab.acas.encounters import Block, Encounters, in_threads
from trimtab.acas.flight import Aircraft, Logic, fly
from trimtab.arrays import Floats, Ints
from trimtab.errors import InputError
from trimtab.jit import kernel

WARNING = 6  # seconds: an alert's least duration, its hold after an advisory, and its least lead
LARGEST_ARCHIVE = 2_000_000  # an encounter takes 0.7 kB

ALERT_METRICS = {
    "traffic_alerts": "Traffic alerts",
    "surprises": "Surprise advisories",
    "segmented": "Segmented alerts",
    "duration": "Mean duration, s",
}


@dataclass(frozen=True)
class AlertRule:
    """On when cost > `on` and (with `logic="or"`: or) margin < `diff`; off when cost < `off`.

    The cost is that of staying clear of conflict; the margin is how much more the cheapest
    advisory costs. Both are kept and compared in single precision.
    """

    on: float
    off: float
    diff: float = math.inf
    logic: str = "and"

    def __post_init__(self) -> None:
        if self.logic not in ("and", "or"):
            raise InputError(f"An alert rule's logic is 'and' or 'or', not {self.logic!r}.")
        if any(map(math.isnan, (self.on, self.off, self.diff))):
            raise InputError("An alert rule's thresholds must be numbers, not NaN.")


# The baseline's "cost" is 1 while its traffic-alert tests pass, and 0 otherwise.
BASELINE_RULE = AlertRule(on=0.5, off=0.5)


@dataclass(frozen=True)
class Record:
    """What is archived of one block's flights."""

    weight: Floats
    cost: Floats
    margin: Floats
    calm: Ints  # seconds since an advisory was last in force, up to WARNING
    first: Ints  # the step of each encounter's first advisory; 0 if it has none

    @classmethod
    def of(cls, own: Aircraft, weight: Floats) -> Self:
        """Return the record of an aircraft that was flown with `archive=True`."""
        advised = own.advisory != 0
        calm = np.full(advised.shape, WARNING, np.int8)
        for step in range(1, len(calm)):
            calm[step] = np.minimum(calm[step - 1] + 1, WARNING) * ~advised[step]
        cost, margin = (np.ascontiguousarray(own.signals[:, k]) for k in range(2))
        return cls(weight, cost, margin, calm, advised.argmax(axis=0))

    def ages(self, rule: AlertRule) -> Ints:
        """Return for how many steps the alert has been on, this one included; 0 while it is off."""
        age = np.zeros(self.calm.shape, np.int8)
        on, off, diff = np.array([rule.on, rule.off, rule.diff], np.float32)
        _replay(self.cost, self.margin, self.calm, (on, off, diff), rule.logic == "or", age)
        return age


class Archive:
    """A logic's costs at every step of every encounter, with an unequipped intruder."""

    def __init__(self, logic: Logic, encounters: Encounters) -> None:
        if encounters.count > LARGEST_ARCHIVE:
            raise InputError(
                f"An archive holds up to {LARGEST_ARCHIVE:,} encounters, not {encounters.count:,}."
            )

        def record(block: Block) -> Record:
            return Record.of(fly(block, logic, archive=True)[0], block.weight)

        self.records, self._threads = encounters.map(record), encounters.threads

    def replay(self, rule: AlertRule) -> dict[str, float]:
        """Return the four alert metrics: three fractions of all encounters, and a duration."""
        return {name: float(values[0]) for name, values in self.replay_many([rule]).items()}

    def replay_many(self, rules: Sequence[AlertRule]) -> dict[str, Floats]:
        """Return the metrics of several rules. Each block is read from memory once for all."""

        def tally(index: int) -> Floats:
            record, sums = self.records[index], np.zeros((len(rules), 5))
            for rule, row in zip(rules, sums, strict=True):
                _tally(record.ages(rule), record.first, record.weight, row)
            return sums

        tallies = in_threads(tally, range(len(self.records)), self._threads)
        total, alerts, surprises, segmented, seconds = np.sum(tallies, axis=0).T
        duration = seconds / np.where(alerts > 0, alerts, 1)
        values = (alerts / total, surprises / total, segmented / total, duration)
        return dict(zip(ALERT_METRICS, values, strict=True))

    def lead_times(self, rule: AlertRule) -> Floats:
        """Return the share of first advisories that follow 0, 1, 2... seconds of unbroken alert."""
        shares = np.zeros(len(self.records[0].calm))
        for record in self.records:
            advised = np.flatnonzero(record.first)
            lead = record.ages(rule)[record.first[advised] - 1, advised]
            shares += np.bincount(lead, record.weight[advised], len(shares))
        return shares / (shares.sum() or 1)

    def rescored(self, score: Callable[[Record], Floats]) -> Self:
        """Return the archive with `score(record)`, such as a classifier's, in place of the cost."""

        def rescore(record: Record) -> Record:
            scores = np.ascontiguousarray(score(record), np.float32)
            if scores.shape != record.cost.shape:
                raise InputError(f"Scores need the shape {record.cost.shape}, not {scores.shape}.")
            return replace(record, cost=scores)

        archive = copy(self)
        archive.records = [rescore(record) for record in self.records]
        return archive


@kernel
def _replay(
    cost: Floats,
    margin: Floats,
    calm: Ints,
    thresholds: tuple[float, float, float],
    either: bool,
    age: Ints,
) -> None:
    # No branches, and encounters innermost: the compiler then handles many at a time.
    on, off, diff = thresholds
    for step in range(1, len(age)):
        costs, margins, calms = cost[step], margin[step], calm[step]
        before, after = age[step - 1], age[step]
        for i in range(len(after)):
            costly, close = costs[i] > on, margins[i] < diff
            starts = (calms[i] == 0) | (costly & close) | (either & (costly | close))
            ends = (costs[i] < off) & (calms[i] >= WARNING) & (before[i] >= WARNING)
            after[i] = (before[i] + 1) * (starts | ((before[i] > 0) & ~ends))


@kernel
def _tally(age: Ints, first: Ints, weight: Floats, sums: Floats) -> None:
    """Add up the weight of all encounters, alerts, surprises, segmented alerts and seconds."""
    onsets, seconds = np.zeros(len(weight), np.int8), np.zeros(len(weight), np.int8)
    for step in range(len(age)):
        ages = age[step]
        for i in range(len(weight)):
            onsets[i] += ages[i] == 1
            seconds[i] += ages[i] > 0
    total = alerts = surprises = segmented = duration = 0.0
    for i in range(len(weight)):
        total += weight[i]
        alerts += weight[i] * (onsets[i] > 0)
        surprises += weight[i] * ((first[i] > 0) & (age[first[i], i] <= WARNING))
        segmented += weight[i] * (onsets[i] > 1)
        duration += weight[i] * seconds[i]
    sums[0], sums[1], sums[2], sums[3], sums[4] = total, alerts, surprises, segmented, duration
