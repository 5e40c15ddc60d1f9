"""What an import does to a study, and what an export gives back."""

import csv
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trimtab as tt
from trimtab.tables.cells import protect, unprotect

HEAD = "span,ribs,alloy,mass,range\n"
A, B, C = "10.5,8,2024,1250.5,800\n", "12,12,Steel,1410.25,950\n", "9,5,Steel,1100,700\n"
FORMULAS = ["=1+1", "+A1", "-5", "@SUM(A1)", "'=x", "a;=b", "_x0041_ <&>", "é\x1b"]


def counts(report):
    return report.added, report.updated, report.known, report.skipped


def test_rows_join_in_order_with_repeats_gaps_and_outliers(wing, saved):
    study = wing()
    rows = [
        A,
        A,
        "20,8,2024,1,2\n",
        "9,8,2024,n/a,2\n",
        "9,9,2024,,\n",
        B,
        "9,10,2024,NaN,crashed\n",
    ]
    report = study.import_runs(saved(HEAD + "".join(rows)))
    assert [(t.state, t.feasible) for t in study.trials] == [
        ("finished", True),
        ("finished", True),
        ("finished", False),
        ("finished", False),
        ("failed", False),
        ("finished", True),
        ("failed", False),
    ]
    assert [(row.line, row.id) for row in report.rows] == [(n + 2, n) for n in range(7)]
    assert "line 4: added, outside the bounds" in str(report)
    assert "line 6" in study.trials[4].reason
    assert np.isfinite(study.ledger.history().outcomes[3]).tolist() == [False, True]
    assert study.status().spent == 0
    assert counts(study.import_runs(saved(HEAD + "".join(rows)))) == (0, 0, 7, 0)


def test_a_file_that_has_grown_and_been_sorted_adds_only_its_new_rows(wing, saved):
    study = wing()
    study.import_runs(saved(HEAD + A + B))
    report = study.import_runs(saved(HEAD + C + B + A + B, name="renamed.csv"))
    assert [row.action for row in report.rows] == ["added", "known", "known", "added"]
    assert [trial.metrics["range"] for trial in study.trials] == [800, 950, 700, 950]


def test_a_replicate_with_another_result_is_a_new_run(wing, saved):
    study = wing()
    study.import_runs(saved(HEAD + A))
    assert study.import_runs(saved(HEAD + A.replace("800", "801"))).added == 1


def test_importing_again_with_a_mapping_completes_the_runs(wing, saved):
    study, file = wing(), saved(HEAD.replace("range", "reach") + A + B)
    assert "No column for range" in str(study.import_runs(file))
    assert counts(study.import_runs(file, columns={"reach": "range"})) == (0, 2, 0, 0)
    assert [(t.feasible, t.metrics["range"]) for t in study.trials] == [(True, 800), (True, 950)]
    assert counts(study.import_runs(file)) == (0, 0, 2, 0)


def test_forgetting_the_mapping_invents_no_failure(wing, saved):
    study, file = wing(), saved("span,ribs,alloy,mass,reach\n9,5,Steel,n/a,700\n10,6,Steel,3,800\n")
    study.import_runs(file, columns={"reach": "range"})
    assert "failed" not in str(study.import_runs(file))
    assert [trial.state for trial in study.trials] == ["finished"] * 2
    failure = saved("span,ribs,alloy,mass\n10,6,Steel,n/a\n11,6,Steel,4\n")
    assert "added, as failed" in str(study.import_runs(failure))


def test_an_export_that_is_filled_in_tells_the_waiting_runs(wing, saved, tmp_path):
    study = wing()
    for span in (10.123456789, 11.987654321):
        study.enqueue({"span": span, "ribs": 5, "alloy": "Steel"})
    study.ask(2)
    study.export_runs(tmp_path / "plan.csv")
    filled = (
        (tmp_path / "plan.csv").read_text().replace("10.123456789,5,Steel,,", "10.12,5,Steel,1,2")
    )
    assert counts(study.import_runs(saved(filled))) == (0, 1, 0, 1)
    assert [(t.state, t.params["span"]) for t in study.trials] == [
        ("finished", 10.12),
        ("running", 11.987654321),
    ]
    assert counts(study.import_runs(saved(filled))) == (0, 0, 1, 1)


def test_further_columns_can_become_objectives(wing, saved, tmp_path):
    path = tmp_path / "wing.trimtab"
    study = wing(path=path)
    study.import_runs(saved(HEAD.replace("\n", ",cost [EUR],by\n") + A.replace("\n", ",7,Ann\n")))
    wider = tt.Study(study.parameters, study.objectives | {"cost": "minimize"}, path=path)
    assert wider.trials[0].feasible
    assert wider.trials[0].metrics["cost"] == 7


