"""Draw the BNH figures of the guide to statements, from fresh runs."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import problems, stated
from benchmarks.fronts import reference_front

FOLDER = Path(__file__).parents[1] / "docs" / "img"
NAMES = {
    None: ("flat", "No statement (EHVI)"),
    stated.exponential: ("emphasis", "Emphasis on f1 (ω₁)"),
    stated.two_regions: ("regions", "Two regions (ω₂)"),
}
START = 10


def draw(axes, weight, costs):
    bnh = problems.get("bnh")
    attainable = stated.feasible_costs(bnh, bnh.sample(60_000, seed=0))
    axes.plot(*attainable.T, ".", color="0.91", markersize=3, zorder=0)
    front = stated.feasible_costs(bnh, reference_front("bnh"))
    axes.plot(*front[front[:, 0].argsort()].T, color="0.35", linewidth=0.8, label="true front")
    if weight:
        grid = np.stack(np.meshgrid(np.linspace(0, 140, 300), np.linspace(0, 60, 300)), axis=-1)
        height = weight(grid)
        levels = height.max() * np.array([0.02, 0.1, 0.3, 0.6, 0.9])
        axes.contour(*grid.transpose(2, 0, 1), height, levels, colors="#2a7f62", linewidths=0.7)
    axes.plot(
        *costs[:START].T, "o", color="0.25", markerfacecolor="w", ms=4.5, label="starting runs"
    )
    if len(costs) > START:
        axes.plot(*costs[START:].T, "o", color="#c8401e", markersize=4, label="chosen runs")
    axes.set(xlim=(-3, 140), ylim=(0, 60), xlabel="f1")


def main() -> None:
    bnh = problems.get("bnh")
    FOLDER.mkdir(exist_ok=True)
    for weight, statements in stated.bnh_statements().items():
        designs = stated.run_trimtab(bnh, 0, START, statements)["designs"]
        name, title = NAMES[weight]
        figure, panels = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
        for axes, count in zip(panels, (START, len(designs)), strict=True):
            draw(axes, weight, bnh.evaluate(designs[:count])[:, :2])
            axes.set_title(f"{title}, {count} runs", fontsize=10)
        panels[0].set_ylabel("f2")
        panels[1].legend(framealpha=1, edgecolor="w", fontsize=8, loc="upper right")
        figure.savefig(FOLDER / f"bnh-{name}.png", dpi=100)


if __name__ == "__main__":
    main()
