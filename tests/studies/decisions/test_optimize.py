"""The search for the best design."""

import json

import pytest
from decisions import (
    AUXILIARY,
    FAST,
    SHARED_ROOM,
    calls,
    clockwork,
    kinds,
    poisson,
    sections,
    shared_room,
)
from lines import CONFIGS, exponential, line, phase

import simmodels
from simmodels.cli.main import main

CHANNELS = {"a.channels": range(1, 6)}


def optimize(model, vary, **options):
    return simmodels.optimize(model, vary, **options, **FAST)


@pytest.mark.parametrize("seed", range(3))
def test_three_auxiliary_channels_are_cheapest(seed):
    result = optimize(sections(seed=seed), AUXILIARY)
    assert (result.best, result.ties, result.warnings) == ({"auxiliary.channels": 3}, [], [])
    cost = result.winner["cost_rate"]
    assert cost.mean == pytest.approx(100.939 / 60, abs=2 * cost.half_width)
    assert result.sentence.startswith("Go from 2 to 3 auxiliary channels: it saves")
    assert "less than with the next best, 4" in result.sentence
    assert "95%" in result.promise


def test_two_channels_are_cheapest_for_the_call_centre():
    assert optimize(calls(), {"a.channels": "1..4"}).best == {"a.channels": 2}


def test_six_places_are_best_shared_equally():
    rule = "a.queue + b.queue = 6"
    options = {"require": rule, "maximize": "throughput", "tolerance": "0.2%"}
    result = optimize(shared_room(), SHARED_ROOM, **options)
    assert (result.best, result.warnings) == ({"a.queue": 3, "b.queue": 3}, [])


def test_effort_goes_to_the_designs_in_doubt():
    result = optimize(sections(duration="24 h"), AUXILIARY)
    assert result.designs[0].replication_count * 4 <= result.winner.replication_count


def test_the_winners_figures_come_from_fresh_replications():
    winner = optimize(sections(), AUXILIARY).winner
    searched = simmodels.simulate(winner.model, **FAST).replications["cost"]
    assert not set(searched) & set(winner.replications["cost"])


def test_a_requirement_overrules_the_cheapest_design():
    # Two channels make callers wait 0.525 minutes, three 0.067.
    result = optimize(calls(), CHANNELS, require="a.wait_mean <= 20 s")
    assert result.best == {"a.channels": 3}
    assert [design.status for design in result.designs[:2]] == ["misses", "misses"]


def test_a_requirement_on_a_percentile():
    # M/M/c at 5/6 erlangs: 24.5% wait with two channels, and 5.8% with three.
    result = optimize(calls(), CHANNELS, minimize="a.channels", require="a.wait_p90 <= 10 s")
    assert (result.best, kinds(result)) == ({"a.channels": 3}, [])


@pytest.mark.parametrize(("bound", "channels"), [("25%", 3), ("10%", 4), ("9%", 5)])
def test_a_setting_as_the_objective(bound, channels):
    # Erlang's formula at 2 erlangs loses 66.7%, 40%, 21.1%, 9.52% and 3.67%.
    model = poisson(phase(exponential(2), 1, 0), duration=1000, warmup=20)
    result = optimize(model, CHANNELS, minimize="a.channels", require=f"loss_share <= {bound}")
    assert (result.best, result.ties, kinds(result)) == ({"a.channels": channels}, [], [])


def test_the_slowest_machine_that_will_do():
    # M/M/1 waits s² / (1 - s): 0.5 at 0.5, and 0.9 at 0.6.
    model = poisson(phase(exponential(0.5)), duration=2000, warmup=100)
    options = {"maximize": "a.service.mean", "require": "a.wait_mean <= 0.7"}
    result = optimize(model, {"a.service.mean": "0.3..1.2:0.1"}, **options)
    assert (result.best, "edge" in kinds(result)) == ({"a.service.mean": 0.5}, False)


def test_an_objective_of_zero_places_is_decided():
    model = poisson(phase(exponential(1), 1, 0), duration=200, warmup=20)  # loses 50%
    result = optimize(model, {"a.queue": "0..3"}, minimize="a.queue", require="loss_share <= 52%")
    assert (result.best, kinds(result)) == ({"a.queue": 0}, [])


def test_a_model_without_chance_needs_one_replication():
    model = clockwork(lost=10, **{"a.channels": "1/min"})
    result = optimize(model, CHANNELS)
    costs = [design["cost_rate"].mean for design in result.designs]
    assert costs == pytest.approx([1 + 20 / 3, 2 + 10 / 3, 3, 4, 5])
    assert (result.best, result.ties, kinds(result)) == ({"a.channels": 3}, [], [])
    assert result.designs[0].replication_count == 1


@pytest.mark.parametrize(
    ("text", "channels"),
    [("lost <= 20", 2), ("lost < 20", 3), ("lost <= 19.9", 3), ("lost <= 0", 3)],
)
def test_without_chance_a_requirement_has_no_margin(text, channels):
    result = optimize(clockwork(), CHANNELS, minimize="a.channels", require=text)
    assert result.best == {"a.channels": channels}


