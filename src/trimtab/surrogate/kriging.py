"""Compiled loops of ordinary kriging, written with variograms.

The variogram is γ = 1 − correlation. Differences from the first run, z_i − z_0, have covariance

    C_ij = γ_i0 + γ_j0 − γ_ij,

which removes the unknown mean and gives the restricted likelihood. Because γ keeps its relative
precision as it nears zero, length scales may grow until the model is a polynomial.

Shapes: n runs, d parameters, P pairs of points. `squares` (d, P) holds squared distances along
each parameter, `theta` (d,) their weights, `noise` (n,) variances in units of the mean γ. C is
stored as the upper triangle of an (n, n) array whose row 0 is that of the identity.

Callers supply all work arrays. Kernels that allocate nothing need no reference counting
(`_nrt=False`), and compile in two thirds of the time.
"""

import math
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from trimtab.arrays import Floats, Ints
from trimtab.jit import kernel

MATERN, SMOOTH = 0, 1
VARIOGRAM, MEAN, VARIANCE, GRADIENT = 0, 1, 2, 4  # what `krige` can be asked for
# Rows of the work array that `_variogram` fills; d more follow, one for each parameter.
_GAMMA, _BY_SHAPE, _COMMON, _OWN = 0, 1, 2, 3
_BLOCK = 16  # points predicted together


def evidence_room(n: int, d: int) -> tuple[Floats, ...]:
    """Return the work arrays of `evidence`."""
    pairs = n * (n - 1) // 2
    return np.empty((_OWN + d, pairs)), np.empty((n, n)), np.empty(n), np.empty(2, np.int32)


def krige_room(n: int, d: int) -> tuple[Floats, ...]:
    """Return the work arrays of `krige`, for up to `n` runs."""
    return np.empty((d, _BLOCK * n)), np.empty((_OWN + d, _BLOCK * n)), np.empty(2, np.int32)


