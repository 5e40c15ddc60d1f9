import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trimtab.acas.encounters import assemble
from trimtab.acas.lincoln import LincolnModel
from trimtab.acas.tracking import CLOSEST, Threat
from trimtab.errors import InputError

CHANGING = [r"\dot h_1", r"\dot h_2", r"\dot \psi_1", r"\dot \psi_2"]
EDGES = {"L": "*", r"\chi": "*", r"\beta": "60 90 120", "v_1": "100 101 102", "v_2": "200 201 202"}
EDGES |= {r"\dot v_1": "-1 1 2", r"\dot v_2": "-1 1 2"}
EDGES |= dict.fromkeys(CHANGING[:2], "-400 400 1000") | dict.fromkeys(CHANGING[2:], "-1 1 2")
EDGES |= {"hmd": "0 0.1 1", "vmd": "0 100 900"}


def sections():
    """A model with two bins everywhere, in which aircraft 1 starts to climb and 2 to turn."""
    n = len(EDGES)
    graph = np.zeros((n + 4, n + 4), int)
    graph[range(7, 11), range(n, n + 4)] = 1
    later = [f"{name}(t+1)" for name in CHANGING]
    return {
        "labels_initial": ", ".join(f'"{name}"' for name in EDGES),
        "G_initial": "0 " * n * n,
        "r_initial": "2 " * n,
        "N_initial": "1 0 " * (n - 2) + "1 3 0 0",
        "labels_transition": ", ".join(f'"{name}"' for name in [*EDGES, *later]),
        "G_transition": "\n".join(" ".join(map(str, row)) for row in graph),
        "r_transition": "2 " * (n + 4),
        "N_transition": "9 1 0 0  0 0 0 0  5 0 0 5  0 5 0 5",
        "boundaries": "\n".join(EDGES.values()),
        "resample_rates": "0 " * n,
    }


def write(folder, parts, **options):
    path = folder / "model.txt"
    path.write_text("".join(f"# {name}\n{text}\n" for name, text in parts.items()), **options)
    return path


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_sampling_follows_the_model(tmp_path, options):
    rng = np.random.default_rng(0)
    sample = LincolnModel.read(write(tmp_path, sections(), **options)).draw(4000, rng)
    assert_allclose(np.mean(sample.weight * (sample.hmd < 607.6)), 0.25, rtol=0.06)
    assert_allclose(np.mean(sample.weight * (abs(sample.h) < 100)), 0.5, rtol=0.06)
    assert not sample.rate[:, :21].any()
    assert not sample.rate[1].any()
    assert_allclose((sample.rate[0, 30] == 0).mean(), 0.9**10, atol=0.025)
    assert_array_equal(*sample.rate[0, [30, 70]][:, sample.rate[0, 30] > 0])

    east, north = sample.velocity / 1.68781
    heading = np.degrees(np.arctan2(east, north + 100.5))
    assert_allclose(heading[CLOSEST], 75, atol=15.2)
    assert_allclose(heading[CLOSEST] - heading[CLOSEST - 10], 15, atol=5.1)
    assert_allclose(heading[0], heading[20])
    block = assemble(sample, None)
    assert_allclose(Threat(*block.threat[0, CLOSEST]).distance, block.hmd, atol=60)


@pytest.mark.parametrize(
    ("section", "old", "new", "cause"),
    [
        ("labels_initial", '"vmd"', '"x"', 'lacks the variable "vmd"'),
        ("labels_initial", '"vmd"', '"hmd"', "twice"),
        ("G_initial", "0 ", "", "168 numbers but needs 169"),
        ("G_initial", "0", "1", '"L" is its own ancestor'),
        ("G_transition", "1", "2", "only 0 and 1"),
        ("r_initial", "2", "0", "whole and positive"),
        ("r_transition", "2", "3", "must begin with"),
        ("N_initial", "3", "-3", "negative"),
        ("N_initial", "3", "3,5", "3,5"),
        ("N_transition", "9", "nan", "not finite"),
        ("N_transition", "9", "", "15 numbers but needs 16"),
        ("labels_transition", "h_1(t+1)", "v_1(t+1)", "must end with"),
        ("boundaries", "60 90", "90 60", "increasing edges"),
        ("boundaries", "0 100 900", "*", "needs bin edges"),
        ("boundaries", "*\n", "", "12 lines for 13"),
        ("resample_rates", "0", "2", "between 0 and 1"),
    ],
)
def test_a_fault_is_traced_to_its_section(tmp_path, section, old, new, cause):
    parts = sections()
    parts[section] = parts[section].replace(old, new, 1)
    with pytest.raises(InputError, match=f"section '{section}'.*{cause}"):
        LincolnModel.read(write(tmp_path, parts))


@pytest.mark.parametrize("section", sections())
def test_a_missing_section_is_named(tmp_path, section):
    parts = sections()
    del parts[section]
    with pytest.raises(InputError, match=f"section '{section}'"):
        LincolnModel.read(write(tmp_path, parts))


def test_an_unreadable_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        LincolnModel.read(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="not UTF-8"):
        LincolnModel.read(write(tmp_path, sections(), encoding="utf-16"))


@pytest.mark.parametrize(
    ("name", "transitions", "total"),
    [("cor_v1.txt", 8100, 393_077), ("littoral_cor_v1.txt", 324, 40_985)],
)
def test_sizes_of_the_published_models(shared_data, name, transitions, total):
    model = LincolnModel.read(shared_data / "encounter-models" / name)
    assert sum(table.size for table in model.initial.counts.values()) == 21_193
    assert sum(table.size for table in model.transition.counts.values()) == transitions
    assert {table.sum() for table in model.initial.counts.values()} == {total}


def test_content_of_the_correlated_model(shared_data):
    model = LincolnModel.read(shared_data / "encounter-models" / "cor_v1.txt")
    initial = model.initial
    assert initial.labels[:8] == ["A", "L", r"\chi", r"\beta", "C_1", "C_2", "v_1", "v_2"]
    assert initial.labels[8:] == [r"\dot v_1", r"\dot v_2", *CHANGING, "hmd", "vmd"]
    assert initial.sizes == [4, 5, 2, 12, 2, 2, 6, 6, 5, 5, 9, 9, 9, 9, 4, 10]
    assert initial.counts[1].tolist() == [[194779, 164300, 27406, 2608, 3984]]
    hmd = initial.counts[14].sum(axis=0)
    assert_allclose(hmd / hmd.sum(), [0.0611, 0.3856, 0.3393, 0.2140], atol=5e-5)

    bins = np.zeros((20, 2), int)
    bins[[1, 10, 11], 0], bins[10, 1] = (2, 4, 6), 4
    assert initial.rows(15, bins)[0] == 292
    assert initial.counts[15][292].tolist() == [39, 45, 46, 76, 162, 214, 248, 174, 11, 669]
    assert model.transition.rows(16, bins)[1] == 20
    assert model.transition.counts[16][20].tolist() == [0, 0, 0, 15141, 7569989, 10629, 0, 0, 0]

    bins, weight = model.draw_bins(100_000, np.random.default_rng(0))
    assert_allclose(np.mean(weight * ~bins[14:].any(axis=0)), 0.00244, rtol=0.03)
