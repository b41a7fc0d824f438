"""Batches, rates that change through the day, and metrics period by period."""

import tracemalloc

import numpy as np
import pytest
from decisions import kinds
from features import assert_near, assert_refused, column, simulate, steady
from lines import assert_means, exponential, line, logged, phase

import simmodels

DAY = {"period": 12, "from": {0: 2, 4: 10, 8: 0}}
SIZES = {"dist": "table", "values": [1, 2, 6]}


def course(result, metric):
    return [period.metrics[metric] for period in result.by_period]


def test_a_batch_arrives_together_and_what_does_not_fit_is_lost():
    model = line({"times": [1, 9], "batch": 3}, phase(2, 1, 1))
    assert column(model, "a", "started") == [1, 3, None, 9, 11, None]
    assert_means(model, {"arrived": 6, "lost": 2})


def test_the_count_is_of_jobs_and_not_of_batches():
    model = line({"interval": 5, "first": 1, "batch": 2, "count": 5}, phase(1))
    assert column(model, "a", "entered") == [1, 1, 6, 6, 11]


def test_waits_with_batches_follow_the_formula():
    """Sizes have a mean of 3 and a mean square of 41/3; the load is 0.6."""
    model = line({"rate": 0.2, "batch": SIZES}, phase(exponential(1)), **steady(10_000))
    assert_near(simulate(model)["time_in_system_mean"], (41 / 9 + 1) / (2 * 0.4), 0.08)


def test_a_short_peak_gets_its_jobs_and_no_job_comes_outside_it():
    peak = {"period": 1000, "from": {0: 0, 500: 50_000, 500.01: 0}}
    times = np.array(column(line({"rate": peak}, phase(1), duration=4000), "a", "entered"))
    assert len(times) == pytest.approx(2000, abs=4 * 2000**0.5)
    assert (abs(times % 1000 - 500.005) <= 0.005001).all()


def test_the_last_rate_holds_until_the_first_change():
    night = {"period": 24, "from": {6: 0, 22: 20}}
    hours = np.array(column(line({"rate": night}, phase(0), duration=48), "a", "entered")) % 24
    assert not ((hours > 6) & (hours < 22)).any()
    assert (hours < 6).mean() == pytest.approx(0.75, abs=0.1)


def test_unlimited_channels_follow_the_exact_curve():
    """The mean number busy m obeys m' = rate - m / 2, which is solved hour by hour."""
    rates, busy, exact = [2] * 4 + [10] * 4 + [0] * 4, 0, []
    for rate in rates * 5:
        gap = busy - 2 * rate
        exact.append(2 * rate + 2 * gap * (1 - np.exp(-0.5)))
        busy = 2 * rate + gap * np.exp(-0.5)
    model = line({"rate": DAY}, phase(exponential(2), "unlimited"), **steady(1200, 10))
    result = simulate(model, every=1)
    assert [period.begin for period in result.by_period] == list(range(12))
    for interval, truth in zip(course(result, "a.busy_mean"), exact[-12:], strict=True):
        assert_near(interval, truth, 0.06)
    assert [each.mean for each in course(result, "arrived")] == pytest.approx(rates, rel=0.07)


def test_periods_by_hand():
    result = simulate(line({"times": [0, 1, 4, 9]}, phase(3), duration=10), every=4)
    assert [(period.begin, period.end) for period in result.by_period] == [(0, 4), (4, 8), (8, 10)]
    expected = {"arrived": [3, 0, 1], "served": [1, 1, 1], "a.queue_mean": [0.5, 0.5, 0]}
    for metric, values in expected.items():
        assert [each.mean for each in course(result, metric)] == values


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_a_backlog_that_lasts_for_many_periods_takes_little_memory(engine):
    model = line({"interval": 1, "batch": 8000, "count": 8000, "first": 0}, phase(1), duration=8000)
    simmodels.simulate(model, engine=engine, workers=1)  # loads the engine
    tracemalloc.start()
    result = simmodels.simulate(model, every=20, engine=engine, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A job is in 200 periods on average. Three records of it in each would take over 200 MB.
    assert peak < 100e6
    waiting = [7999 - 9.5 - 20 * period for period in range(400)]
    assert [each.mean for each in course(result, "a.queue_mean")] == pytest.approx(waiting)
    assert [each.mean for each in course(result, "served")] == [20] * 400


ALWAYS_ON = {"period": 24, "from": {0: 1}}


def served_by_hour(arrivals, service, **run):
    result = simulate(line(arrivals, phase(service, shifts=ALWAYS_ON), **run), every=1)
    return {period.begin: period.metrics["served"].mean for period in result.by_period}


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ({}, {0: 4, 1: 1}),
        ({"duration": 1.5}, {0: 4, 1: 1}),
        ({"warmup": 0.5}, {0: 2, 1: 1}),
        ({"warmup": 0.3, "duration": 0.5}, {0: 2}),
        ({"jobs": 3}, {0: 3}),
    ],
)
def test_a_period_measured_in_part_counts_what_happened(run, expected):
    assert served_by_hour({"times": [0] * 5}, 0.25, **run) == expected


