"""CPU seconds of the steps after importing 100,000 runs, and the process's peak memory (Linux)."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import comparison, peers, problems
from benchmarks.peers.runs import advance

PROBLEMS = ("noisy-branin-currin", "dtlz2-8x3", "car-side-impact")
RUNS = 100_000


def row_of(name: str, folder: Path) -> dict:
    problem, rng = problems.get(name), np.random.default_rng(0)
    designs, path = problem.sample(RUNS, seed=0), folder / "runs.csv"
    header = ",".join(problem.parameter_names + problem.outcome_names)
    table = np.hstack([designs, problem.observe(designs, rng)])
    np.savetxt(path, table, fmt="%.10g", delimiter=",", header=header, comments="")
    optimizer = peers.load("trimtab")(problem, 0)
    optimizer.study.import_runs(path)
    row = {"problem": name, "metrics": len(problem.outcome_names)}
    for step in ("first step s", "second step s"):
        start = time.process_time()
        advance(optimizer, problem, 1, rng)
        row[step] = time.process_time() - start
    return row | {"peak MB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def main() -> None:
    args = comparison.parser(__doc__, PROBLEMS, seeds=None, peers=False).parse_args()
    toy = problems.get("bnh")  # loads the compiled code, which is not to be timed
    advance(peers.load("trimtab")(toy, 0), toy, 8, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        rows = [row_of(name, Path(folder)) for name in args.problems]
    comparison.print_table(f"After {RUNS:,} imported runs", rows)


if __name__ == "__main__":
    main()
