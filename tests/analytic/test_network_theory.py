"""Theory of networks, loops, patience and breakdowns: by hand, by second methods, by simulation."""

import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import simmodels
from simmodels.analytic.theory import solve
from simmodels.measure.metrics.catalog import catalog

UNLIMITED = "unlimited"
BREAKS = {"uptime": {"dist": "exponential", "mean": 4}, "repair": 1}


def exp(mean):
    return {"dist": "exponential", "mean": mean}


def phase(service, channels=1, **more):
    return {"service": service, "channels": channels, **more}


def model(arrivals, *phases, seed=0, **more):
    """The phases are named a, b, c and so on. A number for `arrivals` is a Poisson rate."""
    return simmodels.load(
        {
            "arrivals": arrivals if isinstance(arrivals, dict | list) else {"rate": arrivals},
            "phases": [{"name": chr(ord("a") + k), **p} for k, p in enumerate(phases)],
            "run": {"duration": 200, "warmup": 40, "replications": 24, "seed": seed},
            **more,
        }
    )


def exact(arrivals, *phases):
    return solve(model(arrivals, *phases)).metrics


def types(x=0.2, y=0.3, **of_y):
    return [{"type": "x", "rate": x}, {"type": "y", "rate": y, **of_y}]


def loop(population):
    return {"population": population}


def test_a_named_type_and_spelt_out_routes_change_nothing():
    first, second = phase(exp(3), 4, queue=10), phase(exp(2), 3, queue=0)
    plain = exact(1, first, second)
    assert plain["loss_share"] == approx(0.02099, abs=5e-6)
    by_type = {**second, "service": 99, "by_type": {"x": {"service": exp(2)}}}
    for arrivals, *phases in (
        ({"rate": 1, "type": "x", "at": "a", "priority": 3, "batch": 1}, first, by_type),
        (1, {**first, "next": "b", "pick": "first"}, {**second, "next": {"exit": "100%"}}),
        (types(0.25, 0.75), first, second),
    ):
        metrics = exact(arrivals, *phases)
        assert {name: metrics[name] for name in plain} == approx(plain)
    backwards = exact({"rate": 1, "at": "b"}, {**second, "next": "exit"}, {**first, "next": "a"})
    assert backwards["b.blocked_share"] == approx(0.09894, abs=5e-6)


def test_rework():
    # Each job makes 4/3 visits to a and 1/3 to b, so both have a load of 2/3.
    metrics = exact(1, phase(exp(0.5), next={"b": 0.25, "exit": 0.75}), phase(exp(2), next="a"))
    assert metrics["a.wait_mean"] == approx(1)
    assert metrics["b.wait_mean"] == approx(4)
    assert metrics["time_in_system_mean"] == approx(4)
    assert metrics["throughput"] == approx(1)


def test_types_merge():
    road = phase(3, UNLIMITED, by_type={"y": {"service": "7 ± 2"}})
    metrics = exact(types(at="b"), phase(exp(2.5)), road, phase(exp(1)))
    assert metrics["x.time_in_system_mean"] == approx(5 + 3 + 2)
    assert metrics["y.time_in_system_mean"] == approx(7 + 2)
    assert metrics["c.y.queue_mean"] == approx(0.3)
    assert metrics["a.y.busy_mean"] == 0
    assert "a.y.wait_mean" not in metrics


def test_types_with_their_own_times_share_one_channel():
    metrics = exact(types(), phase(1, by_type={"y": {"service": 2}}))
    wait = (0.2 * 1 + 0.3 * 4) / (2 * (1 - 0.8))
    assert metrics["y.time_in_system_mean"] == approx(wait + 2)


@pytest.mark.parametrize("route", ["exit", "a"])
def test_cost_of_repairers(route):
    # Five machines that fail and wait for one to five repairers. The figures are rounded.
    prices = {"b.queue_mean": 60, "b.busy_mean": 60, "b.channel_time": 15, "b.abandoned": 9}
    costs = [
        simmodels.theory(
            model(loop(5), phase(exp(10), 5), phase(exp(4), count, next=route), costs=prices)
        )["cost_rate"]
        for count in range(1, 6)
    ]
    assert costs == approx([175.46, 129.66, 132.42, 145.82, 160.71], abs=0.01)


