"""BoTorch's preference loop, set up as in its tutorial on preference exploration.

A Gaussian process per outcome, a PairwiseGP utility, EUBO questions on one posterior sample of
the outcomes, and qLogNEI on the learned utility (Lin, Astudillo, Frazier and Bakshy 2022).
"""

import contextlib

import numpy as np
import torch
from botorch.acquisition import GenericMCObjective, LearnedObjective
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
from botorch.exceptions import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood, SingleTaskGP
from botorch.models.deterministic import FixedSingleSampleModel
from botorch.models.transforms import Normalize
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.experts import Expert
from benchmarks.problems import Problem

RESTARTS, RAW_SAMPLES, OUTCOME_SAMPLES = 8, 128, 64


def _fit(likelihood):
    # A failed fit leaves the default hyper-parameters, which still give a usable model.
    with contextlib.suppress(ModelFittingError):
        fit_gpytorch_mll(likelihood)
    return likelihood.model.eval()


class Optimizer:
    def __init__(self, problem: Problem, seed: int):
        torch.manual_seed(seed)
        self.problem = problem
        self.designs, self.outcomes = [], []
        self._bounds = torch.tensor(np.array([problem.low, problem.high]))
        self._shown = []  # objective rows; each winner is followed by its loser
        self._utility = None

    def add(self, design, outcomes):
        self.designs.append(design)
        self.outcomes.append(outcomes)

    def tell(self, outcomes):
        self.add(self.asked, outcomes)

    def interview(self, expert: Expert, count: int) -> None:
        """Put `count` questions. The very first compares two starting designs."""
        model = self._outcome_model(self.problem.m)
        for _ in range(count):
            a, b = self._question(model) if self._shown else self._outcomes()[:2, : self.problem.m]
            self._shown += [a, b] if expert.choose(a.numpy(), b.numpy()) == "a" else [b, a]
            utility = PairwiseGP(
                torch.stack(self._shown),
                torch.arange(len(self._shown)).reshape(-1, 2),
                input_transform=Normalize(self.problem.m),
            )
            self._utility = _fit(PairwiseLaplaceMarginalLogLikelihood(utility.likelihood, utility))

    def ask(self):
        m, c = self.problem.m, self.problem.c
        # LearnedObjective adds a sample axis that constraints cannot follow.
        objective = (
            GenericMCObjective(lambda y, X=None: self._mean_utility(y))
            if c
            else LearnedObjective(self._utility)
        )
        criterion = qLogNoisyExpectedImprovement(
            self._outcome_model(m + c),
            X_baseline=torch.tensor(np.array(self.designs)),
            sampler=SobolQMCNormalSampler(torch.Size([OUTCOME_SAMPLES])),
            objective=objective,
            constraints=[lambda y, k=k: y[..., k] for k in range(m, m + c)] or None,
            prune_baseline=True,
        )
        self.asked = self._maximise(criterion, 1).numpy()[0]
        return self.asked

    def recommend(self) -> int:
        """Return the row of the feasible run with the highest expected utility."""
        outcomes = self._outcomes()
        utility = self._mean_utility(outcomes).detach().numpy()
        return int(np.where(self.problem.feasible(outcomes.numpy()), utility, -np.inf).argmax())

    def _outcomes(self):
        return torch.tensor(np.array(self.outcomes))

    def _outcome_model(self, count):
        model = SingleTaskGP(
            torch.tensor(np.array(self.designs)),
            self._outcomes()[:, :count],
            input_transform=Normalize(self.problem.d, bounds=self._bounds),
        )
        return _fit(ExactMarginalLogLikelihood(model.likelihood, model))

    def _mean_utility(self, outcomes):
        return self._utility.posterior(outcomes[..., : self.problem.m]).mean.squeeze(-1)

    def _question(self, model):
        sample = FixedSingleSampleModel(model)
        criterion = AnalyticExpectedUtilityOfBestOption(self._utility, outcome_model=sample)
        return sample(self._maximise(criterion, 2)).detach()

    def _maximise(self, criterion, count):
        designs, _ = optimize_acqf(
            criterion, self._bounds, q=count, num_restarts=RESTARTS, raw_samples=RAW_SAMPLES
        )
        return designs.detach()
