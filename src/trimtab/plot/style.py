"""The look of every figure, and the one way that users' text gets into one.

Figures are built as plain dicts in plotly's schema, which is far quicker than its classes. Our
pages can draw only the kinds of trace that `reporting.plotly_js` names.
"""

from html import escape
from typing import Any

import numpy as np

from trimtab.arrays import Floats

Spec = dict[str, Any]

INK, MUTED, GRID, PALE = "#16212e", "#566373", "#e6eaef", "#b9c2cd"
BLUE, ORANGE, GREEN, RED = "#1660b8", "#d9570f", "#1a7f55", "#b4232c"
WORTH = [[0, "#8fbcec"], [1, "#0b4389"]]  # light to dark, so that it survives grey print
FONT = '-apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", sans-serif'
MOST_DOTS = 600  # of each kind in a figure


def text(words: object, longest: int = 60) -> str:
    """Return words that plotly shows as they are: it reads tags, and TeX between dollars.

    >>> text("<b>$1$</b>")
    '&lt;b&gt;&#36;1&#36;&lt;/b&gt;'
    """
    shown = str(words)
    shown = shown if len(shown) <= longest else shown[: longest - 1] + "…"
    return escape(shown, quote=False).replace("$", "&#36;")


def axis(title: str = "", **more: Any) -> Spec:
    return {
        "title": {"text": title, "standoff": 8, "font": {"size": 13}},
        "tickfont": {"color": MUTED},
        "gridcolor": GRID,
        "linecolor": PALE,
        "showline": True,
        "zeroline": False,
        "automargin": True,
        "exponentformat": "e",
        "minexponent": 5,
        **more,
    }


def named_ticks(labels: list[str], **more: Any) -> Spec:
    """Return an axis with a label at 0, 1, ...; names that look like numbers stay names."""
    places = list(range(len(labels)))
    more["ticks"] = ""
    return axis(
        tickvals=places,
        ticktext=labels,
        showgrid=False,
        showline=False,
        ticklabelstandoff=4,
        **more,
    )


def figure(data: list[Spec], height: int = 380, **layout: Any) -> Spec:
    base = {
        "height": height,
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        # Room for the usual labels: each time plotly has to widen a margin, it draws all again.
        "margin": {"l": 56, "r": 12, "t": 12, "b": 46},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "top", "yref": "container"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": PALE, "font": {"color": INK}},
        "modebar": {
            "remove": ["sendChartToCloud", "lasso2d", "select2d", "zoomIn2d", "zoomOut2d"],
            "orientation": "v",
        },
    }
    return {"data": data, "layout": base | layout}


def blank(reason: str) -> Spec:
    """Return a figure that only says why there is nothing to draw."""
    note = {"text": text(reason, 200), "showarrow": False, "font": {"color": MUTED, "size": 14}}
    hidden = {"visible": False, "fixedrange": True}
    return figure([], 140, annotations=[note], xaxis=hidden, yaxis=hidden)


def dots(name: str, x: Any, y: Any, hover: list[str], **marker: Any) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": listed(x),
        "y": listed(y),
        "hovertext": hover,
        "hoverinfo": "text",
        "marker": marker,
    }


def line(x: Any, y: Any, **style: Any) -> Spec:
    trace = {"type": "scatter", "mode": "lines", "x": listed(x), "y": listed(y), "line": style}
    return trace | {"hoverinfo": "skip", "showlegend": False}


def listed(values: Any) -> list[float | None]:
    """JSON has no NaN, and plotly takes null for a gap."""
    numbers = np.asarray(values, dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()


def view(core: Floats, others: Floats) -> list[float] | None:
    """Return a range around `core` and the `others` near it: one wild run must not flatten it."""
    core, others = core[np.isfinite(core)], others[np.isfinite(others)]
    if not len(others):
        return None
    quartiles = np.quantile(others, [0.25, 0.75])
    low, high = (core.min(), core.max()) if len(core) else quartiles
    reach = 2.5 * max(high - low, np.ptp(quartiles)) or np.inf
    near = np.append(others[(others >= low - reach) & (others <= high + reach)], [low, high])
    padding = 0.07 * np.ptp(near) or 0.1 * abs(low) or 1.0
    return [float(near.min() - padding), float(near.max() + padding)]
