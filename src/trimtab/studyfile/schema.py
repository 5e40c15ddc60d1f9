"""The keys of a study file and their types. What the values mean is checked by their classes."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from trimtab.errors import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)
_OTHER_WORDS = {
    "min": "low", "lower": "low", "max": "high", "upper": "high", "values": "choices",
    "options": "choices", "levels": "choices", "direction": "goal", "variables": "parameters",
    "metrics": "objectives", "trials": "budget", "runs": "budget", "jobs": "workers",
}  # fmt: skip
_EXPECTED = {"dict_type": "a table", "model_type": "a table", "list_type": "a list in [ ]"}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Top(_Table):
    budget: int | None = Field(None, ge=0)
    workers: int = Field(1, ge=1)
    seed: int | None = Field(None, ge=0)
    strategy: Any = "bayes"
    constraints: list[str] = []
    parameters: dict[str, Any] = {}
    objectives: dict[str, Any]
    simulator: dict[str, Any] | None = None
    cluster: dict[str, Any] | None = None
    utility: dict[str, Any] | None = None
    prefer: list[dict[str, Any]] = []


class RangeTable(_Table):
    low: Any
    high: Any
    type: str = "float"
    log: bool = False
    unit: str = ""


class ChoiceTable(_Table):
    choices: list[Any]
    type: str = "choice"
    unit: str = ""


class ObjectiveTable(_Table):
    goal: str = "target"
    unit: str = ""
    target: Any = None


class StrategyTable(_Table):
    name: str
    population: int | None = None


class FunctionTable(_Table):
    function: str
    timeout: Any = None
    vectorized: bool = False


class UtilityTable(_Table):
    kind: str
    priors: Any = None
    targets: Any = None
    function: str | None = None
    noise: dict[str, Any] | None = None


class NoiseTable(_Table):
    sigma: float | None = None
    covariance: list[list[float]] | None = None
    tie_band: float = 0.5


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
    """Return a table as its model, or refuse it in plain words."""
    check_keys(table, model.model_fields)
    try:
        return model.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
    key = first["loc"][0]
    if first["type"] == "missing":
        raise InputError(f"The key {key!r} is missing.")
    expected = _EXPECTED.get(first["type"]) or first["msg"].removeprefix("Input should be ")
    subject = f"Each item of {key}" if len(first["loc"]) > 1 else key
    raise InputError(f"{subject} must be {expected.split(',')[0]}, not {first['input']!r:.100}.")
