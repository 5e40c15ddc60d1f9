"""Quasi-Newton ascent in a box, from many starts at once.

The functions we maximise cost far more per call than per row, so every start takes one step per
call. A step is capped by a radius, and a rejected step is not wasted: it either locates a wall or
updates the curvature. That is how a start reaches a constraint and slides along it.
"""

from collections.abc import Callable

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel

_PATIENCE = 3  # a start that trails may keep its recent pace for this many more rounds

Objective = Callable[[Floats, Ints], tuple[Floats, Floats]]


def ascend(
    objective: Objective,
    starts: Floats,
    lower: Floats,
    upper: Floats,
    *,
    steps: int,
    radius: float,
    tolerance: float,
    groups: Ints | None = None,
    margin: float = np.inf,
) -> tuple[Floats, Floats]:
    """Return the best point reached from each start, (k, p), and its value, (k,).

    `objective(x, rows)` gives values and gradients for the starts numbered `rows`. The bounds
    broadcast against `starts`; equal bounds fix a coordinate. A start ends when its next step
    promises less than `tolerance`, or when it trails the best of its group by more than `margin`
    and is not catching up. Groups are numbered below k.

    >>> def bowl(x, rows):
    ...     return -((x - [0.3, 2.0]) ** 2).sum(axis=1), -2 * (x - [0.3, 2.0])
    >>> x, _ = ascend(bowl, np.zeros((1, 2)), 0, 1, steps=30, radius=0.2, tolerance=1e-12)
    >>> print(x.round(4))
    [[0.3 1. ]]
    """
    k, p = starts.shape
    low, high = np.empty((k, p)), np.empty((k, p))
    low[:], high[:] = lower, upper
    trial = np.minimum(np.maximum(starts, low), high, order="C")
    x, value, gradient = trial.copy(), np.full(k, -np.inf), np.zeros((k, p))
    inverse_hessian, radii, promise = np.zeros((k, p, p)), np.full(k, radius), np.zeros(k)
    scratch, rows, earlier = np.empty((3, p)), np.arange(k), value
    for step in range(steps):
        new_value, new_gradient = objective(trial.take(rows, axis=0), rows)
        _advance(
            rows, np.ascontiguousarray(new_value), np.ascontiguousarray(new_gradient), trial,
            x, value, gradient, inverse_hessian, radii, promise, low, high, scratch,
        )  # fmt: skip
        rows = rows[promise[rows] > tolerance]
        if groups is not None and step % 4 == 0:
            if step:
                best = np.full(k, -np.inf)
                np.maximum.at(best, groups, value)
                hope = value[rows] + _PATIENCE * (value[rows] - earlier[rows] + promise[rows])
                rows = rows[hope >= best[groups[rows]] - margin]
            earlier = value.copy()
        if not len(rows):
            break
    return x, value


@kernel(_nrt=False)
def _advance(
    rows: Ints,
    new_value: Floats,
    new_gradient: Floats,
    trial: Floats,
    x: Floats,
    value: Floats,
    gradient: Floats,
    inverse_hessian: Floats,
    radii: Floats,
    promise: Floats,
    low: Floats,
    high: Floats,
    scratch: Floats,
) -> None:
    """Digest the results at `trial`, then overwrite it with the next points to try."""
    p = x.shape[1]
    s, y, hy = scratch[0], scratch[1], scratch[2]
    for at in range(len(rows)):
        r = rows[at]
        h = inverse_hessian[r]
        first, length, sy, rise, steepest = value[r] == -np.inf, 0.0, 0.0, 0.0, 1e-300
        for i in range(p):
            s[i] = trial[r, i] - x[r, i]
            y[i] = gradient[r, i] - new_gradient[at, i] if s[i] != 0 else 0.0
            sy += s[i] * y[i]
            rise += s[i] * gradient[r, i]
            if abs(s[i]) > length:
                length = abs(s[i])
            if low[r, i] < high[r, i] and abs(new_gradient[at, i]) > steepest:
                steepest = abs(new_gradient[at, i])
        usable = abs(new_value[at] + sy + steepest) < np.inf
        better = usable and new_value[at] > value[r]

        # A slope that runs into a quadratic wall: the two ends tell where the wall begins, and so
        # where the top is. Curvature learnt from such a step would halt the ascent short of it.
        if usable and not better and sy > rise > 0:
            inside = 2 * (value[r] + rise - new_value[at]) / sy
            top = 1 - inside + inside * rise / sy
            if 1 - inside > 2 * inside * rise / sy:
                promise[r], radii[r] = top * rise, length
                for i in range(p):
                    trial[r, i] = x[r, i] + (top if top < 0.999 else 0.999) * s[i]
                continue

        # BFGS. An estimate that proves too timid is first scaled up as a whole.
        if first:
            for i in range(p):
                h[i, i] = radii[r] / steepest
        elif usable:
            yhy = 1e-300
            for i in range(p):
                hy[i] = 0.0
                for j in range(p):
                    hy[i] += h[i, j] * y[j]
                yhy += y[i] * hy[i]
            curved = sy > 1e-100
            growth = 1.0
            if better and (not curved or sy > yhy):
                growth = sy / yhy if curved and sy < 4 * yhy else 4.0
            rho = 1 / sy if curved else 0.0
            outer = rho * (1 + growth * yhy * rho)
            for i in range(p):
                for j in range(p):
                    mixed = h[i, j] - rho * (s[i] * hy[j] + hy[i] * s[j])
                    h[i, j] = growth * mixed + outer * s[i] * s[j]

        if better:
            value[r] = new_value[at]
            for i in range(p):
                x[r, i], gradient[r, i] = trial[r, i], new_gradient[at, i]
            if 2 * length > radii[r]:
                radii[r] = 2 * length
        else:
            radii[r] = length / 2

        # Hold each coordinate that is on a bound and is pushed, or would step, outwards.
        for i in range(p):
            s[i] = gradient[r, i]
            y[i] = 1.0
        for _ in range(4):
            for i in range(p):
                if (x[r, i] <= low[r, i] and s[i] <= 0) or (x[r, i] >= high[r, i] and s[i] >= 0):
                    y[i] = 0.0
            for i in range(p):
                s[i] = 0.0
                for j in range(p):
                    s[i] += h[i, j] * gradient[r, j] * y[i] * y[j]
        shrink, promise[r] = 1.0, 0.0
        for i in range(p):
            if shrink * abs(s[i]) > radii[r]:
                shrink = radii[r] / abs(s[i])
        for i in range(p):
            promise[r] += shrink * s[i] * gradient[r, i]
            moved = x[r, i] + shrink * s[i]
            moved = moved if moved > low[r, i] else low[r, i]
            trial[r, i] = moved if moved < high[r, i] else high[r, i]
