"""A Gaussian process with known hyper-parameters, conditioned on runs.

Notation follows `kriging`. Values z are standardised; x is (n, d) in the unit cube.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from trimtab.arrays import Floats
from trimtab.surrogate.inputs import Inputs
from trimtab.surrogate.kriging import GRADIENT, MEAN, VARIANCE, VARIOGRAM, krige, krige_room

_UNUSED = np.zeros((3, 1))


def nugget(n: int) -> float:
    """Return the least noise, relative to the mean γ, that outweighs rounding errors."""
    return 1e-13 * n


@dataclass(frozen=True)
class Kernel:
    """A variogram family of `kriging` with its weights and shape, in one view of the inputs."""

    inputs: Inputs
    family: int
    theta: Floats
    shape: float
    logged: bool = False


class Process:
    """Predicts the noise-free value at any point.

    `noise` (n,) and `variance` are relative to the mean γ between runs, as in `evidence`.
    A `variance` of zero is estimated from the runs.

    >>> x = np.linspace(0, 1, 6)[:, None]
    >>> kernel = Kernel(Inputs.plain(1), family=1, theta=np.array([0.1]), shape=0.9)
    >>> process = Process(kernel, x, x[:, 0] ** 2, np.zeros(6))
    >>> print(process.mean(np.array([[0.5]])).round(4))
    [0.25]
    """

    def __init__(
        self, kernel: Kernel, x: Floats, z: Floats, noise: Floats, variance: float = 0.0
    ) -> None:
        n = len(x)
        self.kernel, self.x, self.z = kernel, x, z
        self._runs = np.ascontiguousarray(self._view(x).T)
        gamma = self._gamma(x)
        self._unit = unit = float(gamma.sum()) / max(n * (n - 1), 1) or 1.0
        jitter = nugget(n)
        while True:
            self._noise = unit * (noise + jitter)
            factor, failed = lapack.dpotrf(self._covariance(gamma).T, lower=1, overwrite_a=1)
            if not failed:
                break
            jitter *= 30
        self._factor = factor.T
        self._floor = unit * jitter / n

        whitened = lapack.dtrtrs(factor, z - z[0], lower=1)[0]
        alpha = lapack.dtrtrs(factor, whitened, lower=1, trans=1)[0]
        alpha[0] = -alpha[1:].sum()
        self._variance = variance / unit or float(whitened @ whitened) / max(n - 1, 1)
        self._vectors = np.array([alpha, self._noise / 2, self._anchored(gamma[0], self._noise)])
        self._offset = z[0] + alpha @ gamma[0] - self._noise[0] * alpha[0]
        self._arguments = *self._geometry(), self._factor, self._vectors
        self._new_noise = np.sort(self._noise)[n // 2]

    @property
    def noise_variance(self) -> float:
        """That of a typical run."""
        return float(self._variance * self._new_noise)

    def mean(self, x: Floats) -> Floats:
        """Return the posterior mean, (k,)."""
        out = np.empty((len(x), 2))
        krige(self._view(x), *self._arguments, MEAN, out, *krige_room(*self.x.shape))
        return self._offset + out[:, 0]

    def believing(self, x: Floats) -> "Process":
        """Return the process after runs at `x` that come out as predicted.

        The mean stays as it is, and the factor gains one row for each run.
        """
        n, k = len(self.x), len(x)
        grown = copy(self)
        grown.x, grown.z = np.concatenate([self.x, x]), np.concatenate([self.z, self.mean(x)])
        grown._runs = np.ascontiguousarray(self._view(grown.x).T)
        # The margin keeps the new corner positive definite when runs in flight nearly coincide.
        noise = np.full(k, self._new_noise + 100 * n * self._floor)
        grown._noise = np.concatenate([self._noise, noise])
        gamma = grown._gamma(x)
        added = np.array([np.zeros(k), noise / 2, self._anchored(gamma[:, 0], noise)])
        grown._vectors = np.concatenate([self._vectors, added], axis=1)
        reach = grown._vectors[2] - grown._vectors[1]
        rows = reach[n:, None] + reach - gamma
        rows[:, 0] = 0.0
        cross = lapack.dtrtrs(self._factor.T, rows[:, :n].T, lower=1)[0]
        values, vectors = np.linalg.eigh(rows[:, n:] - cross.T @ cross)
        corner = (vectors * np.maximum(values, 0.0)) @ vectors.T + np.diag(noise)
        grown._factor = np.zeros((n + k, n + k))
        grown._factor[:n, :n], grown._factor[:n, n:] = self._factor, cross
        grown._factor[n:, n:] = np.linalg.cholesky(corner).T
        grown._arguments = *grown._geometry(), grown._factor, grown._vectors
        return grown

    def leave_one_out(self) -> tuple[Floats, Floats, Floats]:
        """Return each run's noise-free mean and variance given the others, and its noise."""
        inverse = lapack.dtrtri(self._factor.T, lower=1)[0]
        inverse[0, 0] = 0.0
        inverse[:, 0] = -inverse.sum(axis=1)
        precision = np.maximum(np.einsum("ij,ij->j", inverse, inverse), 1e-300)
        variance = np.maximum(1 / precision - self._noise, self._floor)
        mean = self.z - self._vectors[0] / precision
        return mean, self._variance * variance, self._variance * self._noise

    def _view(self, x: Floats) -> Floats:
        return self.kernel.inputs.view(x, self.kernel.logged)

    def _anchored(self, gamma: Floats, noise: Floats) -> Floats:
        return gamma + (noise + self._noise[0]) / 2

    def _covariance(self, gamma: Floats) -> Floats:
        reach = gamma[0] + self._noise[0] / 2
        covariance = reach[:, None] + reach
        covariance -= gamma
        covariance.flat[:: len(gamma) + 1] += self._noise
        covariance[0], covariance[:, 0], covariance[0, 0] = 0.0, 0.0, 1.0
        return covariance

    def _gamma(self, x: Floats) -> Floats:
        out = np.empty((len(x), self._runs.shape[1]))
        room = krige_room(*self.x.shape)
        krige(self._view(x), *self._geometry(), _UNUSED, _UNUSED, VARIOGRAM, out, *room)
        return out

    def _geometry(self) -> tuple[object, ...]:
        k = self.kernel
        return self._runs, k.inputs.caps, k.theta, k.family, k.shape


