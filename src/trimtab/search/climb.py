"""Gradient ascent inside a domain's bounds and known limits."""

import numpy as np

from trimtab.arrays import Floats, Ints, Mask
from trimtab.ascent import Objective, ascend
from trimtab.search.domain import Domain, limit_slopes


def wall(depth: Floats) -> tuple[Floats, Floats]:
    """Return the penalty, (n,), for excesses (n, k) in units of a wall's thickness, and its slopes.

    It begins one thickness inside the limit, so an ascent comes to rest on the allowed side.
    """
    depth = np.maximum(depth + 1, 0.0)
    return (depth * depth).sum(axis=1) / 2, depth


def climb(
    objective: Objective,
    domain: Domain,
    starts: Floats,
    free: Mask,
    *,
    steps: int,
    radius: float,
    thickness: float,
    tolerance: float,
    margin: float = np.inf,
) -> tuple[Floats, Floats]:
    """Return where each start ends, and its value there. Only `free` parameters move.

    Free integers take any value between their bounds. Known limits are walls of this `thickness`,
    in widths of the cube. A start that trails the best by more than `margin` is given up.
    """
    walled = objective
    if domain.excess(starts[:1]).size:
        norms = np.median(np.linalg.norm(limit_slopes(domain, starts)[1], axis=2), axis=0)
        stiffness = 1 / (thickness * np.where(norms > 0, norms, np.inf))

        def walled(x: Floats, rows: Ints) -> tuple[Floats, Floats]:
            value, gradient = objective(x, rows)
            excess, slopes = limit_slopes(domain, x)
            # A limit that is just met, and that nothing free can ease, must cost nothing.
            idle = (excess <= 0) & ~(slopes * free).any(axis=2)
            penalty, push = wall(np.where(idle, -1.0, excess * stiffness))
            return value - penalty, gradient - np.einsum("nl,nld->nd", push * stiffness, slopes)

    ends = domain.snap(np.repeat([[0.0], [1.0]], len(free), axis=1))
    lower, upper = np.where(free, ends[0], starts), np.where(free, ends[1], starts)
    groups = np.zeros(len(starts), int) if margin < np.inf else None
    return ascend(
        walled, starts, lower, upper,
        steps=steps, radius=radius, tolerance=tolerance, groups=groups, margin=margin,
    )  # fmt: skip
