"""`trimtab acas`: the collision-avoidance testbed."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trimtab.cli.options import AsJson, number_in, pairs
from trimtab.cli.output import say, show_json, show_table
from trimtab.errors import InputError

if TYPE_CHECKING:
    from trimtab.acas import Policy
    from trimtab.acas.tuning import AlertStudy

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="The collision-avoidance testbed. A research model: not for flight.",
)

Count = Annotated[int, typer.Option("--encounters", metavar="N", help="How many to fly.")]
Model = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Draw them from this MIT Lincoln Laboratory model."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="Another seed gives fresh encounters.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="Default: every core.")]
Horizon = Annotated[int, typer.Option(metavar="SECONDS", help="How far the logic looks ahead.")]
Penalty = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set a penalty; may be repeated.")
]
Source = Annotated[
    Path | None,
    typer.Option(
        "--study", metavar="STUDY", help="Take the penalties of this study's best design."
    ),
]


class Figure(StrEnum):
    POLICY = "policy"
    ENCOUNTER = "encounter"
    FRONTS = "fronts"
    LEADS = "leads"


@app.command()
def evaluate(
    count: Count = 20_000,
    model: Model = None,
    penalty: Penalty = None,
    study: Source = None,
    horizon: Horizon = 40,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Measure one design beside the TCAS II-like baseline."""
    from trimtab import acas

    encounters = acas.Encounters(count, model=model, seed=seed, threads=threads)
    policy = _policy(penalty, study, horizon)
    design, baseline = acas.compare([policy, acas.Baseline()], encounters)
    if as_json:
        theirs = {
            "baseline": baseline.metrics,
            "baseline_standard_errors": baseline.standard_errors,
        }
        show_json(asdict(design) | theirs | _settings(policy, count, model, seed, horizon))
        return
    say(f"Penalties: {', '.join(f'{n} {v:.3g}' for n, v in asdict(policy.penalties).items())}")
    say(f"{count:,} encounters; lower is better; ± is one standard error.\n")

    def cell(result: acas.Evaluation, name: str) -> str:
        digits = 1 if name == "altitude_deviation" else 4
        return f"{result.metrics[name]:.{digits}f} ± {result.standard_errors[name]:6.{digits}f}"

    rows = [(label, cell(design, n), cell(baseline, n)) for n, label in acas.METRICS.items()]
    show_table(("Metric", "Design", "Baseline"), rows, "lrr")


