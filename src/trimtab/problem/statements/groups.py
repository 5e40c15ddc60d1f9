"""Sums and products of statements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trimtab.errors import InputError
from trimtab.problem.statements.base import Objectives, Statement

_MAX_ALTERNATIVES = 64


@dataclass(frozen=True, init=False)
class _Group(Statement):
    statements: tuple[Statement, ...]

    def __init__(self, *statements: Statement | Sequence[Statement]) -> None:
        parts = tuple(AllOf(*s) if isinstance(s, list | tuple) else s for s in statements)
        if not parts:
            raise InputError(f"{type(self).__name__} needs at least one statement.")
        for part in parts:
            if not isinstance(part, Statement):
                raise InputError(f"{part!r} is not a statement, such as Emphasis or Within.")
        self._set(statements=parts)
        self.alternatives()  # refuses too many
        self.functions()  # refuses two of one name

    def check(self, objectives: Objectives) -> None:
        for statement in self.statements:
            statement.check(objectives)

    def functions(self) -> dict[str, Callable[..., Any]]:
        found: dict[str, Callable[..., Any]] = {}
        for statement in self.statements:
            for name, function in statement.functions().items():
                if found.setdefault(name, function) != function:
                    raise InputError(
                        f"Two different weights are named {name!r}. Pass name= to tell them apart."
                    )
        return found

    def _limited(self, alternatives: list[tuple[Statement, ...]]) -> list[tuple[Statement, ...]]:
        if len(alternatives) > _MAX_ALTERNATIVES:
            raise InputError(
                f"These statements multiply out to more than {_MAX_ALTERNATIVES} alternatives. "
                "Use fewer, or one Weight."
            )
        return alternatives

    def _joined(self, word: str) -> str:
        return word.join(f"({s})" if isinstance(s, _Group) else str(s) for s in self.statements)


class AnyOf(_Group):
    """Alternatives, each with an equal share of the weight. A list among them is a product."""

    def alternatives(self) -> list[tuple[Statement, ...]]:
        return self._limited([each for s in self.statements for each in s.alternatives()])

    def to_json(self) -> dict[str, Any]:
        return {"kind": "any_of", "statements": [s.to_json() for s in self.statements]}

    def __str__(self) -> str:
        return self._joined(" or ")


class AllOf(_Group):
    """The product of statements."""

    def alternatives(self) -> list[tuple[Statement, ...]]:
        products: list[tuple[Statement, ...]] = [()]
        for statement in self.statements:
            products = self._limited([a + b for a in products for b in statement.alternatives()])
        return products

    def to_json(self) -> dict[str, Any]:
        return {"kind": "all_of", "statements": [s.to_json() for s in self.statements]}

    def __str__(self) -> str:
        return self._joined(" and ")
