"""What every runner promises."""

import _thread
import multiprocessing
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import trimtab as tt
from tests.running.helpers import (
    alive,
    assert_all_good,
    good,
    make_study,
    script,
    states,
    wait_for,
    words,
)


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(params=["one", "processes", "threads", "pool", "dask"])
def how(request):
    """The arguments of `optimize` that choose a runner."""
    with ThreadPoolExecutor(2) as threads:
        match request.param:
            case "one":
                chosen = {}
            case "processes":
                chosen = {"workers": 2}
            case "threads":
                chosen = {"executor": threads}
            case name:
                chosen = {"executor": request.getfixturevalue(name.replace("dask", "client"))}
        yield chosen | {"progress": False}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "wing.trimtab")


def test_a_closure_runs_each_design_once_and_failures_keep_their_reasons(how, study, tmp_path):
    log = tmp_path / "log"
    for x in (0.1, 0.2, 0.3, 0.4, 0.5, 0.5):
        study.enqueue({"x": x, "y": 0.0})

    def simulate(params):
        with log.open("a") as file:
            print(params["x"], file=file)
        if params["x"] == 0.2:
            raise ValueError("mesh collapsed")
        odd = {0.3: {"mass": float("nan"), "drag": 1.0}, 0.4: {"mass": 1.0}}
        return odd.get(params["x"], {"mass": (params["x"], 0.1), "drag": 2, "note": "fine"})

    study.optimize(simulate, 6, **how)
    study.optimize(simulate, 6, **how)
    trials = tt.Study.open(tmp_path / "wing.trimtab").trials
    assert sorted(words(log)) == ["0.1", "0.2", "0.3", "0.4", "0.5", "0.5"]
    assert states(study) == ["finished", "failed", "failed", "failed", "finished", "finished"]
    assert trials[0].metrics == {"mass": 0.1, "drag": 2, "note": "fine"}
    assert trials[0].standard_errors == {"mass": 0.1}
    assert trials[1].reason == "ValueError: mesh collapsed"
    assert "NaN" in trials[2].reason
    assert "'drag' is missing" in trials[3].reason


def test_a_failed_machine_is_retried_a_few_times_at_no_cost(how, study, tmp_path):
    log = tmp_path / "log"
    for x in (0.1, 0.2):
        study.enqueue({"x": x, "y": 0.0})

    def simulate(params):
        with log.open("a") as file:
            print(params["x"], file=file)
        if params["x"] == 0.2 or words(log).count("0.1") < 2:
            raise tt.MachineError("no licence")
        return {"mass": 1, "drag": 1}

    study.optimize(simulate, 2, **how)
    assert states(study) == ["finished", "failed"]
    assert (words(log).count("0.1"), words(log).count("0.2")) == (2, 4)
    assert "no licence" in study.trials[1].reason


def test_a_command_has_its_own_folder_and_logs(how, study, tmp_path):
    study.optimize(script("echo warming up >&2; test ! -e seen || exit 1; touch seen"), 3, **how)
    assert_all_good(study, 3)
    for trial in study.trials:
        folder = tmp_path / "wing.runs" / f"{trial.id:04}"
        assert trial.folder == str(folder)
        assert (folder / "stderr.log").read_text() == "warming up\n"
    assert not (tmp_path / "wing.runs" / ".pending").exists()


# One child stays in the group, one leaves the session and its parent, one drops its environment.
FAMILY = """sleep 90 & echo $! >> {0}; (setsid sleep 90 & echo $! >> {0})
(env -i sleep 90 & echo $! >> {0}); echo $$ >> {0}; wait"""


def test_a_timeout_ends_the_whole_tree(how, study, tmp_path):
    pids = tmp_path / "pids"
    study.optimize(script(FAMILY.format(pids), timeout=0.7), 1, **how)
    assert study.trials[0].reason == "timed out after 0.7 s"
    assert words(pids) and not any(map(alive, words(pids)))


def test_ctrl_c_ends_the_simulators_and_costs_nothing(how, study, tmp_path, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    pids = tmp_path / "pids"

    def interrupt():
        wait_for(lambda: len(words(pids)) == 4)
        _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        study.optimize(script(FAMILY.format(pids)), 1, **how)
    wait_for(lambda: not any(map(alive, words(pids))), 10)
    design = study.trials[0].params
    study.optimize(good, 2, progress=False)
    assert_all_good(study, 2)
    assert study.trials[0].params == design


def test_a_missing_program_is_named_at_once(how, study):
    with pytest.raises(tt.SimulatorError, match="'no-such-solver' was not found"):
        study.optimize(tt.Command("no-such-solver {x}"), 50, **how)
    assert "running" not in states(study)
    study.optimize(good, 4, progress=False)
    assert_all_good(study, 4)


def test_a_free_worker_does_not_wait_for_a_slow_one(how, study, tmp_path):
    if len(how) == 1:
        pytest.skip("one worker has nobody to wait for")
    log = tmp_path / "log"
    study.enqueue({"x": 0.0, "y": 0.0})

    def simulate(params):
        with log.open("a") as file:
            print(params["x"], file=file)
        deadline = time.monotonic() + 60
        while params["x"] == 0 and len(words(log)) < 7:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return good(params)

    study.optimize(simulate, 7, **how)
    assert_all_good(study, 7)


def test_a_vectorised_function_takes_arrays(how, study):
    study.optimize(lambda p: {"mass": p["x"][:], "drag": p["y"][:]}, 10, vectorized=True, **how)
    assert_all_good(study, 10)


def test_a_function_that_hangs_or_crashes_fails_only_its_own_run(study, tmp_path):
    pids = tmp_path / "pids"
    for x in (0.1, 0.2, 0.3):
        study.enqueue({"x": x, "y": 0.0})

    def simulate(params):
        print("solving", params["x"])
        if params["x"] == 0.1:
            pids.write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
            sum(range(10**15))  # never lets another thread run
        if params["x"] == 0.2:
            os._exit(7)
        return {"mass": 1, "drag": 1}

    study.optimize(simulate, 3, workers=2, timeout=1.5, progress=False)
    hung, crashed, fine = study.trials
    assert "timed out" in hung.reason and not any(map(alive, words(pids)))
    assert "status 7" in crashed.reason
    assert words(f"{fine.folder}/stdout.log") == ["solving", "0.3"]


def test_dask_s_own_executor_does_not_merge_equal_calls(client, study):
    for _ in range(2):
        study.enqueue({"x": 0.5, "y": 0.5})
    simulate = lambda _: {"mass": time.time_ns() % 10**9, "drag": 0}  # noqa: E731
    study.optimize(simulate, 2, executor=client.get_executor(), progress=False)
    assert len({trial.metrics["mass"] for trial in study.trials}) == 2
