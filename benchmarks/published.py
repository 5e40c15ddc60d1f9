"""The six cases of Lin, Astudillo, Frazier and Bakshy 2022, on half their budget.

"Preference exploration for efficient Bayesian optimization with multiple outcomes" spends 75
questions and 40 or 80 simulations, with one answer in ten flipped. Here a simulated expert gets
37 questions in three rounds. As there, two fifths of the simulations come before the first round
and a fifth after each. Regret is the optimum less the utility of the best simulated design.

The first run is a random design, since trimtab's own, the centre, is one case's very optimum.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from benchmarks import comparison, peers, problems
from benchmarks.experts import Expert, Utility
from benchmarks.peers.runs import advance, feed, timed
from benchmarks.problems import Problem

QUESTIONS = (13, 12, 12)


@dataclass(frozen=True)
class Case:
    problem: Problem
    utility: Utility  # of the problem's outcomes, which are minimised; the paper's are maximised
    optimum: float
    published_regret: float
    published_simulations: int
    goal: str = "minimize"


def _kinked(y, steep, gentle, knees):
    return y @ gentle + np.minimum(y - knees, 0) @ np.subtract(steep, gentle)


def _vehicle_merits(outcomes):
    worst, best = np.array([1704, 11.708, 0.26192]), np.array([1661.9, 6.2136, 0.042879])
    return (outcomes - worst) / (best - worst)


def _vehicle_kumaraswamy(outcomes):
    merits = np.clip(_vehicle_merits(outcomes), 0, 1)
    return (1 - (1 - merits ** [0.5, 1, 1.5]) ** [1, 2, 3]).prod(axis=1)


def _vehicle_kinked(outcomes):
    return _kinked(_vehicle_merits(outcomes), [2, 6, 8], [1, 2, 2], [0.5, 0.8, 0.8])


def _dtlz2_distance(outcomes):
    return -np.abs(outcomes - _DTLZ2.evaluate(np.full(8, 0.5))).sum(axis=1)


def _dtlz2_kinked(outcomes):
    return _kinked(-outcomes, [4, 3, 2, 1], [0.4, 0.3, 0.2, 0.1], 1)


def _osy_kinked(outcomes):
    return _kinked(-outcomes, [0.02, 0.2] + [10] * 6, [0.01] + [0.1] * 7, [1000, -100] + [0] * 6)


def _osy_sigmoid(outcomes):
    worst, best = np.array([0.042358, -371.38]), np.array([1707.5742, -2.6934])
    merit = np.exp((-outcomes[:, :2] - worst) / (best - worst)).sum(axis=1)
    return merit * expit(-50 * outcomes[:, 2:] / [2, 6, 8, 8, 4, 4]).prod(axis=1)


_VEHICLE = problems.get("vehicle-safety")
_SPHERE = problems.get("dtlz2-8x4")
_DTLZ2 = Problem("negated-dtlz2", lambda *x: np.negative(_SPHERE.formula(*x)), _SPHERE.bounds, m=4)
# The constraints become objectives: only the expert knows that they matter.
_OSY = replace(problems.get("osy"), name="unconstrained-osy", m=8, c=0, ideal=(), nadir=())

CASES = {
    "vehicle-kumaraswamy": Case(_VEHICLE, _vehicle_kumaraswamy, 0.898, 0.008, 40),
    "vehicle-kinked": Case(_VEHICLE, _vehicle_kinked, 4.127, 0.036, 40),
    "dtlz2-distance": Case(_DTLZ2, _dtlz2_distance, 0, 0.188, 80, goal="unknown"),
    "dtlz2-kinked": Case(_DTLZ2, _dtlz2_kinked, 1.175, 0.239, 80),
    "osy-kinked": Case(_OSY, _osy_kinked, -6.999, 2.217, 80),
    "osy-sigmoid": Case(_OSY, _osy_sigmoid, 3.723, 0.165, 80),
}


def run(case: Case, seed: int) -> dict:
    optimizer = peers.load("trimtab")(case.problem, seed, goal=case.goal)
    expert, rng = Expert(case.utility, seed), np.random.default_rng(seed)
    fifth = case.published_simulations // 10
    designs = list(case.problem.sample(1, seed))
    feed(optimizer, case.problem, np.array(designs), rng)
    designs += advance(optimizer, case.problem, 2 * fifth - 1, rng)
    for count in QUESTIONS:
        optimizer.interview(expert, count)
        designs += advance(optimizer, case.problem, fifth, rng)
    return {"regret": case.optimum - case.utility(case.problem.evaluate(designs)).max()}


def main() -> None:
    args = comparison.parser(__doc__, CASES, seeds=20, peers=False).parse_args()
    rows = []
    for name in args.problems:
        case = CASES[name]
        runs = [timed(lambda case=case, seed=seed: run(case, seed)) for seed in args.seeds]
        regrets = [each["regret"] for each in runs]
        rows.append(
            {
                "case": name,
                "simulations": case.published_simulations // 2,
                "mean": np.mean(regrets),
                "standard error": np.std(regrets) / max(len(regrets) - 1, 1) ** 0.5,
                "median": np.median(regrets),
                "published mean": case.published_regret,
                "ours / theirs": np.mean(regrets) / case.published_regret,
                "CPU s a run": np.mean([each["seconds"] for each in runs]),
            }
        )
    comparison.print_table(f"Regret over {len(args.seeds)} seeds", rows)


if __name__ == "__main__":
    main()
