"""Channels and units are paid for their shift, and after it only while work goes on."""

import pytest
from plants import Outcome, at, delay, plant

import simmodels
from simmodels.engine.stops.roster import Unit

DAY = {"period": 24, "from": {0: "all", 8: 0}}
FITTER = {"fitter": {"units": 1, "shifts": DAY}}
ONE_DAY = {"duration": 24}


def test_a_channel_that_is_blocked_overnight_is_off():
    # The second job finishes at 2, and waits until the next morning for b, which has paused.
    later = {"service": 10, "queue": 0, "shifts": DAY | {"at_end": "pause"}}
    found = Outcome(plant(at(0, 0), {"service": 1, "shifts": DAY}, later, run={"duration": 30}))
    assert found["a.channel_time", "a.blocked_time", "a.off_time"] == (14, 6 + 3, 16)


def test_overtime_is_paid_until_the_job_is_finished_and_not_until_it_leaves():
    first = {"service": 5, "shifts": DAY}
    found = Outcome(plant(at(0, 0), first, {"service": 15, "queue": 0}, run=ONE_DAY))
    assert found["a.channel_time", "a.busy_time", "a.blocked_time"] == (10, 10, 0)


def test_a_channel_that_a_full_stock_blocks_is_off_too():
    first = {"service": 1, "shifts": DAY, "gives": {"bin": 1}}
    found = Outcome(plant(at(0, 0), first, stocks={"bin": {"capacity": 1}}, run=ONE_DAY))
    assert found["a.channel_time", "a.blocked_time"] == (8, 6)


def test_a_unit_that_a_waiting_job_holds_overnight_is_off():
    first = {"service": 10, "takes": {"fitter": 1}, "shifts": DAY | {"at_end": "pause"}}
    found = Outcome(plant(at(0), first, resources=FITTER, run={"duration": 32}))
    assert found["fitter.unit_time", "fitter.busy_time", "fitter.hold_mean"] == (16, 10, 26)


def test_a_held_unit_is_paid_whenever_its_job_is_worked_on():
    # Worked on until 10, then waiting for b's shift, and worked on again from 20 to 23.
    night = {"service": 3, "shifts": {"period": 24, "from": {0: 0, 20: 1}}}
    model = plant(at(0), delay(10, takes={"fitter": 1}), night, resources=FITTER, run=ONE_DAY)
    assert Outcome(model)["fitter.unit_time", "fitter.busy_time"] == (13, 13)


def test_a_held_unit_is_paid_while_it_repairs_its_jobs_channel():
    fails = {"uptime": 7, "repair": 4, "needs": {"fitter": 1}}
    first = {"service": 9, "takes": {"fitter": 1}, "breakdowns": fails}
    assert Outcome(plant(at(0), first, resources=FITTER, run=ONE_DAY))["fitter.unit_time"] == 13


@pytest.mark.parametrize("stops", [{"shifts": DAY}, {"open_when": "in_system > 0"}])
def test_units_that_are_never_used_are_never_made(monkeypatch, stops):
    made = []
    make = Unit.__init__
    monkeypatch.setattr(Unit, "__init__", lambda *given: made.append(make(*given)))
    first = {"service": 1, "channels": 2, "needs": {"fitter": 1}}
    resources = {"fitter": {"units": 10**9, **stops}}
    found = simmodels.simulate(plant(at(0, 0, 0), first, resources=resources, run=ONE_DAY))
    assert (found["fitter.busy_time"].mean, len(made)) == (3, 2)
    assert found["fitter.unit_time"].mean == 10**9 * (8 if "shifts" in stops else 2)
