"""BoTorch's qLogNEHVI with its reference point at the corner of the wished-for region."""

import numpy as np
import torch
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.acquisition.multi_objective.objective import WeightedMCMultiOutputObjective
from botorch.acquisition.multi_objective.utils import get_default_partitioning_alpha
from botorch.sampling import SobolQMCNormalSampler

from benchmarks.peers import botorch_adapter


class Optimizer(botorch_adapter.Optimizer):
    def __init__(self, problem, seed, corner):
        super().__init__(problem, seed)
        self.corner = corner

    def ask(self):
        m = self.problem.m
        criterion = qLogNoisyExpectedHypervolumeImprovement(
            self._outcome_model(m),
            ref_point=-torch.tensor(self.corner),
            X_baseline=torch.tensor(np.array(self.designs)),
            sampler=SobolQMCNormalSampler(torch.Size([botorch_adapter.OUTCOME_SAMPLES])),
            objective=WeightedMCMultiOutputObjective(-torch.ones(m)),
            prune_baseline=True,
            alpha=get_default_partitioning_alpha(m),  # approximate boxes past 4 objectives
        )
        self.asked = self._maximise(criterion, 1).numpy()[0]
        return self.asked