class Processes:
    """Several processes on the same inputs, predicted together. Results are (k, q)."""

    def __init__(self, members: list[Process]) -> None:
        self.members = members
        self._inputs = members[0].kernel.inputs
        self._logged = np.array([member.kernel.logged for member in members])
        self._most_runs = max(len(member.x) for member in members)
        self._views = set(self._logged.tolist())
        self._offset, self._variance, self._floor = np.array(
            [(member._offset, member._variance, member._floor) for member in members]
        ).T

    def mean(self, x: Floats) -> Floats:
        return self._offset + self._krige(x, MEAN)[:, :, 0]

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation."""
        return self._moments(self._krige(x, VARIANCE))

    def slopes(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the mean, the standard deviation, and their gradients, each (k, q, d)."""
        out, gradients = self._gradients(x, VARIANCE)
        mean, std = self._moments(out)
        by_variance = (out[:, :, 1] > 0) * self._variance / (2 * std)
        return mean, std, gradients[:, :, 0], gradients[:, :, 1] * by_variance[:, :, None]

    def mean_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the mean and its gradient, at much less cost than `slopes` when runs are many."""
        out, gradients = self._gradients(x, MEAN)
        return self._offset + out[:, :, 0], gradients[:, :, 0]

    def _gradients(self, x: Floats, wanted: int) -> tuple[Floats, Floats]:
        out = self._krige(x, wanted | GRADIENT)
        gradients = out[:, :, 2:].reshape(*out.shape[:2], 2, x.shape[1])
        if True in self._views:
            gradients[:, self._logged] *= self._inputs.logged_slopes(x)[:, None, None]
        return out, gradients

    def _moments(self, out: Floats) -> tuple[Floats, Floats]:
        variance = self._variance * (np.maximum(out[:, :, 1], 0.0) + self._floor)
        return self._offset + out[:, :, 0], np.sqrt(variance + 1e-20)

    def _krige(self, x: Floats, wanted: int) -> Floats:
        views = {logged: self._inputs.view(x, logged) for logged in self._views}
        width = 2 + 2 * x.shape[1] if wanted & GRADIENT else 2
        out = np.empty((len(self.members), len(x), width))
        room = krige_room(self._most_runs, x.shape[1])
        for j, member in enumerate(self.members):
            krige(views[member.kernel.logged], *member._arguments, wanted, out[j], *room)
        return out.transpose(1, 0, 2)
