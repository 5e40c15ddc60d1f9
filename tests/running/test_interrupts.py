"""Ctrl-C stops a study even if the KeyboardInterrupt is swallowed on its way."""

import signal
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.running.helpers import assert_all_good, good, make_study, script, states
from trimtab.study.dispatcher import Dispatcher

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(autouse=True)
def as_at_a_terminal():
    """A process that a script starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def in_a_callback():
    """Python drops what a weak reference's callback raises, and every import has one."""
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)


def in_a_bare_except():
    with suppress(BaseException):
        signal.raise_signal(signal.SIGINT)


def as_another_error():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None


WAYS = [in_a_callback, in_a_bare_except, as_another_error]


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("press", WAYS)
def test_a_run_that_was_interrupted_is_not_believed(press, vectorized):
    def simulate(params):
        press()
        return {"mass": params["x"] + 1e9, "drag": params["y"]}

    study = make_study()
    with pytest.raises(KeyboardInterrupt):
        study.optimize(simulate, 8, vectorized=vectorized)
    assert set(states(study)) == {"running"}
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    study.optimize(good, 8)
    assert_all_good(study, 8)


@pytest.mark.parametrize("press", WAYS)
def test_ctrl_c_while_a_design_is_chosen(press, monkeypatch, tmp_path):
    claim = Dispatcher.claim
    monkeypatch.setattr(Dispatcher, "claim", lambda *given: (press(), claim(*given))[1])
    study = make_study(tmp_path / "wing.trimtab")
    with pytest.raises(KeyboardInterrupt):
        study.optimize(script(), 8)
    assert "finished" not in states(study)


def test_the_callers_own_handler_decides():
    pressed = []
    signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    study = make_study()
    study.optimize(lambda params: signal.raise_signal(signal.SIGINT) or good(params), 2)
    assert_all_good(study, 2)
    assert len(pressed) == 2


def test_a_study_runs_in_any_thread():
    study = make_study()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(study.optimize, good, 2).result()
    assert_all_good(study, 2)
