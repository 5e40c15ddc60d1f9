"""An Optuna sampler that lets trimtab choose the trials.

Optuna's storage stays the truth. The sampler mirrors it in a trimtab study in memory, which it
rebuilds whenever the two part ways.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.samplers._base import _process_constraints_after_trial
from optuna.search_space import intersection_search_space
from optuna.trial import FrozenTrial, TrialState

import trimtab as tt

if TYPE_CHECKING:
    from trimtab.problem.statements import Statement

Space = dict[str, BaseDistribution]
_PARAM = "params_"  # in Optuna, unlike here, a parameter and an objective may share a name


class TrimtabSampler(BaseSampler):
    """Use as `optuna.create_study(sampler=TrimtabSampler())`.

    `prefer` holds statements such as `tt.Emphasis`. They call the objectives by the study's
    metric names, or else "values_0", "values_1" and so on. Constraints come from
    `trial.set_constraint`, or from `constraints_func` as with Optuna's own samplers.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        prefer: Statement | Iterable[Statement] = (),
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        self._seed = seed
        self._statements = tuple(prefer) if isinstance(prefer, Iterable) else (prefer,)
        self._constraints_func = constraints_func
        self._random = RandomSampler(seed)
        self._lock = threading.Lock()
        self._mirror: _Mirror | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None, "_mirror": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def best_trial(self, study: optuna.Study) -> FrozenTrial:
        """Return the trial that trimtab recommends under the statements."""
        trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        space = _shared_space(study)
        # A model would take the effect of a parameter that it cannot see for noise, and smooth it
        # away. Without parameters, each trial counts as an exact alternative.
        if any(_varied(trial.distributions).keys() - space.keys() for trial in trials):
            space = {}
        mirror = _Mirror(_Layout.of(study, space), self._seed, self._statements)
        for trial in trials:
            mirror.follow(trial)
        numbers = {run.id: number for number, run in mirror.runs.items()}
        return study.trials[numbers[mirror.study.best().trial.id]]

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Space:
        study = _whole(study)
        for statement in self._statements:  # now, so that a slip costs no simulation
            statement.check(_objectives(study))
        return _shared_space(study)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: Space
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            try:
                return self._mirror_of(_whole(study), search_space).propose(trial.number)
            except tt.Exhausted:  # Optuna wants a trial all the same, so one is repeated
                return {
                    name: self.sample_independent(study, trial, name, distribution)
                    for name, distribution in search_space.items()
                }

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def _mirror_of(self, study: optuna.Study, space: Space) -> _Mirror:
        trials, layout = study.get_trials(deepcopy=False), _Layout.of(study, space)
        if self._mirror is None or self._mirror.layout != layout or self._mirror.astray(trials):
            self._mirror = _Mirror(layout, self._seed, self._statements)
        for trial in trials:
            self._mirror.follow(trial)
        return self._mirror


class _Layout(NamedTuple):
    """What defines a mirror. When it changes, the mirror is built again."""

    study_name: str
    space: Space
    objectives: dict[str, tt.Objective]
    constraints: list[str]

    @classmethod
    def of(cls, study: optuna.Study, space: Space) -> _Layout:
        complete = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        constraints = sorted({key for trial in complete for key in trial.constraints})
        return cls(study.study_name, space, _objectives(study), constraints)


