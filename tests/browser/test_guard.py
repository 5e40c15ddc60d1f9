"""Who may do what, asked over real HTTP."""

import logging
import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import trimtab as tt
from trimtab.web import Server
from trimtab.web.guard import LARGEST_BODY

OWNERS = [
    *(("GET", path) for path in ("/", "/report", "/plotly.js", "/api/parts", "/api/runs/0")),
    *(("POST", f"/api/{name}") for name in ("invite", "revoke", "prefer", "withdraw")),
]
OTHERS = [
    *(("GET", path) for path in ("/vote", "/api/question", "/api/lesson", "/docs", "/nothing")),
    *(("POST", path) for path in ("/api/answer", "/api/undo")),
]


def filled_in(client, choice="a"):
    return {"ticket": client.get("/api/question").json()["ticket"], "choice": choice}


def test_nothing_is_served_without_a_valid_link(study, server, visit):
    replaced, revoked = server.invite("Ana"), server.invite("Bo")
    server.invite("Ana")
    study.revoke("Bo")
    for link in (server.address, server.link[:-1], replaced, revoked):
        client = visit(link)
        assert {client.request(*each).status_code for each in OWNERS + OTHERS} == {401}


def test_an_expert_reaches_none_of_the_owners_routes(server, visit):
    ana = visit(server.invite("Ana"))
    assert {ana.request(*each, json={"name": "Eve"}).status_code for each in OWNERS} == {403}
    assert ana.get("/vote").status_code == 200


def test_the_owners_name_cannot_be_invited(server, visit):
    assert visit(server.link).post("/api/invite", json={"name": " owner"}).status_code == 400


def test_an_expert_answers_only_their_own_questions_and_as_themselves(study, server, visit):
    ana, bo = visit(server.invite("Ana")), visit(server.invite("Bodil"))
    answer = filled_in(ana)
    assert bo.post("/api/answer", json=answer).status_code == 400
    for ticket in (answer["ticket"].replace("[[", "[[1"), "", "é" * 70):
        assert ana.post("/api/answer", json=answer | {"ticket": ticket}).status_code == 400
    assert not study.answers
    ana.post("/api/answer", json=answer | {"expert": "Bodil"})
    [recorded] = study.answers
    assert recorded.expert == "Ana"
    assert bo.post("/api/undo", json={"answer": recorded.id}).json() == {"undone": False}
    seen = "".join(bo.get(path).text for path in ("/vote", "/api/question", "/api/lesson"))
    assert "Ana" not in seen and "km of range" not in seen and "kg of mass" not in seen


def test_resent_requests_count_once(study, server, visit):
    ana = visit(server.invite("Ana"))
    ana.post("/api/answer", json=filled_in(ana, "b"))
    answer = filled_in(ana)
    assert filled_in(ana) == answer  # a second tab holds the same question
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda _: ana.post("/api/answer", json=answer).json()["new"], range(6))
        assert sum(replies) == 1
    undo = {"answer": study.answers[-1].id}
    assert [ana.post("/api/undo", json=undo).json()["undone"] for _ in "12"] == [True, False]
    ana.post("/api/answer", json=answer)  # a late copy does not bring the undone answer back
    assert [each.choice for each in study.answers] == ["b"]


def test_links_and_open_questions_outlive_a_restart(study, visit):
    with Server(study, port=0) as first:
        link = first.invite("Ana")
        answer = filled_in(visit(link))
    with Server(study) as second:
        assert second.address == first.address
        assert visit(link).post("/api/answer", json=answer).json() == {"new": True}
        assert visit(first.link).get("/").status_code == 401
    assert len(study.answers) == 1


def test_other_sites_cannot_post(study, server, visit):
    link = server.invite("Ana")
    ana, answer = visit(link), filled_in(visit(link))
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert ana.post("/api/answer", json=answer, headers=headers).status_code == 403
    as_a_form = visit(server.address).post(
        "/api/answer", params=httpx.URL(link).params, json=answer
    )
    assert as_a_form.status_code == 401 and not study.answers


