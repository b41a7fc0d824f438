"""The size of a run with held units, stocks, steps and groups, against hand calculation."""

import pytest
from plants import delay, plant

import simmodels
from simmodels.model.flow import stability
from simmodels.model.flow.size import expected_size
from simmodels.model.routing.visits import passages
from simmodels.studies.diagnosis.variants import without_breakdowns

SATURATED = {"saturated": True}
IN_TURN = {"dist": "sequence", "values": ["x", "y"]}


def timed(arrivals, *phases, **sections):
    return simmodels.load(plant(arrivals, *phases, run={"duration": 1200}, **sections))


STOPS = [{"uptime": 4, "repair": 1}, {"uptime": 4, "clock": "jobs", "repair": 3}]
PACES = {
    "a batch": (1200 * 5 / 2, [{"service": 2, "batch": 5}], {}),
    "a cleanup": (1200 / 3, [{"service": 2, "cleanup": 1}], {}),
    "stops after jobs": (1200 / 2, [{"service": 1, "breakdowns": STOPS[1] | {"repair": 4}}], {}),
    "two causes": (1200 / 1.5, [{"service": 1, "breakdowns": [STOPS[0], STOPS[0]]}], {}),
    "cards": (
        1200 * 3 / 6,
        [delay(0, takes={"card": 1}), delay(6, gives={"card": 1}), delay(50)],
        {"resources": {"card": 3}},
    ),
    "a machine under cards": (
        1200 / 4,
        [delay(0, takes={"card": 1}), {"service": 4}],
        {"resources": {"card": 3}},
    ),
}


@pytest.mark.parametrize("name", PACES)
def test_the_jobs_of_a_saturated_line(name):
    jobs, phases, sections = PACES[name]
    assert expected_size(timed(SATURATED, *phases, **sections)).jobs == pytest.approx(jobs)


def test_a_stock_paces_those_who_take_from_it():
    streams = [{"type": "part", "interval": 1}, {"type": "kit", "at": "b"} | SATURATED]
    phases = delay(1, gives={"parts": 1}, next="exit"), delay(1, takes={"parts": 4})
    model = timed(streams, *phases, stocks={"parts": {"start": 40}})
    assert expected_size(model).jobs_by_stream == pytest.approx((1200, 310), abs=1)


@pytest.mark.parametrize(("gives", "served"), [({}, 5), ({"gives": {"s": 1}}, 5 * 1200 / 10)])
def test_a_stock_that_runs_out_or_goes_round_is_not_endless(gives, served):
    model = timed(SATURATED, delay(10, takes={"s": 1}, **gives), stocks={"s": {"start": 5}})
    assert simmodels.simulate(model)["served"].mean == served


def test_a_mix_is_counted_once():
    model = timed({"type": IN_TURN} | SATURATED, {"service": 1, "by_type": {"y": {"service": 3}}})
    assert expected_size(model).jobs == pytest.approx(1200 / 2)


def test_splits_multiply_visits_and_joins_and_combining_divide_them():
    model = timed(
        {"interval": 1},
        delay(1, next={"all": ["b", "d"]}),
        delay(1, split=3),
        delay(1, next="e"),
        delay(1, next="f"),
        delay(1, join=True),
        delay(1, join=True, split={"into": 8, "separate": True}),
        delay(1, batch={"size": 4, "combine": True}),
        delay(1),
    )
    (passage,) = passages(model)
    assert passage.visits == pytest.approx([1, 1, 3, 1, 1, 1, 8, 2])
    assert passage.served == pytest.approx(2)


def test_blocked_jobs_can_pile_up_behind_a_limited_queue_for_units():
    phases = delay(1, queue=2, needs={"r": 1}), {"service": 3, "queue": 0}
    assert stability.doubtful_phases(timed({"rate": 1}, *phases, resources={"r": 5})) == [0]


def test_single_causes_of_stops_can_be_taken_out():
    phase = {"service": 1, "breakdowns": STOPS, "by_channel": [{}, {"breakdowns": STOPS[0]}]}
    crane = {"breakdowns": STOPS[0]}
    model = timed(SATURATED, phase | {"needs": {"crane": 1}}, resources={"crane": crane})
    own = model.phases[0]
    unwanted = [own.breakdowns[0], *own.breakdowns_for(1), *model.resources["crane"].breakdowns]
    sound = without_breakdowns(model, unwanted)
    assert [cause.clock for cause in sound.phases[0].breakdowns_for(0)] == ["jobs"]
    assert not sound.phases[0].breakdowns_for(1)
    assert not sound.resources["crane"].breakdowns
