"""What a study survives: kills at random moments, and other processes using it while it runs.

Kills are SIGKILL to the loop alone (its simulators go on), SIGKILL to all its processes (as in
a power cut) and SIGINT, in turn. The simulator keeps a journal of its own, against which the
study is checked. Each loop is forked from one warm process, so that the kills land in the loop's
work and not in Python's start-up. Needs a Unix.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

import trimtab as tt

SIMULATOR = """
exec 9> ../../lock.$TRIMTAB_RUN
flock -n 9 || echo "overlap $TRIMTAB_RUN" >> ../../journal
echo "start $TRIMTAB_RUN" >> ../../journal
sleep 0.0$(( $$ % 10 ))
echo "{\\"mass\\": $1, \\"drag\\": $2}" > results.json
"""
WORKERS = 2


def _open(folder: Path) -> tt.Study:
    parameters = {"x": tt.Float(0, 1), "y": tt.Float(0, 1)}
    objectives = {"mass": "minimize", "drag": "minimize"}
    return tt.Study(parameters, objectives, path=folder / "s.trimtab", seed=0, strategy=tt.NSGA2(4))


def _run(folder: Path, budget: int) -> None:
    command = tt.Command(["sh", "-c", SIMULATOR, "sim", "{x}", "{y}"])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _open(folder).optimize(command, budget, workers=WORKERS, progress=False)


def _start(target, *args):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["filelock", "trimtab.study", "trimtab.loop", "trimtab.strategies.nsga2"]
    )
    process = context.Process(target=target, args=args)
    process.start()
    return process


def _journal(folder: Path, event: str) -> Counter:
    lines = (folder / "journal").read_text().splitlines() if (folder / "journal").exists() else []
    return Counter(int(line.split()[1]) for line in lines if line.startswith(event))


def _faults(folder: Path, budget: int) -> list[str]:
    trials = _open(folder).trials
    faults = [f"run {run} ran twice at once" for run in _journal(folder, "overlap")]
    faults += [
        f"wrong: {trial}"
        for trial in trials
        if trial.metrics != {"mass": trial.params["x"], "drag": trial.params["y"]}
    ]
    if len(trials) != budget:
        faults.append(f"{len(trials)} runs for a budget of {budget}")
    with closing(sqlite3.connect(folder / "s.trimtab")) as file:
        faults += [row for (row,) in file.execute("PRAGMA integrity_check") if row != "ok"]
    return faults


def _kill(loop, how: str) -> None:
    victims = [psutil.Process(loop.pid)]
    if how == "all":
        for victim in victims:  # frozen first, so that none starts another
            with suppress(psutil.Error):
                victim.suspend()
                victims += victim.children()
    for victim in victims:
        with suppress(psutil.Error):
            victim.send_signal(signal.SIGINT if how == "interrupt" else signal.SIGKILL)
    loop.join(120)
    if loop.is_alive():
        loop.kill()
        raise RuntimeError(f"The loop outlived a kill of the kind {how!r}.")


def kills(folder: Path, count: int, seed: int) -> dict:
    """Kill the loop `count` times, let it finish, and list what went wrong."""
    rng, faults, settled, kept = random.Random(seed), [], {}, 0
    for turn in range(count):
        before, loop = _journal(folder, "start").total(), _start(_run, folder, 10**5)
        if turn % 5 != 4:  # every fifth kill lands in the recovery itself
            while loop.is_alive() and _journal(folder, "start").total() == before:
                time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.3))
        if not loop.is_alive():
            faults.append(f"loop {turn} ended by itself, with status {loop.exitcode}")
            continue
        _kill(loop, ("loop", "all", "interrupt")[turn % 3])
        # A run that is committed, or waits to be collected, must never start again.
        done = {trial.id for trial in _open(folder).trials if trial.state == "finished"}
        waiting = {int(file.stem) for file in folder.glob("s.runs/.pending/*.json")} - done
        kept += len(waiting - settled.keys())
        starts = _journal(folder, "start")
        settled = {run: starts[run] for run in done | waiting} | settled
    budget = len(_open(folder).trials) + WORKERS
    _start(_run, folder, budget).join()
    starts = _journal(folder, "start")
    faults += [f"run {run} was lost" for run, seen in settled.items() if starts[run] != seen]
    return {
        "kills": count,
        "runs": budget,
        "seen waiting to be collected": kept,
        "started again": starts.total() - len(starts),
        "faults": faults + _faults(folder, budget),
    }


def _answer(folder: Path, expert: str, seed: int) -> None:
    rng, study, given = random.Random(seed), _open(folder), 0
    while not (given and (folder / "over").exists()):
        if len(finished := [each for each in study.trials if each.state == "finished"]) >= 2:
            study.compare(*rng.sample(finished, 2), rng.choice("ab"), expert=expert)
            given += 1
            study.pareto()
        (folder / f"answers.{expert}").write_text(str(given))
        time.sleep(0.03)


def crowd(folder: Path, runs: int, seed: int) -> dict:
    """Run a study while four other processes answer and read without pause."""
    _open(folder)
    others = [_start(_answer, folder, f"expert{k}", seed + k) for k in range(4)]
    loop = _start(_run, folder, runs)
    loop.join()
    (folder / "over").touch()
    for other in others:
        other.join() if loop.exitcode == 0 else other.kill()
    faults = [f"{each.name} failed" for each in (loop, *others) if each.exitcode != 0]
    given = sum(int(file.read_text()) for file in folder.glob("answers.*"))
    if (stored := len(_open(folder).answers)) != given:
        faults.append(f"{stored} answers of {given} were stored")
    return {"runs": runs, "answers": given, "faults": faults + _faults(folder, runs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--runs", type=int, default=300, help="while others answer and read")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for trial, size in ((kills, args.kills), (crowd, args.runs)):
        with tempfile.TemporaryDirectory() as folder:
            print(trial.__name__, json.dumps(trial(Path(folder), size, args.seed)), flush=True)
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
