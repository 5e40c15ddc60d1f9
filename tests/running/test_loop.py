"""Budgets, broken simulators and progress, with functions called in this process."""

import contextlib
import importlib.util
import io
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trimtab as tt
from tests.running.helpers import assert_all_good, good, make_study, states, wait_for
from trimtab.loop import progress
from trimtab.loop.sentry import PATIENCE


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, []

    def __call__(self, params):
        self.calls.append(params)
        return self.function(params)


def broken(params):
    raise RuntimeError("cannot open mesh.dat")


def test_the_budget_is_a_total_and_added_runs_are_free():
    study, simulate = make_study(), Counted(good)
    study.add({"x": 0.5, "y": 0.5}, {"mass": 0.5, "drag": 0.5})
    for budget in (3, 3, 7, 2, 0):
        study.optimize(simulate, budget)
    assert len(simulate.calls) == 7
    assert_all_good(study, 8)


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"workers": 2}])
def test_a_finite_space_ends_normally(options, capsys):
    study = tt.Study({"n": tt.Int(1, 5)}, {"f": "minimize"}, strategy=tt.NSGA2(4))
    study.optimize(lambda params: {"f": params["n"]}, 20, **options)
    assert sorted(trial.params["n"] for trial in study.trials) == [1, 2, 3, 4, 5]
    assert "No untried design" in capsys.readouterr().err


def test_limits_that_allow_nothing_are_an_error():
    study = tt.Study({"n": tt.Int(1, 5)}, {"f": "minimize"}, ["n >= 6"], strategy=tt.NSGA2(4))
    with pytest.raises(tt.Exhausted):
        study.optimize(good, 3)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    ("simulate", "message", "most_calls"),
    [
        (broken, "(?s)runs failed.*RuntimeError: cannot open mesh.dat.*in broken", 2 * PATIENCE),
        (lambda p: {"mass": p["x"] * np.nan, "drag": p["y"]}, "'mass' is NaN", PATIENCE),
        (lambda p: {"mas": p["x"], "drag": p["y"]}, "'mass', but the simulator returns 'mas'", 1),
        (lambda p: {"weight": p["x"], "drag": p["y"]}, "'mass' is missing.*'weight'", 3),
        (lambda p: [p["x"], p["y"]], "not a dict with mass, drag", 1),
        (lambda p: None, "returned None", 2 * PATIENCE),
    ],
)
def test_a_broken_simulator_stops_early_and_leaves_no_harm(
    simulate, message, most_calls, vectorized
):
    study, simulate = make_study(), Counted(simulate)
    with pytest.raises(tt.SimulatorError, match=message):
        study.optimize(simulate, 40, vectorized=vectorized)
    assert len(simulate.calls) <= most_calls
    assert set(states(study)) == {"failed"}
    study.optimize(good, 40, vectorized=vectorized)
    assert_all_good(study, 40)


def test_mending_may_take_many_attempts():
    study = make_study()
    for _ in range(6):
        with pytest.raises(tt.SimulatorError):
            study.optimize(broken, 12)
    study.optimize(good, 12)
    assert_all_good(study, 12)


def test_a_small_budget_or_a_ctrl_c_before_any_success_is_no_loss():
    study = make_study()
    study.optimize(broken, 2)
    assert states(study) == ["failed"] * 2
    study.optimize(good, 2)
    assert_all_good(study, 2)

    def watched(params):
        if states(study).count("failed") == 3:
            raise KeyboardInterrupt
        broken(params)

    study = make_study()
    with pytest.raises(KeyboardInterrupt):
        study.optimize(watched, 20)
    study.optimize(good, 20)
    assert_all_good(study, 20)


def test_a_simulator_that_breaks_in_mid_study_does_not_eat_the_budget():
    study = make_study()
    study.optimize(good, 5)
    with pytest.raises(tt.SimulatorError, match="The last 10 runs failed"):
        study.optimize(broken, 60)
    study.optimize(good, 60)
    assert_all_good(study, 60)


def test_many_bad_designs_in_a_row_do_not_stop_a_simulator_that_works():
    study = make_study()
    for x in [0.0, *np.linspace(0.6, 1, 12), 0.1]:
        study.enqueue({"x": x, "y": 0})
    simulate = Counted(lambda params: broken(params) if params["x"] > 0.5 else good(params))
    study.optimize(simulate, 14)
    assert states(study) == ["finished", *["failed"] * 12, "finished"]
    assert [call["x"] for call in simulate.calls].count(0) == 2


