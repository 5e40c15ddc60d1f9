"""Time every command on a small and a large study: python -m benchmarks.commands

Each command is a fresh process, so the figures include start-up. They are CPU seconds, which
other work on the machine disturbs less than it does the clock. The yardsticks, timed in the same
run, are Python starting with NumPy, and pandas reading the large table.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import trimtab
from trimtab.examples import copy_starter
from trimtab.examples.car.car import simulate
from trimtab.studyfile import read_study_file
from trimtab.tables.writing import write_table

SIZES = {"small": 50, "large": 100_000}
RESULTS = Path(__file__).parent / "results" / "commands.json"
TRIMTAB = [sys.executable, "-m", "trimtab"]


def measure(command: list[str], folder: Path, keys: str = "") -> dict[str, float]:
    """Return a command's CPU seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as replies, tempfile.TemporaryFile("w+") as output:
        replies.write(keys)
        replies.seek(0)
        process = subprocess.Popen(command, cwd=folder, stdin=replies, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read()[-2000:]}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"seconds": round(usage.ru_utime + usage.ru_stime, 2), "MB": round(megabytes)}


def prepare(folder: Path, count: int) -> None:
    """Write the car example, and a table of `count` random runs of it."""
    copy_starter("car", folder)
    space = read_study_file(folder / "car.toml").problem.space
    params = space.columns(space.decode(np.random.default_rng(0).random((count, 7))))
    columns = params | simulate(params)
    write_table(folder / "old.csv", {name: column.tolist() for name, column in columns.items()})


def steps(folder: Path, count: int) -> dict[str, tuple[str, str]]:
    """Return each step's command and the keys typed into it."""
    parameters = read_study_file(folder / "car.toml").problem.parameters
    design = {name: parameter.high for name, parameter in parameters.items()}
    params, metrics = (
        " ".join(f"{n}={v}" for n, v in d.items()) for d in (design, simulate(design))
    )
    choose = "choose old.csv --minimize weight pubic_force intrusion"
    return {
        "--help": ("--help", ""),
        "check": ("check car.toml", ""),
        "import (CSV)": ("import car.toml old.csv", ""),
        "import again": ("import car.toml old.csv", ""),
        "best, first time": ("best car.toml", ""),
        "best": ("best car.toml", ""),
        "status": ("status car.toml", ""),
        "pareto": ("pareto car.toml", ""),
        "ask": ("ask car.toml", ""),
        "tell": (f"tell car.toml {count} {metrics}", ""),
        "compare, 5 answers": ("compare car.toml", "a b a tie b"),
        "run, 3 more runs": ("run car.toml --budget 4", ""),
        "tradeoffs": ("tradeoffs car.toml", ""),
        "experts": ("experts car.toml", ""),
        "predict": (f"predict car.toml {params}", ""),
        "invite": ("invite car.toml Ana", ""),
        "report": ("report car.toml", ""),
        "export (CSV)": ("export car.toml out.csv", ""),
        "export (XLSX)": ("export car.toml out.xlsx", ""),
        "import again (XLSX)": ("import car.toml out.xlsx", ""),
        "choose, first question": (choose, ""),
        "choose, resumed, 5 answers": (choose, "a b a tie b"),
    }


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    compileall.compile_dir(trimtab.__path__[0], quiet=1)  # as an installation has it
    results = {}
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # In a process of its own: a child's peak memory starts from its parent's.
            source = f"from {__spec__.name} import *; prepare(Path({name!r}), {SIZES[size]})"
            subprocess.run([sys.executable, "-c", source], check=True)
            commands = {
                "yardstick: import numpy": ([sys.executable, "-c", "import numpy"], ""),
                "yardstick: pandas.read_csv": (
                    [sys.executable, "-c", "import pandas; pandas.read_csv('old.csv')"],
                    "",
                ),
            }
            for title, (words, keys) in steps(folder, SIZES[size]).items():
                commands[title] = TRIMTAB + words.split(), keys
            results[size] = {}
            for title, (command, keys) in commands.items():
                results[size][title] = cost = measure(command, folder, keys)
                print(f"{size:6}{title:30}{cost['seconds']:7.2f} s{cost['MB']:6} MB", flush=True)
    earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    RESULTS.write_text(json.dumps(earlier | results, indent=1) + "\n")


if __name__ == "__main__":
    main()
