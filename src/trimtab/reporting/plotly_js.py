"""Plotly's script, from its Python package, set to start only what our figures need."""

import json
import re
from functools import cache
from importlib.resources import files

TRACES = ("bar", "heatmap")  # besides "scatter", which is part of plotly's core

# The bundle ends with `Plotly.register([bar(), box(), ...])`, under shortened names.
_REGISTER_ALL = re.compile(r"\.register\(\[((?:[\w$]+\(\),){20,}[\w$]+\(\))\]\)")
_REGISTER_SOME = """.register((wanted => {
  const started = [];
  for (const start of [%s]) {
    if (!wanted.size) break;
    started.push(start());
    wanted.delete(started.at(-1).name);
  }
  return started;
})(new Set(%s)))"""


@cache
def plotly_script() -> str:
    """Return the script, changed to stop loading kinds of trace once it has those in `TRACES`.

    Maps and 3D plots take over half of its time to start. A bundle that is laid out otherwise is
    returned as it is, and only starts more slowly.
    """
    bundle = files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
    return _REGISTER_ALL.sub(
        lambda found: _REGISTER_SOME % (found[1].replace("()", ""), json.dumps(TRACES)), bundle, 1
    )
