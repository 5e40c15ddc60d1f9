"""Looking at the runs and the surrogates, whatever the preferences."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.problem.findings import Estimate, Fit, Status
from trimtab.problem.history import History
from trimtab.problem.rows import State
from trimtab.problem.runs import STATE_NAMES
from trimtab.study.ledger import Ledger


def status(ledger: Ledger) -> Status:
    history, summary = ledger.history(), ledger.store.cached("summary")
    runs = history.runs
    running = int(runs.is_in(State.RUNNING).sum())
    best, failures = int(summary.get("best", -1)), np.flatnonzero(history.failed)
    return Status(
        finished=int(history.finished.sum()),
        failed=len(runs) - running - int(history.finished.sum()),
        running=running,
        feasible=int(history.feasible.sum()),
        spent=ledger.spent(),
        queued=len(ledger.store.settings["queue"]),
        answers=dict(Counter(a.expert for a in history.answers if a.choice != "skip")),
        statements=[str(statement) for statement in history.statements],
        best=runs.trial(best) if 0 <= best < len(runs) and history.feasible[best] else None,
        current=str(summary.get("stamp")) == _stamp(ledger),
        notes=summary["notes"].tolist() if summary else [],
        last_failure=runs.trial(failures[-1]) if len(failures) else None,
        interrupted=len(ledger.interrupted()),
        hypervolume=next(iter(summary.get("hypervolume", np.empty(0)).tolist()), None),
    )


def remember(ledger: Ledger, best: int, notes: Sequence[str], hypervolume: float | None) -> None:
    """Keep conclusions for `status`, which must not wait for the numerics to load."""
    summary = {"best": np.array(best), "stamp": np.array(_stamp(ledger))}
    summary["hypervolume"] = np.array([] if hypervolume is None else [hypervolume])
    summary["notes"] = np.array(notes, dtype=str)
    kept = ledger.store.cached("summary")
    if not kept or any(not np.array_equal(kept[name], summary[name]) for name in summary):
        ledger.store.keep("summary", summary)


def _stamp(ledger: Ledger) -> str:
    """Identify the state that conclusions rest on."""
    store = ledger.store
    state = [store.settings[name] for name in ("answer_revision", "statements", "utility")]
    state.append(int(store.runs.is_in(State.FINISHED).sum()))
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def pareto_ids(ledger: Ledger) -> Ints:
    designs = ledger.planner.designs(ledger.history())
    return designs.undominated(designs.feasible)


def table(history: History) -> dict[str, dict[str, Floats]]:
    runs = history.runs
    about = {
        "id": np.arange(len(runs)),
        "state": np.array(STATE_NAMES)[runs.state],
        "feasible": history.feasible.copy(),
        "started": runs.times[:, 0].copy(),
        "ended": runs.times[:, 1].copy(),
    }
    return {
        "about": about,
        "params": history.problem.space.columns(runs.values),
        "metrics": {n: runs.metric(n).copy() for n in (*history.problem.objectives, *runs.names)},
    }


def predict(ledger: Ledger, params: Mapping[str, Any]) -> dict[str, Estimate]:
    from scipy.special import ndtri

    history = ledger.history()
    problem = history.problem
    x = problem.space.encode(problem.space.row(params)[None])
    models = ledger.planner.models(history)
    mean, std = models.latent(x)
    z = ndtri([0.5, 0.05, 0.95, 0.158655, 0.841345])  # the last two: one deviation each way
    quantiles = [w.inverse(mean[0, j] + std[0, j] * z) for j, w in enumerate(models.warps)]
    centre, low, high, below, above = problem.as_given(np.array(quantiles).T).tolist()
    return {
        name: Estimate(centre[j], abs(above[j] - below[j]) / 2, *sorted([low[j], high[j]]))
        for j, name in enumerate(problem.outcome_names)
    }


def fits(ledger: Ledger) -> dict[str, Fit]:
    history = ledger.history()
    problem, models = history.problem, ledger.planner.models(history)
    observed, predicted, std = models.leave_one_out()
    observed, predicted = problem.as_given(observed), problem.as_given(predicted)
    shares, found = models.sensitivity(), {}
    for j, name in enumerate(problem.outcome_names):
        ids = np.flatnonzero(np.isfinite(predicted[:, j]) & np.isfinite(observed[:, j]))
        truth, guess = observed[ids, j], predicted[ids, j]
        spread = truth.var() if len(ids) else 0.0
        r2 = float(1 - np.mean((truth - guess) ** 2) / spread) if spread > 0 else 1.0
        drivers = dict(zip(problem.parameters, shares[j].tolist(), strict=True))
        found[name] = Fit(ids, truth, guess, std[ids, j], r2, drivers)
    return found
