"""Simulations needed with a simulated expert, beside BoTorch's preference loop, Optuna and egobox.

All start from the same 2d + 2 runs. trimtab and BoTorch then take three rounds of 8 questions
and 10 simulations, with one answer in ten flipped. Optuna and egobox get no answers, and are
credited with their best run. Regret is 0 at the best design and 1 at an average Pareto-optimal
one; figures are regret + 0.005. By default the k-th expert shape is paired with seed k.
"""

from functools import partial

import numpy as np

from benchmarks import comparison, peers, problems
from benchmarks.experts import SHAPES, simulated_expert
from benchmarks.peers.runs import advance, feed, obtain, run_unguided
from benchmarks.scores import Regret, geometric_mean

PROBLEMS = ("vehicle-safety", "dtlz2-6x3", "car-side-impact", "osy")
COMPARED_SHAPES = ("linear", "chebyshev", "kumaraswamy", "ideal_point")
ROUNDS, QUESTIONS, SIMULATIONS = 3, 8, 10
STEPS = ROUNDS * SIMULATIONS
FLOOR = 0.005


def start_size(problem) -> int:
    return 2 * problem.d + 2


def run_guided(name: str, problem, shape: str, seed: int) -> dict:
    optimizer, rng = peers.load(name)(problem, seed), np.random.default_rng(seed)
    expert = simulated_expert(problem, shape, seed)
    designs = list(problem.sample(start_size(problem), seed))
    feed(optimizer, problem, np.array(designs), rng)
    for _ in range(ROUNDS):
        optimizer.interview(expert, QUESTIONS)
        designs += advance(optimizer, problem, SIMULATIONS, rng)
    return {"designs": np.array(designs), "recommended": optimizer.recommend()}


def compare(problem, shape: str, seed: int, args) -> dict[str, float]:
    """Return each optimizer's regrets: of its best run so far, and of its recommendation."""
    regret = Regret(problem, simulated_expert(problem, shape, seed).utility)
    figures = {}
    for name in comparison.optimizers(args, "botorch", "optuna", "egobox"):
        if name in ("trimtab", "botorch"):
            case, make = f"{shape}/{seed}", partial(run_guided, name, problem, shape, seed)
        else:
            case, make = (
                seed,
                partial(run_unguided, name, problem, seed, STEPS, start_size(problem)),
            )
        run = obtain("guided", name, f"{problem.name}/{case}", make, args.run_peers)
        if run is None:
            continue
        regrets = regret.of(run["designs"]) + FLOOR
        for steps in (STEPS // 2, STEPS) if name == "trimtab" else (STEPS,):
            figures[f"{name} {steps}"] = regrets[: start_size(problem) + steps].min()
        if "recommended" in run:
            figures[f"{name} pick"] = regrets[run["recommended"]]
    return figures


def main() -> None:
    parser = comparison.parser(__doc__, PROBLEMS, seeds=None)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=COMPARED_SHAPES)
    args = parser.parse_args()
    cases = [
        (name, shape, seed)
        for name in args.problems
        for shape in args.shapes
        for seed in args.seeds or [list(SHAPES).index(shape)]
    ]
    results = [compare(problems.get(name), shape, seed, args) for name, shape, seed in cases]
    means = {
        column: geometric_mean([figures[column] for figures in results])
        for column in results[0]
        if all(column in figures for figures in results)
    }
    rows = [
        {"problem": name, "expert": shape, "seed": seed} | figures
        for (name, shape, seed), figures in zip(cases, results, strict=True)
    ]
    title = "Regret of the best run after 15 or 30 simulations, and of the final recommendation"
    comparison.print_table(title, [*rows, {"problem": "geometric mean"} | means])
    print()
    for theirs in means:
        ours = "trimtab pick" if theirs.endswith("pick") else f"trimtab {STEPS // 2}"
        if ours in means and not theirs.startswith("trimtab"):
            print(f"{theirs} / {ours} = {means[theirs] / means[ours]:.2f}")


if __name__ == "__main__":
    main()
