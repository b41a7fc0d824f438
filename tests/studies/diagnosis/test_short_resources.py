"""A crew can be the bottleneck, and the report tells of a resource that jobs wait to take."""

from fractions import Fraction

import pytest
from plants import at, delay, plant
from printed import about_the_bottleneck

import simmodels
from simmodels.studies.diagnosis.reliefs import with_faster_repairs

SATURATED = {"saturated": True}
RUN = {"duration": 2000, "warmup": 50}


def test_a_fitter_who_is_never_free_is_the_bottleneck():
    # Each job is followed by a repair of 3, so the fitter alone sets the pace of two machines.
    stops = {"uptime": 1, "clock": "jobs", "repair": 3, "needs": {"fitter": 1}}
    machines = {"channels": 2, "service": 1, "breakdowns": stops}
    model = plant(SATURATED, machines, run=RUN, resources={"fitter": 1})
    found = simmodels.simulate(model).bottleneck
    assert found.names == ("fitter",)
    assert found.gain.mean == pytest.approx(0.05, abs=0.003)


def test_only_the_repairs_of_that_crew_get_faster():
    def stops(crew):
        return {"uptime": 10, "clock": "calendar", "repair": 4, "needs": {crew: 1}}

    phases = (
        {"service": 1, "breakdowns": stops("fitter")},
        {"by_channel": [{"service": 1, "breakdowns": stops("fitter")}]},
        {"service": 1, "breakdowns": stops("wireman")},
    )
    crane = {"units": 1, "breakdowns": stops("fitter")}
    resources = {"fitter": 3, "wireman": 1, "crane": crane}
    model = simmodels.load(plant(at(0), *phases, run={"duration": 18}, resources=resources))
    names = [*(f"{name}.down_time" for name in "abc"), "fitter.busy_time"]

    def times(variant):
        result = simmodels.simulate(variant)
        return [result[name].mean for name in names]

    assert times(model) == [4, 4, 4, 3 * 4]
    assert times(with_faster_repairs(model, "fitter", Fraction(2))) == [2, 2, 4, 3 * 2]


@pytest.mark.parametrize(("lot", "units"), [(1, "one more unit"), (2, "2 more units")])
def test_the_report_names_what_jobs_wait_to_take(lot, units):
    # Two jobs at a time have pallets, and a third raises the throughput by half.
    phases = {"service": 1, "takes": {"pallet": lot}}, delay(7)
    model = plant(SATURATED, *phases, run=RUN, resources={"pallet": 2 * lot})
    result = simmodels.simulate(model)
    assert result.shortage.gain.mean == pytest.approx(0.5, abs=0.01)
    text = about_the_bottleneck(result)
    assert text.startswith(f"The bottleneck is pallet: adding {units} raises output by 50")


def test_another_berth_saves_the_wait_for_it():
    # Two ships take 10 and 20 with one berth, and 10 each with two.
    ships = at(0, 0), delay(10, takes={"berth": 1})
    model = plant(*ships, run={"duration": 30}, resources={"berth": 1})
    found = simmodels.simulate(model).shortage
    assert (found.name, found.metric) == ("berth", "time_in_system_mean")
    assert found.gain.mean == pytest.approx(1 / 3)


def test_a_card_that_only_moves_the_waiting_is_no_shortage():
    phases = delay(0, takes={"card": 1}), {"service": 10}
    result = simmodels.simulate(plant(at(0, 0, 0), *phases, resources={"card": 1}))
    assert result["card.wait_mean"].mean == 10
    assert result.shortage is None


def test_a_third_card_is_the_bottleneck_and_not_the_road():
    # A card goes round in 4, so two cards give a job every 2, and three every 4/3.
    first, last = {"service": 1, "takes": {"card": 1}}, {"service": 1, "gives": {"card": 1}}
    model = plant(SATURATED, first, delay(2), last, run=RUN, stocks={"card": {"start": 2}})
    found = simmodels.simulate(model).bottleneck
    assert (found.names, found.gain.mean) == (("card",), pytest.approx(0.5, abs=0.01))


def short_of_parts(start):
    """A job could be made every 5, but a van brings only 10 parts every 60."""
    arrivals = [SATURATED | {"type": "job"}, {"type": "van", "interval": 60, "at": "b"}]
    phases = {"service": 5, "takes": {"parts": 1}, "next": "exit"}, delay(1, gives={"parts": 10})
    sections = {"stocks": {"parts": {"start": start}}, "types": {"van": {"counted": False}}}
    return plant(arrivals, *phases, run={"duration": 3000, "warmup": 60}, **sections)


@pytest.mark.parametrize(("start", "warnings"), [(0, []), (150, ["warmup"])])
def test_a_supply_is_the_bottleneck_even_while_its_stock_runs_down(start, warnings):
    result = simmodels.simulate(short_of_parts(start))
    assert [warning.kind for warning in result.warnings] == warnings
    assert result.bottleneck.names == ("parts",)
    assert result.bottleneck.gain.mean == pytest.approx(0.1, abs=0.01)  # 11 for 10


def test_a_long_delay_is_named_but_is_never_the_bottleneck():
    model = plant({"interval": 2}, {"service": 1}, delay(60), run={"duration": 400, "warmup": 100})
    text = about_the_bottleneck(simmodels.simulate(model))
    assert "The bottleneck is b" not in text
    assert text.endswith("Most of the lead time is the delay at b, which has no queue.")


def test_jobs_lost_by_mere_chance_do_not_hide_the_bottleneck():
    first = {"service": {"dist": "exponential", "mean": 0.8}, "next": {"b": 0.99, "lost": 0.01}}
    run = {"duration": 400, "warmup": 100, "replications": 10}
    found = simmodels.simulate(plant({"rate": 1}, first, {"service": 0.1}, run=run)).bottleneck
    assert (found.names, found.metric) == (("a",), "time_in_system_mean")


def test_compare_names_the_bottleneck_that_a_run_does():
    model = short_of_parts(0)
    assert simmodels.compare(model).bottleneck == simmodels.simulate(model).bottleneck
