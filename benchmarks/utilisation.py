"""How busy many workers are kept by the default strategy, with simulations that only sleep.

Busy is the time that the simulator itself slept, as a share of workers times the wall time of
the whole `optimize` call: starting the processes and the ragged end count as idle.
The problem is DTLZ2 with 5 parameters and 3 objectives, in a study on disk.
"""

import argparse
import math
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import trimtab as tt


def _simulate(seconds: float, params: dict) -> dict:
    start = time.time()
    time.sleep(seconds)
    first, second, *rest = params.values()
    a, b = first * math.pi / 2, second * math.pi / 2
    radius = 1 + sum((x - 0.5) ** 2 for x in rest)
    shape = math.cos(a) * math.cos(b), math.cos(a) * math.sin(b), math.sin(a)
    return {f"f{j}": radius * each for j, each in enumerate(shape)} | {"start": start}


def _study(path: Path | None) -> tt.Study:
    parameters = {f"x{i}": tt.Float(0, 1) for i in range(5)}
    return tt.Study(parameters, {f"f{j}": "minimize" for j in range(3)}, path=path, seed=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    _study(None).optimize(partial(_simulate, 0), 16, progress=False)  # compiles, if need be
    with tempfile.TemporaryDirectory() as folder:
        study, budget = _study(Path(folder, "s.trimtab")), args.workers * args.rounds
        start, cpu, load = time.time(), time.process_time(), os.getloadavg()[0]
        study.optimize(partial(_simulate, args.seconds), budget, workers=args.workers)
        wall, cpu = time.time() - start, time.process_time() - cpu
        starts = sorted(trial.metrics["start"] - start for trial in study.trials)
    print(f"busy {budget * args.seconds / (args.workers * wall):.1%} of {wall:.1f} s")
    print(f"the loop used {cpu:.1f} CPU s")
    for first in range(0, budget, args.workers):
        print(f"round from {starts[first]:.1f} to {starts[first + args.workers - 1]:.1f} s")
    print(f"load {load:.1f} before, {os.getloadavg()[0]:.1f} after, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
