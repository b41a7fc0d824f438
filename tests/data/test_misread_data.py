"""Data that could pass for something else give the right times, or a message that asks."""

import json
from datetime import datetime, time, timedelta
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from lines import line, phase

import simmodels
from simmodels import ModelError
from simmodels.cli.main import main

SHEETS = Path(__file__).parent / "sheets"  # all made up
SPAN = {"start": "start", "end": "end"}


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
        return path

    return write


def in_a_model(path, unit_of_model, **keys):
    service = {"dist": "empirical", "file": str(path), **keys}
    model = line({"times": [0]}, phase(service)) | {"time_unit": unit_of_model}
    return simmodels.load(model).phases[0].service.values


def read(path, time_unit="min", **keys):
    """The times and the warnings about rows, which a model and `fit` must agree on."""
    result = simmodels.fit(path, time_unit=time_unit, **keys)
    series = in_a_model(path, time_unit, **keys)
    notes = [warning.message for warning in result.warnings if warning.kind == "data"]
    assert series.floats().tolist() == result.values.tolist()
    assert set(notes) <= set(series.notes)
    return result.values.round(6).tolist(), " | ".join(notes)


def refused(path, cause, **keys):
    with pytest.raises(ModelError, match=cause):
        simmodels.fit(path, time_unit="min", **keys)
    with pytest.raises(ModelError, match=cause):
        in_a_model(path, "min", **keys)


def clock(minutes, form="%H:%M"):
    return (datetime(2026, 5, 4) + timedelta(minutes=minutes)).strftime(form)


def test_a_column_of_dates_is_used_unasked():
    assert read(SHEETS / "dates.csv", "h", gaps="time") == ([26] * 4, "")
    assert read(SHEETS / "dates.csv", "h", gaps="time", date="date") == ([26] * 4, "")
    assert read(SHEETS / "dates.csv", "h", gaps="time", date="none") == ([2] * 4, "")


@pytest.mark.parametrize(
    "form",
    ["%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%d %b %Y", "%a %d %B", "%Y%m%d", "%F 00:00:00", "%d"],
)
def test_dates_in_any_spelling(write, form):
    days = [datetime(2026, 5, day).strftime(form) for day in (13, 14, 15)]
    path = write("at;day", *map("{};{}".format, ["8:00", "10:00", "12:00"], days))
    assert read(path, "h", gaps="at") == ([26, 26], "")


def test_a_date_may_stand_only_on_its_first_row(write):
    path = write("on,at", "2026-05-04,8:00", ",20:00", "2026-05-05,21:00")
    assert read(path, "h", gaps="at") == ([12, 25], "")


def test_one_of_several_columns_of_dates_is_named(write):
    path = write("from,start,to,end", "2026-05-04,8:00,2026-05-06,9:00")
    refused(path, r"column 1 \(from\) or 3 \(to\); give 'date'", **SPAN)
    assert read(path, "h", **SPAN, date="from,to") == ([49], "")


@pytest.mark.parametrize(
    ("pattern", "between"), [("%d/%m/%Y", ","), ("%d/%m/%Y %H:%M", ","), ("%d/%m/%Y %H:%M", " ")]
)
def test_a_format_settles_day_and_month(write, pattern, between):
    rows = [f"0{day}/02/2026{between}8:00" for day in (1, 2)]
    path = write("on,at" if between == "," else "at", *rows)
    refused(path, "line 2: '01/02/2026.* may be day/month or month/day.*--stamp-format", gaps="at")
    assert read(path, "h", gaps="at", format=pattern) == ([24], "")


