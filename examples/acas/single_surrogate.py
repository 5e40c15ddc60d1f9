"""The thesis's method, for comparison: one surrogate of one number, the loss under fixed weights.

It is built on a one-objective study, so it has the same Gaussian process and the same search as
trimtab. It models the loss's logarithm, as the loss itself spans many orders of magnitude.
"""

from common import log_loss, normalised, targets_utility

import trimtab as tt


class SingleSurrogate:
    def __init__(self, parameters, weights, seed):
        self.parameters, self.weights, self.seed = parameters, weights, seed
        self.runs = []  # (params, metrics)
        # A study with no parameters holds the designs that the expert is asked about.
        objectives = dict.fromkeys(weights, "minimize")
        self._designs = tt.Study({}, objectives, utility=targets_utility(weights), seed=seed)

    def optimize(self, simulate, budget):
        """Score all earlier runs with the present weights, and go on to `budget` runs in all."""
        study = tt.Study(self.parameters, {"loss": "minimize"}, seed=self.seed)
        for params, metrics in self.runs:
            study.add(params, {"loss": log_loss(metrics, self.weights)})
        while len(self.runs) < budget:
            trial = study.ask()
            metrics = simulate(trial.params)
            study.tell(trial, {"loss": log_loss(metrics, self.weights)})
            self.runs.append((trial.params, metrics))
            self._designs.add({}, metrics)

    def elicit(self, expert, count):
        """Ask questions, and take the weights' posterior mean as the new weights."""
        expert.answer(self._designs, count)
        self.weights = normalised(self._designs.posterior().mean)

    def best(self):
        """Return the index of the run with the least loss under the present weights."""
        losses = [log_loss(metrics, self.weights) for _, metrics in self.runs]
        return losses.index(min(losses))
