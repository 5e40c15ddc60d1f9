"""The manual's files and commands work, in the order in which each page gives them.

A block whose first line is a comment with a file name is saved under that name. Any other TOML
block is an optional table, and is tried at the end of the page's first study.
"""

import re
from pathlib import Path

import pytest

from trimtab.cli.app import app
from trimtab.studyfile import open_study

DOCS = Path(__file__).resolve().parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["getting-started", "toml", "cli", "spreadsheets"])
def test_page(page, trimtab):
    printed, saved = "", []
    for language, text in BLOCK.findall((DOCS / f"{page}.md").read_text(encoding="utf-8")):
        if name := re.match(r"# (\w+\.\w+)\n", text):
            Path(name[1]).write_text(text, encoding="utf-8")
            saved.append(text)
        elif language == "toml":
            Path("extended.toml").write_text(saved[0] + text, encoding="utf-8")
            open_study("extended.toml")
        elif language == "sh":
            for line in text.splitlines():
                printed += trimtab(line.removeprefix("trimtab "), keys="a b tie\n").stdout
        elif page == "spreadsheets":
            assert text in printed
    assert printed


def test_every_command_is_in_the_manual():
    manual = (DOCS / "cli.md").read_text(encoding="utf-8")
    names = [command.name or command.callback.__name__ for command in app.registered_commands]
    assert len(names) > 15
    assert [name for name in names if f"`{name}" not in manual] == []
