"""A study file, checked and turned into the objects of the Python interface."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.problem.checks import one_of, whole
from trimtab.problem.definition import Problem
from trimtab.problem.objectives import Objective
from trimtab.problem.parameters import Choice, Float, Int, Parameter
from trimtab.problem.statements import Statement, statement_from_json
from trimtab.problem.utilities import FixedNoise, Utility, utility_from_json, utility_to_json
from trimtab.runners import Cluster, Command
from trimtab.runners.durations import to_seconds
from trimtab.strategies import NSGA2
from trimtab.studyfile import schema
from trimtab.studyfile.functions import NamedFunction
from trimtab.studyfile.schema import check_keys, keys_of, misplaced, validated
from trimtab.studyfile.syntax import read_toml

SUFFIX = ".trimtab"
_RANGES: dict[str, type[Float | Int]] = {"float": Float, "real": Float, "int": Int, "integer": Int}


@dataclass(frozen=True)
class StudyFile:
    """What a TOML file says. Reading it runs none of the user's code."""

    path: Path
    problem: Problem
    budget: int | None
    workers: int
    seed: int | None
    strategy: str | NSGA2
    utility: Utility | None
    statements: tuple[Statement, ...]
    functions: dict[str, NamedFunction]
    cluster: Cluster | None
    simulator_table: Mapping[str, Any] | None

    @property
    def data(self) -> Path:
        """Where the runs and answers are kept."""
        return self.path.with_suffix(SUFFIX)

    def simulator(self) -> tuple[Any, dict[str, Any]]:
        """Return what `Study.optimize` runs, and its options `timeout` and `vectorized`."""
        table, folder = self.simulator_table, self.path.resolve().parent
        if table is None:
            raise InputError(
                f"{self.path} has no [simulator] table. Add one with a command or a function, or "
                "run experiments by hand with `trimtab ask` and `trimtab tell`."
            )
        with _at(self.path), _at("[simulator]"):
            if "command" in table:
                command = Command(**table, base=folder)
                command.check(self.problem.parameters)
                return command, {"timeout": None, "vectorized": False}
            checked = validated(schema.FunctionTable, table)
            timeout = None if checked.timeout is None else to_seconds(checked.timeout, "timeout")
            function = NamedFunction(checked.function, folder).loaded
            return function, {"timeout": timeout, "vectorized": checked.vectorized}


@contextmanager
def _at(place: object, advice: str = "") -> Iterator[None]:
    """Start any refusal with the place that caused it. `advice`, if any, replaces its words."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {advice or error}") from None


def is_data(path: Path) -> bool:
    """Tell a study's data from its TOML file. Python lets the data have any name."""
    if path.suffix.lower() in (SUFFIX, ".toml") or not path.is_file():
        return path.suffix.lower() == SUFFIX
    with path.open("rb") as stream:
        return stream.read(6) == b"SQLite"


def _refuse_near_miss(path: Path) -> None:
    """Point to the study that was meant by a name without its suffix, or by a table."""
    if not path.is_file() or path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        for meant in (f"{path}.toml", f"{path}{SUFFIX}"):
            if Path(meant).is_file():
                raise InputError(f"{path} is not a study. Did you mean {meant}?")


def read_study_file(file: str | PathLike[str]) -> StudyFile:
    """Read and check a study's TOML file."""
    path = Path(file)
    if is_data(path):
        raise InputError(f"This needs the study's TOML file; {path.name} holds only its data.")
    _refuse_near_miss(path)
    tables = read_toml(path)
    for key, kind in (("constraints", str), ("prefer", dict)):
        if isinstance(tables.get(key), kind):
            tables[key] = [tables[key]]
    with _at(path):
        if isinstance(tables.get("constraints"), dict):
            raise InputError(
                'constraints is a list at the top of the file: constraints = ["stress <= 300"]'
            )
        top = validated(schema.Top, tables)
        for key, least in (("budget", 0), ("workers", 1), ("seed", 0)):
            whole(tables.get(key, least), key, least)
        problem = Problem(
            {name: _parameter(name, table) for name, table in top.parameters.items()},
            {name: _objective(name, table) for name, table in top.objectives.items()},
            top.constraints,
        )
        folder = path.resolve().parent
        names = _function_names([top.prefer, top.utility])
        functions = {name: NamedFunction(name, folder) for name in names}
        if top.simulator is not None:
            _check_simulator(top.simulator)
        return StudyFile(
            path,
            problem,
            top.budget,
            top.workers,
            top.seed,
            _strategy(top.strategy),
            None if top.utility is None else _utility(top.utility, problem, functions),
            tuple(_statements(top.prefer, problem, functions)),
            functions,
            None if top.cluster is None else _cluster(top.cluster),
            top.simulator,
        )


