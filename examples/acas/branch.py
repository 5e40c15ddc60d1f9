"""Section 3.4.2's small test: two penalties, two metrics, and a branch after 50 simulations.

One branch keeps naive weights. The other takes weights elicited from a simulated expert.
"""

from common import PENALTIES, Expert, normalised, save, simulator, targets_utility
from single_surrogate import SingleSurrogate

import trimtab as tt
from trimtab import acas

NAIVE = {"risk_ratio_unequipped": 0.99, "alert_rate": 0.01}
HIDDEN = {"risk_ratio_unequipped": 0.5, "alert_rate": 0.5}
BASE, BRANCH, QUESTIONS = 50, 25, 15

parameters = {name: PENALTIES[name] for name in ("alert", "proximity")}
simulate = simulator(acas.Encounters(10_000))
validate = simulator(acas.Encounters(50_000, seed=1))

naive = SingleSurrogate(parameters, NAIVE, seed=0)
naive.optimize(simulate, BASE)

study = tt.Study(
    parameters, dict.fromkeys(NAIVE, "minimize"), utility=targets_utility(NAIVE), seed=0
)
for params, metrics in naive.runs:
    study.add(params, metrics)
expert = Expert(HIDDEN, seed=0)
expert.answer(study, QUESTIONS)

naive.optimize(simulate, BASE + BRANCH)
study.optimize(simulate, BRANCH, progress=False)  # added runs are free of the budget

elicited = [(trial.params, trial.metrics) for trial in study.trials]
results = {}
for name, weights, runs, best in (
    ("naive", NAIVE, naive.runs, naive.best()),
    ("elicited", normalised(study.posterior().mean), elicited, study.best().trial.id),
):
    fresh = validate(runs[best][0])
    results[name] = {
        "weights": weights,
        "best": runs[best][0],
        "fresh": {metric: fresh[metric] for metric in NAIVE} | {"loss": expert.loss(fresh)},
    }
    print(name, results[name])
    results[name]["runs"] = {metric: [m[metric] for _, m in runs[BASE:]] for metric in NAIVE}
save("branch", results)
