"""Simulated experts: a hidden utility each, and answers of which one in ten is flipped.

Each shape draws its constants from a generator and returns a utility of the scaled costs
z (n, m), which are 0 at the front's ideal point and 1 at its nadir. Every shape falls
strictly as any cost rises, also far outside [0, 1].
"""

import zlib
from collections.abc import Callable

import numpy as np

from benchmarks.problems import Problem

Utility = Callable[[np.ndarray], np.ndarray]


def _weights(m, rng):
    return rng.dirichlet(np.full(m, 3.0))


def linear(m, rng) -> Utility:
    """A weighted sum."""
    weights = _weights(m, rng)
    return lambda z: -z @ weights


def chebyshev(m, rng) -> Utility:
    """The worst weighted cost, with a little of the sum to break ties."""
    weights = _weights(m, rng)
    return lambda z: -(z * weights).max(axis=1) - 0.05 * z @ weights


def kumaraswamy(m, rng) -> Utility:
    """A product of S-shaped satisfactions: one bad objective spoils the design."""
    a, b = rng.uniform(0.7, 2.5, m), rng.uniform(1, 3, m)

    def utility(z):
        merit = np.clip((1.25 - z) / 1.3, 0, 1)
        # The small slope keeps designs ordered where the product is zero.
        return (1 - (1 - merit**a) ** b).prod(axis=1) - 1e-3 * z.mean(axis=1)

    return utility


def ideal_point(m, rng) -> Utility:
    """Minus a weighted p-norm of the distance to a point just beyond the ideal."""
    weights, power, point = _weights(m, rng), rng.uniform(2, 4), -rng.uniform(0.02, 0.2, m)
    return lambda z: -((np.maximum(z - point, 0) ** power @ weights) ** (1 / power))


def kinked(m, rng) -> Utility:
    """A weighted sum whose slopes steepen once a cost passes its threshold."""
    weights, knees, ratios = _weights(m, rng), rng.uniform(0.2, 0.7, m), rng.uniform(2, 8, m)
    return lambda z: -(z + (ratios - 1) * np.maximum(z - knees, 0)) @ weights


def thresholds(m, rng) -> Utility:
    """A sum of smooth steps: each objective is either good enough or not."""
    weights, levels, widths = _weights(m, rng), rng.uniform(0.3, 0.8, m), rng.uniform(0.1, 0.3, m)
    return lambda z: (np.tanh((levels - z) / widths) - 0.05 * z) @ weights


SHAPES = {
    shape.__name__: shape
    for shape in (linear, chebyshev, kumaraswamy, ideal_point, kinked, thresholds)
}


class Expert:
    """Answers "a or b?" from `utility`, a function of objective rows (n, m); higher is better."""

    def __init__(self, utility: Utility, seed: int, flip: float = 0.1):
        self.utility = utility
        self.flip = flip
        self._rng = np.random.default_rng([seed, 1])

    def choose(self, a, b) -> str:
        """Return "a" or "b", given two rows of objectives, or two dicts in their order."""
        rows = [list(side.values()) if isinstance(side, dict) else side for side in (a, b)]
        first, second = self.utility(np.array(rows, dtype=float))
        return "a" if (first >= second) != (self._rng.random() < self.flip) else "b"


def simulated_expert(problem: Problem, shape: str, seed: int, flip: float = 0.1) -> Expert:
    """Return a fresh expert; the same arguments give the same utility and the same slips."""
    key = zlib.crc32(f"{problem.name} {shape} {seed}".encode())
    scaled = SHAPES[shape](problem.m, np.random.default_rng(key))
    return Expert(lambda outcomes: scaled(problem.scale(outcomes)), key, flip)
