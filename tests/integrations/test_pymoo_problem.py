import numpy as np
import pytest
from numpy.testing import assert_allclose

import trimtab as tt

pytest.importorskip("pymoo")

from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.core.variable import Binary, Choice, Integer, Real
from pymoo.problems import get_problem

from trimtab.integrations.pymoo import create_study, minimize


@pytest.mark.parametrize(("strategy", "budget"), [("bayes", 10), (tt.NSGA2(population=20), 60)])
def test_runs_hold_pymoos_own_values(strategy, budget):
    problem = get_problem("tnk")
    study = minimize(problem, budget, seed=0, strategy=strategy, progress=False)
    designs = np.array([[trial.params["x1"], trial.params["x2"]] for trial in study.trials])
    objectives, constraints = problem.evaluate(designs)
    assert len(designs) == budget
    assert_allclose([[t.metrics["f1"], t.metrics["f2"]] for t in study.trials], objectives)
    assert [trial.feasible for trial in study.trials] == list((constraints <= 0).all(axis=1))


def test_mixed_variables():
    class Mixed(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = x["shape"](x["z"] - 0.5) + (x["n"] - 2) ** 2 + x["on"] + len(x["word"])

    variables = {
        "z": Real(bounds=(0, 1)),
        "n": Integer(bounds=(0, 4)),
        "on": Binary(),
        "word": Choice(options=["a", "bb"]),
        "shape": Choice(options=[np.exp, np.square]),
    }
    best = minimize(Mixed(vars=variables), 22, seed=0, progress=False).best().trial
    assert best.params == {"z": best.params["z"], "n": 2, "on": False, "word": "a", "shape": 1}


def test_integers_and_equalities():
    class Whole(Problem):
        def _evaluate(self, x, out):
            assert x.dtype.kind == "i"
            out["F"], out["H"] = x[:, 0], x.sum(axis=1) - 5

    problem = Whole(n_var=2, n_eq_constr=1, xl=0, xu=3, vtype=int)
    assert minimize(problem, 20, seed=0, progress=False).best().trial.params == {"x1": 2, "x2": 3}


@pytest.mark.parametrize("problem", [Problem(n_var=2), Problem(vars={"z": Real()})])
def test_missing_bounds_are_named(problem):
    with pytest.raises(tt.InputError, match="bounds"):
        create_study(problem)
