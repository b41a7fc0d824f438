"""Sweeps, their paired differences, and requirements."""

import itertools

import numpy as np
import pytest
from decisions import (
    AUXILIARY,
    CALLS_COST_PER_HOUR,
    FAST,
    SECTIONS_COST_PER_HOUR,
    SHARED_ROOM,
    calls,
    clockwork,
    covers,
    sections,
    shared_room,
)
from lines import CONFIGS, line, phase
from reference_intervals import skewed_interval
from scipy import stats

import simmodels
from simmodels.cli.main import main
from simmodels.goals.requirements import read_requirements
from simmodels.loading.designs import combinations


def test_costs_of_auxiliary_channels():
    result = simmodels.sweep(sections(confidence="99.9%"), AUXILIARY, **FAST)
    for design, cost in zip(result.designs, SECTIONS_COST_PER_HOUR, strict=True):
        assert covers(design["cost_rate"], cost / 60)
    for design, step in zip(result.designs[1:], np.diff(SECTIONS_COST_PER_HOUR), strict=True):
        assert covers(design.difference["cost_rate"], step / 60)
    assert covers(result.designs[0]["main.busy_share"], 0.397)
    assert covers(result.designs[0]["main.blocked_share"], 0.596)
    assert result.best == {"auxiliary.channels": 3}


def test_costs_of_a_call_centre():
    result = simmodels.sweep(calls(confidence="99.9%"), {"a.channels": "1..4"}, **FAST)
    for design, cost in zip(result.designs, CALLS_COST_PER_HOUR, strict=True):
        assert covers(design["cost_rate"], cost / 60)
    assert result.best == {"a.channels": 2}


def test_six_places_shared_between_two_queues():
    model = shared_room(confidence="99.9%")
    result = simmodels.sweep(model, SHARED_ROOM, require="a.queue + b.queue = 6", **FAST)
    assert [tuple(d.settings.values()) for d in result.designs] == [(k, 6 - k) for k in range(7)]
    for first, throughput in {2: 1.8606, 3: 1.8705, 4: 1.8596}.items():
        assert covers(result.designs[first]["throughput"], throughput)


def test_a_design_is_the_same_alone_as_in_a_sweep():
    model = sections(duration="30 h")
    swept = simmodels.sweep(model, AUXILIARY, **FAST).designs[3]
    assert dict(swept) == dict(simmodels.simulate(simmodels.load(model, swept.settings)))


def test_differences_are_paired():
    result = simmodels.sweep(sections(duration="30 h"), {"auxiliary.channels": [2, 3]}, **FAST)
    first, second = result.designs
    assert first.difference is None
    for name in ("served", "cost", "cost_rate", "main.blocked_time"):
        steps = (second.replications[name] - first.replications[name]).to_numpy()
        assert second.difference[name] == skewed_interval(steps.mean(), steps)
    assert second.difference["arrived"] == (0, 0, 0)

    def linearised(design):
        lost, arrived = design.replications["lost"], design.replications["arrived"]
        share = lost.sum() / arrived.sum()
        return share, (lost - share * arrived) / arrived.mean()

    (before, errors), (after, later_errors) = linearised(first), linearised(second)
    expected = skewed_interval(after - before, later_errors - errors)
    assert second.difference["loss_share"] == expected


def test_with_precision_only_shared_replications_are_paired():
    model = sections(duration="30 h", precision={"lost": "10%"})
    first, second = simmodels.sweep(model, {"auxiliary.channels": [1, 3]}, **FAST).designs
    assert first.replication_count < second.replication_count
    steps = (second.replications["lost"] - first.replications["lost"]).dropna().to_numpy()
    assert second.difference["lost"] == skewed_interval(steps.mean(), steps)


