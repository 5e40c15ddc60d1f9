"""Creating a study, and changing what it is after: its definition and stated preferences."""

import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.problem.changes import carry_over
from trimtab.problem.checks import whole
from trimtab.problem.definition import Problem
from trimtab.problem.statements import Statement, statement_from_json
from trimtab.problem.utilities import Custom, Utility
from trimtab.storage.store import Store
from trimtab.strategies import NSGA2
from trimtab.study.ledger import Ledger
from trimtab.study.planner import strategy_to_json


def define(
    problem: Problem,
    path: Path | None,
    seed: int | None,
    strategy: str | NSGA2,
    utility: Utility | None,
) -> Ledger:
    """Check everything first, so that a mistake neither creates nor changes a file."""
    wanted: dict[str, Any] = {"strategy": strategy_to_json(strategy), "utility": None}
    if seed is not None:
        wanted["seed"] = whole(seed, "seed", least=0)
    if utility is not None:
        from trimtab.strategies.tastes import Taste

        wanted["utility"] = Taste(problem, utility).description
    first = {"seed": secrets.randbelow(2**31), "statements": [], "queue": []} | wanted
    store = Store(path, problem, **first)
    edited = json.dumps(problem.to_json()) != json.dumps(store.settings["problem"])
    if edited or any(store.settings[name] != value for name, value in wanted.items()):
        with store.writing():
            if edited:
                _redefine(store, problem)
            for name, value in wanted.items():
                store.set(name, value)
    if isinstance(utility, Custom) and utility.function is not None:
        return Ledger(store, {utility.name: utility.function})
    return Ledger(store)


def _redefine(store: Store, problem: Problem) -> None:
    rows = carry_over(store.runs, problem)
    try:
        for data in store.settings["statements"]:
            statement_from_json(data, {}).check(problem.objectives)
        for params in store.settings["queue"]:
            problem.space.row(params)
    except InputError as error:
        raise InputError(
            f"This edit does not fit a stated preference or a queued design: {error} Nothing was "
            "changed. First withdraw the preference, or run the queued design."
        ) from None
    store.redefine(problem, rows)


def state(ledger: Ledger, statements: Sequence[Statement]) -> None:
    from trimtab.problem.weights import check_statements

    with ledger.transaction():
        history = ledger.history()
        observed = history.problem.costs(history.outcomes[history.feasible][-1000:])
        check_statements(history.problem, statements, observed)
        ledger.store.set("statements", [statement.to_json() for statement in statements])
    for statement in statements:
        ledger.functions |= statement.functions()
