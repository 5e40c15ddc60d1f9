"""The server under load, started as users start it. Times are wall clock: use an idle machine.

voting     Simulated experts answer every 10 s, making the requests that the page makes, while a
           second process runs the study and one dashboard follows it. A wait lasts from sending
           an answer to holding the next question.
dashboard  Chromium opens the owner's link, with an empty cache, as soon as it is printed.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import psutil

import trimtab as tt
from benchmarks.chromium import launch

PARAMETERS, PERIOD, RUN_SECONDS, WORKERS = 6, 10.0, 8.0, 4
RESULTS = Path(__file__).parent / "results" / "browser.json"
MILESTONES = {
    "counts and table, s": ".listing tbody tr",
    "first figure, s": "#front .point",
    "recommendation, s": ".headline",
    "everything, s": "#drivers .heatmaplayer",
}
# Timed inside the page, frame by frame: Playwright's own waits look too seldom.
WATCHER = """function watch(milestones) {
  window.seen ??= {};
  for (const [name, selector] of Object.entries(milestones)) {
    if (document.querySelector(selector)) seen[name] ??= performance.now() / 1000;
  }
  requestAnimationFrame(() => watch(milestones));
}"""


def results(x, objectives):
    """Squared distances to fixed points: a front of as many dimensions as there can be."""
    centres = np.random.default_rng(0).random((objectives, PARAMETERS))
    return {f"f{j}": ((x - centre) ** 2).sum(axis=-1) for j, centre in enumerate(centres)}


def make_study(folder, runs, objectives):
    study = tt.Study(
        {f"x{i}": tt.Float(0, 1) for i in range(PARAMETERS)},
        {f"f{j}": "minimize" for j in range(objectives)},
        path=Path(folder, "load.trimtab"),
        seed=0,
    )
    x = np.random.default_rng(1).random((runs, PARAMETERS))
    study.ledger.add_many(x, results(x, objectives))
    return study


def run_study(path, budget):
    study = tt.Study.open(path)
    objectives = len(study.objectives)

    def simulate(params):
        time.sleep(RUN_SECONDS)
        return results(np.array(list(params.values())), objectives)

    with ThreadPoolExecutor(WORKERS) as pool:
        study.optimize(simulate, budget, workers=WORKERS, executor=pool, progress=False)


@contextmanager
def served(study):
    command = [sys.executable, "-m", "trimtab", "serve", study.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], psutil.Process(server.pid)
        finally:
            server.terminate()


def client(address, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False)


def expert(page, seed, objectives, rounds):
    """Answer by a hidden weighted sum. Return the waits."""
    rng, waits = np.random.default_rng(seed), []
    weights = rng.dirichlet(np.ones(objectives))
    time.sleep(rng.uniform(0, PERIOD))
    ticket, start = page.get("api/question").json()["ticket"], time.perf_counter()
    for turn in range(1, rounds + 1):
        time.sleep(max(0, start + turn * PERIOD - time.perf_counter()))
        a, b, *_ = json.loads(ticket[64:])
        answer = {"ticket": ticket, "choice": "a" if weights @ a < weights @ b else "b"}
        pressed = time.perf_counter()
        page.post("api/answer", json=answer).raise_for_status()
        ticket = page.get("api/question").json()["ticket"]
        waits.append(time.perf_counter() - pressed)
        page.get("api/lesson").raise_for_status()
    return waits


def watch(page, stop):
    versions = {}
    while not stop.wait(1):
        parts = page.get("api/parts", params={"known": " ".join(versions.values())}).json()
        versions |= {name: part["version"] for name, part in parts.items()}


def voting(folder, objectives, experts, rounds):
    study, stop = make_study(folder, 30, objectives), threading.Event()
    tokens = [study.invite(f"expert {i}") for i in range(experts)]
    budget = int(WORKERS * (rounds + 2) * PERIOD / RUN_SECONDS)
    run = multiprocessing.get_context("spawn").Process(target=run_study, args=(study.path, budget))
    run.start()
    with served(study) as (link, server), ThreadPoolExecutor(experts + 1) as pool:
        address, _, owner = link.partition("?token=")
        pages = [client(address, token) for token in tokens]
        watching = pool.submit(watch, client(address, owner), stop)
        try:
            jobs = [pool.submit(expert, p, i, objectives, rounds) for i, p in enumerate(pages)]
            waits = np.concatenate([job.result() for job in jobs])
        finally:
            stop.set()
            run.terminate()
        watching.result()
        cpu = sum(server.cpu_times()[:2])
    return {
        "answers sent": len(waits),
        "answers stored": len(study.answers),
        "runs meanwhile": study.status().spent,
        "median wait, s": np.median(waits),
        "95th percentile, s": np.quantile(waits, 0.95),
        "longest, s": waits.max(),
        "server CPU per answer, s": cpu / len(waits),
    }


def dashboard(folder, objectives, runs):
    study = make_study(folder, runs, objectives)
    with launch() as browser, served(study) as (link, server):
        page = browser.new_page()
        page.set_default_timeout(600_000)
        page.add_init_script(f"({WATCHER})({json.dumps(MILESTONES)})")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")
        page.goto(link, wait_until="commit")
        page.wait_for_function(f"() => Object.keys(window.seen ?? 0).length == {len(MILESTONES)}")
        found = page.evaluate("() => seen")
        page.wait_for_selector("#updating", state="hidden")
        page.wait_for_selector("[data-figure]", state="detached")
        used = {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}
        found["page's CPU, s"] = used["ProcessTime"]
        start = time.perf_counter()
        page.click("#sort-3")
        page.wait_for_selector("[aria-sort=ascending]")
        found["sorting, s"] = time.perf_counter() - start
        return found | {"server CPU, s": sum(server.cpu_times()[:2])}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["voting", "dashboard"])
    parser.add_argument("--objectives", type=int, default=4)
    parser.add_argument("--experts", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--save", action="store_true", help=f"record it in {RESULTS.name}")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        load = os.getloadavg()[0]
        if args.what == "voting":
            size = f"{args.experts} experts"
            found = voting(folder, args.objectives, args.experts, args.rounds)
        else:
            size, found = f"{args.runs} runs", dashboard(folder, args.objectives, args.runs)
    found = {name: round(value, 2) for name, value in (found | {"load before": load}).items()}
    found = {f"{args.what}, {size}, {args.objectives} objectives": found}
    print(json.dumps(found, indent=1))
    if args.save:
        earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(earlier | found, indent=1) + "\n")


if __name__ == "__main__":
    main()
