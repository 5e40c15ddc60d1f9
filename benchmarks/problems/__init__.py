"""Public test problems, written from their formulas. Look one up with `get(name)`."""

import re

from benchmarks.problems import engineering, further_several, further_single, single, synthetic
from benchmarks.problems.record import Problem

PROBLEMS = {
    value.name: value
    for module in (engineering, synthetic, single, further_several, further_single)
    for value in vars(module).values()
    if isinstance(value, Problem)
}


def get(name: str) -> Problem:
    """Return one of `PROBLEMS`, or of a family: "dtlz2-8x4" (d x m), "zdt1-5" (d)."""
    if match := re.fullmatch(r"dtlz2-(\d+)x(\d+)", name):
        return synthetic.dtlz2(*map(int, match.groups()))
    if match := re.fullmatch(r"zdt([123])-(\d+)", name):
        return synthetic.zdt(*map(int, match.groups()))
    if name not in PROBLEMS:
        raise ValueError(f"No problem {name!r}. Try dtlz2-DxM, zdtN-D, {', '.join(PROBLEMS)}.")
    return PROBLEMS[name]
