"""Figures of the search's progress, the preferences and the surrogates."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trimtab.arrays import spaced
from trimtab.plot import style
from trimtab.plot.digest import Digest
from trimtab.plot.style import MOST_DOTS, Spec
from trimtab.problem.checks import one_of
from trimtab.problem.display import number, percent

_MOST_BARS = 60  # more error bars than this hide the dots
_UNSCORED = {
    "infeasible": ("x-thin", style.RED),
    "failed": ("triangle-down", style.INK),
    "running": ("circle-open", style.MUTED),
}


def progress(digest: Digest) -> Spec:
    """Draw each run's worth in order, and the best so far. A lone objective stands for itself."""
    if not len(digest.ids):
        return style.blank("No runs yet.")
    (name, objective), *others = digest.problem.objectives.items()
    if others or objective.goal == "unknown":
        values, costs = digest.scores, -digest.scores
        heights, marks = np.maximum(values, -2), ["≤ −2", "−1", "typical 0", "best 1"]
        scale = style.axis("score", range=[-2.2, 1.2], tickvals=[-2, -1, 0, 1], ticktext=marks)
    else:
        heights = values = np.where(digest.feasible, digest.column(name), np.nan)
        costs = digest.problem.costs(digest.problem.orient(values[:, None]))[:, 0]
        seen = style.view(values[np.argsort(costs)[:1]], values)
        scale = style.axis(style.text(digest.label(name), 36), range=seen)
    known = np.flatnonzero(np.isfinite(values))
    records = known[costs[known] == np.minimum.accumulate(costs[known])]
    traces = []
    if len(known):
        ids = np.union1d(spaced(known, MOST_DOTS), spaced(records, MOST_DOTS))
        hover = [
            f"<b>{style.text(digest.name(i))}</b><br>{number(values[i], 3)}" for i in ids.tolist()
        ]
        dots = style.dots("feasible", ids, heights[ids], hover, color=style.BLUE, opacity=0.5)
        steps = spaced(records, MOST_DOTS)
        x, y = np.append(steps, digest.ids[-1]), heights[np.append(steps, steps[-1])]
        stairs = style.line(x, y, color=style.ORANGE, width=2, shape="hv")
        traces += [dots | {"customdata": ids.tolist()}]
        traces += [stairs | {"name": "best so far", "showlegend": True}]
    unscored = _UNSCORED | ({} if len(known) else {"feasible": ("circle", style.BLUE)})
    for group, (symbol, colour) in unscored.items():
        if len(ids := spaced(np.flatnonzero(digest.groups[group]), MOST_DOTS // 3)):
            hover = [f"<b>run {i}</b><br>{group}" for i in ids]
            look = {"symbol": symbol, "color": colour, "line": {"color": colour, "width": 1.2}}
            dots = style.dots(group, ids, np.zeros(len(ids)), hover, **look)
            traces.append(dots | {"yaxis": "y2", "customdata": ids.tolist()})
    height, strip = (320, 0.08) if len(known) else (130, 0.9)
    whole = {"dtick": 1} if len(digest.ids) < 10 else {}
    return style.figure(
        traces,
        height,
        xaxis=style.axis("run", anchor="y2", showgrid=False, **whole),
        yaxis=scale | {"domain": [strip + 0.02, 1], "visible": bool(len(known))},
        yaxis2={"domain": [0, strip], "visible": False, "fixedrange": True},
        showlegend=True,
        uirevision="progress",
    )


def importance(digest: Digest) -> Spec:
    """Draw how much each objective matters: a bar for the group, and a mark for each expert."""
    if digest.tradeoffs is None or not digest.opinionated:
        return style.blank("Trade-offs appear with the first answer or stated preference.")
    shares = digest.tradeoffs.importance
    names = sorted(shares, key=shares.__getitem__)
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "overall",
        "x": [shares[name] for name in names],
        "y": list(range(len(names))),
        "width": 0.62,
        "marker": {"color": "#bcd6f2"},
        "hovertext": [f"{style.text(name)}: {percent(shares[name])}" for name in names],
        "hoverinfo": "text",
    }
    views = digest.panel.views if digest.panel and len(digest.panel.views) > 1 else {}
    colours = [style.BLUE, style.ORANGE, style.GREEN, style.INK, "#8a3ffc", style.RED]
    symbols = ["circle", "square", "diamond", "triangle-up", "cross", "x"]
    few, traces = len(views) <= len(colours), [bars]
    for k, (expert, view) in enumerate(views.items()):
        own, who = [view.tradeoffs.importance[name] for name in names], style.text(expert, 24)
        rows = np.arange(len(names)) + 0.4 * (k / (len(views) - 1) - 0.5)
        hover = [f"{who}: {percent(share)}" for share in own]
        mark = k if few else 0  # many experts share one mark
        look = {"color": colours[mark], "symbol": symbols[mark], "size": 9 if few else 6}
        dots = style.dots(who if few else "each expert", own, rows, hover, **look)
        traces.append(dots | {"showlegend": few or k == 0})
    return style.figure(
        traces,
        110 + len(names) * (52 if len(names) < 5 else 30),
        xaxis=style.axis("share of importance", tickformat=".0%", rangemode="tozero"),
        yaxis=style.named_ticks([style.text(name, 24) for name in names]),
        showlegend=bool(views),
        dragmode=False,
    )


def fit(digest: Digest, metrics: Sequence[str] | None = None, *, titled: bool = True) -> Spec:
    """Draw each run as predicted from the other runs against what it gave."""
    if not digest.fits:
        return style.blank(str(digest.obstacle("fits") or "No surrogate is fitted yet."))
    names = [one_of(name, digest.fits, "metric") for name in metrics or digest.fits]
    columns = min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    traces, layout = [], dict[str, Any]()
    for k, name in enumerate(names):
        found, suffix = digest.fits[name], str(k + 1) if k else ""
        shown = spaced(np.arange(len(found.ids)), MOST_DOTS // 3)
        ids, truth, guess = found.ids[shown], found.observed[shown], found.predicted[shown]
        hover = [
            f"<b>run {i}</b><br>simulated: {number(a)}<br>predicted: {number(b)}"
            for i, a, b in zip(ids, truth, guess, strict=True)
        ]
        dots = style.dots("", truth, guess, hover, color=style.BLUE, size=6, opacity=0.7)
        if len(shown) <= _MOST_BARS:
            bars = {"array": style.listed(found.std[shown]), "thickness": 1, "width": 0}
            dots["error_y"] = bars | {"color": style.PALE}
        ends = style.view(truth, np.append(truth, guess)) or [0, 1]
        pane = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        traces.append(style.line(ends, ends, color=style.MUTED, width=1, dash="dot") | pane)
        traces.append(dots | pane | {"customdata": ids.tolist()})
        what = f" {style.text(digest.label(name), 24)}, R² {found.r2:.2f}" * titled
        layout[f"xaxis{suffix}"] = style.axis(f"simulated{what}", range=ends, nticks=5)
        layout[f"yaxis{suffix}"] = style.axis("predicted", range=ends, nticks=5)
    if len(names) > 1:
        layout["grid"] = {"rows": rows, "columns": columns, "pattern": "independent", "xgap": 0.25}
    return style.figure(traces, (280 if titled else 210) * rows, showlegend=False, **layout)


def drivers(digest: Digest) -> Spec:
    """Draw the share of each metric's variation that each parameter accounts for."""
    if not digest.fits:
        return fit(digest)
    metrics, names = list(digest.fits), list(digest.problem.parameters)
    shares = [[digest.fits[metric].drivers[name] for metric in metrics] for name in names]
    cells = {
        "type": "heatmap",
        "z": style.listed(shares),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#f4f7fb"], [0.3, "#bcd6f2"], [1, "#5f9de4"]],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "text": [[f"{share:.0%}" * (share >= 0.005) for share in row] for row in shares],
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": style.INK},
        "hovertext": [
            [
                f"{style.text(name)} drives {percent(share)} of {style.text(metric)}"
                for metric, share in zip(metrics, row, strict=True)
            ]
            for name, row in zip(names, shares, strict=True)
        ],
        "hoverinfo": "text",
    }
    return style.figure(
        [cells],
        (50 if len(metrics) < 6 else 110) + 30 * len(names),
        margin={"l": 56, "r": 12, "t": 26, "b": 8},
        xaxis=style.named_ticks([style.text(m, 20) for m in metrics], side="top", fixedrange=True),
        yaxis=style.named_ticks(
            [style.text(name, 20) for name in names], autorange="reversed", fixedrange=True
        ),
    )