@pytest.mark.parametrize(
    ("cells", "cause", "pattern", "gaps"),
    [
        (["830", "845", "1010"], "line 2: '830' may be a clock", "%H%M", [15, 85]),
        (["2350", "5", "130"], "may be a clock", "%H%M", [15, 85]),
        (range(505, 560, 4), "line 2: '505' may be a clock", "%H%M", [4] * 13),
        (["95930", "100030"], "may be a clock", "%H%M%S", [1]),
        (["9.45", "10", "10.5"], "may be a clock", "%H.%M", [15, 50]),
        (["12:30", "31:00"], "line 3: '31:00' may be m:ss", "%M:%S", [18.5]),
        (["14.03.24", "15.03.24"], "may be a date or a clock", "%d.%m.%y", [1440]),
    ],
)
def test_stamps_that_can_be_read_in_two_ways_need_a_format(write, cells, cause, pattern, gaps):
    path = write("at", *cells)
    refused(path, cause, gaps="at")
    assert read(path, gaps="at", format=pattern) == (gaps, "")


def test_a_format_puts_a_short_year_first(write):
    path = write("at", "24-03-14 9:00", "24-03-15 9:00")
    assert read(path, gaps="at", format="%y-%m-%d %H:%M") == ([1440], "")


def test_a_night_shift_under_one_date_is_named(write):
    path = write("d,a", *(f"2026-05-04,{at}" for at in ("23:40", "23:50", "0:05", "0:15")))
    assert "sorted line 4: out of order" in read(path, gaps="a")[1]


def test_numbers_that_look_like_a_clock_need_a_unit(write):
    assert read(write("at", 550, 605), gaps="at", unit="min") == ([55], "")


def test_clock_times_with_no_colon(capsys):
    path = SHEETS / "no_colon.csv"
    refused(path, "--stamp-format", **SPAN)
    words = "--start start --end end --stamp-format %H%M --time-unit min --format json"
    assert main(["fit", str(path), *words.split()]) == 0
    assert json.loads(capsys.readouterr().out)["mean"] == pytest.approx((15 + 15 + 10) / 3)


@pytest.mark.parametrize(
    ("rows", "keys", "cause"),
    [
        (["a,b", "9:00,9:05"], {"start": "a", "end": "A"}, "one column is given twice"),
        (["a,b", "9:00,9:05"], {"start": "a", "end": "1"}, "one column is given twice"),
        (["a", "Dec 31 23:00", "Jan 1 1:00"], {"gaps": "a"}, "have no year"),
        (["a", "13/02/2026", "02/14/2026", "15/02/2026"], {"gaps": "a"}, "day/month"),
        (["d,a", "4 Mai 2026,8:00", "5 Mai 2026,9:00"], {"gaps": "a"}, "line 2: .* has no date"),
        (["a", "9:00", "9:05"], {"gaps": "a", "format": "%Q %H"}, "no strptime pattern"),
        (["a", "9:00", "9:05"], {"gaps": "a", "format": "hh:mm"}, "write a strptime pattern"),
        (["d,a", "1,5"], {"column": "a", "date": "d"}, "'date' is for start and end"),
    ],
)
def test_what_cannot_be_settled_is_refused(write, rows, keys, cause):
    refused(write(*rows), cause, **keys)


@pytest.mark.parametrize("form", ['"Mar 14, {}"', "Mar 14, {}", "{}", "14th March 2026 {}"])
def test_an_hour_with_no_minutes_is_kept(write, form):
    path = write("at", *map(form.format, ["9am", "11 AM", "12:30 p.m.", "2pm"]))
    assert read(path, gaps="at") == ([120, 90, 90], "")


def test_an_unknown_unit_in_a_heading_is_asked_about():
    refused(SHEETS / "heading.csv", "line 2: '90' .*'sekunden'.*'unit'", column="2")
    assert read(SHEETS / "heading.csv", column="2", unit="s") == ([1.5, 2, 2.5, 1], "")


@pytest.mark.parametrize(
    "heading",
    [
        *("lama [detik]", "Zeit in Stunden", "czas, godz.", "t/Std", "Dauer_Sekunden"),
        *("took (1/100 min)", "wait seconds", "WaitSec", "took (s) per job", "hours_per_job"),
    ],
)
def test_other_headings_that_seem_to_carry_a_unit(write, heading):
    refused(write(f"n;{heading}", "1;90"), "say which with 'unit'", column="2")


