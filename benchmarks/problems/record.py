"""The record that describes a test problem to trimtab and to every peer alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import qmc


@dataclass(frozen=True)
class Problem:
    """Minimise the first `m` outcomes while keeping the other `c` at or below zero.

    A design is a row of d floats. Integer parameters hold whole numbers, and a
    categorical one holds the index of its choice.
    """

    name: str
    formula: Callable[..., Sequence[np.ndarray]]  # one array per parameter -> one per outcome
    bounds: Sequence[tuple[float, float]]
    m: int
    c: int = 0
    integers: tuple[int, ...] = ()
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    noise: tuple[float, ...] = ()  # standard deviation of each outcome, if noisy
    crashes: Callable[[np.ndarray], np.ndarray] | None = None  # unit cube (n, d) -> mask
    # Corners of the Pareto front, rounded. They only set the scale of experts and scores.
    # With one objective: the optimum, and the median over random feasible designs.
    ideal: tuple[float, ...] = ()
    nadir: tuple[float, ...] = ()

    @property
    def d(self) -> int:
        return len(self.bounds)

    @property
    def low(self) -> np.ndarray:
        return np.array(self.bounds, dtype=float)[:, 0]

    @property
    def high(self) -> np.ndarray:
        return np.array(self.bounds, dtype=float)[:, 1]

    @property
    def discrete(self) -> np.ndarray:
        return np.isin(np.arange(self.d), [*self.integers, *self.categories])

    @property
    def parameter_names(self) -> list[str]:
        return [f"x{i + 1}" for i in range(self.d)]

    @property
    def outcome_names(self) -> list[str]:
        return [f"f{j + 1}" for j in range(self.m)] + [f"g{k + 1}" for k in range(self.c)]

    def evaluate(self, designs: np.ndarray) -> np.ndarray:
        """Return the true outcomes (n, m + c) of designs (n, d); a crash gives a row of NaN."""
        designs = np.atleast_2d(np.asarray(designs, dtype=float))
        outcomes = np.column_stack(self.formula(*designs.T))
        if self.crashes is not None:
            outcomes[self.crashes((designs - self.low) / (self.high - self.low))] = np.nan
        return outcomes

    def observe(self, designs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the outcomes as an optimizer sees them: with the problem's noise."""
        outcomes = self.evaluate(designs)
        if self.noise:
            outcomes += rng.normal(size=outcomes.shape) * self.noise
        return outcomes

    def feasible(self, outcomes: np.ndarray, tolerance: float = 0) -> np.ndarray:
        """Mask the rows that did not crash and meet every constraint."""
        met = (outcomes[:, self.m :] <= tolerance).all(axis=1)
        return met & np.isfinite(outcomes).all(axis=1)

    def scale(self, outcomes: np.ndarray) -> np.ndarray:
        """Return the objectives with the ideal point at 0 and the nadir at 1."""
        return (outcomes[..., : self.m] - self.ideal) / np.subtract(self.nadir, self.ideal)

    def from_unit(self, x: np.ndarray) -> np.ndarray:
        """Map the unit cube onto designs, giving each discrete level an equal share."""
        designs = self.low + x * (self.high - self.low + self.discrete)
        return np.clip(np.where(self.discrete, np.floor(designs), designs), self.low, self.high)

    def sample(self, count: int, seed: int) -> np.ndarray:
        """Return a Latin hypercube of designs."""
        return self.from_unit(qmc.LatinHypercube(self.d, seed=seed).random(count))

    def describe(self, real: Callable, integer: Callable, choice: Callable) -> dict:
        """Declare each parameter as `real(low, high)`, `integer(low, high)` or `choice(names)`."""
        declared = [
            choice(list(self.categories[i]))
            if i in self.categories
            else (integer(low, high) if i in self.integers else real(float(low), float(high)))
            for i, (low, high) in enumerate(self.bounds)
        ]
        return dict(zip(self.parameter_names, declared, strict=True))

    def params(self, design: np.ndarray) -> dict[str, float | int | str]:
        """Return a design as the named values that optimizers exchange."""
        values = [
            self.categories[i][round(value)]
            if i in self.categories
            else (round(value) if i in self.integers else value)
            for i, value in enumerate(map(float, design))
        ]
        return dict(zip(self.parameter_names, values, strict=True))

    def design(self, params: Mapping) -> np.ndarray:
        """Invert `params`."""
        values = [
            self.categories[i].index(params[name]) if i in self.categories else params[name]
            for i, name in enumerate(self.parameter_names)
        ]
        return np.array(values, dtype=float)

    def metrics(self, outcomes: np.ndarray) -> dict[str, float]:
        """Name one row of outcomes."""
        return dict(zip(self.outcome_names, map(float, outcomes), strict=True))
