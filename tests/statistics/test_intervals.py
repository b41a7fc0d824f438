"""The estimators, against the same sums done with NumPy and scipy."""

import math

import numpy as np
import pytest
from lines import exponential, line, logged, phase
from reference_intervals import skewed_interval
from scipy import stats

import simmodels
from simmodels.estimates.summary import Summary
from simmodels.runs.replicate import Request
from simmodels.runs.runs import Runs
from simmodels.statistics.estimate import Estimate, Estimates, Interval
from simmodels.statistics.percentiles import Buckets, Percentiles
from simmodels.wording import figures as figures

SHORT = line({"rate": 1}, phase(exponential(1), queue=2), duration=15, replications=30, seed=3)


def mean_of(values):
    return Estimates.ratio(values[None], np.ones((1, len(values))))[0]


@pytest.fixture(scope="module", params=[0.95, 0.8])
def short_runs(request):
    result = simmodels.simulate(simmodels.load(SHORT, {"run.confidence": request.param}))
    return result, result.replications, request.param


@pytest.mark.parametrize("name", ["served", "a.wait_total", "a.queue_max", "in_system_end"])
def test_counts_totals_and_maxima_have_intervals_that_allow_for_skew(short_runs, name):
    result, rows, confidence = short_runs
    assert result[name] == skewed_interval(rows[name].mean(), rows[name], confidence)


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
    ratio = rows[top].sum() / rows[bottom].sum()
    linearised = (rows[top] - ratio * rows[bottom]) / rows[bottom].mean()
    assert result[name] == skewed_interval(ratio, linearised, confidence)


def test_reach_by_hand():
    # The mean and its error are 1, a is 1/6 and t is 2.7764, so the cube root is of -1.9431.
    lopsided = mean_of(np.array([0.0, 0, 0, 0, 5]))
    long_side = 3 * (1 + 1.9431 ** (1 / 3))
    assert lopsided.reach(0.025) == pytest.approx((2.7764, long_side), rel=1e-4)
    assert (lopsided * -2).reach(0.025) == pytest.approx((2 * long_side, 2 * 2.7764), rel=1e-4)
    assert lopsided.margin(0.025) == pytest.approx(2.7764, rel=1e-4)


@pytest.mark.parametrize("values", [[1.0, 2, 3, 4, 5], [1.0, 9]])
def test_with_no_skew_the_reach_is_students(values):
    margin = stats.t.isf(0.01, len(values) - 1) * stats.sem(values)
    assert mean_of(np.array(values)).reach(0.01) == pytest.approx((margin, margin))


def test_the_reach_is_0_without_variance_and_unknown_from_one_value():
    assert mean_of(np.full(4, 0.1)).reach(0.05) == Estimate.exact(3).reach(0.05) == (0, 0)
    assert np.isnan(mean_of(np.ones(1)).reach(0.05)).all()


def test_the_mean_of_a_skewed_law_is_covered_as_often_as_claimed():
    samples = np.random.default_rng(1).gamma(0.5, 2, (4000, 20))  # Student's t covers 89%
    intervals = [mean_of(sample).interval(0.95) for sample in samples]
    assert 0.93 <= np.mean([low <= 1 <= high for _, low, high in intervals]) <= 0.97


def test_short_runs_of_a_busy_queue_are_covered_as_often_as_claimed():
    # In M/M/1 at load 0.8, P(wait > t) = 0.8 exp(-t / 4).
    model = line({"rate": 1}, phase(exponential(0.8)), duration=100, warmup=300, replications=20)
    designs = simmodels.sweep(model, {"run.seed": range(400)}, engine="compiled", workers=1).designs
    for name, truth in [("a.wait_mean", 3.2), ("a.wait_p99", 4 * math.log(80))]:
        limits = [design[name][1:] for design in designs]
        covered = sum(low <= truth <= (high or math.inf) for low, high in limits)
        assert stats.binomtest(covered, 400, 0.95).pvalue > 0.01, name


def p99_of(counts, edges):
    estimates, low, high = Percentiles([Buckets(counts, edges[:-1], edges[1:])], [99]).measure(0.95)
    return Interval.of(estimates.values[0], low[0], high[0])


def test_percentiles_do_not_depend_on_which_group_a_replication_falls_in():
    """Three replications in a row hold all their waits, wherever their numbers begin."""
    model = simmodels.load(line({"times": [0, 0, 0]}, phase(5)))
    for first in (0, 1, 7, 19):
        tallies = Runs().run(Request(model, range(first, first + 3), "simpy"))
        assert Summary(model, tallies).interval("a.wait_p50").mean == 5  # of 0, 5 and 10


@pytest.mark.parametrize(("each", "is_open"), [(18, True), (19, False)])
def test_a_percentile_of_too_few_values_has_no_upper_limit(each, is_open):
    # With none seen above it, up to 3.69 may be expected there, which is 1% of 369.
    assert p99_of(np.full((20, 1), each), np.ones(2)) == (1, 1, None if is_open else 1)


def test_values_that_come_in_clusters_count_for_less():
    draws = np.random.default_rng(1).integers(1000, size=(20, 100))
    counts = np.array([np.bincount(group, minlength=1000) for group in draws])
    edges = np.arange(1001.0)
    assert p99_of(counts, edges).high >= 990
    # As many values again, but only two different ones in each group.
    counts = np.array([np.bincount(group[:2], minlength=1000) for group in draws]) * 50
    assert p99_of(counts, edges).high is None


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        (Interval(17.2, 12.4, None), "17 (12 or more)"),
        (Interval(-3, None, 0.5), "-3 (0.5 or less)"),
        (Interval(3.5), "3.5"),
    ],
)
def test_an_open_interval_shows_the_limit_that_it_has(interval, text):
    assert figures.figure(interval) == text


def test_only_what_never_happened_is_shown_as_not_seen():
    model = simmodels.load(SHORT)
    assert figures.shown(model, "a.wait_mean", Interval(0, 0, None)) == "0 (not seen)"
    assert figures.shown(model, "a.wait_p95", Interval(0, 0, None)) == "0 (0 or more)"


def test_a_difference_of_two_open_percentiles_does_not_look_exact():
    assert figures.shown(simmodels.load(SHORT), "a.wait_p99", Interval(2), "+") == "+2 (no limits)"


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
            assert low < mean <= (high or math.inf)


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
    no_room = simmodels.simulate(simmodels.load(SHORT, {"a.queue": 0, "run.replications": 3}))
    assert no_room["a.wait_p99"] == (0, 0, 0)
    assert result["duration"] == (15, 15, 15)


def test_a_line_without_chance_has_intervals_of_no_width():
    model = line({"interval": "0.3"}, phase("0.7", 2, 1), duration=10, replications=3)
    intervals = simmodels.simulate(model).metrics.values()
    assert {interval.half_width for interval in intervals} == {0}


def test_intervals_hold_their_estimate_and_stay_within_what_is_possible():
    for seed in range(10):
        model = simmodels.load(SHORT, {"run.replications": 2, "run.seed": seed})
        for name, (mean, low, high) in simmodels.simulate(model).metrics.items():
            most = 1 if name.endswith("_share") else math.inf
            assert 0 <= low <= mean <= (most if high is None else high) <= most, name


def test_more_replications_leave_the_first_ones_as_they_were():
    few = simmodels.simulate(simmodels.load(SHORT, {"run.replications": 3})).replications
    assert few.equals(simmodels.simulate(SHORT).replications.head(3))
