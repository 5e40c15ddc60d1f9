"""A collision-avoidance testbed in the style of ACAS X. A research model: not for flight."""

from trimtab.acas.advisories import Penalties
from trimtab.acas.baseline import Baseline
from trimtab.acas.encounters import Encounters
from trimtab.acas.metrics import METRICS, Evaluation, evaluate
from trimtab.acas.policy import Policy

__all__ = ["METRICS", "Baseline", "Encounters", "Evaluation", "Penalties", "Policy", "evaluate"]
