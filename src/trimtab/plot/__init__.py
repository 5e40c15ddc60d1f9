"""The dashboard's and the report's figures, as plotly figures: `tt.plot.front(study).show()`.

A study with nothing to draw yet gives a figure that says so.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from trimtab.errors import NothingFeasible
from trimtab.plot import evidence, fronts
from trimtab.plot.digest import Digest
from trimtab.plot.style import Spec

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from trimtab.study import Study

__all__ = ["drivers", "fit", "front", "parallel", "progress", "tradeoffs"]


def front(
    study: Study, x: str | None = None, y: str | None = None, *, expert: str | None = None
) -> Figure:
    """The runs on two axes, with the front, the recommended design and the preferred region."""
    return _figure(fronts.scatter(_digest(study, expert, "best", "front", "scores"), x, y))


def parallel(study: Study, *, expert: str | None = None) -> Figure:
    """The front in parallel coordinates, with better at the top of each axis."""
    return _figure(fronts.parallel(_digest(study, expert, "best", "front", "scores")))


def progress(study: Study, *, expert: str | None = None) -> Figure:
    """Each run's worth in order, the best so far, and the failures."""
    return _figure(evidence.progress(_digest(study, expert, "scores")))


def tradeoffs(study: Study, *, expert: str | None = None) -> Figure:
    """How much each objective matters to the group and each expert, or to one expert."""
    wanted = ["tradeoffs"] if expert else ["tradeoffs", "panel"]
    return _figure(evidence.importance(_digest(study, expert, *wanted)))


def fit(study: Study, *metrics: str) -> Figure:
    """The surrogates' leave-one-out predictions against the results, for some metrics or all."""
    return _figure(evidence.fit(Digest.of(study, ["fits"]), metrics))


def drivers(study: Study) -> Figure:
    """Which parameters drive which metric."""
    return _figure(evidence.drivers(Digest.of(study, ["fits"])))


def _digest(study: Study, expert: str | None, *wanted: str) -> Digest:
    """Raise a mistake, such as an unknown expert, rather than draw a figure with a part missing."""
    digest = Digest.of(study, wanted, expert)
    for name in wanted:
        if (error := digest.obstacle(name)) and not isinstance(error, NothingFeasible):
            raise error
    return digest


def _figure(spec: Spec) -> Figure:
    from plotly.graph_objects import Figure

    return Figure(spec["data"], spec["layout"] | {"template": "none"})
