"""Wildcards, sums, designs that cannot be built, and the local search."""

import itertools
import json

import numpy as np
import pytest
from printed import as_json, printed

import simmodels
from simmodels.cli.main import main
from simmodels.errors import ModelError
from simmodels.output import formats
from simmodels.output.pages import page_of
from simmodels.studies.decisions.question import Question

TIMES = [3, 1, 4, 2, 5, 2]


def saturated(times=TIMES, **sections):
    """With constant times, the throughput is the least of channels ÷ time over the phases."""
    phases = [{"name": f"m{k}", "service": time, "queue": 1} for k, time in enumerate(times, 1)]
    del phases[0]["queue"]
    run = {"duration": 60, "warmup": 60, "replications": 1}
    return {"arrivals": {"saturated": True}, "phases": phases, "run": run} | sections


def delays(prices):
    """Two jobs come at each whole time, so c channels that take 4 lose max(2 - c/4, 0) of them."""
    names = [f"p{k}" for k in range(len(prices))]
    return {
        "arrivals": [{"type": f"t{n}", "interval": 0.5, "at": n} for n in names],
        "phases": [{"name": n, "service": 4, "queue": 0, "next": "exit"} for n in names],
        "run": {"duration": 4, "warmup": 4, "replications": 1},
        "costs": {"lost": 4} | {f"{n}.channel_time": p for n, p in zip(names, prices, strict=True)},
    }


def designs(model, vary, require=()):
    return Question.read(simmodels.load(model), vary, require, None, None).designs


def test_a_wildcard_sets_every_phase_that_fits_and_a_full_path_wins():
    model = simmodels.load(saturated(), {"m3.queue": 7, "*.queue": 4, "M*.channels": 2})
    assert [phase.queue for phase in model.phases[1:]] == [4, 7, 4, 4, 4]
    assert {phase.channels for phase in model.phases} == {2}


def test_a_wildcard_varies_each_queue_on_its_own_but_a_saturated_phase_has_none():
    found = designs(saturated([1, 1, 1]), {"*.queue": iter(range(4))}, "sum(*.queue) = 3")
    assert found == [{"m2.queue": k, "m3.queue": 3 - k} for k in range(4)]


def test_a_wildcard_finds_resources():
    model = saturated([1], resources={"crane": 1, "crew": 1})
    model["phases"][0]["needs"] = {"crane": 1, "crew": 1}
    for path in ("resources.*", "cr*.units"):
        found = designs(model, {path: "1..3"}, f"2 * sum({path}) <= 6")
        assert [tuple(each.values()) for each in found] == [(1, 1), (1, 2), (2, 1)]


def test_a_sum_of_metrics_may_be_required():
    model = saturated([1, 2], run={"duration": 60, "warmup": 60})
    result = simmodels.sweep(model, {"m2.channels": "1,2"}, require="sum(*.busy_mean) >= 2")
    assert [design.status for design in result.designs] == ["misses", "meets"]  # 1.5 and 3


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"vary": {"x*.queue": "1..2"}}, "no phase fits 'x\\*'"),
        ({"require": "*.queue <= 2"}, "only in a sum"),
        ({"require": "sum() <= 2"}, "sum takes names"),
        ({"minimize": "sum(*.wait_mean)"}, "only settings can be summed"),
        ({"minimize": "*.queue"}, "write sum"),
        ({"search": "fast"}, "there is no search"),
        ({"vary": {"*.channels": "-1..30"}}, "m1.channels"),
        ({"vary": {"m2.channels": "-1..2"}}, "m2.channels"),
        ({"vary": {"m2.next": "m3,m33"}}, "m33"),
        ({"vary": {"*.queue": "0..30"}, "search": "exhaustive"}, "more designs than the limit"),
    ],
)
def test_a_mistake_in_the_question_is_explained(question, message):
    asked = {"vary": {"m2.queue": "1..2"}, "minimize": "served"} | question
    with pytest.raises(ModelError, match=message):
        simmodels.optimize(saturated(), **asked)


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_design_that_cannot_be_built_is_ruled_out_with_its_reason(study):
    model = saturated([1], resources={"crew": 3})
    model["phases"][0]["needs"] = {"crew": 3}
    result = study(model, {"resources.crew": "4,2,3"}, minimize="resources.crew")
    assert result.best == {"resources.crew": 3}
    assert [design.status == "unbuildable" for design in result.designs] == [False, True, False]
    (reason,) = (w.message for w in result.warnings if w.kind == "unbuildable")
    assert "2 crew units" in reason
    assert "needs" in reason
    with pytest.raises(ModelError, match="crew"):
        study(model, {"resources.crew": "1,2"}, minimize="resources.crew")


