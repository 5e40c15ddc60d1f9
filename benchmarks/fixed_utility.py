"""The thesis's optimizer: expected improvement on one surrogate of a fixed scalar utility.

The cases, starts and regrets are those of `guided`. The fixed utility is either a guess (equal
weights on the scaled objectives) or the simulated expert's own, which no real user could supply.
"""

from dataclasses import replace

import numpy as np

from benchmarks import guided, problems
from benchmarks.comparison import print_table
from benchmarks.experts import SHAPES, Utility, simulated_expert
from benchmarks.peers.runs import run_unguided
from benchmarks.problems import Problem
from benchmarks.scores import Regret, geometric_mean


def scalarised(problem: Problem, utility: Utility) -> Problem:
    def formula(*columns):
        outcomes = problem.evaluate(np.column_stack(columns))
        return [-utility(outcomes[:, : problem.m]), *outcomes[:, problem.m :].T]

    return replace(problem, formula=formula, m=1)


def regrets(name: str, shape: str) -> dict[str, float]:
    problem, seed = problems.get(name), list(SHAPES).index(shape)
    truth, start = simulated_expert(problem, shape, seed).utility, guided.start_size(problem)
    regret, found = Regret(problem, truth), {}
    for label, utility in (("guess", lambda y: -problem.scale(y).sum(axis=1)), ("true", truth)):
        run = run_unguided("trimtab", scalarised(problem, utility), seed, guided.STEPS, start)
        each = regret.of(run["designs"]) + guided.FLOOR
        found |= {f"{label} {steps}": each[: start + steps].min() for steps in (15, 30)}
    return found


def main() -> None:
    cases = [regrets(name, shape) for name in guided.PROBLEMS for shape in guided.COMPARED_SHAPES]
    means = {column: geometric_mean([case[column] for case in cases]) for column in cases[0]}
    print_table("Geometric mean of regret + 0.005, by fixed utility and simulations", [means])


if __name__ == "__main__":
    main()
