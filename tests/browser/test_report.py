"""The report, the figures from Python, the notebook displays and the commands."""

import html
import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import trimtab as tt
from trimtab.cli.app import app
from trimtab.plot.digest import Digest
from trimtab.reporting.comparison import contrast


def words(file):
    body = file.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def trace(figure, name):
    [found] = [each for each in figure.data if each.name == name]
    return found


def test_the_report_leads_with_the_choice_and_holds_the_evidence(study, tmp_path):
    for expert in ("Ana", "Bo"):
        study.answer(study.question(expert), "a")
    best = study.best()
    mass, range_ = best.trial.metrics.values()
    reference = {"mass": mass + 7, "range": range_ + 11}
    text = words(tt.report(study, tmp_path / "r.html", reference=reference, title="Wing"))
    order = [f"Run {best.trial.id}", "How sure", "you gain 7", "you give up 11", "is worth", "Ana"]
    order += ["R²", "Values are in the order", repr(best.trial.params["span"]), "Seed 0"]
    assert sorted(order, key=text.index) == order
    assert json.loads(text[text.index('{"parameters"') :]) == study.definition()
    assert str(tmp_path) not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_gains_and_losses_follow_each_goal():
    objectives = {"low": "minimize", "high": "maximize", "free": "unknown"}
    study = tt.Study({}, objectives | {"aim": tt.Objective("target", target=10)})
    study.add({}, {"low": 1, "high": 1, "free": 1, "aim": 9})
    digest, other = Digest.of(study, ["best"]), {"low": 3, "high": 5, "free": 2, "aim": 14}
    assert [contrast(digest, name, other)[1:] for name in other] == [
        ("gain", "2"),
        ("loss", "4"),
        ("change", "-1"),
        ("gain", "3"),
    ]


def test_a_mistake_writes_nothing(study, tmp_path):
    before = sorted(tmp_path.iterdir())
    for file, options, message in [
        (study.path, {}, "would overwrite"),
        (tmp_path / "absent" / "r.html", {}, "Cannot write"),
        (tmp_path / "r.html", {"reference": 99}, "no run 99"),
        (tmp_path / "r.html", {"reference": {"mass": 1}}, "no value for 'range'"),
    ]:
        with pytest.raises(tt.InputError, match=message):
            tt.report(study, file, **options)
    assert sorted(tmp_path.iterdir()) == before


def test_figures_show_the_studys_own_values(study):
    study.prefer(tt.Around({"range": 1350, "mass": 110}, spread={"mass": 5, "range": 40}))
    best, figure = study.best().trial, tt.plot.front(study, "range")
    star = trace(figure, "recommended")
    assert (star.x, star.y) == ((best.metrics["range"],), (best.metrics["mass"],))
    assert set(trace(figure, "front").customdata) == {trial.id for trial in study.pareto()}
    region = trace(figure, "stated preference")
    radii = np.hypot((np.array(region.x) - 1350) / 40, (np.array(region.y) - 110) / 5)
    np.testing.assert_allclose(radii, 2)

    lightest = min(study.pareto(), key=lambda trial: trial.metrics["mass"])
    lines = {line.customdata[0]: line.y for line in tt.plot.parallel(study).data if line.customdata}
    assert lines[lightest.id] == (1, 0)  # the best mass, and the worst range
    stairs = trace(tt.plot.progress(study), "best so far").y
    assert list(stairs) == sorted(stairs) and stairs[-1] == 1
    assert tt.plot.fit(study, "range").data[1].x == tuple(t.metrics["range"] for t in study.trials)
    assert tt.plot.drivers(study).data[0].z[0][1] == study.fits()["range"].drivers["span"]
    assert sum(tt.plot.tradeoffs(study).data[0].x) == pytest.approx(1)
    with pytest.raises(tt.InputError, match="Did you mean 'mass'"):
        tt.plot.front(study, "mas")


def test_one_wild_run_does_not_flatten_the_front(study):
    study.add({"span": 9, "skin": 0.5}, {"mass": 1e30, "range": 1})
    layout = tt.plot.front(study).layout
    assert layout.xaxis.range[1] < 1000 and "1 beyond" in layout.annotations[0].text


@pytest.mark.parametrize("name", tt.plot.__all__)
def test_an_empty_study_gives_a_figure_that_says_so(name, empty):
    figure = getattr(tt.plot, name)(empty)
    assert not figure.data and figure.layout.annotations[0].text


def test_notebook_displays_keep_text_as_text(marked_up, markup):
    for shown in (marked_up.question(), marked_up.best(), marked_up):
        page = shown._repr_html_()
        assert html.escape(markup) in page and "<img" not in page
    assert f"run {marked_up.best().trial.id}" in marked_up._repr_html_()


def test_the_commands(study):
    def run(command, *more):
        return CliRunner().invoke(app, [command, str(study.path), *more])

    link = run("invite", "Ana").stdout.strip()
    assert link.startswith("http://127.0.0.1:8765/vote?token=")
    assert study.holder(link.partition("=")[2]) == "Ana"
    invited = json.loads(run("invite", "Bo", "--url", "https://trim.example", "--json").stdout)
    assert invited["link"].startswith("https://trim.example/vote?")
    assert run("invite", "Cy", "--url", "trim").exit_code == 2
    assert [run("revoke", "Ana").exit_code for _ in "12"] == [0, 2]
    assert study.invited == ["Bo"]
    assert run("report", "--reference", "1").exit_code == 0
    assert "run 1 reference" in words(study.path.with_name("wing-report.html"))
