"""The preferred region, as seen on two axes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from trimtab.arrays import Floats
from trimtab.plot import style
from trimtab.plot.digest import Digest
from trimtab.plot.style import Spec
from trimtab.problem.statements import (
    AllOf,
    Around,
    BetterThan,
    Desirability,
    Statement,
    Weight,
    Within,
)

View = Mapping[str, Sequence[float]]  # the two axes' names and ranges
_CIRCLE = np.array([f(np.linspace(0, 2 * np.pi, 65)) for f in (np.cos, np.sin)])


def preferred(digest: Digest, view: View) -> list[Spec]:
    """Outline where statements put their weight, and where answers place the likely choices."""
    if len(view) < 2:
        return []
    products = AllOf(*digest.statements).alternatives() if digest.statements else []
    stated = [shape for product in products for shape in _stated(digest, product, view)]
    steered = digest.status.answers or (digest.statements and not stated)
    traces = _shaded("stated preference", stated, "26,127,85")
    return traces + _shaded(
        "preferred region", _likely(digest, view) if steered else [], "217,87,15"
    )


def _shaded(name: str, outlines: Sequence[Floats], rgb: str) -> list[Spec]:
    look = {"name": name, "legendgroup": name, "fill": "toself", "fillcolor": f"rgba({rgb},0.08)"}
    return [
        style.line(*outline, color=f"rgba({rgb},0.6)", width=1, dash="dot")
        | look
        | {"showlegend": index == 0}
        for index, outline in enumerate(outlines)
    ]


def _stated(digest: Digest, product: Sequence[Statement], view: View) -> list[Floats]:
    ellipses = [s for s in product if isinstance(s, Around) and view.keys() <= s.centre.keys()]
    outlines = [_ellipse(around, list(view)) for around in ellipses]
    boxed = [statement for statement in product if statement not in ellipses]
    ends = np.array(
        [[(-math.inf, math.inf), *(_limits(digest, s, name) for s in boxed)] for name in view]
    )
    low, high = ends[:, :, 0].max(axis=1), ends[:, :, 1].min(axis=1)
    if np.isfinite([low, high]).any() and (low < high).all():
        seen = np.array(list(view.values()))
        far = np.ptp(seen, axis=1)  # an open side runs out of the picture
        low = np.where(np.isfinite(low), low, np.minimum(seen[:, 0], high) - far)
        high = np.where(np.isfinite(high), high, np.maximum(seen[:, 1], low) + far)
        corners = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]], dtype=bool)
        outlines.append(np.where(corners, high[:, None], low[:, None]))
    return outlines


def _limits(digest: Digest, statement: Statement, name: str) -> tuple[float, float]:
    """Return the values of one objective outside which a statement gives (almost) no weight."""
    objective = digest.problem.objectives.get(name)
    match statement:
        case Within(bounds=bounds) | Weight(within=bounds) if bounds and name in bounds:
            return bounds[name]
        case Around(centre=centre) if name in centre:
            reach = 2 * statement.deviations()[0][list(centre).index(name)]
            return centre[name] - reach, centre[name] + reach
        case Desirability(points=points) if statement.objective == name:
            return points[0][0], points[-1][0]
        case BetterThan(design=design) if objective and design.get(name) is not None:
            at = design[name]
            if objective.target is not None:
                miss = abs(at - objective.target)
                return objective.target - miss, objective.target + miss
            sides = {"minimize": (-math.inf, at), "maximize": (at, math.inf)}
            return sides.get(objective.goal, (-math.inf, math.inf))
    return -math.inf, math.inf


def _ellipse(around: Around, names: Sequence[str]) -> Floats:
    """Return the contour at two standard deviations."""
    places = [list(around.centre).index(name) for name in names]
    std, correlation = around.deviations()
    root = std[places, None] * np.linalg.cholesky(correlation[np.ix_(places, places)])
    return np.array([[around.centre[name]] for name in names]) + 2 * root @ _CIRCLE


def _likely(digest: Digest, view: View) -> list[Floats]:
    """Return a rounded outline of the designs that hold 90% of the chance, or as much as known."""
    best = digest.best
    if best is None or not view.keys() <= digest.problem.objectives.keys():
        return []
    points, covered = [], 0.0
    for trial, chance in [(best.trial, best.probability), *best.runners_up]:
        if covered < 0.9:
            points.append([trial.metrics[name] for name in view])
        covered += chance
    size = np.ptp(list(view.values()), axis=1)
    scaled = np.array(points) / size
    # The convex hull, grown by a margin: in each direction, the farthest point plus that margin.
    farthest = scaled[(scaled @ _CIRCLE).argmax(axis=0)].T
    return [(farthest + np.array([[0.035], [0.05]]) * _CIRCLE) * size[:, None]]
