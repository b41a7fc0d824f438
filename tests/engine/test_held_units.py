"""Resources and stocks that jobs take, need and give, against hand calculation."""

import pytest
from lines import exponential
from plants import Outcome, at, delay, plant

import simmodels
from simmodels.engine import run as engine
from simmodels.measure.meter import Meter
from simmodels.measure.tallies import Tallies
from simmodels.workload.plan import Plan

SATURATED = {"saturated": True}


def test_a_ship_keeps_its_berth_while_the_tug_comes_and_goes():
    port = plant(
        at(0, 0),
        delay(1, takes={"berth": 1}, needs={"tug": 1}),
        delay(5),
        delay(1, needs={"tug": 1}, gives={"berth": 1}),
        resources={"berth": 1, "tug": 1},
    )
    found = Outcome(port)
    assert found["duration", "a.wait_total", "a.queue_max", "berth.busy_share"] == (14, 7, 1, 1)
    assert found["tug.busy_share"] == pytest.approx(2 / 7)
    assert found["berth.hold_mean", "berth.wait_mean", "berth.queue_mean"] == (7, 3.5, 0.5)


@pytest.mark.parametrize(("order", "start"), [("fifo", 10), ("first_fit", 2)])
def test_a_request_that_does_not_fit_holds_back_later_ones(order, start):
    def listed(*values):
        return {"dist": "sequence", "values": values}

    work = delay(listed(10, 10, 3), needs={"crane": listed(2, 2, 1)})
    found = Outcome(plant(at(0, 1, 2), work, resources={"crane": {"units": 3, "order": order}}))
    assert found.times("started") == [0, 10, start]


def test_a_request_holds_back_only_what_it_is_short_of():
    types = [at(0, type="x", at="a"), at(1, type="y", at="b"), at(2, type="z", at="c")]
    needs = [{"crane": 1}, {"crane": 1, "man": 1}, {"man": 1}]
    phases = [{"service": 10, "needs": each, "next": "exit"} for each in needs]
    found = Outcome(plant(types, *phases, resources={"crane": 1, "man": 1}))
    assert [row.started for row in found.rows] == [0, 12, 2]


def test_an_urgent_job_gets_a_resource_first():
    types = [at(0, 1, type="plain", priority=1), at(2, type="urgent")]
    work = {"channels": 3, "service": 10, "needs": {"crane": 1}}
    assert Outcome(plant(types, work, resources={"crane": 1})).times("started") == [0, 20, 10]


@pytest.mark.parametrize("places", [0, 3])
def test_unlimited_channels_with_two_units_are_two_channels(places):
    work = {"service": exponential(1.5), "queue": places}
    run = {"duration": 300}
    two = Outcome(plant({"rate": 1}, work | {"channels": 2}, run=run))
    work |= {"channels": "unlimited", "needs": {"unit": 1}}
    unlimited = Outcome(plant({"rate": 1}, work, run=run, resources={"unit": 2}))
    assert two["lost"] > 0
    assert [r._replace(channel=0) for r in two.rows] == [
        r._replace(channel=0) for r in unlimited.rows
    ]


@pytest.mark.parametrize("cards", [1, 3, 4, 6])
def test_cards_limit_the_work_in_progress(cards):
    station = {"service": 2}
    first = station | {"takes": {"card": 1}}
    last = station | {"gives": {"card": 1}}
    run = {"warmup": 80, "duration": 80}
    line = plant(SATURATED, first, station, station, last, run=run, resources={"card": cards})
    found = Outcome(line)
    assert found["throughput", "time_in_system_mean"] == (min(cards / 8, 1 / 2), 8)
    assert found["a.starved_share"] == pytest.approx(max(1 - cards / 4, 0))


def test_an_assembler_takes_what_a_feeder_gives():
    types = [SATURATED | {"type": "bolt"}, SATURATED | {"type": "frame", "at": "b"}]
    feeder = {"service": 2, "gives": {"bolts": 1}, "next": "exit"}
    assembler = {"service": 1, "takes": {"bolts": 3}}
    found = Outcome(plant(types, feeder, assembler, run={"duration": 20}, stocks={"bolts": {}}))
    assert found.times("finished", "b") == [7, 13, 19]
    assert found["bolts.given", "bolts.taken", "bolts.level_end", "bolts.level_max"] == (
        10,
        9,
        1,
        2,
    )
    assert found["bolts.level_mean", "bolts.empty_share"] == (18 / 20, 8 / 20)