def test_only_known_names_are_served(study, visit):
    with Server(study, port=0, url="https://trim.example/wing") as server:
        assert server.invite("Ana").startswith("https://trim.example/wing/vote?token=")
        owner = visit(f"http://127.0.0.1:{server.port}/?{server.link.partition('?')[2]}")
        hosts = {"trim.example": 200, "localhost:9": 200, "[::1]:9": 200, "other.example": 403}
        hosts |= {"localhost.other.example": 403, "[": 403}
        assert {h: owner.get("/vote", headers={"Host": h}).status_code for h in hosts} == hosts
        proxied = {"Origin": "https://trim.example"}
        assert owner.post("/api/revoke", json={"name": "Ana"}, headers=proxied).status_code == 200


def test_oversized_and_malformed_requests_are_refused(study, server, visit):
    owner, json = visit(server.link), {"Content-Type": "application/json"}
    body = b'{"name": "Ana"' + b" " * LARGEST_BODY + b"}"
    for content in (body, iter([body[:20_000], body[20_000:]])):
        assert owner.post("/api/invite", content=content, headers=json).status_code == 413
    assert owner.get("/", params={"x": "x" * 9000}).status_code == 414
    for content in (b"{", b"\xff", b"[]", b'{"name": 3}', b'{"name": "\\ud800"}', b"[" * 9000):
        assert owner.post("/api/invite", content=content, headers=json).status_code in (400, 422)
    assert not study.invited


def test_tokens_stay_out_of_files_logs_pages_and_referrers(study, visit, caplog):
    caplog.set_level(logging.DEBUG)
    with Server(study, port=0) as server:
        links = [server.link, server.invite("Ana")]
        pages = [visit(server.address).get(link) for link in links]
    logged = "".join(r.getMessage() for r in caplog.records if not r.name.startswith("httpx"))
    for link, page in zip(links, pages, strict=True):
        token = httpx.URL(link).params["token"]
        assert page.status_code == 200 and len(token) > 40
        assert token not in page.text + logged and token.encode() not in study.path.read_bytes()
        assert page.headers["Referrer-Policy"] == "no-referrer"
        assert page.headers["Cache-Control"] == "no-store" and "set-cookie" not in page.headers


def test_logs_are_read_only_inside_a_runs_own_folder(empty, visit, tmp_path):
    private = tmp_path / "private"
    for folder in (private, tmp_path / "0000", tmp_path / "0001"):
        folder.mkdir()
    (private / "stderr.log").write_text("for my eyes")
    (tmp_path / "0000" / "stderr.log").write_bytes(b"early" + b"\xff" * 10**6 + b"the end")
    (tmp_path / "0001" / "stderr.log").symlink_to(private / "stderr.log")
    (tmp_path / "0002").symlink_to(private)
    for name in ("0000", "0001", "0002", "private"):
        empty.enqueue({"span": 9, "skin": 0.5})
        empty.ledger.fail(empty.ask(), "crashed", folder=str(tmp_path / name))
    with Server(empty, port=0) as server:
        owner = visit(server.link)
        shown = [owner.get(f"/api/runs/{id_}").json()["html"] for id_ in range(4)]
        assert owner.get("/api/runs/-1").status_code == 404
    assert "the end" in shown[0] and "early" not in shown[0]
    assert all("crashed" in html and "for my eyes" not in html for html in shown)


def test_mistakes_in_starting_are_named(study, server, tmp_path):
    for options, message in [
        ({"port": server.port}, "is in use"),
        ({"port": 70_000}, "65535"),
        ({"port": 0, "host": ""}, "Give a host"),
        ({"port": 0, "url": "trim.example"}, "must be like"),
        ({"port": 0, "certificate": tmp_path / "none.pem"}, "certificate"),
    ]:
        with pytest.raises(tt.InputError, match=message):
            Server(study, **options)


def test_https(study, tmp_path):
    from distributed.security import Security

    made = Security.temporary()
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    certificate.write_text(made.tls_scheduler_cert)
    key.write_text(made.tls_scheduler_key)
    trust = ssl.create_default_context(cafile=certificate)
    trust.check_hostname = False
    with Server(study, port=0, certificate=certificate, key=key) as server:
        assert server.link.startswith("https://127.0.0.1:")
        assert httpx.get(server.invite("Ana"), verify=trust, trust_env=False).status_code == 200