@pytest.mark.parametrize("heading", ["time in queue", "second pass", "took (in min)", "job_time"])
def test_headings_that_leave_no_doubt(write, heading):
    assert read(write(f"n;{heading}", "1;90"), column="2") == ([90], "")


def test_seconds_after_a_dot_need_a_format(write):
    path = write("t", *(f"{k % 3}.{4 * k:02}" for k in range(1, 15)))
    assert read(path, "s", format="%M.%S")[0][:5] == [64, 128, 12, 76, 140]
    assert read(path)[0][:2] == [1.04, 2.08]


def test_long_gaps_between_plain_numbers_are_named(write):
    times, notes = read(write("t", 1, 3, 6, 8, 70, 72, 75, 77, 180, 182), gaps="t")
    assert sum(times) == 181
    assert "kept lines 6, 10: a time far longer" in notes


def test_names_are_not_summaries(write):
    assert read(SHEETS / "names.csv", column="minutes") == ([4, 9, 5, 11, 6, 3], "")
    path = write("who,t", "Ann,4", "Total Oil,8", "Sum,7", "Bo,5", "Min,3", "Max,11")
    assert read(path, column="t")[0] == [4, 8, 7, 5, 3, 11]
    assert read(write("case,t", "1,4", "SD,9", "3,5"), column="t") == ([4, 9, 5], "")


def test_summaries_among_names_are_found(write):
    path = write("who,t", "Max,4", "Bo,9", "Subtotal,13", "Li,5", "Max,3", "Total,21", "Min,3")
    times, notes = read(path, column="t")
    assert times == [4, 9, 5, 3]
    assert "lines 4, 7, 8: a summary" in notes


def test_a_name_may_follow_a_summary(write):
    path = write("who,t", "Ann,4", "Bo,8", "Average,6", "Max,9", "Li,5")
    assert read(path, column="t")[0] == [4, 8, 9, 5]


def test_most_cells_may_be_empty(write):
    times, notes = read(SHEETS / "blanks.csv", column="repair")
    assert times == [12, 20, 16]
    assert "lines 2, 3, 5, 6, 8: an empty cell" in notes
    assert read(write("who,t", "A,", "B,-", "C,-", "D,-", "E,7", "F,9"), column="2")[0] == [7, 9]
    refused(write("t", "jam", "late", "rework", 7), "too few rows", column="t")


def test_midnight_may_stand_for_never():
    times, notes = read(SHEETS / "never.csv", "s", **SPAN)
    assert (len(times), np.mean(times)) == (30, pytest.approx(168.93, abs=0.005))
    assert "lines 6, 12, 18, 24, 30, 36: a time of 0 stands for none" in notes
    assert len(read(SHEETS / "never.csv", gaps="start")[0]) == 29


@pytest.mark.parametrize(
    ("form", "never"), [("%H:%M", "0:00"), ("%F %T", "1970-01-01 00:00:00"), ("%H%M", "0000")]
)
def test_a_start_alone_may_stand_for_never(write, form, never):
    a, b, c, d, e = (clock(540 + 5 * k, form) for k in range(5))
    assert read(write("start,end", f"{a},{b}", f"{never},{c}", f"{d},{e}"), **SPAN)[0] == [5, 5]


def test_a_real_midnight_is_kept(write):
    assert read(write("start,end", "23:50,0:00", "0:00,0:07"), **SPAN) == ([10, 7], "")
    assert read(write("at", "8:00", "16:00", "0:00", "8:00"), "h", gaps="at") == ([8] * 3, "")
    assert read(write("start,end", "0:00,2:00", "0:00,2:05"), **SPAN) == ([120, 125], "")


def test_a_model_is_told_of_many_zeros(write):
    notes = in_a_model(write("t", "0:00:00", "0:03:00", "0:04:00"), "min").notes
    assert "kept line 2: a time of 0" in notes[0]


