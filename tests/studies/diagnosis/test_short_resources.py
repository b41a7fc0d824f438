"""A crew can be the bottleneck, and the report tells of a resource that jobs wait to take."""

from fractions import Fraction

import pytest
from plants import at, delay, plant

import simmodels
from simmodels.output.design.outcome import describe_bottleneck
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
    text = describe_bottleneck(result)
    assert text.startswith("The bottleneck is b:")
    assert f"Jobs wait to take pallet: adding {units} raises output by" in text


def test_another_berth_saves_the_wait_for_it():
    # Two ships take 10 and 20 with one berth, and 10 each with two.
    model = plant(at(0, 0), delay(10, takes={"berth": 1}), resources={"berth": 1})
    found = simmodels.simulate(model).shortage
    assert (found.name, found.metric) == ("berth", "time_in_system_mean")
    assert found.gain.mean == pytest.approx(1 / 3)


def test_a_card_that_only_moves_the_waiting_is_no_shortage():
    phases = delay(0, takes={"card": 1}), {"service": 10}
    result = simmodels.simulate(plant(at(0, 0, 0), *phases, resources={"card": 1}))
    assert result["card.wait_mean"].mean == 10
    assert result.shortage is None
