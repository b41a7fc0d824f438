"""Steps, changeovers, mixes of types and causes of stops, against hand calculation."""

import pytest
from plants import Outcome, at, plant

SATURATED = {"saturated": True}


def in_order(*values):
    return {"dist": "sequence", "values": values}


@pytest.mark.parametrize("machines", [1, 3, 5, 7])
def test_an_operator_tends_several_machines(machines):
    steps = [
        {"name": "load", "service": 1, "needs": {"man": 1}, "priority": -1},
        {"name": "cut", "service": 8},
        {"service": 1, "needs": {"man": 1}},
    ]
    run = {"warmup": 140, "duration": 140}
    shop = plant(SATURATED, {"channels": machines, "steps": steps}, run=run, resources={"man": 1})
    found = Outcome(shop)
    rate = min(machines / 10, 1 / 2)
    assert found["throughput", "a.service_mean"] == (rate, 10)
    assert found["a.load.busy_time", "a.cut.busy_time"] == pytest.approx((140 * rate, 1120 * rate))


@pytest.mark.parametrize(("discipline", "end", "setups"), [("fifo", 19, 3), ("same_type", 9, 1)])
def test_a_change_of_type_brings_a_setup(discipline, end, setups):
    arrivals = at(0, 0, 0, 0, type=in_order("x", "y"))
    found = Outcome(plant(arrivals, {"service": 1, "setup": 5, "discipline": discipline}))
    assert found["duration", "a.setups", "a.setup_time"] == (end, setups, 5 * setups)


def test_a_setup_may_depend_on_both_types_and_is_part_of_the_wait():
    setup = {"service": 2, "between": {"y": {"x": 7}}}
    found = Outcome(plant(at(0, 10, 20, type=in_order("x", "y")), {"service": 1, "setup": setup}))
    assert (found.times("started"), found["a.wait_total"]) == ([0, 12, 27], 9)


def test_a_job_prefers_a_free_channel_of_its_type():
    work = {"channels": 2, "service": 1, "setup": 5, "discipline": "same_type"}
    found = Outcome(plant(at(0, 0, 5, type=in_order("x", "y", "y")), work))
    assert (found.times("channel"), found["a.setups"]) == ([1, 2, 2], 0)


def test_a_cleanup_follows_once_the_job_has_left():
    found = Outcome(plant(at(0, 0, 0), {"service": 1, "cleanup": 2}, {"service": 9, "queue": 0}))
    assert (found.times("started"), found.times("left")) == ([0, 3, 12], [1, 10, 19])
    assert found["a.setup_time"] == 6


def test_shares_divide_a_stream_among_types():
    arrivals = {"interval": 1, "type": {"x": "30%", "y": "70%"}}
    found = Outcome(plant(arrivals, {"service": 0.5}, run={"duration": 4000}))
    assert found["x.arrived"] + found["y.arrived"] == 4000
    assert found["x.arrived"] == pytest.approx(1200, abs=4 * (4000 * 0.3 * 0.7) ** 0.5)


def test_demand_speeds_up_the_arrivals():
    arrivals = {"interval": 6, "count": 2}
    assert Outcome(plant(arrivals, {"service": 1}, demand="120%")).times("entered") == [5, 10]


def test_a_stop_after_so_many_jobs():
    stops = {"uptime": 10, "clock": "jobs", "repair": 5}
    found = Outcome(plant(SATURATED, {"service": 1, "breakdowns": stops}, run={"duration": 150}))
    assert found["served", "a.failures"] == (100, 10)


@pytest.mark.parametrize(
    ("job", "left", "outcome"),
    [
        ("resume", 13, "done"),
        ("restart", 17, "done"),
        ("requeue", 10, "done"),
        ("scrap", 4, "scrapped"),
        ("finish", 10, "done"),
    ],
)
def test_what_a_failure_does_to_the_job(job, left, outcome):
    once = {"uptime": in_order(4, 99), "repair": 3, "job": job}
    work = {"service": 10, "by_channel": [{"breakdowns": once}, {}]}
    found = Outcome(plant(at(0), work, run={"duration": 20}))
    assert (found.rows[0].left, found.rows[0].outcome) == (left, outcome)
    assert found["a.down_time", "served", "lost"] == (3, outcome == "done", 0)


def test_a_shift_that_ends_can_requeue_its_job():
    shifts = {"period": 50, "from": {0: 2, 4: 1}, "at_end": "requeue"}
    found = Outcome(plant(at(0, 0), {"service": in_order(5, 10), "shifts": shifts}))
    assert (found.times("left"), found.times("channel")) == ([5, 11], [1, 1])


def test_stops_that_are_due_together_follow_one_another():
    causes = [{"uptime": 4, "repair": 1}, {"uptime": 4, "repair": 2}]
    found = Outcome(plant(at(0), {"service": 6, "breakdowns": causes}))
    assert found["duration", "a.failures", "a.down_time"] == (9, 2, 3)


def test_machines_wait_for_the_fitter_who_serves_repairs_first():
    stops = {"uptime": in_order(2, 99), "repair": 3, "needs": {"fitter": 1}}
    types = [at(0, 0, type="x"), at(0, 0, type="y", at="b")]
    machines = {"channels": 2, "service": 4, "breakdowns": stops, "next": "exit"}
    bench = {"channels": 2, "service": 3, "needs": {"fitter": 1}}
    found = Outcome(plant(types, machines, bench, resources={"fitter": 1}))
    assert (found.times("left"), found.times("started", "b")) == ([8, 11], [0, 9])
    assert found["a.down_time", "a.repair_wait_time"] == (11, 5)


def test_a_repair_waits_for_its_crew_to_come_back():
    fitter = {"shifts": {"period": 10, "from": {0: 1, 4: 0}, "at_end": "pause"}}
    stops = {"uptime": in_order(2, 99), "repair": 3, "needs": {"fitter": 1}}
    found = Outcome(plant(at(0), {"service": 4, "breakdowns": stops}, resources={"fitter": fitter}))
    assert found["duration", "a.repair_wait_time"] == (13, 6)


def test_a_saturated_mix_has_its_setups():
    arrivals = SATURATED | {"type": in_order("x", "y")}
    found = Outcome(plant(arrivals, {"service": 3, "setup": 1}, run={"duration": 19}))
    assert found["served", "a.setups"] == (5, 4)


def test_maintenance_that_falls_due_between_two_steps_waits_for_the_job():
    stops = {"uptime": 2, "repair": 1, "job": "finish"}
    work = {"steps": [{"service": 2}, {"service": 2}], "breakdowns": stops}
    assert Outcome(plant(at(0, 0), work)).times("left") == [4, 9]


def test_between_two_steps_a_failure_acts_before_the_end_of_a_shift():
    stops = {"uptime": 4, "repair": 1, "job": "scrap"}
    shifts = {"period": 10, "from": {0: 1, 4: 0}, "at_end": "requeue"}
    work = {"steps": [{"service": 4}, {"service": 5}], "breakdowns": stops, "shifts": shifts}
    found = Outcome(plant(at(0), work, run={"replications": 20}))
    assert {(row.outcome, row.left) for row in found.rows} == {("scrapped", 4)}
