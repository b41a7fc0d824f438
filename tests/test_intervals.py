"""The estimators, against the same sums done with NumPy and scipy."""

import math

import numpy as np
import pytest
from lines import exponential, line, logged, phase
from scipy import stats

import simmodels

SHORT = line({"rate": 1}, phase(exponential(1), queue=2), duration=15, replications=30, seed=3)


@pytest.fixture(scope="module", params=[0.95, 0.8])
def short_runs(request):
    result = simmodels.simulate(simmodels.load(SHORT, {"run.confidence": request.param}))
    return result, result.replications, request.param


@pytest.mark.parametrize("name", ["served", "a.wait_total", "a.queue_max", "in_system_end"])
def test_counts_totals_and_maxima_have_student_intervals(short_runs, name):
    result, rows, confidence = short_runs
    expected = stats.ttest_1samp(rows[name], 0).confidence_interval(confidence)
    assert result[name] == pytest.approx((rows[name].mean(), *expected))


@pytest.mark.parametrize(
    ("name", "top", "bottom"),
    [
        ("loss_share", "lost", "arrived"),
        ("throughput", "served", "duration"),
        ("time_in_system_mean", "time_in_system_total", "served"),
        ("a.wait_mean", "a.wait_total", "a.started"),
        ("a.no_wait_share", "a.no_wait", "a.started"),
        ("a.busy_share", "a.busy_time", "a.channel_time"),
    ],
)
def test_averages_are_ratios_of_sums_with_delta_method_intervals(short_runs, name, top, bottom):
    result, rows, confidence = short_runs
    y, x = rows[top].mean(), rows[bottom].mean()
    gradient = np.array([1 / x, -y / x**2])
    error = math.sqrt(gradient @ np.cov(rows[top], rows[bottom]) @ gradient / len(rows))
    expected = stats.t.interval(confidence, len(rows) - 1, y / x, error)
    assert result[name] == pytest.approx((y / x, *expected))


@pytest.mark.parametrize("scale", [1e-4, 1, 3e4])
def test_percentiles_are_within_one_percent_of_all_jobs_pooled(scale):
    arrivals = {"interval": exponential(scale), "count": 60}
    result, log = logged(line(arrivals, phase(exponential(0.8 * scale)), replications=25))
    for name, times in [
        ("a.wait", [visit.started - visit.entered for visit in log]),
        ("time_in_system", [visit.left - visit.entered for visit in log]),
    ]:
        for percent in (50, 80, 90, 95, 99):
            mean, low, high = result[f"{name}_p{percent}"]
            assert mean == pytest.approx(sorted(times)[percent * 15 - 1], rel=0.01)
            assert low < mean <= high


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    model = line({"times": list(range(20))}, phase(exponential(1), 20), replications=8)
    designs = simmodels.sweep(model, {"run.seed": range(100)}).designs
    for name, truth in [("time_in_system_mean", 1), ("time_in_system_p80", math.log(5))]:
        covered = sum(design[name].low <= truth <= design[name].high for design in designs)
        assert stats.binomtest(covered, 100, 0.95).pvalue > 0.002, name


def test_one_replication_has_no_intervals():
    result = simmodels.simulate(simmodels.load(SHORT, {"run.replications": 1}))
    assert result["served"].mean > 0
    assert {(figure.low, figure.high) for figure in result.metrics.values()} == {(None, None)}


def test_averages_over_no_jobs_are_null():
    result = simmodels.simulate(line({"interval": "9 ± 1"}, phase(1), duration=5, replications=4))
    undefined = ["loss_share", "time_in_system_mean", "time_in_system_p95", "a.wait_mean"]
    for name in [*undefined, "a.wait_max", "a.no_wait_share", "a.service_mean"]:
        assert result[name] == (None, None, None), name
    assert result["a.wait_total"].mean == 0


def test_replications_with_no_jobs_do_not_drag_an_average_down():
    result = simmodels.simulate(line({"rate": 0.2}, phase(1, 9), duration=5, replications=30))
    assert 0 in set(result.replications["served"])
    assert result["time_in_system_mean"].mean == result["time_in_system_max"].mean == 1


NEVER_FULL = line({"rate": 1}, phase(exponential(1), 12, 1), duration=20, replications=10)


@pytest.mark.parametrize(
    "name", ["lost", "loss_share", "a.wait_mean", "a.queue_mean", "a.queue_max", "a.no_wait_share"]
)
def test_an_event_that_was_never_seen_is_not_reported_as_impossible(name):
    figure = simmodels.simulate(NEVER_FULL)[name]
    assert figure.mean == (1 if name.endswith("no_wait_share") else 0)
    assert figure.half_width != 0


@pytest.mark.parametrize(
    ("places", "name", "mean"), [(0, "loss_share", 1), ("unlimited", "a.no_wait_share", 0)]
)
def test_what_befell_every_job_by_chance_is_not_reported_as_certain(places, name, mean):
    slow = phase(exponential(5000 if places == 0 else 1), queue=places)
    result = simmodels.simulate(line({"rate": 2}, slow, warmup=20, duration=3, replications=5))
    assert result[name].mean == mean
    assert result[name].half_width != 0


def test_with_no_loss_seen_the_bound_is_the_poisson_limit():
    result = simmodels.simulate(NEVER_FULL)
    arrived = result.replications["arrived"].sum()
    assert result["loss_share"] == pytest.approx((0, 0, -math.log(0.025) / arrived))


def test_what_cannot_happen_is_certain():
    result = simmodels.simulate(simmodels.load(SHORT, {"a.queue": "unlimited"}))
    assert result["lost"] == result["a.blocked_share"] == (0, 0, 0)
    assert result["duration"] == (15, 15, 15)


def test_a_line_without_chance_has_intervals_of_no_width():
    model = line({"interval": "0.3"}, phase("0.7", 2, 1), duration=10, replications=3)
    figures = simmodels.simulate(model).metrics.values()
    assert {figure.half_width for figure in figures} == {0}


def test_intervals_hold_their_estimate_and_stay_within_what_is_possible():
    for seed in range(10):
        model = simmodels.load(SHORT, {"run.replications": 2, "run.seed": seed})
        for name, (mean, low, high) in simmodels.simulate(model).metrics.items():
            most = 1 if name.endswith("_share") else math.inf
            assert 0 <= low <= mean <= (most if high is None else high) <= most, name


def test_more_replications_leave_the_first_ones_as_they_were():
    few = simmodels.simulate(simmodels.load(SHORT, {"run.replications": 3})).replications
    assert few.equals(simmodels.simulate(SHORT).replications.head(3))
