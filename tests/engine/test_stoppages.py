"""Breakdowns, shifts and shared resources, alone and together."""

import pytest
from decisions import kinds
from features import SIMPY, assert_near, assert_refused, column, jobs, simulate, steady
from lines import CONFIGS, assert_means, exponential, line, phase, sequence

import simmodels
from simmodels.engine.walkthrough.steps import steps
from simmodels.workload.plan import Plan

CRANE = {"crane": 1}


def shifts(period, changes, at_end="finish"):
    return {"period": period, "from": changes, "at_end": at_end}


def fails(uptime, repair, clock="busy"):
    return {"uptime": uptime, "repair": repair, "clock": clock}


def at(*times):
    return {"times": list(times)}


def with_cranes(model, count=1):
    return model | {"resources": {"crane": count}}


@pytest.mark.parametrize(("clock", "uptime"), [("busy", 4), ("calendar", 8)])
def test_a_job_resumes_after_a_repair(clock, uptime):
    model = line(at(1, 7), phase(3, breakdowns=fails(uptime, 2, clock)))
    assert column(model, "a", "left") == [4, 12]
    assert_means(model, {"a.down_time": 2, "a.busy_time": 6, "a.service_mean": 3})


@pytest.mark.parametrize(("clock", "started"), [("busy", 5), ("calendar", 7)])
def test_an_idle_channel_fails_only_by_the_calendar(clock, started):
    assert column(line(at(5), phase(1, breakdowns=fails(4, 3, clock))), "a", "started") == [started]


@pytest.mark.parametrize("clock", ["busy", "calendar"])
def test_a_job_finishes_before_a_failure_and_the_next_waits_for_the_repair(clock):
    model = line(at(0, 0), phase(4, breakdowns=fails(4, 2, clock)))
    assert column(model, "a", "started") == [0, 6]
    assert column(model, "a", "left") == [4, 10]


def test_an_instant_repair_at_a_finish_gives_a_whole_new_life():
    model = line(at(0, 0), phase(4, breakdowns=fails(sequence(4, 3, 9), sequence(0, 5))))
    assert column(model, "a", "left") == [4, 13]


def test_the_mean_wait_with_breakdowns_is_that_of_the_longer_service():
    """A job of 1 meets a Poisson number of repairs, with mean 0.5, each exponential of mean 1."""
    mean, variance = 1 + 0.5, 0.5 * 2
    machine = phase(1, breakdowns=fails(exponential(2), exponential(1)))
    result = simulate(line({"rate": 0.4}, machine, **steady(15_000)))
    assert_near(result["a.wait_mean"], 0.4 * (variance + mean**2) / (2 * (1 - 0.4 * mean)), 0.06)
    assert_near(result["a.down_share"], 0.2, 0.03)


@pytest.mark.parametrize("at_end", ["finish", "pause"])
def test_back_to_back_shifts_are_worked_by_the_same_machine(at_end):
    model = line(at(1, 2, 3), phase(20, shifts=shifts(24, {0: 1, 8: 1, 16: 1}, at_end)))
    assert column(model, "a", "finished") == [21, 41, 61]


@pytest.mark.parametrize("at_end", ["finish", "pause"])
def test_a_shift_that_ends_on_a_blocked_job(at_end):
    first = phase(1, shifts=shifts(100, {0: 1, 5: 0, 10: 1}, at_end))
    model = line(at(1, 2.5), first, phase(20, 1, 0))
    assert_means(model, {"a.busy_time": 2, "a.blocked_time": 13.5, "a.off_time": 5})


def test_a_blocked_job_leaves_a_channel_that_is_off():
    first = phase(1, shifts=shifts(20, {0: 1, 3: 0}))
    model = line(at(0, 0, 0), first, phase(5, 1, 0), duration=20)
    assert column(model, "a", "left") == [1, 6, None]
    assert_means(model, {"a.off_time": 17, "a.blocked_time": 1})


def test_time_off_is_not_channel_time():
    model = line(at(0), phase(5, shifts=shifts(20, {0: 1, 10: 0})), duration=20)
    assert_means(model, {"a.busy_share": 0.5, "a.off_time": 10, "a.off_share": 0.5})


