"""No interval leaves its range, what cannot happen is 0, and reading a result changes nothing."""

import math
import re
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lines import exponential
from plants import plant
from random_lines import plant as random_plant

import simmodels
from simmodels.statistics.estimate import Interval
from simmodels.wording.figures import figure

NONE_SEEN = -math.log(0.025)  # the Poisson limit
FAILS = {"uptime": exponential(10**9), "repair": 10}
RUN = {"duration": 480, "replications": 20}


def test_a_failure_that_was_never_seen_is_bounded_by_its_repair():
    first = {"service": exponential(1), "channels": 3, "breakdowns": FAILS, "needs": {"crane": 1}}
    resources = {"crane": {"units": 4, "breakdowns": FAILS | {"repair": 30}}}
    model = plant(
        {"rate": 0.1}, first, {"service": 200, "channels": 99}, resources=resources, run=RUN
    )
    found = simmodels.simulate(model)
    assert found["a.failures"] == pytest.approx((0, 0, NONE_SEEN / 20))
    assert found["a.down_share"] == pytest.approx((0, 0, NONE_SEEN / 20 * 10 / (3 * 480)))
    assert found["crane.down_share"] == pytest.approx((0, 0, NONE_SEEN / 20 * 30 / (4 * 480)))


def test_a_closed_hour_has_no_arrivals_losses_or_output_for_certain():
    hours = {"period": 4, "from": {0: 0, 2: 1}}
    desk = {"service": exponential(0.5), "queue": 1, "shifts": hours | {"at_end": "pause"}}
    model = plant({"rate": hours}, desk, run={"duration": 40, "replications": 5})
    closed, _, opened, _ = simmodels.simulate(model, every=1).by_period
    for name in ("arrived", "lost", "served"):
        assert closed.metrics[name] == (0, 0, 0)
        assert opened.metrics[name].high > 0


def test_nothing_happens_before_the_first_job_can_come():
    rate = {"period": 24, "from": {0: 0, 8: 1}}
    model = plant({"rate": rate}, {"service": 1}, run={"duration": 24, "replications": 5})
    night = simmodels.simulate(model, every=8).by_period[0].metrics
    assert night["served"] == night["a.busy_share"] == night["a.queue_mean"] == (0, 0, 0)


@pytest.mark.parametrize("uptime", [500, "500-900"])
def test_an_uptime_that_outlasts_the_run_leaves_no_chance_of_a_failure(uptime):
    first = {"service": exponential(1), "breakdowns": FAILS | {"uptime": uptime}}
    found = simmodels.simulate(plant({"rate": 0.1}, first, run=RUN))
    assert found["a.failures"] == found["a.down_share"] == (0, 0, 0)


def test_a_type_that_never_comes_to_a_phase_has_0_there_for_certain():
    arrivals = {"rate": 1, "type": {"x": 0.5, "y": 0.5}}
    types = {"x": {"route": ["a"]}, "y": {"route": ["b"]}}
    model = plant(arrivals, {"service": 1}, {"service": 1, "queue": 0}, types=types, run=RUN)
    found = simmodels.simulate(simmodels.load(model, {"run.duration": 20}))
    assert found["a.y.entered"] == found["x.lost"] == found["x.loss_share"] == (0, 0, 0)


@given(st.lists(st.floats(0, 100) | st.floats(98, 100), min_size=3, max_size=3))
def test_a_printed_share_stays_within_0_and_100(values):
    low, mean, high = sorted(round(value, 4) for value in values)
    text = figure(Interval(mean, low, high), most=100)
    numbers = [float(number) for number in re.findall(r"-?[\d.]+(?:e-\d+)?", text)]
    limits = (numbers[0] - numbers[1], numbers[0] + numbers[1]) if "±" in text else numbers
    assert all(-1e-9 <= limit <= 100 + 1e-9 for limit in limits), text


def random_results(seeds):
    for seed in seeds:
        settings = {"run.replications": 3, "costs": {"lost": 5, "served": 1}}
        with suppress(simmodels.ModelError, simmodels.Deadlock):
            yield simmodels.simulate(simmodels.load(random_plant(Random(seed)), settings))


@pytest.fixture
def no_long_tests_of_overload(monkeypatch):
    monkeypatch.setattr("simmodels.runs.effort._SIDE_WORK_IN_SIMPY", 2000)
    monkeypatch.setattr("simmodels.runs.effort._MOST_SIDE_WORK_IN_SIMPY", 5000)
    monkeypatch.setattr("simmodels.engine.run.MOST_FUTILE_EVENTS", 2000)


@pytest.mark.usefixtures("no_long_tests_of_overload")
def test_no_interval_of_a_random_plant_leaves_its_range():
    results = list(random_results(range(25)))
    assert len(results) > 15
    for result in results:
        for name, interval in (*result.metrics.items(), *result.costs.items()):
            known = [
                value for value in (interval.low, interval.mean, interval.high) if value is not None
            ]
            most = 1 if name.endswith("_share") else math.inf
            assert [0, *known, most] == sorted([0, *known, most]), name


@pytest.mark.usefixtures("no_long_tests_of_overload")
def test_reading_a_result_changes_nothing(tmp_path):
    def saved(result):
        simmodels.save(result, tmp_path / "result.json")
        return (tmp_path / "result.json").read_text(), dict(result.metrics), result.bottleneck

    for result, untouched in zip(random_results(range(6)), random_results(range(6)), strict=True):
        assert result.summary.shape[0] >= result.replications.shape[1] - 1
        assert result.shortage is None or result.shortage.gain.mean > 0
        assert dict(result).keys() >= result.metrics.keys()
        assert saved(result) == saved(result) == saved(untouched)
