"""Increasing maps from an outcome y to the standardised value z that a process models."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trimtab.arrays import Floats

# How far, in natural-log units, the logarithm is trusted beyond the data at either end.
_REACH_NEAR, _REACH_FAR = 4.0, 1.5
_SLIVER = 0.02


@dataclass(frozen=True)
class AffineWarp:
    """z = (y − centre) / scale."""

    centre: float = 0.0
    scale: float = 1.0
    affine: ClassVar[bool] = True

    def forward(self, y: Floats) -> Floats:
        return (y - self.centre) / self.scale

    def inverse(self, z: Floats) -> Floats:
        return self.centre + self.scale * z

    def inverse_slope(self, z: Floats) -> Floats:
        return np.full(np.shape(z), self.scale)


@dataclass(frozen=True)
class LogWarp:
    """a = log(1 + (y − edge) / gap) and z = (a − centre) / scale, with straight ends.

    The data run from a = 0 at `edge` to a = `depth`. With `gap` and `scale` negative, `edge` is
    the largest value and the long tail points down. The straight ends make the map one-to-one on
    the whole line, and keep a wide posterior from promising astronomical values.
    """

    edge: float
    gap: float
    depth: float
    centre: float = 0.0
    scale: float = 1.0
    affine: ClassVar[bool] = False

    def forward(self, y: Floats) -> Floats:
        ratio = (y - self.edge) / self.gap
        curved = np.clip(ratio, np.expm1(-_REACH_NEAR), np.expm1(self.depth + _REACH_FAR))
        return (np.log1p(curved) + (ratio - curved) / (1 + curved) - self.centre) / self.scale

    def inverse(self, z: Floats) -> Floats:
        a = self.centre + self.scale * z
        curved = self._curved(a)
        rise = np.expm1(curved)
        return self.edge + self.gap * (rise + (1 + rise) * (a - curved))

    def inverse_slope(self, z: Floats) -> Floats:
        return self.gap * self.scale * np.exp(self._curved(self.centre + self.scale * z))

    def _curved(self, a: Floats) -> Floats:
        return np.minimum(np.maximum(a, -_REACH_NEAR), self.depth + _REACH_FAR)


@dataclass(frozen=True)
class FlooredWarp:
    """Another warp, under which outcomes below `floor` shrink to a sliver.

    A smooth model overshoots a floor, such as zero overshoot or no failures, and the search would
    chase the impossible values. The sliver keeps the map increasing, in case the floor is none.
    """

    above: AffineWarp | LogWarp
    floor: float
    affine: ClassVar[bool] = False

    def forward(self, y: Floats) -> Floats:
        return self.above.forward(y + np.minimum(y - self.floor, 0.0) * (1 / _SLIVER - 1))

    def inverse(self, z: Floats) -> Floats:
        y = self.above.inverse(z)
        return np.maximum(y, self.floor) + _SLIVER * np.minimum(y - self.floor, 0.0)

    def inverse_slope(self, z: Floats) -> Floats:
        below = self.above.inverse(z) < self.floor
        return self.above.inverse_slope(z) * np.where(below, _SLIVER, 1.0)


Warp = AffineWarp | LogWarp | FlooredWarp


def standardising_warp(y: Floats, bend: float = 0.0) -> AffineWarp | LogWarp:
    """Return the warp that gives `y` mean 0 and variance 1.

    Its slope is exp(bend) times steeper at the least value than at the greatest, whatever the
    unit and zero of `y`.

    >>> y = np.array([1.0, 10.0, 100.0])
    >>> print(standardising_warp(y, np.log(100)).forward(y).round(2) + 0)
    [-1.22  0.    1.22]
    """
    low, high = float(y.min()), float(y.max())
    span = high - low
    if span == 0:
        return AffineWarp(low, abs(low) or 1.0)
    if bend == 0:
        share = (y - low) / span  # squares of the values themselves could overflow
        return AffineWarp(low + span * float(share.mean()), span * float(share.std()))
    side = float(np.sign(bend))
    edge, gap = low if bend > 0 else high, side * span / float(np.expm1(abs(bend)))
    a = np.log1p((y - edge) / gap)
    return LogWarp(edge, gap, abs(bend), float(a.mean()), side * float(a.std()))
