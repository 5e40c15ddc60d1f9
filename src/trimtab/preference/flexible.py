"""The default utility, which needs no set-up.

With z a cost scaled to the frame, t = z − knee and R = √(t² + width²), its shortfall is

    s = slope · z + bend · (t + R) / 2 + step · t / R − base,

a line that changes slope at a rounded knee, and may step up there. The utility is

    U = −(1 − blend) Σ s − blend · √m · max s.

Only the order of designs can be learned, and products and p-norms order designs as sums of bent
shortfalls do. So the prior mixes linear, bent, stepped, worst-case and peaked shapes, and the
answers weigh them by their evidence.

A metric that spans decades also has a twin on a log scale, and each particle uses one of the two.
"""

import math

import numpy as np

from trimtab.arrays import Floats, Mask
from trimtab.jit import kernel
from trimtab.preference.family import Frame

# theta is (7, m, P); the blend is the same for every objective.
SLOPE, BEND, STEP, KNEE, WIDTH2, BASE, BLEND = range(7)
# The latents: rows of one for each objective, then those that set a trend for all objectives.
_WEIGHT, _RATIO, _KNEE, _WIDTH, _KIND, _ANCHOR = range(6)
_SPREAD, _CURVED, _RATIOS, _KNEES, _WIDTHS, _WORST, _STEPS, _KINDS, _SLACK, _LOGS = range(10)
_OWN, _COMMON = 6, 10


