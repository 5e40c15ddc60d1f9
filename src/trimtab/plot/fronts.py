"""The results in the objectives' space: two at a time, and all at once."""

import math
from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np

from trimtab.arrays import Floats, Ints, Mask, spaced
from trimtab.plot import regions, style
from trimtab.plot.digest import Digest
from trimtab.plot.style import MOST_DOTS, Spec
from trimtab.problem.checks import one_of
from trimtab.problem.display import number, quantity

MOST_LINES = 60
_STAR = {"symbol": "star", "size": 19, "color": style.ORANGE}
_CROSS = {"color": style.RED, "width": 1.2}
_EDGE = {"color": "white", "width": 1}


def axes(digest: Digest, x: str | None, y: str | None) -> tuple[str, str]:
    """Fill in the first two objectives; a lone one is set against a parameter or another metric."""
    names = list(plottable(digest))
    first, second = names[0], names[1] if len(names) > 1 else names[0]
    usual_x, usual_y = (first, second) if len(digest.problem.objectives) > 1 else (second, first)
    x = x or (usual_y if y == usual_x else usual_x)
    y = y or (usual_x if x == usual_y else usual_y)
    return one_of(x, names, "column"), one_of(y, names, "column")


def plottable(digest: Digest) -> dict[str, Floats]:
    """Return the numeric columns by name, objectives first."""
    params = {n: c for n, c in digest.table["params"].items() if c.dtype.kind in "if"}
    objectives = {name: digest.column(name) for name in digest.problem.objectives}
    return objectives | params | digest.table["metrics"]


def scatter(digest: Digest, x: str | None = None, y: str | None = None) -> Spec:
    """Draw every finished run, the front, the recommended design and the preferred region."""
    columns, (x, y) = plottable(digest), axes(digest, x, y)
    groups, best = digest.groups, digest.best
    finished = groups["feasible"] | groups["infeasible"]
    if not finished.any():
        return style.blank("No run has finished yet.")

    def dots(name: str, ids: Ints, **marker: Any) -> Spec:
        shown = list(dict.fromkeys([x, y]))
        trace = style.dots(name, columns[x][ids], columns[y][ids], [], **marker)
        return trace | {"hovertext": _hovers(digest, ids, shown), "customdata": ids.tolist()}

    front, rest = _drawn_front(digest, MOST_DOTS), groups["feasible"] & ~groups["front"]
    small = 7 if finished.sum() < 400 else 4
    traces = [
        dots("infeasible", _some(groups["infeasible"]), symbol="x-thin", size=small, line=_CROSS),
        dots("dominated" if len(front) else "feasible", _some(rest), size=small, color=style.PALE),
        dots("front", front[::-1], size=small + 3, line=_EDGE, **_shading(digest, front[::-1])),
    ]
    if best:
        rivals = np.array([each.trial.id for each in best.runners_up], dtype=int)
        ring = {"symbol": "circle-open", "size": 16, "color": style.ORANGE, "line": {"width": 1.5}}
        traces.append(dots("runners-up", rivals, **ring))
        traces.append(dots("recommended", np.array([best.trial.id]), line=_EDGE, **_STAR))
    ranges = [style.view(columns[name][front], columns[name][finished]) for name in (x, y)]
    inside = finished.copy()
    for name, ends in zip((x, y), ranges, strict=True):
        low, high = ends or (-math.inf, math.inf)
        inside &= ~((columns[name] < low) | (columns[name] > high))
    traces = [trace for trace in traces if trace["x"]]
    if ranges[0] and ranges[1]:
        traces[:0] = regions.preferred(digest, {x: ranges[0], y: ranges[1]})
    remarks = []
    if beyond := int(finished.sum() - inside.sum()):
        remarks.append(f"{beyond:,} beyond this view")
    if max(mask.sum() for mask in (rest, groups["front"], groups["infeasible"])) > MOST_DOTS:
        remarks.append(f"a sample of {finished.sum():,} runs")
    return style.figure(
        traces,
        420,
        xaxis=style.axis(_title(digest, x), range=ranges[0]),
        yaxis=style.axis(_title(digest, y), range=ranges[1]),
        annotations=[_remark("; ".join(remarks))] if remarks else [],
        showlegend=True,
        uirevision=style.text(f"{x} {y}", 1000),  # a live update keeps the reader's zoom
    )


def _some(mask: Mask) -> Ints:
    return spaced(np.flatnonzero(mask), MOST_DOTS)


def _drawn_front(digest: Digest, most: int) -> Ints:
    return spaced(digest.ranked(digest.groups["front"]), most)


