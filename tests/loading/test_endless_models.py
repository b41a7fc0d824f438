"""Theory needs no end to a run, and a simulation does."""

import pytest

import simmodels
from simmodels import ModelError
from simmodels.studies.theory import solve_exactly

MODEL = {"arrivals": {"rate": 1}, "phases": [{"name": "a", "service": {"rate": 4}}]}


def test_a_model_with_no_run_has_a_steady_state():
    model = simmodels.load(MODEL, {"a.service.rate": 2}, must_end=False)
    assert solve_exactly(model).metrics["a.wait_mean"] == pytest.approx(0.5 / (2 - 1))


def test_it_cannot_be_simulated():
    with pytest.raises(ModelError, match="never ends"):
        simmodels.simulate(simmodels.load(MODEL, must_end=False))


def test_the_missing_end_is_told_with_the_other_mistakes():
    with pytest.raises(ModelError) as refusal:
        simmodels.simulate(MODEL | {"time_unit": "furlong"})
    assert {problem.setting for problem in refusal.value.problems} == {"run", "time_unit"}
