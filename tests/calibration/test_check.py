"""`check` measures a log and a model alike, and tells a true model from a wrong one."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
import yaml
from doc_pages import ROOT

import simmodels
from simmodels.calibration.checking import staging
from simmodels.calibration.measuring.figures import History, Span, figure_names, measure
from simmodels.cli.main import main
from simmodels.statistics.extremes import central_range, share_as_extreme

COLUMNS = {"arrived": "came", "start": "began", "end": "ended"}
STEADY = {
    "time_unit": "min",
    "arrivals": {"interval": 10},
    "phases": [{"name": "desk", "service": 4}],
}


@pytest.fixture(autouse=True)
def few_replications(monkeypatch):
    monkeypatch.setattr(staging, "_REPLICATIONS", (49,))


def steady_log(count=12, service=4):
    came = np.arange(count) * 10.0
    return pd.DataFrame({"came": came, "began": came, "ended": came + service})


def test_figures_by_hand():
    rows = [  # job, phase, arrived, started, ended
        (1, 0, 0, 0, 4),
        (2, 0, 1, 4, 6),
        (1, 1, np.nan, 5, 9),
        (2, 1, np.nan, 8, 10),
        (3, 0, 7, 7, 8),  # it came after the last entry
        (2, 0, 10, 10, 11),  # it ends after the window
    ]
    job, phase, *times = np.array(rows).T
    history = History(job.astype(int), phase.astype(int), *times)
    figures = measure(history, Span(last_entry=1, length=10, has_earlier_jobs=True), 2)
    assert len(figures) == len(figure_names(["a", "b"]))
    assert figures[:4] == pytest.approx([0.2, 3, 9, 9])
    assert figures[4:9] == pytest.approx([0.2, 1.5, 3, 0.6, 1])
    assert figures[9:] == pytest.approx([0.2, 1.5, 3, 0.6, 2])


def test_among_rows_of_one_source_just_the_stated_share_stands_out():
    table = np.random.default_rng(1).lognormal(size=(100, 40))
    table[::7, 3] = np.nan
    shares = [share_as_extreme(table[k], np.delete(table, k, axis=0)) for k in range(100)]
    assert sorted(shares) == pytest.approx(np.arange(1, 101) / 100)


def test_the_range_leaves_five_of_200_ranks_on_each_side():
    assert central_range(np.arange(1.0, 200), 0.95) == (5, 195)


def test_a_true_model_is_kept_and_a_channel_too_many_is_not(tmp_path):
    rejections = runpy.run_path(str(ROOT / "benchmarks/checks.py"))["rejections"]
    true, wrong = rejections("three phases, no arrival times", 4, tmp_path)
    assert true <= 1
    assert wrong == 4


def test_a_model_with_no_chance_and_no_run_length():
    result = simmodels.check(STEADY, steady_log(), **COLUMNS)
    assert (result.agrees, result.p_value, result.replications) == (True, None, 1)
    assert result.summary.loc["desk.busy_mean", "mean"] == pytest.approx(48 / 114)
    slower = simmodels.check(STEADY, steady_log(service=5), **COLUMNS)
    assert not slower.agrees
    assert "desk.service_mean" in slower.outside


@pytest.mark.parametrize(("hour", "agrees"), [(9, True), (14, False)])
def test_the_log_is_laid_on_the_timetable_by_its_time_of_day(hour, agrees):
    shifts = {"period": "24 h", "from": {"0:00": 1, "15:00": 0, "15:30": 1}}
    model = simmodels.load(STEADY, {"desk.shifts": shifts}, must_end=False)
    first = pd.Timestamp(2025, 3, 4, hour)
    log = steady_log().apply(lambda minutes: first + pd.to_timedelta(minutes, "min"))
    assert simmodels.check(model, log, **COLUMNS).agrees is agrees


def test_phases_that_only_one_has_are_named():
    phases = [{"name": "desk 1", "service": 4}, {"name": "walk", "service": 1}]
    desk = steady_log().assign(case=range(12), at="Desk. 1")
    log = pd.concat([desk, desk.assign(at="cafe", came=desk.ended, began=desk.ended)])
    log.iloc[12:, 2] += 2
    result = simmodels.check(STEADY | {"phases": phases}, log, job="case", phase="at", **COLUMNS)
    only_log, only_model = (warning.message for warning in result.warnings)
    assert only_log.startswith("Only the log has visits to 'cafe'")
    assert only_model.startswith("Only the model has visits to 'walk'")
    assert result.agrees
    with pytest.raises(simmodels.ModelError, match="no phase has a name that the model knows"):
        simmodels.check(STEADY, log, job="case", phase="at", **COLUMNS)
    with pytest.raises(simmodels.ModelError, match="--phase"):
        simmodels.check(STEADY | {"phases": phases}, log, **COLUMNS)


def test_a_drafted_model_is_matched_to_the_names_of_its_log():
    first = steady_log().assign(case=range(12), at="Q.C.")
    log = pd.concat([first, (steady_log() + 4).assign(case=range(12), at="exit")])
    columns = COLUMNS | {"job": "case", "phase": "at"}
    model = yaml.safe_load(simmodels.model_from_log(log, **columns).text)
    result = simmodels.check(model, log, **columns)
    assert result.agrees
    assert result.visits == 24


def test_the_whole_of_a_long_log_is_compared():
    log = steady_log(70_000)
    log.loc[65_000:, "ended"] += 4
    result = simmodels.check(STEADY, log, **COLUMNS)
    assert (result.agrees, result.visits, result.warnings) == (False, 70_000, [])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"auxiliary.channels": 3}, "The model has 3 auxiliary channels, and the log shows 2."),
        ({"auxiliary.channels": 1}, "The model has 1 auxiliary channel, and the log shows 2."),
        ({"main.channels": 9}, "The model has 9 main channels, and the log shows 3."),
        ({"main.queue": 0}, "The model has 0 places in the queue of main, and the log shows 4."),
        ({"arrivals.rate": "2/h"}, "Look at the arrivals"),
    ],
)
def test_the_cause_is_named(settings, cause, tmp_path):
    line = simmodels.load(ROOT / "configs/two_phase.yaml", {"run.duration": "60 h"})
    simmodels.simulate(simmodels.load(line, {"run.replications": 1}), log=tmp_path / "log.csv")
    result = simmodels.check(simmodels.load(line, settings), tmp_path / "log.csv")
    assert cause in result.cause
    assert result.sentence.startswith(f"The model and the log disagree. {result.cause}")


def test_a_delay_is_named_and_one_before_a_phase_counts_as_its_wait():
    log = steady_log(40)
    log[["began", "ended"]] += 25
    cause = simmodels.check(STEADY, log, **COLUMNS).cause
    assert "Even with no queue ahead of them, jobs wait 25 min there" in cause
    delay = {"name": "before desk", "channels": "unlimited", "service": 25}
    result = simmodels.check(STEADY | {"phases": [delay, *STEADY["phases"]]}, log, **COLUMNS)
    assert (result.agrees, result.warnings) == (True, [])
    assert result.summary.loc["desk.wait_mean", "mean"] == 25


def test_a_wait_runs_from_the_last_end_of_all_the_earlier_visits():
    rows = [(1, 0, np.nan, 0, 10), (1, 1, np.nan, 2, 3), (1, 2, np.nan, 11, 12)]
    job, phase, *times = np.array(rows).T
    figures = measure(History(job.astype(int), phase.astype(int), *times), Span(0, 12, True), 3)
    assert dict(zip(figure_names(list("abc")), figures, strict=True))["c.wait_mean"] == 1


def test_a_flood_of_arrivals_does_not_shrink_the_log_to_nothing():
    flooded = STEADY | {"arrivals": {"rate": 10_000}}
    with pytest.raises(simmodels.NoAnswer, match="in which the log has 12"):
        simmodels.check(flooded, steady_log(), **COLUMNS)


def test_the_command_and_its_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "desk.yaml").write_text(json.dumps(STEADY | {"name": "<b>"}))
    steady_log().to_csv("log.csv", index=False)
    words = "check desk.yaml log.csv --arrived came --start began --end ended".split()  # noqa: SIM905
    assert main([*words, "--out", "out.xlsx"]) == 0
    assert "The model and the log agree." in capsys.readouterr().out
    assert main([*words, "--set", "desk.service=3", "--format", "json", "--report", "r.html"]) == 1
    service = json.loads(capsys.readouterr().out)["metrics"]["desk.service_mean"]
    assert (service["observed"], service["mean"], service["outside"]) == (4, 3, True)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "<h1>&lt;b&gt;</h1>" in page
    assert main([*words, "--out", "log.csv"]) == 2
