"""`compare`: scenarios and single changes against the line as it is."""

import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

import simmodels
from simmodels.cli.main import main

# Every second job finds the oven busy: 3 an hour are served, and 3 lost.
OVEN = {
    "time_unit": "min",
    "arrivals": {"interval": 10},
    "phases": [{"name": "oven", "queue": 0, "service": 15}],
    "run": {"duration": "10 h", "warmup": "1 h", "replications": 1},
    "costs": {"lost": 10, "oven.channel_time": "5/h", "oven.channels": 6000},
}
SECOND_OVEN = {"scenarios": {"two": {"oven.channels": 2}}}
LOSS_SYSTEM = {
    "arrivals": {"rate": 1},
    "phases": [{"name": "desk", "queue": 0, "service": {"dist": "exponential", "mean": 1}}],
    "run": {"duration": 200, "warmup": 10, "replications": 10, "seed": 3},
    "costs": {"lost": 10, "desk.channels": 300},
}
# The first job waits to go back from b to a, while the second waits to go from a to b.
LOOP = {
    "arrivals": {"times": [0, 1], "type": "job"},
    "phases": [{"name": "a", "queue": 0, "service": 1}, {"name": "b", "queue": 0, "service": 1}],
    "types": {"job": {"route": ["a", "b", "a"]}},
    "run": {"replications": 1},
}


def outcomes(result):
    return {outcome.name: outcome for outcome in result.outcomes}


def saturated(*phases, **more):
    run = {"duration": 2000, "warmup": 100, "replications": 1}
    return {"arrivals": {"saturated": True}, "phases": list(phases), "run": run, **more}


def printed(tmp_path, capsys, model, *options, status=0):
    path = tmp_path / "model.yaml"
    path.write_text(model if isinstance(model, str) else json.dumps(model), encoding="utf-8")
    assert main(["compare", str(path), *options]) == status
    return capsys.readouterr()


@pytest.mark.parametrize("life", [{}, {"life": "1 y"}])
def test_a_second_oven_saves_25_an_hour_whatever_its_life(life):
    result = simmodels.compare(OVEN | SECOND_OVEN | {"costs": OVEN["costs"] | life})
    two = outcomes(result)["two"]
    assert result["two"].difference["lost"].mean == -30
    assert two.gain == pytest.approx((1, 1, 1))
    assert two.investment == 6000
    assert two.saving == pytest.approx([25 / 60] * 3)
    assert two.payback == pytest.approx([240 * 60] * 3)
    assert "pays back in 10 d" in result.sentence
    assert result.best == ({"oven.channels": 2} if life else None)


def test_every_difference_is_from_the_line_as_it_is():
    scenarios = {"two": {"oven.channels": 2}, "eight": {"oven.channels": 8}}
    result = simmodels.compare(OVEN | {"scenarios": scenarios})
    assert result.names == ["as it is", "two", "eight"]
    assert result["eight"].difference["served"].mean == 30
    assert outcomes(result)["eight"].saving.mean == pytest.approx((30 - 7 * 5) / 60)
    assert outcomes(result)["eight"].payback == (None, None, None)
    assert "42,000 never pays back" in result.sentence


def test_a_fixed_lot_is_repaid_lot_by_lot():
    """Two machines do the lot in 2 h, not 4. That saves 200, so 1,000 takes 5 lots or 10 h."""
    model = OVEN | SECOND_OVEN | {"arrivals": {"times": [0] * 4}, "run": {"replications": 1}}
    model |= {"phases": [{"name": "oven", "service": 60}]}
    model |= {"costs": {"duration": "100/h", "oven.channels": 1000}}
    two = outcomes(simmodels.compare(model))["two"]
    assert two.saving.mean == pytest.approx(200)
    assert two.payback.mean == pytest.approx(600)


def test_a_price_that_is_charged_once_gives_no_payback():
    costs = OVEN["costs"] | {"loss_share": 100}
    result = simmodels.compare(OVEN | SECOND_OVEN | {"costs": costs})
    assert outcomes(result)["two"].payback is None
    assert "There is no payback time" in result.sentence


def test_intervals_are_paired_and_hold_erlangs_values():
    """At a load of 1, one channel loses 1/2 of the jobs and two lose 1/5. That saves 3."""
    result = simmodels.compare(LOSS_SYSTEM | {"scenarios": {"two": {"desk.channels": 2}}})
    two = outcomes(result)["two"]
    assert two.gain.low < 0.8 / 0.5 - 1 < two.gain.high
    assert two.saving.low < 3 < two.saving.high
    assert two.payback.low < 100 < two.payback.high
    lost = result.replications.pivot(index="replication", columns="name", values="lost")
    low, high = stats.ttest_rel(lost["two"], lost["as it is"]).confidence_interval()
    found = result["two"].difference["lost"]
    # The limit on the side of the longer tail is moved out, and the other is Student's.
    assert np.isclose(found.low, low) or np.isclose(found.high, high)
    assert found.low <= low + 1e-9
    assert found.high >= high - 1e-9


