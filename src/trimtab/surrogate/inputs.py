"""The coordinates in which a process measures distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trimtab.arrays import Floats, Ints

# The squared distance between two categories: about that between distant values of a number.
_CATEGORY_DISTANCE = 0.4
_LOWEST = -0.999  # an imported run may lie at or below zero, where there is no logarithm


@dataclass(frozen=True)
class Inputs:
    """Two views of the unit cube: as it is, and with positive parameters on a log scale.

    Engineering metrics are often products of powers, and so nearly linear in the logarithms.

    `categories` (d,) counts the values of unordered parameters and is 0 for the others.
    `growth` (d,) is high / low − 1 where a log scale may be tried, and 0 elsewhere.
    """

    categories: Ints
    growth: Floats

    @classmethod
    def plain(cls, d: int) -> "Inputs":
        """Return `d` ordered parameters with no log scale on offer."""
        return cls(np.zeros(d, int), np.zeros(d))

    @cached_property
    def caps(self) -> Floats:
        """The largest squared distance along each parameter."""
        return np.where(self.categories > 0, _CATEGORY_DISTANCE, 1e12)

    @cached_property
    def _constants(self) -> tuple[Floats, Floats, Floats]:
        stretch = np.maximum(self.categories, 1.0)  # so that categories lie beyond their cap
        growth = np.maximum(self.growth, 1e-20)  # the identity, as a limit
        return stretch, growth, stretch / np.log1p(growth)

    def view(self, x: Floats, logged: bool) -> Floats:
        """Return the coordinates of `x` (n, d)."""
        stretch, growth, scale = self._constants
        if not logged:
            return np.multiply(x, stretch, order="C")
        return np.multiply(np.log1p(np.maximum(growth * x, _LOWEST)), scale, order="C")

    def logged_slopes(self, x: Floats) -> Floats:
        """Return the derivatives of the logarithmic view."""
        _, growth, scale = self._constants
        return growth * scale / (1 + np.maximum(growth * x, _LOWEST))

    def squares(self, x: Floats) -> Floats:
        """Return squared distances (2, d, pairs) in both views, in `np.triu_indices` order."""
        first, second = np.nonzero(np.arange(len(x))[:, None] < np.arange(len(x)))
        views = np.array([self.view(x, logged).T for logged in (False, True)])
        squares = views.take(first, axis=2) - views.take(second, axis=2)
        return np.minimum(np.square(squares, out=squares), self.caps[:, None], out=squares)