def _routine(library: str, name: str, arguments: int) -> Any:
    """Bind one of SciPy's routines by name, which unlike a ctypes pointer can be cached."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    add_symbol(f"trimtab_{name}", address)
    return types.ExternalFunction(f"trimtab_{name}", types.void(*[types.uintp] * arguments))


_potrf = _routine("lapack", "dpotrf", 5)
_potri = _routine("lapack", "dpotri", 5)
_trsm = _routine("blas", "dtrsm", 11)
# Fortran takes every argument by address. Global arrays become constants of the compiled code.
_L, _N, _T = (np.array([ord(letter)], np.uint8) for letter in "LNT")
_ONE = np.ones(1)


@kernel(fast=True, inline="always")
def _variogram(
    squares: Floats, count: int, theta: Floats, family: int, shape: float, work: Floats
) -> None:
    """Fill `work` with γ, ∂γ/∂shape and the factors of ∂γ/∂u_i, where u_i = θ_i squares_i.

    MATERN is the Matérn 5/2 of r² = Σ u_i, plus a linear trend: shape · r².
    SMOOTH is 1 − ∏ (1 − shape · g(u_i)) with g(u) = 1 − (1 + u/8)⁻⁸, a close and cheap relative of
    1 − exp(−u). At shape 1 it is nearly the squared exponential; towards 0, a sum of curves.
    """
    gamma, by_shape, common = work[_GAMMA], work[_BY_SHAPE], work[_COMMON]
    for p in range(count):
        gamma[p] = by_shape[p] = 0.0
    for i in range(len(theta)):
        square, own, weight = squares[i], work[_OWN + i], theta[i]
        if family == MATERN:
            for p in range(count):
                by_shape[p] += weight * square[p]
            continue
        for p in range(count):
            e = u = weight / 8 * square[p]
            for _ in range(3):
                e *= 2 + e  # ends as (1 + u)⁸ − 1, with no cancellation
            whole, rest = 1 + e, 1 + (1 - shape) * e
            inverse = 1 / (whole * rest * (1 + u))
            gamma[p] += shape * e * inverse * rest * (1 + u) * (1 - gamma[p])
            by_shape[p] += e * inverse * whole * (1 + u)
            own[p] = shape * inverse * whole
    if family == SMOOTH:
        for p in range(count):
            common[p] = 1 - gamma[p]
            by_shape[p] *= common[p]
        return
    own = work[_OWN]
    for p in range(count):
        r2 = by_shape[p]
        s = math.sqrt(6 * r2)
        # g = 1 − exp(−s) to rounding error, in a form that vectorises: a series at s / 64, then
        # g(2t) = g(t) (2 − g(t)), which shrinks errors.
        t = (s if s < 40.0 else 40.0) / 64
        g = 1 / 24 - t * (1 / 120 - t * (1 / 720 - t * (1 / 5040 - t / 40320)))
        g = t * (1 - t * (1 / 2 - t * (1 / 6 - t * g)))
        for _ in range(6):
            g *= 2 - g
        gamma[p] = g - (s + 2 * r2) * (1 - g) + shape * r2
        common[p] = (1 + s) * (1 - g) + shape
        own[p] = 1.0


@kernel(fast=True, _nrt=False)
def evidence(
    squares: Floats,
    choices: Ints,
    thetas: Floats,
    shapes: Floats,
    z: Floats,
    noise: Floats,
    variances: Floats,
    out: Floats,
    by_z: Floats,
    by_noise: Floats,
    work: Floats,
    c: Floats,
    alpha: Floats,
    sizes: Ints,
) -> None:
    """Compute the restricted log likelihoods of k models, with gradients.

    Model b has the family `choices[b, 0]` and the distances `squares[choices[b, 1]]`, whose pairs
    are in the order of `np.triu_indices(n, 1)`.
    Where its entry in `variances` is zero the process variance is profiled out.

    `out` (k, d + 3) gets the derivatives by log θ, by log shape and by log variance, then the
    value, −inf if C is singular. `by_z` and `by_noise` are (k, n). The rest come from
    `evidence_room`.
    """
    k, n = z.shape
    d, pairs = squares.shape[1], squares.shape[2]
    gamma, by_shape, common = work[_GAMMA], work[_BY_SHAPE], work[_COMMON]
    size, info = sizes.ctypes.data, sizes.ctypes.data + np.uintp(4)
    for b in range(k):
        family, view = choices[b, 0], squares[choices[b, 1]]
        _variogram(view, pairs, thetas[b], family, shapes[b], work)
        total = 1e-300
        for p in range(pairs):
            total += gamma[p]
        unit = pairs / total
        c[0, 0], start = 1.0, n - 1
        for i in range(1, n):
            base = unit * gamma[i - 1] + noise[b, 0]
            c[0, i], c[i, i] = 0.0, base + unit * gamma[i - 1] + noise[b, i]
            # Slices let the compiler see that no index is negative, and so vectorise.
            row, anchored, own = c[i][i + 1 :], gamma[i:], gamma[start:]
            for j in range(len(row)):
                row[j] = base + unit * (anchored[j] - own[j])
            start += len(row)
        sizes[0] = n
        _potrf(_L.ctypes.data, size, c.ctypes.data, size, info)
        singular, half_log_det = sizes[1] != 0, 0.0
        for i in range(n):
            half_log_det += math.log(c[i, i])

        # α = C⁻¹ (z − z_0) by two solves: the explicit inverse would lose the small misfits.
        misfit, alpha[0] = 1e-300, 0.0
        for i in range(n):
            alpha[i] = z[b, i] - z[b, 0]
        _solve(c, alpha, np.intp(1), np.bool_(False), sizes)
        for i in range(n):
            misfit += alpha[i] * alpha[i]
        _solve(c, alpha, np.intp(1), np.bool_(True), sizes)
        _potri(_L.ctypes.data, size, c.ctypes.data, size, info)

        # Border α and C⁻¹ so that each sums to zero: run 0 is then like any other.
        top = c[0]
        top[0] = 0.0
        for i in range(1, n):
            row, later, total = c[i][i + 1 :], top[i + 1 :], c[i, i]
            for j in range(len(row)):
                total += row[j]
                later[j] -= row[j]
            top[i] -= total
            top[0] -= top[i]
            alpha[0] -= alpha[i]

        variance = variances[b] if variances[b] > 0 else misfit / (n - 1)
        value = -half_log_det - ((n - 1) * math.log(variance) + misfit / variance) / 2
        out[b, d + 1] = (misfit / variance - (n - 1)) / 2
        out[b, d + 2] = -np.inf if singular else value
        start, through_unit = 0, 0.0
        for i in range(n):
            by_z[b, i] = -alpha[i] / variance
            by_noise[b, i] = -(by_z[b, i] * alpha[i] + c[i, i]) / 2
            row, later, own, pull = c[i][i + 1 :], alpha[i + 1 :], gamma[start:], by_z[b, i]
            for j in range(len(row)):  # γ gives way to the derivative by γ
                weight = unit * (row[j] + pull * later[j])
                through_unit += weight * own[j]
                own[j] = weight
            start += len(row)
        through_unit *= unit / pairs
        total = 0.0
        for p in range(pairs):
            total += (gamma[p] - through_unit) * by_shape[p]
            common[p] *= gamma[p] - through_unit
        out[b, d] = total * shapes[b]
        for i in range(d):
            square, own = view[i], work[_OWN + i * (family == SMOOTH)]
            total = 0.0
            for p in range(pairs):
                total += common[p] * own[p] * square[p]
            out[b, i] = total * thetas[b, i]


@kernel(no_cpython_wrapper=True, _nrt=False)
def _solve(factor: Floats, vectors: Floats, count: int, transpose: bool, sizes: Ints) -> None:
    """Overwrite `count` consecutive vectors v with L⁻¹v, or with L⁻ᵀv, where LLᵀ = C."""
    sizes[0], sizes[1] = len(factor), count
    n, left = sizes.ctypes.data, _L.ctypes.data
    _trsm(
        left, left, (_T if transpose else _N).ctypes.data, _N.ctypes.data, n, n + np.uintp(4),
        _ONE.ctypes.data, factor.ctypes.data, n, vectors.ctypes.data, n,
    )  # fmt: skip


@kernel(fast=True, _nrt=False)
def krige(
    x: Floats,
    runs: Floats,
    caps: Floats,
    theta: Floats,
    family: int,
    shape: float,
    factor: Floats,
    vectors: Floats,
    wanted: int,
    out: Floats,
    squares: Floats,
    work: Floats,
    sizes: Ints,
) -> None:
    """Write predictions at `x` (k, d) into the rows of `out`; `runs` is (d, n).

    Squared distances are capped at `caps`, which makes all categories equally far apart.
    `vectors` (3, n) holds α, half the noise, and γ_i0 with its noise, all in the units of γ.

    With VARIOGRAM a row gets γ to every run. Otherwise it gets −Σ α_i γ_i, which is the mean up to
    a constant; then the VARIANCE, if wanted; then the GRADIENT of each, d columns apiece.
    The last arguments come from `krige_room`.
    """
    d, n = runs.shape
    alpha, half_noise, anchored = vectors[0], vectors[1], vectors[2]
    weights = work[_BY_SHAPE]
    for first in range(0, len(x), _BLOCK):
        count = len(x) - first if first + _BLOCK > len(x) else _BLOCK
        for i in range(d):
            run, cap = runs[i], caps[i]
            for b in range(count):
                square, here = squares[i][b * n :], x[first + b, i]
                for j in range(n):
                    distance = (here - run[j]) * (here - run[j])
                    square[j] = distance if distance < cap else cap
        _variogram(squares, count * n, theta, family, shape, work)
        for b in range(count):
            gamma, c, result = work[_GAMMA][b * n :], weights[b * n :], out[first + b]
            if wanted == VARIOGRAM:
                for j in range(n):
                    result[j] = gamma[j]
                continue
            total, anchor = 0.0, gamma[0] + half_noise[0]
            for j in range(n):
                total -= alpha[j] * gamma[j]
                c[j] = anchored[j] + anchor - gamma[j] - half_noise[j]
            result[0], result[1], c[0] = total, 2 * anchor, 0.0
        if wanted & VARIANCE:
            _solve(factor, weights, count, np.bool_(False), sizes)
            for b in range(count):
                c, total = weights[b * n :], 0.0
                for j in range(n):
                    total += c[j] * c[j]
                out[first + b, 1] -= total
        if not wanted & GRADIENT:
            continue
        if wanted & VARIANCE:
            _solve(factor, weights, count, np.bool_(True), sizes)
        for b in range(count):
            c, common, total = weights[b * n :], work[_COMMON][b * n :], 0.0
            for j in range(n):
                total += c[j]
            c[0] = 1 - total  # now the kriging weights
            for i in range(d):
                own, run = work[_OWN + i * (family == SMOOTH)][b * n :], runs[i]
                here, by_mean, by_variance = x[first + b, i], 0.0, 0.0
                for j in range(n):
                    slope = common[j] * own[j] * (here - run[j])
                    by_mean -= alpha[j] * slope
                    by_variance += c[j] * slope
                out[first + b, 2 + i] = 2 * theta[i] * by_mean
                out[first + b, 2 + d + i] = 4 * theta[i] * by_variance
