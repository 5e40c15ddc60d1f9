"""Tables of past runs, as their owners saved them."""

import pytest

import trimtab as tt


def study_of(parameters, objectives):
    return tt.Study(dict.fromkeys(parameters, tt.Float(0, 1e4)), dict.fromkeys(objectives, "min"))


def test_dakota(shared_data):
    study = study_of(["T", "P"], ["Qs_median"])
    assert study.import_runs(shared_data / "runs/dakota_sediment.dat").added == 6
    assert (study.trials[2].params, study.trials[2].metrics["Qs_median"]) == (
        {"T": 14, "P": 1.9},
        4.1435,
    )


def test_femtet(shared_data):
    study = study_of(
        ["substrate_w", "substrate_d"], ["main", "max temp. of SUBCHIP", "substrate_size"]
    )
    report = study.import_runs(
        shared_data / "runs/femtet_thermal.reccsv", columns={"max temp. of MAINCHIP": "main"}
    )
    assert (report.added, report.skipped) == (15, 2)
    assert study.trials[0].metrics["main"] == 37.52037094703595
    assert all(trial.feasible for trial in study.trials)


def test_optuna(shared_data):
    study = study_of(["dropout_rate", "l2_reg", "learning_rate", "neurons"], ["value"])
    assert study.import_runs(shared_data / "runs/optuna_trials_excel_resaved.csv").added == 11
    assert study.trials[0].params["learning_rate"] == 1.1e-5


def test_reizman(shared_data):
    catalysts = tt.Choice([f"P{p}-L{n}" for p in (1, 2) for n in range(1, 8)])
    numbers = study_of(["t_res", "temperature", "catalyst_loading"], ["ton"]).parameters
    study = tt.Study({"catalyst": catalysts, **numbers}, {"ton": "max", "yld": "max"})
    report = study.import_runs(shared_data / "runs/reizman_suzuki_case_1.csv")
    assert (report.added, report.skipped) == (96, 1)
    assert study.trials[1].params["catalyst_loading"] == 2.515


def test_a_lab_book_with_fourteen_sheets(shared_data):
    file = shared_data / "runs/perovskite_lab_book.xlsx"
    study = study_of(["temp", "speed", "sprayFL", "plamsaH", "gasFL", "plasmaDC"], ["PCE"])
    with pytest.raises(tt.InputError, match="6 sheets with these columns: '2020_09_22_device'"):
        study.import_runs(file)
    with pytest.raises(tt.InputError, match=r"2020_09_22_film.* no column for 'PCE'"):
        study.import_runs(file, sheet="2020_09_22_film")
    assert study.import_runs(file, sheet="2020_09_22_device").added == 46
    report = study.import_runs(file, sheet="*_device")
    assert (report.known, report.added) == (46, 79 + 81 + 78 + 71 + 26)
    assert "'2021_02_01_LHS_device' was left out" in str(report)
    renamed = {"Temperature": "temp", "Spray Flow": "sprayFL", "Plamsa Height": "plamsaH"}
    report = study.import_runs(file, sheet="*", columns=renamed | {"Plasma Gas Flow": "gasFL"})
    assert report.added == 65


def test_travellers_choices(shared_data):
    study = study_of([], ["price", "time", "change", "comfort"])
    with pytest.raises(tt.InputError, match="at most 100 experts"):
        study.import_answers(shared_data / "choices/train.csv", columns={"id": "expert"})
    assert study.import_answers(shared_data / "choices/train.csv").added == 2929
    assert study.answers[1].b == {"price": 3200, "time": 130, "change": 0, "comfort": 1}
