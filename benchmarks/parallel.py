"""Rounds that eight workers need to match what one worker reaches in 40 runs.

In a round every worker runs one design. The score is that of `benchmarks.unguided`, as a
geometric mean over seeds. Scores within a tenth of each other count as a match, since they level
off at the score's floor.
"""

import numpy as np

from benchmarks import comparison, peers, problems
from benchmarks.scores import geometric_mean
from benchmarks.unguided import score

PROBLEMS = ("branin", "hartmann-6", "ackley-5", "gramacy", "zdt1-5", "vehicle-safety", "osy")
BUDGET, WORKERS, MOST_ROUNDS = 40, 8, 12
MATCH = 1.1


def designs_of(problem, seed: int, workers: int, rounds: int) -> np.ndarray:
    study, rng = peers.load("trimtab")(problem, seed).study, np.random.default_rng(seed)
    for _ in range(rounds):
        for trial in study.ask(workers):
            study.tell(
                trial, problem.metrics(problem.observe(problem.design(trial.params), rng)[0])
            )
    return np.array([problem.design(trial.params) for trial in study.trials])


def row_of(name: str, seeds) -> dict:
    problem = problems.get(name)

    def after(runs, count):
        return geometric_mean([score(problem, designs[:count]) for designs in runs])

    alone = after([designs_of(problem, seed, 1, BUDGET) for seed in seeds], BUDGET)
    runs = [designs_of(problem, seed, WORKERS, MOST_ROUNDS) for seed in seeds]
    scores = {rounds: after(runs, WORKERS * rounds) for rounds in range(1, MOST_ROUNDS + 1)}
    matched = [rounds for rounds, value in scores.items() if value <= MATCH * alone]
    return {
        "problem": name,
        f"1 worker, {BUDGET} rounds": alone,
        f"{WORKERS} workers, {BUDGET // 4} rounds": scores[BUDGET // 4],
        "rounds to match": min(matched, default=f"over {MOST_ROUNDS}"),
    }


def main() -> None:
    args = comparison.parser(__doc__, PROBLEMS, seeds=5, peers=False).parse_args()
    comparison.print_table("Parallel runs", [row_of(name, args.seeds) for name in args.problems])


if __name__ == "__main__":
    main()
