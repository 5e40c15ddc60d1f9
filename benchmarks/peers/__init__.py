"""trimtab and its peers behind one interface, each at its own defaults.

An optimizer is built as `Optimizer(problem, seed)`. It has `add(design, outcomes)` for a
given run, and `ask() -> design` followed by `tell(outcomes)`, where NaN reports a crash.
Those that learn preferences add `interview(expert, count)` and `recommend() -> row`.
"""

from importlib import import_module, metadata

DISTRIBUTIONS = {"ax": "ax-platform"}


def load(name: str) -> type:
    """Import the optimizer class of "trimtab", "botorch", "optuna", "egobox" or "ax"."""
    return import_module(f"benchmarks.peers.{name}_adapter").Optimizer


def version(name: str) -> str:
    return metadata.version(DISTRIBUTIONS.get(name, name))
