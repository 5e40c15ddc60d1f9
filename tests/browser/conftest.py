import os

import httpx
import numpy as np
import pytest

import trimtab as tt
from benchmarks.chromium import find_chromium, launch
from trimtab.web import Server


def wing(params):
    span, skin = params["span"], params["skin"]
    return {"mass": span**2 * (0.5 + skin), "range": 400 * span**0.5 + 90 * skin**0.5}


@pytest.fixture
def empty(tmp_path):
    objectives = {
        "mass": tt.Objective("minimize", unit="kg"),
        "range": tt.Objective("maximize", unit="km"),
    }
    parameters = {"span": tt.Float(8, 14, unit="m"), "skin": tt.Float(0, 1)}
    with tt.Study(parameters, objectives, path=tmp_path / "wing.trimtab", seed=0) as study:
        yield study


@pytest.fixture
def study(empty):
    for span, skin in np.random.default_rng(0).uniform([8, 0], [14, 1], (12, 2)):
        params = {"span": span, "skin": skin}
        empty.add(params, wing(params))
    return empty


@pytest.fixture
def markup():
    """Text that a page, a script or plotly would take for its own."""
    return "</script><img src=x onerror=document.title=1><b>'\"$a$ %{x}"


@pytest.fixture
def marked_up(markup, tmp_path):
    """A study with that text wherever a user can put text."""
    objectives = {markup: tt.Objective("minimize", unit=markup), "items": "maximize"}
    parameters = {"x" + markup: tt.Float(0, 1), "kind": tt.Choice([markup, "plain"])}
    study = tt.Study(parameters, objectives, path=tmp_path / "<i>.trimtab", seed=0)
    for x in np.linspace(0, 1, 5):
        study.add({"x" + markup: x, "kind": markup}, {markup: x, "items": x**0.5, "say": markup})
    study.enqueue({"x" + markup: 0.3, "kind": "plain"})
    study.fail(study.ask(), markup)
    study.compare(study.trials[0], study.trials[1], "b", expert=markup)
    study.compare(study.trials[2], study.trials[4], "a")
    study.prefer(tt.Within({markup: (0, 0.8)}))
    return study


@pytest.fixture
def server(study):
    with Server(study, port=0) as running:
        yield running


@pytest.fixture
def visit():
    """Return a client that asks as the page behind a link does."""
    clients = []

    def client(link):
        url = httpx.URL(link)
        headers = {"Authorization": f"Bearer {url.params['token']}"} if url.params else {}
        base = url.copy_with(path="/", query=None)
        options = {"trust_env": False, "verify": False, "timeout": 120}  # no TLS: skip its set-up
        clients.append(httpx.Client(base_url=base, headers=headers, **options))
        return clients[-1]

    yield client
    for each in clients:
        each.close()


@pytest.fixture(scope="module")
def chromium():
    """One for each module: while it lives, Playwright holds this thread's event loop."""
    if find_chromium() is None:
        stop = pytest.fail if os.environ.get("TRIMTAB_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("there is no chromium on PATH")
    with launch() as browser:
        yield browser


@pytest.fixture
def tab(chromium):
    """Open pages, and fail if a script does or the content policy blocks anything."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    contexts, faults = [], []

    def open_(url, **options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
