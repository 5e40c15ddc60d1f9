import json

import numpy as np
import pytest

from trimtab.errors import InputError
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.statements import (
    AllOf,
    AnyOf,
    Around,
    BetterThan,
    Desirability,
    Emphasis,
    Weight,
    Within,
    statement_from_json,
)
from trimtab.problem.weights import check_statements

PROBLEM = Problem(
    {},
    {
        "mass": "minimize",
        "range": "maximize",
        "heat": Objective("target", target=20),
        "feel": "unknown",
    },
)
OBSERVED = np.array([[60, -10, 1, 0], [90, -30, 3, 1], [120, -35, 0.5, 2]], dtype=float)
CENTRE = {"range": 20, "mass": 80}


def light(y):
    return 1 / y["mass"]


GOOD = [
    Emphasis("mass", scale=np.float32(15)),
    Around(CENTRE, spread={"mass": 5, "range": 2}),
    Around(CENTRE, covariance=np.array([[4e-30, 1e-15], [1e-15, 25]])),
    Within({"mass": (0, 150), "range": (12, None), "heat": (-np.inf, 25)}),
    Desirability("mass", [(120, 0.0), (60, 1.0), (90, 0.5)]),
    Desirability("heat", [(10, 0), (19, 1), (22, 1), (24, 0)]),
    BetterThan({"mass": 80, "range": 20, "heat": 20, "feel": 1, "stress": 7}),
    Weight(light, within={"mass": (1, 100)}),
    AnyOf(Emphasis("mass", 3), [Emphasis("range", 2), Weight(light)]),
]


@pytest.mark.parametrize("statement", GOOD, ids=lambda s: type(s).__name__)
def test_statements_survive_storage(statement):
    check_statements(PROBLEM, [statement], OBSERVED)
    check_statements(PROBLEM, [statement], OBSERVED[:0])
    stored = json.loads(json.dumps(statement.to_json(), allow_nan=False))
    assert statement_from_json(stored, statement.functions()) == statement
    assert "mass" in str(statement) or "heat" in str(statement)


def test_a_missing_function_is_named_when_it_is_needed():
    statement = statement_from_json(Weight(light).to_json(), {})
    assert str(statement) == "weighted by light"
    with pytest.raises(InputError, match=r"functions=\{'light'"):
        check_statements(PROBLEM, [statement], OBSERVED)


def table(**keys):
    return statement_from_json(keys, {})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Emphasis("mas", 1), "Did you mean 'mass'"),
        (lambda: Emphasis("mass", 0), "must be positive"),
        (lambda: Emphasis("mass", np.nan), "must be finite"),
        (lambda: Emphasis("feel", 1), "which way"),
        (lambda: Around(CENTRE), "either spread or covariance"),
        (lambda: Around(CENTRE, spread={"mass": 1}), "spread names"),
        (lambda: Around(CENTRE, spread={"mass": 1, "range": -1}), "positive"),
        (lambda: Around(CENTRE, covariance=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: Around(CENTRE, covariance=[[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: Around(CENTRE, covariance=[1, 1]), "2 by 2"),
        (lambda: Within({}), "at least one"),
        (lambda: Within({"mass": 150}), r"\(low, high\)"),
        (lambda: Within({"mass": (150, 0)}), "must be below"),
        (lambda: Desirability("mass", [(1, 1)]), "two points"),
        (lambda: Desirability("mass", [(1, 1), (1, 0)]), "twice"),
        (lambda: Desirability("mass", [(1, 1), (2, 0), (3, 0.5)]), "monotone"),
        (lambda: Desirability("range", [(1, 1), (2, 0)]), "monotone"),
        (lambda: Desirability("heat", [(10, 0), (25, 1), (30, 0)]), "monotone"),
        (lambda: BetterThan({"mass": 80, "rang": 20}), "Did you mean 'range'"),
        (lambda: BetterThan({"mass": np.nan}), "finite"),
        (lambda: Weight(3), "needs a function"),
        (lambda: Weight(lambda y: -1.0), "non-negative"),
        (lambda: Weight(lambda y: 9 - y["mass"], within={"mass": (0, 10)}), "non-negative"),
        (lambda: Weight(lambda y: 80 - y["mass"]), "non-negative"),
        (lambda: Weight(lambda y: y["mas"]), "Did you mean 'mass'"),
        (lambda: Weight(lambda y: 1 if y["mass"] < 3 else 0), "dict of arrays"),
        (lambda: AllOf(Weight(lambda y: 1), Weight(lambda y: 2)), "name="),
        (lambda: AllOf(Within({"mass": (0, 1)}), Within({"mass": (2, 3)})), "use AnyOf"),
        (lambda: AllOf(*[AnyOf(*GOOD[:3])] * 4), "alternatives"),
        (lambda: AnyOf(), "at least one"),
        (lambda: "mass < 3", "not a statement"),
        (lambda: table(objective="mass"), "'kind'"),
        (lambda: table(kind="emphasise"), "Did you mean 'emphasis'"),
        (lambda: table(kind="emphasis", objective="mass", scal=1), "Did you mean 'scale'"),
        (lambda: table(kind="emphasis", objective="mass"), "needs the key 'scale'"),
    ],
)
def test_a_wrong_statement_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        check_statements(PROBLEM, [make()], OBSERVED)
