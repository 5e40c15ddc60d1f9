"""The loop is killed, and the same call carries on."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import trimtab as tt
from benchmarks import survival
from tests.running.helpers import (
    alive,
    assert_all_good,
    good,
    make_study,
    python,
    script,
    states,
    wait_for,
    words,
)
from trimtab.loop import is_running


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gated(folder):
    """Shell lines that log their process, and wait for the file `go`."""
    return f"echo $$ >> {folder}/pids; until [ -e {folder}/go ]; do sleep 0.05; done"


GATED_FUNCTION = """
import os
def simulate(params, folder=Path.cwd()):
    with open(folder / "pids", "a") as log:
        print(os.getpid(), file=log)
    wait_for((folder / "go").exists)
    return good(params)
"""


def start_and_kill(launch, code, runs=2):
    interrupted_study("wing.trimtab", runs)  # so that the new process need not load a strategy
    loop = launch(python(code))
    wait_for(lambda: len(words("pids")) == runs)
    loop.kill()
    loop.wait()


def never(params):
    pytest.fail("a design was simulated again")


@pytest.mark.parametrize("runner", ["function", "command", "threads", "forked pool", "dask"])
def test_results_that_came_after_a_kill_are_collected(runner, launch, tmp_path, request):
    call = f"script({gated(tmp_path)!r})" if runner in ("command", "threads") else "simulate"
    how = {
        "threads": "executor=ThreadPoolExecutor(2)",
        "forked pool": "executor=ProcessPoolExecutor(2, get_context('fork'))",
    }.get(runner, "workers=2")
    if runner == "dask":
        how = (
            f"executor=tt.Cluster(address={request.getfixturevalue('client').scheduler.address!r})"
        )
    imports = "from concurrent.futures import *\nfrom multiprocessing import get_context"
    run = f"make_study('wing.trimtab').optimize({call}, 2, {how}, progress=False)"
    start_and_kill(launch, f"{imports}\n{GATED_FUNCTION}\n{run}")
    assert not is_running(tmp_path / "wing.trimtab")
    (tmp_path / "go").touch()
    wait_for(lambda: len(list(tmp_path.glob("wing.runs/.pending/*.json"))) == 2)
    study = make_study("wing.trimtab")
    study.optimize(never, 2)
    assert_all_good(study, 2)


def test_orphans_are_awaited_unless_their_supervisor_died_too(launch, tmp_path):
    body = gated(tmp_path) + "; echo $TRIMTAB_RUN >> ../../ended"
    start_and_kill(launch, f"make_study('wing.trimtab').optimize(script({body!r}), 2, workers=2)")
    awaited, unsupervised = words("pids")
    supervisor = subprocess.check_output(["ps", "-o", "ppid=", "-p", unsupervised])
    os.kill(int(supervisor), signal.SIGKILL)

    study = make_study("wing.trimtab")
    with ThreadPoolExecutor() as thread:
        resumed = thread.submit(study.optimize, script(body), 2, workers=2)
        try:
            wait_for(lambda: len(words("pids")) == 3)
            assert alive(awaited) and not alive(unsupervised)
            with pytest.raises(tt.StorageError, match="already being run"):
                make_study("wing.trimtab").optimize(never, 9)
        finally:
            (tmp_path / "go").touch()
        resumed.result()
    assert_all_good(study, 2)
    assert len(words("pids")) == 3 and sorted(words("ended")) == ["0", "1"]


def test_an_orphan_keeps_its_timeout(launch, tmp_path):
    body = "echo $$ >> ../../pids; kill -9 $(ps -o ppid= -p $PPID); exec sleep 90"
    study = make_study("wing.trimtab")
    study.optimize(good, 1)
    study.ledger.dispatcher.claim(1)
    launch(python(f"make_study('wing.trimtab').optimize(script({body!r}), 2, timeout=1)")).wait()
    study.optimize(never, 2)
    assert "timed out" in study.trials[1].reason and not alive(*words("pids"))


def interrupted_study(path, runs=2):
    """Return a study as a power cut leaves it."""
    study = make_study(path)
    study.ledger.dispatcher.claim_up_to(runs)
    return study


def test_after_a_reboot_half_written_files_are_not_believed(tmp_path):
    study = interrupted_study("wing.trimtab")
    for folder in ("0000", ".pending"):
        (tmp_path / "wing.runs" / folder).mkdir(parents=True)
    (tmp_path / "wing.runs/0000/results.json").write_text('{"mass": 9, "drag": 9}')
    (tmp_path / "wing.runs/.pending/0.json").touch()
    other_design = '{"params": {"x": 2, "y": 2}, "blame": null, "metrics": {"mass": 9, "drag": 9}}'
    (tmp_path / "wing.runs/.pending/1.json").write_text(other_design)
    study.optimize(script(), 2)
    assert_all_good(study, 2)
    assert study.trials[0].folder.endswith("0000-2")


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_interruptions_use_up_no_retries(stop):
    def interrupt(params):
        raise stop

    study = make_study()
    for _ in range(6):
        with pytest.raises(stop):
            study.optimize(interrupt, 1)
    study.optimize(good, 1)
    assert_all_good(study, 1)


def test_a_lower_budget_leaves_nothing_running():
    study = interrupted_study(None, runs=4)
    study.optimize(good, 1)
    assert states(study).count("finished") == 1 and "running" not in states(study)
    study.optimize(good, 4)
    assert_all_good(study, 4)


def test_trials_handed_out_by_hand_are_left_alone():
    study = make_study("wing.trimtab")
    by_hand = study.ask()
    study.optimize(good, 3)
    assert states(study) == ["running"] + ["finished"] * 3
    study.tell(by_hand, good(by_hand.params))
    assert_all_good(study, 4)


def test_a_result_told_by_hand_during_its_run_counts_once():
    study = make_study()

    def simulate(params):
        if states(study)[0] == "running":
            study.tell(0, {"mass": 7, "drag": 7})
        return good(params)

    study.optimize(simulate, 3)
    assert states(study) == ["finished"] * 3 and study.trials[0].metrics["mass"] == 7


def test_a_result_that_the_study_file_has_no_room_for_is_kept():
    code = """
import resource
def simulate(params):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return good(params)
make_study('wing.trimtab').optimize(simulate, 1)"""
    interrupted_study("wing.trimtab", 1)
    stopped = subprocess.run(python(code), capture_output=True, text=True)
    assert "StorageError" in stopped.stderr and "run again to carry on" in stopped.stderr
    study = make_study("wing.trimtab")
    study.optimize(never, 1)
    assert_all_good(study, 1)


def test_a_simulator_s_full_disk_is_not_blamed_on_the_design():
    study = make_study("wing.trimtab")
    with pytest.raises(tt.SimulatorError, match="The disk is full"):
        study.optimize(script("cat params.json > /dev/full || exit 1"), 4)
    study.optimize(script(), 4)
    assert_all_good(study, 4)


def test_kills_at_random_moments_lose_nothing(tmp_path):
    assert survival.kills(tmp_path, count=3, seed=0)["faults"] == []


def test_one_process_runs_while_four_answer_and_read(tmp_path):
    assert survival.crowd(tmp_path, runs=20, seed=0)["faults"] == []
