"""What every statement can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from trimtab.errors import InputError, suggestion
from trimtab.problem.objectives import Objective

Objectives = Mapping[str, Objective]


class Statement(ABC):
    """A wish about the objectives. Several multiply; `AnyOf` adds."""

    @abstractmethod
    def check(self, objectives: Objectives) -> None:
        """Raise InputError unless the statement makes sense for these objectives."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the stored form, which is also that of a `[[prefer]]` table."""

    def functions(self) -> dict[str, Callable[..., Any]]:
        """Return the user's functions, which are stored by name alone."""
        return {}

    def alternatives(self) -> list[tuple[Statement, ...]]:
        """Return the statement multiplied out: a sum of products of simple statements."""
        return [(self,)]

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_names(self, names: Iterable[str], objectives: Objectives) -> None:
        kind = type(self).__name__
        for name in names:
            if name not in objectives:
                raise InputError(
                    f"{kind} names {name!r}, which is not an objective. "
                    + suggestion(name, objectives)
                )
            if objectives[name].goal == "unknown":
                raise InputError(
                    f"{kind} needs to know which way {name!r} is better, but its goal is "
                    "'unknown'. Declare the goal, or let answers teach it."
                )