def varied(study):
    rng = np.random.default_rng(0)
    for alloy in FORMULAS:
        params = {"span": rng.uniform(8, 14), "ribs": 7, "alloy": alloy}
        study.add(params, {"mass": (rng.normal(), 0.1), "range": rng.random() * 1e-17, "=x": 1.0})
    study.enqueue(params | {"ribs": 9})
    study.fail(study.ask(), "=cmd|' /C calc'!A0\nsecond line")
    return study


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".XLSX"])
def test_an_export_comes_back_exactly_and_adds_nothing_to_its_study(suffix, wing, tmp_path):
    study, copy, file = varied(wing(FORMULAS)), wing(FORMULAS), tmp_path / f"out{suffix}"
    study.export_runs(file)
    copy.import_runs(file)
    assert list(copy.trials) == list(study.trials)
    assert counts(study.import_runs(file)) == (0, 0, len(FORMULAS) + 1, 0)


def test_exported_text_is_never_a_formula(wing, tmp_path):
    study = varied(wing(FORMULAS))
    study.export_runs(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    texts = [*rows[0], *(row[name] for row in rows for name in ("alloy", "reason"))]
    assert not any(part.startswith(tuple("=+-@")) for text in texts for part in text.split(";"))
    assert min(float(row["mass"]) for row in rows[:-1]) < 0  # numbers keep their signs
    study.export_runs(tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text("'=+-@;\t a", max_size=6))
def test_protection_is_undone(text):
    assert unprotect(protect(text)) == text
    assert not protect(text).lstrip().startswith(tuple("=+-@"))


def test_an_export_that_a_spreadsheet_rounded_adds_nothing(wing, saved, tmp_path):
    study = varied(wing(FORMULAS))
    text = study.to_dataframe().to_csv(index=False, float_format="%.4G")
    assert study.import_runs(saved(text.replace("'=x", "''=x"))).added == 0


def test_the_studys_own_names_win_over_the_bookkeeping(tmp_path):
    def make():
        return tt.Study(
            {"state": tt.Choice(["failed", "ok"]), "ID": tt.Int(0, 9)}, {"reason": "min"}
        )

    study, copy = make(), make()
    study.add({"state": "failed", "ID": 3}, {"reason": 2})
    study.export_runs(tmp_path / "out.csv")
    copy.import_runs(tmp_path / "out.csv")
    assert list(copy.trials) == list(study.trials)


def test_a_refused_export_leaves_nothing_behind(wing, tmp_path):
    with pytest.raises(tt.InputError, match=r"\.csv, \.tsv or \.xlsx"):
        wing().export_runs(tmp_path / "wing.trimtab")
    with pytest.raises(tt.InputError, match="Cannot write"):
        wing().export_runs(tmp_path / "absent" / "out.csv")
    assert not list(tmp_path.iterdir())


ANSWERS = """Expert;Choice;mass_A;range_A;B mass;B range
Ann;A;1,5;2;3;4
ann;tie;1;2;3;4
;b;1;2;3;4
Bo;;1;2;3;4
"""


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_answers_come_in_and_go_out(suffix, wing, saved, tmp_path):
    study, copy, file = wing(), wing(), tmp_path / f"answers{suffix}"
    assert counts(study.import_answers(saved(ANSWERS))) == (3, 0, 0, 1)
    assert [(a.expert, a.choice) for a in study.answers] == [
        ("Ann", "a"),
        ("Ann", "tie"),
        ("owner", "b"),
    ]
    assert (study.answers[0].a, study.answers[0].b) == (
        {"mass": 1.5, "range": 2},
        {"mass": 3, "range": 4},
    )
    study.compare({"mass": 1 / 3, "range": 2}, {"mass": 3, "range": 4}, "skip", expert="=Cy")
    study.export_answers(file)
    assert counts(study.import_answers(file)) == (0, 0, 4, 0)
    copy.import_answers(file)
    assert [(a.expert, a.choice, a.a, a.b) for a in copy.answers] == [
        (a.expert, a.choice, a.a, a.b) for a in study.answers
    ]


def test_an_undone_answer_is_not_imported_again(wing, saved):
    study = wing()
    study.import_answers(saved(ANSWERS))
    study.undo("Ann")
    assert "undone since" in str(study.import_answers(saved(ANSWERS)))
    assert len(study.answers) == 2


def test_one_bad_answer_imports_none(wing, saved):
    study = wing()
    with pytest.raises(tt.InputError, match=r"line 4.*'c' is not a choice"):
        study.import_answers(saved(ANSWERS.replace(";b;", ";c;")))
    assert not study.answers