class _Mirror:
    """A trimtab study that holds an Optuna study's trials. `runs` maps their numbers to ours."""

    def __init__(self, layout: _Layout, seed: int | None, statements: Sequence[Statement]) -> None:
        self.layout = layout
        self._space, self._objectives = layout.space, layout.objectives
        self._constraints = {key: f"constraints_{k}" for k, key in enumerate(layout.constraints)}
        self.runs: dict[int, tt.Trial] = {}
        self.study = tt.Study(
            {_PARAM + name: _parameter(each) for name, each in self._space.items()},
            self._objectives,
            [f"{name} <= 0" for name in self._constraints.values()],
            seed=seed,
        )
        self.study.prefer(*statements)

    def propose(self, number: int) -> dict[str, Any]:
        run = self.runs[number] = self.study.ask()
        return {
            name: _theirs(each, run.params[_PARAM + name]) for name, each in self._space.items()
        }

    def astray(self, trials: Sequence[FrozenTrial]) -> bool:
        """Say whether a trial did not take what was proposed, as when the user fixed a value."""
        for number, run in self.runs.items():
            if number >= len(trials):
                return True
            if run.state == "running":
                trial = trials[number]
                unusable = trial.state == TrialState.COMPLETE and self._metrics(trial) is None
                if unusable or not self._params(trial).items() <= run.params.items():
                    return True
        return False

    def follow(self, trial: FrozenTrial) -> None:
        """Bring one trial's run up to date. Failed and pruned trials mark designs to avoid."""
        run = self.runs.get(trial.number)
        if run is not None and run.state != "running":
            return
        metrics = self._metrics(trial) if trial.state == TrialState.COMPLETE else {}
        if run is None:
            params = self._params(trial)
            if len(params) < len(self._space) or metrics is None:
                return
            if trial.state.is_finished():
                run = self.study.add(params, metrics)
            elif all(each._contains(_number(trial, name)) for name, each in self._space.items()):
                self.study.enqueue(params)
                run = self.study.ask()
            else:
                return
        elif metrics:
            run = self.study.tell(run, metrics)
        elif trial.state.is_finished():
            run = self.study.fail(run, trial.state.name.lower())
        self.runs[trial.number] = run

    def _params(self, trial: FrozenTrial) -> dict[str, float]:
        return {
            _PARAM + name: _ours(distribution, _number(trial, name))
            for name, distribution in self._space.items()
            if trial.distributions.get(name) == distribution
        }

    def _metrics(self, trial: FrozenTrial) -> dict[str, float] | None:
        """Return a complete trial's results, or None if it lacks a constraint."""
        given = trial.constraints
        if given.keys() < self._constraints.keys():
            return None
        values = dict(zip(self._objectives, trial.values, strict=True))
        return values | {name: given[key] for key, name in self._constraints.items()}


def _whole(study: optuna.Study) -> optuna.Study:
    """Under Hyperband a sampler is shown one bracket's trials, but all inform the models."""
    return getattr(study, "_study", study)


def _objectives(study: optuna.Study) -> dict[str, tt.Objective]:
    names = study.metric_names or [f"values_{j}" for j in range(len(study.directions))]
    return {
        name: tt.Objective(direction.name)
        for name, direction in zip(names, study.directions, strict=True)
    }


def _shared_space(study: optuna.Study) -> Space:
    return _varied(intersection_search_space(study.get_trials(deepcopy=False)))


def _varied(space: Space) -> Space:
    return {name: each for name, each in space.items() if not each.single()}


def _number(trial: FrozenTrial, name: str) -> float:
    return trial.distributions[name].to_internal_repr(trial.params[name])


def _step(distribution: Any) -> float | None:
    """Return the step of a range that is searched by its index."""
    return None if getattr(distribution, "log", True) else distribution.step


def _parameter(distribution: Any) -> tt.Float | tt.Int | tt.Choice:
    if isinstance(distribution, CategoricalDistribution):
        return tt.Choice(range(len(distribution.choices)))  # Optuna's choices may be any objects
    if _step(distribution):
        return tt.Int(0, _ours(distribution, distribution.high))
    kind = tt.Int if isinstance(distribution, IntDistribution) else tt.Float
    return kind(distribution.low, distribution.high, log=distribution.log)


def _ours(distribution: Any, number: float) -> float:
    step = _step(distribution)
    return round((number - distribution.low) / step) if step else number


def _theirs(distribution: Any, value: float) -> Any:
    if step := _step(distribution):
        value = min(distribution.low + value * step, distribution.high)
    return distribution.to_external_repr(value)
