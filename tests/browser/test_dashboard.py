"""What the dashboard shows for every kind of study, and what its forms do."""

import html
import re
import time

import numpy as np
import pytest

import trimtab as tt
from trimtab.plot.digest import Digest
from trimtab.web import Server
from trimtab.web.listing import PAGE, Listing, listed
from trimtab.web.responses import part


def settled(owner):
    """Return the parts' HTML by name, once the conclusions are up to date."""
    for _ in range(1200):
        parts = {name: part["html"] for name, part in owner.get("/api/parts").json().items()}
        if "visibility: hidden" in parts["activity"]:
            return parts
        time.sleep(0.1)
    raise AssertionError("the dashboard never caught up")


def liking(values):
    return np.exp(-values["mass"])


def made(kind, path):
    parameters = {} if kind == "table" else {"x": tt.Float(0, 1)}
    objectives = {"mass": "minimize"} | ({} if kind == "one objective" else {"range": "maximize"})
    if kind == "other goals":
        objectives = {"mass": tt.Objective("target", target=0.5), "range": "unknown"}
    utility = tt.Custom(lambda y, w: -w["a"] * y["mass"], {"a": 1}) if kind == "no Custom" else None
    limits = ["stress <= 1"] * (kind == "infeasible")
    study = tt.Study(parameters, objectives, limits, path=path, seed=0, utility=utility)
    for x in np.linspace(0, 1, {"empty": 0, "one run": 1}.get(kind, 5)):
        metrics = {"mass": x, "range": x**0.5, "stress": 2 + x, "model": f"Mark {x}"}
        study.add(dict.fromkeys(parameters, x), metrics)
    if kind == "no Weight":
        study.prefer(tt.Weight(liking))
    return tt.Study.open(path)


@pytest.mark.parametrize(
    ("kind", "verdict", "asks"),
    [
        ("empty", "No run has finished yet", False),
        ("one run", "Run 0", False),
        ("infeasible", "stress = 2 breaks", None),
        ("one objective", "Run 0", False),
        ("other goals", "chance it is preferred", True),
        ("table", "Mark 0.", True),
        ("no Weight", "'liking'", False),
        ("no Custom", "functions=", False),
    ],
)
def test_every_kind_of_study_is_shown(kind, verdict, asks, visit, tmp_path):
    with Server(made(kind, tmp_path / "s.trimtab"), port=0) as server:
        owner, ana = visit(server.link), visit(server.invite("Ana"))
        assert verdict in html.unescape(settled(owner)["recommendation"])
        assert verdict in html.unescape(owner.get("/").text)
        assert verdict in html.unescape(owner.get("/report").text.partition("</main>")[0])
        question = ana.get("/api/question").json()
        assert asks in (None, question["ticket"] is not None)
        assert "functions=" not in question["question"]


def test_only_changed_parts_are_sent(study, server, visit):
    owner = visit(server.link)
    settled(owner)
    known = {"known": " ".join(part["version"] for part in owner.get("/api/parts").json().values())}
    assert owner.get("/api/parts", params=known).json() == {}
    study.invite("Ana")
    assert list(owner.get("/api/parts", params=known).json()) == ["invitations"]


def test_it_follows_an_edit_of_the_problem(study, server, visit):
    owner, ana = visit(server.link), visit(server.invite("Ana"))
    settled(owner)
    stale = {"ticket": ana.get("/api/question").json()["ticket"], "choice": "a"}
    tt.Study(study.parameters, {"range": "maximize"}, path=study.path)
    longest = max(study.trials, key=lambda trial: trial.metrics["range"])
    assert f"Run {longest.id}<" in settled(owner)["recommendation"]
    assert ana.post("/api/answer", json=stale).status_code == 400


def test_the_table_sorts_and_pages_as_python_does():
    study = tt.Study({"kind": tt.Choice(["b", "a", 3])}, {"mass": "minimize"})
    masses = np.random.default_rng(0).normal(size=40)
    for i, mass in enumerate(masses):
        study.add({"kind": ["b", "a", 3][i % 3]}, {"mass": mass if i % 10 else np.nan})
    digest, failed = Digest.of(study), [0, 10, 20, 30]
    for descending in (False, True):
        pages = [listed(digest, Listing("all", 3, descending, page)).ids for page in range(3)]
        ended = sorted(set(range(40)) - set(failed), key=masses.__getitem__, reverse=descending)
        assert [id_ for page in pages for id_ in page] == ended + failed
    assert listed(digest, Listing("failed", 4, False)).ids == [20, 10, 0, 30]
    assert listed(digest, Listing(sort=99, page=99)).first == 2 * PAGE


def test_a_large_study_sends_little(empty, visit):
    values = np.random.default_rng(0).uniform([8, 0], [14, 1], (20_000, 2))
    tt.Study(empty.parameters, empty.objectives, path=empty.path, strategy="nsga2")
    empty.ledger.add_many(values, {"mass": values.prod(axis=1), "range": values[:, 0]})
    digest = Digest.of(empty, ["best", "front", "scores"])
    front = part("live.html", "front", digest, None, None)
    assert len(front) < 400_000 and "a sample of 20,000 runs" in front
    assert re.search(rf'"customdata": \[{digest.best.trial.id}\]', front)


def test_stating_and_withdrawing_preferences(study, server, visit):
    owner = visit(server.link)
    wishes = [
        {"kind": "around", "rows": {"mass": ["100", " 2e1"], "range": ["", ""]}},
        {"kind": "emphasis", "objective": "range", "scale": "50"},
        {"kind": "better_than", "run": "3"},
    ]
    for wish in wishes * 2:  # sent again, each still counts once
        assert owner.post("/api/prefer", json=wish).status_code == 200
    around, emphasis, better = stated = study.statements
    assert around == tt.Around({"mass": 100}, {"mass": 20}) and emphasis == tt.Emphasis("range", 50)
    assert better == tt.BetterThan(study.trials[3])
    for wish, message in [
        ({"kind": "within", "rows": {"mass": ["9", "1"]}}, "must be below"),
        ({"kind": "within", "rows": {"mass": ["nan", ""]}}, "finite"),
        ({"kind": "within", "rows": {"mas": ["1", ""]}}, "Did you mean"),
        ({"kind": "within"}, "at least one"),
        ({"kind": "around", "rows": {"mass": ["1", ""]}}, "spread of mass"),
        ({"kind": "better_than", "run": "99"}, "no run"),
        ({"kind": "weight"}, "kind"),
    ]:
        assert message in owner.post("/api/prefer", json=wish).json()["error"]
    assert study.statements == stated
    owner.post("/api/withdraw", json={"statement": str(emphasis)})
    assert study.statements == (around, better)
