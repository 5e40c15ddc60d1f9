"""Section 3.4.1 of Lepird 2015: learning the weights (5, -1, 2) from pairs of 100 random designs.

The error is the angle between the estimate and the truth. The simulated expert is infallible, or
fallible as in eqs. 3.29 and 3.30 (alpha 1, beta 0.1). All methods share the first question. The
thesis's answer model has sigma 1 and a tie band of 1/2; a normal prior of deviation 30 stands in
for its flat one. The estimate is the posterior mean of the weights' direction.

`--correlation` instead asks whether negatively correlated noise in that model learns faster.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import expit

import trimtab as tt
from benchmarks import utastar
from benchmarks.comparison import print_table

TRUTH, NAMES = np.array([5.0, -1.0, 2.0]), ("p", "q", "r")
SHOWN = {"infallible": (3, 6, 9, 12), "fallible": (10, 20, 30, 40)}
THESIS = tt.FixedNoise(1.0)
METHODS = {
    "UTASTAR, random": None,
    "thesis, random": (THESIS, "random"),
    "thesis, challenger": (THESIS, "challenger"),
    "thesis, entropy": (THESIS, "entropy"),
    "default, entropy": (None, "entropy"),
}
ROOT = Path(__file__).resolve().parents[1]


def angle(weights) -> float:
    cosine = weights @ TRUTH / np.linalg.norm(weights) / np.linalg.norm(TRUTH)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def correlated(correlation: float):
    return np.eye(3) * (1 - correlation) + correlation


def reply(kind, difference, rng) -> str:
    """`kind` is "infallible", "fallible", or the covariance with which weights are redrawn."""
    lead = difference @ TRUTH
    if not isinstance(kind, str):
        z = lead / np.sqrt(difference @ kind @ difference) + rng.standard_normal()
        return "tie" if abs(z) < 0.5 else "a" if z > 0 else "b"
    if kind == "infallible":
        return "a" if lead > 0 else "b"
    if rng.random() < np.exp(-0.1 * abs(lead)):
        return "tie"
    return "a" if rng.random() < expit(lead) else "b"


def errors(method, kind, seed: int, steps) -> list[float]:
    """Return the angle after each number of answers in `steps`."""
    rng = np.random.default_rng(seed)
    y, answers, found = rng.random((100, 3)), [], []
    if method:
        utility = tt.Linear(stats.norm(0, 30), noise=method[0])
        study = tt.Study({}, dict.fromkeys(NAMES, "unknown"), seed=seed, utility=utility)
        with study.ledger.transaction():
            study.ledger.add_many(y[:, :0], dict(zip(NAMES, y.T, strict=True)))
    for count in range(1, max(steps) + 1):
        if method and count > 1:
            i, j = study.question(rule=method[1]).trials
        else:
            i, j = rng.choice(100, 2, replace=False).tolist()
        answers.append((i, j, reply(kind, y[i] - y[j], rng)))
        if method:
            study.compare(study.trials[i], study.trials[j], answers[-1][2])
        if count in steps and method:
            found.append(angle(np.array(list(study.tradeoffs().weights.values()))))
        elif count in steps:
            found.append(angle(utastar.linear(y, answers)))
    return found


def chance_no_better(first, second) -> float:
    """The thesis's bootstrap: how often the first's mean error is not below the second's."""
    rng = np.random.default_rng(0)
    means = [rng.choice(each, (10_000, len(each))).mean(axis=1) for each in (first, second)]
    return float(np.mean(means[0] >= means[1]))


def compare(seeds) -> dict:
    curves = {}
    for kind, shown in SHOWN.items():
        steps = range(1, 13) if kind == "infallible" else (1, *range(5, 41, 5))
        runs = {
            name: np.array([errors(method, kind, seed, steps) for seed in seeds])
            for name, method in METHODS.items()
        }
        means = {
            name: dict(zip(steps, each.mean(axis=0), strict=True)) for name, each in runs.items()
        }
        rows = [{"method": name} | {f"after {n}": means[name][n] for n in shown} for name in runs]
        print_table(f"Mean angle in degrees, {kind} expert", rows)
        last = {name: each[:, -1] for name, each in runs.items()}
        rows = [
            {"P(row >= column)": a}
            | {b: chance_no_better(last[a], last[b]) for b in last if b != a}
            for a in last
        ]
        print_table(f"Bootstrap after {max(steps)} answers", rows)
        curves[kind] = {
            name: {n: round(v, 2) for n, v in each.items()} for name, each in means.items()
        }
    one = errors(None, "infallible", 0, range(1, 41))
    return curves | {"one run": {"UTASTAR, random": dict(enumerate(np.round(one, 2).tolist(), 1))}}


def correlation(seeds) -> None:
    rows = []
    for truth in (0.0, -0.4):
        found = {}
        for assumed in (0.0, -0.4):
            method = tt.FixedNoise(covariance=correlated(assumed)), "entropy"
            found[assumed] = np.array(
                [errors(method, correlated(truth), s, [12])[0] for s in seeds]
            )
        change = found[-0.4] - found[0.0]
        rows.append(
            {
                "expert's correlation": truth,
                "model 0": found[0.0].mean(),
                "model -0.4": found[-0.4].mean(),
                "standard error of the change": change.std() / len(change) ** 0.5,
            }
        )
    print_table("Mean angle after 12 entropy questions", rows)


def draw(curves: dict) -> None:
    import matplotlib.pyplot as plt

    titles = {
        "one run": "One run of the linear program (3-2)",
        "infallible": "Infallible expert (3-6)",
        "fallible": "Fallible expert (3-7)",
    }
    figure, panels = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    for panel, (kind, title) in zip(panels, titles.items(), strict=True):
        for (name, curve), marker in zip(curves[kind].items(), ".s^oD", strict=False):
            panel.plot(list(map(int, curve)), list(curve.values()), marker=marker, ms=4, label=name)
        panel.set(title=title, xlabel="answers", ylabel="angle error (degrees)", ylim=(0, None))
        panel.spines[["top", "right"]].set_visible(False)
    panels[1].legend(frameon=False)
    figure.savefig(ROOT / "docs" / "img" / "thesis.png", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--correlation", action="store_true")
    parser.add_argument("--redraw", action="store_true", help="draw the stored curves")
    args, stored = parser.parse_args(), ROOT / "benchmarks" / "results" / "thesis.json"
    if args.correlation:
        return correlation(range(args.seeds))
    if not args.redraw:
        stored.write_text(json.dumps(compare(range(args.seeds))))
    return draw(json.loads(stored.read_text()))


if __name__ == "__main__":
    main()
