"""Taking metrics from what a simulator wrote: JSON, or numbers found by pattern."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from trimtab.errors import InputError, suggestion
from trimtab.runners.outcome import DesignError
from trimtab.runners.text import read_text

STDOUT = "stdout.log"
STDERR = "stderr.log"

# Fortran writes D or Q for E, drops the letter from three-digit exponents (1.5-120), and
# fills a field that overflows with asterisks.
NUMBER = (
    r"(?i:[-+−]?(?:\d*\.\d+[-+]\d{3}(?![\d.])|(?:\d+\.?\d*|\.\d+)(?:[edq][-+−]?\d+)?"
    r"|nan\b|inf(?:inity)?\b)|\*{3,})"
)


def is_number(text: object) -> bool:
    return isinstance(text, str) and "*" not in text and bool(re.fullmatch(NUMBER, text.strip()))


def to_number(text: str) -> float:
    """Return the number in `text`, which may be spelt as Fortran does. Raises ValueError.

    >>> [to_number(each) for each in ("1.5D+03", "0.25-120", " -.5")]
    [1500.0, 2.5e-121, -0.5]
    """
    text = text.strip().replace("−", "-")
    return float(re.sub(r"(?<=[\d.])(?:[dDqQ]|(?=[-+]\d{3}$))", "e", text))


@dataclass(frozen=True)
class Pattern:
    """Where one metric stands: in group 1 of the last match of `regex` in `file`."""

    file: str
    regex: re.Pattern[str]
    shown: str

    @classmethod
    def parse(cls, name: str, setting: str | Mapping[str, str]) -> "Pattern":
        """Build from a regular expression, or from a table of `file` and `pattern` or `after`."""
        table = dict(setting) if isinstance(setting, Mapping) else {"pattern": setting}
        keys = ("file", "pattern", "after")
        for key, value in table.items():
            if key not in keys:
                raise InputError(f"metrics.{name} has no key {key!r}. {suggestion(key, keys)}")
            if not isinstance(value, str) or not value:
                raise InputError(f"metrics.{name}: {key} must be text, not {value!r}.")
        if ("pattern" in table) == ("after" in table):
            raise InputError(f"metrics.{name} needs either 'pattern' or 'after'.")
        if shown := table.get("after"):
            source = r"[^\S\n]+".join(map(re.escape, shown.split()))
        else:
            shown = table["pattern"]
            source = shown.replace("{number}", f"({NUMBER})")
        try:
            if not re.compile(source).groups:
                source = _then_number(source)
            regex = re.compile(source, re.MULTILINE)
        except re.error as error:
            raise InputError(f"metrics.{name}: {shown!r} is not a pattern: {error}.") from None
        if regex.groups > 1:
            raise InputError(
                f"metrics.{name}: {shown!r} has {regex.groups} groups. Keep one, around the "
                "number, and write the others as (?:...)."
            )
        return cls(table.get("file", STDOUT), regex, shown)

    def find(self, name: str, text: str) -> float:
        """Return the last value in `text`, since solvers print one at every iteration."""
        matches = [match for match in self.regex.finditer(text) if match[1] is not None]
        if not matches:
            raise DesignError(f"metric {name!r} is missing: no {self.shown!r} in {self.file}")
        found, rest = matches[-1][1].strip(), text[matches[-1].end(1) :][:40]
        # A group such as ([\d.]+) must not turn 1.5D+03 into 1.5, nor 12,5 into 12.
        if cut := re.match(r"[eEdDqQ][-+]?\d+" if "." in found else r"[,eEdDqQ][-+]?\d+", rest):
            found += cut[0]
        try:
            return to_number(found)
        except ValueError:
            hint = " (is the comma a decimal point or a separator?)" if "," in found else ""
            raise DesignError(
                f"metric {name!r} is {found!r} in {self.file}, which is not a number{hint}"
            ) from None


def _then_number(label: str) -> str:
    """Extend a label to the number after it. The label must not be part of a longer word."""
    flags = re.match(r"(?:\(\?[a-z]+\))*", label)
    assert flags is not None
    edge = r"(?!(?<=\w)\w)"
    return rf"{flags[0]}{edge}(?:{label[flags.end() :]}){edge}(?:[\s=:]|\.{{2,}})*({NUMBER})"


def read_patterns(
    folder: Path, patterns: Mapping[str, Pattern], needed: Collection[str]
) -> dict[str, float]:
    """Return each pattern's metric from the files in `folder`. Only `needed` ones must be there."""
    read = cache(read_output)
    found = {}
    for name, pattern in patterns.items():
        try:
            found[name] = pattern.find(name, read(folder, pattern.file))
        except DesignError:
            if name in needed:
                raise
    return found


def read_output(folder: Path, file: str) -> str:
    """Return the text of a file that the simulator should have written."""
    if not (folder / file).is_file():
        raise DesignError(f"the simulator did not write {file}")
    return read_text(folder / file)


def read_json(folder: Path, file: str) -> dict[str, Any] | None:
    """Return the object in `file` or, without that file, the last one printed, if any."""
    if not (folder / file).is_file():
        return last_json_object(read_text(folder / STDOUT, last=2**22))
    try:
        found = json.loads(_respell(read_text(folder / file)))
    except json.JSONDecodeError as error:
        raise DesignError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise DesignError(f'{file} must hold one object, such as {{"mass": 1.5}}')
    return found


def unquote(metrics: Mapping[str, Any], needed: Collection[str]) -> dict[str, Any]:
    """Read the `needed` metrics as numbers if they came in quotes, as shell scripts write them."""
    return {
        name: to_number(value) if name in needed and is_number(value) else value
        for name, value in metrics.items()
    }


def last_json_object(text: str) -> dict[str, Any] | None:
    """Return the last outermost JSON object in a log. It may span lines, or share one.

    >>> last_json_object('{"step": 1}\\ndone {"mass": 2.D0, "mesh": {"cells": 9}} in {3} s')
    {'mass': 2.0, 'mesh': {'cells': 9}}
    """
    decoder = json.JSONDecoder()
    found, end = None, 0
    for start in re.finditer(r'\{\s*"', text := _respell(text)):
        if start.start() >= end:
            # A broken last object must not let an earlier iteration's pass for the result.
            found = None
            with suppress(json.JSONDecodeError):
                found, end = decoder.raw_decode(text, start.start())
    return found


def _respell(text: str) -> str:
    """Rewrite values that C, Fortran and bc print (nan, 1.D0, .5) as Python's JSON reads them."""

    def as_json(match: re.Match[str]) -> str:
        if not match[2] or re.fullmatch(r"-?(0|[1-9]\d*)", match[2]):
            return match[0]
        return match[1] + ("NaN" if "*" in match[2] else json.dumps(to_number(match[2])))

    return re.sub(rf'"(?:[^"\\\n]|\\.)*"|([:\[,]\s*)({NUMBER})(?=\s*[,\]}}])', as_json, text)