def test_equal_designs_are_ties():
    result = optimize(clockwork(), CHANNELS, maximize="served")
    found = sorted(design["a.channels"] for design in [result.best, *result.ties])
    assert found == [3, 4, 5]


def test_mirror_images_tie():
    # A saturated line has the throughput of its reverse.
    phases = [phase(exponential(1), 1, 0)] * 3
    model = line({"saturated": True}, *phases, duration=500, warmup=50, replications=20)
    vary = {"b.queue": [0, 1], "c.queue": [0, 1]}
    result = optimize(model, vary, maximize="throughput", require="b.queue + c.queue <= 1")
    found = sorted(tuple(design.values()) for design in [result.best, *result.ties])
    assert found == [(0, 1), (1, 0)]


def test_a_design_that_misses_a_requirement_is_no_tie():
    # Erlang's formula at 2 erlangs: two channels lose 40%, which is well past the bound.
    model = poisson(phase(exponential(2), 1, 0), duration=10, warmup=10)
    for seed in range(10):
        each = simmodels.load(model, {"run.seed": seed})
        options = {"maximize": "arrived", "require": "loss_share <= 33%"}
        result = optimize(each, {"a.channels": [2, 3, 4]}, **options)
        assert {"a.channels": 2} not in [result.best, *result.ties]


def test_the_effort_limit_leaves_it_undecided():
    options = {"maximize": "throughput", "tolerance": "0.01%", "max_jobs": 10_000}
    rule = "a.queue + b.queue = 6"
    result = optimize(shared_room(duration=20), SHARED_ROOM, require=rule, **options)
    assert "undecided" in kinds(result) and result.best and not result.promise


def test_designs_that_never_lose_a_job_do_not_search_for_ever():
    model = poisson(phase(exponential(0.1), 1, 30), duration=50)
    result = optimize(model, {"a.channels": [2, 3]}, minimize="lost")
    assert "rare" in kinds(result) and result.jobs_simulated < 100_000


def test_overloaded_designs_are_ruled_out():
    # Cheap, because the growing queue has no price.
    model = poisson(phase(exponential(2.5)), duration=200, warmup=200)
    result = optimize(model | {"costs": {"a.channel_time": 1}}, CHANNELS)
    assert result.best == {"a.channels": 3}
    assert [design.status for design in result.designs[:2]] == ["overloaded"] * 2


def test_overload_by_blocking_alone_is_ruled_out():
    phases = phase(exponential(0.7)), phase(exponential(0.9), 1, 0)
    model = poisson(*phases, duration=500, warmup=500)
    result = optimize(model, {"b.channels": "1..3"}, minimize="b.channels")
    assert (result.best, result.designs[0].status) == ({"b.channels": 2}, "overloaded")


def test_every_design_overloaded():
    model = poisson(phase(exponential(9)), duration=100, warmup=100)
    result = optimize(model, CHANNELS, minimize="a.channels")
    assert result.best is None and "overloaded" in result.sentence


def test_no_feasible_design_is_status_1_with_the_nearest_miss(capsys):
    words = ["optimize", str(CONFIGS / "two_phase.yaml"), "--vary", "auxiliary.channels=1..3"]
    words += ["--require", "loss_share <= 0.1%", "--set", "run.duration=50 h"]
    assert main([*words, "--format", "json"]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["best"], answer["nearest_miss"]) == (None, {"auxiliary.channels": 3})
    assert main(words) == 1
    assert "The nearest is 3 auxiliary channels" in " ".join(capsys.readouterr().out.split())


def test_no_design_meets_the_requirements_on_settings():
    result = optimize(calls(), CHANNELS, require="a.channels > 5")
    assert (result.best, result.jobs_simulated) == (None, 0)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "add costs"),
        ({"minimize": "lost", "maximize": "served"}, "not both"),
        ({"minimize": "losts"}, "did you mean 'lost'"),
        ({"minimize": "lost", "tolerance": 0}, "more than 0"),
    ],
)
def test_a_bad_question_is_refused(options, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        optimize(clockwork(), CHANNELS, **options)


def test_designs_whose_equipment_alone_costs_too_much_are_never_simulated():
    service = {"dist": "exponential", "mean": 2.5}
    model = {
        "time_unit": "min",
        "arrivals": {"rate": "20/h"},
        "phases": [{"name": "desk", "service": service}],
        "run": {"duration": "100 h", "warmup": "10 h"},
        "costs": {"desk.channels": "20/h", "desk.queue_mean": "120/h"},
    }
    result = simmodels.optimize(model, {"desk.channels": range(1, 61)})
    assert result.best == {"desk.channels": 2}  # 61.01 an hour by Erlang C, less than 4 desks cost
    assert {(d.status, d.replication_count) for d in result.designs[10:]} == {("dearer", 0)}


def test_with_no_design_left_the_frames_are_empty():
    result = optimize(sections(), AUXILIARY, require="auxiliary.channels >= 9")
    assert result.replications.empty and result.summary["mean"].empty


@pytest.mark.parametrize("option", [{"max_jobs": "many"}, {"max_jobs": 0}, {"require": 5}])
def test_bad_options_are_model_errors(option):
    with pytest.raises(simmodels.ModelError):
        optimize(sections(), AUXILIARY, **option)