@app.command()
def alerts(
    count: Count = 20_000,
    model: Model = None,
    penalty: Penalty = None,
    study: Source = None,
    horizon: Horizon = 40,
    population: Annotated[int, typer.Option(min=4, metavar="N", help="For NSGA-II.")] = 100,
    generations: Annotated[int, typer.Option(min=1, metavar="N", help="For NSGA-II.")] = 50,
    grid: Annotated[
        int, typer.Option(min=2, max=500, metavar="N", help="Check against an N by N grid.")
    ] = 40,
    page: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Also write figures, as HTML.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Tune the traffic-alert thresholds, for the AND and the OR logic."""
    from trimtab import acas
    from trimtab.acas import figures, tuning

    encounters = acas.Encounters(count, model=model, seed=seed, threads=threads)
    policy = _policy(penalty, study, horizon)
    _check_folder(page)
    result = tuning.study_alerts(
        policy, encounters, population=population, generations=generations, grid=grid
    )
    if as_json:
        show_json(result.to_json() | _settings(policy, count, model, seed, horizon))
    else:
        _show_alerts(result, count, grid)
    if page:
        drawn = [figures.fronts_figure(result), figures.policy_figure(policy, result.rules)]
        figures.write_page([*drawn, figures.leads_figure(result)], page)
        say(f"Wrote {page}", error=True)


@app.command()
def plot(
    kinds: Annotated[
        list[Figure] | None,
        typer.Argument(
            metavar="[FIGURE]...", help="policy, encounter, fronts, leads; default: all."
        ),
    ] = None,
    page: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")] = Path("acas.html"),
    number: Annotated[
        int, typer.Option("--encounter", metavar="N", help="Which encounter to show, from 0.")
    ] = 0,
    equipped: Annotated[bool, typer.Option(help="Whether its intruder has the logic.")] = False,
    count: Count = 20_000,
    model: Model = None,
    penalty: Penalty = None,
    study: Source = None,
    horizon: Horizon = 40,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Write figures as one HTML file. Fronts and leads run the traffic-alert study first."""
    from trimtab import acas
    from trimtab.acas import figures, tuning

    encounters = acas.Encounters(count, model=model, seed=seed, threads=threads)
    policy, block = _policy(penalty, study, horizon), encounters.one(number)
    _check_folder(page)
    kinds = kinds or list(Figure)
    rules = {logic.upper(): tuning.untuned_rule(policy, logic) for logic in tuning.LOGICS}
    if Figure.FRONTS in kinds or Figure.LEADS in kinds:
        result = tuning.study_alerts(policy, encounters)
        rules = result.rules
    logics: dict[str, Any] = {"Design": policy, "Baseline": acas.Baseline()}
    draw = {
        Figure.POLICY: lambda: figures.policy_figure(policy, rules),
        Figure.ENCOUNTER: lambda: figures.encounter_figure(block, logics, equipped=equipped),
        Figure.FRONTS: lambda: figures.fronts_figure(result),
        Figure.LEADS: lambda: figures.leads_figure(result),
    }
    figures.write_page([draw[kind]() for kind in kinds], page)
    say(f"Wrote {page}")


def _policy(settings: list[str] | None, study: Path | None, horizon: int) -> "Policy":
    from trimtab import acas

    values: dict[str, Any] = {}
    if study is not None:
        from trimtab.studyfile import open_study

        values |= open_study(study).best().trial.params
    for name, text in pairs(settings or [], "--penalty alert=0.002").items():
        values[name] = number_in(text, f"The penalty {name!r}")
    return acas.Policy(acas.Penalties.of(values), horizon)


def _settings(
    policy: "Policy", count: int, model: Path | None, seed: int, horizon: int
) -> dict[str, Any]:
    return {
        "penalties": policy.penalties,
        "encounters": count,
        "model": model,
        "seed": seed,
        "horizon": horizon,
    }


def _check_folder(page: Path | None) -> None:
    """Refuse now what would otherwise fail after the study has run."""
    if page and (page.is_dir() or not page.parent.is_dir()):
        raise InputError(f"Cannot write {page}: name a file in a folder that exists.")


def _show_alerts(result: "AlertStudy", count: int, grid: int) -> None:
    from trimtab.acas import ALERT_METRICS

    say(f"Fronts of traffic alerts against surprise advisories, on {count:,} encounters:\n")
    rows = [
        (
            logic.upper(),
            len(front.rules),
            *(f"{volume:.4f}" for volume in result.volumes(logic)),
            f"{result.share_beaten(logic):.0%}",
        )
        for logic, front in result.fronts.items()
    ]
    header = "Logic", "Points", "Hypervolume", f"Of a {grid} x {grid} grid", "Beaten by the other"
    show_table(header, rows, "lrrrr")

    say(f"\nFinalists, on {count:,} fresh encounters; counts are per 10,000:\n")
    baseline = result.finalists["baseline"].metrics
    table = []
    for name, finalist in result.finalists.items():
        metrics = finalist.metrics.items()
        cells = [f"{v:.1f}" if n == "duration" else f"{v * 1e4:,.0f}" for n, v in metrics]
        table.append(["Baseline" if name == "baseline" else name.upper(), *cells])
        if name != "baseline":
            changes = [f"{v / baseline[n] - 1:+.0%}" if baseline[n] else "" for n, v in metrics]
            table.append(["  change", *changes])
    show_table(("", *ALERT_METRICS.values()), table, "lrrrr")
    say()
    for logic in result.fronts:
        rule = result.finalists[logic].rule
        verdict = "dominates" if result.beats_baseline(logic) else "does not dominate"
        thresholds = f"on {rule.on:.3g}, diff {rule.diff:.3g}, off {rule.off:.3g}"
        say(f"{logic.upper()} ({thresholds}) {verdict} the baseline.")
