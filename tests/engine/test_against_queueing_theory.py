"""Simulated intervals against exact steady-state values."""

import pytest
from lines import exponential, line, phase

import simmodels
from simmodels.analytic.theory import solve

# Dozens of intervals are checked, so each is wide enough that all should cover.
RUN = {"replications": 16, "seed": 1, "confidence": "99.9%"}
USUAL = ["throughput", "time_in_system_mean", "in_system_mean"]
USUAL += ["a.wait_mean", "a.queue_mean", "a.busy_share"]


def assert_covered(model, exact, within=0.2):
    """`within` bounds the half-width, so that a wide interval cannot pass for agreement."""
    result = simmodels.simulate(model)
    for name, value in exact.items():
        assert result[name].low <= value <= result[name].high, (name, value, result[name])
        assert result[name].half_width < within * value, (name, result[name])


def theory(model, *names):
    metrics = solve(simmodels.load(model)).metrics
    return {name: metrics[name] for name in names}


@pytest.mark.parametrize("load", [0.2, 0.5, 0.7])
def test_one_exponential_channel(load):
    model = line({"rate": load}, phase(exponential(1)), warmup=200, duration=3000 / load, **RUN)
    exact = theory(model, *USUAL, "a.no_wait_share")
    assert exact["a.wait_mean"] == pytest.approx(load / (1 - load))
    assert_covered(model, exact)


def test_one_exponential_channel_under_heavy_load():
    model = line({"rate": 0.9}, phase(exponential(1)), warmup=1000, duration=60_000, **RUN)
    assert_covered(model, {"a.wait_mean": 9, "a.queue_mean": 8.1, "a.no_wait_share": 0.1})


@pytest.mark.parametrize(("channels", "places", "mean"), [(1, 3, 1), (3, 4, 2.7), (2, 2, 4)])
def test_several_channels_with_limited_waiting_room(channels, places, mean):
    first = phase(exponential(mean), channels, places)
    model = line({"rate": 1}, first, warmup=100, duration=2000, **RUN)
    assert_covered(model, theory(model, *USUAL, "loss_share", "a.no_wait_share"))


@pytest.mark.parametrize(
    ("service", "variance"),
    [
        (1, 0),
        ("1 ± 0.6", 0.12),
        ({"dist": "lognormal", "mean": 1, "sd": 0.8}, 0.64),
        ({"dist": "hyperexponential", "mean": 1, "cv": 1.5}, 2.25),
    ],
)
def test_one_channel_with_any_service_follows_pollaczek_khinchine(service, variance):
    model = line({"rate": 0.5}, phase(service), warmup=100, duration=6000, **RUN)
    exact = theory(model, *USUAL)
    assert exact["a.wait_mean"] == pytest.approx((1 + variance) / 2)
    assert_covered(model, exact)


def test_loss_with_no_queue_depends_only_on_the_mean_service():
    model = line({"rate": 1}, phase("2 ± 2", 3, 0), warmup=50, duration=2000, **RUN)
    assert_covered(model, {"loss_share": 4 / 19}, within=0.1)  # Erlang B: (8/6) / (1+2+2+8/6)


def test_two_phases_with_blocking():
    phases = phase(exponential(3), 4, 10), phase(exponential(2), 3, 0)
    model = line({"rate": 1}, *phases, warmup=200, duration=8000, **RUN)
    assert_covered(
        model, {"loss_share": 0.02099, "a.wait_mean": 2.3625, "a.blocked_share": 0.09894}
    )


@pytest.mark.parametrize(("phases", "throughput"), [(2, 2 / 3), (3, 22 / 39)])
def test_saturated_lines_with_no_queues(phases, throughput):
    each = phase(exponential(1), queue=0)
    model = line({"saturated": True}, *[each] * phases, warmup=50, duration=2000, **RUN)
    assert_covered(model, {"throughput": throughput}, within=0.025)
