"""The linear-programming baselines of Lepird 2015, section 3.2.1, with strict margins.

y (n, m) holds the designs. An answer is (i, j, choice), with choice "a" (i is preferred), "b" or
"tie". Each design has two slack variables, by which its utility may be misjudged.
"""

from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, linprog, minimize

MARGIN = 1e-3


def _inequalities(features, answers):
    """Return A, b with A @ (weights, slacks up, slacks down) <= b."""
    used = sorted({side for i, j, _ in answers for side in (i, j)})
    rows, limits = [], []
    for i, j, choice in answers:
        slack = np.equal(used, i) * 1.0 - np.equal(used, j)
        lead = np.concatenate([features[i] - features[j], slack, -slack])
        signs = {"a": [-1], "b": [1], "tie": [1, -1]}[choice]
        rows += [sign * lead for sign in signs]
        limits += [MARGIN if choice == "tie" else -MARGIN] * len(signs)
    return np.array(rows), np.array(limits)


def _least_slack(features, answers):
    """Return the total slack and the weights, which are non-negative and sum to one."""
    matrix, limits = _inequalities(features, answers)
    is_weight = np.arange(matrix.shape[1]) < features.shape[1]
    found = linprog(~is_weight * 1.0, matrix, limits, [is_weight * 1.0], [1.0])
    return found.fun, found.x[is_weight]


def piecewise(y, answers):
    """Eq. 3.4, for metrics that are better when higher. Return the fitted utility function."""
    levels = [np.unique(column) for column in y.T]

    def features(rows):
        ramps = [
            np.clip((column[:, None] - level[:-1]) / np.diff(level), 0, 1)
            for column, level in zip(rows.T, levels, strict=True)
        ]
        return np.hstack(ramps)

    steps = _least_slack(features(y), answers)[1]
    return lambda rows: features(rows) @ steps


def linear(y, answers):
    """Eq. 3.5. Its norm is linear only for given signs, so each choice of signs is tried."""
    best = np.inf, None
    for signs in product((1, -1), repeat=y.shape[1]):
        slack, sizes = _least_slack(y * signs, answers)
        if slack < best[0] - 1e-9:
            best = slack, sizes * signs
        if slack < 1e-9:
            break
    return best[1]


def quadratic(y, answers, prior, strength=1e-3):
    """Squared slacks, plus `strength` times the squared distance to `prior`, whose signs hold."""
    signs, m = np.where(np.asarray(prior) < 0, -1, 1), y.shape[1]
    matrix, limits = _inequalities(y * signs, answers)
    count = (matrix.shape[1] - m) // 2
    matrix = matrix[:, : m + count]  # under a square, one signed slack does for the two
    centre = np.r_[np.abs(prior) / np.abs(prior).sum(), np.zeros(count)]
    scale = np.r_[np.full(m, strength), np.ones(count)]
    found = minimize(
        lambda v: (scale @ (v - centre) ** 2, 2 * scale * (v - centre)),
        centre,
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * m + [(None, None)] * count,
        constraints=[
            LinearConstraint(matrix, ub=limits),
            LinearConstraint(np.arange(m + count) < m, 1, 1),
        ],
        options={"ftol": 1e-12, "maxiter": 300},
    )
    return found.x[:m] * signs
