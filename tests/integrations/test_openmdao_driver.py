import numpy as np
import pytest
from numpy.testing import assert_allclose

import trimtab as tt

om = pytest.importorskip("openmdao.api")

from trimtab.integrations.openmdao import TrimtabDriver  # noqa: E402


@pytest.fixture(autouse=True)
def _work_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_problem(component, **options):
    problem = om.Problem(reports=False)
    problem.model.add_subsystem("part", component, promotes=["*"])
    problem.driver = TrimtabDriver(seed=0, progress=False, **options)
    return problem


def run(problem):
    problem.setup()
    return problem.run_driver()


def test_arrays_units_scaling_and_recording():
    formulas = ["lift = 5 - (x[0] - 3)**2 - (x[2] - 1)**2", "room = x"]
    metres = {"shape": 3, "units": "m"}
    problem = new_problem(om.ExecComp(formulas, x=metres, room=metres), budget=18)
    model = problem.model
    model.add_design_var("x", indices=[0, 2], lower=0, upper=[400, 200], units="cm", ref=50, ref0=7)
    model.add_objective("lift", scaler=-0.1)
    model.add_constraint("room", indices=[0, 2], lower=[0.5, -np.inf], upper=2, ref=-10)
    problem.driver.add_recorder(om.SqliteRecorder("cases.sql"))
    assert run(problem).success
    assert_allclose(problem["x"], [2, 1, 1], atol=0.1)
    assert problem["lift"] == pytest.approx(4, abs=0.05)
    study = problem.driver.study
    assert study.parameters["x[1]"] == tt.Float(0, 200, unit="cm")
    assert study.trials[0].params == {"x[0]": 100, "x[1]": 100}
    problem.cleanup()
    cases = om.CaseReader(problem.get_outputs_dir() / "cases.sql").get_cases("driver")
    assert len(cases) == 18 + 1


def test_several_objectives_with_a_statement_resume_from_a_file():
    for budget in (6, 12):
        wish = tt.Around({"drag": 0.8}, {"drag": 0.05})
        problem = new_problem(
            om.ExecComp("drag = 1 - x"), budget=budget, path="wing.trimtab", prefer=[wish]
        )
        problem.model.add_design_var("x", lower=0, upper=1)
        problem.model.add_objective("x")
        problem.model.add_objective("drag")
        run(problem)
    assert (len(problem.driver.study.trials), problem.driver.iter_count) == (12, 6 + 1)
    assert problem["drag"] == pytest.approx(0.75, abs=0.15)


def test_integers_equalities_and_analysis_errors():
    class Ribs(om.ExplicitComponent):
        def setup(self):
            self.add_discrete_input("ribs", 1)
            self.add_output("mass")
            self.add_output("odd")

        def compute(self, inputs, outputs, discrete_inputs, discrete_outputs):
            ribs = discrete_inputs["ribs"]
            if ribs < 3:
                raise om.AnalysisError("the wing broke")
            outputs["mass"], outputs["odd"] = ribs, ribs % 2

    problem = new_problem(Ribs(), budget=10)
    problem.model.add_design_var("ribs", lower=1, upper=7)
    problem.model.add_objective("mass")
    problem.model.add_constraint("odd", equals=0)
    assert run(problem).success
    assert problem["ribs"] == 4
    assert "the wing broke" in problem.driver.study.trials[0].reason


def test_nothing_feasible_is_a_failure_that_leaves_the_nearest_miss():
    problem = new_problem(om.ExecComp(["f = x", "g = x"]), budget=6)
    problem.model.add_design_var("x", lower=0, upper=1)
    problem.model.add_objective("f")
    problem.model.add_constraint("g", lower=2)
    with pytest.warns(om.DriverWarning):
        assert not run(problem).success
    assert problem["x"] == pytest.approx(1)


def test_a_missing_bound_is_named():
    problem = new_problem(om.ExecComp("f = x"))
    problem.model.add_design_var("x", lower=0)
    problem.model.add_objective("f")
    with pytest.raises(tt.InputError, match="'x' needs lower= and upper="):
        run(problem)
