"""Scoring pairs of designs as questions. Particles are equally weighted.

chances   : (pairs, 3, P) the probability of each choice
utilities : (designs, P) of the designs among which the final choice lies
"""

from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Floats
from trimtab.preference.answers import CELLS, Minds

_SCREENING, _FINALISTS = 128, 80
_COMFORTABLE = 4  # differences that a person can weigh at once
_CURIOSITY = 0.3  # the weight of information beside that of value


def information(chances: Floats) -> Floats:
    """Return the mutual information of the answer and the parameters, in nats.

    The pair with the most has the least expected posterior entropy (Lepird 2015, eq. 3.27).
    """
    overall = chances.mean(axis=2)
    within = np.einsum("ncp,ncp->n", chances, np.log(chances)) / chances.shape[2]
    return np.maximum(within - (overall * np.log(overall)).sum(axis=1), 0.0)


def value(chances: Floats, utilities: Floats) -> Floats:
    """Return how much the answer is expected to raise the best design's expected utility."""
    leads = utilities - utilities[utilities.mean(axis=1).argmax()]
    after = chances.reshape(-1, chances.shape[2]) @ leads.T / chances.shape[2]
    return after.max(axis=1).reshape(-1, 3).sum(axis=1)


def ease(differences: Floats) -> Floats:
    """Return a factor up to 1 that marks down pairs which differ in many objectives at once."""
    sizes = np.abs(differences)
    noticeable = np.minimum(sizes / (0.05 * sizes.max(axis=1, keepdims=True) + 1e-300), 1.0)
    return 1 / (1 + 0.4 * np.maximum(noticeable.sum(axis=1) - _COMFORTABLE, 0.0))


def best_pair(minds: Minds, a: Floats, b: Floats, choices: Sequence[Floats], bonus: Floats) -> int:
    """Return the pair whose answer most helps to choose within each set of `choices` (utilities).

    One answer often cannot change a choice, so what it teaches counts too; with no `choices`, only
    that counts. All pairs are screened on a few particles, and the finalists judged on all.
    """
    if choices:  # on the root of regret, so that a few outlandish particles do not decide
        top = np.max([utilities.max(axis=0) for utilities in choices], axis=0)
        choices = [-np.sqrt(top - utilities + 1e-3).astype(np.float32) for utilities in choices]
    contenders = np.arange(len(a))
    if len(a) > _FINALISTS:
        rough = _scores(minds[:_SCREENING], a, b, choices) * bonus
        contenders = np.argpartition(-rough, _FINALISTS)[:_FINALISTS]
    exact = _scores(minds, a[contenders], b[contenders], choices)
    return int(contenders[np.argmax(exact * bonus[contenders])])


def _scores(minds: Minds, a: Floats, b: Floats, choices: Sequence[Floats]) -> Floats:
    (gain, taught), size = np.zeros((2, len(a))), CELLS // len(minds)
    for start in range(0, len(a), size):
        rows = slice(start, start + size)
        chances = minds.chances(a[rows], b[rows]).astype(np.float32)  # ample for ranking
        taught[rows] = information(chances)
        for utilities in choices:
            gain[rows] += value(chances, utilities[:, : len(minds)])
    return gain / (gain.max() + 1e-9) + _CURIOSITY * taught / (taught.max() + 1e-12)
