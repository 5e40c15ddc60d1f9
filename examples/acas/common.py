"""What the tutorial's scripts share: the problem, a simulated expert, and where results go."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

import trimtab as tt
from trimtab import acas

RESULTS = Path(__file__).parent / "results"

PENALTIES = {
    name: tt.Float(default / 10, default * 10, log=True)
    for name, default in asdict(acas.Penalties()).items()
}
# Round figures from the middle of what the penalties can reach, in the order of acas.METRICS.
_TARGETS = 0.05, 0.02, 0.06, 0.04, 0.2, 0.2, 0.05, 0.005, 0.05, 0.02, 0.01, 400
TARGETS = dict(zip(acas.METRICS, _TARGETS, strict=True))


def simulator(encounters):
    """Return a function from penalties to the twelve metrics."""
    return lambda params: acas.evaluate(acas.Policy(acas.Penalties(**params)), encounters).metrics


def log_loss(metrics, weights):
    """Return log Σ weight · exp((metric / target)²): the thesis's equations 3.31 and 3.32."""
    terms = [np.log(w) + (metrics[name] / TARGETS[name]) ** 2 for name, w in weights.items()]
    return float(np.logaddexp.reduce(terms))


def normalised(weights):
    return {name: float(weight / sum(weights.values())) for name, weight in weights.items()}


def targets_utility(weights):
    """Return that loss as a utility, with exponential priors whose means are the given weights."""
    return tt.Targets({name: TARGETS[name] for name in weights}, priors=weights)


class Expert:
    """A simulated expert, who judges by hidden weights and gets one answer in ten wrong."""

    def __init__(self, weights, seed):
        self.weights, self._rng = normalised(weights), np.random.default_rng([seed, 1])

    def loss(self, metrics):
        return log_loss(metrics, self.weights)

    def answer(self, study, count):
        for _ in range(count):
            question = study.question()
            prefers_a = self.loss(question.a) <= self.loss(question.b)
            study.answer(question, "a" if prefers_a != (self._rng.random() < 0.1) else "b")


def save(name, data):
    """Write results as JSON, to four digits."""
    rounded = json.loads(json.dumps(data), parse_float=lambda text: float(f"{float(text):.4g}"))
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(rounded) + "\n")


def load(name):
    return json.loads((RESULTS / f"{name}.json").read_text())
