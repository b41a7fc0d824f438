"""Who goes first after a stop or at one instant, turns with a held unit, and mixed batches."""

import pytest
from lines import exponential, sequence
from plants import Outcome, at, plant

import simmodels


def left_by_job(found, phase="a"):
    return [row.left for row in sorted(found.rows, key=lambda row: row.job) if row.phase == phase]


def test_jobs_that_a_shift_puts_back_keep_their_order():
    shifts = {"period": 100, "from": {0: 3, 4: 0, 20: 1}, "at_end": "requeue"}
    found = Outcome(plant(at(0, 1, 2), {"service": 10, "shifts": shifts}))
    assert left_by_job(found) == [26, 33, 41]


def test_jobs_that_breakdowns_put_back_keep_their_order():
    # Job 1 is put back at 2 and job 2 at 3. The first channel is back at 12, the second at 53.
    def fails(repair):
        return {"breakdowns": {"uptime": sequence(2, 99), "repair": repair, "job": "requeue"}}

    found = Outcome(plant(at(0, 1), {"service": 5, "by_channel": [fails(10), fails(50)]}))
    assert left_by_job(found) == [15, 18]


@pytest.mark.parametrize(
    "arrivals",
    [
        [at(0, type="usual"), at(0, type="urgent")],
        at(0, 0, type=sequence("usual", "urgent")),
        {"times": [0], "batch": 2, "type": sequence("usual", "urgent")},
        {"population": 2, "count": 2, "type": sequence("usual", "urgent")},
    ],
)
def test_of_jobs_that_arrive_together_the_urgent_one_goes_first(arrivals):
    found = Outcome(plant(arrivals, {"service": 5}, types={"usual": {"priority": 1}}))
    assert found["a.urgent.wait_mean", "a.usual.wait_mean"] == (0, 5)


@pytest.mark.parametrize(("held", "lead_time"), [(1, 42), (2, 22), (4, 12)])
def test_copies_take_turns_with_what_their_job_holds(held, lead_time):
    model = plant(
        at(0),
        {"service": 1, "takes": {"fitter": held}, "split": 4},
        {"service": 10, "channels": 4, "needs": {"fitter": 1}},
        {"service": 1, "join": True},
        resources={"fitter": held},
    )
    assert Outcome(model)["time_in_system_mean", "fitter.busy_time"] == (
        lead_time,
        held * lead_time,
    )


def test_a_unit_that_one_copy_gives_goes_back_when_the_others_have_had_their_turns():
    model = plant(
        at(0, 0),
        {"service": 0, "takes": {"fitter": 1}, "next": {"all": ["b", "b", "c"]}},
        {"service": 10, "channels": 2, "needs": {"fitter": 1}, "next": "exit"},
        {"service": 1, "gives": {"fitter": 1}},
        resources={"fitter": 1},
    )
    assert Outcome(model).times("started") == [0, 20]


@pytest.mark.parametrize("order", ["xy", "yx"])
@pytest.mark.parametrize(
    "times",
    [
        {"service": 3, "by_type": {"y": {"service": 4}}},
        {"service": [{"if": "job.type = y", "then": 4}, 3]},
    ],
)
def test_a_batch_takes_the_longest_time_of_its_types(order, times):
    found = Outcome(plant(at(0, 0, type=sequence(*order)), {"batch": 2, **times}))
    assert found["a.x.service_mean", "a.y.service_mean"] == (4, 4)


@pytest.mark.parametrize(("by_type", "mean"), [({}, 1), ({"y": {"service": exponential(1)}}, 1.5)])
def test_a_batch_has_one_draw_for_each_law_and_not_for_each_job(by_type, mean):
    """The longer of two exponential times with a mean of 1 has a mean of 1.5."""
    oven = {"batch": 6, "service": exponential(1), "by_type": by_type}
    model = plant({"saturated": True, "type": sequence("x", "y")}, oven, run={"jobs": 12_000})
    assert simmodels.simulate(model)["a.service_mean"].mean == pytest.approx(mean, abs=0.1)


@pytest.mark.parametrize(("batch", "left"), [(3, [1, 2, 13, 14, 25]), (9, [1, 12, 33, 54, 75])])
def test_jobs_beyond_an_uptime_count_toward_the_next_stop(batch, left):
    """A stop of 10 is due after every fifth job."""
    oven = {
        "batch": batch,
        "service": 1,
        "breakdowns": {"uptime": 5, "clock": "jobs", "repair": 10},
    }
    found = Outcome(plant({"saturated": True, "count": 5 * batch}, oven))
    assert sorted(set(found.times("left"))) == left
