"""The same seed gives the same designs, whether the kernels were just compiled or loaded."""

import os
import subprocess
import sys

SCRIPT = """
import trimtab as tt

def simulate(p):
    return {"f": p["a"] ** 2 + p["b"], "g": (p["a"] - 1) ** 4 - p["b"] ** 3, "c": p["a"] * p["b"]}

square = {"a": tt.Float(0, 1), "b": tt.Float(0, 1)}
study = tt.Study(square, {"f": "minimize", "g": "minimize"}, ["c <= 0.5"], seed=0)
study.optimize(simulate, 10, progress=False)
study.prefer(tt.Around({"f": 0.6, "g": 0}, covariance=[[0.04, 0.01], [0.01, 0.04]]))
study.optimize(simulate, 12, progress=False)
for choice in "abba":
    study.answer(study.question(), choice)
study.optimize(simulate, 15, progress=False)
print([trial.params for trial in study.trials])
"""


def test_the_first_use_gives_the_designs_of_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    )
    assert b"compiling" in first.stderr
    assert b"compiling" not in later.stderr
    assert first.stdout == later.stdout