def _shading(digest: Digest, ids: Ints) -> Spec:
    return {"color": _ranks(digest, ids), "colorscale": style.WORTH, "cmin": 0, "cmax": 1}


def _ranks(digest: Digest, ids: Ints) -> list[float]:
    """Return places by score from 0 to 1, or one middling place where scores cannot tell."""
    scores = digest.scores[ids]
    if len(ids) < 2 or np.isnan(scores).all():
        return [0.8] * len(ids)
    return (np.argsort(np.argsort(np.nan_to_num(scores, nan=-np.inf))) / (len(ids) - 1)).tolist()


def _title(digest: Digest, name: str) -> str:
    objective = digest.problem.objectives.get(name)
    title = style.text(digest.label(name), 40)
    if objective is None or objective.goal == "unknown":
        return title
    return f"{title} · {style.text(objective.direction)}"


def _remark(words: str) -> Spec:
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "right"}
    look = {"showarrow": False, "font": {"color": style.MUTED, "size": 11}, "bgcolor": "white"}
    return {"text": words, **corner, **look}


def _hovers(digest: Digest, ids: Ints, names: Sequence[str]) -> list[str]:
    columns, labels = plottable(digest), [style.text(digest.label(name)) for name in names]
    rows = zip(ids.tolist(), *(columns[name][ids].tolist() for name in names), strict=True)
    return [
        f"<b>{style.text(digest.name(id_))}</b>"
        + "".join(f"<br>{label}: {quantity(v)}" for label, v in zip(labels, values, strict=True))
        for id_, *values in rows
    ]


def parallel(digest: Digest) -> Spec:
    """Draw each design on the front as a line across all objectives, with better at the top.

    Plotly's own parallel coordinates need WebGL, which neither prints nor runs everywhere.
    """
    names, best = list(digest.problem.objectives), digest.best
    ids = _drawn_front(digest, MOST_LINES)[::-1]
    if not len(ids):
        return style.blank("No feasible run yet.")
    chosen = [best.trial.id] if best else []
    among = digest.groups["front"] | np.isin(digest.ids, chosen)
    heights, notes = np.empty((len(names), len(digest.ids))), []
    for j, name in enumerate(names):
        heights[j], bottom, top = _heights(digest, name, among)
        for words, at, shift in ((bottom, 0, -14), (top, 1, 14)):
            font = {"size": 11, "color": style.MUTED}
            notes.append({"text": words, "x": j, "y": at, "yshift": shift, "font": font})

    def trace(id_: int, **look: Any) -> Spec:
        [hover] = _hovers(digest, np.array([id_]), names)
        return style.line(range(len(names)), heights[:, id_], **look) | {
            "mode": "lines+markers",
            "marker": {"size": 3 * look["width"]},
            "hovertext": hover,
            "hoverinfo": "text",
            "customdata": [id_] * len(names),
        }

    shades = [f"rgba(22,96,184,{0.18 + 0.5 * rank**3:.2f})" for rank in _ranks(digest, ids)]
    traces = [style.line([j, j], [0, 1], color=style.PALE, width=1) for j in range(len(names))]
    traces += [trace(i, color=c, width=1.2) for i, c in zip(ids.tolist(), shades, strict=True)]
    traces[-1] |= {"name": "front", "showlegend": True}
    for id_ in chosen:
        star = trace(id_, color=style.ORANGE, width=3.5)
        traces.append(star | {"name": "recommended", "showlegend": True})
    width, side = max(12, 64 // len(names)), min(0.12 * len(names), 0.5)
    labels = ["<br>".join(map(style.text, wrap(digest.label(n), width)[:4])) for n in names]
    return style.figure(
        traces,
        420,
        xaxis=style.named_ticks(labels, range=[-side, len(names) - 1 + side], fixedrange=True)
        | {"tickfont": {"size": 12 if len(names) < 8 else 10}},
        yaxis={"visible": False, "range": [-0.1, 1.1], "fixedrange": True},
        annotations=[note | {"showarrow": False} for note in notes],
        margin={"l": 8, "r": 8, "t": 12, "b": 46},
    )


def _heights(digest: Digest, name: str, among: Mask) -> tuple[Floats, str, str]:
    """Return each run's place on one axis, from 0 to 1, and the labels of its bottom and top."""
    objective, values = digest.problem.objectives[name], digest.column(name)
    suffix = ""
    if objective.target is not None:
        values, suffix = np.abs(values - objective.target), " off"
    bottom, top = values[among].min(), values[among].max()
    if objective.goal in ("minimize", "target"):
        bottom, top = top, bottom
    heights = (values - bottom) / (top - bottom) if top != bottom else np.full(len(values), 0.5)
    return heights, number(bottom) + suffix, number(top) + suffix