def test_giving_to_a_full_stock_blocks_the_channel():
    types = [at(0, 0, type="made"), at(9, type="sold", at="b")]
    maker = {"service": 1, "gives": {"shelf": 1}, "next": "exit"}
    found = Outcome(
        plant(types, maker, delay(0, takes={"shelf": 1}), stocks={"shelf": {"capacity": 1}})
    )
    assert (found.times("left"), found["a.blocked_time"]) == ([1, 9], 7)


@pytest.mark.parametrize("run", [{}, {"duration": 50}])
def test_jobs_are_stranded_when_a_stock_has_run_out(run):
    shifts = {"period": 10, "from": {0: 1, 9: 0}}
    work = {"service": 2, "takes": {"bolts": 1}, "shifts": shifts}
    found = Outcome(plant(at(0, 0, 0, 0), work, run=run, stocks={"bolts": {"start": 2}}))
    assert found["served", "in_system_end", "duration"] == (2, 2, run.get("duration", 4))
    assert found.result.tallies["a.strandings_sum"] == 2


@pytest.mark.parametrize("run", [{}, {"duration": 50}])
def test_jobs_that_hold_what_each_other_must_have_are_a_deadlock(run):
    types = [at(0, type="x"), at(0, type="y", at="c")]
    first = [delay(3, takes={"saw": 1}), delay(1, takes={"jig": 1}, next="exit")]
    second = [delay(3, takes={"jig": 1}), delay(1, takes={"saw": 1})]
    with pytest.raises(simmodels.Deadlock, match=r"time 3 .* b and d hold .* jig and saw"):
        Outcome(plant(types, *first, *second, run=run, resources={"saw": 1, "jig": 1}))


@pytest.mark.parametrize(("at_end", "left", "unit_time"), [("finish", 7, 12), ("pause", 12, 10)])
def test_a_unit_goes_off_shift(at_end, left, unit_time):
    man = {"shifts": {"period": 10, "from": {0: 1, 5: 0}, "at_end": at_end}}
    work = {"service": 7, "needs": {"man": 1}}
    found = Outcome(plant(at(0), work, run={"duration": 20}, resources={"man": man}))
    assert (found.times("left"), found["man.unit_time"]) == ([left], unit_time)


@pytest.mark.parametrize(("job", "left"), [("finish", [7, 16]), ("resume", [9, 18])])
def test_a_unit_breaks_down(job, left):
    crane = {"breakdowns": {"uptime": 5, "repair": 2, "job": job}}
    work = {"service": 7, "needs": {"crane": 1}}
    assert Outcome(plant(at(0, 0), work, resources={"crane": crane})).times("left") == left


def test_units_that_a_job_holds_serve_its_needs_and_its_repair():
    stops = {"uptime": 3, "repair": 1, "needs": {"man": 1}}
    work = {"service": 5, "takes": {"man": 1}, "needs": {"man": 1}, "breakdowns": stops}
    assert Outcome(plant(at(0), work, resources={"man": 1})).times("left") == [6]


def test_a_process_puts_into_a_stock():
    def deliver(line):
        yield line.timeout(4)
        yield line.stocks["bolts"].put(2)

    line = plant(at(0), {"service": 1, "takes": {"bolts": 2}}, stocks={"bolts": {}})
    assert Outcome(line, processes=[deliver]).times("left") == [5]


def test_replications_are_joined_whatever_happened_in_each():
    work = {"service": 1, "gives": {"bolts": 1}}
    run = {"duration": 2, "replications": 8}
    plan = Plan(simmodels.load(plant({"rate": 0.7}, work, run=run, stocks={"bolts": {}})))
    parts = []
    for number in range(8):
        meter = Meter(plan, range(number, number + 1))
        for block in engine.run(plan, range(number, number + 1)):
            meter.fold(block)
        parts.append(meter.tallies())
    joined = Tallies.join(parts)
    assert set(joined["served"]) == {0, 1}
    assert list(joined["bolts.gifts"]) == list(joined["served"])