def test_a_local_search_finds_the_fewest_channels_for_a_throughput():
    asked = {"require": "throughput >= 1", "minimize": "sum(*.channels)"}
    times = [3, 1, 2, 1, 2]
    model = saturated(times, run={"duration": 12, "warmup": 18, "replications": 1})
    result = simmodels.optimize(model, {"*.channels": "1..5"}, **asked)
    assert list(result.best.values()) == times
    assert "too many designs to try them all" in result.sentence
    assert "no neighbour" in result.promise
    document = json.loads(as_json(result))
    assert document["search"] == "local"
    assert len(document["designs"]) <= 5 < document["designs_tried"]
    assert len(formats.columns(page_of(result).rows())) < 150
    assert max(map(len, printed(result, ()).splitlines())) <= 100


def test_a_local_search_buys_the_channels_that_pay():
    """Each of the first 8 channels saves 1/4 of a job, worth 1, in each unit of time."""
    result = simmodels.optimize(delays([0.5, 2]), {"*.channels": "1..45"}, tolerance="0.1%")
    assert result.search == "local"
    assert list(result.best.values()) == [8, 1]


def test_a_local_search_agrees_with_an_exhaustive_one_and_with_theory():
    """Each queue is M/M/c, so theory gives the cost of every design."""
    phases = [
        {"name": n, "service": {"dist": "exponential", "mean": t}}
        for n, t in zip("ab", (2.4, 0.6), strict=True)
    ]
    costs = {"a.channel_time": 1, "b.channel_time": 1, "a.queue_mean": 4, "b.queue_mean": 4}
    run = {"duration": 250, "warmup": 25, "seed": 1}
    model = {"arrivals": {"rate": 1}, "phases": phases, "costs": costs, "run": run}
    asked = {"vary": {"*.channels": "1..5"}, "tolerance": "5%", "engine": "compiled"}
    local, whole = (simmodels.optimize(model, search=s, **asked) for s in ("local", "exhaustive"))
    grid = [{"a.channels": a, "b.channels": b} for a, b in itertools.product((3, 4, 5), (1, 2, 3))]
    exact = [simmodels.theory(simmodels.load(model, each))["cost_rate"] for each in grid]
    assert local.best == whole.best == grid[np.argmin(exact)]
    assert (
        len(
            {
                design.replication_count
                for design in local.designs
                if design.status in ("best", "tie", "worse")
            }
        )
        == 1
    )
    assert (local.search, whole.search) == ("local", "exhaustive")


def test_a_local_search_goes_round_designs_that_cannot_be_built():
    model = saturated([1], resources={"crew": 3, "cart": 3})
    model["phases"][0]["needs"] = {"crew": 3, "cart": 2}
    asked = {"minimize": "sum(resources.*)", "search": "local"}
    result = simmodels.optimize(model, {"resources.*": "1..9"}, **asked)
    assert result.best == {"resources.crew": 3, "resources.cart": 2}
    assert "unbuildable" in [warning.kind for warning in result.warnings]


def test_with_too_few_jobs_for_the_neighbours_there_is_no_promise():
    asked = {"require": "sum(*.channels) = 18", "maximize": "throughput", "max_jobs": 1}
    result = simmodels.optimize(saturated(), {"*.channels": "1..12"}, **asked)
    assert sum(result.best.values()) == 18
    assert not result.promise
    assert "undecided" in [warning.kind for warning in result.warnings]


def test_a_local_search_does_not_claim_that_no_design_will_do():
    asked = {"require": "throughput >= 9", "minimize": "sum(*.channels)", "search": "local"}
    result = simmodels.optimize(saturated([1, 2]), {"*.channels": "1..3"}, **asked)
    assert result.best is None
    assert result.sentence.startswith("No design that was tried meets")


def test_ctrl_c_shows_the_best_design_so_far(tmp_path, capsys, monkeypatch):
    calls = itertools.count()

    def press_ctrl_c(bar, done, total):
        if next(calls) == 12:
            raise KeyboardInterrupt

    monkeypatch.setattr("simmodels.cli.progress.ProgressBar.__call__", press_ctrl_c)
    path = tmp_path / "line.yaml"
    path.write_text(json.dumps(saturated()))
    assert (
        main(["optimize", str(path), "--vary", "*.channels=1..12", "--maximize", "served"]) == 130
    )
    assert "The best design so far, with no promise: " in capsys.readouterr().err
