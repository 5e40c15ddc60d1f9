"""Optuna's GPSampler."""

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Optimizer:
    def __init__(self, problem, seed, path=None):
        self.problem = problem
        self.study = optuna.create_study(
            directions=["minimize"] * problem.m,
            sampler=optuna.samplers.GPSampler(seed=seed),
            storage=path and f"sqlite:///{path}",
        )
        self.space = problem.describe(FloatDistribution, IntDistribution, CategoricalDistribution)

    def add(self, design, outcomes):
        self.study.enqueue_trial(self.problem.params(design))
        self.ask()
        self.tell(outcomes)

    def ask(self):
        self.trial = self.study.ask(self.space)
        return self.problem.design(self.trial.params)

    def tell(self, outcomes):
        if np.isnan(outcomes).any():
            self.study.tell(self.trial, state=optuna.trial.TrialState.FAIL)
            return
        for k, value in enumerate(outcomes[self.problem.m :]):
            self.trial.set_constraint(str(k), value)
        self.study.tell(self.trial, list(outcomes[: self.problem.m]))
