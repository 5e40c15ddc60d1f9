"""A crash region over 30% of the space, next to the optimum: 40 runs beside Optuna and Ax.

Optuna is told that the trial failed. Ax is told to abandon it, which stops it suggesting that
design again. Failed runs are means over seeds; regrets are geometric means of regret + 0.001.
"""

import numpy as np

from benchmarks import comparison, problems
from benchmarks.scores import geometric_mean
from benchmarks.unguided import score

PROBLEMS = ("crashing-tilted-branin", "crashing-hartmann-3", "crashing-hartmann-4")
BUDGET = 40


def main() -> None:
    args = comparison.parser(__doc__, PROBLEMS, seeds=5).parse_args()
    failures, regrets = [], []
    for name in args.problems:
        problem = problems.get(name)
        failures.append({"problem": name})
        regrets.append({"problem": name})
        for optimizer in comparison.optimizers(args, "optuna", "ax"):
            runs = comparison.unguided_runs(
                "crashes", optimizer, name, args.seeds, BUDGET, args.run_peers
            )
            if designs := [run["designs"] for run in runs]:
                crashed = [np.isnan(problem.evaluate(each)[:, 0]).sum() for each in designs]
                failures[-1][optimizer] = np.mean(crashed)
                regrets[-1][optimizer] = geometric_mean([score(problem, each) for each in designs])
    comparison.print_table(f"Failed runs of {BUDGET}", failures)
    comparison.print_table("Regret", regrets)


if __name__ == "__main__":
    main()
