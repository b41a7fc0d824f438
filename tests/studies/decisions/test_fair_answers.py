"""Answers that could mislead say so, and designs with no figures say why."""

import json
import math
import re

import pytest

import simmodels
from simmodels.cli.main import main

# Every second job finds the oven busy.
OVEN = {
    "time_unit": "min",
    "arrivals": {"interval": 10},
    "phases": [{"name": "oven", "queue": 0, "service": 15}],
    "run": {"duration": "10 h", "warmup": "1 h", "replications": 1},
    "costs": {"lost": 10, "oven.channels": 6000},
}
CREW = OVEN | {
    "resources": {"fitter": 2},
    "phases": [{"name": "oven", "queue": 0, "service": 15, "needs": {"fitter": 2}}],
}
DESK = {
    "arrivals": {"rate": 1},
    "phases": [{"name": "desk", "queue": 0, "service": {"dist": "exponential", "mean": 1}}],
    "run": {"duration": 30, "warmup": 5, "replications": 5, "seed": 3},
    "costs": {"lost": 10},
}


def compared(model, **scenarios):
    return simmodels.compare(model | {"scenarios": scenarios}, workers=1)


def test_a_design_with_no_figures_says_why():
    design = simmodels.sweep(CREW, {"resources.fitter": [1, 2]}, workers=1).designs[0]
    assert "cannot be built" in str(design)
    assert design.summary.empty
    assert design.replications.empty
    with pytest.raises(KeyError, match=r"no value for throughput.*cannot be built"):
        design["throughput"]


def test_the_rows_of_a_search_rest_on_the_same_jobs(tmp_path, capsys):
    path = tmp_path / "model.yaml"
    path.write_text(json.dumps(DESK), encoding="utf-8")
    # A saturated desk never has a queue, so these designs are all alike.
    options = ["--set", "arrivals={saturated: true}", "--vary", "desk.queue=0..3", "--workers", "1"]
    assert main(["optimize", str(path), *options, "--maximize", "throughput"]) == 0
    text = capsys.readouterr().out
    rows = [line.split() for line in text.splitlines() if re.match(r"\d  ", line)]
    assert len(rows) == 4
    assert len({tuple(row[2:]) for row in rows}) == 1


def test_nothing_is_saved_against_an_overloaded_line():
    model = OVEN | {"phases": [{"name": "oven", "service": 15}]}
    result = compared(model, two={"oven.channels": 2})
    assert result.outcomes[1][2:] == (6000, None, None)
    assert "would depend on the length of the run" in result.sentence


def test_a_scenario_that_turns_jobs_away_says_so():
    """Jobs come in pairs, and with no queue the second of each is lost."""
    model = OVEN | {"arrivals": {"interval": 60, "batch": 2}, "costs": {"oven.queue_mean": "9/h"}}
    model["phases"] = [{"name": "oven", "service": 15}]
    cap, quick, *_ = compared(
        model, cap={"oven.queue": 0}, quick={"oven.service": 10}
    ).sentence.splitlines()
    assert "it serves 50% fewer jobs; 50% of arrivals are lost, against 0%" in cap
    assert "fewer" not in quick


@pytest.mark.parametrize("change", [{"run.seed": 5}, {"run.duration": 20}, {"run.warmup": None}])
def test_a_scenario_must_meet_the_same_jobs(change):
    with pytest.raises(simmodels.ModelError, match="would not meet the same jobs"):
        compared(DESK, other=change)


def test_a_gain_leans_as_its_difference_does():
    result = compared(DESK, **{str(speed): {"desk.speed": speed} for speed in (1.02, 1.1, 2)})
    for outcome, design in zip(result.outcomes[1:], result.designs[1:], strict=True):
        gain = outcome.gain
        gap = design.difference["throughput"]
        assert (gain.low > 0) == (gap.low > 0)
    lean = (gap.high - gap.mean) / (gap.mean - gap.low)
    assert (gain.high - gain.mean) / (gain.mean - gain.low) == pytest.approx(lean)


def test_a_design_is_the_cheapest_only_if_that_is_clear():
    """By Erlang's formula, the second channel saves 3. It also costs 3."""
    even = DESK | {"costs": {"lost": 10, "desk.channel_time": 3}}
    assert "No design is clearly the cheapest" in compared(even, two={"desk.channels": 2}).sentence
    assert "lowest mean cost is that of 'two'" in compared(DESK, two={"desk.channels": 2}).sentence


@pytest.mark.parametrize("option", ["--out", "--report", "--log"])
def test_a_second_file_is_refused(option, capsys):
    assert main(["run", "model.yaml", option, "a.csv", option, "b.csv"]) == 2
    assert f"{option} is given twice" in capsys.readouterr().err


def test_an_unbuildable_scenario_does_not_stop_the_others():
    result = compared(CREW, lean={"resources.fitter": 1}, quick={"oven.service": 5})
    assert [design.status for design in result.designs] == [None, "unbuildable", None]
    assert result["quick"]["lost"].mean == 0
    assert "With 'lean' the line cannot be built." in result.sentence
    assert compared(CREW, lean={"resources.fitter": 1}).names == ["as it is", "lean"]
    for mistake in ({"oven.channels": -1}, {"oven.next": "nowhere"}, {"ovn.queue": 1}):
        with pytest.raises(simmodels.ModelError, match=r"scenarios\.wrong"):
            compared(CREW, lean={"resources.fitter": 1}, wrong=mistake)


def test_a_purchase_that_is_not_shown_to_save_is_not_recommended():
    result = simmodels.compare(simmodels.load(DESK, {"run.duration": 5}), workers=1)
    assert all(each.saving.low <= 0 for each in result.outcomes[1:])
    assert result.sentence.splitlines()[-1].startswith("Keep the line as it is")


@pytest.mark.parametrize("seed", [4, 5, 6])
def test_a_change_is_recommended_only_if_one_was_shown_to_gain(seed):
    phase = {"name": "a", "queue": 2, "service": {"dist": "exponential", "mean": 0.5}}
    run = {"jobs": 30, "warmup": 0, "replications": 3, "seed": seed}
    result = simmodels.compare({"arrivals": {"rate": 1}, "phases": [phase], "run": run}, workers=1)
    assert ("No one change was shown" in result.sentence) != ("Go for" in result.sentence)


def test_near_misses_get_advice():
    with pytest.raises(simmodels.ModelError, match="a purchase is priced under costs"):
        compared(OVEN, new={"investment": 500})
    with pytest.raises(simmodels.ModelError, match=r"write sum\(\*\.queue\)"):
        simmodels.sweep(OVEN, {"oven.queue": [0, 1]}, require="sum(queue) <= 1")


def test_the_gains_and_differences_in_python():
    model = OVEN | {"scenarios": {"idle": {"oven.channels": 2, "oven.service": 35}}}
    result = simmodels.compare(model)
    assert list(result.gains.loc["idle", ["investment", "payback"]]) == [6000, math.inf]
    with pytest.raises(KeyError, match=r"metrics=\['oven.wait_sd'\]"):
        result["idle"].difference["oven.wait_sd"]
    asked = simmodels.compare(model, metrics=["oven.wait_sd"])
    assert asked["idle"].difference["oven.wait_sd"].mean == 0
