"""Scoring pairs of designs as questions. Particles are equally weighted.

chances   : (pairs, 3, P) the probability of each choice
utilities : (designs, P) of the designs among which the final choice lies
"""

from collections.abc import Callable

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.preference.answers import Minds

_SCREENING, _FINALISTS = 192, 96
_COMFORTABLE = 3  # differences that a person can weigh at once
_CURIOSITY = 0.3  # the weight of information beside that of value

#: The particles to use, and their chances -> a score for each pair.
Score = Callable[[slice, Floats], Floats]


def information(chances: Floats) -> Floats:
    """Return the mutual information of the answer and the parameters, in nats.

    The pair with the most has the least expected posterior entropy (Lepird 2015, eq. 3.27).
    """
    overall = chances.mean(axis=2)
    within = np.einsum("ncp,ncp->n", chances, np.log(chances)) / chances.shape[2]
    return np.maximum(within - (overall * np.log(overall)).sum(axis=1), 0.0).astype(float)


def value(chances: Floats, utilities: Floats) -> Floats:
    """Return how much the answer is expected to raise the best design's expected utility."""
    centred = utilities - utilities[utilities.mean(axis=1).argmax()]
    centred = centred[(centred > 0).any(axis=1) | (centred == 0).all(axis=1)]
    after = (
        chances.reshape(-1, chances.shape[2]) @ centred.T.astype(chances.dtype) / chances.shape[2]
    )
    return after.max(axis=1).reshape(-1, 3).sum(axis=1)


def helpfulness(*choices: Floats) -> Score:
    """Score by value of information, summed over several sets of designs to choose among.

    One answer often cannot change the choice, so what it teaches counts for something too. With
    no designs to choose among, only that counts.
    """

    if choices:  # on the root of regret, so that a few outlandish particles do not decide
        top = np.max([utilities.max(axis=0) for utilities in choices], axis=0)
        choices = tuple(-np.sqrt(top - utilities + 1e-3) for utilities in choices)

    def score(particles: slice, chances: Floats) -> Floats:
        chances = chances.astype(np.float32)  # twice as fast, and ample for ranking
        gain = sum(value(chances, utilities[:, particles]) for utilities in choices)
        taught = information(chances)
        return gain / (np.max(gain) + 1e-9) + _CURIOSITY * taught / (taught.max() + 1e-12)

    return score


def ease(differences: Floats) -> Floats:
    """Return a factor up to 1 that marks down pairs which differ in many objectives at once."""
    sizes = np.abs(differences)
    noticeable = np.minimum(sizes / (0.2 * sizes.max(axis=1, keepdims=True) + 1e-300), 1.0)
    return 1 / (1 + 0.12 * np.maximum(noticeable.sum(axis=1) - _COMFORTABLE - 1, 0.0))


def best_pair(minds: Minds, a: Floats, b: Floats, score: Score, bonus: Floats) -> int:
    """Screen all pairs on a few particles, then judge the finalists on all of them."""
    contenders: Ints = np.arange(len(a))
    if len(a) > _FINALISTS:
        few = slice(_SCREENING)
        rough = score(few, minds[few].chances(a, b)) * bonus
        contenders = np.argpartition(-rough, _FINALISTS)[:_FINALISTS]
    exact = score(slice(None), minds.chances(a[contenders], b[contenders]))
    return int(contenders[np.argmax(exact * bonus[contenders])])
