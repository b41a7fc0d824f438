"""Logs as other systems export them: cut off, closed at weekends, with jobs that give up."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from logs import COLUMNS, MONDAY, ONE_PHASE, drafted, journeys, stamped

import simmodels


@pytest.mark.parametrize(("seed", "chosen_by"), [(0, "start"), (1, "end")])
def test_jobs_cut_off_by_both_ends_make_no_routes_or_arrivals(seed, chosen_by):
    stays = np.random.default_rng(seed).gamma(4, 150, 900)
    log = stamped(journeys(900, 10, lambda job: [("in", 3), ("ward", stays[job]), ("out", 4)]))
    log = log[log[chosen_by].between(MONDAY + pd.Timedelta("2D"), MONDAY + pd.Timedelta("5D"))]
    model = simmodels.model_from_log(log, **COLUMNS).model
    text = drafted(log, **COLUMNS)
    assert text["arrivals"]["at"] == "in"
    assert [phase["next"] for phase in text["phases"]] == ["ward", "out", "exit"]
    day = simmodels.simulate(simmodels.load(model, {"run.duration": "1 d", "run.replications": 1}))
    assert day["arrived"].mean == pytest.approx(144, abs=1)


def test_jobs_that_really_enter_or_leave_midway_keep_their_shares():
    ways = [["a", "b", "c"], ["a", "b", "c"], ["a", "b"], ["b", "c"]]
    log = stamped(journeys(800, 10, lambda job: [(name, 100) for name in ways[job % 4]]))
    text = drafted(log[log.start > MONDAY + pd.Timedelta("1D")], **COLUMNS)
    assert float(text["arrivals"]["at"]["b"][:-1]) == pytest.approx(25, abs=0.5)
    assert float(text["phases"][1]["next"]["exit"][:-1]) == pytest.approx(25, abs=0.5)


def test_a_fixed_return_visit_is_no_matter_of_chance():
    log = stamped(journeys(80, 30, lambda job: [("doctor", 10), ("lab", 5), ("doctor", 4)]))
    result = simmodels.simulate(simmodels.model_from_log(log, **COLUMNS).model)
    assert result["time_in_system_mean"].mean == pytest.approx(19)
    assert result["time_in_system_max"].mean == pytest.approx(19)


def working_days(days):
    """A ticket every 20 minutes from 9:00 to 17:00, numbered afresh each day."""
    times = [(n, 1440 * day + 540 + 20 * n) for day in days for n in range(24)]
    return stamped((ticket, "desk", time, time, time + 5) for ticket, time in times)


def test_closed_days_count_neither_in_the_draft_nor_in_the_check():
    log = working_days([0, 1, 2, 3, 4, 7, 8])
    assert list(drafted(log, **ONE_PHASE)["arrivals"]["rate"]) == ["Mon-Fri"]
    rate = {"period": "24 h", "from": {"0:00": 0, "9:00": "3/h", "17:00": 0}}
    model = {
        "time_unit": "min",
        "arrivals": {"rate": rate},
        "phases": [{"name": "desk", "service": 5}],
    }
    result = simmodels.check(model, log, **ONE_PHASE)
    assert result.length == 6 * 1440 + 23 * 20 + 5
    assert "throughput" not in result.outside
    assert "left out 2 days" in result.warnings[0].message
    weekly = model | {"arrivals": {"rate": rate | {"period": "7 d"}}}
    assert simmodels.check(weekly, log, **ONE_PHASE).length == 8 * 1440 + 23 * 20 + 5


def test_numbers_that_are_used_again_each_day_are_asked_about():
    log = working_days(range(3))
    with pytest.raises(simmodels.ModelError, match="--job-names daily"):
        simmodels.model_from_log(log, **COLUMNS)
    assert "by 72 jobs" in simmodels.model_from_log(log, job_names="daily", **COLUMNS).text
    assert "by 24 jobs" in simmodels.model_from_log(log, job_names="unique", **COLUMNS).text


@pytest.mark.parametrize(("has_end", "patience"), [(True, "2"), (False, "4.5")])
def test_a_job_with_no_start_gave_up_and_is_part_of_the_demand(has_end, patience):
    # Of each three, the first is served at once, the second gives up after 2 minutes, and the
    # third is served at once too. With no end, the second is taken to leave halfway to that.
    rows = []
    for time in range(0, 600, 30):
        rows.append((0, "", time, time, time + 12))
        rows.append((0, "", time + 11, np.nan, time + 13 if has_end else np.nan))
        rows.append((0, "", time + 20, time + 20, time + 25))
    text = simmodels.model_from_log(stamped(rows), **ONE_PHASE).text
    assert "by 60 jobs" in text
    assert f"patience: {{dist: exponential, mean: {patience}}}" in text


def test_an_arrival_that_is_repeated_on_each_row_belongs_to_the_first_visit():
    log = stamped(journeys(60, 10, lambda job: [("a", 25 if job % 2 else 2), ("b", 1)]))
    repeated = log.assign(came=log.groupby("case").came.transform("min"))
    assert drafted(repeated, **COLUMNS) == drafted(log, **COLUMNS)
    assert "priority" not in simmodels.model_from_log(repeated, **COLUMNS).text


def test_scheduled_events_are_arrivals():
    log = stamped((job, "a", 10 * job, 10 * job + job % 3, 10 * job + 5) for job in range(40))
    events = log.rename(columns={"came": "schedule", "end": "complete"}).melt(["case", "step"])
    columns = {"job": "case", "phase": "step", "time": "value", "event": "variable"}
    assert drafted(events, **columns) == drafted(log, **COLUMNS)
    assert drafted(events, **columns)["arrivals"]["interval"] == "10"


def test_rows_are_selected_and_sheets_are_pooled(tmp_path):
    log = stamped(journeys(20, 10, lambda job: [("a", 2 + job % 2), ("b", 4)]))
    log["branch"] = np.where(log.case % 2, "North", "South")
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        for part in (log[:22], log[22:]):
            sheet = book.add_worksheet()
            for row, cells in enumerate([list(log), *part.astype(str).to_numpy().tolist()]):
                sheet.write_row(row, 0, cells)
    for source, sheets in ((log, {}), (tmp_path / "log.xlsx", {"sheet": "all"})):
        draft = simmodels.model_from_log(source, where="Branch=north", **sheets, **COLUMNS)
        assert "20 visits by 10 jobs" in draft.text
        assert "service: 3 " in draft.text


def test_a_disagreement_names_the_cause_before_its_effects():
    log = stamped(journeys(50, 10, lambda job: [("a", 4), ("b", 8)]))
    phases = [{"name": "a", "service": 4}, {"name": "b", "service": 12}]
    model = {"time_unit": "min", "arrivals": {"interval": 10}, "phases": phases}
    sentence = simmodels.check(model, log, **COLUMNS).sentence
    assert "disagree. Work at b takes 12 min in the model, and 8 min in the log. Of" in sentence


def test_names_are_matched_as_people_read_them_and_a_null_is_no_job():
    log = stamped(journeys(4, 10, lambda job: [("café", 2), ("b", 4)])).astype({"case": str})
    log.loc[0, ["case", "step"]] = "０", "CAFE\u0301"
    log.loc[[5, 7], "case"] = "NULL"
    draft = simmodels.model_from_log(log, **COLUMNS)
    assert "6 visits by 4 jobs" in draft.text
    assert len(draft.model.phases) == 2


def test_a_phase_with_no_finished_visit_is_named():
    rows = [(1, "a", 0, 0, 5), (2, "a", 6, 6, 9), (2, "b", 9, 9, np.nan)]
    assert "no visit here was finished" in simmodels.model_from_log(stamped(rows), **COLUMNS).text


def test_a_night_shift_is_one_day_for_tickets():
    times = [(n, 1440 * day + 1320 + 20 * n) for day in (0, 1, 4, 5) for n in range(24)]
    log = stamped(
        row for n, t in times for row in [(n, "a", t, t, t + 25), (n, "b", t + 25, t + 25, t + 30)]
    )
    text = simmodels.model_from_log(log, job_names="daily", **COLUMNS).text
    assert "192 visits by 96 jobs" in text


def test_with_no_dates_each_sheet_is_a_day_and_one_sheet_is_asked_about(tmp_path):
    log = working_days(range(3))
    clocks = log.assign(**{name: log[name].dt.strftime("%H:%M") for name in ONE_PHASE.values()})
    with pytest.raises(simmodels.ModelError, match="add a column of dates"):
        simmodels.model_from_log(clocks, **COLUMNS)
    with pd.ExcelWriter(tmp_path / "log.xlsx", engine="xlsxwriter") as book:
        for day in range(3):
            clocks[24 * day : 24 * day + 24].to_excel(book, sheet_name=f"day {day}", index=False)
    pooled = drafted(tmp_path / "log.xlsx", sheet="all", job_names="daily", **COLUMNS)
    dated = drafted(log, job_names="daily", **COLUMNS)
    assert [pooled[key] for key in ("arrivals", "phases")] == [dated["arrivals"], dated["phases"]]


def test_jobs_that_were_away_as_the_log_began_are_not_on_their_first_visit():
    log = stamped(journeys(400, 10, lambda job: [("a", 6), ("b", 200), ("a", 2)]))
    first = drafted(log[log.start > MONDAY + pd.Timedelta("10h")], **COLUMNS)["phases"][0]
    assert [first[key][0]["then"] for key in ("service", "next")] == ["6", "b"]


def test_work_that_goes_on_through_the_weekend_gets_a_weekly_rate():
    log = working_days([0, 1, 2, 3, 4, 7, 8, 9, 10, 11, 14])
    rate = drafted(log.assign(end=log.start + pd.Timedelta("4D")), **ONE_PHASE)["arrivals"]["rate"]
    assert {days: list(times) for days, times in rate.items()} == {"Mon-Fri": ["9:00", "16:45"]}


def test_a_scheduled_job_that_never_starts_gave_up():
    log = stamped((job, "a", 10 * job, 10 * job, 10 * job + 5) for job in range(40))
    log.loc[[3, 9], ["start", "end"]] = pd.NaT
    events = log.rename(columns={"came": "schedule", "end": "complete"}).melt(["case", "step"])
    columns = {"job": "case", "phase": "step", "time": "value", "event": "variable"}
    assert drafted(events.dropna(), **columns) == drafted(log, **COLUMNS)
    assert "2 gave up" in simmodels.model_from_log(events.dropna(), **columns).text
