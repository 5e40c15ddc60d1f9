"""Plotly figures of the testbed. Figure numbers refer to Lepird 2015."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from trimtab.acas.advisories import NAMES
from trimtab.acas.alerts import WARNING, AlertRule, Record
from trimtab.acas.encounters import Block, head_on
from trimtab.acas.flight import Logic, fly
from trimtab.acas.tracking import CLOSEST, FIRST_ALERT, STEPS
from trimtab.acas.tuning import AlertStudy
from trimtab.plot.style import BLUE, FONT, INK, ORANGE, PALE

COLOURS = {"and": BLUE, "or": ORANGE, "baseline": INK}
# The advisories, downward in blue and upward in red, then a traffic alert with no advisory.
_STATES = (*NAMES, "Traffic alert")
_SHADES = ["#ffffff", "#b5d8f0", "#f6c1b5", "#4a9bd4", "#ea7257"]
_SHADES += ["#1f68a8", "#c23b22", "#0b2f5e", "#701508", "#f5d76e"]


def policy_figure(logic: Logic, rules: Mapping[str, AlertRule]) -> go.Figure:
    """Show what level aircraft flying head-on are told if nobody responds (figures 4-3 and 4-4).

    There is one panel for each named traffic-alert rule.
    """
    heights = np.arange(-1500.0, 1501, 25)
    block = head_on(heights)
    own, _ = fly(block, logic, obeys=(False, False), archive=True)
    record, steps = Record.of(own, block.weight), np.arange(FIRST_ALERT, CLOSEST + 1)
    figure = make_subplots(cols=len(rules), shared_yaxes=True, subplot_titles=list(rules))
    scale = [[(i + end) / len(_SHADES), c] for i, c in enumerate(_SHADES) for end in (0, 1)]
    shown = set()
    for column, rule in enumerate(rules.values(), 1):
        alerted = (own.advisory == 0) & (record.ages(rule) > 0)
        state = np.where(alerted, len(NAMES), own.advisory)[steps].T
        shown |= set(state.ravel().tolist())
        heatmap = go.Heatmap(
            x=CLOSEST - steps,
            y=heights,
            z=state,
            text=np.array(_STATES)[state],
            hovertemplate="%{text}<br>%{x} s, %{y} ft<extra></extra>",
            colorscale=scale,
            zmin=-0.5,
            zmax=len(_STATES) - 0.5,
            showscale=False,
        )
        figure.add_trace(heatmap, row=1, col=column)
    for index in sorted(shown - {0}):
        marker = {"color": _SHADES[index], "symbol": "square", "size": 14}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=_STATES[index])
    figure.update_xaxes(title="Seconds to closest approach", range=[CLOSEST - FIRST_ALERT, 0])
    figure.update_yaxes(title="Intruder's height above own aircraft, ft", col=1)
    return styled(figure, "Level and head-on, with no response")


def encounter_figure(
    block: Block, logics: Mapping[str, Logic], *, equipped: bool = False
) -> go.Figure:
    """Show the altitudes and advisories of a block's first encounter, under each named logic."""
    seconds = np.arange(STEPS) - CLOSEST
    flights = {name: fly(block[:1], logic, equipped=equipped) for name, logic in logics.items()}
    titles = [
        f"{name}: {abs(a.altitude[CLOSEST, 0] - b.altitude[CLOSEST, 0]):,.0f} ft apart"
        for name, (a, b) in flights.items()
    ]
    figure = make_subplots(cols=len(logics), shared_yaxes=True, subplot_titles=titles)
    for column, pair in enumerate(flights.values(), 1):
        looks = zip(pair, ("Own aircraft", "Intruder"), (BLUE, ORANGE), strict=True)
        for index, (aircraft, name, colour) in enumerate(looks):
            altitude, advisory = aircraft.altitude[:, 0], aircraft.advisory[:, 0]
            for y, label, dash in (
                (altitude, name, "solid"),
                (block.altitude[index, :, 0], f"{name}, planned", "dot"),
            ):
                line = {"color": colour, "dash": dash}
                trace = go.Scatter(x=seconds, y=y, name=label, line=line, showlegend=column == 1)
                figure.add_trace(trace, row=1, col=column)
            for k, step in enumerate(np.flatnonzero(np.diff(advisory)) + 1):
                figure.add_annotation(
                    x=seconds[step],
                    y=altitude[step],
                    text=NAMES[advisory[step]],
                    font={"color": colour},
                    bgcolor="white",
                    ax=0,
                    ay=35 if k % 2 else -35,
                    row=1,
                    col=column,
                )
    figure.add_vline(0, line={"color": PALE, "width": 1}, opacity=1)
    figure.update_xaxes(title="Seconds from closest approach")
    figure.update_yaxes(title="Altitude, ft", tickformat=",", col=1)
    misses = f"{block.hmd[0]:,.0f} ft horizontally and {block.vmd[0]:,.0f} ft vertically"
    return styled(figure, f"Planned to miss by {misses}")


