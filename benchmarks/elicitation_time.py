"""CPU seconds that someone waits for a question or a recommendation, after compilation."""

import time

import numpy as np
from scipy import stats

import trimtab as tt
from benchmarks import peers, problems
from benchmarks.calibration import alternatives, table_study
from benchmarks.comparison import print_table
from benchmarks.experts import Expert, kinked, linear
from benchmarks.peers.runs import advance
from trimtab.study.polling import record


def seconds(call) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def interview(study, expert, count, name=None, rule="value") -> list[float]:
    """Time each answer together with the question that follows it."""
    asked = [study.question(name, rule=rule)]

    def step():
        study.answer(asked[-1], expert.choose(asked[-1].a, asked[-1].b))
        asked.append(study.question(name, rule=rule))

    return [seconds(step) for _ in range(count)]


def random_answers(study, y, expert, count, rng, name="owner") -> None:
    pairs = [rng.choice(y, 2, replace=False) for _ in range(count)]
    named = [[dict(zip(study.objectives, row, strict=True)) for row in pair] for pair in pairs]
    record(study.ledger, [tt.Answer(a, b, expert.choose(a, b), name) for a, b in named])


def curved(metrics, p):
    return -p["a"] * metrics["f0"] ** p["power"] - p["b"] * metrics["f1"] - metrics["f2"]


def cases(rng):
    interview(table_study(alternatives(9, 2, rng), 0), Expert(linear(2, rng), 0), 3)
    problem = problems.get("dtlz2-8x6")
    optimizer = peers.load("trimtab")(problem, 0)
    advance(optimizer, problem, 30, rng)
    yield (
        "next question: 6 objectives, 30 runs",
        interview(optimizer.study, Expert(kinked(6, rng), 0), 24),
    )

    y, expert = alternatives(100, 3, rng), Expert(linear(3, rng), 0)
    study = table_study(y, 0, tt.Linear())
    yield "entropy question among 4,950 pairs", interview(study, expert, 20, rule="entropy")

    study = table_study(y, 0, tt.Custom(curved, {"a": 1, "b": 1, "power": stats.uniform(1, 3)}))
    random_answers(study, y, expert, 20, rng)
    yield "nonlinear posterior: 3 parameters, 20 answers", [seconds(study.posterior)]

    y = alternatives(200, 12, rng)
    study, experts = table_study(y, 0), [Expert(kinked(12, rng), seed) for seed in range(30)]
    for i, expert in enumerate(experts):
        random_answers(study, y, expert, 34, rng, f"expert {i}")
    yield "1,020 imported answers, 30 experts, 12 objectives: first fit", [seconds(study.best)]
    yield "then: next question", interview(study, experts[0], 10, "expert 0")
    yield "then: the group's best", [seconds(study.best)]
    yield "then: every expert's view", [seconds(study.panel)]

    study = table_study(alternatives(100_000, 6, rng), 0)
    yield (
        "next question: table of 100,000 rows, 6 objectives",
        interview(study, Expert(kinked(6, rng), 0), 10),
    )
    yield "then: best", [seconds(study.best)]


def main() -> None:
    rows = [
        {"case": name, "mean": np.mean(times), "longest": max(times)}
        for name, times in cases(np.random.default_rng(0))
    ]
    print_table("CPU seconds", rows)


if __name__ == "__main__":
    main()
