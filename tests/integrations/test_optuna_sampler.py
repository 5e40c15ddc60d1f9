import pickle

import numpy as np
import pytest

import trimtab as tt

optuna = pytest.importorskip("optuna")
suite = pytest.importorskip("optuna.testing.pytest_samplers")

from trimtab.integrations.optuna import TrimtabSampler  # noqa: E402

optuna.logging.set_verbosity(optuna.logging.ERROR)
pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


class TestOptunasOwnSuite(
    suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.MultiObjectiveSamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return lambda: TrimtabSampler(seed=0)


def new_study(directions=("minimize",), **options):
    return optuna.create_study(directions=directions, sampler=TrimtabSampler(seed=0, **options))


def bowl(trial):
    x, y = trial.suggest_float("x", -2, 2), trial.suggest_float("y", 1e-3, 10, log=True)
    return (x - 0.7) ** 2 + (np.log10(y) + 1) ** 2


def test_maximizes_over_every_kind_of_parameter():
    def objective(trial):
        ribs = trial.suggest_int("ribs", 2, 12, step=2)
        gauge = trial.suggest_float("gauge", 0.1, 0.7, step=0.1)
        alloy = trial.suggest_categorical("alloy", ["steel", None, 7075])
        return (alloy == 7075) - (ribs - 8) ** 2 / 10 - 10 * (gauge - 0.3) ** 2

    study = new_study(["maximize"])
    study.optimize(objective, n_trials=22)
    assert study.best_params == {"ribs": 8, "gauge": pytest.approx(0.3), "alloy": 7075}
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 22


@pytest.mark.parametrize("legacy", [False, True])
def test_finds_the_optimum_on_a_constraint(legacy):
    def objective(trial):
        value = bowl(trial)
        if not legacy:
            trial.set_constraint("x <= 0.2", trial.params["x"] - 0.2)
        return value

    study = new_study(constraints_func=(lambda t: [t.params["x"] - 0.2]) if legacy else None)
    study.optimize(objective, n_trials=18)
    assert study.best_value == pytest.approx(0.25, abs=0.02)


def test_statements_steer_the_search_and_the_recommendation():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return x, x**0.5

    study = new_study(["minimize", "maximize"], prefer=tt.Around({"mass": 0.8}, {"mass": 0.05}))
    study.set_metric_names(["mass", "range"])
    study.optimize(objective, n_trials=12)
    assert np.median([abs(trial.values[0] - 0.8) for trial in study.trials[6:]]) < 0.12
    assert study.sampler.best_trial(study).values[0] == pytest.approx(0.75, abs=0.15)


def test_a_misspelt_statement_costs_no_simulation():
    study = new_study(prefer=[tt.Emphasis("value_0", scale=1)])
    with pytest.raises(tt.InputError, match="Did you mean 'values_0'"):
        study.optimize(bowl, n_trials=1)
    assert study.trials[0].params == {}


def test_takes_over_an_existing_study_with_failed_pruned_fixed_and_running_trials():
    def objective(trial):
        value = bowl(trial)
        if trial.params["x"] < -1.5:
            raise optuna.TrialPruned
        return np.nan if trial.params["x"] < -1 else value

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for x in (-1.8, -1.2, 1.9):
        study.enqueue_trial({"x": x})
    study.optimize(objective, n_trials=5)
    bowl(study.ask())
    study.sampler = TrimtabSampler(seed=0)
    study.enqueue_trial({"x": 0.0})
    study.optimize(objective, n_trials=6)
    study.sampler = pickle.loads(pickle.dumps(study.sampler))
    study.optimize(objective, n_trials=8)
    assert study.best_value < 0.01
    assert study.sampler.best_trial(study).number == study.best_trial.number


def test_learns_from_every_bracket_under_hyperband():
    def objective(trial):
        value = bowl(trial)
        for step in range(9):
            trial.report(value + 1 / (step + 1), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    pruner = optuna.pruners.HyperbandPruner(1, 9)
    study = optuna.create_study(study_name="bowl", sampler=TrimtabSampler(seed=0), pruner=pruner)
    study.optimize(objective, n_trials=24)
    assert any(trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials)
    assert study.best_value < 0.01


def test_a_parameter_may_also_be_an_objective():
    def objective(trial):
        size = trial.suggest_int("size", 1, 8)
        return size, (size - 5) ** 2

    study = new_study(["minimize", "minimize"])
    study.set_metric_names(["size", "error"])
    study.optimize(objective, n_trials=8)
    assert sorted(trial.params["size"] for trial in study.best_trials) == [1, 2, 3, 4, 5]


def test_the_recommendation_counts_parameters_that_only_some_trials_have():
    def objective(trial):
        deep = trial.suggest_categorical("deep", [False, True])
        return 10 * trial.suggest_float("rate", 0, 1) if deep else 3

    study = new_study()
    with pytest.raises(tt.NothingFeasible):
        study.sampler.best_trial(study)
    for rate in (0.9, 0.8, 0.1, 0.7, 0.85):
        study.enqueue_trial({"deep": True, "rate": rate})
        study.enqueue_trial({"deep": False})
    study.optimize(objective, n_trials=10)
    assert study.sampler.best_trial(study).params == {"deep": True, "rate": 0.1}


def test_trials_in_flight_differ_even_between_samplers():
    study = new_study()
    study.optimize(lambda trial: trial.suggest_int("ribs", 0, 11), n_trials=6)
    for _ in range(6):
        study.sampler = TrimtabSampler(seed=0)  # as in another process
        study.ask().suggest_int("ribs", 0, 11)
    assert sorted(trial.params["ribs"] for trial in study.trials) == list(range(12))


def test_the_same_seed_gives_the_same_trials():
    first, second = new_study(), new_study()
    for study in (first, second):
        study.optimize(bowl, n_trials=7)
    assert [t.params for t in first.trials] == [t.params for t in second.trials]
