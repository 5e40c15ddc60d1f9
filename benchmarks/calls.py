"""CPU time of every public Python call, on a small and a large study, in memory and on disk.

The problem is DTLZ2 with 8 parameters, 3 objectives and one constraint. The calls are made once
each, in the order of the table, so a call that is the first to need a model pays for fitting it.
Compiled code is loaded beforehand. Waiting for the disk is not CPU time: the last table has it.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import trimtab as tt
from benchmarks import problems
from benchmarks.comparison import print_table
from trimtab.tables.writing import write_table

PROBLEM = problems.get("dtlz2-8x3")
OBJECTIVES = PROBLEM.outcome_names
SIZES = {"small": (20, 6, 2), "large": (100_000, 2_000, 10)}  # runs, answers, experts

Call = tuple[str, Callable[[], object]]


def simulate(params):
    objectives = PROBLEM.formula(*params.values())
    return dict(zip(OBJECTIVES, objectives, strict=True)) | {"load": sum(objectives)}


def new_study(path, **options):
    parameters = PROBLEM.describe(tt.Float, tt.Int, tt.Choice)
    goals = dict.fromkeys(OBJECTIVES, "minimize")
    return tt.Study(parameters, goals, ["load <= 3"], path=path, seed=0, **options)


def write_inputs(folder: Path, runs: int, answers: int, experts: int) -> None:
    """Write random runs, and the answers of simulated experts with linear utilities."""
    rng = np.random.default_rng(0)
    params = dict(zip(PROBLEM.parameter_names, PROBLEM.sample(runs, seed=0).T, strict=True))
    metrics = simulate(params)
    write_table(folder / "runs.csv", params | metrics)
    y = np.column_stack([metrics[name] for name in OBJECTIVES])
    first, who = rng.integers(runs, size=answers), np.arange(answers) % experts
    a, b = y[first], y[(first + rng.integers(1, runs, answers)) % runs]
    leads = ((b - a) * rng.dirichlet(np.full(len(OBJECTIVES), 5), experts)[who]).sum(axis=1)
    votes = {"expert": [f"expert {i}" for i in who], "choice": np.where(leads > 0, "a", "b")}
    for side, values in (("a", a), ("b", b)):
        votes |= {f"{name}_{side}": values[:, j] for j, name in enumerate(OBJECTIVES)}
    write_table(folder / "answers.csv", votes)


def about_runs(study: tt.Study, folder: Path) -> Iterator[Call]:
    design, asked = dict.fromkeys(PROBLEM.parameter_names, 0.4), []
    yield "import_runs", lambda: study.import_runs(folder / "runs.csv")
    yield "import_runs, again", lambda: study.import_runs(folder / "runs.csv")
    yield "export_runs, CSV", lambda: study.export_runs(folder / "out.csv")
    yield "export_runs, XLSX", lambda: study.export_runs(folder / "out.xlsx")
    yield "to_dataframe", study.to_dataframe
    if study.path:
        yield "Study.open", lambda: tt.Study.open(study.path).close()
    yield "definition", study.definition
    yield "status", study.status
    yield "table", study.table
    yield "trials[-1]", lambda: study.trials[-1]
    yield "list(trials)", lambda: list(study.trials)
    yield "pareto", study.pareto
    yield "hypervolume", study.hypervolume
    yield "predict", lambda: study.predict(design)
    yield "fits", study.fits
    yield "best, no preference", study.best
    yield "ask", lambda: asked.append(study.ask())
    yield "tell", lambda: study.tell(asked[0], simulate(asked[0].params))
    yield "ask(4)", lambda: asked.extend(study.ask(4))
    yield "fail, 4 times", lambda: [study.fail(trial, "diverged") for trial in asked[1:]]
    yield "add", lambda: study.add(design, simulate(design))
    yield "enqueue", lambda: study.enqueue(dict.fromkeys(design, 0.6))
    yield "optimize, 3 runs", lambda: study.optimize(simulate, 8, progress=False)


def about_preferences(study: tt.Study, folder: Path) -> Iterator[Call]:
    asked, tokens, expert = [], [], "expert 0"
    yield "prefer", lambda: study.prefer(tt.Emphasis(OBJECTIVES[0], scale=0.3))
    yield "best, under a statement", study.best
    yield "prefer, withdrawn", study.prefer
    yield "import_answers", lambda: study.import_answers(folder / "answers.csv")
    yield "export_answers", lambda: study.export_answers(folder / "out.csv")
    yield "answers", lambda: study.answers
    yield "best, learning from all answers", study.best
    yield "question", lambda: asked.append(study.question(expert))
    yield "answer", lambda: study.answer(asked[0], "a")
    yield "question, the next", lambda: study.question(expert)
    yield "best", study.best
    yield "tradeoffs", study.tradeoffs
    yield "posterior", study.posterior
    yield "outlook", study.outlook
    yield "panel", study.panel
    yield "scores", study.scores
    yield "ask, guided", study.ask
    yield "report", lambda: tt.report(study, folder / "report.html")
    yield "compare", lambda: study.compare(study.trials[0], study.trials[1], "tie", expert)
    yield "undo", lambda: study.undo(expert)
    yield "best, after undo", study.best
    yield "invite", lambda: tokens.append(study.invite(expert))
    yield "invited, holder", lambda: (study.invited, study.holder(tokens[0]))
    yield "revoke", lambda: study.revoke(expert)
    yield "close", study.close


def milliseconds(call: Callable[[], object], clock=time.process_time) -> float:
    start = clock()
    call()
    return 1000 * (clock() - start)


def measure(size: str, on_disk: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder, made = Path(name), []
        write_inputs(folder, *SIZES[size])
        path = folder / "calls.trimtab" if on_disk else None
        found = {"Study(...)": milliseconds(lambda: made.append(new_study(path)))}
        for calls in (about_runs, about_preferences):
            found |= {title: milliseconds(call) for title, call in calls(made[0], folder)}
    return found


def bookkeeping(on_disk: bool, clock) -> float:
    """Return the median time of `ask` and `tell` for a queued design, which needs no model."""

    def step():
        trial = study.ask()
        study.tell(trial, simulate(trial.params))

    with tempfile.TemporaryDirectory() as folder:
        study, times = new_study(Path(folder, "calls.trimtab") if on_disk else None), []
        for x in PROBLEM.sample(40, seed=0):
            study.enqueue(dict(zip(PROBLEM.parameter_names, x, strict=True)))
            times.append(milliseconds(step, clock))
        return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    places = {"memory": False, "disk": True}
    parser.add_argument("--places", nargs="+", choices=places, default=list(places))
    args = parser.parse_args()
    titles = measure("small", on_disk=True)  # loads the compiled code, which is not to be timed
    columns = {f"{s}, {p}": measure(s, places[p]) for s in args.sizes for p in args.places}
    rows = [{"call": t} | {name: each.get(t) for name, each in columns.items()} for t in titles]
    print_table(f"CPU ms. Runs, answers and experts: {SIZES}", rows)
    clocks = {"CPU": time.process_time, "wall clock": time.perf_counter}
    rows = [
        {"ms": name} | {place: bookkeeping(places[place], clock) for place in args.places}
        for name, clock in clocks.items()
    ]
    print_table("Bookkeeping alone in one ask and tell", rows)


if __name__ == "__main__":
    main()
