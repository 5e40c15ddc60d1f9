"""The benchmarks' problems, experts and scores, against pymoo and published optima."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import problems, published
from benchmarks.experts import SHAPES, simulated_expert
from benchmarks.fronts import best_design, reference_front
from benchmarks.scores import NOTHING_FEASIBLE, Regret, hypervolume_share


@pytest.mark.parametrize(
    ("name", "theirs", "options"),
    [
        ("car-side-impact", "carside", {}),
        ("welded-beam", "welded_beam", {}),
        ("osy", "osy", {}),
        ("bnh", "bnh", {}),
        ("tnk", "tnk", {}),
        ("srn", "srn", {}),
        ("kursawe", "kursawe", {}),
        ("g9", "g9", {}),
        ("g24", "g24", {}),
        ("dtlz2-9x5", "dtlz2", {"n_var": 9, "n_obj": 5}),
        *((f"zdt{k}-4", f"zdt{k}", {"n_var": 4}) for k in (1, 2, 3)),
    ],
)
def test_formulas_agree_with_pymoo(name, theirs, options):
    reference = pytest.importorskip("pymoo.problems").get_problem(theirs, **options)
    problem = problems.get(name)
    designs = problem.sample(300, seed=0)
    outcomes = problem.evaluate(designs)
    objectives, constraints = reference.evaluate(designs, return_values_of=["F", "G"])
    assert_allclose([problem.low, problem.high], [reference.xl, reference.xu], atol=1e-12)
    assert_allclose(outcomes[:, : problem.m], objectives, atol=1e-12)
    # pymoo rescales some constraints.
    assert ((outcomes[:, problem.m :] > 0) == (constraints > 0)).all()


# A local polish cannot be relied on among Griewank's ripples or the vessel's plate gauges.
POLISHED = {name for name, each in problems.PROBLEMS.items() if each.m == 1}
POLISHED -= {"griewank-8", "pressure-vessel"}


@pytest.mark.parametrize("name", sorted(POLISHED))
def test_declared_optimum_is_the_optimum(name):
    problem = problems.get(name)
    best = best_design(problem, lambda outcomes: -outcomes[:, 0], problem.sample(5000, seed=0))
    assert problem.scale(problem.evaluate(best)) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", published.CASES)
def test_published_cases_have_the_published_optimum(name):
    case = published.CASES[name]
    best = best_design(case.problem, case.utility, case.problem.sample(50_000, seed=0))
    assert case.utility(case.problem.evaluate(best)) == pytest.approx(case.optimum, abs=1e-3)


@pytest.mark.parametrize("name", [name for name in problems.PROBLEMS if "crashing" in name])
def test_crash_regions_cover_three_tenths(name):
    problem = problems.get(name)
    crashed = np.isnan(problem.evaluate(problem.sample(20_000, seed=1))[:, 0])
    assert crashed.mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_experts_prefer_the_dominating_design_nine_times_in_ten(shape):
    expert = simulated_expert(problems.get("dtlz2-6x3"), shape, seed=0)
    better = np.random.default_rng(0).uniform(0, 2, (500, 3))
    assert (expert.utility(better) > expert.utility(better + 0.1)).all()
    choices = [expert.choose(row, row + 0.1) for row in better]
    assert choices.count("b") == pytest.approx(50, abs=20)


def test_regret_of_a_linear_utility_on_the_circle():
    # On the unit circle -f1 - 2 f2 peaks at -1 and averages -6 / pi.
    regret = Regret(problems.get("dtlz2-3x2"), lambda costs: -costs @ [1, 2])
    worst = 1 / (6 / np.pi - 1)
    assert_allclose(regret.of([[0, 0.5, 0.5], [1, 0.5, 0.5]]), [0, worst], rtol=0.02, atol=1e-6)


def test_infeasible_runs_earn_nothing():
    problem, infeasible = problems.get("bnh"), [[0, 3]]
    assert hypervolume_share(problem, infeasible) == 0
    assert Regret(problem, lambda costs: -costs[:, 0]).of(infeasible) == NOTHING_FEASIBLE


def test_a_dense_front_misses_almost_no_hypervolume():
    share = hypervolume_share(problems.get("dtlz2-4x2"), reference_front("dtlz2-4x2"))
    assert 0.999 < share < 1
