"""Are the 90% intervals and `best().probability` honest?

Each simulated expert chooses among 30 designs near a spherical front of 3 or 4 objectives, and
answers 6 to 20 questions with one in ten flipped. An interval is that of an exchange rate at the
recommended design. Under tt.Linear the experts are linear; under the default utility they take
each of the six shapes in turn.
"""

import argparse

import numpy as np

import trimtab as tt
from benchmarks.comparison import print_table
from benchmarks.experts import SHAPES, Expert

BINS = (0, 0.4, 0.6, 0.8, 1.001)


def alternatives(count: int, m: int, rng) -> np.ndarray:
    directions = np.abs(rng.standard_normal((count, m)))
    return 1 - directions / np.linalg.norm(directions, axis=1, keepdims=True)


def table_study(y, seed: int, utility=None) -> tt.Study:
    names = [f"f{j}" for j in range(y.shape[1])]
    study = tt.Study({}, dict.fromkeys(names, "minimize"), seed=seed, utility=utility)
    study.ledger.add_many(y[:, :0], dict(zip(names, y.T, strict=True)))
    return study


def trial(utility, shape: str, seed: int):
    """Return which intervals cover the truth, the stated chance, and whether it came true."""
    rng = np.random.default_rng(seed)
    y = alternatives(30, m := int(rng.integers(3, 5)), rng)
    study, expert = table_study(y, seed, utility), Expert(SHAPES[shape](m, rng), seed)
    for _ in range(rng.integers(6, 21)):
        question = study.question()
        study.answer(question, expert.choose(question.a, question.b))
    best, steps = study.best(), 0.05 * np.eye(m)
    slopes = expert.utility(y[best.trial.id] - steps) - expert.utility(y[best.trial.id] + steps)
    slope = dict(zip(study.objectives, slopes, strict=True))
    covered = [
        rate.interval[0] <= rate.step * slope[rate.name] / slope[rate.against] <= rate.interval[1]
        for rate in study.tradeoffs().rates
    ]
    return covered, best.probability, best.trial.id == expert.utility(y).argmax()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experts", type=int, default=180)
    parser.add_argument("--first-seed", type=int, default=0)
    args, rows = parser.parse_args(), []
    seeds = range(args.first_seed, args.first_seed + args.experts)
    for name, utility, shapes in (
        ("Linear", tt.Linear(), ["linear"]),
        ("default", None, [*SHAPES]),
    ):
        covered, chance, right = zip(
            *(trial(utility, shapes[seed % len(shapes)], seed) for seed in seeds), strict=True
        )
        chance, right = np.array(chance), np.array(right)
        row = {"utility": name, "covered": np.mean(np.concatenate(covered))}
        row["all: said / came true"] = f"{chance.mean():.2f} / {right.mean():.2f}"
        for i, low in enumerate(BINS[:-1]):
            if (within := (chance >= low) & (chance < BINS[i + 1])).any():
                figures = chance[within].mean(), right[within].mean(), within.sum()
                row[f"from {low}"] = "{:.2f} / {:.2f} ({})".format(*figures)
        rows.append(row)
    print_table(f"{args.experts} simulated experts for each utility", rows)


if __name__ == "__main__":
    main()
