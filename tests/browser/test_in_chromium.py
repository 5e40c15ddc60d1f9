"""The pages as people meet them, in a real browser."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import trimtab as tt
from trimtab.web import Server

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

SIMULATOR = """
import json, pathlib, sys, time
while not pathlib.Path(sys.argv[1]).exists():
    time.sleep(0.05)
x = json.load(open("params.json"))["x"]
if pathlib.Path.cwd().name == "0001":
    sys.exit("mesh <em>diverged</em>")
print(json.dumps({"mass": x, "range": x**0.5}))
"""
TOML = """
budget = 4
[parameters]
x = {{ low = 0, high = 1 }}
[objectives]
mass = "minimize"
range = "maximize"
[simulator]
command = "{{python}} simulator.py '{gate}'"
"""


def choices(study):
    return [(answer.expert, answer.choice) for answer in study.answers]


def ready(page):
    expect(page.get_by_role("button", name="Prefer A")).to_be_enabled()


def drawn(page):
    page.wait_for_selector("#updating", state="hidden")
    page.wait_for_selector("[data-figure]", state="detached")


def test_invite_answer_undo_prefer_sort_and_revoke(study, server, tab):
    board = tab(server.link)
    board.get_by_label("Expert’s name").fill("Ana")
    board.get_by_role("button", name="Invite").click()
    expect(board.get_by_label("Private link")).to_be_visible()
    page = tab(board.get_by_label("Private link").input_value())
    ready(page)
    first = page.locator("#question").inner_text()
    assert "lower is better" in first and "km" in first
    expect(page.get_by_role("rowheader")).to_have_count(2)

    page.get_by_role("button", name="Prefer A").dblclick(delay=30)
    expect(page.locator("#progress")).to_contain_text("1 of")
    expect(page.locator("#lesson")).to_contain_text("is worth")
    ready(page)
    assert choices(study) == [("Ana", "a")]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#progress")).to_contain_text("0 of")
    assert page.locator("#question").inner_text() == first and not study.answers
    for key, said in [("ArrowRight", "Saved: B."), ("e", "Saved: about equal."), ("s", "Skipped.")]:
        ready(page)
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text(said)
    assert choices(study) == [("Ana", "b"), ("Ana", "tie"), ("Ana", "skip")]
    expect(board.locator("#count-answers")).to_have_text("2")

    board.get_by_label("mass at most").fill("1,5")
    board.get_by_role("button", name="Add preference").click()
    expect(board.locator("#wish [role=alert]")).to_contain_text("with a point")
    board.get_by_label("mass at most").fill("120")
    board.get_by_role("button", name="Add preference").click()
    expect(board.locator("#front")).to_contain_text("stated preference")
    assert study.statements == (tt.Within({"mass": (None, 120)}),)

    board.get_by_role("button", name="mass (kg)").click()
    lightest = min(study.trials, key=lambda trial: trial.metrics["mass"])
    expect(board.locator(".listing tbody th").first).to_have_text(str(lightest.id))

    with board.expect_download() as download:
        board.get_by_role("button", name="Report").click()
    assert "token" not in download.value.url
    assert b"mass at most 120" in download.value.path().read_bytes()

    board.get_by_role("button", name="Revoke Ana").click()
    expect(board.locator("#invited")).to_contain_text("Nobody")
    page.get_by_role("button", name="Prefer B").click()
    expect(page.locator("main")).to_contain_text("no longer valid")
    assert len(study.answers) == 3
    assert all(url.startswith((server.address, "blob:")) for url in board.asked + page.asked)


def test_an_answer_whose_reply_is_lost_is_sent_again_and_counts_once(study, server, tab):
    page = tab(server.invite("Ana"), **PHONE)
    ready(page)
    page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("button", name="Prefer B").tap()
    expect(page.get_by_role("status")).to_contain_text("Not saved yet")
    expect(page.locator("#progress")).to_contain_text("1 of")
    assert choices(study) == [("Ana", "b")]


def test_twelve_objectives_fit_a_phone(tab):
    names = [f"a_rather_long_objective_{j}" for j in range(12)]
    study = tt.Study({}, dict.fromkeys(names, "minimize"))
    for i in range(4):
        study.add({}, {name: 1234.5 * ((i + j) % 4) for j, name in enumerate(names)})
    with Server(study, port=0) as server:
        page = tab(server.invite("Ana"), **PHONE)
        ready(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.get_by_role("button", name="Prefer A")).to_be_in_viewport()


def test_the_dashboard_follows_a_run_in_another_process(tmp_path, tab):
    gate, toml = tmp_path / "go", tmp_path / "study.toml"
    toml.write_text(TOML.format(gate=gate))
    (tmp_path / "simulator.py").write_text(SIMULATOR)
    trimtab = [sys.executable, "-m", "trimtab"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started = [subprocess.Popen([*trimtab, "serve", toml, "--port", "0"], **pipes)]
    try:
        link = started[0].stdout.readline().split()[-1]
        assert link.startswith("http://127.0.0.1:")
        page = tab(link)
        expect(page.locator(".verdict")).to_contain_text("No run has finished yet")
        started.append(subprocess.Popen([*trimtab, "run", toml], **pipes))
        expect(page.locator("#count-running")).to_have_text("1")
        expect(page.locator(".masthead")).to_contain_text("Running")
        gate.touch()
        expect(page.locator("#count-finished")).to_have_text("3")
        expect(page.locator(".verdict")).to_contain_text("chance it is preferred")
        expect(page.locator("#front")).to_contain_text("recommended")
        page.locator("#failure-1").click()
        expect(page.locator("dialog pre")).to_have_text("mesh <em>diverged</em>")
    finally:
        gate.touch()
        started[0].terminate()
        said = "".join(process.communicate()[0] for process in started)
    assert link.partition("=")[2] not in said
    expect(page.locator("#offline")).to_contain_text("No reply")


@pytest.mark.parametrize("where", ["dashboard", "report"])
def test_users_text_stays_text_and_nothing_is_fetched(where, marked_up, markup, tab, tmp_path):
    with Server(marked_up, port=0) as server:
        if where == "report":
            home = tt.report(marked_up, tmp_path / "report.html").as_uri()
            page = tab(home, offline=True)
        else:
            home, voter = server.address, tab(server.invite(markup))
            expect(voter.get_by_role("rowheader").first).to_contain_text(markup)
            assert not voter.locator("img, b, i").count()
            page = tab(server.link)
        drawn(page)
        expect(page.locator("#front .xtitle")).to_contain_text(markup[:35])
        expect(page.locator("#drivers")).to_contain_text(markup[:15])
        expect(page.locator(".verdict")).to_contain_text(f"Run {marked_up.best().trial.id}")
        expect(page.locator(".verdict")).to_contain_text(markup)
        assert page.locator("#front .point").count() >= 5
        assert page.locator("#importance .barlayer .point").count() == 2
        started = page.evaluate("Object.keys(Plotly.PlotSchema.get().traces)")
        assert "heatmap" in started and "scatter3d" not in started
        assert not page.locator("img, b, i").count() and page.title() != "1"
        buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
        assert buttons and not any("cloud" in b.lower() or "share" in b.lower() for b in buttons)
        assert all(url.startswith((home, "blob:")) for url in page.asked)


def test_the_reports_comparison_fits_the_page(tab, tmp_path):
    study = tt.Study({}, {"deflection": "minimize", "cost": "minimize"}, seed=0)
    for x in (1.01, 1.23, 1.47, 1.71, 1.97):
        study.add({}, {"deflection": x / 1000, "cost": 1 / x / 1000})
    file = tt.report(study, tmp_path / "r.html", reference={"deflection": 1e-4, "cost": 1e-4})
    page = tab(file.as_uri())
    assert page.locator("#comparison").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert not re.search(r"%\.\w", page.locator("main").inner_text())
