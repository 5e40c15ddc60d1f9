"""Does a small classifier on the archived costs beat the thresholds? (Section 5.2.)

A network with one hidden layer learns whether the first advisory is at most 6 seconds away, as the
thesis proposes, or 10, or 20. Its probability then takes the place of the cost, with one threshold.
Networks and thresholds are tuned on one set of encounters, and their fronts measured on another.
"""

from functools import partial

import numpy as np
from common import save
from scipy.optimize import minimize
from scipy.special import expit

from trimtab import acas
from trimtab.acas import tuning

HIDDEN, EXAMPLES = 12, 40_000
WINDOWS = 6, 10, 20


def features(record):
    """Return [step, encounter, feature]: cost and margin now, a second ago and three ago."""
    signals = np.arcsinh(np.stack([record.cost, np.minimum(record.margin, 1) - IDLE], -1) / 1e-4)
    steps = np.arange(len(signals))
    return np.concatenate([signals[np.maximum(steps - lag, 0)] for lag in (0, 1, 3)], -1) / 3


def examples(archive, rng):
    """Sample steps with a threat but no advisory yet; return features and seconds to the first."""
    x, y, weight = [], [], []
    for record in archive.records:
        wait = np.where(record.first, record.first, 999) - np.arange(len(record.cost))[:, None]
        usable = (record.cost > 0) & (wait > 0)
        x.append(features(record)[usable])
        y.append(wait[usable])
        weight.append(np.broadcast_to(record.weight, usable.shape)[usable])
    x, y, weight = map(np.concatenate, (x, y, weight))
    chosen = rng.choice(len(x), EXAMPLES, p=weight / weight.sum())
    return x[chosen], y[chosen]


def forward(theta, x):
    inner, outer = theta[: -HIDDEN - 1].reshape(-1, HIDDEN), theta[-HIDDEN - 1 :]
    hidden = np.tanh(x @ inner[:-1] + inner[-1])
    return hidden @ outer[:-1] + outer[-1], hidden, outer[:-1]


def train(x, y, rng):
    def cross_entropy(theta):
        odds, hidden, outer = forward(theta.astype(np.float32), x)
        error = (expit(odds) - y) / len(y)
        back = error[:, None] * outer * (1 - hidden**2)
        gradient = np.r_[(x.T @ back).ravel(), back.sum(axis=0), error @ hidden, error.sum()]
        return np.mean(np.logaddexp(0, odds) - y * odds, dtype=float), gradient.astype(float)

    start = rng.normal(0, 0.5, (x.shape[1] + 2) * HIDDEN + 1)
    return minimize(cross_entropy, start, jac=True, method="L-BFGS-B", options={"maxiter": 500}).x


def score(theta, record):
    return np.where(record.cost > 0, expit(forward(theta, features(record))[0]), 0)


policy, encounters, rng = acas.Policy(), acas.Encounters(50_000), np.random.default_rng(0)
IDLE = policy.penalties.alert + policy.penalties.duration  # the margin when there is no threat
training, fresh = acas.Archive(policy, encounters), acas.Archive(policy, encounters.fresh())

fronts = {}
for logic in tuning.LOGICS:
    found = tuning.search_front(training, logic, tuning.largest_diff(policy, logic), generations=20)
    fronts[logic] = tuning.Front.replayed(found.rules, fresh)
rules = [acas.AlertRule(on, on * tuning.FIRST_OFF) for on in expit(np.linspace(-10, 4, 200))]
x, wait = examples(training, rng)
for window in WINDOWS:
    network = partial(score, train(x, wait <= window, rng).astype(np.float32))
    fronts[f"classifier, {window} s"] = tuning.Front.replayed(rules, fresh.rescored(network))

needed = {
    name: {limit: front.alerts_needed(limit) for limit in (0.04, 0.02, 0.01, 0.005)}
    for name, front in fronts.items()
}
print(*needed.items(), sep="\n")
save("classifier", needed)