def test_midday_breaks_are_named_with_the_mean_of_the_other_gaps():
    notes = read(SHEETS / "sessions.csv", "s", gaps="called")[1]
    assert "left out line 20: the gap before it" in notes
    assert "kept lines 11, 29: a time far longer than the rest, which average 886.75 s" in notes


def test_a_lunch_hour_is_found_among_random_gaps(write):
    minutes = np.random.default_rng(1).uniform(0, 480, (10, 96))
    minutes += 540 + 60 * (minutes > 180) + 1440 * np.arange(10)[:, None]
    path = write("at", *(clock(m, "%F %T") for m in np.sort(minutes.ravel())))
    assert len(read(path, gaps="at")[0]) == 960 - 20


@pytest.mark.parametrize("sigma", [0.5, 1, 1.5])
def test_long_lognormal_gaps_are_seldom_taken_for_closed_hours(write, sigma):
    logs = np.random.default_rng(1).lognormal(0, sigma, (40, 200)).cumsum(axis=1)
    paths = [write("at", *(clock(m, "%F %T") for m in minutes)) for minutes in logs]
    counts = [len(in_a_model(path, "min", gaps="at")) for path in paths]
    assert counts.count(199) >= 38


def test_a_long_break_among_random_gaps_is_left_out(write):
    gaps = np.random.default_rng(1).exponential(3, 200)
    gaps[100] = 90
    times, notes = read(write("at", *(clock(m, "%F %T") for m in gaps.cumsum())), gaps="at")
    assert len(times) == 198
    assert "left out line 102: the gap before it" in notes


def test_a_wrong_hour_in_an_end_is_named_with_the_mean_of_the_rest():
    notes = read(SHEETS / "wrong_hour.csv", "s", **SPAN)[1]
    assert "kept line 22: a time far longer than the rest, which average 103.03 s" in notes


def test_a_long_job_that_held_up_the_next_is_kept_and_named(write):
    stamps = [*range(540, 560, 2), *range(620, 630, 2)]
    rows = map("{},{}".format, map(clock, stamps), map(clock, stamps[1:]))
    times, notes = read(write("start,end", *rows), **SPAN)
    assert times == [2] * 9 + [62] + [2] * 4
    assert "kept line 11: a time far longer than the rest, which average 120 s" in notes


def test_a_wrong_hour_in_an_arrival_is_left_out():
    times, notes = read(SHEETS / "wrong_hour_arrival.csv", "s", gaps="arrived")
    assert (len(times), sum(times)) == (31, 87 * 60)  # 15:04:20 to 16:31:20
    assert notes.endswith("left out line 11: out of order, and far from every other stamp")


@pytest.mark.parametrize("slip", [-240, 240])
@pytest.mark.parametrize("row", [1, 5, 10])
def test_a_wrong_hour_with_no_dates(write, slip, row):
    path = write("at", *(clock(600 + 3 * k + slip * (k == row)) for k in range(12)))
    times, notes = read(path, gaps="at")
    assert sorted(times) == [3] * 9 + [6]
    assert notes.endswith(f"line {row + 2}: out of order, and far from every other stamp")


def test_time_cells_past_24_hours():
    assert read(SHEETS / "past_midnight.xlsx", **SPAN) == ([70, 95, 80, 110, 85, 90, 150], "")


@pytest.mark.parametrize("shown", ["hh:mm:ss", "[h]:mm"])
@pytest.mark.parametrize("is_1904", [False, True])
def test_long_negative_and_failed_time_cells(tmp_path, shown, is_1904):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx", {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        style = book.add_format({"num_format": shown})
        sheet.write_column(0, 0, ["t", time(0, 30), 1.5, 1, -15 / 1440], style)
        sheet.write_formula(5, 0, "=1/0", style, "#DIV/0!")
        sheet.write_formula(6, 0, "=A2-A3", style, -1.25)
    times, notes = read(path, "h")
    assert times == [0.5, 36, 24]
    assert "lines 5, 7: a negative time" in notes
    assert "line 6: not a time ('#DIV/0!')" in notes
