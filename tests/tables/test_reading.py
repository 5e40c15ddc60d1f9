"""Files as people save them give the runs of the clean file, or a message with the cause."""

import pytest

import trimtab as tt
from trimtab.tables import sheets

HEAD = "span,ribs,alloy,mass,range\n"
ROWS = "10.5,8,2024,1250.5,-800\n12,12,Steel,1410.25,950\n"
CLEAN = HEAD + ROWS
EXPECTED = [
    ({"span": 10.5, "ribs": 8, "alloy": "2024"}, {"mass": 1250.5, "range": -800}),
    ({"span": 12, "ribs": 12, "alloy": "Steel"}, {"mass": 1410.25, "range": 950}),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs that align": CLEAN.replace(",", "\t\t").replace("mass\t\t", "mass\t"),
    "spaces": "# span [m]  ribs alloy  mass (kg) range\n" + ROWS.replace(",", "   "),
    "row numbers": CLEAN.replace(",", " ").replace("\n10", "\n0 10").replace("\n12", "\n1 12"),
    "markdown": "|span|ribs|alloy|mass|range|\n|-|-|-|-|-|\n|"
    + ROWS.replace(",", " | ").replace("\n", "|\n|"),
    "decimal comma": GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "thousands points": GERMAN.replace("1250,5", "1.250,5"),
    "thousands spaces": GERMAN.replace("1250,5", "1\u00a0250,5"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "title naming the columns": "Study of span ribs alloy mass range\n\n" + CLEAN,
    "title with a quotation mark": 'The 12" model,,,,\n' + CLEAN,
    "other case, and units": "SPAN [m], Ribs ,Alloy,Mass (kg),RANGE\n" + ROWS.replace("St", "st"),
    "units in names": "span_m,ribs,alloy,mass / kg,range\n" + ROWS,
    "units row": HEAD + "m,-,,kg,km\n" + ROWS,
    "units in cells": CLEAN.replace("1250.5", "1250.5 kg"),
    "blank rows and notes": HEAD
    + ",,,,\n3 repeats follow\n# 1,2,3\n#9,8,2024,1,2\n"
    + ROWS
    + " \n",
    "header repeated": HEAD + ROWS.replace("\n", "\n" + HEAD),
    "run commented out": "id," + HEAD + "1," + ROWS.replace("\n1", "\n#2,9,8,2024,1,2\n3,1"),
    "total": CLEAN + "Total,20,,2660.75,150\n",
    "sum without a label": CLEAN + ",,,2660.75,150\n",
    "planned runs": CLEAN + "9,9,Steel,,\n",
    "text column": CLEAN.replace("\n", ',"two\nlines"\n'),
    "whole numbers with points": CLEAN.replace(",8,2024", ",8.0,2024.0"),
    "fortran": CLEAN.replace("1250.5", "1.2505D+03"),
    "typographic minus": CLEAN.replace("-800", "−８００"),
    "accountants' minus": CLEAN.replace("-800", "(800)"),
}


def contents(study):
    return [(trial.params, trial.metrics) for trial in study.trials]


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_runs_and_accounts_for_every_line(form, wing, saved):
    study = wing()
    report = study.import_runs(saved(SAME[form]))
    assert contents(study) == EXPECTED
    if form != "text column":
        assert len(report.rows) == len(SAME[form].splitlines()) - 1


REFUSED = {
    "1,234": (CLEAN.replace("950", '"1,234"'), "line 3, column 'range'.*1.234 or 1234"),
    "1.234 among commas": (GERMAN.replace("950", "1.234"), "--decimal"),
    "word": (CLEAN.replace("950", "about 950"), "line 3.*'about 950' is not a number"),
    "percent": (CLEAN.replace("950", "95%"), "unit is not declared"),
    "other unit in a cell": (CLEAN.replace("1250.5", "1.25 t"), "unit is 'kg'"),
    "other unit in the header": (CLEAN.replace("span", "span [mm]"), "in 'mm'.*in 'm'"),
    "other unit in a row": (HEAD + "mm,,,,\n" + ROWS, "in 'mm'.*in 'm'"),
    "two candidates": (CLEAN.replace("range", "mass"), "column 4.*column 5"),
    "no parameter column": (CLEAN.replace("span", "width"), "no column for 'span'.*'width'"),
    "no header": (ROWS, "no column for"),
    "empty parameter": (CLEAN.replace("10.5", ""), "line 2.*no value for the parameter span"),
    "half a rib": (CLEAN.replace(",8,", ",8.5,"), "'8.5' is not a whole number"),
    "unknown choice": (CLEAN.replace("Steel", "Steal"), "Did you mean 'Steel'"),
    "decimal commas unquoted": (CLEAN.replace("1410.25", "1410,25"), "line 3 has 6 cells"),
    "gap in spaced table": (CLEAN.replace(",1410.25", "").replace(",", " "), "line 3 has 4 cells"),
    "open quotation": (HEAD + '9,9,Steel,1,"2\n' + ROWS, "line 2: a quotation mark"),
    "second table": (CLEAN + "\nspan,ribs,alloy,range,mass\n" + ROWS, "line 5 starts a second"),
    "empty": ("", "is empty"),
    "broken workbook": ("PK\x03\x04 cut short", "cannot be read as a workbook"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_doubt_is_refused_with_its_cause_and_imports_nothing(form, wing, saved):
    text, message = REFUSED[form]
    study = wing()
    with pytest.raises(tt.InputError, match=message):
        study.import_runs(saved(text))
    assert len(study.trials) == 0


@pytest.mark.parametrize(("decimal", "expected"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_doubt(decimal, expected, wing, saved):
    study = wing()
    study.import_runs(saved(CLEAN.replace("950", '"1,234"')), decimal=decimal)
    assert study.trials[1].metrics["range"] == expected


def test_other_cells_settle_doubt(wing, saved):
    study = wing()
    study.import_runs(
        saved(
            GERMAN.replace("950", "1,234").replace("1250,5", "1.250,5").replace("1410,25", "1.410")
        )
    )
    assert study.trials[1].metrics == {"mass": 1410, "range": 1.234}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-16", ["Länge", "質量", "béton"]),
        ("cp1252", ["Länge", "Größe [°C]", "Gußeisen"]),
        ("cp1251", ["длина", "масса", "сталь"]),
        ("cp932", ["長さ", "質量", "アルミ合金"]),
        ("gbk", ["长度", "质量", "铝合金"]),
        ("big5", ["長度", "質量", "鋁合金"]),
        ("cp949", ["길이", "질량", "알루미늄"]),
    ],
)
def test_legacy_encodings(encoding, names, saved):
    length, mass, material = names
    study = tt.Study({length: tt.Float(0, 9), "of": tt.Choice([material, "x"])}, {mass: "min"})
    study.import_runs(saved(f"{length};of;{mass}\r\n1,5;{material};2\r\n3;x;4\r\n", encoding))
    assert contents(study)[0] == ({length: 1.5, "of": material}, {mass: 2})


def test_an_encoding_can_be_named(wing, saved):
    study = wing(alloys=["2024", "Stål"])
    study.import_runs(saved(CLEAN.replace("Steel", "Stål"), "mac-roman"), encoding="mac-roman")
    assert study.trials[1].params["alloy"] == "Stål"


@pytest.mark.parametrize("columns", [{"Weight [lb]": "mass"}, {"mass": "weight"}])
def test_columns_are_mapped_either_way_round(columns, wing, saved):
    study = wing()
    study.import_runs(saved(CLEAN.replace("mass", "Weight [lb]")), columns=columns)
    assert contents(study) == EXPECTED


def test_a_misspelt_mapping_is_refused(wing, saved):
    file = saved(CLEAN.replace("mass", "Weight"))
    with pytest.raises(tt.InputError, match="Did you mean 'Weight'"):
        wing().import_runs(file, columns={"Wieght": "mass"})
    with pytest.raises(tt.InputError, match="Did you mean 'mass'"):
        wing().import_runs(file, columns={"Weight": "mas"})


def test_names_that_differ_only_in_case_stay_apart(saved):
    study = tt.Study({"t": tt.Float(0, 9), "T": tt.Float(0, 9)}, {"y": "min"})
    study.import_runs(saved("T,t,y\n1,2,3\n"))
    assert study.trials[0].params == {"t": 2, "T": 1}


def test_workbooks_with_merged_cells_and_errors(wing, workbook):
    columns = {
        "span": [9, None],
        "ribs": [5, 6],
        "alloy": [2024, 2024],
        "mass": [1, 2],
        "range": [3, 77],
    }
    edits = {
        "</sheetData>": '</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells>',
        '"E3"><v>77': '"E3" t="e"><v>#DIV/0!',
    }
    study = wing()
    study.import_runs(workbook(columns, edits))
    assert contents(study)[1] == ({"span": 9, "ribs": 6, "alloy": "2024"}, {"mass": 2})


def test_the_size_limit_counts_unpacked_bytes(wing, workbook, saved, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 50_000)
    packed = workbook({"span": [1]}, {"</sheetData>": " " * 60_000 + "</sheetData>"})
    assert packed.stat().st_size < 50_000
    for file in (packed, saved(HEAD + ROWS * 2000)):
        with pytest.raises(tt.InputError, match="the limit is"):
            wing().import_runs(file)


def test_a_stray_cell_far_away_is_refused_without_filling_memory(wing, workbook):
    stray = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    with pytest.raises(tt.InputError, match="cannot be read"):
        wing().import_runs(workbook({"span": [1]}, {"</sheetData>": stray}))
