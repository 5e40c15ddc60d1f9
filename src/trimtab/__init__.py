"""Find the design that engineers would choose, in as few expensive simulations as possible."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from trimtab.errors import (
        Exhausted,
        InputError,
        NothingFeasible,
        SimulatorError,
        StorageError,
        TrimtabError,
    )
    from trimtab.problem.answers import Answer, Question
    from trimtab.problem.findings import Recommendation, Tradeoffs
    from trimtab.problem.objectives import Objective
    from trimtab.problem.parameters import Choice, Float, Int
    from trimtab.problem.runs import Trial
    from trimtab.problem.statements import (
        AnyOf,
        Around,
        BetterThan,
        Desirability,
        Emphasis,
        Weight,
        Within,
    )
    from trimtab.problem.utilities import Custom, FixedNoise, Linear, Targets
    from trimtab.reporting import report
    from trimtab.runners import Cluster, Command, MachineError
    from trimtab.strategies import NSGA2
    from trimtab.study import Study

# Names load on first use, so that worker processes and `trimtab --help` start quickly.
_HOMES = {
    "errors": "Exhausted InputError NothingFeasible SimulatorError StorageError TrimtabError",
    "problem.answers": "Answer Question",
    "problem.findings": "Recommendation Tradeoffs",
    "problem.objectives": "Objective",
    "problem.parameters": "Choice Float Int",
    "problem.runs": "Trial",
    "problem.statements": "AnyOf Around BetterThan Desirability Emphasis Weight Within",
    "problem.utilities": "Custom FixedNoise Linear Targets",
    "reporting": "report",
    "runners": "Cluster Command MachineError",
    "strategies": "NSGA2",
    "study": "Study",
}
__all__ = [
    "NSGA2",
    "Answer",
    "AnyOf",
    "Around",
    "BetterThan",
    "Choice",
    "Cluster",
    "Command",
    "Custom",
    "Desirability",
    "Emphasis",
    "Exhausted",
    "FixedNoise",
    "Float",
    "InputError",
    "Int",
    "Linear",
    "MachineError",
    "NothingFeasible",
    "Objective",
    "Question",
    "Recommendation",
    "SimulatorError",
    "StorageError",
    "Study",
    "Targets",
    "Tradeoffs",
    "Trial",
    "TrimtabError",
    "Weight",
    "Within",
    "report",
]


def __getattr__(name: str) -> Any:
    if name in ("acas", "integrations", "plot"):
        return import_module(f"trimtab.{name}")
    for home, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"trimtab.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'trimtab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
