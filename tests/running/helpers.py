"""What the tests of runners share. Simulators wait for files, never for the clock."""

import sys
import time
from pathlib import Path

import psutil

import trimtab as tt


def make_study(path=None, population=4, **options):
    """NSGA-II proposes in no time, and the loop treats all strategies alike."""
    options = {"seed": 1, "strategy": tt.NSGA2(population)} | options
    parameters = {"x": tt.Float(0, 1), "y": tt.Float(0, 1)}
    return tt.Study(parameters, {"mass": "minimize", "drag": "minimize"}, path=path, **options)


def good(params):
    return {"mass": params["x"], "drag": params["y"]}


REPORT = """echo "{\\"mass\\": $1, \\"drag\\": $2}" """


def script(body="", **options):
    """Return a command that runs some shell lines, with x and y as $1 and $2, then reports."""
    return tt.Command(["sh", "-c", f"{body}\n{REPORT}", "sim", "{x}", "{y}"], **options)


def states(study):
    return [trial.state for trial in study.trials]


def assert_all_good(study, count):
    assert states(study) == ["finished"] * count
    assert all(trial.metrics == good(trial.params) for trial in study.trials)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def words(path):
    return Path(path).read_text().split() if Path(path).exists() else []


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def python(code):
    """Return the words that run `code` in a new interpreter which can import these helpers."""
    root = str(Path(__file__).resolve().parents[2])
    start = f"import sys; sys.path.insert(0, {root!r})\nfrom tests.running.helpers import *\n"
    return [sys.executable, "-c", start + code]
