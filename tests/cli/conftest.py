import json
import shlex
import sys

import pytest
from typer.testing import CliRunner

from trimtab.cli.app import app


class Terminal:
    """Runs commands in this process, in an empty folder."""

    def __call__(self, command, keys="", status=0):
        result = CliRunner().invoke(app, shlex.split(command), keys, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, command, keys=""):
        return json.loads(self(f"{command} --json", keys).stdout)

    def refusal(self, command):
        message = self(command, status=2).stderr
        assert message.count("Error: ") == 1
        return message


@pytest.fixture
def trimtab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Terminal()
