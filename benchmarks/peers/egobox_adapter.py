"""egobox: Egor for one objective, Belfegor for several."""

import egobox
import numpy as np
from egobox import XSpec, XType


class Optimizer:
    def __init__(self, problem, seed):
        specs = problem.describe(
            lambda low, high: XSpec(XType.FLOAT, [low, high]),
            lambda low, high: XSpec(XType.INT, [low, high]),
            lambda choices: XSpec(XType.ENUM, [len(choices)]),
        ).values()
        self.engine = (
            egobox.Egor(list(specs), n_cstr=problem.c)
            if problem.m == 1
            else egobox.Belfegor(list(specs), n_obj=problem.m, n_cstr=problem.c)
        )
        # `suggest` needs data: start as `minimize` does, with max(d + 1, 5) runs.
        self.start = problem.sample(max(problem.d + 1, 5), seed)
        self.rng = np.random.default_rng(seed)
        self.designs, self.outcomes = [], []

    def add(self, design, outcomes):
        self.designs.append(design)
        self.outcomes.append(outcomes)

    def ask(self):
        if len(self.designs) < len(self.start):
            self.asked = self.start[len(self.designs)]
        else:
            data = np.array(self.designs), np.array(self.outcomes)
            self.asked = self.engine.suggest(*data, seed=int(self.rng.integers(2**31)))[0]
        return self.asked

    def tell(self, outcomes):
        self.add(self.asked, outcomes)
