"""Every ```python block in the manual runs. The blocks of a page share one namespace."""

import itertools
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = itertools.cycle(["a", "b", "tie"])
    monkeypatch.setattr("builtins.input", lambda prompt="": next(typed))
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__manual__"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks give the page's lines
        exec(compile(padding + block[1], str(page), "exec"), namespace)