class Flexible:
    """`knees` (m,) are costs at which a stated preference suggests that slopes change."""

    tie_band: float | None = None
    smoothing = 0.05

    def __init__(self, frame: Frame, knees: Floats | None = None) -> None:
        self.frame = frame
        self.shared = m = len(frame.low)
        self.size = _OWN * m + _COMMON
        self._zero = (frame.zero - frame.low) / frame.span
        self._knees = np.full(m, 0.5) if knees is None else (knees - frame.low) / frame.span
        self._looseness = 1.0 if knees is None else 0.6
        self._twins = np.flatnonzero(~np.isnan(frame.fine))
        self._fine = frame.fine[self._twins, None]
        ends = np.array([frame.low, frame.low + frame.span])[:, self._twins, None]
        # Predictions may overshoot zero.
        ends = np.where(np.sign(ends) == np.sign(ends.sum(axis=0)), ends, 0.0)
        self._log_low, high = np.arcsinh(ends / self._fine)
        self._log_span = np.maximum(high - self._log_low, 1e-9)

    def decode(self, latent: Floats) -> Floats:
        m, latent = self.shared, np.ascontiguousarray(latent)
        theta = np.empty((7, m + len(self._twins), len(latent)))
        _decode(latent, np.array(self.frame.free), self._zero, self._knees, self._looseness, theta)
        for twin, j in enumerate(self._twins, m):
            logged = 0.8 * latent[:, _OWN * m + _LOGS] + 0.6 * latent[:, _ANCHOR * m + j] > 0.25
            theta[:, twin] = theta[:, j]
            for row in SLOPE, BEND, STEP, BASE:
                theta[row, twin] *= logged
                theta[row, j] *= ~logged
        return theta

    def evaluate(self, theta: Floats, y: Floats, slopes: bool = False) -> tuple[Floats, Floats]:
        utility = np.empty((len(y), theta.shape[2]))
        gradient = np.empty((len(y) * slopes, *theta.shape[1:]))
        _evaluate(theta, self._scaled(y), utility, gradient)
        y, m = y[: len(gradient)], self.shared
        by_cost = gradient[:, :m] / self.frame.span[:, None]
        if len(self._twins):
            stretch = np.hypot(y[:, self._twins], self._fine) * self._log_span
            by_cost[:, self._twins] += gradient[:, m:] / stretch
        return utility, self.frame.unfold(by_cost, y)

    def contrast(self, theta: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        lead, pull = np.empty((2, len(a), theta.shape[2]))
        _contrast(theta, self._scaled(a[:, :, None]), self._scaled(b[:, :, None]), lead, pull)
        return lead, pull

    def parameters(self, theta: Floats) -> Floats:
        """Return each objective's share of the utility over its range."""
        grid = np.linspace(0, 1, 9)[:, None, None]
        t = grid - theta[KNEE]
        root = np.sqrt(t * t + theta[WIDTH2])
        shortfall = theta[SLOPE] * grid + theta[BEND] * (t + root) / 2 + theta[STEP] * t / root
        swing = np.ptp(shortfall, axis=0)
        swing[self._twins] += swing[self.shared :]
        return swing[: self.shared] / swing[: self.shared].sum(axis=0)

    def _scaled(self, y: Floats) -> Floats:
        costs = self.frame.costs(y)
        z = (costs - self.frame.low[:, None]) / self.frame.span[:, None]
        if len(self._twins):
            logs = np.arcsinh(costs[:, self._twins] / self._fine)
            z = np.concatenate([z, (logs - self._log_low) / self._log_span], axis=1)
        return np.ascontiguousarray(z)


@kernel(fast=True)
def _decode(
    latent: Floats, free: Mask, zero: Floats, knees: Floats, looseness: float, theta: Floats
) -> None:
    m = len(free)
    weights, totals = np.empty((m, len(latent))), np.zeros(len(latent))
    for p in range(len(latent)):
        spread = 0.65 * math.exp(0.45 * latent[p, _OWN * m + _SPREAD])
        for j in range(m):
            weight = math.exp(spread * latent[p, _WEIGHT * m + j])
            weights[j, p], totals[p] = weight, totals[p] + weight
    for j in range(m):  # outermost, so that theta is written along its rows
        for p in range(len(latent)):
            own, common = latent[p], latent[p, _OWN * m :]
            curved = min(max(common[_CURVED] + 1.1, 0.0), 1.0)
            blend = min(max(1.1 * (common[_WORST] - 0.3), 0.0), 0.96)
            stepped = min(max(1.5 * (common[_STEPS] - 1.0), 0.0), 0.95)
            weight, scatter = weights[j, p] / totals[p], own[_RATIO * m + j]
            ratio = curved * (1.6 + 1.3 * common[_RATIOS] + 0.8 * scatter)
            knee = knees[j] + looseness * (0.13 * common[_KNEES] + 0.24 * own[_KNEE * m + j])
            width = -2.1 + common[_WIDTHS] + 0.5 * own[_WIDTH * m + j]
            kind = 0.9 * common[_KINDS] + 0.44 * own[_KIND * m + j]
            floor_at, step, flip = 0.0, 0.0, False
            if free[j] and kind > -0.4:  # a sweet spot
                knee = floor_at = 0.5 + 0.28 * own[_KNEE * m + j]
                width = math.exp(width - 0.5)
                tilt = math.exp(0.3 * curved * scatter)
                left, right = -weight * (1.5 + 2 * width) * tilt, weight * (1.5 + 2 * width) / tilt
            elif not free[j] and zero[j] == zero[j] and kind > 0.1:
                # A metric that changes sign is often a margin, which matters only once it is spent.
                width = math.exp(width - 2.6)
                knee = floor_at = zero[j] + 0.01 * own[_KNEE * m + j]
                left = weight * math.exp(-2.8 + 1.2 * common[_SLACK] + 0.5 * scatter)
                right = weight * math.exp(1.4 + 0.9 * common[_RATIOS])
            else:
                width = math.exp(width)
                flip = free[j] and own[_ANCHOR * m + j] > 0
                near, far = math.sqrt(knee**2 + width**2), math.sqrt((1 - knee) ** 2 + width**2)
                beyond = (1 + far - near) / 2  # how much of the range lies past the knee
                steeper = math.exp(ratio)
                left = (1 - stepped) * weight / (1 - beyond + steeper * beyond)
                right = left * steeper
                step = stepped * weight / max((1 - knee) / far + knee / near, 0.5)
            if flip:
                left, right, step, knee, floor_at = -right, -left, -step, 1 - knee, 1.0
            t = floor_at - knee
            root = math.sqrt(t * t + width * width)
            base = left * floor_at + (right - left) * (t + root) / 2 + step * t / root
            theta[SLOPE, j, p], theta[BEND, j, p], theta[STEP, j, p] = left, right - left, step
            theta[KNEE, j, p], theta[WIDTH2, j, p], theta[BLEND, j, p] = knee, width * width, blend
            theta[BASE, j, p] = base + (0.0 if free[j] else 0.08 * weight * own[_ANCHOR * m + j])


@kernel(fast=True, inline="always")
def _shortfalls(theta: Floats, j: int, z: Floats, out: Floats, rise: Floats) -> None:
    """Fill in objective j's shortfall for every particle, and its slope if `rise` has room."""
    slope, bend, step = theta[SLOPE, j], theta[BEND, j], theta[STEP, j]
    knee, width2, base = theta[KNEE, j], theta[WIDTH2, j], theta[BASE, j]
    for p in range(len(out)):
        out[p] = z[p] if len(z) > 1 else z[0]
    for p in range(len(rise)):
        t = out[p] - knee[p]
        inverse = 1 / math.sqrt(t * t + width2[p])
        rise[p] = slope[p] + bend[p] * (1 + t * inverse) / 2 + step[p] * width2[p] * inverse**3
    for p in range(len(out)):
        t = out[p] - knee[p]
        root = math.sqrt(t * t + width2[p])
        out[p] = slope[p] * out[p] + bend[p] * (t + root) / 2 + step[p] * t / root - base[p]


@kernel(fast=True, inline="always")
def _utility(theta: Floats, z: Floats, parts: Floats, rises: Floats, out: Floats) -> None:
    """Fill in one design's utilities (P,), shortfalls (m, P) and slopes (m, P or 0)."""
    m, blend = len(z), theta[BLEND, 0]
    worst = np.empty(len(out))
    for p in range(len(out)):
        out[p], worst[p] = 0.0, -1e300
    for j in range(m):
        part = parts[j]
        _shortfalls(theta, j, z[j], part, rises[j])
        for p in range(len(out)):
            out[p] += part[p]
            worst[p] = part[p] if part[p] > worst[p] else worst[p]
    reach = math.sqrt(m)
    for p in range(len(out)):
        out[p] = -(1 - blend[p]) * out[p] - blend[p] * reach * worst[p]
    for j in range(m):
        for p in range(rises.shape[1]):
            rises[j, p] *= blend[p] - 1 - blend[p] * reach * (parts[j, p] == worst[p])


@kernel(fast=True)
def _evaluate(theta: Floats, z: Floats, utility: Floats, gradient: Floats) -> None:
    parts, unused = np.empty(theta.shape[1:]), np.empty((theta.shape[1], 0))
    for i in range(len(z)):
        _utility(theta, z[i], parts, gradient[i] if len(gradient) else unused, utility[i])


@kernel(fast=True)
def _contrast(theta: Floats, a: Floats, b: Floats, lead: Floats, pull: Floats) -> None:
    m, count = theta.shape[1:]
    first, second, unused = np.empty((m, count)), np.empty((m, count)), np.empty((m, 0))
    for i in range(len(a)):
        ahead, size = lead[i], pull[i]
        _utility(theta, a[i], first, unused, ahead)
        _utility(theta, b[i], second, unused, size)
        for p in range(count):
            ahead[p] -= size[p]
            size[p] = 0.0
        for j in range(m):
            for p in range(count):
                size[p] += (first[j, p] - second[j, p]) ** 2
        for p in range(count):
            size[p] = math.sqrt(size[p])
