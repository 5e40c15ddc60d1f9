"""Ax, through its Client."""

import logging

import numpy as np
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
from ax.utils.common.logger import set_ax_logger_levels

set_ax_logger_levels(logging.ERROR)


def _parameter(name, kind, values):
    if kind == "str":
        return ChoiceParameterConfig(name, list(values), kind, is_ordered=False)
    return RangeParameterConfig(name, values, kind)


class Optimizer:
    def __init__(self, problem, seed):
        self.problem = problem
        space = problem.describe(
            lambda *bounds: ("float", bounds),
            lambda *bounds: ("int", bounds),
            lambda choices: ("str", choices),
        )
        names = problem.outcome_names
        self.client = Client(random_seed=seed)
        self.client.configure_experiment([_parameter(name, *spec) for name, spec in space.items()])
        self.client.configure_optimization(
            objective=", ".join(f"-{name}" for name in names[: problem.m]),
            outcome_constraints=[f"{name} <= 0" for name in names[problem.m :]],
        )
        self.client.configure_generation_strategy(initialization_random_seed=seed)

    def add(self, design, outcomes):
        self.index = self.client.attach_trial(self.problem.params(design))
        self.tell(outcomes)

    def ask(self):
        [(self.index, params)] = self.client.get_next_trials(max_trials=1).items()
        return self.problem.design(params)

    def tell(self, outcomes):
        if np.isnan(outcomes).any():
            # Ax may suggest a failed design again, but not an abandoned one.
            self.client.mark_trial_abandoned(self.index)
        else:
            self.client.complete_trial(self.index, self.problem.metrics(outcomes))
