"""Numbers as solvers really print them."""

import json
import math

import numpy as np
import pytest

from trimtab.runners.dakota import read_results
from trimtab.runners.outcome import DesignError
from trimtab.runners.outputs import Pattern, last_json_object, read_json, read_patterns
from trimtab.runners.text import read_text


def find(setting, text):
    return Pattern.parse("mass", setting).find("mass", text)


@pytest.mark.parametrize(
    ("setting", "text", "value"),
    [
        ("MASS", "MASS = 1.5D+03", 1500),
        ("MASS", "MASS:-.25d-1kg", -0.025),
        ("MASS", "MASS ..... 0.1234-101", 0.1234e-101),
        ("MASS", "MASS\n  7.", 7),
        ("MASS", "MASS = 1.5-2.5", 1.5),
        ("MASS", "MASS = 1.5,2.5", 1.5),
        ("MASS", "MASS = −3", -3),
        ("MASS", "MASS = 1\nMASS = 2\nBIOMASS = 3\nMASS2 = 4\nMASS converged", 2),
        ("(?i)mass", "MASS 3", 3),
        (r"MASS = ([\d.]+)", "MASS = 1.5D+03", 1500),
        (r"^total\s+\S+\s+{number}", "x\ntotal 1.0 2.0E0 3.0", 2),
        ({"after": "Mass (kg)"}, "Mass   (kg) = 12", 12),
    ],
)
def test_patterns(setting, text, value):
    assert find(setting, text) == value


def test_any_printed_double_is_read_back_exactly():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=200) * 10.0 ** rng.integers(-300, 300, 200):
        text = f"{value:.16E}"
        fortran = text.replace("E", "" if len(text.partition("E")[2]) == 4 else "D")
        assert find("MASS", f" MASS={fortran}\n") == value
        assert last_json_object(f'{{"mass": {fortran}}}') == {"mass": value}


@pytest.mark.parametrize(
    ("last", "message"), [("******", "not a number"), ("12,5", "comma"), ("1,234.5", "comma")]
)
def test_an_unreadable_last_value_never_gives_way_to_an_earlier_one(last, message):
    with pytest.raises(DesignError, match=message):
        find("MASS", f"MASS = 1\nMASS = {last}")
    assert math.isnan(find("MASS", "MASS = 1\nMASS = NaN"))
    assert last_json_object('{"mass": 1}\n{"mass": 2, "dra') is None


def test_the_last_printed_object_counts():
    result = {"mass": [1.5, 0.1], "note": 'a "{x}": nan, 1.D0,', "mesh": {"cells": 12}}
    log = f'{{"mass": 9}}\nresidual {{1e-3}}\n{json.dumps(result, indent=2)}\nbye {{}}'
    assert last_json_object(log) == result
    assert math.isnan(last_json_object('{"mass": -nan}')["mass"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_in_any_usual_encoding(encoding, tmp_path):
    (tmp_path / "results.json").write_bytes('{"unit": "°",\r\n"mass": .5}\r\n'.encode(encoding))
    (tmp_path / "out").write_bytes("Höhe\r\nMASS 0.5\r\n".encode(encoding))
    assert read_json(tmp_path, "results.json")["mass"] == 0.5
    pattern = Pattern.parse("mass", {"file": "out", "pattern": "^MASS {number}$"})
    assert read_patterns(tmp_path, {"mass": pattern}, ["mass"]) == {"mass": 0.5}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_end_of_a_long_log(encoding, tmp_path):
    log = "start\n" + "Höhe 1\r\n" * 999 + "end\n"
    (tmp_path / "log").write_bytes(log.encode(encoding))
    for last in (100, 101, 102, 103):
        end = read_text(tmp_path / "log", last)
        assert 40 < len(end) < 104 and log.replace("\r", "").endswith(end[1:])  # one may be cut


def test_colours_in_a_log_hide_no_metric(tmp_path):
    (tmp_path / "stdout.log").write_text("\x1b[1;32mMASS\x1b[0m = \x1b[31m1.5\x1b[m\n")
    assert read_patterns(tmp_path, {"mass": Pattern.parse("mass", "MASS")}, []) == {"mass": 1.5}


def test_dakota_results():
    names = ["mass", "drag"]
    assert read_results("2 drag\n1 mass\n3 lift", names) == {"mass": 1, "drag": 2, "lift": 3}
    assert read_results("1.0\n2.0\n", names) == {"mass": 1, "drag": 2}
    for text, message in [
        ("FAIL", "reported failure"),
        ("1.0", "1 values"),
        ("2 Drag\n1 weight", "do not line up"),
        ("1,5 mass\n2 drag", "where a number belongs"),
    ]:
        with pytest.raises(DesignError, match=message):
            read_results(text, names)
