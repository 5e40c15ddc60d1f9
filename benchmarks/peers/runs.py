"""Running an optimizer, and keeping peers' runs so that each is made only once.

A run is a dict: its designs in order, its CPU seconds, and for a guided run the row it
recommended. Outcomes and scores are recomputed from the designs.
"""

import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.problems import Problem

STORE = Path(__file__).parents[1] / "results" / "peers"


def advance(optimizer, problem: Problem, steps: int, rng: np.random.Generator) -> list:
    """Ask, simulate and tell `steps` times, and return the designs."""
    designs = []
    for _ in range(steps):
        designs.append(optimizer.ask())
        optimizer.tell(problem.observe(designs[-1], rng)[0])
    return designs


def feed(optimizer, problem: Problem, designs: np.ndarray, rng: np.random.Generator) -> None:
    """Give the optimizer runs that it did not choose."""
    for design, outcomes in zip(designs, problem.observe(designs, rng), strict=True):
        optimizer.add(design, outcomes)


def run_unguided(name: str, problem: Problem, seed: int, steps: int, given: int = 0) -> dict:
    """Run an optimizer for `steps` designs, after `given` ones from a Latin hypercube."""
    optimizer, rng = peers.load(name)(problem, seed), np.random.default_rng(seed)
    start = problem.sample(given, seed)
    feed(optimizer, problem, start, rng)
    return {"designs": np.array([*start, *advance(optimizer, problem, steps, rng)])}


def obtain(suite: str, name: str, case: str, make: Callable[[], dict], run_peers: bool):
    """Return a run: trimtab's afresh, a peer's from the store.

    A peer's missing run is made and stored if `run_peers`, and is None otherwise.
    """
    if name == "trimtab":
        return timed(make)
    path = STORE / f"{suite}-{name}.jsonl"
    for run in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        if run["case"] == case:
            return run | {"designs": np.array(run["designs"], dtype=float)}
    if not run_peers:
        return None
    with warnings.catch_warnings(action="ignore"):
        store(path, {"case": case, "version": peers.version(name)} | timed(make))
    return obtain(suite, name, case, make, run_peers=False)


def store(path: Path, run: dict) -> None:
    designs = [[float(f"{value:.8g}") for value in design] for design in run["designs"]]
    with path.open("a") as file:
        print(json.dumps(run | {"designs": designs}, separators=(",", ":")), file=file)


def timed(make: Callable[[], dict]) -> dict:
    """Make a run on one thread, and add its CPU seconds."""
    start = time.process_time()
    with threadpool_limits(1):
        run = make()
    return {"seconds": round(time.process_time() - start, 1)} | run
