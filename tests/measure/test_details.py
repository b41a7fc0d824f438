"""Standard deviations, time at a phase, single channels and frequency tables."""

import json
import math
import statistics
from random import Random

import numpy as np
import pytest
from lines import assert_means, exponential, line, phase, sequence
from random_lines import plant

import simmodels
from simmodels.cli.main import main
from simmodels.engine import run as engine
from simmodels.errors import NoAnswer
from simmodels.estimates.frequencies import read_histograms
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.catalog import catalog, listed_metrics
from simmodels.measure.states import STATES
from simmodels.workload.plan import Plan

# Jobs come at 0, 1 and 2, wait 0, 3 and 4, and leave at 4, 6 and 9.
THREE_JOBS = line({"times": [0, 1, 2]}, phase(sequence(4, 2, 3)))


def test_spreads_and_the_time_at_a_phase_by_hand():
    expected = {
        "a.wait_sd": statistics.pstdev([0, 3, 4]),
        "time_in_system_sd": statistics.pstdev([4, 5, 7]),
        "a.time_mean": 16 / 3,
    }
    assert_means(THREE_JOBS, expected)


def test_a_small_spread_of_long_times_is_not_lost_to_rounding():
    model = line({"times": [0, 0]}, phase(sequence("100000000.1", "100000000.3"), 2))
    assert_means(model, {"time_in_system_sd": 0.1})


def test_the_spreads_of_mm1_agree_with_the_textbook():
    model = line({"rate": 0.5}, phase(exponential(1)), duration=2000, warmup=50, replications=10)
    exact = simmodels.theory(model)
    result = simmodels.simulate(model, engine="compiled")
    for name, value in {"a.wait_sd": 3**0.5, "time_in_system_sd": 2, "a.time_mean": 2}.items():
        assert exact[name] == pytest.approx(value)
        assert result[name].low < value < result[name].high


def test_channels_that_are_tried_in_order_are_as_busy_as_erlang_says():
    tried_in_order = phase(exponential(1), 3, 0, pick="first")
    result = simmodels.simulate(line({"rate": 2}, tried_in_order, duration=500, replications=8))
    for number, share in enumerate((2 / 3, 8 / 15, 36 / 95), 1):
        assert result[f"a.{number}.busy_share"].mean == pytest.approx(share, abs=0.025)


def test_a_job_that_resumes_elsewhere_started_on_its_first_channel():
    fails = {"breakdowns": {"uptime": 2, "repair": 50, "job": "requeue"}}
    model = line({"times": [0]}, phase(10, 2, by_channel=[fails, {}]))
    assert_means(model, {"a.1.started": 1, "a.2.started": 0, "a.2.busy_share": 0.8})


def tallied(model, block_size):
    plan = Plan(model)
    histograms = read_histograms(model, ["time_in_system=0..9", "in_system=0..3"])
    meter = Meter(
        plan,
        range(1),
        False,
        list(filter(catalog(model).is_detail, listed_metrics(model))),
        histograms,
    )
    for block in engine.run(plan, range(1), block_size):
        meter.fold(block)
    return meter.tallies()


def test_channels_add_up_to_their_phase_in_any_plant_however_blocks_are_cut():
    checked = 0
    for seed in range(40):
        try:
            model = simmodels.load(plant(Random(seed)))
            whole = tallied(model, 10_000)
        except (simmodels.ModelError, NoAnswer):
            continue
        cut = tallied(model, 40)
        for name in whole.names.keys() & cut.names.keys():
            np.testing.assert_array_equal(whole[name], cut[name], f"{seed} {name}")
        assert list(whole.frequencies["in_system"]) == list(cut.frequencies["in_system"])
        assert cut.frequencies["time_in_system"].sum() == whole["served"][0]
        for own in (own for own in model.phases if not own.is_delay):
            for name in ("started", *(f"{state.name}_time" for state in STATES)):
                parts = [whole[f"{own.name}.{n + 1}.{name}"][0] for n in range(int(own.channels))]
                assert min(parts) >= 0
                assert sum(parts) == pytest.approx(whole[f"{own.name}.{name}"][0]), (seed, name)
            checked += 1
    assert checked > 10


def test_over_20_channels_are_measured_only_when_asked_for():
    result = simmodels.simulate(line({"interval": 1, "count": 50}, phase(1, 25)))
    assert "a.1.started" not in list(result)
    assert result["A.25.started"].mean == 2
    with pytest.raises(simmodels.ModelError, match="no channel 26"):
        result["a.26.started"]


def test_a_search_can_rest_on_details_and_its_winner_gives_the_others():
    vary = {"a.channels": [1, 2, 3]}
    require = ["a.wait_sd <= 0.1", "a.1.started <= 2"]
    found = simmodels.optimize(THREE_JOBS, vary, require=require, minimize="a.channels")
    assert found.best == {"a.channels": 3}
    assert found.winner["a.time_mean"].mean == 3


def test_periods_have_the_details_that_are_named():
    result = simmodels.simulate(THREE_JOBS, every=5, metrics=["a.wait_sd"])
    # All three come in the first period, and a wait counts where its job came.
    sds = [period.metrics["a.wait_sd"].mean for period in result.by_period]
    assert sds == [pytest.approx(statistics.pstdev([0, 3, 4])), None]


def test_a_sweep_shows_a_channel_that_only_some_designs_have(tmp_path, capsys):
    path = tmp_path / "model.yaml"
    path.write_text(json.dumps(THREE_JOBS))
    words = ["sweep", str(path), "--vary", "a.channels=1,3", "--format"]
    main([*words, "json", "--metrics", "a.3.started"])
    one, three = (design["metrics"] for design in json.loads(capsys.readouterr().out)["designs"])
    assert not one
    assert three["a.3.started"]["mean"] == 1
    main([*words, "csv"])
    assert "a.1.started" not in capsys.readouterr().out


def test_frequency_tables_by_hand():
    asked = {"a.wait": "1..4:2", "a.queue": "0..2"}
    tables = simmodels.simulate(THREE_JOBS, histograms=asked).histograms
    waits = tables["a.wait"]
    assert list(waits["to"].fillna(math.inf)) == [1, 3, 4, math.inf]
    assert list(waits["count"]) == [1, 0, 1, 1]
    assert list(tables["a.queue"]["time"]) == pytest.approx([0, 4, 3, 2])
    assert list(tables["a.queue"]["cumulative"]) == pytest.approx([0, 4 / 9, 7 / 9, 1])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("a.wait", "NAME=FROM..TO:STEP"),
        ("a.wiat=0..5", "a.wait"),
        ("a.wait=5..5", "above its start"),
        ("a.wait=0..5:0", "more than 0"),
        ("a.queue=0..5000", "limit of 1,000"),
    ],
)
def test_a_histogram_with_no_meaning_is_refused(typed, message):
    with pytest.raises(simmodels.ModelError, match=message):
        simmodels.simulate(THREE_JOBS, histograms=typed)
