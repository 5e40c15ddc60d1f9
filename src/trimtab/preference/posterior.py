"""One person's posterior, by sequential Monte Carlo over their answers in order.

The cloud depends on the family, the answers and the seed alone: extending a stored cloud gives
the same particles as starting afresh.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from trimtab.arrays import Floats
from trimtab.preference.answers import Minds, Pairs, latent_size
from trimtab.preference.family import Family
from trimtab.preference.forms import Declared
from trimtab.smc import Cloud, effective_size, temper

PARTICLES = 1024
MOVES = 16

#: A log factor on the prior, for each particle.
Tilt = Callable[[Minds], Floats]


def favouring(favourite: Floats, rivals: Floats) -> Tilt:
    """Favour utilities under which `favourite` (m,) is about as good as any of `rivals` (n, m).

    The odds are bounded, so that enough answers to the contrary prevail.
    """

    def tilt(minds: Minds) -> Floats:
        utilities = minds.utilities(np.vstack([favourite, rivals]))
        top = utilities.max(axis=0)
        regret = (top - utilities[0]) / (top - utilities.mean(axis=0) + 1e-12)
        return np.log(0.002 + np.exp(-regret / 0.06))

    return tilt


class Learner:
    def __init__(self, family: Family, seed: Sequence[int], tilt: Tilt | None = None) -> None:
        self.family, self._seed, self._tilt = family, seed, tilt

    def prior(self) -> Cloud:
        rng = np.random.default_rng([*self._seed, 0])
        half = rng.standard_normal((PARTICLES // 2, latent_size(self.family)))
        cloud, tilt = Cloud.even(np.stack([half, -half], axis=1).reshape(PARTICLES, -1)), self._tilt
        if tilt is None:
            return cloud

        def path(latent: Floats) -> tuple[Floats, Floats]:
            return _log_normal(latent), _log_normal(latent) + tilt(Minds.of(self.family, latent))

        return temper(cloud, path, rng, moves=MOVES // 2, propose=_propose)

    def absorb(self, cloud: Cloud, pairs: Pairs, known: int) -> Cloud:
        """Condition a cloud that has seen the first `known` answers on the rest."""
        minds = None
        for i in range(known, len(pairs)):
            minds = minds or Minds.of(self.family, cloud.points)
            log_weights = cloud.log_weights + minds.log_likelihood(pairs[i : i + 1])
            if effective_size(log_weights) >= 0.5 * len(log_weights):
                cloud = replace(cloud, log_weights=log_weights)
            else:
                cloud, minds = self._temper(cloud, pairs[:i], pairs[i : i + 1]), None
        return cloud

    def _temper(self, cloud: Cloud, earlier: Pairs, latest: Pairs) -> Cloud:
        def path(latent: Floats) -> tuple[Floats, Floats]:
            minds = Minds.of(self.family, latent)
            old = _log_normal(latent) + minds.log_likelihood(earlier)
            old = old + self._tilt(minds) if self._tilt else old
            return old, old + minds.log_likelihood(latest)

        rng = np.random.default_rng([*self._seed, len(earlier) + 1])
        moves = MOVES if self.family.size > 8 else MOVES // 2
        return temper(cloud, path, rng, moves=moves, propose=_propose, thinning=0.3)


def _log_normal(latent: Floats) -> Floats:
    return -0.5 * np.einsum("pk,pk->p", latent, latent)


def _propose(latent: Floats, step: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Mix two moves: along the cloud's own shape, and part of the way to a fresh prior draw.

    The first suits what the answers have pinned down; the second, the many latents they have not.
    """
    count, size = latent.shape
    proposed, fresh = latent.copy(), rng.random(count) < (0.7 if size > 16 else 0.3)
    rows = np.flatnonzero(~fresh)
    first, second = rng.integers(count, size=(2, len(rows)))
    stride = step * 1.7 / np.sqrt(size) * np.exp(0.7 * rng.standard_normal((len(rows), 1)))
    proposed[rows] += stride * (latent[first] - latent[second])

    rows = np.flatnonzero(fresh)
    changes = np.exp(rng.uniform(0, np.log(size / 2 + 1), len(rows))).astype(int)
    angle = np.minimum(3 * step / np.sqrt(changes), np.pi / 2)
    kept, new = np.repeat([np.cos(angle), np.sin(angle)], changes, axis=1)
    where = np.repeat(rows * size, changes) + rng.integers(size, size=len(new))
    proposed.put(where, kept * latent.take(where) + new * rng.standard_normal(len(new)))
    return proposed, fresh * (_log_normal(latent) - _log_normal(proposed))


def most_probable(minds: Minds, pairs: Pairs) -> Floats:
    """Return the MAP of weights that enter linearly, given equally weighted particles.

    Inferred noise is held at its posterior median. It makes answers blind to the weights' common
    scale, which is then held at the posterior mean's: otherwise the mode could be zero.
    """
    from scipy.optimize import minimize

    family = minds.family
    assert isinstance(family, Declared)
    start, unit = minds.theta.mean(axis=1), minds.theta.std(axis=1) + 1e-300
    habits = np.median(minds.habits, axis=1)[:, None]
    low, high = np.array([prior.quantiles[[0, -1]] for prior in family.priors]).T

    def cost(point: Floats) -> tuple[float, Floats]:
        nudges = 1e-5 * np.where(point * unit > (low + high) / 2, -1, 1)
        theta = (point[:, None] + np.c_[0 * point, np.diag(nudges)]) * unit[:, None]
        logs = Minds(family, theta, np.tile(habits, theta.shape[1])).log_likelihood(pairs)
        for prior, values in zip(family.priors, theta, strict=True):
            logs += np.clip(prior.log_density(values), -1e6, 1e6)
        return -logs[0], (logs[0] - logs[1:]) / nudges

    def rescaling(point: Floats) -> float:
        return np.abs(point * unit) @ family.frame.span / (np.abs(start) @ family.frame.span) - 1

    held = [{"type": "eq", "fun": rescaling}] if family.noise is None and len(pairs) else []
    bounds = list(zip(low / unit, high / unit, strict=True))
    options = {"ftol": 1e-10, "maxiter": 300}
    found = minimize(
        cost,
        start / unit,
        jac=True,
        method="SLSQP",
        bounds=bounds,
        constraints=held,
        options=options,
    )
    return found.x * unit if found.fun <= cost(start / unit)[0] else start
