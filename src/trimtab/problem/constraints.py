"""Constraints such as "stress <= 300" or "inner + 2 * wall <= outer".

The text is parsed into a tree of arithmetic that this module walks. Nothing in it is executed.
"""

import ast
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError, suggestion

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan")
}
_EXTREMES = {"min": np.minimum, "max": np.maximum}
_SYMBOLS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "^": "**"})
_COMPARISON = re.compile(r"(<=|>=|<|>)(?=(?:[^`]*`[^`]*`)*[^`]*$)")  # outside back-quotes
_LONGEST = 1000

Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class Constraint:
    """`low <= quantity <= high`, where the quantity is a name or a formula of names."""

    text: str
    quantity: str
    low: float
    high: float
    names: frozenset[str]
    evaluate: Callable[[Columns], Floats] = field(compare=False, repr=False)


@dataclass(frozen=True)
class _Term:
    text: str
    names: frozenset[str]
    evaluate: Callable[[Columns], Any]


def parse_constraint(text: str, known: Collection[str]) -> list[Constraint]:
    """Return one constraint for each comparison in `text`. `known` names need no quoting.

    >>> [(c.quantity, c.low, c.high) for c in parse_constraint("1 <= sag <= 2 * 3", [])]
    [('sag', 1.0, inf), ('sag', -inf, 6.0)]
    """
    if not isinstance(text, str):
        raise InputError(f'A constraint is text such as "stress <= 300", not {text!r}.')
    if len(text) > _LONGEST:
        raise InputError(f"A constraint is at most {_LONGEST} characters long: {text[:40]!r}...")
    try:
        pieces = _COMPARISON.split(_quote(text, known))
        if any("=" in re.sub("`.*?`", "", side) for side in pieces[::2]):
            raise InputError("use <= or >=; for an equality give a band, as in 0.99 <= x <= 1.01")
        if len(pieces) < 3:
            raise InputError('it needs <= or >=, as in "stress <= 300"')
        terms = [_term(side) for side in pieces[::2]]
        return [_compare(text, *each) for each in zip(terms, pieces[1::2], terms[1:], strict=False)]
    except (InputError, RecursionError) as error:
        raise InputError(f"Cannot read the constraint {text!r}: {error}.") from None


def _quote(text: str, known: Collection[str]) -> str:
    """Back-quote declared names, which may hold spaces or be Python keywords."""
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(`.*?`)|(?<![\w.])({names})(?![\w.(])|([≤≥−×^])")
    return pattern.sub(lambda m: m[1] or (f"`{m[2]}`" if m[2] else m[3].translate(_SYMBOLS)), text)


def _compare(text: str, left: _Term, sign: str, right: _Term) -> Constraint:
    if not left.names and not right.names:
        raise InputError("it names no metric or parameter")
    at_most = sign.startswith("<")
    if not left.names:
        left, right, at_most = right, left, not at_most
    if right.names:
        first, second = left.evaluate, right.evaluate
        name = f"{left.text} - ({right.text})"
        left, limit = _Term(name, left.names | right.names, lambda c: first(c) - second(c)), 0.0
    else:
        with np.errstate(all="ignore"):
            limit = float(right.evaluate({}))
        if not math.isfinite(limit):
            raise InputError(f"the limit {right.text} is not finite")
    if "=" not in sign:
        limit = math.nextafter(limit, -math.inf if at_most else math.inf)
    low, high = (-math.inf, limit) if at_most else (limit, math.inf)
    return Constraint(text, left.text, low, high, left.names, left.evaluate)


def _term(side: str) -> _Term:
    quoted: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        quoted[key := f"_q{len(quoted)}_"] = match[1] or match[0]
        return key

    # Words are swapped out too: Python would normalise µ, and reject "yield" or "wing.mass".
    source = re.sub(r"`(.+?)`|(?<![\w.])[^\W\d][\w.]*(?![\w.]|\s*\()", stand_in, side.strip())
    text = side.strip().replace("`", "")
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(
            f"{text!r} is not a number, a name or a formula. Leave units out, and put a name "
            "that holds spaces in back-quotes, as in `peak stress` <= 300"
        ) from None
    return _Term(text, frozenset(quoted.values()), _walk(tree, quoted))


def _walk(node: ast.expr, names: Mapping[str, str]) -> Callable[[Columns], Any]:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return lambda columns: np.float64(value)
        case ast.Name(id=key) if key in names:
            return lambda columns: columns[names[key]]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            function, operands = _OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            function, operands = _OPERATORS[type(sign)], [operand]
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _FUNCTIONS:
            function, operands = _FUNCTIONS[name], [operand]
        case ast.Call(func=ast.Name(id=name), args=[_, _, *_], keywords=[]) if name in _EXTREMES:
            function, operands = lambda *values: reduce(_EXTREMES[name], values), node.args
        case ast.Call(func=ast.Name(id=name)):
            hint = suggestion(name, [*_FUNCTIONS, *_EXTREMES])
            raise InputError(f"{name}() is unknown or has the wrong arguments. {hint[:-1]}")
        case ast.Tuple():
            raise InputError("write numbers with a decimal point and no commas")
        case _:
            raise InputError("only numbers, names, + - * / ** and a few functions are allowed")
    parts = [_walk(operand, names) for operand in operands]
    return lambda columns: function(*(part(columns) for part in parts))
