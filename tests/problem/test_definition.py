import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import trimtab as tt
from trimtab.problem.constraints import parse_constraint
from trimtab.problem.definition import Problem
from trimtab.problem.space import Space

UNIT = {"x": tt.Float(0, 1)}
quick = settings(max_examples=40, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tt.Float(2, 1), "above high"),
        (lambda: tt.Float(-1, 1, log=True), "log scale"),
        (lambda: tt.Float(0, np.inf), "finite"),
        (lambda: tt.Float("0", 1), "must be a number"),
        (lambda: tt.Int(0.5, 3), "whole"),
        (lambda: tt.Choice([]), "empty"),
        (lambda: tt.Choice("abc"), "must be a list"),
        (lambda: tt.Choice(["a", "a"]), "twice"),
        (lambda: tt.Objective("target"), "target="),
        (lambda: tt.Study(UNIT, {"f": "minimze"}), "Did you mean 'minimize'"),
        (lambda: tt.Study(UNIT, {}), "one or more"),
        (lambda: tt.Study({"x": (0, 1)}, {"f": "minimize"}), "tt.Float"),
        (lambda: tt.Study(UNIT, {"x": "minimize"}), "both a parameter and an objective"),
        (lambda: tt.Study(UNIT, {"f": "minimize"}, strategy="nsga"), "nsga2"),
        (lambda: tt.Study(UNIT, {"f": "minimize"}, ["f <= 1", "f >= 2"]), "No value of 'f'"),
        (lambda: tt.Study({"c": tt.Choice(["a"])}, {"f": "minimize"}, ["c <= 1"]), "not a number"),
        (lambda: tt.Study(UNIT, {f"f{j}": "minimize" for j in range(21)}), "at most 20"),
        (lambda: tt.Study({f"x{j}": UNIT["x"] for j in range(101)}, {"f": "min"}), "at most 100"),
        (lambda: tt.Study(UNIT, {"f": "minimize"}, ["g <= 1"] * 51), "at most 50"),
    ],
)
def test_a_bad_definition_names_its_cause(make, cause):
    with pytest.raises(tt.InputError, match=cause):
        make()


@quick
@given(st.integers(1, 10**6), st.integers(0, 10**4), st.booleans(), st.floats(0, 1))
def test_whole_numbers_survive_the_cube(low, width, log, x):
    space = Space({"n": tt.Int(low, low + width, log=log)})
    value = space.decode(np.array([[x]]))
    assert low <= value <= low + width
    assert value == value.round() == space.decode(space.encode(value))


@quick
@given(st.floats(1e-15, 1e15), st.floats(1.001, 1e6), st.booleans())
def test_the_faces_of_the_cube_are_the_bounds_exactly(low, ratio, log):
    space = Space({"x": tt.Float(low, low * ratio, log=log)})
    assert space.decode(np.array([[0.0], [1.0]])).ravel().tolist() == [low, low * ratio]


def test_a_log_scale_is_even_in_decades():
    space = Space({"x": tt.Float(1e-3, 10, log=True)})
    assert_allclose(space.decode(np.array([[0.25], [0.5]])).ravel(), [1e-2, 1e-1])


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("a + 2 * b <= c", True),
        ("a+2*b<c", False),
        ("c ≥ a^2 + sqrt(abs(-b))", True),
        ("0 <= a - b <= 1", False),
        ("1e-3 <= max(a, b, 0) / c", True),
        ("peak stress (MPa) <= 300", True),
        ("`a <= b` > 5", False),
        ("yield >= 3 * wing.mass", True),
    ],
)
def test_constraints_mean_what_they_say(text, met):
    values = {"a": 1, "b": 2, "c": 5, "peak stress (MPa)": 300, "a <= b": 5}
    values |= {"yield": 9, "wing.mass": 3}
    parts = parse_constraint(text, ["a", "b", "c", "peak stress (MPa)"])
    assert all(part.low <= part.evaluate(values) <= part.high for part in parts) == met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stress", "needs <= or >="),
        ("stress == 3", "give a band"),
        ("stress =< 3", "use <= or >="),
        ("stress <= 300 MPa", "Leave units out"),
        ("stress <= 1,5", "decimal point"),
        ("1 <= 2", "names no metric"),
        ("x <= 9**9**9**9", "not finite"),
        ("sqr(x) <= 1", "sqrt"),
        ("open('made', 'w') <= 1", "unknown"),
        ("[x for x in y] <= 1", "Cannot read"),
        ("x" + "+x" * 600 + "<=1", "at most 1000"),
    ],
)
def test_an_unreadable_constraint_names_its_cause(text, cause):
    with pytest.raises(tt.InputError, match=cause):
        parse_constraint(text, [])


def test_limits_follow_an_objective_through_its_change_of_sign():
    goals = {"up": "maximize", "near": tt.Objective("target", target=10)}
    problem = Problem(UNIT, goals, ["up >= 3", "near <= 12", "g <= x", "x <= 0.9"])
    metrics = {"up": np.array([3, 2.9, 5]), "near": np.array([12, 7, 12.5]), "g": np.zeros(3)}
    outcomes = problem.outcomes(np.full((3, 1), 0.5), metrics)
    assert_allclose(problem.violation(outcomes).sum(axis=1), [0, 0.1, 0.5])
    assert_allclose(problem.costs(outcomes), [[-3, 2], [-2.9, 3], [-5, 2.5]])
    assert [limit.text for limit in problem.space.limits] == ["x <= 0.9"]
