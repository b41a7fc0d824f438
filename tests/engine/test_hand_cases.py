"""Small lines whose every figure can be worked out on paper."""

from itertools import accumulate

import pytest
from lines import assert_means, exponential, line, logged, means, phase, sequence, visits

import simmodels

SATURATED = {"saturated": True}


def test_the_grocery_checkout_of_banks_et_al():
    gaps = [0, 8, 6, 1, 8, 3, 8, 7, 2, 3, 1, 1, 5, 6, 3, 8, 1, 2, 4, 5]
    service = sequence(4, 1, 4, 3, 2, 4, 5, 4, 5, 3, 3, 5, 4, 1, 5, 4, 3, 3, 2, 3)
    expected = {"duration": 86, "a.wait_total": 56, "time_in_system_total": 124}
    expected |= {"a.starved_time": 18, "a.no_wait": 7, "a.service_total": 68, "served": 20}
    listed = {"times": list(accumulate(gaps))}
    spaced = {"interval": sequence(*gaps[1:]), "first": 0, "count": 20}
    for arrivals in (listed, spaced):
        assert_means(line(arrivals, phase(service)), expected)


def test_an_arrival_exactly_at_the_end_counts():
    model = line({"interval": 1}, phase(1), duration=24)
    assert_means(model, {"arrived": 24, "served": 23, "in_system_end": 1, "a.busy_end": 1})


def test_a_finish_makes_room_for_an_arrival_at_the_same_instant():
    assert_means(line({"interval": 5}, phase(5, queue=0), duration=100), {"lost": 0, "served": 19})


def test_a_chain_of_hand_overs_makes_room_for_an_arrival_at_the_same_instant():
    # Jobs 2 and 3 are blocked until job 1 leaves at 10, when job 4 arrives.
    phases = phase(1, queue=0), phase(1, queue=0), phase(8, queue=0)
    assert_means(line({"times": [0, 1, 2, 10]}, *phases), {"lost": 0, "served": 4})
    assert_means(line({"times": [0, 1, 2, 9.999]}, *phases), {"lost": 1, "served": 3})


@pytest.mark.parametrize(("gap", "service"), [("0.1", "0.3"), ("1/3", "1"), ("0.7", "2.1")])
def test_times_that_are_equal_as_typed_are_simultaneous(gap, service):
    model = line({"interval": gap, "count": 1000}, phase(service, 3, 0))
    assert_means(model, {"lost": 0, "served": 1000})


def test_a_finished_job_holds_its_channel_until_the_next_phase_has_room():
    model = line(SATURATED, phase(1), phase(4, queue=0), duration=9)
    assert [visit.left for visit in visits(model, "a")] == [1, 5, 9, None]
    expected = {"a.busy_time": 3, "a.blocked_time": 6, "a.starved_time": 0, "a.idle_time": 6}
    assert_means(model, expected | {"b.wait_total": 0, "b.starved_time": 1, "arrived": 4})


def test_blocked_jobs_move_on_by_finish_and_then_by_entry():
    phases = phase(sequence(3, 2, 3), 3, 0), phase(1, 2, 0), phase(2, 1, 0)
    leaving = sorted((v.left, v.job) for v in visits(line({"times": [0, 0, 0]}, *phases), "c"))
    assert leaving == [(5, 2), (7, 1), (9, 3)]


def test_jobs_that_finish_together_go_by_entry_to_that_phase_not_by_number():
    # Job 2 enters b at 1 and job 1 at 2; both finish there at 5.
    phases = phase(sequence(2, 1), 2), phase(sequence(3, 4), 2), phase(1, queue=0)
    assert [v.started for v in visits(line({"times": [0, 0]}, *phases), "c")] == [6, 5]


def test_a_job_takes_the_channel_that_was_freed_first():
    model = line({"times": [0, 0, 0, 9, 9, 9]}, phase(sequence(3, 1, 2), 4))
    assert [visit.channel for visit in visits(model, "a")] == [1, 2, 3, 4, 2, 3]


def test_jobs_that_take_no_time_pass_one_by_one_without_loss():
    model = line({"times": [2, 2, 2]}, phase(0, queue=0), phase(0, queue=0))
    assert_means(model, {"served": 3, "lost": 0, "time_in_system_max": 0, "duration": 2})


def test_a_lost_job_uses_up_its_number_and_its_value():
    _, log = logged(line({"times": [0, 0, 5]}, phase(sequence(4, 100, 1), queue=0)))
    assert [(v.job, v.finished, v.outcome) for v in log] == [
        (1, 4, "done"),
        (2, None, "lost"),
        (3, 6, "done"),
    ]


