"""A collision-avoidance testbed in the style of ACAS X. A research model: not for flight."""

from trimtab.acas.advisories import Penalties
from trimtab.acas.alerts import ALERT_METRICS, BASELINE_RULE, AlertRule, Archive
from trimtab.acas.baseline import Baseline
from trimtab.acas.encounters import Encounters
from trimtab.acas.metrics import METRICS, Evaluation, compare, evaluate
from trimtab.acas.policy import Policy

__all__ = [
    "ALERT_METRICS",
    "BASELINE_RULE",
    "METRICS",
    "AlertRule",
    "Archive",
    "Baseline",
    "Encounters",
    "Evaluation",
    "Penalties",
    "Policy",
    "compare",
    "evaluate",
]
