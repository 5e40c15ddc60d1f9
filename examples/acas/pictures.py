"""Draw the tutorial's pictures into docs/img, and print the loop's tables.

Give it the pages that `trimtab acas alerts --plot` and `trimtab acas plot policy encounter` wrote.
It needs Playwright and Chromium.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from common import load
from playwright.sync_api import sync_playwright
from plotly.subplots import make_subplots

from trimtab.acas import METRICS
from trimtab.acas.figures import styled, write_page
from trimtab.plot.style import BLUE, ORANGE

IMAGES = Path(__file__).parents[2] / "docs" / "img"
METHODS = {"trimtab": ("trimtab", BLUE), "single": ("Single surrogate", ORANGE)}
KINDS = {"recommended": "Recommended design", "simulated": "Best design simulated"}


def branch_figure(results):
    names = list(results["naive"]["runs"])
    figure = make_subplots(cols=2, subplot_titles=[METRICS[name] for name in names])
    for column, name in enumerate(names, 1):
        for branch, colour in ("naive", ORANGE), ("elicited", BLUE):
            values, label = results[branch]["runs"][name], f"{branch.capitalize()} weights"
            box = go.Box(y=values, name=label, marker_color=colour, boxpoints="all", pointpos=0)
            figure.add_trace(box, row=1, col=column)
    figure.update_yaxes(rangemode="tozero").update_layout(showlegend=False)
    return styled(figure, "The designs simulated after the branch")


def excess(results, method, kind):
    """Return [expert, budget]: the loss's excess over the least that any run of anyone reached."""
    return np.expm1([np.array(each[method][kind]) - each["least"] for each in results["experts"]])


def loop_figure(results):
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=list(KINDS.values()))
    for column, kind in enumerate(KINDS, 1):
        for method, (name, colour) in METHODS.items():
            mean = excess(results, method, kind).mean(axis=0)
            budgets = results["step"] * np.arange(1, len(mean) + 1)
            trace = go.Scatter(x=budgets[2:], y=mean[2:], name=name, mode="lines+markers")
            figure.add_trace(trace.update(line_color=colour, showlegend=column == 1), 1, column)
    figure.update_xaxes(title="Simulations").update_yaxes(tickformat=".0%", rangemode="tozero")
    figure.update_yaxes(title="Excess loss, mean over experts", col=1)
    return styled(figure, "Optimize, elicit, optimize")


def print_tables(results):
    for kind in KINDS:
        for method in METHODS:
            percent = 100 * excess(results, method, kind)
            print(kind, method, "mean", percent.mean(axis=0).round(1))
            print(kind, method, "median", np.median(percent, axis=0).round(1))
    for method in METHODS:
        for budget in results["experts"][0][method]["fresh"]:
            losses = np.exp([each[method]["fresh"][budget]["loss"] for each in results["experts"]])
            print("fresh", method, budget, losses.round(3), f"mean {losses.mean():.3f}")
    first = results["experts"][0]
    before, after = first["trimtab"]["fresh"].values()
    for name, label in METRICS.items():
        weights = results["naive"][name], first["trimtab"]["weights"][name], first["hidden"][name]
        cells = [*(f"{w:.3f}" for w in weights), f"{before[name]:.3g}", f"{after[name]:.3g}"]
        print("|", " | ".join([label, *cells]), "|")


def photograph(pages):
    """Save each page's figures under the given names; None skips one."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 900, "height": 600})
        for page, names in pages.items():
            tab.goto(Path(page).resolve().as_uri())
            tab.add_style_tag(content=".modebar { display: none }")
            for name, figure in zip(names, tab.locator(".js-plotly-plot").all(), strict=True):
                if name:
                    figure.screenshot(path=IMAGES / f"acas-{name}.png")


if __name__ == "__main__":
    alerts_page, policy_page = sys.argv[1:]
    print_tables(load("loop"))
    with tempfile.TemporaryDirectory() as folder:
        own_page = Path(folder) / "page.html"
        write_page([branch_figure(load("branch")), loop_figure(load("loop"))], own_page)
        photograph(
            {
                own_page: ["branch", "loop"],
                alerts_page: ["fronts", None, "leads"],
                policy_page: ["policy", "encounter"],
            }
        )
