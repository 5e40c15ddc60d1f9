"""What a TOML file means, and what its mistakes are told."""

import sys

import pytest

import trimtab as tt
from trimtab.studyfile import read_study_file

WING = """
budget = 60
workers = 4
constraints = ["stress <= 300"]

[parameters]
span  = { low = 8, high = 14, unit = "m" }
skin  = { low = 0.001, high = 0.1, log = true }
ribs  = { low = 4, high = 20, type = "int" }
alloy = { choices = ["2024", "7075"] }

[objectives]
mass  = "minimize"
range = { goal = "maximize", unit = "km" }

[simulator]
command = "python wing.py --span {span}"
timeout = "30m"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def read(text, encoding="utf-8"):
        (tmp_path / "wing.toml").write_bytes(text.encode(encoding))
        return read_study_file(tmp_path / "wing.toml")

    return read


@pytest.mark.parametrize("text", [WING, "\ufeff" + WING.replace("\n", "\r\n")])
def test_a_file_means_what_the_python_calls_do(text, read, tmp_path):
    file = read(text)
    assert file.problem.parameters == {
        "span": tt.Float(8, 14, unit="m"),
        "skin": tt.Float(1e-3, 0.1, log=True),
        "ribs": tt.Int(4, 20),
        "alloy": tt.Choice(["2024", "7075"]),
    }
    assert file.problem.objectives["range"] == tt.Objective("maximize", unit="km")
    assert (file.budget, file.workers, file.data) == (60, 4, tmp_path / "wing.trimtab")
    command, _ = file.simulator()
    assert (command.timeout, command.base) == (1800, tmp_path.resolve())


def test_the_optional_tables(read):
    file = read(
        'seed = 3\nstrategy = { name = "nsga2", population = 20 }\n'
        + WING.replace("60", "1e4")
        + '[[prefer]]\nkind = "emphasis"\nobjective = "mass"\nscale = 15\n'
        + '[utility]\nkind = "linear"\npriors = { mass = 2 }\nnoise = { sigma = 0.1 }\n'
        + '[cluster]\nkind = "slurm"\nmemory = "8GB"\nwalltime = "4h"\n'
    )
    assert (file.seed, file.strategy, file.budget) == (3, tt.NSGA2(20), 10_000)
    assert file.statements == (tt.Emphasis("mass", scale=15),)
    assert file.utility == tt.Linear({"mass": 2}, noise=tt.FixedNoise(0.1))
    assert file.cluster == tt.Cluster("slurm", memory="8GB", walltime="4h")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget", "budgit", "Unknown key 'budgit'. Did you mean 'budget'"),
        ("[objectives]", "[objective]", "Did you mean 'objectives'"),
        ("low = 8", "min = 8", "parameter 'span'.*Did you mean 'low'"),
        ("choices", "choises", "Did you mean 'choices'"),
        ("timeout", "timout", r"\[simulator\].*Did you mean 'timeout'"),
        ("goal", "gaol", "objective 'range'.*Did you mean 'goal'"),
        ('"minimize"', '"minimse"', "Did you mean 'minimize'"),
        ("low = 8, ", "", "'span': The key 'low' is missing"),
        ("low = 8", "low = 80", "'span'.*above high"),
        ("low = 8", 'low = "8"', "low must be a number"),
        ("low = 0.001", "low = 0", "'skin'.*log scale"),
        ("log = true", 'log = "no"', "true or false"),
        ('{ low = 8, high = 14, unit = "m" }', "[8, 14]", "Write { low"),
        ("workers = 4", "workers = 0", "workers must be at least 1"),
        ("workers = 4", "workers = true", "workers must be a whole number"),
        ('"stress <= 300"', "300", "Each item of constraints"),
        ('"30m"', '"30m"\nseed = 1', "seed belongs at the top"),
        ("[simulator]", 'constraints = ["a < 1"]\n[simulator]', "constraints belongs at the top"),
        ('"30m"', '"30m"\nfunction = "a:b"', "either a command or a function"),
        ('"30m"', '"30m"\nvectorized = true', "does not apply to a command"),
        ("python wing", "python\u00a0wing", "no-break space"),
        ('"30m"', '"30m"\n[cluster]\ncore = 2', "Did you mean 'cores'"),
        ('"30m"', '"30m"\n[utility]\nkind = "custom"', "needs the key 'function'"),
        ('"30m"', '"30m"\n[utility]\nkind = "linear"\npriors = { mas = 1 }', "mean 'mass'"),
        (
            '"30m"',
            '"30m"\n[prefer]\nkind = "emphasis"\nobjective = "mas"\nscale = 1',
            "mean 'mass'",
        ),
        ('"30m"', "30m", "(?s)line 18.*timeout = 30m.*Put text in quotes"),
        ('"minimize"', "“minimize”", "straight quotes"),
        ("log = true", "log = True", "lower case"),
        ("low = 0.001", "low = 0,001", "decimal point"),
        ("low = 0.001", "low = .001", "digit on each side"),
        ("wing.py", r"C:\Users\wing.py", "backslashes"),
        ("budget = 60", "budget: 60", "not key: value"),
        ("ribs ", "span ", "given twice"),
        ("ribs ", "rib count ", "name with spaces"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, message, read):
    assert old in WING
    with pytest.raises(tt.InputError, match=message) as refusal:
        read(WING.replace(old, new))
    assert "wing.toml" in str(refusal.value)


def test_other_encodings_are_refused(read):
    with pytest.raises(tt.InputError, match="Save it as UTF-8"):
        read(WING, "utf-16")


FUNCTION = WING.replace('command = "python wing.py --span {span}"', 'function = "wing:simulate"')


def test_a_function_is_imported_from_beside_the_file_and_only_when_needed(read, tmp_path):
    (tmp_path / "wing.py").write_text("open(__file__ + '.ran', 'w').close()\nsimulate = sorted")
    file = read(FUNCTION)
    assert not (tmp_path / "wing.py.ran").exists()
    assert file.simulator() == (sorted, {"timeout": 1800, "vectorized": False})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "there is no wing.py in"),
        ("def simulat(params): ...", "Did you mean 'simulat'"),
        ("\n1 / 0", r"ZeroDivisionError.*wing.py, line 2"),
        ("import win", "No module named 'win'"),  # the start of its own name
        ("import absent_solver", "No module named 'absent_solver'"),
    ],
)
def test_a_function_that_cannot_be_loaded(source, message, read, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "wing", raising=False)
    if source:
        (tmp_path / "wing.py").write_text(source)
    with pytest.raises(tt.InputError, match=message):
        read(FUNCTION).simulator()
