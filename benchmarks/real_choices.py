"""The answer model on 2,929 choices between rail journeys, made by 235 Dutch travellers.

The file is the Train data of the R package mlogit (Ben-Akiva, Bolduc and Bradley 1993; Meijer and
Rouwendal 2006), saved as CSV. Five folds hold out whole people. Both models fit one linear utility
to everyone else. Ties could not be answered, so trimtab's probabilities are those given no tie.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import trimtab as tt
from benchmarks.comparison import print_table
from trimtab.study.polling import record

UNITS = {"price": 2.20371 / 100, "time": 1 / 60, "change": 1, "comfort": 1}  # as mlogit's vignette
PUBLISHED = np.array([0.067358, 1.720551, 0.326341, 0.945726])
FOLDS = 5


def read(file: Path):
    """Return each choice's person, the journey taken and the one turned down."""
    with file.open(newline="") as lines:
        rows = list(csv.DictReader(lines))
    a, b = ([[float(r[f"{n}_{s}"]) * u for n, u in UNITS.items()] for r in rows] for s in "AB")
    first = np.array([[row["choice"] == "A"] for row in rows])
    return np.array([int(row["id"]) for row in rows]), np.where(first, a, b), np.where(first, b, a)


def logit(savings) -> np.ndarray:
    def cost(weights):
        return -log_expit(savings @ weights).sum(), -expit(-savings @ weights) @ savings

    return minimize(cost, np.zeros(savings.shape[1]), jac=True).x


def learned(taken, declined) -> tt.Study:
    study = tt.Study({}, dict.fromkeys(UNITS, "minimize"), seed=0, utility=tt.Linear())
    named = [[dict(zip(UNITS, row, strict=True)) for row in side] for side in (taken, declined)]
    record(study.ledger, [tt.Answer(a, b, "a") for a, b in zip(*named, strict=True)])
    return study


def log_likelihood(study: tt.Study, taken, declined) -> float:
    planner = study.ledger.planner
    [minds] = planner.guide.belief(planner.designs(study.ledger.history())).members
    chances = minds.chances(taken, declined).mean(axis=2)
    return float(np.log(chances[:, 0] / (chances[:, 0] + chances[:, 2])).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    person, taken, declined = read(parser.parse_args().file)
    order = np.random.default_rng(0).permutation(len(person))
    person, taken, declined = person[order], taken[order], declined[order]
    savings, totals = declined - taken, np.zeros(2)
    for fold in range(FOLDS):
        out = person % FOLDS == fold
        totals[0] += log_expit(savings[out] @ logit(savings[~out])).sum()
        totals[1] += log_likelihood(learned(taken[~out], declined[~out]), taken[out], declined[out])
    print(f"Held-out log-likelihood: logit {totals[0]:.1f}, trimtab {totals[1]:.1f}")
    samples = learned(taken, declined).posterior().samples
    rows = []
    for name, weight in list(zip(UNITS, PUBLISHED, strict=True))[1:]:
        low, middle, high = np.quantile(samples[name] / samples["price"], [0.05, 0.5, 0.95])
        ours = f"{middle:.1f} ({low:.1f} to {high:.1f})"
        rows.append({"one unit of": name, "published": weight / PUBLISHED[0], "trimtab": ours})
    print_table("Exchange rates in the vignette's unit of price (time in hours)", rows)


if __name__ == "__main__":
    main()