def _parameter(name: str, table: Any) -> Parameter:
    with _at(f"parameter {name!r}"):
        if not isinstance(table, dict):
            raise InputError(
                misplaced(name)
                or f"Write {{ low = ..., high = ... }} or {{ choices = [...] }}, not {table!r}."
            )
        if "choices" in table:
            listed = validated(schema.ChoiceTable, table)
            one_of(listed.type.lower(), ("choice", "categorical"), "type, for a list of choices:")
            return Choice(listed.choices, unit=listed.unit)
        check_keys(table, [*keys_of(schema.RangeTable), "choices"])
        span = validated(schema.RangeTable, table)
        kind = _RANGES[one_of(span.type.lower(), _RANGES, "type")]
        return kind(span.low, span.high, log=span.log, unit=span.unit)


def _objective(name: str, table: Any) -> Objective:
    if not isinstance(table, dict):
        with _at(f"objective {name!r}", misplaced(name)):
            return Objective(table)
    with _at(f"objective {name!r}"):
        checked = validated(schema.ObjectiveTable, table)
        if "goal" not in table and "target" not in table:
            raise InputError("The key 'goal' is missing.")
        return Objective(checked.goal, unit=checked.unit, target=checked.target)


def _strategy(given: Any) -> str | NSGA2:
    with _at("strategy"):
        table = validated(
            schema.StrategyTable, given if isinstance(given, dict) else {"name": given}
        )
        name = one_of(table.name.lower().replace("-ii", "2"), ("bayes", "nsga2"), "strategy")
        if table.population is None:
            return str(name)
        if name != "nsga2":
            raise InputError('Only "nsga2" has a population.')
        return NSGA2(table.population)


def _function_names(tables: Any) -> Iterator[str]:
    if isinstance(tables, list):
        for table in tables:
            yield from _function_names(table)
    elif isinstance(tables, dict):
        if "function" in tables:
            yield str(tables["function"])
        yield from _function_names(tables.get("statements"))


def _statements(
    tables: list[dict[str, Any]], problem: Problem, functions: Mapping[str, NamedFunction]
) -> Iterator[Statement]:
    for number, table in enumerate(tables, 1):
        with _at(f"[[prefer]] number {number}", "".join(map(misplaced, table))):
            statement = statement_from_json(table, functions)
            statement.check(problem.objectives)
        yield statement


def _utility(
    table: dict[str, Any], problem: Problem, functions: Mapping[str, NamedFunction]
) -> Utility:
    with _at("[utility]"):
        checked = validated(schema.UtilityTable, table)
        kind = one_of(checked.kind.lower(), ("linear", "targets", "custom"), "kind")
        for key, owner in (("targets", "targets"), ("function", "custom")):
            if (key in table) != (kind == owner):
                verb = "needs" if kind == owner else "does not take"
                raise InputError(f"The kind {kind!r} {verb} the key {key!r}.")
        check_keys(checked.noise or {}, keys_of(FixedNoise))
        utility = utility_from_json({**table, "kind": kind}, functions)
        utility_to_json(utility, problem.objectives)  # which checks it against the objectives
        return utility


def _check_simulator(table: dict[str, Any]) -> None:
    command_keys = [key for key in inspect.signature(Command).parameters if key != "base"]
    function_keys = keys_of(schema.FunctionTable)
    with _at("[simulator]"):
        check_keys(table, [*command_keys, *function_keys])
        if ("command" in table) == ("function" in table):
            raise InputError("Give either a command or a function.")
        if isinstance(table.get("command"), str) and "\u00a0" in table["command"]:
            raise InputError("The command holds a no-break space, which parts no words: retype it.")
        kind, own = ("command", command_keys) if "command" in table else ("function", function_keys)
        if foreign := [key for key in table if key not in own]:
            raise InputError(f"The key {foreign[0]!r} does not apply to a {kind}.")


def _cluster(table: dict[str, Any]) -> Cluster:
    with _at("[cluster]"):
        check_keys(table, keys_of(Cluster))
        return Cluster(**table)