def fronts_figure(study: AlertStudy) -> go.Figure:
    """Show both logics' fronts, the grid search's, and the baseline (figures 4-2 and 4-5)."""
    figure = go.Figure()
    for logic, front in study.fronts.items():
        colour, name = COLOURS[logic], logic.upper()
        x, y = front.points.T
        text = [f"on {rule.on:.3g}, diff {rule.diff:.3g}" for rule in front.rules]
        marker = {"color": colour, "size": 4}
        figure.add_scatter(
            x=x, y=y, text=text, mode="markers", marker=marker, name=f"{name}, NSGA-II"
        )
        x, y = study.grid_fronts[logic].points.T
        marker = {"color": colour, "size": 9, "symbol": "circle-open"}
        figure.add_scatter(x=x, y=y, mode="markers", marker=marker, name=f"{name}, grid search")
    figure.add_scatter(
        x=[study.baseline["traffic_alerts"]],
        y=[study.baseline["surprises"]],
        mode="markers",
        marker={"color": COLOURS["baseline"], "size": 14, "symbol": "star"},
        name="Baseline",
    )
    figure.update_xaxes(title="Encounters with a traffic alert", tickformat=".0%")
    figure.update_yaxes(title="Encounters with a surprise advisory", tickformat=".0%")
    return styled(figure, "Traffic alerts against surprises")


def leads_figure(study: AlertStudy) -> go.Figure:
    """Show for how long the traffic alert had been on at the first advisory (figure 4-6)."""
    figure = go.Figure()
    for name, finalist in study.finalists.items():
        figure.add_scatter(
            y=finalist.lead_times[:41],
            line={"color": COLOURS[name], "shape": "hv"},
            name="Baseline" if name == "baseline" else name.upper(),
        )
    figure.add_vrect(0, WARNING, fillcolor=PALE, opacity=0.3, annotation_text="Surprises")
    figure.update_xaxes(title="Seconds from traffic alert to first advisory")
    figure.update_yaxes(title="Share of first advisories", tickformat=".0%", rangemode="tozero")
    return styled(figure, "Lead times, on fresh encounters")


def styled(figure: go.Figure, title: str) -> go.Figure:
    """Give a figure its title and the look that all of them share."""
    margin = {"l": 70, "r": 20, "t": 80, "b": 60}
    figure.update_layout(font={"family": FONT, "color": INK})
    return figure.update_layout(title=title, template="simple_white", height=460, margin=margin)


def write_page(figures: Sequence[go.Figure], path: Path) -> None:
    """Write figures as one HTML file that needs no network."""
    config = {"displaylogo": False, "showSendToCloud": False}
    parts = [
        figure.to_html(full_html=False, include_plotlyjs=index == 0, config=config)
        for index, figure in enumerate(figures)
    ]
    path.write_text(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        "<title>Collision-avoidance testbed</title>"
        f'<body style="max-width: 1000px; margin: auto; font-family: sans-serif">{"".join(parts)}'
        "<p>A research model: not for flight.</p></body></html>",
        encoding="utf-8",
    )
