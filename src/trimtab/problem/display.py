"""Numbers and small tables as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, keeping everyday sizes out of exponent form.

    >>> number(123456.7), number(0.00123456), number(2e-9)
    ('123457', '0.001235', '2e-09')
    """
    value += 0.0  # drops the sign of -0
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:.{digits}g}"


def quantity(value: Any, unit: str = "", digits: int = 4) -> str:
    text = number(value, digits) if isinstance(value, float) else str(value)
    return f"{text} {unit}" if unit else text


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def digits_apart(a: float, b: float) -> int:
    """Return enough significant digits to show that two numbers differ, if they do."""
    return next((d for d in range(4, 18) if number(a, d) != number(b, d)), 4)


def listing(values: Mapping[str, Any], described: Mapping[str, Any]) -> str:
    """Return "mass = 12 kg, range = 80 km" for the names in `described`, which gives units."""
    return ", ".join(
        f"{name} = {quantity(values[name], each.unit)}"
        for name, each in described.items()
        if name in values
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    """Never rounds a doubt away."""
    return "over 99%" if 0.99 < share < 1 else "under 1%" if share < 0.01 else f"{share:.0%}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