@pytest.mark.parametrize(
    ("text", "terms", "sign", "bound"),
    [
        ("main.wait_p95 <= 10 min", {"main.wait_p95": 1}, "<=", 10),
        ("main.wait_p95≤1 h 30 min", {"main.wait_p95": 1}, "<=", 90),
        ("loss_share < 2%", {"loss_share": 1}, "<", 0.02),
        ("Throughput >= 3/h", {"throughput": 1}, ">=", 0.05),
        ("cost_rate <= $120/h", {"cost_rate": 1}, "<=", 2),
        ("main.service.mean => 0.5 h", {"main.service.mean": 1}, ">=", 30),
        ("main.queue+auxiliary.queue == 6", {"main.queue": 1, "auxiliary.queue": 1}, "=", 6),
        ("2*main.queue - lost > -1", {"main.queue": 2, "lost": -1}, ">", -1),
        ("served-lost >= 5", {"served": 1, "lost": -1}, ">=", 5),
        ("-served + 1e+2 * lost <= 0", {"served": -1, "lost": 100}, "<=", 0),
    ],
)
def test_requirements_as_people_type_them(text, terms, sign, bound):
    (requirement,) = read_requirements(sections(), text)
    assert {term.name: weight for weight, term in requirement.terms} == terms
    assert (requirement.sign, requirement.bound) == (sign, pytest.approx(bound))


def test_a_hyphen_in_a_name_is_not_a_minus():
    model = simmodels.load(line({"interval": 1}, phase(1, 1, 2, name="check-in"), duration=5))
    (requirement,) = read_requirements(model, "check-in.queue-check-in.channels >= 1")
    terms = {term.name: weight for weight, term in requirement.terms}
    assert terms == {"check-in.queue": 1, "check-in.channels": -1}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("lost", "write a comparison"),
        ("lost <=", "a value on both sides"),
        ("lost + <= 3", "a value on both sides"),
        ("lost = 3", "<= or >="),
        ("loss_share <= 5", "5%"),
        ("lost <= 5 min", "remove the unit"),
        ("main.wait_men <= 5", "main.wait_mean"),
    ],
)
def test_a_bad_requirement_says_how_to_mend_it(text, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        read_requirements(sections(), text)


def test_requirements_on_metrics_mark_designs():
    model = clockwork(**{"a.channels": "1/min"})
    result = simmodels.sweep(model, {"a.channels": "1..4"}, require="loss_share <= 10%")
    assert [design.status for design in result.designs] == ["misses", "misses", "meets", "meets"]
    assert result.best == {"a.channels": 3}


@pytest.mark.parametrize("text", ["auxiliary.channels >= 5", "main.busy_share >= 99%"])
def test_no_design_left_is_status_1(text, capsys):
    words = ["--vary", "auxiliary.channels=1,2", "--set", "run.duration=10 h", "--require", text]
    assert main(["sweep", str(CONFIGS / "two_phase.yaml"), *words]) == 1
    assert "No design" in "".join(capsys.readouterr())


def kept(grid, *texts):
    model = simmodels.load(line({"interval": 1}, *[phase(1, 1, 1)] * 10, duration=5))
    grid = {path: list(values) for path, values in grid.items()}
    return [tuple(d.values()) for d in combinations(model, grid, read_requirements(model, texts))]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("a.queue + b.queue + c.queue = 6", lambda a, b, c: a + b + c == 6),
        ("a.queue + b.queue + d.queue < 4", lambda a, b, c: a + b + 1 < 4),
        ("2*a.queue - c.queue > 3", lambda a, b, c: 2 * a - c > 3),
        ("0.1*a.queue + 0.2*b.queue = 0.3", lambda a, b, c: a + 2 * b == 3),
        ("a.queue - b.queue = 0", lambda a, b, c: a == b),
        ("0.1*a.queue + 0.2*b.queue - 0.3*c.queue = 0", lambda a, b, c: a + 2 * b == 3 * c),
        ("0.1*a.queue + 0.2*b.queue - 0.3*c.queue > 0", lambda a, b, c: a + 2 * b > 3 * c),
    ],
)
def test_pruning_agrees_with_trying_every_combination(text, rule):
    expected = [each for each in itertools.product(range(6), repeat=3) if rule(*each)]
    assert kept({f"{name}.queue": range(6) for name in "abc"}, text) == expected


