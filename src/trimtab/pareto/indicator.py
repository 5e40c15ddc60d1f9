"""How much of a weight lies in the region that costs dominate."""

from dataclasses import replace
from functools import lru_cache
from math import inf

import moocore
import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtri_exp

from trimtab.arrays import Floats
from trimtab.normal import log_between, log_pdf
from trimtab.pareto.dominance import nondominated
from trimtab.pareto.measure import BEYOND, Term

_DRAWS = 2**14
_LEADERS = 16
_MOST_SAMPLED = 1000  # rows of a front; an even selection stands for more
_CHUNK = 2**16  # points in memory at once
_EXACT = {4: 20_000, 5: 1000, 6: 200, 7: 60, 8: 35}  # most points for an exact hypervolume; else 18


def log_dominated(terms: list[Term], costs: Floats) -> Floats:
    """Return the logarithm of the weight that each row of costs, (n, m), dominates on its own."""
    return np.logaddexp.reduce([_log_dominated(term, costs) for term in terms])


def weighted_hypervolume(terms: list[Term], costs: Floats) -> float:
    """Return the weight that the rows of costs dominate together.

    It is exact for products, up to the size at which hypervolume itself becomes too slow.
    """
    front = costs[nondominated(costs)]
    return sum(_dominated_together(term, front) for term in terms) if len(front) else 0.0


def normalised(term: Term) -> Term | None:
    """Return a term with a joint part scaled to a mass of one, or None if it has no mass."""
    start = np.array([[factor.start for factor in term.factors]])
    for corner in (start, start - BEYOND):
        if (log_mass := _sampled(term, corner, 2**10 if term.bell else 2**12)[0]) > -inf:
            return replace(term, log_scale=term.log_scale - log_mass)
    return None


def draw(term: Term, corners: Floats, count: int, alike: bool = True) -> tuple[Floats, Floats]:
    """Return points that each corner dominates, (n, count, m), and their log weights, (n, count).

    A corner's weights add up to an estimate of the mass that it dominates. The points come from
    the factors, or from the term's bell one coordinate at a time, by a fixed low-discrepancy rule.
    If it is `alike` for all corners, they compare well; if not, their errors cancel in a sum.
    """
    n, m = corners.shape
    shares = _evenly(count if alike else n * count, m).reshape(-1, count, m)
    y = np.empty((n, count, m))
    log_weights = np.full((n, count), term.log_scale - np.log(count))
    guided = term.bell.columns if term.bell else []
    for j, factor in enumerate(term.factors):
        if j not in guided:
            y[..., j] = factor.quantile(corners[:, j, None], shares[..., j])
            log_weights += factor.log_mass(corners[:, j, None], np.array(inf))
    if bell := term.bell:
        z = np.zeros((n, count, len(guided)))
        for k, j in enumerate(guided):
            centre, std = bell.mean[k] + z @ bell.root[k], bell.root[k, k]
            least, high = term.factors[j].extent()
            low = np.clip(corners[:, j, None], least, high)
            z[..., k], log_mass = _truncated(
                (low - centre) / std, (high - centre) / std, shares[..., j]
            )
            y[..., j] = centre + std * z[..., k]
            log_weights += log_mass + np.log(std) - log_pdf(z[..., k])
            log_weights += term.factors[j].log_density(y[..., j])
    alive = log_weights > -inf
    if term.joint is not None and alive.any():
        log_weights[alive] += term.joint(y[alive])
    return y, np.where(alive, log_weights, -inf)


def _log_tails(term: Term, costs: Floats) -> Floats:
    return np.transpose(
        [f.log_mass(y, np.array(inf)) for f, y in zip(term.factors, costs.T, strict=True)]
    )


def _log_dominated(term: Term, costs: Floats) -> Floats:
    if term.joint is None or not len(costs):
        return term.log_scale + _log_tails(term, costs).sum(axis=1)
    # A rough estimate for every row, and a fine one for those that might be recommended.
    logs = _sampled(term, costs, max(min(_DRAWS // len(costs), 512), 4))
    leaders = np.argsort(-logs)[:_LEADERS]
    logs[leaders] = _sampled(term, costs[leaders], 2 * _DRAWS // _LEADERS)
    return logs


def _sampled(term: Term, costs: Floats, count: int) -> Floats:
    parts = np.array_split(costs, -(-len(costs) * count // _CHUNK))
    return np.concatenate([logsumexp(draw(term, part, count)[1], axis=1) for part in parts])


def _dominated_together(term: Term, front: Floats) -> float:
    m = front.shape[1]
    if term.joint is not None:
        front = front[np.argsort(front[:, 0])[:: -(-len(front) // _MOST_SAMPLED)]]
        y, log_weights = draw(term, front, _DRAWS // len(front), alike=False)
        # Each point that several rows dominate is shared equally among them.
        columns = y.reshape(-1, m).T.copy()
        sharing = sum((row[:, None] <= columns).all(axis=0) for row in front)
        return float((np.exp(log_weights.ravel()) / np.maximum(sharing, 1)).sum())
    # Measured by the weight beyond it, each axis is flat again.
    log_tails = _log_tails(term, front)
    log_tails = log_tails[(log_tails > -inf).all(axis=1)]
    if not len(log_tails):
        return 0.0
    largest = log_tails.max(axis=0)
    points = -np.exp(log_tails - largest)
    if m == 1:
        volume = 1.0
    elif m <= 3 or len(points) <= _EXACT.get(m, 18):
        volume = moocore.hypervolume(points, ref=np.zeros(m))
    else:
        volume = moocore.hv_approx(points, ref=np.zeros(m), nsamples=_DRAWS)
    return float(volume * np.exp(term.log_scale + largest.sum()))


def _truncated(low: Floats, high: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Return the standard normal's quantiles between low and high, and its log mass there."""
    log_mass = log_between(low, high)
    above = np.logaddexp(log_ndtr(-high), log_mass + np.log(share))
    below = np.logaddexp(log_ndtr(low), log_mass + np.log1p(-share))
    z = np.where(above < below, -1, 1) * ndtri_exp(np.minimum(above, below))
    return np.clip(z, low, high), log_mass


@lru_cache(maxsize=8)
def _evenly(count: int, m: int) -> Floats:
    """Return points of a Kronecker sequence, strictly inside the unit cube."""
    primes = [p for p in range(2, 8 * m) if all(p % q for q in range(2, p))][:m]
    points = (0.5 + np.outer(np.arange(count), np.sqrt(primes))) % 1
    return np.clip(points, 1e-9, 1 - 1e-9)