def test_an_unfinished_job_counts_as_time_but_not_as_served():
    expected = {"served": 0, "in_system_end": 1, "a.busy_share": 1, "time_in_system_mean": None}
    assert_means(line({"times": [0]}, phase(11), duration=10), expected | {"a.service_total": 0})


def test_a_line_of_constant_times_goes_at_the_pace_of_its_slowest_phase():
    phases = [phase(6.5)] + [phase(time, queue=5) for time in (5, 8, 5, 6)]
    expected = {"throughput": 1 / 8, "a.blocked_share": 0.1875, "b.blocked_share": 0.375}
    expected |= {"c.busy_share": 1, "d.starved_share": 3 / 8, "c.queue_mean": 5}
    assert_means(line(SATURATED, *phases, warmup=1000, duration=800), expected)


def test_endless_arrivals_at_one_instant_are_refused():
    with pytest.raises(simmodels.ModelError, match="count"):
        simmodels.load(line({"interval": 0}, phase(1), duration=10))
    assert_means(line({"interval": 0, "count": 3}, phase(1)), {"a.wait_total": 3})


def test_the_window_leaves_out_the_instant_when_the_warm_up_ends():
    # Job 1 works from 1 to 5, job 2 from 5 to 9, and job 3 waits from 7 to 9.
    model = line({"times": [1, 5, 7]}, phase(4), warmup=5, duration=4)
    expected = {"arrived": 1, "served": 1, "a.started": 1, "a.wait_mean": 2, "a.busy_time": 4}
    assert_means(model, expected)


def test_without_a_warm_up_the_window_includes_time_zero():
    assert_means(line({"times": [0]}, phase(0), duration=1), {"arrived": 1, "served": 1})


def test_a_wait_counts_whole_but_queue_time_only_within_the_window():
    model = line({"times": [0, 0, 0]}, phase(10), warmup=8, duration=4)
    assert_means(model, {"a.wait_total": 10, "a.queue_time": 6, "a.service_total": 10})


def test_a_queue_that_lasts_no_time_is_no_maximum_unless_the_run_ends_with_it():
    assert_means(line({"interval": 1}, phase(1), duration=9), {"a.queue_max": 0})
    passing = line({"times": [0, 0, 0]}, phase(1, 3), phase(0))
    assert_means(passing, {"b.queue_max": 0, "b.no_wait": 3})
    last = line({"times": [5, 5, 5]}, phase(1), duration=5)
    assert_means(last, {"a.queue_max": 2, "a.queue_end": 2, "a.queue_time": 0})


def test_a_queue_that_shrinks_as_the_warm_up_ends_is_no_maximum():
    model = line({"times": [0, 0, 0]}, phase(5), warmup=5, duration=2)
    assert_means(model, {"a.queue_max": 1})


def test_the_instant_of_the_last_job_is_played_out():
    model = line({"times": [0, 0, 0, 4]}, phase(4, 3), jobs=2)
    assert_means(model, {"served": 3, "arrived": 4, "duration": 4})


def test_jobs_are_counted_from_the_end_of_the_warm_up():
    assert_means(line({"interval": 2}, phase(1), warmup=5, jobs=3), {"served": 3, "duration": 6})


def test_an_arrival_exactly_at_until_comes():
    assert_means(line({"interval": 2, "first": 1, "until": 7}, phase(1)), {"arrived": 4})
    assert_means(line(SATURATED | {"until": 6}, phase(2)), {"arrived": 4, "duration": 8})


def test_unlimited_channels_are_a_pure_delay_with_no_shares():
    model = line({"times": [0, 0, 1]}, phase(4, "unlimited", 0))
    nulls = ["starved_time", "idle_time", "channel_time"]
    nulls += ["busy_share", "blocked_share", "starved_share"]
    expected = {"lost": 0, "a.wait_max": 0, "a.busy_mean": 12 / 5}
    assert_means(model, expected | {f"a.{name}": None for name in nulls})


def test_a_wait_equal_to_the_target_is_on_time():
    model = line({"times": [0, 0, 0, 0]}, phase("0.1", wait_target="0.2"))
    assert means(model)["a.on_time_share"] == 0.75


def test_every_design_meets_the_same_jobs():
    def jobs(*phases):
        log = logged(line({"rate": 1, "count": 40}, *phases, replications=2, seed=4))[1]
        return {v[:2]: v.finished - v.started for v in log if v.phase == "x" and v.channel}

    roomy = jobs(phase(1), phase(exponential(2), 3, name="x"))
    tight = jobs(phase(exponential(2), 1, 0, name="x"))
    assert 10 < len(tight) < len(roomy) == 80
    assert tight == pytest.approx({job: roomy[job] for job in tight})
