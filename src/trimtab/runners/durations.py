"""Lengths of time, as people write and read them."""

import math
import re
from datetime import timedelta
from numbers import Real

from trimtab.errors import InputError

Duration = float | str | timedelta

_UNITS = {
    **dict.fromkeys(["ms"], 1e-3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
}
_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_PART = rf"({_NUMBER})\s*({'|'.join(_UNITS)})(?![a-z])\s*"


def to_seconds(value: Duration, name: str) -> float:
    """Return a positive duration in seconds. `name` is the setting to blame for a bad one.

    >>> to_seconds("1h 30m", "timeout"), to_seconds("1-00:00:05", "walltime")
    (5400.0, 86405.0)
    """
    seconds = math.nan
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, Real) and not isinstance(value, bool):
        seconds = float(value)
    elif isinstance(value, str):
        seconds = _parse(value.strip().lower())
    if not 0 < seconds < math.inf:
        raise InputError(
            f"{name} is {value!r}. Give a positive number of seconds, "
            'or a time such as "90s", "30m", "1h 30m" or "01:30:00".'
        )
    return seconds


def _parse(text: str) -> float:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    return math.nan


def in_words(seconds: float) -> str:
    """Return a duration in its two largest units.

    >>> [in_words(each) for each in (0.25, 59.7, 5400, 90000)]
    ['0.25 s', '1 min', '1 h 30 min', '1 d 1 h']
    """
    if seconds < 9.95:
        return f"{round(seconds, 2):.2g} s"
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    day, hour = divmod(hours, 24)
    parts = [(day, "d"), (hour, "h"), (minute, "min"), (second, "s")]
    first = next(index for index, (count, _) in enumerate(parts) if count)
    return " ".join(f"{count} {unit}" for count, unit in parts[first : first + 2] if count)
