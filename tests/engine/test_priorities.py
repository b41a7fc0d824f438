"""Priorities, preemption, disciplines and patience."""

from collections import Counter

import pytest
from features import SIMPY, assert_near, column, jobs, simulate, steady
from lines import assert_means, exponential, line, logged, phase, sequence
from scipy import stats

import simmodels
from simmodels.engine.instant import Environment
from simmodels.engine.replication import Replication
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.workload.plan import Plan


def two_kinds(slow, urgent, *later, duration=40, **more):
    """Slow jobs take 10 and urgent ones 2."""
    sources = [jobs("slow", *slow, priority=1), jobs("urgent", *urgent)]
    first = phase(10, by_type={"urgent": {"service": 2}}, **more)
    return line(sources, first, *later, duration=duration)


def test_an_urgent_job_overtakes_the_queue_but_not_the_job_under_way():
    assert column(two_kinds([0, 1], [5]), "a", "left") == [10, 22, 12]


@pytest.mark.parametrize(("preempt", "left", "busy"), [("resume", 13, 0.6), ("restart", 17, 0.8)])
def test_preemption(preempt, left, busy):
    model = two_kinds([1], [5], preempt=preempt, duration=20)
    assert column(model, "a", "finished") == [left, 7]
    assert_means(model, {"a.busy_share": busy, "a.wait_total": 0, "a.queue_time": 2})


@pytest.mark.parametrize("discipline", sorted(set(DISCIPLINES) - {"same_type"}))
def test_a_preempted_job_returns_to_the_head_even_of_a_full_queue(discipline):
    model = two_kinds([0, 1], [5], preempt="resume", queue=1, discipline=discipline)
    model |= {"time_target": 9}
    assert column(model, "a", "left") == [12, 22, 7]
    assert_means(model, {"lost": 0, "a.queue_max": 2})


def test_the_least_urgent_job_is_preempted_and_never_an_equal():
    sources = [jobs("x", 0, priority=2), jobs("y", 1, priority=1), jobs("z", 2, 3, 4)]
    model = line(sources, phase(10, 2, preempt="resume"))
    assert column(model, "a", "left") == [29, 21, 12, 13, 22]


def test_a_job_that_finishes_at_that_instant_is_not_preempted():
    assert column(two_kinds([0], [10], preempt="restart"), "a", "left") == [10, 12]


def test_a_blocked_job_is_not_preempted():
    model = two_kinds([0, 0], [21], phase(15, 1, 0), preempt="resume")
    assert column(model, "a", "started") == [0, 10, 25]


def test_a_job_from_the_phase_before_preempts():
    sources = [jobs("x", 0, priority=1, at="b"), jobs("y", 1)]
    model = line(sources, phase(1), phase(5, 1, 0, preempt="resume"))
    assert column(model, "b", "left") == [10, 7]


def test_a_job_that_returns_to_its_phase_takes_its_own_channel_and_preempts_nobody():
    sources = [jobs("slow", 0, priority=1), jobs("urgent", 1)]
    again = {"service": 2, "next": lambda job: "a" if job.visit < 2 else "exit"}
    model = line(sources, phase(10, 2, preempt="restart", by_type={"urgent": again}))
    assert column(model, "a", "left") == [10, 3, 5]


@pytest.mark.parametrize(
    ("discipline", "started"),
    [("fifo", [0, 4, 7, 8]), ("lifo", [0, 7, 6, 4]), ("shortest", [0, 7, 4, 5])],
)
def test_disciplines(discipline, started):
    model = line({"times": [0, 1, 2, 3]}, phase(sequence(4, 3, 1, 2), discipline=discipline))
    assert column(model, "a", "started") == started


def test_in_random_order_a_newcomer_has_the_same_chance_as_those_passed_over():
    model = line({"population": 4}, phase(1, discipline="random"), duration=6000)
    rows = logged(model, **SIMPY)[1]
    queue, places = [row.job for row in rows[:4]], Counter()
    for row in sorted((row for row in rows if row.left), key=lambda row: row.left):
        # The channel chooses before the job that left is replaced, so among the oldest three.
        places[queue.index(row.job)] += 1
        queue.append(queue[-1] + 1)
        queue.remove(row.job)
    assert sorted(places) == [0, 1, 2]
    assert stats.chisquare(list(places.values())).pvalue > 0.001


def poisson_classes(**more):
    """Loads of 0.3 and 0.4; the mean residual work is 0.3 × 1 + 0.4 × 2 = 1.1."""
    sources = [{"type": "x", "rate": 0.3}, {"type": "y", "rate": 0.2, "priority": 1}]
    served = phase(exponential(1), by_type={"y": {"service": exponential(2)}}, **more)
    return simulate(line(sources, served, **steady(20_000)))


def test_waits_with_priorities_follow_cobhams_formula():
    result = poisson_classes()
    assert_near(result["a.x.wait_mean"], 1.1 / 0.7, 0.05)
    assert_near(result["a.y.wait_mean"], 1.1 / 0.7 / 0.3, 0.1)


def test_times_with_preemption_follow_the_formula():
    result = poisson_classes(preempt="resume")
    assert_near(result["x.time_in_system_mean"], 1 / 0.7, 0.03)
    assert_near(result["y.time_in_system_mean"], 2 / 0.7 + 1.1 / 0.7 / 0.3, 0.1)


def test_a_job_that_has_not_started_in_time_leaves():
    model = line({"times": [0, 1, 11]}, phase(10, patience=2))
    assert column(model, "a", "left") == [10, 3, 21]
    assert column(model, "a", "started") == [0, None, 11]
    assert column(model, "a", "outcome") == ["done", "abandoned", "done"]
    expected = {"abandoned": 1, "abandon_share": 1 / 3, "served": 2, "a.queue_time": 2}
    assert_means(model, expected | {"a.wait_mean": 0, "a.blocked_time": 0})


def test_a_finish_comes_before_a_loss_of_patience():
    assert_means(line({"times": [0, 1]}, phase(3, patience=2)), {"abandoned": 0})


def test_with_no_patience_only_those_who_need_not_wait_stay():
    assert_means(line({"interval": 1, "count": 6}, phase(2, patience=0)), {"abandoned": 3})


def test_a_job_that_gives_up_makes_room_for_a_blocked_one():
    model = line({"times": [0, 0, 0]}, phase(1), phase(10, 1, 1, patience=4))
    assert column(model, "a", "left") == [1, 2, 6]


def test_a_preempted_job_has_started_and_does_not_give_up():
    assert_means(two_kinds([0], [1], preempt="resume", patience=2), {"abandoned": 0, "served": 2})


def test_a_call_centre_follows_erlang_a():
    agents = phase(exponential(1), 50, patience=exponential(2))
    assert_near(simulate(line({"rate": 48}, agents, **steady(300)))["abandon_share"], 0.031, 0.2)


def test_jobs_that_started_long_before_their_patience_ended_are_forgotten():
    model = line({"rate": 1}, phase(exponential(0.7), patience=exponential(1e4)), duration=1e6)
    plan = Plan(simmodels.load(model))
    env = Environment(plan.clock, None)
    built = Replication(env, plan, 0)
    while built.boundary.arrived < 5000:
        env.step()
    assert len(vars(env)["_queue"]) + len(built.phases[0].patience.deadlines) < 300
