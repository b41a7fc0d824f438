"""Overtime, `at_end: clear` and waiting through closed hours, by hand and as invariants."""

import random

import pytest
from lines import assert_means, exponential, line, logged, means, phase, visits

from simmodels import simulate
from simmodels.output.design.outcome import describe_outcome

CLEAR = {"daily": "8:00-17:00", "at_end": "clear"}
FINISH = {"daily": "8:00-17:00"}


def day(times, *phases, **top):
    return line({"times": times}, *phases, duration=48) | {"time_unit": "h"} | top


def starts(model, name):
    return [visit.started for visit in visits(model, name)]


@pytest.mark.parametrize(("at_end", "lots", "overtime"), [("finish", 40, 50), ("pause", 30, 0)])
def test_long_lots_on_a_short_shift(at_end, lots, overtime):
    shifts = {"daily": "8:00-15:30", "at_end": at_end}
    model = line({"saturated": True}, phase(5), duration="20 d") | {"time_unit": "h"}
    result = simulate(model | {"shifts": shifts, "costs": {"a.overtime": "10/h"}})
    assert [result[name].mean for name in ("served", "a.overtime")] == [lots, overtime]
    assert result["cost"].mean == 10 * overtime
    assert ("a works 2.5 h a day after its shift" in describe_outcome(result)) == bool(overtime)
    assert f"{lots / 20:g} jobs per working day" in describe_outcome(result)


def test_the_queue_is_cleared_but_later_jobs_wait_for_the_morning():
    model = day([16, 16, 16, 17, 18], phase(2, shifts=CLEAR))
    assert starts(model, "a") == [16, 18, 20, 32, 34]
    assert_means(model, {"a.overtime": 5, "a.channel_time": 18 + 5, "a.closed_wait_mean": 29 / 5})


def test_a_channel_goes_home_when_no_earlier_job_is_left_to_start():
    # Both are free at 18, and only one job from before closing is left.
    model = day([16, 16, 16.5, 17.5], phase(2, 2, shifts=CLEAR))
    assert starts(model, "a") == [16, 16, 18, 32]
    assert_means(model, {"a.overtime": 1 + 3})


def test_a_later_phase_waits_for_the_jobs_upstream():
    model = day([16.5], phase(1), phase(2, "unlimited"), phase(1, 2), shifts=CLEAR)
    assert starts(model, "c") == [19.5]
    assert_means(model, {"a.overtime": 0.5, "c.overtime": 2 * 2.5 + 1})


def test_nobody_stays_for_a_job_that_cannot_come():
    oven = phase(30, shifts="always", next="exit")  # keeps the line at work all night
    phases = (
        phase(2, shifts=FINISH | {"at_end": "pause"}),
        phase(1, shifts=CLEAR, next="exit"),
        oven,
    )
    arrivals = [{"type": "part", "times": [16]}, {"type": "other", "times": [0], "at": "c"}]
    model = day([], *phases) | {"arrivals": arrivals}
    assert starts(model, "b") == [33]
    assert_means(model, {"b.overtime": 0})


def test_nobody_stays_when_the_line_stands_still():
    model = day([16, 16], phase(1.5, shifts=CLEAR), phase(1, queue=0, shifts=FINISH))
    assert starts(model, "a") == [16, 32]  # the first is blocked from 17:30
    assert_means(model, {"a.overtime": 0.5})


def test_they_stay_for_a_batch_that_will_start_by_the_clock():
    model = day([16.5], phase(1, shifts=CLEAR, batch={"size": 3, "wait": 2}))
    assert starts(model, "a") == [18.5]


def test_a_break_is_no_closing_time():
    model = day([11.5, 11.5], phase(1, shifts=CLEAR | {"breaks": ["12:00-13:00"]}))
    assert starts(model, "a") == [11.5, 13]
    assert_means(model, {"a.overtime": 0.5})


def test_the_resources_that_the_work_needs_stay_too():
    resources = {"nurse": {"units": 2, "shifts": FINISH}, "porter": {"shifts": FINISH}}
    model = day([16, 16], phase(2, shifts=CLEAR, needs={"nurse": 1}), resources=resources)
    assert starts(model, "a") == [16, 18]
    assert_means(model, {"nurse.overtime": 2 * 1 + 2, "porter.overtime": 0})


def test_a_resource_can_clear_by_itself():
    resources = {"nurse": {"shifts": CLEAR}}
    model = day([16, 16, 21], phase(2, "unlimited", needs={"nurse": 1}), resources=resources)
    assert starts(model, "a") == [16, 18, 32]
    assert_means(model, {"nurse.overtime": 3})


def test_the_next_shift_ends_the_overtime():
    model = day([16] * 4, phase(6, shifts=CLEAR))
    assert starts(model, "a") == [16, 22, 28, 34]
    assert_means(model, {"a.overtime": 15})


def test_a_run_can_end_in_overtime():
    model = day([16] * 4, phase(6, shifts=CLEAR))
    model["run"]["duration"] = 20
    assert_means(model, {"a.overtime": 3})


def test_the_night_is_named_as_the_cause_of_waiting():
    model = day([8, 16, 16], phase(1, shifts=FINISH))
    # The third waits an hour in the day, and fifteen in the night.
    told = "94% of all waiting is through closed hours: at a, 5 of a mean wait of 5.3 h."
    assert told in describe_outcome(simulate(model))
    model["phases"][0]["shifts"] = CLEAR
    assert "closed hours" not in describe_outcome(simulate(model))


def random_clinic(seed):
    dice = random.Random(seed)
    phases = [
        phase(exponential(dice.uniform(0.1, 0.5)), dice.randint(1, 3), dice.choice([0, 2, 99]))
        for _ in range(dice.randint(1, 4))
    ]
    phases[0]["queue"] = "unlimited"
    dice.choice(phases)["needs"] = {"nurse": 1}
    # Channels wear apart, so a job must get the same one whoever has been free the longest.
    dice.choice(phases).update(breakdowns={"uptime": exponential(5), "repair": 0.2}, pick="first")
    rate = {"daily": {"8:00": 1.5, "17:00": 0}}
    model = line({"rate": rate}, *phases, duration="6 d", seed=seed)
    return model | {"time_unit": "h", "shifts": CLEAR, "resources": {"nurse": 2}}


@pytest.mark.parametrize("seed", range(25))
def test_a_line_that_clears_works_as_one_that_never_closes(seed):
    model = random_clinic(seed)
    result, rows = logged(model)
    assert [row.left for row in rows] == [
        row.left for row in logged(model | {"shifts": "always"})[1]
    ]
    for each in model["phases"]:
        paid = result[f"{each['name']}.channel_time"].mean
        overtime = result[f"{each['name']}.overtime"].mean
        assert paid == pytest.approx(each["channels"] * 6 * 9 + overtime)


@pytest.mark.parametrize("seed", range(10))
def test_paid_time_is_the_shift_and_the_overtime(seed):
    model = random_clinic(seed) | {"shifts": FINISH | {"breaks": ["12:00-13:00"]}}
    found = means(model)
    assert found["nurse.unit_time"] == pytest.approx(2 * 6 * 8 + found["nurse.overtime"])
    assert found["a.channel_time"] == pytest.approx(
        model["phases"][0]["channels"] * 6 * 8 + found["a.overtime"]
    )