def test_an_unlimited_queue_does_not_hide_other_designs():
    grid = {"a.queue": [1, "unlimited"], "b.queue": [0, 2, "unlimited"]}
    assert kept(grid, "a.queue + b.queue <= 2") == [(1, 0)]
    assert kept(grid, "a.queue - b.queue >= 1") == [(1, 0), ("unlimited", 0), ("unlimited", 2)]


def test_a_grid_of_ten_billion_is_pruned_before_any_model_is_built():
    paths = [f"{name}.queue" for name in "abcdefghij"]
    model = line({"interval": 1}, *[phase(1, 1, 1)] * 10, duration=5)
    grid = dict.fromkeys(paths, range(10))
    result = simmodels.sweep(model, grid, require=" + ".join(paths) + " = 1", workers=1)
    assert len(result.designs) == 10
    assert len(kept(grid, " + ".join(paths) + " = 6")) == 5005  # 15 choose 9


def test_pruning_does_not_depend_on_the_order_of_the_settings():
    grid = {f"{name}.queue": range(100) for name in "abcd"}
    assert kept(grid, "a.queue + b.queue + c.queue + d.queue >= 395") == [
        (98, 99, 99, 99),
        (99, 98, 99, 99),
        (99, 99, 98, 99),
        (99, 99, 99, 98),
        (99, 99, 99, 99),
    ]
    grid = {f"{name}.queue": range(40) for name in "abcdefgh"}
    pairs = [f"{one}.queue - {other}.queue = 0" for one, other in zip("abcd", "efgh", strict=True)]
    chain = [f"{one}.queue - {other}.queue = 0" for one, other in ("ef", "fg", "gh")]
    assert kept(grid, *pairs, *chain) == [(size,) * 8 for size in range(40)]


def test_too_many_designs_are_refused():
    grid = {f"{name}.queue": range(100) for name in "abcd"}
    for texts in ([], ["a.queue + b.queue >= 1"]):
        with pytest.raises(simmodels.ModelError, match="1,000,000"):
            kept(grid, *texts)


def test_a_design_that_a_requirement_rules_out_need_not_be_valid():
    model = line({"interval": 2}, phase(1, needs={"crane": 2}), duration=10)
    model["resources"] = {"crane": 2}
    result = simmodels.sweep(model, {"resources.crane": "1..3"}, require="resources.crane >= 2")
    assert [design.settings["resources.crane"] for design in result.designs] == [2, 3]
    unbuilt = simmodels.sweep(model, {"resources.crane": "1..3"}).designs[0]
    assert "needs 2" in unbuilt.warnings[0].message


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_varied_distribution_is_written_as_it_is_typed(form, capsys):
    law = "{dist: erlang, mean: 3, k: 2}"
    words = ["sweep", str(CONFIGS / "mm1.yaml"), "--vary", f"server.service={law},0.5"]
    main([*words, "--set", "run.duration=10", "--set", "run.warmup=0", "--format", form])
    expected = '{"dist":"erlang","mean":3,"k":2}' if form == "json" else law
    assert expected in capsys.readouterr().out


def test_a_varied_scipy_law_is_written_so_that_it_can_be_read_back(tmp_path):
    model = line({"rate": 1}, phase(1), duration=50)
    result = simmodels.sweep(model, {"a.service": [stats.beta(2, 5, scale=3)]})
    simmodels.save(result, tmp_path / "laws.csv")
    typed = "{dist: scipy, name: beta, a: 2, b: 5, scale: 3}"
    assert typed in (tmp_path / "laws.csv").read_text()
    again = simmodels.sweep(model, {"a.service": typed})
    assert again.designs[0].metrics == result.designs[0].metrics


def test_seeds_are_not_designs(capsys):
    main(["sweep", str(CONFIGS / "two_phase.yaml"), "--vary", "run.seed=1,2"])
    printed = capsys.readouterr()
    assert "same jobs" not in printed.out and "edge" not in printed.err