@pytest.mark.parametrize(("at_end", "left", "off"), [("finish", 13, 7), ("pause", 23, 10)])
def test_a_job_under_way_at_the_end_of_a_shift(at_end, left, off):
    model = line(at(8), phase(5, shifts=shifts(20, {0: 1, 10: 0}, at_end)), duration=30)
    assert_means(model, {"time_in_system_mean": left - 8, "a.off_time": off, "a.busy_time": 5})


@pytest.mark.parametrize("at_end", ["finish", "pause"])
def test_a_finish_exactly_at_the_end_of_a_shift(at_end):
    model = line(at(5, 6), phase(5, shifts=shifts(20, {0: 1, 10: 0}, at_end)))
    assert column(model, "a", "started") == [5, 20]
    assert column(model, "a", "left") == [10, 25]


def test_the_highest_numbers_go_off_first():
    model = line(at(6, 6, 6), phase(1, 3, shifts=shifts(20, {0: "all", 5: 2})))
    assert column(model, "a", "channel") == [1, 2, 1]


def test_a_failure_during_overtime():
    machine = phase(6, shifts=shifts(30, {0: 1, 10: 0}), breakdowns=fails(4, 3))
    model = line(at(8), machine, duration=30)
    assert column(model, "a", "left") == [17]
    assert_means(model, {"a.busy_time": 6, "a.down_time": 0, "a.off_time": 16})


@pytest.mark.parametrize(("typed", "hour"), [("8:30", 8.5), ("2 pm", 14), ("12:15 am", 0.25)])
def test_times_of_day(typed, hour):
    model = line(at(0), phase(1, shifts=shifts("24 h", {"0:00": 0, typed: 1})))
    assert column(model | {"time_unit": "h"}, "a", "started") == [hour]


def test_a_job_resumed_at_a_shifts_start_is_not_preempted_while_a_channel_is_free():
    machines = phase(8, 2, preempt="restart", shifts=shifts(20, {0: 2, 10: 0}, "pause"))
    model = line([jobs("x", 5, priority=1), jobs("y", 15)], machines)
    assert column(model, "a", "left") == [23, 28]


def test_a_resource_is_shared_in_order_of_request():
    first = phase(4, 2, needs=CRANE, next="exit")
    model = with_cranes(line([jobs("x", 0, 2), jobs("y", 1, at="b")], first, phase(1, needs=CRANE)))
    assert column(model, "a", "started") + column(model, "b", "started") == [0, 5, 4]
    expected = {"a.resource_wait_time": 3, "a.wait_total": 3, "a.queue_time": 0}
    assert_means(model, expected | {"crane.busy_time": 9, "crane.busy_share": 1})


def test_a_large_need_is_met_all_at_once_and_is_not_overtaken():
    small, large = phase(4, 2, needs=CRANE, next="exit"), phase(1, needs={"crane": 2})
    model = with_cranes(line([jobs("x", 0, 2), jobs("y", 1, at="b")], small, large), 2)
    assert column(model, "a", "started") + column(model, "b", "started") == [0, 5, 4]


def test_a_failure_gives_back_the_resource():
    first = phase(4, needs=CRANE, next="exit", breakdowns=fails(sequence(2, 99), 1))
    model = with_cranes(line([jobs("x", 0), jobs("y", 1, at="b")], first, phase(5, needs=CRANE)))
    assert column(model, "a", "left") + column(model, "b", "left") == [9, 7]
    assert_means(model, {"a.down_time": 1, "a.resource_wait_time": 4})


def test_a_preempted_job_gives_back_the_resource_to_the_next_in_line():
    sources = [jobs("x", 0, priority=1), jobs("y", 1, at="b"), jobs("z", 2)]
    first = phase(4, needs=CRANE, next="exit", preempt="resume")
    model = with_cranes(line(sources, first, phase(3, needs=CRANE)))
    assert column(model, "a", "left") + column(model, "b", "left") == [11, 9, 5]


def test_a_job_may_lose_patience_while_it_waits_for_a_resource():
    model = with_cranes(line(at(0, 1, 4), phase(5, 2, needs=CRANE, patience=2)))
    assert column(model, "a", "left") == [5, 3, 10]
    assert_means(model, {"abandoned": 1, "a.resource_wait_time": 3})


