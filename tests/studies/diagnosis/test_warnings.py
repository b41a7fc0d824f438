"""Warnings that prevent wrong decisions, `run.precision` and `warmup: auto`."""

import re

import pytest
from decisions import FAST, calls, clockwork, covers, kinds, poisson, sections
from lines import CONFIGS, exponential, line, phase

import simmodels
from simmodels.runs import effort


def simulate(model):
    return simmodels.simulate(model, **FAST)


def blocking(interval, **run):
    """It can do 0.829 jobs per unit of time, though each phase alone could do more than 1."""
    phases = phase(exponential(0.7)), phase(exponential(0.9), 1, 0)
    return line({"interval": exponential(interval)}, *phases, **{"replications": 20, **run})


@pytest.mark.parametrize("duration", [30, 2000])
def test_overload_that_only_blocking_causes(duration):
    (warning,) = simulate(blocking(1, duration=duration)).warnings
    assert warning.kind == "overload" and "blocked" in warning.message
    capacity = re.search(r"can take about ([\d.]+\d)", warning.message)
    assert float(capacity[1]) == pytest.approx(0.829, abs=0.03)


OVERLOADED = {
    "load 1.2": poisson(phase(exponential(1.2)), duration=100),
    "load 1 with chance": poisson(phase(1), duration=100),
    "a later phase": poisson(phase(0.5), phase(exponential(2.2), 2), duration=100),
    "behind losses": poisson(phase(exponential(1), 1, 0), phase(exponential(2.4)), duration=100),
    "no chance": line({"interval": 1}, phase(1.01), duration=100),
    "a saturated source": line({"saturated": True}, phase(1), phase(1.5), duration=100),
    "blocking, by 3%": blocking(1 / 0.829 / 1.03, duration=500),
}


@pytest.mark.parametrize("name", OVERLOADED)
def test_overload(name):
    assert "overload" in kinds(simulate(OVERLOADED[name]))


