"""Expected weighted hypervolume improvement, by the best method that each term allows.

| Term | Boxes | Method |
|---|---|---|
| a product | few | the exact sum over boxes |
| a product | many | particles, each integrated exactly over the box it lies in |
| anything else | | particles |
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from trimtab.arrays import Floats
from trimtab.criteria.axis import Axis
from trimtab.criteria.hypervolume import BoxGain, Value
from trimtab.criteria.particles import Mixture, sample
from trimtab.criteria.sampled import ParticleGain
from trimtab.pareto.boxes import Boxes, Region
from trimtab.pareto.measure import Term

Gain = Callable[[Floats, Floats, bool], Value]
#: Latent means and standard deviations, (K, m), and log chances of feasibility, (K,), of designs
#: like those that the search will try. Called only if sampling is needed.
Probes = Callable[[], tuple[Floats, Floats, Floats]]

MOST_BOXES = 4000  # about where sampling becomes the quicker
PARTICLES = (1024, 2048)  # as points; as boxes
_WELL_KNOWN = 0.1  # a latent standard deviation; the data's own is 1


def expected_improvement(
    axes: Sequence[Axis], terms: list[Term], costs: Floats, probes: Probes, rng: np.random.Generator
) -> Gain:
    """Return log EWHI over the scaled costs reached so far, (n, m)."""
    probes = cache(probes)
    regions: dict[bytes, tuple[Region, Boxes | None]] = {}
    gains: list[Gain] = []
    for term in terms:
        # Results that dominate none of the weight, or differ only where there is none, cut no box.
        low, high = np.transpose([factor.extent() for factor in term.factors])
        relevant = np.maximum(costs[(costs < high).all(axis=1)], low)
        if (key := relevant.tobytes()) not in regions:
            region = Region(relevant)
            regions[key] = region, region.boxes(MOST_BOXES)
        if gain := _term_gain(axes, term, *regions[key], probes, rng):
            gains.append(gain)
    if not gains:  # nothing is left to gain, so the best that can be done is to match it
        boxes = Region(costs[:0]).boxes(MOST_BOXES)
        assert boxes is not None
        gains = [BoxGain(axes, term, boxes) for term in terms]
    return gains[0] if len(gains) == 1 else _sum(gains)


def _term_gain(
    axes: Sequence[Axis],
    term: Term,
    region: Region,
    boxes: Boxes | None,
    probes: Probes,
    rng: np.random.Generator,
) -> Gain | None:
    if term.joint is None and boxes is not None:
        return BoxGain(axes, term, boxes)
    mixture = Mixture.of(axes, term, *probes()).best(term, region, rng)
    if (particles := sample(mixture, term, region, PARTICLES[term.joint is None], rng)) is None:
        return None
    points, log_weights = particles
    if term.joint is not None:
        return ParticleGain(axes, points, log_weights + term.log_density(points))
    # The mixture, confined to a box, integrates to one: so these shares estimate one per box.
    boxes, owner = region.boxes_around(points)
    log_shares = log_weights + mixture.log_densities(points)[0] - mixture.log_box_mass(boxes)[owner]
    shares = np.bincount(owner, np.exp(np.minimum(log_shares, 600.0)))
    return BoxGain(axes, term, Boxes(boxes.levels, boxes.low, boxes.high, shares))


def luck_discounted(mean: Floats, std: Floats, caution: Floats) -> tuple[Floats, Floats]:
    """Return latent means worsened by up to `caution` standard deviations, and the slope in std.

    Independent processes let a little-known design be lucky in every objective at once, which
    objectives that conflict do not allow. A search for that luck ends in the corners of the design
    space. The discount fades faster than the doubt, so good models keep the plain criterion.
    """
    share = std / np.hypot(std, _WELL_KNOWN)
    return mean + caution * share * std, caution * share * (2 - share**2)


def cautious(gain: Gain, caution: Floats) -> Gain:
    """Return the gain at the means that `luck_discounted` gives."""

    def discounted(mean: Floats, std: Floats, gradient: bool = False) -> Value:
        worse, slope = luck_discounted(mean, std, caution)
        log_gain, by_mean, by_std = gain(worse, std, gradient)
        return log_gain, by_mean, None if by_mean is None else by_std + slope * by_mean

    return discounted


def under_noise(gain: Gain, noise: Floats) -> Gain:
    """Return the gain times the geometric mean of 1 − τ / √(std² + τ²), for noise τ, (m,).

    One more noisy run teaches little where the means are already known better than the noise.
    With one objective this is the augmented expected improvement of Huang and others (2006).
    """

    def discounted(mean: Floats, std: Floats, gradient: bool = False) -> Value:
        log_gain, by_mean, by_std = gain(mean, std, gradient)
        total = np.hypot(std, noise)
        log_gain = log_gain + np.log(std * std / (total * (total + noise))).mean(axis=1)
        if by_std is not None:
            by_std = by_std + noise * (total + noise) / (std * total * total * len(noise))
        return log_gain, by_mean, by_std

    return discounted


def _sum(gains: list[Gain]) -> Gain:
    def total(mean: Floats, std: Floats, gradient: bool = False) -> Value:
        logs, by_mean, by_std = zip(*(gain(mean, std, gradient) for gain in gains), strict=True)
        log_gain = np.logaddexp.reduce(logs)
        if not gradient:
            return log_gain, None, None
        shares = np.exp(np.array(logs) - log_gain)[..., None]
        return log_gain, (shares * by_mean).sum(axis=0), (shares * by_std).sum(axis=0)

    return total
