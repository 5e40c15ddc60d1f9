"""CPU seconds per step (ask with its refit, and tell) on one thread, at defaults, and peak memory.

Each optimizer runs in a process of its own, warmed up on a toy problem so that imports and
compilation are not counted. It is given a Latin hypercube of runs and takes up to 10 steps.
A step is cut off at 60 CPU seconds or 8 GB. Peers named in --peers are timed in the same run
and stored; the others show their stored times, marked *. Needs Linux or macOS.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks import peers, problems
from benchmarks.comparison import print_table
from benchmarks.experts import simulated_expert
from benchmarks.peers.runs import STORE, advance, feed

CASES = (
    "branin:20", "gramacy:20", "zdt1-2:20", "bnh:20", "hartmann-6:50", "vehicle-safety:50",
    "car-side-impact:50", "dtlz2-7x4:100", "dtlz2-8x6:100", "dtlz2-8x2:500", "dtlz2-16x12:200",
    "dtlz2-16x12:500", "dtlz2-30x12:2000",
)  # fmt: skip
PEERS = ("egobox", "optuna", "optuna-disk", "ax")
VARIANTS = ("plain", "disk", "stated", "answers")
CUT_OFF_SECONDS, CUT_OFF_BYTES = 60, 8 * 2**30
PATIENCE_SECONDS = 15  # no further step is begun after this long
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA")


def prepare(name: str, variant: str, problem, runs: int, folder: str, rng):
    """Return an optimizer that holds its runs and preferences, and has fitted nothing yet."""
    options = {"path": Path(folder) / f"{runs}.trimtab"} if variant == "disk" else {}
    optimizer = peers.load(name)(problem, 0, **options)
    designs = problem.sample(runs, seed=0)
    feed(optimizer, problem, designs, rng)
    if variant == "stated":
        from trimtab import Emphasis

        optimizer.study.prefer(Emphasis("f1", scale=(problem.nadir[0] - problem.ideal[0]) / 3))
    if variant == "answers":
        expert, trials = simulated_expert(problem, "kinked", 0), optimizer.study.trials
        costs = problem.evaluate(designs)[:, : problem.m]
        for _ in range(16):
            a, b = rng.choice(runs, 2, replace=False)
            optimizer.study.compare(trials[a], trials[b], expert.choose(costs[a], costs[b]))
    return optimizer


def take_steps(name: str, variant: str, case: str, steps: int) -> None:
    """In the child process: print each step's seconds and the peak megabytes so far."""
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (CUT_OFF_BYTES, CUT_OFF_BYTES))
    problem_name, runs = case.split(":")
    problem, toy, rng = problems.get(problem_name), problems.get("bnh"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as toy_folder:
        advance(prepare(name, variant, toy, 12, toy_folder, rng), toy, 2, rng)
        optimizer = prepare(name, variant, problem, int(runs), folder, rng)
        began = time.process_time()
        for _ in range(steps):
            # The signal's default action ends the process, even inside compiled code.
            signal.setitimer(signal.ITIMER_PROF, CUT_OFF_SECONDS)
            start = time.process_time()
            advance(optimizer, problem, 1, rng)
            seconds = time.process_time() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), flush=True)
            if time.process_time() - began > PATIENCE_SECONDS:
                break


def measure(python: str, name: str, variant: str, case: str, steps: int) -> dict:
    child = subprocess.run(
        [python, "-m", __spec__.name, "--steps", str(steps), "--child", name, variant, case],
        env=os.environ | {f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS},
        capture_output=True,
        text=True,
    )
    taken = [list(map(float, line.split())) for line in child.stdout.splitlines()]
    seconds, result = [step[0] for step in taken], {}
    if child.returncode == -signal.SIGPROF:
        seconds.append(float(CUT_OFF_SECONDS))
        result["note"] = "cut off: at least this"
    elif child.returncode:
        result["note"] = (child.stderr.strip().splitlines() or ["killed"])[-1][:100]
    if seconds:
        result |= {"first s": round(seconds[0], 4), "mean s": round(float(np.mean(seconds)), 4)}
    return result | {"steps": len(taken)} | ({"MB": round(taken[-1][1])} if taken else {})


def peer_results(case: str, args) -> dict[str, dict]:
    path, results = STORE / "step-time.json", {}
    for name in PEERS:
        stored = json.loads(path.read_text()) if path.exists() else {}
        key = f"{case} {name}"
        if name in args.peers:
            peer, _, variant = name.partition("-")
            results[name] = measure(args.peer_python, peer, variant or "plain", case, args.steps)
            path.write_text(json.dumps(stored | {key: results[name]}, indent=1) + "\n")
        elif key in stored:
            results[f"{name}*"] = stored[key]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="PROBLEM:RUNS")
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=["plain"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[])
    parser.add_argument("--peer-python", default=sys.executable, help="where peers are installed")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        take_steps(*args.child, args.steps)
        return
    for case in args.cases:
        results = {
            f"trimtab {variant}": measure(sys.executable, "trimtab", variant, case, args.steps)
            for variant in args.variants
        } | peer_results(case, args)
        ours, rows = results.get("trimtab plain", {}), []
        for name, result in results.items():
            ratios = {
                f"{which} / trimtab": result[f"{which} s"] / ours[f"{which} s"]
                for which in ("first", "mean")
                if f"{which} s" in result and f"{which} s" in ours
            }
            rows.append({"optimizer": name} | result | ratios)
        problem = problems.get(case.split(":")[0])
        sizes = f"{problem.d} parameters, {problem.m} objectives, {problem.c} constraints"
        print_table(f"{case} ({sizes})", rows)


if __name__ == "__main__":
    main()