HEALTHY = {
    "load 0.95": poisson(phase(exponential(0.95)), duration=2000, warmup=4000),
    "load 1 without chance": line({"interval": 1}, phase(1), duration=100, warmup=10),
    "a limited queue": poisson(phase(exponential(3), 1, 5), duration=200, warmup=100),
    "thinned by losses": poisson(phase(exponential(1), 1, 0), phase(1.5), duration=200),
    "few jobs": line({"interval": exponential(1), "count": 50}, phase(3), replications=5),
    "an empty start": poisson(phase(exponential(0.9)), duration=30),
    "a pure delay": poisson(phase(exponential(20), "unlimited"), duration=200, warmup=200),
    "blocking, at 95%": blocking(1 / 0.829 / 0.95, duration=500, warmup=4000),
    "clockwork": clockwork(),
    "two sections": sections(),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_silence_on_healthy_models(name):
    for seed in range(3):
        assert not simulate(simmodels.load(HEALTHY[name], {"run.seed": seed})).warnings


def test_silence_on_the_first_example():
    assert not simulate(CONFIGS / "two_phase.yaml").warnings


def test_a_short_warm_up():
    # M/M/1 at load 0.95 takes over a thousand service times to settle.
    assert kinds(simulate(poisson(phase(exponential(0.95)), duration=3000, warmup=10))) == [
        "warmup"
    ]
    filling = line({"interval": 1}, phase(50, "unlimited"), duration=200, warmup=10)
    assert kinds(simulate(filling)) == ["warmup"]


def test_an_automatic_warm_up_removes_the_bias_of_an_empty_start():
    model = poisson(phase(exponential(0.9)), duration=100, replications=1000, confidence="99.9%")
    assert simulate(model)["in_system_mean"].high < 9
    result = simulate(simmodels.load(model, {"run.warmup": "auto"}))
    assert covers(result["in_system_mean"], 9) and not result.warnings


def test_an_automatic_warm_up_outlasts_the_filling_of_the_line():
    result = simulate(line({"interval": 1}, phase(50, "unlimited"), duration=20, warmup="auto"))
    assert result["in_system_mean"].mean == pytest.approx(50)


def test_an_automatic_warm_up_on_an_overloaded_line():
    result = simulate(poisson(phase(exponential(1.5)), duration=100, warmup="auto"))
    assert "overload" in kinds(result)


def test_designs_share_one_automatic_warm_up():
    result = simmodels.sweep(calls(duration="10 h", warmup="auto"), {"a.channels": "1..3"}, **FAST)
    (warmup,) = {design.model.run.warmup_time for design in result.designs}
    assert warmup > 0 and result.designs[1].difference["arrived"] == (0, 0, 0)


def test_an_event_never_seen_is_not_called_impossible():
    model = poisson(phase(exponential(0.5), 1, 18), duration=100)
    result = simulate(model)
    assert kinds(result) == ["rare"] and result["lost"].mean == 0
    assert covers(result["loss_share"], simmodels.theory(model)["loss_share"])


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
@pytest.mark.parametrize(
    ("price", "require", "warns"),
    [(1, [], False), (1, ["loss_share <= 5%"], False), (1, ["lost <= 0"], True), (100, [], True)],
)
def test_a_comparison_warns_of_rare_events_only_if_they_could_change_it(
    study, price, require, warns
):
    # No loss in 20 replications allows 3.69 / 20 in each, against equipment that costs 100 or more.
    model = poisson(phase(exponential(0.1), 1, 30), duration=100)
    model["costs"] = {"a.channel_time": 1, "lost": price}
    result = study(model, {"a.channels": [1, 2]}, require=require)
    assert result.best == {"a.channels": 1} and ("rare" in kinds(result)) == warns


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
@pytest.mark.parametrize(
    ("values", "require", "expected"),
    [
        ("1..2", [], ["edge"]),
        ("4..6", [], ["edge"]),
        ("1..4", [], []),
        ("1..2", ["a.channels <= 2"], []),
    ],
)
def test_edge(study, values, require, expected):
    model = clockwork(lost=10, **{"a.channels": "1/min"})  # three channels are best
    assert kinds(study(model, {"a.channels": values}, require=require)) == expected


def test_no_edge_where_the_range_cannot_be_widened():
    model = clockwork(**{"a.channels": "1/min", "a.queue": "1/h"})
    result = simmodels.optimize(model, {"a.channels": "1..3", "a.queue": "0..2"})
    assert (result.best, kinds(result)) == ({"a.channels": 1, "a.queue": 0}, [])


@pytest.mark.parametrize(
    ("name", "asked", "reach", "truth"),
    [
        ("a.wait_mean", "2%", 0.01, 0.5),
        ("a.wait_mean", 0.01, 0.01, 0.5),
        ("a.wait_p95", "3%", 0.03 * 2.3026, 2.3026),  # ln 10
        ("a.busy_share", "0.5%", 0.0025, 0.5),
    ],
)
def test_precision(name, asked, reach, truth):
    model = poisson(phase(exponential(0.5)), duration=200, warmup=50, precision={name: asked})
    result = simulate(model)
    assert reach / 3 < result[name].half_width <= reach * 1.02 and not result.warnings
    assert result[name].mean == pytest.approx(truth, abs=2 * reach)
    plain = poisson(phase(exponential(0.5)), duration=200, warmup=50)
    again = simulate(simmodels.load(plain, {"run.replications": result.replication_count}))
    assert again[name] == pytest.approx(result[name])


def test_precision_already_reached_adds_nothing():
    result = simulate(sections(replications=25, precision={"served": "10%"}))
    assert result.replication_count == 25


def test_precision_without_chance_needs_no_more_replications():
    result = simulate(simmodels.load(clockwork(), {"run.precision": {"lost": "1%"}}))
    assert result["lost"].mean == 40 and not result.warnings


def test_precision_out_of_reach_is_undecided(monkeypatch):
    monkeypatch.setattr(effort, "most_visits", lambda model: 20_000)
    model = poisson(phase(exponential(0.5)), duration=100, precision={"a.wait_mean": "0.1%"})
    result = simulate(model)
    assert kinds(result) == ["undecided"] and result.replication_count <= 200


def test_precision_on_an_event_never_seen_gives_up_early():
    model = poisson(phase(exponential(0.1), 1, 30), duration=100, precision={"lost": "5%"})
    result = simulate(model)
    assert sorted(kinds(result)) == ["rare", "undecided"] and result.replication_count <= 10_000


def test_precision_finer_than_a_percentile_is_measured_gives_up_early():
    model = poisson(phase(exponential(0.5)), duration=200, precision={"a.wait_p95": "0.1%"})
    result = simulate(model)
    assert kinds(result) == ["undecided"] and result.replication_count <= 50_000


@pytest.mark.parametrize(("work", "kinds"), [(2, ["overload"]), (0.7, [])])
def test_unlimited_channels_are_overloaded_if_their_resource_is(work, kinds):
    door = {"name": "door", "service": 0.3, "queue": 1}
    lifts = {"name": "lifts", "channels": "unlimited", "service": work, "needs": {"crane": 1}}
    model = {"resources": {"crane": 1}, "arrivals": {"rate": 1}, "phases": [door, lifts]}
    result = simmodels.simulate(model | {"run": {"duration": 300, "replications": 6}})
    assert [warning.kind for warning in result.warnings] == kinds
