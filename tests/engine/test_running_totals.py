"""The running totals of the step table."""

from pathlib import Path

import pytest

import simmodels
from simmodels.engine.run import run
from simmodels.engine.walkthrough.steps import first_steps
from simmodels.measure.meter import Meter
from simmodels.output.design.steps import step_table
from simmodels.workload.plan import Plan

CONFIGS = Path(__file__).parents[2] / "configs"

# Jobs 1 and 2 come at 0, and job 3 at 1. At a they work 0-2, 2-3 and 5-8; at b 2-5, 5-6 and 8-10.
# Job 2 blocks a from 3 to 5.
BY_HAND = {
    "arrivals": {"times": [0, 0, 1]},
    "phases": [
        {"name": "a", "service": {"dist": "sequence", "values": [2, 1, 3]}},
        {"name": "b", "queue": 0, "service": {"dist": "sequence", "values": [3, 1, 2]}},
    ],
    "run": {"replications": 1},
}


def test_the_totals_are_those_worked_by_hand():
    expected = {
        "clock": [0, 0, 1, 2, 3, 5, 6, 8, 10, 10],
        "arrived": [1, 2, 3, 3, 3, 3, 3, 3, 3, 3],
        "served": [0, 0, 0, 0, 0, 1, 2, 2, 3, 3],
        "time_in_system_total": [0, 0, 0, 0, 0, 5, 11, 11, 20, 20],
        "a.no_wait": [1] * 10,
        "a.queue_max": [0, 1, 2, 2, 2, 2, 2, 2, 2, 2],
        "a.wait_total": [0, 0, 0, 2, 2, 6, 6, 6, 6, 6],
        "a.service_total": [0, 0, 0, 2, 3, 3, 3, 6, 6, 6],
        "a.blocked_time": [0, 0, 0, 0, 0, 2, 2, 2, 2, 2],
        "a.starved_time": [0, 0, 0, 0, 0, 0, 0, 0, 2, 2],
        "b.no_wait": [0, 0, 0, 1, 1, 2, 2, 3, 3, 3],
        "b.starved_time": [0, 0, 1, 2, 2, 2, 2, 4, 4, 4],
    }
    assert simmodels.events(BY_HAND)[list(expected)].to_dict("list") == expected


def test_the_terminal_heads_the_totals_with_their_symbols():
    model = simmodels.load(BY_HAND)
    lines = step_table(model, first_steps(Plan(model), 20)).splitlines()
    assert "clock event N0 Nq_max St_в Q4 Q5" in [" ".join(line.split()) for line in lines]
    assert lines[-1].split() == ["10", "end", "3", "0", "6", "4", "0"]


@pytest.mark.parametrize("warmup", [0, 5])
@pytest.mark.parametrize("name", ["two_phase", "call_centre", "operator", "port", "works"])
def test_the_last_row_has_the_metrics_of_the_run(name, warmup, monkeypatch):
    monkeypatch.setattr("simmodels.engine.walkthrough.totals._STEPS_IN_BLOCK", 50)
    settings = {"run.warmup": f"{warmup} h", "run.duration": "12 h"}
    plan = Plan(simmodels.load(CONFIGS / f"{name}.yaml", settings))
    meter = Meter(plan, range(1))
    for block in run(plan, range(1)):
        meter.fold(block)
    tallies = meter.tallies()
    totals = first_steps(plan, 100_000)[-1].totals
    defined = {name: value for name, value in totals.items() if value is not None}
    assert defined == {name: tallies[name][0] for name in defined}


def test_symbols_are_read_as_the_textbooks_spell_them():
    result = simmodels.simulate(BY_HAND)
    expected = {"Stu": 20, "Nin": 3, "N_out": 3, "Q1": 2, "q_4": 4, "a.Stw": 6, "B.Stв": 6}
    assert {symbol: result[symbol].mean for symbol in expected} == expected
    with pytest.raises(simmodels.ModelError, match=r"a\.wait_total and b\.wait_total"):
        result["Stw"]