@pytest.mark.parametrize("population", [1, 2, 7, 3000])
def test_balanced_loop(population):
    metrics = exact(loop(population), *[phase(exp(2), queue=population - 1)] * 3)
    assert metrics["throughput"] == approx(population / (population + 2) / 2, rel=1e-10)
    assert metrics["b.wait_mean"] == approx(2 * (population - 1) / 3)
    assert metrics["in_system_mean"] == approx(population)


def test_loop_with_no_exit_leaves_its_entry_behind():
    metrics = exact(loop(3), phase(5), phase(exp(1)), phase(exp(1), next="b"))
    assert metrics["b.busy_share"] == approx(3 / 4)
    assert metrics["throughput"] == metrics["a.busy_share"] == 0
    assert not {"a.wait_mean", "time_in_system_mean", "loss_share"} & metrics.keys()


def test_loop_matches_mean_value_analysis_in_fractions():
    population, delay, queues = 60, 9, [(20, 25), (3, 4), (1, 1)]
    laws = [[Fraction(1)] for _ in queues]
    for count in range(1, population + 1):
        steps = [
            [mean * chance / min(n, channels) for n, chance in enumerate(law, 1)]
            for (mean, channels), law in zip(queues, laws, strict=True)
        ]
        stays = [sum(n * step for n, step in enumerate(own, 1)) for own in steps]
        rate = count / (delay + sum(stays))
        laws = [[1 - rate * sum(own), *(rate * step for step in own)] for own in steps]
    phases = [phase(exp(mean), channels) for mean, channels in queues]
    metrics = exact(loop(population), *phases, phase(delay, UNLIMITED))
    assert metrics["throughput"] == approx(float(rate), rel=1e-12)
    waits = [float(stay - mean) for stay, (mean, _) in zip(stays, queues, strict=True)]
    assert [metrics[f"{name}.wait_mean"] for name in "abc"] == approx(waits, rel=1e-11)


@pytest.mark.parametrize("channels", [3, 450, 500, 4000])
def test_large_loop_matches_birth_and_death(channels):
    population = 5000
    down = np.arange(population + 1)
    rises = (population - down[:-1]) / 9 / np.minimum(down[1:], channels)
    logs = np.append(0, np.log(rises).cumsum())
    weights = np.exp(logs - logs.max())
    metrics = exact(loop(population), phase("9 ± 4", UNLIMITED), phase(exp(1), channels))
    for name, jobs in (("busy", np.minimum(down, channels)), ("queue", (down - channels).clip(0))):
        assert metrics[f"b.{name}_mean"] == approx(np.average(jobs, weights=weights), rel=1e-9)


def test_callers_hang_up():
    calls = model(48, phase(exp(1), 50, patience=exp(2)), costs={"abandoned": 1, "a.lost": 7})
    answer = simmodels.theory(calls)
    assert answer["abandon_share"] == approx(0.031, abs=5e-4)
    assert answer["cost_rate"] == approx(48 * 0.031, abs=48 * 5e-4)


@pytest.mark.parametrize(("rate", "channels"), [(0.01, 1), (3, 2), (5000, 10), (9000, 9000)])
def test_patience_equal_to_service_is_a_pure_delay(rate, channels):
    metrics = exact(rate, phase(exp(1), channels, patience=exp(1)))
    assert metrics["in_system_mean"] == approx(rate, rel=1e-9)


def test_endless_patience_is_none():
    metrics = exact(0.9, phase(exp(1), patience=exp(1e10)))
    assert metrics["a.wait_mean"] == approx(9)
    assert metrics["a.wait_p90"] == approx(10 * math.log(9))


