"""Loads, against the table that one would make by hand."""

import json

import pytest
from lines import exponential
from plants import at, delay, plant
from printed import as_json, printed

import simmodels

STEADY = {"duration": 1200, "warmup": 120}


def loads_of(model):
    return {each.name: each.load for each in simmodels.simulate(model).loads}


def test_work_counts_even_where_a_phase_before_holds_it_back():
    # A job comes each minute. Only every other one gets through a, but all of them ask for b.
    model = plant({"interval": 1}, {"service": 2, "queue": 1}, {"service": 1.5}, run=STEADY)
    assert loads_of(model) == pytest.approx({"a": 2, "b": 1.5}, rel=0.01)


def test_cleanups_repairs_and_shifts_count():
    # Each job brings 2 of work and 1 of cleanup, and every tenth a repair of 10.
    stops = {"uptime": 10, "clock": "jobs", "repair": 10, "needs": {"fitter": 1}}
    half_the_day = {"period": 120, "from": {0: "all", 60: 0}}
    machine = {"service": 2, "cleanup": 1, "breakdowns": stops, "shifts": half_the_day}
    run = {"duration": 12_000, "warmup": 120}
    model = plant({"interval": 10}, machine, run=run, resources={"fitter": 2})
    assert loads_of(model) == pytest.approx({"a": 4 / 5, "fitter": 1 / 20}, rel=0.01)


def test_scrap_spares_what_follows_and_rework_adds_to_it():
    first = {"service": 0.5, "next": {"b": "80%", "scrap": "20%"}}
    second = {"service": 0.5, "next": {"b": "20%", "exit": "80%"}}
    model = plant({"interval": 1}, first, second, run=STEADY | {"replications": 5})
    assert loads_of(model) == pytest.approx({"a": 0.5, "b": 0.5}, rel=0.03)


def test_a_stock_has_what_is_wanted_over_what_is_supplied():
    arrivals = [{"type": "job", "interval": 1}, {"type": "van", "interval": 12, "at": "b"}]
    uses = {"service": 0.5, "queue": 2, "takes": {"parts": 1}, "next": "exit"}
    model = plant(arrivals, uses, delay(0, gives={"parts": 10}), run=STEADY, stocks={"parts": {}})
    (first, *_) = json.loads(as_json(simmodels.simulate(model)))["loads"]
    assert first.pop("name") == "parts"
    assert first == pytest.approx({"needed": 1200, "available": 1000, "load": 1.2}, rel=0.01)


def test_a_saturated_line_has_the_work_that_it_did():
    model = plant({"saturated": True}, {"service": 1}, {"service": 4, "queue": 0}, run=STEADY)
    assert loads_of(model) == pytest.approx({"b": 1, "a": 0.25}, rel=0.01)


def test_an_overload_warning_names_every_place_the_highest_first():
    # 20 an hour bring the clerk 4.5 min each, and the two doctors 7.5.
    desk = {"needs": {"clerk": 1}}
    doctors = {"channels": 2, "service": exponential(7.5)}
    phases = delay(exponential(3), **desk), doctors, delay(exponential(1.5), **desk)
    run = {"duration": 480, "replications": 10}
    result = simmodels.simulate(plant({"rate": 1 / 3}, *phases, run=run, resources={"clerk": 1}))
    (message,) = (each.message for each in result.warnings if each.kind == "overload")
    assert message.startswith("clerk is given")
    assert "and b 125%" in message
    assert result.loads[0].load == pytest.approx(1.5, rel=0.1)


def test_an_overload_by_blocking_says_that_no_load_is_over():
    # Two exponential phases with no room between them pass two thirds of what each could.
    phases = {"service": exponential(1)}, {"service": exponential(1), "queue": 0}
    result = simmodels.simulate(plant({"rate": 0.85}, *phases, run={"duration": 200}))
    (message,) = (each.message for each in result.warnings if each.kind == "overload")
    assert message.startswith("No phase, resource or stock is clearly over 100%")


def test_a_list_of_orders_under_capacity_is_no_overload():
    orders = at(*range(0, 200, 2))
    model = plant(orders, {"service": "1.3 + 0 * a.waiting"}, run={"duration": 200})
    assert simmodels.simulate(model).warnings == []


def test_a_plant_of_a_dozen_phases_prints_one_screen():
    phases = [{"name": f"p{k}", "service": 1, "needs": {"hand": 1}} for k in range(12)]
    model = plant({"interval": 20}, run={"duration": 100}, resources={"hand": 1})
    text = printed(simmodels.simulate(model | {"phases": phases, "costs": {"lost": 1}}))
    assert len(text.splitlines()) <= 50


@pytest.mark.parametrize("discipline", ["fifo", "shortest"])
def test_it_does_not_matter_which_jobs_an_overloaded_phase_serves(discipline):
    arrivals = [{"type": "x", "interval": 10}, {"type": "y", "interval": 10, "priority": -1}]
    arrivals[1]["priority"] *= discipline == "fifo"
    machine = {"service": 2, "by_type": {"y": {"service": 12}}, "discipline": discipline}
    assert loads_of(plant(arrivals, machine, run=STEADY)) == pytest.approx({"a": 1.4}, rel=0.01)


def test_a_route_that_comes_back_to_a_full_phase_asks_for_both_visits():
    types = {"g": {"route": ["a", "b", {"at": "a", "service": 1}]}}
    phases = {"service": 15, "queue": 1}, {"service": 2}
    model = plant({"type": "g", "interval": 10}, *phases, run={"duration": 40}, types=types)
    assert loads_of(model)["a"] == pytest.approx(1.6)


def test_jobs_that_give_up_for_another_phase_count_there_once():
    first = {"service": 4, "patience": 3, "when_impatient": "b", "next": "exit"}
    model = plant({"interval": 2}, first, {"service": 1}, run=STEADY)
    assert loads_of(model) == pytest.approx({"a": 2, "b": 0.25}, rel=0.01)


def test_a_stock_that_is_fed_only_once_also_has_what_it_began_with():
    arrivals = [{"type": "job", "interval": 1, "first": 0}, at(5, type="van") | {"at": "b"}]
    phases = {"service": 0.5, "takes": {"p": 1}, "next": "exit"}, delay(0, gives={"p": 10})
    model = plant(arrivals, *phases, run={"duration": 100}, stocks={"p": {"start": 190}})
    assert loads_of(model)["p"] == pytest.approx(0.5, rel=0.02)
