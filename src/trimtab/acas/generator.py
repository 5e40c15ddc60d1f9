"""The built-in encounter generator: straight tracks, with at most one vertical manoeuvre each."""

from typing import NamedTuple

import numpy as np

from trimtab.acas.advisories import FPM, KNOT
from trimtab.acas.tracking import CLOSEST, STEPS
from trimtab.arrays import Floats, Ints, Mask

LAYER_EDGES = np.array([1000, 3000, 10000, 18000, 29000, 50000])
LAYER_CHANCES = np.array([0.2, 0.35, 0.2, 0.15, 0.1])
HMD_EDGES, HMD_CHANCES = np.array([0, 500, 3000, 6000, 18000]), np.array([0.06, 0.39, 0.34, 0.21])
VMD_EDGES, VMD_CHANCES = np.array([0, 100, 400, 800, 2000]), np.array([0.08, 0.24, 0.65, 0.03])


class Sample(NamedTuple):
    """What a generator decides about n encounters. Aircraft 1 heads north at closest approach."""

    weight: Floats
    altitude: Floats  # of aircraft 1 at closest approach
    hmd: Floats  # horizontal miss distance
    h: Floats  # the intruder's height above aircraft 1 at closest approach
    ahead: Mask  # the intruder passes ahead of aircraft 1
    velocity: Floats  # (2, STEPS, n): the intruder's relative velocity, east and north
    rate: Floats  # (2, STEPS, n): each aircraft's intended vertical rate


def draw(count: int, rng: np.random.Generator) -> Sample:
    """Return `count` encounters, with near misses over-represented and weighted down."""
    hmd_bin, hmd_weight = pick_favouring_first(np.tile(HMD_CHANCES, (count, 1)), rng)
    vmd_bin, vmd_weight = pick_favouring_first(np.tile(VMD_CHANCES, (count, 1)), rng)
    speed = rng.uniform(120, 300, (2, count)) * KNOT
    heading = np.radians(rng.uniform(15, 345, count))
    velocity = np.array([speed[1] * np.sin(heading), speed[1] * np.cos(heading) - speed[0]])

    climb = either_sign(rng.uniform(500, 3000, (2, count)) * FPM, rng)
    level = rng.random((2, count)) < 0.6
    change = np.where(rng.random((2, count)) < 0.3, rng.integers(25, CLOSEST, (2, count)), STEPS)
    changed = np.arange(STEPS)[:, None] >= change[:, None]
    return Sample(
        weight=hmd_weight * vmd_weight,
        altitude=within_layers(rng.choice(len(LAYER_CHANCES), count, p=LAYER_CHANCES), rng),
        hmd=rng.uniform(HMD_EDGES[hmd_bin], HMD_EDGES[hmd_bin + 1]),
        h=either_sign(rng.uniform(VMD_EDGES[vmd_bin], VMD_EDGES[vmd_bin + 1]), rng),
        ahead=rng.random(count) < 0.5,
        velocity=np.repeat(velocity.astype(np.float32)[:, None], STEPS, axis=1),
        rate=climb.astype(np.float32)[:, None] * (level[:, None] == changed),
    )


def within_layers(layers: Ints, rng: np.random.Generator) -> Floats:
    """Draw an altitude in each of the given layers."""
    return rng.uniform(LAYER_EDGES[layers], LAYER_EDGES[layers + 1])


def either_sign(sizes: Floats, rng: np.random.Generator) -> Floats:
    """Give each size a random sign."""
    return sizes * rng.choice([-1, 1], sizes.shape)


def pick(cumulative: Floats, rng: np.random.Generator) -> Ints:
    """Draw one bin from each row of cumulative probabilities."""
    return (cumulative[:, :-1] <= rng.random((len(cumulative), 1))).sum(axis=1)


def pick_favouring_first(chances: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw bin 0 half the time and follow `chances` otherwise; return bins and their weights."""
    bins = pick((1 + chances.cumsum(axis=1)) / 2, rng)
    return bins, np.where(bins == 0, 2 * chances[:, 0] / (1 + chances[:, 0]), 2.0)