def test_patience_matches_a_chain_that_follows_one_job():
    from scipy.linalg import expm, null_space

    rate, channels, places, leaving = 3, 2, 5, 0.4
    jobs = np.arange(1, channels + places + 1)
    falls = np.minimum(jobs, channels) + leaving * (jobs - channels).clip(0)
    moves = np.diag(falls, -1) + np.diag([rate] * len(jobs), 1)
    chances = null_space((moves - np.diag(moves.sum(axis=1))).T)[:, 0]
    chances /= chances.sum()
    free, joining, full = chances[:channels].sum(), chances[channels:-1], chances[-1]
    advance = channels + leaving * np.arange(places)
    queue = np.diag(advance[1:], -1) - np.diag(advance + leaving)
    starts = np.linalg.solve(-queue, np.eye(places)[0] * channels)
    started = free + joining @ starts
    wait = joining @ np.linalg.solve(-queue, starts) / started
    expected = {
        "loss_share": full,
        "abandon_share": 1 - full - started,
        "a.abandon_share": 1 - started / (1 - full),
        "a.no_wait_share": free / started,
        "a.wait_mean": wait,
        "a.on_time_share": started - joining @ expm(queue) @ starts,
        "time_in_system_mean": wait + 1,
    }
    only = phase(exp(1), channels, queue=places, patience=exp(1 / leaving), wait_target=1)
    metrics = exact(rate, only)
    assert {name: metrics[name] for name in expected} == approx(expected)


def test_breakdowns():
    # A job holds the channel for 2 and a Poisson number of repairs: mean 2.5, variance 0.5.
    metrics = exact(0.2, phase(2, breakdowns=BREAKS))
    assert metrics["time_in_system_mean"] == approx(0.2 * (0.5 + 2.5**2) / (2 * 0.5) + 2.5)
    assert metrics["a.down_share"] == approx(0.1)
    assert metrics["a.starved_share"] == approx(0.5)


ONE = phase(exp(1))
AGAIN = {"next": {"a": 0.5, "exit": 0.5}}
PATIENT = phase(exp(1), patience=exp(1))


@pytest.mark.parametrize(
    ("arrivals", "phases", "reason"),
    [
        ({"rate": 0.1, "batch": 2}, [ONE], "batches"),
        ({"rate": {"period": 2, "from": {0: 0.1, 1: 0.2}}}, [ONE], "rates that change"),
        (types(priority=1), [ONE], "priorities"),
        (types(), [phase(exp(1), 2, by_type={"y": {"service": exp(2)}})], "differ by type"),
        (types(), [{**ONE, "by_type": {"y": {"patience": exp(2)}}}], "only some types"),
        (types(), [{**PATIENT, "by_type": {"y": {"patience": exp(2)}}}], "patience that differs"),
        ([{"type": "x", **loop(2)}, {"type": "y", "rate": 0.1}], [ONE], "beside other types"),
        (0.1, [{**ONE, "discipline": "lifo"}], "discipline"),
        (0.1, [{**ONE, "shifts": {"period": 2, "from": {0: 1, 1: 0}}}], "shifts"),
        (0.1, [{"by_channel": [{"service": 1}, {"service": 2}]}], "unequal channels"),
        (0.1, [{**ONE, "next": {"shortest": ["b", "c"]}}, ONE, ONE], "shortest"),
        (0.1, [ONE, {**ONE, "queue": 1, "when_full": "lose"}], "when_full"),
        (0.1, [{**ONE, **AGAIN, "queue": 3}], "finite queue"),
        (0.1, [phase(1, **AGAIN)], "Jackson.*not exponential"),
        (0.5, [{**ONE, **AGAIN}], "overloaded"),
        ({"interval": 9}, [{**ONE, **AGAIN}], "intervals between arrivals"),
        ({"saturated": True}, [ONE, phase(exp(0.1), next={"b": 0.5, "exit": 0.5})], "saturated"),
        (0.1, [{**ONE, "patience": 2}], "patience that is not exponential"),
        (0.1, [phase(1, patience=exp(1))], "not exponential.*patience"),
        (0.1, [ONE, PATIENT], "patience"),
        (0.1, [PATIENT, ONE], "'a' has patience"),
        (0.1, [{**PATIENT, "queue": 2}, {**ONE, "queue": 0}], "'a' has patience"),
        (2, [{**ONE, "patience": exp(1e7)}], "limit of 2,000,000"),
        (0.1, [phase(1, 2, breakdowns=BREAKS)], "breakdowns with several channels"),
        (0.1, [phase(1, breakdowns={**BREAKS, "clock": "calendar"})], "calendar"),
        (0.1, [phase(1, breakdowns={**BREAKS, "uptime": 4})], "uptime"),
        (0.1, [{**ONE, "breakdowns": BREAKS}, ONE], "'a' has breakdowns"),
        (0.9, [phase(1, breakdowns=BREAKS)], "overloaded.*at most 0.8"),
        (loop(3), [ONE, phase(1, 2)], "'b' are not exponential"),
        (loop(3), [ONE, {**ONE, "queue": 1}], "whole population"),
        (loop(3), [ONE, PATIENT], "patience in a closed loop"),
        (loop(50_000), [ONE], "limit of 44,721"),
        (
            loop(3),
            [{**ONE, "next": {"b": 0.5, "c": 0.5}}, {**ONE, "next": "b"}, {**ONE, "next": "c"}],
            "separate loops",
        ),
    ],
)
def test_refusals(arrivals, phases, reason):
    refused = model(arrivals, *phases)
    with pytest.raises(simmodels.NoAnswer, match=reason):
        solve(refused)


