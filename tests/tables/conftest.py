import zipfile

import pytest

import trimtab as tt
from trimtab.tables.writing import write_table


@pytest.fixture
def wing():
    """Make a fresh study of a wing."""

    def make(alloys=("2024", "Steel"), **options):
        parameters = {
            "span": tt.Float(8, 14, unit="m"),
            "ribs": tt.Int(4, 20),
            "alloy": tt.Choice(alloys),
        }
        objectives = {"mass": tt.Objective("minimize", unit="kg"), "range": "maximize"}
        return tt.Study(parameters, objectives, seed=0, **options)

    return make


@pytest.fixture
def saved(tmp_path):
    """Save text as a file, byte for byte."""

    def save(text, encoding="utf-8", name="runs.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save columns as a workbook, after replacing pieces of its sheet's XML."""

    def save(columns, edits):
        write_table(tmp_path / "plain.xlsx", columns)
        with (
            zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
            zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book,
        ):
            for name in plain.namelist():
                text = plain.read(name).decode()
                for old, new in edits.items():
                    text = text.replace(old, new)
                book.writestr(name, text)
        return tmp_path / "book.xlsx"

    return save
