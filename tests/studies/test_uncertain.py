"""`--uncertain`, on lines with no chance, whose figures follow by hand."""

import csv
import json

import pytest
from lines import exponential, sequence
from plants import at, delay, plant
from printed import as_json, printed

import simmodels
from simmodels.cli.main import main

# A job comes every 10 min and takes 19, so two ovens lose none, and a third only costs money.
OVENS = plant(
    {"interval": 10},
    {"service": 19, "queue": 0},
    run={"duration": 600, "warmup": 60},
    time_unit="min",
    costs={"a.channel_time": "6/h", "lost": 10},
)
CHANNELS = {"a.channels": "1..4"}


def ends(model, path, metric, share=0.5):
    result = simmodels.simulate(model, uncertain={path: share})
    assert [(g.path, g.change) for g in result.uncertain] == [(path, -share), (path, share)]
    return [guess.line[metric].mean for guess in result.uncertain]


def one_job(phase, **sections):
    return plant(at(0, type="x", attributes={"size": 4}), phase, time_unit="min", **sections)


@pytest.mark.parametrize(
    ("path", "phase", "sections"),
    [
        ("a.service", {"service": 8}, {}),
        ("*.service", {"service": "480 s"}, {}),
        ("a.service", {"service": 16, "speed": "200%"}, {}),
        ("a.service", {"service": sequence(8, 1)}, {}),
        ("a.service", {"steps": [{"service": 3}, {"service": "1 + job.size"}]}, {}),
        ("a.service", {}, {"types": {"x": {"route": [{"at": "a", "service": 8}]}}}),
        ("a.by_type.x.service", {"by_type": {"x": {"service": "2 * job.size"}}}, {}),
        ("a.by_type.x.service", {"by_type": {"x": {"service": sequence(8, 1)}}, "speed": 1}, {}),
        ("parameters.t", {"service": "2 * $t"}, {"parameters": {"t": "4 min"}}),
        ("parameters.t", {"service": "$t"}, {"parameters": {"t": sequence(8, 1)}}),
    ],
)
def test_a_time_of_8_becomes_4_and_12(path, phase, sections):
    assert ends(one_job(phase, **sections), path, "time_in_system_mean") == pytest.approx([4, 12])


def test_a_distribution_is_scaled_as_a_whole_on_the_same_jobs():
    stops = {"uptime": 50, "clock": "calendar", "repair": exponential(2)}
    model = plant(at(0), {"service": 1, "breakdowns": stops}, run={"duration": 90})
    down = simmodels.simulate(model)["a.down_time"].mean
    assert ends(model, "a.breakdowns.repair", "a.down_time") == pytest.approx(
        [down / 2, 1.5 * down]
    )


def test_service_leaves_the_cleanup_alone_and_a_wildcard_skips_what_is_not_there():
    model = plant(at(0), {"service": 2, "cleanup": 4}, {"service": 1}, run={"duration": 20})
    assert ends(model, "*.service", "a.setup_time") == [4, 4]
    assert ends(model, "*.cleanup", "a.setup_time") == [2, 6]


def test_prices_rates_demand_and_shares():
    assert ends(OVENS | {"costs": {"a.channel_time": "$6/h"}}, "costs.a.channel_time", "cost") == [
        30,
        90,
    ]
    assert ends(OVENS, "demand", "arrived") == [30, 90]
    first = delay(0, next={"exit": "80%", "scrap": "20%"})
    model = plant({"interval": 1}, first, run={"duration": 4000})
    assert ends(model, "a.next.scrap", "yield_share") == pytest.approx([0.9, 0.7], abs=0.02)


def test_a_recommendation_that_stands():
    found = simmodels.optimize(OVENS, CHANNELS, uncertain={"*.service": "±4%"})
    assert [guess.best for guess in found.uncertain] == [{"a.channels": 2}] * 2
    assert found.sentence.endswith("stands with all work times 4% higher or lower.")


def test_a_recommendation_that_falls():
    # At 21.85 min two ovens lose every third job, which is 20 an hour. A third costs 6.
    found = simmodels.optimize(OVENS, CHANNELS, uncertain={"a.service": 0.15})
    assert found.sentence.endswith(
        "the best is 3 a channels, whose cost is then 14 per hour lower."
    )
    lower, higher = json.loads(as_json(found))["uncertain"]
    assert (lower["change"], lower["best"], lower["stands"]) == (-0.15, {"a.channels": 2}, True)
    assert (higher["change"], higher["best"], higher["stands"]) == (0.15, {"a.channels": 3}, False)
    assert higher["metrics"]["cost_rate"]["mean"] == pytest.approx(18 / 60)
    notes = {text.get_text() for text in simmodels.charts(found)["guesses"].axes[0].texts}
    assert {"the recommended change", "-24/h", "+20/h, advice changes"} <= notes


def test_a_local_search_meets_the_guess_in_every_design():
    found = simmodels.optimize(OVENS, CHANNELS, search="local", uncertain={"a.service": 0.15})
    assert [guess.best["a.channels"] for guess in found.uncertain] == [2, 3]


def test_a_guess_also_moves_the_value_that_a_scenario_sets():
    plans = {"rebuild": {"a.service": 9}, "second": {"a.channels": 2}, "third": {"a.channels": 3}}
    result = simmodels.compare(OVENS | {"scenarios": plans}, uncertain={"a.service": 0.15})
    assert result.recommended.name == "rebuild"
    assert [guess.instead for guess in result.uncertain] == ["", "'third' is the one to choose"]
    assert result.sentence.splitlines()[-1].startswith("Choose 'rebuild'")


def test_a_run_says_when_a_guess_overloads_the_line():
    model = plant({"interval": 10}, {"service": 9}, run={"duration": 100})
    text = " ".join(printed(simmodels.simulate(model, uncertain={"demand": 0.2})).split())
    assert text.endswith("With demand 20% higher, the line is overloaded.")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("a.service=15", "write it as ±15%"),
        ("a.service=-15%", "write it as ±15%"),
        ("a.service=+-100%", "between 0 and 100%"),
        ("b.service=+-15%", "the model has no 'b'"),
        ("a.patience=+-15%", "not a number or a time that the model gives"),
        ("a.name=+-15%", "not a number or a time that the model gives"),
        ("a.channels=+-15%", "must be a whole number"),
    ],
)
def test_a_mistake_is_told_before_any_run(typed, advice, tmp_path, capsys):
    path = tmp_path / "model.yaml"
    path.write_text(json.dumps(OVENS), encoding="utf-8")
    assert main([str(path), "--uncertain", typed]) == 2
    assert advice in capsys.readouterr().err


def test_a_csv_has_a_row_for_each_end_and_metric(tmp_path, capsys):
    path = tmp_path / "model.yaml"
    path.write_text(json.dumps(OVENS), encoding="utf-8")
    main([str(path), "--uncertain", "demand=+-50%", "--metrics", "arrived", "--format", "csv"])
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert [(row["change"], float(row["mean"])) for row in rows] == [("-0.5", 30), ("0.5", 90)]
