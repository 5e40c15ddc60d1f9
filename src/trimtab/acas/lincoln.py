"""Sampling from MIT Lincoln Laboratory's correlated encounter models.

A model is two Bayesian networks over binned variables: one for the start of an encounter, one
for each second's change in vertical rate and turn rate.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from trimtab.acas.advisories import FPM, KNOT, NMI
from trimtab.acas.generator import Sample, either_sign, pick, pick_favouring_first, within_layers
from trimtab.acas.modelfile import ModelFile, Network
from trimtab.acas.tracking import CLOSEST, STEPS
from trimtab.arrays import Floats, Ints

START = CLOSEST - 40  # the step at which the model's time begins

_SPEEDS, _ACCELERATIONS = ("v_1", "v_2"), (r"\dot v_1", r"\dot v_2")
_CLIMBS, _TURNS = (r"\dot h_1", r"\dot h_2"), (r"\dot \psi_1", r"\dot \psi_2")
_MISSES = ("hmd", "vmd")
_MEASURED = (r"\beta", *_SPEEDS, *_ACCELERATIONS, *_CLIMBS, *_TURNS, *_MISSES)
_MOST_BINS = {"L": 5, r"\chi": 2}


@dataclass(frozen=True)
class LincolnModel:
    """The content of a model file. `edges` and `resample` are keyed by the variables' names."""

    initial: Network
    transition: Network
    edges: dict[str, Floats]
    resample: dict[str, float]

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a file such as cor_v1.txt. An error names the section that is wrong."""
        file = ModelFile(path)
        initial = file.network("initial")
        for name in (*_MOST_BINS, *_MEASURED):
            if name not in initial.labels:
                raise file.error(
                    "labels_initial",
                    f'it lacks the variable "{name}", which a correlated model of two aircraft has',
                )
        for name, most in _MOST_BINS.items():
            if initial.sizes[initial.labels.index(name)] > most:
                raise file.error("r_initial", f'"{name}" may have at most {most} bins')
        transition = file.network("transition", initial)
        changing = transition.labels[len(initial.labels) :]
        if sorted(changing) != sorted(f"{name}(t+1)" for name in _CLIMBS + _TURNS):
            raise file.error(
                "labels_transition",
                "it must end with the (t+1) variables of both vertical rates and both turn rates",
            )
        for label, size in zip(changing, transition.sizes[len(initial.labels) :], strict=True):
            if size != initial.sizes[initial.labels.index(label.removesuffix("(t+1)"))]:
                raise file.error("r_transition", f'"{label}" has {size} bins, unlike at time t')
        edges = file.boundaries(initial)
        for name in _MEASURED:
            if name not in edges:
                raise file.error("boundaries", f'"{name}" needs bin edges, not *')
        return cls(initial, transition, edges, file.resample_rates(initial))

    def draw(self, count: int, rng: np.random.Generator) -> Sample:
        """Return `count` encounters, with near misses over-represented and weighted down."""
        bins, weight = self.draw_bins(count, rng)
        named = dict(zip(self.initial.labels, bins, strict=True))
        start = {name: self._values(name, named[name], rng) for name in _MEASURED}
        series = self._series(bins, start, rng)

        elapsed = np.maximum(np.arange(STEPS) - START, 0)[:, None]
        speed = KNOT * np.array(
            [
                np.clip(start[speed] + elapsed * start[acceleration], 50, 600)
                for speed, acceleration in zip(_SPEEDS, _ACCELERATIONS, strict=True)
            ],
            np.float32,
        )
        turn = np.array([series[name] for name in _TURNS])
        turn[:, :START] = 0
        heading = turn.cumsum(axis=1) - turn
        heading -= heading[:, CLOSEST, None]
        heading[1] += start[r"\beta"]
        velocity = speed * np.array([np.sin(np.radians(heading)), np.cos(np.radians(heading))])
        return Sample(
            weight=weight,
            altitude=within_layers(named["L"], rng),
            hmd=start["hmd"] * NMI,
            h=either_sign(start["vmd"], rng),
            ahead=named[r"\chi"] == 0,
            velocity=velocity[:, 1] - velocity[:, 0],
            rate=np.array([series[name] for name in _CLIMBS]) * FPM,
        )

    def draw_bins(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Return the initial variables' bins, (variables, count), and the importance weights."""
        network = self.initial
        bins, weight = np.zeros((len(network.labels), count), int), np.ones(count)
        for j in network.order:
            counts = network.counts[j][network.rows(j, bins)]
            counts[~counts.any(axis=1)] = 1  # never observed: every bin is as likely
            chances = counts / counts.sum(axis=1, keepdims=True)
            if network.labels[j] in _MISSES:
                bins[j], factor = pick_favouring_first(chances, rng)
                weight *= factor
            else:
                bins[j] = pick(chances.cumsum(axis=1), rng)
        return bins, weight

    def _series(
        self, initial_bins: Ints, start: dict[str, Floats], rng: np.random.Generator
    ) -> dict[str, Floats]:
        """Return each changing variable's value at every step, (STEPS, count)."""
        network, count = self.transition, initial_bins.shape[1]
        bins = np.vstack([initial_bins, np.zeros((len(network.order), count), int)])
        names = {j: network.labels[j].removesuffix("(t+1)") for j in network.order}
        now = {j: self.initial.labels.index(name) for j, name in names.items()}
        series = {
            name: np.tile(start[name].astype(np.float32), (STEPS, 1)) for name in names.values()
        }
        totals = {j: network.counts[j].cumsum(axis=1) for j in network.order}
        for step in range(START + 1, STEPS):
            for j, name in names.items():
                cumulative = totals[j].take(network.rows(j, bins), axis=0)
                seen = cumulative[:, -1:]
                drawn = pick(cumulative / np.where(seen > 0, seen, 1), rng)
                bins[j] = np.where(seen[:, 0] > 0, drawn, bins[now[j]])
                fresh = (bins[j] != bins[now[j]]) | (rng.random(count) < self.resample[name])
                series[name][step] = series[name][step - 1]
                series[name][step, fresh] = self._values(name, bins[j, fresh], rng)
            bins[list(now.values())] = bins[list(now)]
        return series

    def _values(self, name: str, bins: Ints, rng: np.random.Generator) -> Floats:
        """Draw uniformly within each bin. One that straddles zero means steady flight."""
        low, high = self.edges[name][bins], self.edges[name][bins + 1]
        return np.where((low < 0) & (high > 0), 0.0, low + (high - low) * rng.random(len(bins)))
