"""Prices on metrics and settings."""

import pytest
from decisions import CALLS_COST_PER_HOUR, SECTIONS_COST_PER_HOUR, calls, sections
from lines import exponential, line, phase

import simmodels


def by_hand(costs, time_unit="min"):
    """Of three jobs at 0, one is lost; the others are in a for 0-10 and 10-20.

    b has them for 10-40 and 40-70, so the second blocks a for 20. The window is two hours.
    """
    model = line({"times": [0, 0, 0]}, phase(10, 1, 1), phase(30, 1, 0), duration=120)
    return model | {"costs": costs} | ({"time_unit": time_unit} if time_unit else {})


@pytest.mark.parametrize(
    ("name", "price", "cost"),
    [
        ("lost", 50, 50),
        ("lost", "$50", 50),
        ("served", -7, -14),
        ("a.blocked_time", "60/h", 20),
        ("a.blocked_time", "60 per hour", 20),
        ("a.blocked_time", "2/min", 40),
        ("a.wait_total", "1/s", 600),
        ("b.busy_time", "-3/h", -3),
        ("b.channel_time", "20/h", 40),
        ("a.idle_time", "6/h", 10),
        ("a.starved_time", "6/h", 8),
        ("a.queue_mean", "120/h", 20),
        ("in_system_mean", "60/h", 110),
        ("a.channels", "20/h", 40),
        ("a.channels", "240/d", 20),
        ("b.queue", "30/h", 0),
    ],
)
def test_each_pricing_rule(name, price, cost):
    result = simmodels.simulate(by_hand({name: price}))
    assert result["cost"].mean == pytest.approx(cost)
    assert result["cost_rate"].mean == pytest.approx(cost / 120)
    assert result["cost_per_job"].mean == pytest.approx(cost / 2)


def test_items_add_up():
    result = simmodels.simulate(by_hand({"lost": 50, "served": -100, "b.channels": "20/h"}))
    items = {name: cost.mean for name, cost in result.costs.items()}
    assert items == pytest.approx({"lost": 50, "served": -200, "b.channels": 40})
    assert result["cost"].mean == pytest.approx(-110)


def test_without_a_time_unit_plain_prices_are_rates():
    result = simmodels.simulate(by_hand({"a.blocked_time": 3, "a.queue_mean": 2}, time_unit=None))
    assert result["cost"].mean == pytest.approx(3 * 20 + 2 * 10)


def test_the_warm_up_is_not_charged():
    model = by_hand({"lost": 50, "a.blocked_time": "60/h", "a.channels": "6/h"})
    result = simmodels.simulate(simmodels.load(model, {"run.warmup": 30}))
    assert result["cost"].mean == pytest.approx(10 + 12)


def test_no_cost_per_job_when_nobody_is_served():
    result = simmodels.simulate(simmodels.load(by_hand({"lost": 50}), {"run.duration": 5}))
    assert (result["cost"].mean, result["cost_per_job"].mean) == (50, None)


@pytest.mark.parametrize(
    ("name", "price", "advice"),
    [
        ("a.blocked_time", 60, "60/h"),
        ("a.queue_mean", 60, "60/h"),
        ("lost", "50/h", "plain price"),
        ("cost", 1, "cannot have a price"),
        ("a.bloked_time", "1/h", "a.blocked_time"),
    ],
)
def test_a_price_without_meaning_is_refused(name, price, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        simmodels.load(by_hand({name: price}))


@pytest.mark.parametrize("name", ["a.channels", "a.queue", "a.channel_time"])
def test_what_is_unlimited_has_no_price(name):
    model = line({"interval": 1}, phase(1, "unlimited"), duration=5) | {"costs": {name: 1}}
    with pytest.raises(simmodels.ModelError, match="unlimited"):
        simmodels.load(model)


def test_the_interval_counts_the_correlation_between_items():
    model = line({"interval": exponential(1)}, phase(1, 1, 0), duration=50, replications=10)
    result = simmodels.simulate(model | {"costs": {"arrived": 1, "lost": -1}})
    assert result["cost"] == pytest.approx(result["a.entered"])


@pytest.mark.parametrize(
    ("model", "path", "costs"),
    [
        (sections(), "auxiliary.channels", SECTIONS_COST_PER_HOUR),
        (calls(), "a.channels", CALLS_COST_PER_HOUR),
    ],
)
def test_exact_costs(model, path, costs):
    for channels, cost in enumerate(costs, 1):
        exact = simmodels.theory(simmodels.load(model, {path: channels}))
        assert 60 * exact["cost_rate"] == pytest.approx(cost, abs=0.005)
