"""What a family of utilities must supply, and the ranges that give it a scale."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from trimtab.arrays import Floats, Mask


@dataclass(frozen=True)
class Frame:
    """The costs within reach run from `low` to `low + span`; each array is (m,).

    `folded` objectives cost their size. `free` ones have no declared direction. `zero` is the cost
    at which a metric changes sign, or NaN where it has not been seen to. `fine` is the size of the
    small values of a metric that spans decades, or NaN where it does not.
    """

    low: Floats
    span: Floats
    zero: Floats
    fine: Floats
    folded: Mask
    free: Mask

    def costs(self, y: Floats) -> Floats:
        """Fold y, whose second axis runs over the objectives."""
        if not self.folded.any():
            return y
        return np.where(self.folded.reshape(-1, *[1] * (y.ndim - 2)), np.abs(y), y)

    def unfold(self, slopes: Floats, y: Floats) -> Floats:
        """Turn slopes with respect to costs (n, m, P) into slopes with respect to y."""
        if not self.folded.any():
            return slopes
        return np.where(self.folded[:, None] & (y < 0), -slopes, slopes)

    def drift(self, other: "Frame") -> float:
        """Return the largest move of an end of a range, or infinity if a new trait has shown."""
        if (np.isnan([self.zero, self.fine]) & ~np.isnan([other.zero, other.fine])).any():
            return np.inf
        moves = np.abs([self.low - other.low, self.low + self.span - other.low - other.span])
        return float((moves / np.maximum(self.span, other.span)).max())


class Family(Protocol):
    """Utilities, higher for better, scaled so that crossing the frame changes them by about 1."""

    frame: Frame
    size: int  # of the latent vector
    shared: int  # how many leading latents experts have in common, to a degree
    tie_band: float | None  # set under Lepird's fixed noise; otherwise the noise is inferred
    smoothing: float  # the share of the span over which a slope means something

    def decode(self, latent: Floats) -> Any:
        """Return theta."""

    def evaluate(self, theta: Any, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        """Return utilities (n, P), and if asked their slopes (n, m, P).

        y is (n, m, 1), or (n, m, P) to give each particle its own outcomes.
        """

    def contrast(self, theta: Any, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """Return U(a) − U(b) for pairs of rows, and the size of what pulls each way; (n, P)."""

    def parameters(self, theta: Any) -> Floats:
        """Return what users know the particles by, (k, P)."""