def test_a_saving_within_its_error_is_called_unclear():
    """The second channel saves 3 and costs 3 to run."""
    costs = LOSS_SYSTEM["costs"] | {"desk.channel_time": 3}
    model = LOSS_SYSTEM | {"costs": costs, "scenarios": {"two": {"desk.channels": 2}}}
    result = simmodels.compare(model)
    assert outcomes(result)["two"].payback.high is None
    assert "not shown to save anything, so the investment of 300 may never pay" in result.sentence
    alone = simmodels.compare(simmodels.load(model, {"run.replications": 1}))
    assert alone.sentence.startswith("One replication cannot tell")


def test_only_shared_replications_are_paired():
    result = simmodels.compare(LOSS_SYSTEM | {"scenarios": {"more": {"run.replications": 13}}})
    assert result["more"].difference["served"] == (0, 0, 0)


def test_single_changes_are_ranked_by_throughput():
    """b sets the pace at 5. With a second channel there, a sets it at 4."""
    model = saturated({"name": "a", "service": 4}, {"name": "b", "service": 5, "queue": 1})
    result = simmodels.compare(model)
    gains = {outcome.name: outcome.gain.mean for outcome in result.outcomes[1:]}
    assert list(gains)[:2] == ["one more channel at b", "b 5% faster"]
    assert gains == pytest.approx(
        {
            "one more channel at b": 0.25,
            "b 5% faster": 0.05,
            "a 5% faster": 0,
            "one more channel at a": 0,
            "one more place at b": 0,
        }
    )
    assert result.bottleneck.names == ("b",)
    assert result.best == {"b.channels": 2}


def test_a_run_too_short_to_show_a_gain_still_has_its_bottleneck():
    model = saturated({"name": "a", "service": 4}, {"name": "b", "service": 5, "queue": 1})
    found = simmodels.compare(model | {"run": {"duration": 30, "replications": 1}}).bottleneck
    assert found.names == ("b",)
    assert found.gain.mean == pytest.approx(0.05, abs=0.002)


def test_where_no_job_is_lost_the_gain_is_in_time():
    phases = [{"name": name, "service": 2.1} for name in "ab"]
    result = simmodels.compare(OVEN | {"phases": phases, "costs": {}})
    assert result.bottleneck.names == ("a", "b")
    assert result.bottleneck.metric == "time_in_system_mean"
    assert result.bottleneck.gain.mean == pytest.approx(0.1 / 4.2)


def test_a_crew_gains_by_faster_repairs():
    """Two machines work for 1 and then wait for one fitter, who is never idle."""
    breakdowns = {"uptime": 1, "repair": 2.1, "needs": {"fitter": 1}}
    phase = {"name": "loom", "channels": 2, "service": 1, "breakdowns": breakdowns}
    result = simmodels.compare(saturated(phase, resources={"fitter": 1}))
    assert outcomes(result)["work of fitter 5% faster"].gain.mean == pytest.approx(0.05, abs=0.002)
    more = outcomes(result)["one more unit of fitter"]
    assert more.gain.mean == pytest.approx(2 * 2.1 / 3.1 - 1, abs=0.003)


def test_what_has_no_meaning_is_not_tried():
    phases = [
        {"name": "a", "service": 1, "channels": "unlimited"},
        {"name": "b", "service": 1, "shifts": {"period": 100, "from": {0: 1, 90: 0}}},
        {"name": "c", "by_channel": [{"service": 1}, {"service": 2}]},
    ]
    result = simmodels.compare(OVEN | {"phases": phases, "costs": {}})
    faster = [f"{name} 5% faster" for name in "abc"]
    assert sorted(result.names[1:]) == [*faster, "one more channel at b"]


def test_an_overloaded_scenario_does_not_stop_the_others():
    scenarios = {"rush": {"demand": "200%"}, "two": {"oven.channels": 2}}
    model = OVEN | {"phases": [{"name": "oven", "service": 8}], "scenarios": scenarios}
    result = simmodels.compare(model)
    assert [design.status for design in result.designs] == [None, "overloaded", None]
    assert outcomes(result)["rush"].saving is None
    assert "With 'rush' the line is overloaded." in result.sentence
    assert result.warnings[0].message.startswith("With 'rush': oven is given 160%")


def test_a_deadlock_is_shown_on_either_side(tmp_path, capsys):
    stuck = simmodels.compare(LOOP)
    assert stuck.designs[0].status == "deadlock"
    assert stuck["one more place at a"]["served"].mean == 2
    assert "No deadlock was seen with" in printed(tmp_path, capsys, LOOP).out
    model = simmodels.load(LOOP | {"scenarios": {"tight": {"a.queue": 0}}}, {"a.queue": 1})
    assert "With 'tight' the line deadlocks." in simmodels.compare(model).sentence


def test_requirements_judge_each_design():
    result = simmodels.compare(OVEN | SECOND_OVEN, require="loss_share <= 10%")
    assert [design.status for design in result.designs] == ["misses", "meets"]
    with pytest.raises(simmodels.ModelError, match="names no metric"):
        simmodels.compare(OVEN, require="oven.channels <= 2")