@pytest.mark.parametrize("file", sorted(Path(__file__).parents[2].glob("configs/*.yaml")))
def test_examples_are_answered_or_refused(file):
    try:
        assert simmodels.theory(simmodels.load(file))["throughput"] > 0
    except simmodels.NoAnswer as refusal:
        assert str(refusal)


def random_network(chance, arrivals, pace):
    def route():
        return {chance.choice("abc"): 0.25, "exit": 0.75}

    channels = [chance.randint(1, 2) for _ in range(2)]
    a, c = (phase(exp(round(n * pace * chance.uniform(0.8, 1), 2)), n) for n in channels)
    b = phase("1 ± 0.5", UNLIMITED, next={"c": 0.8, chance.choice("ab"): 0.2})
    if isinstance(arrivals, list):
        b["by_type"] = {"y": {"service": exp(0.5), "next": route()}}
    a["next"] = {"b": 0.7, chance.choice("ac"): 0.3}
    return arrivals, a, b, {**c, "next": route(), "wait_target": 0.2}


def random_open(chance):
    return random_network(chance, types(0.6, 0.5, at=chance.choice("abc")), 0.3)


def random_closed(chance):
    return random_network(chance, loop(chance.randint(3, 6)), 1)


def random_patience(chance):
    channels, queue = chance.randint(1, 3), chance.choice([2, 3, UNLIMITED])
    patience = exp(chance.randint(1, 3))
    first = phase(exp(channels / 2), channels, queue=queue, patience=patience, wait_target=0.5)
    return types(1, 1.5), first, phase(1, UNLIMITED)


def random_breakdowns(chance):
    breakdowns = {"uptime": exp(chance.randint(1, 3)), "repair": "0.4 ± 0.3"}
    return types(0.5, 0.6), phase(0.3, by_type={"y": {"service": exp(0.4)}}, breakdowns=breakdowns)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("draw", [random_open, random_closed, random_patience, random_breakdowns])
def test_simulation_agrees(draw, seed):
    drawn = model(*draw(random.Random(seed)), seed=seed)
    answer, simulated = solve(drawn), simmodels.simulate(drawn)
    values = answer.metrics | {name: 200 * flow for name, flow in answer.flows.items()}
    assert values.keys() <= catalog(drawn).keys()
    for name, value in values.items():
        interval = simulated[name]
        # Hundreds of figures are compared, so one 95% half-width would be too strict.
        slack = 2.5 * (interval.half_width or 0) + (
            0.01 * value + 0.02 if "wait_p" in name else 1e-9
        )
        assert interval.mean == approx(value, abs=slack), name