@pytest.mark.parametrize("warmup", [0, 0.5, 7.25])
@pytest.mark.parametrize("duration", [24, 24.5, 36.75, 48, 50.1])
def test_a_steady_flow_counts_the_same_in_every_hour(warmup, duration):
    served = served_by_hour({"interval": 0.25, "first": 0}, 0.1, warmup=warmup, duration=duration)
    if (warmup, duration) == (7.25, 24.5):  # three quarters of that hour on each of two days
        assert served.pop(7) == 3
    assert set(served.values()) == {4}


@pytest.mark.parametrize("run", [{}, {"duration": 24.5}, {"duration": 47}, {"warmup": 0.1}])
def test_one_job_a_day_is_never_scaled_up(run):
    served = served_by_hour({"times": [0, 24]}, 0.25, **run)
    assert served[0] == sum(served.values()) == 1


@pytest.mark.parametrize(
    ("arrivals", "run", "days"),
    [
        ({"times": [0] * 9}, {}, 1),  # replications end in different hours
        ({"rate": 1}, {"jobs": 6, "warmup": 2.5}, 1),
        ({"rate": 1}, {"duration": 9.2, "warmup": 20.5}, 1),
        ({"rate": 1}, {"duration": 72, "warmup": 2.5}, 3),
    ],
)
def test_folded_counts_add_up_to_a_day_of_the_run(arrivals, run, days):
    model = line(arrivals, phase(exponential(0.5), shifts=ALWAYS_ON), replications=8, **run)
    result = simulate(model, every=1)
    for name in ("arrived", "served"):
        total = sum(each.mean for each in course(result, name))
        assert total * days == pytest.approx(result[name].mean)


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
@pytest.mark.parametrize("every", [3, 5])
@pytest.mark.parametrize(
    "run", [{"duration": 100, "warmup": 7}, {"jobs": 200}, {"duration": 6000, "replications": 1}]
)
def test_periods_add_up_to_the_whole_run(engine, every, run, monkeypatch):
    if every == 3:
        monkeypatch.setattr("simmodels.measure.periods._REPEATS_AT_ONCE", 20)
    phases = phase(exponential(0.3), 2, 3), phase(exponential(0.2), 1, 0)
    model = line({"rate": DAY}, *phases, **{"replications": 3, **run})
    every *= 4 if every == 5 and run.get("duration") == 6000 else 1
    tallies = simmodels.simulate(model, every=every, engine=engine, workers=1).tallies
    names = ["duration", "arrived", "served", "lost", "time_in_system_total", "in_system_time"]
    names += ["a.wait_total", "a.queue_time", "a.blocked_time", "b.busy_time", "b.starved_time"]
    for name in names:
        by_replication = tallies.periods[name].reshape(len(tallies), -1).sum(axis=1)
        assert by_replication == pytest.approx(tallies[name]), name


@pytest.mark.parametrize(
    "arrivals",
    [
        {"rate": DAY},
        {"rate": DAY, "batch": SIZES, "until": 30},
        {"interval": exponential(1), "batch": SIZES, "count": 50},
        {"times": [0, 0, 3, 7], "batch": SIZES},
    ],
)
def test_both_engines_see_the_same_arrivals(arrivals):
    phases = phase(exponential(0.3), 2, 3), phase(0.2, 1, 0)
    model = line(arrivals, *phases, duration=60, replications=3)
    (ours, our_log), (theirs, their_log) = (
        logged(model, engine=engine, every=4, workers=1) for engine in ("simpy", "compiled")
    )
    assert our_log == their_log
    assert (ours.metrics, ours.by_period) == (theirs.metrics, theirs.by_period)


@pytest.mark.parametrize(("service", "is_overloaded"), [(0.2, False), (0.3, True)])
def test_a_peak_is_no_overload_if_the_day_makes_up_for_it(service, is_overloaded):
    result = simulate(line({"rate": DAY}, phase(exponential(service)), **steady(240, 2)))
    assert ("overload" in kinds(result)) == is_overloaded


@pytest.mark.parametrize(
    ("arrivals", "words"),
    [
        ({"rate": 1, "batch": 1.5}, "whole number"),
        ({"rate": 1, "batch": 0}, "whole number"),
        ({"rate": 1, "batch": exponential(2)}, "whole number"),
        ({"rate": DAY, "first": 1}, "no meaning"),
    ],
)
def test_refusals(arrivals, words):
    assert_refused(line(arrivals, phase(1), duration=5), words)


@pytest.mark.parametrize("every", [0, "soon", 1e-6])
def test_a_period_that_cannot_be_used_is_refused(every):
    with pytest.raises(simmodels.ModelError, match="--every"):
        simulate(line({"rate": 1}, phase(1), duration=50), every=every)
