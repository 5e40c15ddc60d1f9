"""NSGA-II beside pymoo's, at 20,000 evaluations of a vectorised function. Needs pymoo.

Both use a population of 100 and their own defaults. The hypervolume is that of the last
population, scaled to the true front's corners, with the reference point at 1.1. Time is CPU
time from defining the problem to holding the front, after one warm-up run each.
With --million, one study of a million runs is timed instead.
"""

import resource
import tempfile
import time
from pathlib import Path

import moocore
import numpy as np

import trimtab as tt
from benchmarks import problems
from benchmarks.comparison import parser, print_table
from benchmarks.problems import Problem
from trimtab.strategies.nsga2 import Evolution

BUDGET, POPULATION = 20_000, 100


def _multimodal(x):
    shifted = np.array(x) - 0.5
    return 100 * np.sum(1 + shifted**2 - np.cos(20 * np.pi * shifted), axis=0)


def _dtlz1(a, b, *others):
    size = (1 + _multimodal(others)) / 2
    return size * a * b, size * a * (1 - b), size * (1 - a)


def _zdt4(first, *others):
    x = np.array(others)
    distance = 1 + np.sum(10 + x**2 - 10 * np.cos(4 * np.pi * x), axis=0)
    return first, distance - np.sqrt(first * distance)


# Problems with many local fronts, which only this benchmark has the budget for.
RUGGED = {
    "zdt4": Problem("zdt4", _zdt4, [(0, 1)] + [(-5, 5)] * 9, 2, ideal=(0, 0), nadir=(1, 1)),
    "dtlz1": Problem("dtlz1", _dtlz1, [(0, 1)] * 7, 3, ideal=(0,) * 3, nadir=(0.5,) * 3),
}
NAMES = ["zdt1-30", "zdt2-30", "zdt3-30", *RUGGED, "dtlz2-12x3", "bnh", "tnk", "osy"]


def run_trimtab(problem, seed, budget, path=None):
    def simulate(params):
        return dict(zip(problem.outcome_names, problem.formula(*params.values()), strict=True))

    study = tt.Study(
        problem.describe(tt.Float, tt.Int, tt.Choice),
        dict.fromkeys(problem.outcome_names[: problem.m], "minimize"),
        [f"{name} <= 0" for name in problem.outcome_names[problem.m :]],
        strategy=tt.NSGA2(POPULATION),
        seed=seed,
        path=path,
    )
    study.optimize(simulate, budget, vectorized=True, progress=False)
    study.pareto()
    return study


def run_pymoo(problem, seed, budget):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem as PymooProblem
    from pymoo.optimize import minimize

    class Wrapped(PymooProblem):
        def _evaluate(self, x, out):
            outcomes = problem.evaluate(x)
            out["F"], out["G"] = outcomes[:, : problem.m], outcomes[:, problem.m :]

    wrapped = Wrapped(problem.d, problem.m, problem.c, xl=problem.low, xu=problem.high)
    return minimize(wrapped, NSGA2(POPULATION), ("n_eval", budget), seed=seed).F


def last_population(study):
    history = study.ledger.history()
    members = Evolution(POPULATION).members(history)
    return history.outcomes[members[history.feasible[members]]]


def timed(work, *args):
    start = time.process_time()
    return work(*args), time.process_time() - start


def compare(problem, seeds, folder):
    measured = []
    for seed in seeds:
        theirs, their_time = timed(run_pymoo, problem, seed, BUDGET)
        study, memory_time = timed(run_trimtab, problem, seed, BUDGET)
        path = folder / f"{problem.name}-{seed}.trimtab"
        _, file_time = timed(run_trimtab, problem, seed, BUDGET, path)
        fronts = last_population(study), theirs
        volumes = [moocore.hypervolume(problem.scale(front), ref=1.1) for front in fronts]
        measured.append([*volumes, their_time, their_time / memory_time, their_time / file_time])
    ours, theirs, seconds, in_memory, on_file = np.median(measured, axis=0).tolist()
    return {
        "problem": problem.name,
        "hypervolume": f"{ours:.4f}",
        "pymoo's": f"{theirs:.4f}",
        "pymoo, s": seconds,
        "times faster": in_memory,
        "with a study file": on_file,
    }


def million(folder):
    path, problem = folder / "million.trimtab", problems.get("zdt1-10")
    study, running = timed(run_trimtab, problem, 0, 999_900, path)
    study.close()
    del study
    study, opening = timed(tt.Study.open, path)
    row = {"optimize, s": running, "open, s": opening, "first ask, s": timed(study.ask)[1]}
    front, seconds = timed(study.pareto)
    row |= {"pareto, s": seconds, "front": len(front), "best, s": timed(study.best)[1]}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return row | {"file, MB": path.stat().st_size // 10**6, "peak memory, MB": peak}


def main():
    options = parser(__doc__, NAMES, seeds=3, peers=False)
    options.add_argument("--million", action="store_true")
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.million:
            print_table("A million runs of ZDT1 with 10 parameters", [million(Path(folder))])
            return
        chosen = [RUGGED.get(name) or problems.get(name) for name in args.problems]
        run_pymoo(chosen[0], 0, 300), run_trimtab(chosen[0], 0, 300)
        rows = [compare(problem, args.seeds, Path(folder)) for problem in chosen]
        print_table(f"Medians of {len(args.seeds)} seeds", rows)


if __name__ == "__main__":
    main()
