"""What a simulator returned, sorted into numbers, standard errors and everything else."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np

from trimtab.errors import InputError
from trimtab.problem.definition import Problem


@dataclass
class Result:
    numbers: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, metrics: Any) -> "Result":
        """Each metric is a number or (mean, standard error). Any other value is an extra."""
        if not hasattr(metrics, "items"):
            raise InputError(f"Metrics come as a dict of name to number, not {metrics!r:.200}.")
        result = cls()
        for key, value in metrics.items():
            name, plain = str(key), _plain(value)
            match plain:
                case float():
                    result.numbers[name] = plain
                case [float() as mean, float() as error] if not error < 0 and error != math.inf:
                    result.numbers[name], result.errors[name] = mean, error
                case _:
                    result.extras[name] = _storable(value)
        return result

    def absent(self, problem: Problem) -> list[str]:
        return [n for n in problem.metric_names if n not in self.numbers and n not in self.extras]

    def fault(self, problem: Problem) -> str | None:
        """Say why this result makes a failed run, if it does."""
        causes = []
        returned = [*self.numbers, *self.extras]
        spare = {name.casefold(): name for name in returned if name not in problem.metric_names}
        for name in problem.metric_names:
            if name in self.extras:
                shown = f"{self.extras[name]!r:.80}"
                causes.append(f"{name!r} is {shown}, not a number or (mean, standard error)")
            elif name not in self.numbers:
                close = get_close_matches(name.casefold(), spare, n=1)
                hint = f" (is {spare[close[0]]!r} meant?)" if close else ""
                causes.append(f"the metric {name!r} is missing{hint}")
            elif not math.isfinite(value := self.numbers[name]):
                causes.append(
                    f"{name!r} is {'NaN' if math.isnan(value) else f'infinite ({value})'}"
                )
        if self.absent(problem):
            causes.append(f"the result holds {', '.join(map(repr, returned[:30])) or 'nothing'}")
        return "; ".join(causes) or None


def _plain(value: Any) -> Any:
    """Return Python floats in place of the number types of other libraries."""
    if isinstance(value, float):
        return float(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) in (1, 2):
        return _plain(value[0]) if len(value) == 1 else [_plain(each) for each in value]
    if isinstance(value, Real | Decimal):
        with suppress(OverflowError):
            return float(value)
    return value


def _storable(value: Any) -> Any:
    def convert(part: Any) -> Any:
        return part.tolist() if isinstance(part, np.ndarray | np.generic) else str(part)

    try:
        return json.loads(json.dumps(value, default=convert))
    except (TypeError, ValueError):  # keys that JSON cannot hold must not cost the run
        return repr(value)


def read_columns(metrics: Any, count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the means and standard errors in a vectorised result of `count` runs."""
    if not hasattr(metrics, "items"):
        raise InputError(f"Metrics come as a dict of name to array, not {metrics!r:.200}.")
    means, errors = {}, {}
    for name, value in metrics.items():
        paired = isinstance(value, tuple) and len(value) == 2 and np.ndim(value[0]) > 0
        try:
            means[str(name)] = _column(value[0] if paired else value, count)
            if paired:
                errors[str(name)] = _column(value[1], count)
        except (TypeError, ValueError):
            raise InputError(
                f"The metric {name!r} must hold one number for each of the {count} designs, "
                f"not {value!r:.80}."
            ) from None
    return means, errors


def _column(value: Any, count: int) -> Any:
    column = np.asarray(value, dtype=float)
    return column.reshape(count) if column.ndim else np.full(count, column)
