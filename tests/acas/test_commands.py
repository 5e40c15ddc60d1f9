import json

import numpy as np
import pytest
from typer.testing import CliRunner

import trimtab as tt
from trimtab import acas
from trimtab.acas import figures, tuning
from trimtab.acas.advisories import NAMES
from trimtab.cli.app import app


def run(line, status=0):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_evaluate_reports_the_design_beside_the_baseline():
    data = json.loads(run("acas evaluate --encounters 500 --penalty alert=0.004 --json").stdout)
    logics = [acas.Policy(acas.Penalties(alert=0.004)), acas.Baseline()]
    design, baseline = (acas.evaluate(logic, acas.Encounters(500)) for logic in logics)
    assert next(iter(data["metrics"])) == "risk_ratio_unequipped"
    assert data["metrics"] == design.metrics
    assert data["standard_errors"] == design.standard_errors
    assert data["baseline"] == baseline.metrics
    assert f"{baseline.metrics['alert_rate']:.4f}" in run("acas evaluate --encounters 500").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate --encounters 5", "at least 100"),
        ("evaluate --penalty alert", "alert=0.002"),
        ("evaluate --penalty alrt=1", "Did you mean 'alert'"),
        ("evaluate --horizon 90", "horizon"),
        ("evaluate --model absent.txt", "absent.txt"),
        ("alerts --encounters 3000000", "up to 2,000,000"),
        ("plot --encounter 20000", "at most 19"),
        ("plot -o absent/page.html", "folder that exists"),
    ],
)
def test_a_mistake_gets_one_message(line, cause):
    assert cause in run(f"acas {line}", status=2).stderr


def test_the_starter_is_an_ordinary_study(tmp_path):
    run("init acas")
    [toml] = tmp_path.rglob("*.toml")
    simulator = toml.with_name("simulator.py")
    simulator.write_text(simulator.read_text().replace("20_000", "300"))
    run(f"run {toml} --budget 2")
    data = json.loads(run(f"acas evaluate --study {toml} --encounters 300 --json").stdout)
    trials = tt.Study.open(toml.with_suffix(".trimtab")).trials
    assert (data["penalties"], data["metrics"]) in [(t.params, t.metrics) for t in trials]


def test_the_alert_study_matches_a_grid_search(tmp_path):
    line = "acas alerts --encounters 2500 --population 40 --generations 20 --grid 20"
    data = json.loads(run(f"{line} --json --plot page.html").stdout)
    fresh = acas.Archive(acas.Policy(), acas.Encounters(2500, seed=1))
    for logic in tuning.LOGICS:
        assert data[logic]["hypervolume"] > 0.99 * data[logic]["grid_hypervolume"]
        assert data[logic]["metrics"] == fresh.replay(acas.AlertRule(**data[logic]["rule"]))
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count(
        'class="plotly-graph-div'
    ) == 3
    assert "the baseline" in run("acas alerts --encounters 300 --generations 1 --grid 2").stdout


def test_the_rule_with_the_widest_margin_over_the_baseline_is_chosen():
    points = np.array([[0.5, 0.01], [0.2, 0.09], [0.3, 0.04], [0.4, 0.05]])
    front = tuning.Front.among(list("abcd"), points)
    baselines = [{"traffic_alerts": 0.6, "surprises": each} for each in (0, 0.03, 0.08, 0.5)]
    assert [front.choice(baseline) for baseline in baselines] == list("aacb")
    assert [front.alerts_needed(limit) for limit in (0.001, 0.04, 1)] == [None, 0.3, 0.2]


def test_plots_show_the_policy(policy, tmp_path):
    figure = figures.policy_figure(policy, {"OR": tuning.untuned_rule(policy, "or")})
    heights, states = figure.data[0].y, figure.data[0].text
    assert set(states[heights == 100][0]) - set(NAMES) == {"Traffic alert"}
    assert "DES1500" in states[heights == 100]
    assert "CL1500" in states[heights == -100]
    assert set(states[heights == 800][0]) == {"COC", "Traffic alert"}
    run("acas plot policy encounter --equipped --encounters 100")
    assert "Planned to miss" in (tmp_path / "acas.html").read_text(encoding="utf-8")
