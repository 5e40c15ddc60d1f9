"""Statements from their stored form, which is also that of a `[[prefer]]` table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from trimtab.errors import InputError, suggestion
from trimtab.problem.statements import fields
from trimtab.problem.statements.base import Statement
from trimtab.problem.statements.function import Absent, Weight
from trimtab.problem.statements.groups import AllOf, AnyOf
from trimtab.problem.statements.shapes import Around, BetterThan, Desirability, Emphasis, Within

# kind: (class, required keys, optional keys)
_KINDS: dict[str, tuple[Any, list[str], list[str]]] = {
    "emphasis": (Emphasis, ["objective", "scale"], []),
    "around": (Around, ["centre"], ["spread", "covariance"]),
    "within": (Within, ["bounds"], []),
    "desirability": (Desirability, ["objective", "points"], []),
    "better_than": (BetterThan, ["design"], []),
    "weight": (Weight, ["function"], ["within"]),
    "any_of": (AnyOf, ["statements"], []),
    "all_of": (AllOf, ["statements"], []),
}


def statement_from_json(data: Any, functions: Mapping[str, Callable[..., Any]]) -> Statement:
    """Rebuild a statement from `to_json` or a `[[prefer]]` table.

    A function missing from `functions` is an error only when something needs to call it.

    >>> print(statement_from_json({"kind": "within", "bounds": {"mass": {"high": 150}}}, {}))
    mass at most 150
    """
    table = fields.by_name(data, "A statement")
    if "kind" not in table:
        raise InputError(f"A statement needs the key 'kind'. {suggestion('', _KINDS)}")
    given = table.pop("kind")
    spelt = str(given).lower().replace("_", "").replace("-", "")
    kind = next((kind for kind in _KINDS if kind.replace("_", "") == spelt), None)
    if kind is None:
        raise InputError(f"{given!r} is not a kind of statement. {suggestion(given, _KINDS)}")
    make, required, optional = _KINDS[kind]
    if "center" in table and "centre" not in table:
        table["centre"] = table.pop("center")
    for key in table:
        if key not in required + optional:
            hint = suggestion(key, required + optional)
            raise InputError(f"Unknown key {key!r} in a statement of kind {kind!r}. {hint}")
    for key in required:
        if key not in table:
            raise InputError(f"A statement of kind {kind!r} needs the key {key!r}.")
    if kind == "weight":
        name = str(table["function"])
        return Weight(functions.get(name, Absent(name)), table.get("within"), name)
    if "statements" in table:
        if not isinstance(table["statements"], list):
            raise InputError(f"The key 'statements' of {kind!r} takes a list of statements.")
        return make(*(statement_from_json(each, functions) for each in table["statements"]))
    return make(**table)
