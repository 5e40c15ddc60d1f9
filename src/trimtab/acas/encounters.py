"""Sets of encounters: both aircraft's intended paths, and all the noise that they will meet.

Arrays are indexed [aircraft, step, encounter]. Encounters come in blocks that each have their own
random stream, so results do not depend on how many threads share them.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self, TypeVar

import numba
import numpy as np

from trimtab.acas import generator, tracking
from trimtab.acas.advisories import ACCELERATION, CLEAR, KNOT
from trimtab.acas.generator import Sample
from trimtab.acas.lincoln import LincolnModel
from trimtab.acas.tracking import CLOSEST, STEPS
from trimtab.arrays import Floats
from trimtab.problem.checks import whole

T = TypeVar("T")

ENCOUNTERS = 20_000
FEWEST, MOST = 100, 10_000_000
BLOCK = 2500
KEPT = 50_000  # a larger set is drawn again at each use: an encounter takes 5 kB
COLLISION_DISTANCE = 500.0


@dataclass(frozen=True)
class Block:
    """Encounters in order of horizontal miss distance, which is the last axis of every field."""

    weight: Floats
    hmd: Floats
    vmd: Floats
    altitude: Floats
    rate: Floats
    noise: Floats  # in each aircraft's reading of the other's altitude
    threat: Floats  # [aircraft, step, field of Threat, encounter]

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, part: slice) -> "Block":
        return Block(*(getattr(self, field.name)[..., part] for field in fields(self)))

    def close(self) -> "Block":
        """Return the leading encounters, those that pass close enough to collide."""
        return self[: np.searchsorted(self.hmd, COLLISION_DISTANCE)]


class Encounters:
    """A reproducible set of encounters, from the built-in generator or a Lincoln Laboratory file.

    Every logic flown through one set meets the same traffic and the same noise. `threads`
    defaults to every core.
    """

    def __init__(
        self,
        count: int = ENCOUNTERS,
        *,
        model: str | Path | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.count = whole(count, "The number of encounters", FEWEST, MOST)
        self.seed = whole(seed, "The seed", 0)
        cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self.threads = whole(cores if threads is None else threads, "threads", 1, 4096)
        self._draw = generator.draw if model is None else LincolnModel.read(model).draw
        self._kept: dict[int, Block] = {}

    def fresh(self) -> Self:
        """Return as many encounters from the same model, drawn with the next seed."""
        other = copy(self)
        other.seed, other._kept = self.seed + 1, {}
        return other

    def block(self, index: int) -> Block:
        """Return one block."""
        if index in self._kept:
            return self._kept[index]
        rng = np.random.default_rng([self.seed, index])
        block = assemble(self._draw(min(BLOCK, self.count - index * BLOCK), rng), rng)
        if self.count <= KEPT:
            self._kept[index] = block
        return block

    def one(self, index: int) -> Block:
        """Return a block that holds a single encounter."""
        block, place = divmod(whole(index, "An encounter's number", 0, self.count - 1), BLOCK)
        return self.block(block)[place : place + 1]

    def map(self, work: Callable[[Block], T]) -> list[T]:
        """Return `work(block)` for each block, in order."""
        blocks = range(-(-self.count // BLOCK))
        return in_threads(lambda index: work(self.block(index)), blocks, self.threads)


def in_threads(work: Callable[[int], T], items: range, threads: int) -> list[T]:
    """Return `work(item)` for each item, in order. The kernels release the interpreter's lock."""
    if min(threads, len(items)) == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def assemble(sample: Sample, rng: np.random.Generator | None) -> Block:
    """Turn manoeuvres into paths that meet as the sample says. `rng` draws the sensors' noise."""
    order = np.argsort(sample.hmd, kind="stable")
    sample = Sample(*(np.take(field, order, axis=-1) for field in sample))
    count = len(order)

    rate = sample.rate.astype(np.float32)
    for step in range(1, STEPS):
        before, limit = rate[:, step - 1], float(ACCELERATION[CLEAR])
        np.clip(rate[:, step], before - limit, before + limit, out=rate[:, step])
    at_closest = np.array([sample.altitude, sample.altitude + sample.h], np.float32)
    altitude = _integral(rate) + at_closest[:, None]

    # The offset is square to the relative velocity, so that step CLOSEST is the closest.
    east, north = sample.velocity[:, CLOSEST]
    bearing = np.arctan2(east, -north)
    side = np.where((np.sin(bearing) > 0) == sample.ahead, 1, -1)
    offset = side * sample.hmd * np.array([np.cos(bearing), np.sin(bearing)])
    relative = _integral(sample.velocity.astype(np.float32)) + offset.astype(np.float32)[:, None]

    def noise(deviation: float) -> Floats:
        if rng is None:
            return np.zeros((2, STEPS, count), np.float32)
        return deviation * rng.standard_normal((2, STEPS, count), np.float32)

    # Threats are the same for a position and its opposite, so both aircraft can watch `relative`.
    threat = np.array([tracking.watch(relative, noise(tracking.POSITION_NOISE)) for _ in range(2)])
    errors = noise(tracking.ALTITUDE_NOISE)
    return Block(sample.weight, sample.hmd, np.abs(sample.h), altitude, rate, errors, threat)


def head_on(heights: Floats) -> Block:
    """Return level aircraft that meet head-on at 250 knots and 15,000 ft, with no sensor noise."""
    ones, level = np.ones(len(heights)), np.zeros((2, STEPS, len(heights)))
    velocity = level + np.array([0, -2 * 250 * KNOT])[:, None, None]
    return assemble(Sample(ones, 15_000 * ones, 0 * ones, heights, ones > 0, velocity, level), None)


def _integral(rate: Floats) -> Floats:
    """Integrate (2, STEPS, n) over the steps by trapezoids, from zero at closest approach."""
    total = np.zeros_like(rate)
    for step in range(1, STEPS):
        total[:, step] = total[:, step - 1] + (rate[:, step - 1] + rate[:, step]) / 2
    return total - total[:, CLOSEST, None]
