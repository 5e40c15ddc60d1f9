"""The dashboard's form for stating a preference, as typed, turned into a statement."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

from trimtab.errors import InputError
from trimtab.problem.statements import Around, BetterThan, Emphasis, Statement, Within
from trimtab.study import Study


class Wish(BaseModel):
    """`rows` holds two boxes for each objective: low and high, or centre and spread."""

    model_config = ConfigDict(extra="forbid")
    kind: Literal["within", "around", "emphasis", "better_than"]
    rows: Mapping[str, tuple[str, str]] = {}
    objective: str = ""
    scale: str = ""
    run: str = ""

    def statement(self, study: Study) -> Statement:
        if self.kind == "emphasis":
            return Emphasis(self.objective, _number(self.scale, "The amount"))
        if self.kind == "better_than":
            trials, typed = study.trials, self.run.strip()
            if not (typed.isdecimal() and len(typed) < 10 and int(typed) < len(trials)):
                raise InputError(f"There is no run {typed!r}. Give its number, from the table.")
            return BetterThan(trials[int(typed)])
        rows = {name: boxes for name, boxes in self.rows.items() if "".join(boxes).strip()}
        if not rows:
            raise InputError("Fill in at least one objective.")
        if self.kind == "within":
            return Within(
                {
                    name: [_number(b, f"The limit on {name}") if b.strip() else None for b in boxes]
                    for name, boxes in rows.items()
                }
            )
        return Around(
            {name: _number(at, f"The aim for {name}") for name, (at, _) in rows.items()},
            {name: _number(by, f"The spread of {name}") for name, (_, by) in rows.items()},
        )


def _number(typed: str, what: str) -> float:
    """A comma is refused, since 1,500 means different things in different places."""
    try:
        return float(typed.replace("−", "-"))
    except ValueError:
        hint = " Write decimals with a point, and no separators." * ("," in typed)
        raise InputError(f"{what} must be a number, not {typed!r}.{hint}") from None
