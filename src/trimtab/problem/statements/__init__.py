"""What users can say about the results they want, in their own units and directions.

Each statement stands for a weight over the objectives; `problem.weights` turns it into numbers.
A statement refuses what is wrong in itself when it is made, and what does not fit the study in
`check`.
"""

from trimtab.problem.statements.base import Statement
from trimtab.problem.statements.function import Weight
from trimtab.problem.statements.groups import AllOf, AnyOf
from trimtab.problem.statements.reading import statement_from_json
from trimtab.problem.statements.shapes import Around, BetterThan, Desirability, Emphasis, Within

__all__ = [
    "AllOf",
    "AnyOf",
    "Around",
    "BetterThan",
    "Desirability",
    "Emphasis",
    "Statement",
    "Weight",
    "Within",
    "statement_from_json",
]
