"""The keys of a study file and their types. What the values mean is checked by their classes.

These are plain dataclasses: every command reads them, and building pydantic models would slow each.
"""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, TypeVar, get_args, get_origin

from trimtab.errors import InputError, suggestion

Table = dict[str, Any]
Model = TypeVar("Model")
_OTHER_WORDS = {
    "min": "low", "lower": "low", "max": "high", "upper": "high", "values": "choices",
    "options": "choices", "levels": "choices", "direction": "goal", "variables": "parameters",
    "metrics": "objectives", "trials": "budget", "runs": "budget", "jobs": "workers",
}  # fmt: skip
_IN_WORDS = {
    int: "a whole number",
    str: "text in quotes",
    bool: "true or false",
    list: "a list in [ ]",
    dict: "a table",
}


@dataclass
class Top:
    objectives: Table
    parameters: Table = field(default_factory=dict)
    constraints: list[str] = field(default_factory=list)
    budget: int | None = None
    workers: int = 1
    seed: int | None = None
    strategy: Any = "bayes"
    simulator: Table | None = None
    cluster: Table | None = None
    utility: Table | None = None
    prefer: list[Table] = field(default_factory=list)


@dataclass
class RangeTable:
    low: Any
    high: Any
    type: str = "float"
    log: bool = False
    unit: str = ""


@dataclass
class ChoiceTable:
    choices: list[Any]
    type: str = "choice"
    unit: str = ""


@dataclass
class ObjectiveTable:
    goal: str = "target"
    unit: str = ""
    target: Any = None


@dataclass
class StrategyTable:
    name: str
    population: int | None = None


@dataclass
class FunctionTable:
    function: str
    timeout: Any = None
    vectorized: bool = False


@dataclass
class UtilityTable:
    kind: str
    priors: Any = None
    targets: Any = None
    function: str | None = None
    noise: Table | None = None


def keys_of(model: Any) -> list[str]:
    return [each.name for each in fields(model)]


def check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse the first unknown key, naming the nearest known one."""
    for key in table:
        if key in known:
            continue
        meant = _OTHER_WORDS.get(key.lower())
        advice = misplaced(key) or suggestion(meant if meant in known else key, known)
        raise InputError(f"Unknown key {key!r}. {advice}")


def misplaced(key: str) -> str:
    """TOML puts a key into the table above it, which surprises everyone once."""
    if key in ("budget", "workers", "seed", "strategy", "constraints"):
        return f"{key} belongs at the top of the file, above the first [table]."
    return ""


def validated(model: type[Model], table: Mapping[str, Any]) -> Model:
    """Return a table as its dataclass, or refuse it in plain words."""
    check_keys(table, keys_of(model))
    values = {}
    for each in fields(model):  # type: ignore[arg-type]
        if each.name in table:
            values[each.name] = _typed(table[each.name], each.type, each.name)
        elif each.default is MISSING and each.default_factory is MISSING:
            raise InputError(f"The key {each.name!r} is missing.")
    return model(**values)


def _typed(value: Any, annotation: Any, what: str) -> Any:
    if type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    kind = get_origin(annotation) or annotation
    if kind is int and isinstance(value, float) and value.is_integer():
        return int(value)  # budget = 1e4
    if kind is not Any and type(value) is not kind:
        raise InputError(f"{what} must be {_IN_WORDS[kind]}, not {value!r:.100}.")
    if kind is list:
        return [_typed(item, get_args(annotation)[0], f"Each item of {what}") for item in value]
    return value
