"""Speed and memory of the collision-avoidance testbed: python -m benchmarks.acas [--million]"""

import json
import resource
import sys
import time
from pathlib import Path

from trimtab import acas
from trimtab.acas import tuning

RESULTS = Path(__file__).parent / "results" / "acas.json"
RULE = acas.AlertRule(0.002, 0.001, 0.001, "or")


def timed(work, repeats=1):
    """Return the CPU time summed over all threads, and the time on the clock, per call."""
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(repeats):
        work()
    seconds = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
    return {name: float(f"{value / repeats:.3g}") for name, value in seconds.items()}


def speed():
    acas.evaluate(acas.Policy(), few := acas.Encounters(100))  # loads the compiled kernels
    acas.Archive(acas.Policy(), few).replay(RULE)
    encounters, policy = acas.Encounters(100_000), acas.Policy()
    archive = acas.Archive(policy, encounters)
    diff = tuning.largest_diff(policy, "or")
    return {
        "solve": timed(acas.Policy, 5),
        "solve, draw and fly 100,000": timed(lambda: acas.evaluate(acas.Policy(), encounters)),
        "replay 100,000": timed(lambda: archive.replay(RULE), 50),
        "NSGA-II, 100 x 50": timed(lambda: tuning.search_front(archive, "or", diff)),
    }


def million():
    encounters, policy, results = acas.Encounters(1_000_000), acas.Policy(), {}
    for name, work in {
        "fly 1,000,000": lambda: acas.evaluate(policy, encounters),
        "archive and replay 1,000,000": lambda: acas.Archive(policy, encounters).replay(RULE),
    }.items():
        results[name] = timed(work)
        results[name]["peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return results


if __name__ == "__main__":
    results = million() if "--million" in sys.argv else speed()
    print(json.dumps(results, indent=2))
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    RESULTS.write_text(json.dumps(stored | results, indent=2) + "\n")
