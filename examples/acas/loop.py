"""Optimize, elicit, optimize: eight penalties and twelve metrics, with simulated experts.

trimtab and the thesis's single surrogate start from the same naive weights, and ask the same
expert as many questions at the same moments. The single surrogate goes on for twice as long.
"""

import argparse

import numpy as np
from common import PENALTIES, Expert, normalised, save, simulator, targets_utility
from single_surrogate import SingleSurrogate

import trimtab as tt
from trimtab import acas

# Intuition puts safety first: the four risks, then the eight operational metrics.
NAIVE = dict(zip(acas.METRICS, [0.15] * 4 + [0.05] * 8, strict=True))
QUESTIONS = {15: 15, 30: 15}  # how many, after how many simulations
BUDGET, STEP = 60, 5


def with_trimtab(simulate, expert, seed):
    """Return all runs, the one recommended after every STEP of them, and the inferred weights."""
    study = tt.Study(
        PENALTIES, dict.fromkeys(NAIVE, "minimize"), utility=targets_utility(NAIVE), seed=seed
    )
    recommended = []
    for budget in range(STEP, BUDGET + 1, STEP):
        study.optimize(simulate, budget, progress=False)
        recommended.append(study.best().trial.id)
        expert.answer(study, QUESTIONS.get(budget, 0))
    runs = [(trial.params, trial.metrics) for trial in study.trials]
    return runs, recommended, normalised(study.posterior().mean)


def with_single_surrogate(simulate, expert, seed):
    method, recommended = SingleSurrogate(PENALTIES, NAIVE, seed), []
    for budget in range(STEP, 2 * BUDGET + 1, STEP):
        method.optimize(simulate, budget)
        recommended.append(method.best())
        if budget in QUESTIONS:
            method.elicit(expert, QUESTIONS[budget])
    return method.runs, recommended, method.weights


def summary(expert, runs, recommended, weights, validate):
    """Score a method by the expert's hidden loss, and fly its choices on fresh encounters."""
    losses = np.array([expert.loss(metrics) for _, metrics in runs])
    budgets = [min(QUESTIONS), *range(BUDGET, len(runs) + 1, BUDGET)]
    fresh = {budget: validate(runs[recommended[budget // STEP - 1]][0]) for budget in budgets}
    return {
        "weights": weights,
        "recommended": losses[recommended].tolist(),
        "simulated": np.minimum.accumulate(losses)[STEP - 1 :: STEP].tolist(),
        "fresh": {budget: m | {"loss": expert.loss(m)} for budget, m in fresh.items()},
    }


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--experts", type=int, default=8)
    options.add_argument("--encounters", type=int, default=5000)
    args = options.parse_args()
    simulate = simulator(acas.Encounters(args.encounters))
    validate = simulator(acas.Encounters(30_000, seed=1))

    results, experts, everything = [], [], []
    for seed in range(args.experts):
        hidden = dict(zip(NAIVE, np.random.default_rng(seed).dirichlet(np.ones(12)), strict=True))
        results.append({"hidden": normalised(hidden)})
        for name, method in ("trimtab", with_trimtab), ("single", with_single_surrogate):
            expert = Expert(hidden, seed)
            runs, recommended, weights = method(simulate, expert, seed)
            results[-1][name] = summary(expert, runs, recommended, weights, validate)
            everything += [metrics for _, metrics in runs]
            print(f"expert {seed}, {name}:", np.round(results[-1][name]["recommended"], 3))
        experts.append(expert)
        for expert, result in zip(experts, results, strict=True):
            result["least"] = min(map(expert.loss, everything))
        save("loop", {"naive": NAIVE, "step": STEP, "experts": results})


if __name__ == "__main__":
    main()