def test_quick_crashes_do_not_condemn_slow_successes():
    study = make_study()
    for x in [0.0, *np.linspace(0.6, 1, 11)]:
        study.enqueue({"x": x, "y": 0})

    def simulate(params):
        if params["x"]:
            broken(params)
        wait_for(lambda: states(study).count("failed") >= PATIENCE)
        return good(params)

    with ThreadPoolExecutor(2) as threads:
        study.optimize(simulate, 12, executor=threads)
    assert states(study) == ["finished", *["failed"] * 11]


def test_a_vectorised_call_that_raises_fails_only_the_designs_to_blame():
    def simulate(params):
        return broken(params) if (params["x"] > 0.8).any() else good(params)

    study = make_study(population=20)
    study.optimize(simulate, 50, vectorized=True)
    assert states(study) == ["failed" if t.params["x"] > 0.8 else "finished" for t in study.trials]
    assert len(study.trials) == 50 and "failed" in states(study)


def test_a_generation_is_one_call_and_gives_the_same_designs_as_single_calls():
    together, singly, simulate = make_study(population=20), make_study(population=20), Counted(good)
    together.optimize(simulate, 50, vectorized=True)
    singly.optimize(good, 50)
    assert [len(call["x"]) for call in simulate.calls] == [20, 20, 10]
    assert together.trials == singly.trials


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, RuntimeError])
def test_quick_generations_that_share_a_commit_resume_to_the_same_study(trouble, tmp_path):
    def stumble(params):
        if len(simulate.calls) > 3:
            raise trouble
        return good(params)

    simulate, whole = Counted(stumble), make_study(population=5)
    whole.optimize(good, 20, vectorized=True)
    with pytest.raises((KeyboardInterrupt, tt.SimulatorError)):
        make_study(tmp_path / "s.trimtab", 5).optimize(simulate, 40, vectorized=True)
    resumed = make_study(tmp_path / "s.trimtab", 5)
    resumed.optimize(good, 40, vectorized=True)
    assert_all_good(resumed, 40)
    assert resumed.trials[:20] == whole.trials[:]


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "user.py").write_text(
        "import trimtab as tt\nprint('top')\nclass Wing:\n    scale = 2\n"
        "study = tt.Study({'x': tt.Float(0, 1)}, {'f': 'minimize'})\n"
        "for x in (0, 1): study.enqueue({'x': x})\n"
        "study.optimize(lambda p: {'f': Wing.scale}, 2, workers=2, progress=False)\n"
        "print([trial.metrics['f'] for trial in study.trials])"
    )
    done = subprocess.run([sys.executable, tmp_path / "user.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("top\n[2.0, 2.0]\n", "")


def test_a_module_loaded_from_a_file_reaches_the_workers(tmp_path, monkeypatch):
    (tmp_path / "far.py").write_text("def simulate(p): return {'mass': p['x'], 'drag': p['y']}")
    spec = importlib.util.spec_from_file_location("far_away", tmp_path / "far.py")
    monkeypatch.setitem(sys.modules, "far_away", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    study = make_study()
    study.optimize(module.simulate, 2, timeout=60)
    assert_all_good(study, 2)


def test_one_worker_calls_in_this_process():
    study, lock = make_study(), threading.Lock()

    def simulate(params):
        with lock:
            return {"mass": os.getpid(), "drag": 0}

    with pytest.raises(tt.InputError, match="cannot be sent to another process"):
        study.optimize(simulate, 1, workers=2)
    study.optimize(simulate, 1)
    assert study.trials[0].metrics["mass"] == os.getpid()


@pytest.mark.parametrize(
    "wrong",
    [{"budget": -1}, {"workers": 0}, {"timeout": 0}, {"executor": "slurm"}, {"simulate": "sim.py"}],
)
def test_bad_arguments_change_nothing(wrong):
    study = make_study()
    with pytest.raises(tt.InputError, match=next(iter(wrong)).replace("simulate", "simulator")):
        study.optimize(**{"simulate": good, "budget": 3} | wrong)
    assert len(study.trials) == 0


def fails_once(params):
    if params["x"] == 1:
        raise ValueError("[bold]bad\x1b[2J mesh")
    return good(params)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress(terminal, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_EVERY", 0)
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    study = make_study()
    study.enqueue({"x": 1, "y": 1})
    with contextlib.redirect_stderr(screen):
        study.optimize(fails_once, 4)
    shown = screen.getvalue()
    assert "Run 0 failed: ValueError: [bold]bad [2J mesh" in shown
    assert "4/4 runs, 1 failed" in shown and "Best so far: run" in shown
    assert ("\x1b" in shown) == terminal
    assert terminal or "s left" in shown
    study.optimize(fails_once, 6, progress=False)
    assert capsys.readouterr() == ("", "")