def test_a_scenario_may_remove_a_key_and_set_a_parameter():
    phases = [{"name": "oven", "queue": 0, "service": "$time"}]
    scenarios = {"quick": {"parameters.time": 5}, "roomy": {"oven.queue": "$time"}}
    scenarios["free"] = {"costs.lost": None}
    model = OVEN | {"phases": phases, "parameters": {"time": 15}, "scenarios": scenarios}
    result = simmodels.compare(model)
    assert result["quick"]["lost"].mean == 0
    assert result["roomy"].model.phases[0].queue == 15
    assert result["free"].difference["cost"].mean == -300


def test_a_wildcard_changes_every_phase_that_is_not_named():
    phases = [{"name": name, "service": 2} for name in "abc"]
    model = OVEN | {"phases": phases, "costs": {}}
    result = simmodels.compare(model | {"scenarios": {"x": {"c.service": 3, "*.service": 1}}})
    assert result["x"].difference["time_in_system_mean"].mean == -1
    with pytest.raises(simmodels.ModelError, match=r"scenarios\.x\.\*\.queue: is '-1'"):
        simmodels.compare(model | {"scenarios": {"x": {"*.queue": -1}}})


def test_many_scenarios_keep_their_percentiles():
    scenarios = {str(time): {"oven.service": time} for time in range(1, 56)}
    model = OVEN | {"arrivals": {"times": [0]}, "run": {"replications": 1}, "costs": {}}
    result = simmodels.compare(model | {"scenarios": scenarios}, workers=1)
    assert result["55"].difference["time_in_system_p95"].mean == pytest.approx(40, rel=0.02)


def test_users_processes_run_in_every_design():
    seen = []

    def note(line):
        seen.append(None)
        yield line.env.timeout(1)

    simmodels.compare(OVEN | SECOND_OVEN, processes=[note], workers=1)
    assert len(seen) == 2


def test_json_has_names_differences_and_the_bottleneck(tmp_path, capsys):
    named = json.loads(printed(tmp_path, capsys, OVEN | SECOND_OVEN, "--format", "json").out)
    base, two = named["designs"]
    assert (base["name"], base["set"], base["difference"]) == ("as it is", {}, None)
    assert (two["name"], two["set"]) == ("two", {"oven.channels": 2})
    assert two["difference"]["served"]["mean"] == 30
    assert two["payback"]["mean"] == pytest.approx(240 * 60)
    assert "bottleneck" not in named
    model = saturated({"name": "a", "service": 5}) | {"scenarios": {"x": {"a.service": 1}}}
    options = ["--format", "json", "--set", "scenarios=null"]
    gain = pytest.approx({"mean": 0.05, "low": 0.05, "high": 0.05})
    single = json.loads(printed(tmp_path, capsys, model, *options).out)
    assert single["bottleneck"] == {"names": ["a"], "metric": "throughput", "gain": gain}


def test_the_files_have_the_gains(tmp_path, capsys):
    page = tmp_path / "page.html"
    options = ["--format", "csv", "--report", str(page), "--out", str(tmp_path / "book.xlsx")]
    text = printed(tmp_path, capsys, OVEN | SECOND_OVEN, *options).out
    _, two = csv.DictReader(io.StringIO(text))
    assert (two["name"], float(two["gain"]), float(two["served"])) == ("two", 1, 60)
    report = page.read_text(encoding="utf-8")
    for part in ('id="gains"', 'id="savings"', "oven.channels = 2", "simmodels compare model.yaml"):
        assert part in report


MISTAKES = """\
arrivals: {interval: 10, count: 3}
phases: [{name: oven, service: 5}]
parameters: {n: 1}
scenarios:
  first:
    ovn.channels: 2
    oven.queue: -1
    oven.speed: $m
  second:
    oven.channels: 2
    oven.service.mean: slow
    time_unit: h
  third: 4
"""


def test_mistakes_have_their_lines_and_other_commands_ignore_them(tmp_path, capsys):
    errors = printed(tmp_path, capsys, MISTAKES, status=2).err
    assert "line 6: scenarios.first.ovn.channels: the model has no 'ovn'" in errors
    assert "line 8: scenarios.first.oven.speed: there is no parameter 'm'" in errors
    assert "line 11: scenarios.second.oven.service.mean: " in errors
    assert "line 12: scenarios.second.time_unit: is the same for all" in errors
    assert "line 13: scenarios.third: write its changes" in errors
    assert simmodels.simulate(tmp_path / "model.yaml")["served"].mean == 3


def test_a_phase_may_be_called_scenarios():
    model = OVEN | {"phases": [{"name": "scenarios", "queue": 0, "service": 15}], "costs": {}}
    assert simmodels.simulate(simmodels.load(model, {"scenarios.channels": 2}))["lost"].mean == 0
    result = simmodels.compare(model | {"scenarios": {"two": {"scenarios.channels": 2}}})
    assert result["two"].difference["lost"].mean == -30
