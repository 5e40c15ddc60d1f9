"""Forms of utility that a user can declare, with their priors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import InputError
from trimtab.problem.checks import covariance_matrix, finite, one_of, positive
from trimtab.problem.objectives import Objective

Functions = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class FixedNoise:
    """Lepird's answer model: each answer draws the parameters afresh, with this covariance.

    Give `sigma` (one standard deviation for all) or a `covariance` matrix in the parameters'
    order. Answers within `tie_band` standard deviations are ties. There are no lapses.
    """

    sigma: float | None = None
    _: KW_ONLY
    covariance: Sequence[Sequence[float]] | None = None
    tie_band: float = 0.5

    def __post_init__(self) -> None:
        if (self.sigma is None) == (self.covariance is None):
            raise InputError("FixedNoise takes either sigma or covariance.")
        if self.sigma is not None:
            positive(self.sigma, "sigma")
        positive(self.tie_band, "tie_band")

    def root(self, size: int) -> Floats:
        """Return L with L Lᵀ the covariance of `size` parameters."""
        if self.sigma is not None:
            return self.sigma * np.eye(size)
        return np.linalg.cholesky(
            covariance_matrix(self.covariance, size, "The noise's covariance")
        )

    def to_json(self) -> dict[str, Any]:
        if self.sigma is not None:
            return {"sigma": float(self.sigma), "tie_band": float(self.tie_band)}
        covariance = np.asarray(self.covariance, dtype=float).tolist()
        return {"covariance": covariance, "tie_band": float(self.tie_band)}


@dataclass(frozen=True)
class Linear:
    """A weighted sum of the objectives, in their own units.

    A prior describes what one unit of improvement is worth, so it is positive. For an `unknown`
    goal it describes one unit of rise, and may have either sign.
    """

    priors: Any = None
    _: KW_ONLY
    noise: FixedNoise | None = None


@dataclass(frozen=True)
class Targets:
    """The loss Σ weight · exp((metric / target)²), for minimised metrics with positive targets."""

    targets: Any
    priors: Any = None
    _: KW_ONLY
    noise: FixedNoise | None = None


@dataclass(frozen=True)
class Custom:
    """`function(metrics, parameters)`, higher for better; both are dicts of NumPy arrays.

    `priors` names the parameters. A study stores only the function's `name`.
    """

    function: Callable[..., Any] | None
    priors: Any
    _: KW_ONLY
    noise: FixedNoise | None = None
    name: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function) and not (self.function is None and self.name):
            raise InputError(f"Custom needs a function, not {self.function!r}.")
        name = self.name or getattr(self.function, "__name__", type(self.function).__name__)
        object.__setattr__(self, "name", name)


Utility = Linear | Targets | Custom


def utility_to_json(utility: Utility, objectives: Mapping[str, Objective]) -> dict[str, Any]:
    """Check a utility against the objectives, and return it in the shape of a [utility] table."""
    if not isinstance(utility, Utility):
        raise InputError(f"utility must be tt.Linear, tt.Targets or tt.Custom, not {utility!r}.")
    data: dict[str, Any] = {"kind": type(utility).__name__.lower()}
    if isinstance(utility, Custom):
        if not isinstance(utility.priors, Mapping) or not utility.priors:
            raise InputError("Custom needs priors: a dict with an entry for each parameter.")
        data["function"], priors = utility.name, dict(utility.priors)
    else:
        priors = _by_objective(utility.priors, objectives, "priors")
    if isinstance(utility, Targets):
        data["targets"] = _targets(utility.targets, objectives)
    data["priors"] = {name: _prior_to_json(prior, name) for name, prior in priors.items()}
    if utility.noise is not None:
        if not isinstance(utility.noise, FixedNoise):
            raise InputError(f"noise must be a tt.FixedNoise, not {utility.noise!r}.")
        utility.noise.root(len(priors if isinstance(utility, Custom) else objectives))
        data["noise"] = utility.noise.to_json()
    return data


def utility_from_json(data: Mapping[str, Any], functions: Functions) -> Utility:
    noise = FixedNoise(**data["noise"]) if data.get("noise") else None
    kind = one_of(data["kind"], ("linear", "targets", "custom"), "utility")
    priors = data.get("priors")
    if kind == "custom":
        return Custom(functions.get(data["function"]), priors, noise=noise, name=data["function"])
    if kind == "targets":
        return Targets(data["targets"], priors, noise=noise)
    return Linear(priors, noise=noise)


def distribution(prior: Any, name: str) -> Any:
    """Return the frozen SciPy distribution for the stored form of a prior."""
    from scipy import stats

    if not isinstance(prior, Mapping):  # an exponential with this mean, mirrored if negative
        return stats.expon(scale=prior) if prior > 0 else stats.weibull_max(1, scale=-prior)
    families = [n for n in dir(stats) if isinstance(getattr(stats, n), stats.rv_continuous)]
    family = one_of(prior.get("distribution"), families, f"distribution for {name!r}:")
    try:
        frozen = getattr(stats, family)(**{k: v for k, v in prior.items() if k != "distribution"})
    except TypeError as error:
        raise InputError(f"The prior for {name!r} has the wrong arguments: {error}.") from None
    with np.errstate(all="ignore"):
        if not np.isfinite(frozen.median()):
            raise InputError(f"The prior for {name!r} rules out every value: check {dict(prior)}.")
    return frozen


def _prior_to_json(prior: Any, name: str) -> Any:
    if hasattr(prior, "dist"):
        names = [*(prior.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        arguments = dict(zip(names, prior.args, strict=False)) | prior.kwds
        prior = {"distribution": prior.dist.name, **arguments}
    if isinstance(prior, Mapping):
        return {
            key: value if key == "distribution" else _argument(value, f"{key} of {name!r}'s prior")
            for key, value in prior.items()
        }
    what = f"The prior for {name!r}, unless a frozen scipy.stats distribution,"
    if finite(prior, what) == 0:
        raise InputError(f"The prior for {name!r} has mean 0, which rules out every value.")
    return float(prior)


def _argument(value: Any, what: str) -> float:
    return float(value) if value in (-np.inf, np.inf) else finite(value, what)


def _by_objective(given: Any, objectives: Mapping[str, Objective], what: str) -> dict[str, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return {one_of(name, objectives, f"objective in {what}:"): given[name] for name in given}
    if not isinstance(given, list | tuple | np.ndarray):
        return dict.fromkeys(objectives, given)
    if len(given) != len(objectives):
        raise InputError(f"{what} lists {len(given)} values for {len(objectives)} objectives.")
    return dict(zip(objectives, given, strict=True))


def _targets(given: Any, objectives: Mapping[str, Objective]) -> dict[str, float]:
    targets = _by_objective(given, objectives, "targets")
    for name, objective in objectives.items():
        if objective.goal != "minimize":
            raise InputError(f"Targets needs minimised objectives; {name!r} is {objective.goal!r}.")
        if name not in targets:
            raise InputError(f"Targets needs a target for {name!r}.")
    return {name: positive(targets[name], f"The target for {name!r}") for name in objectives}