def test_resources_and_stoppages_have_prices():
    machine = phase(4, needs=CRANE, breakdowns=fails(3, 2), shifts=shifts(10, {0: 1, 8: 0}))
    costs = {"crane.unit_time": 1, "a.down_time": 100, "a.channel_time": 1000}
    model = with_cranes(line(at(0), machine, duration=10), 2) | {"costs": costs}
    assert_means(model, {"cost": 20 + 200 + 8000})


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_the_number_of_cranes_is_a_setting_like_any_other(study):
    model = with_cranes(line({"saturated": True}, phase(1, 3, needs=CRANE), duration=10))
    model["costs"] = {"resources.crane": 5, "life": 10, "served": -1}
    result = study(model, {"resources.crane": "1..5"}, **SIMPY)
    assert result.best == {"resources.crane": 3}
    assert result.winner["cost"].mean == 15 - 30
    assert_means(simmodels.load(model, {"resources.crane": 2}), {"served": 20})


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (phase(1, needs={"crane": 2}), "needs 2, but there is only 1"),
        (phase(1, needs={"crame": 1}), "did you mean 'crane'"),
        (phase(1, breakdowns=fails(0, 1)), "never work"),
        (phase(1, "unlimited", breakdowns=fails(1, 1)), "no meaning"),
        (phase(1, shifts=shifts(10, {0: 1, 10: 0})), "less than the period"),
        (phase(1, shifts=shifts(10, {0: 2})), "more than the 1 channels"),
        (phase(1, shifts=shifts(24, {"8.30": 1})), "ambiguous"),
        (phase(1, shifts=shifts(24, {"8:00": 1, "8 am": 0})), "twice"),
        (phase(1, shifts=shifts(24, {"13 am": 1})), "13 am"),
    ],
)
def test_refusals(machine, words):
    assert_refused(with_cranes(line(at(0), machine)) | {"time_unit": "h"}, words)


@pytest.mark.parametrize(("rate", "is_overloaded"), [(0.3, False), (0.6, True)])
@pytest.mark.parametrize(
    "phases",
    [
        [phase(exponential(1), breakdowns=fails(exponential(3), 3))],
        [phase(exponential(1), breakdowns=fails(exponential(3), 3, "calendar"))],
        [phase(exponential(1), shifts=shifts(20, {0: 1, 10: 0}, "pause"))],
        [phase(exponential(1), shifts=shifts(40, {0: 1, 19: 0}))],
        [phase(exponential(1), needs=CRANE), phase(exponential(1), needs=CRANE)],
        [phase(exponential(2), "unlimited", needs=CRANE)],
        [phase(exponential(1), shifts=shifts(2, {0: 1, 1: 0}, "pause"), breakdowns=fails(9, 0.1))],
    ],
)
def test_overload_where_half_the_capacity_is_lost(phases, rate, is_overloaded):
    result = simulate(with_cranes(line({"rate": rate}, *phases, **steady(1200, 2))))
    assert ("overload" in kinds(result)) == is_overloaded


def test_repairs_that_fall_in_the_hours_off_are_no_overload():
    machine = phase(1, shifts=shifts(20, {0: 1, 10: 0}), breakdowns=fails(10, 10, "calendar"))
    assert not kinds(simulate(line({"interval": 2.5}, machine, duration=400, warmup=40)))


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_no_example_is_called_overloaded(path):
    result = simulate(simmodels.load(path, {"run.replications": 2}))
    assert not {"overload", "deadlock"} & set(kinds(result))


def test_the_step_table_shows_a_resource_passed_on_at_the_end_of_a_shift():
    first = phase(4, needs=CRANE, next="exit", shifts=shifts(20, {0: 1, 2: 0}, "pause"))
    model = with_cranes(line([jobs("x", 0), jobs("y", 1, at="b")], first, phase(3, needs=CRANE)))
    step = next(step for step in steps(Plan(simmodels.load(model))) if step.event == "shift")
    assert (step.clock, step.channels) == (2, [[("off", [1])], [("busy", [2])]])
