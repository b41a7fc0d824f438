"""The slips of someone who writes a first model."""

import pytest
from lines import exponential
from plants import at, plant

import simmodels
from simmodels.cli.main import main
from simmodels.text.quantities import write_time

WITH_UNITS = plant({"interval": "10 min"}, {"service": "6 min"}, run={"duration": "2 h"})


def test_a_model_needs_no_time_unit_if_every_time_has_one():
    result = simmodels.simulate(WITH_UNITS)
    assert (result.model.time_unit, result["time_in_system_mean"].mean) == ("min", 6)


@pytest.mark.parametrize(
    "bare",
    [
        {"a.service": 6},
        {"a.service": "2 * a.waiting + 1"},
        {"a.service": {"dist": "normal", "mean": "6 min", "sd": 1}},
        {"a.wait_target": 5},
        {"run.warmup": 30},
        {"arrivals.rate": 0.1},
        {"arrivals.rate": {"period": "1 h", "from": {"0:00": 0.1}}},
        {"a.open_when": "now > 30"},
    ],
    ids=str,
)
def test_one_bare_time_among_them_is_asked_about(bare):
    with pytest.raises(simmodels.ModelError, match="add 'time_unit: "):
        simmodels.load(WITH_UNITS, bare)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("phases:\n  - name:main\n    service: 5\n", 2),
        ("phases:\n  - name:main\n", 2),
        ("phases:\n  - {name:main, service: 5}\n", 2),
        ("name:main\nphases: [{name: a, service: 5}]\n", 1),
    ],
)
def test_a_missing_space_is_pointed_out(text, line, tmp_path):
    path = tmp_path / "model.yaml"
    path.write_text(f"{text}arrivals: {{times: [0]}}\n", encoding="utf-8")
    with pytest.raises(simmodels.ModelError) as refusal:
        simmodels.load(path)
    (problem,) = refusal.value.problems
    assert problem.line == line
    assert "add a space after the colon" in problem.message


def test_a_textbook_symbol_can_have_a_price():
    # The second job is done at a at 2, and b is free at 5.
    model = plant(at(0, 0), {"service": 1}, {"service": 4, "queue": 0}, costs={"Q3": 10})
    assert simmodels.simulate(model)["cost"].mean == 30


def test_theory_says_why_it_has_no_cost(tmp_path, capsys):
    sections = {"measures": {"crowd": "a.waiting > 3"}, "costs": {"crowd": 5}}
    model = plant({"rate": 1}, {"service": exponential(0.5)}, run={"duration": 9}, **sections)
    path = tmp_path / "model.yaml"
    path.write_text(str(model), encoding="utf-8")
    assert main(["theory", str(path), "--metrics", "cost_rate"]) == 1
    assert "no value for crowd, which has a price" in " ".join(capsys.readouterr().err.split())


def test_a_long_time_is_written_without_an_exponent():
    assert write_time(2_520_000, "h") == "2,520,000 h"


@pytest.mark.parametrize(
    ("vary", "require"), [({"a.service": [4, 5]}, ()), ({"a.channels": [1]}, "a.wait_mean <= 2")]
)
def test_a_question_about_such_a_model_needs_units_too(vary, require):
    with pytest.raises(simmodels.ModelError, match="its unit"):
        simmodels.sweep(WITH_UNITS, vary, require=require)


def test_such_a_model_can_be_studied():
    shifts = {"period": "1 h", "from": {"0:00": "all", "0:55": 0}}
    model = simmodels.load(WITH_UNITS, {"a.shifts": shifts, "run.warmup": "auto"})
    asked = {"require": "time_in_system_mean <= 5 min", "maximize": "a.service"}
    found = simmodels.sweep(model, {"a.service": ["240 s", "6 min"]}, **asked)
    assert found.best == {"a.service": "240 s"}
