"""trimtab, through its public interface."""

import numpy as np

import trimtab as tt


class Optimizer:
    def __init__(self, problem, seed, goal="minimize", **options):
        self.problem = problem
        names = problem.outcome_names
        self.study = tt.Study(
            problem.describe(tt.Float, tt.Int, tt.Choice),
            dict.fromkeys(names[: problem.m], goal),
            [f"{name} <= 0" for name in names[problem.m :]],
            seed=seed,
            **options,
        )

    def add(self, design, outcomes):
        self.study.add(self.problem.params(design), self.problem.metrics(outcomes))

    def ask(self):
        self.trial = self.study.ask()
        return self.problem.design(self.trial.params)

    def tell(self, outcomes):
        if np.isnan(outcomes).any():
            self.study.fail(self.trial, "the simulator crashed")
        else:
            self.study.tell(self.trial, self.problem.metrics(outcomes))

    def interview(self, expert, count):
        """Put `count` questions to a simulated expert."""
        for _ in range(count):
            question = self.study.question()
            self.study.answer(question, expert.choose(question.a, question.b))

    def recommend(self):
        """Return the row of the recommended run."""
        return self.study.best().trial.id
