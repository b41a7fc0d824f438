"""Timetables by weekdays give the changes that a user would work out by hand."""

import datetime

import pytest
import xlsxwriter
from lines import line, means, phase, visits

import simmodels

ALL = float("inf")


def plant(shifts=None, arrivals=None, phases=None, run=None, **top):
    model = line(arrivals or {"rate": 1}, *(phases or [phase(0.1)]), **(run or {"duration": 168}))
    return model | {"time_unit": "h"} | ({"shifts": shifts} if shifts else {}) | top


def changes(timetable):
    return {float(time): value for time, value in timetable.changes}


def shifts_of(model, settings=None, k=0):
    return changes(simmodels.load(model, settings).phases[k].shifts)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"Mon-Tue": "6:00-22:00"}, {0: 0, 6: ALL, 22: 0, 30: ALL, 46: 0}),
        ({"monday to TUESDAY": "6am – 10pm"}, {0: 0, 6: ALL, 22: 0, 30: ALL, 46: 0}),
        ({"Mon-Wed": "6:00-8:00", "Tue": "closed"}, {0: 0, 6: ALL, 8: 0, 54: ALL, 56: 0}),
        ({"Tue": ["6:00-8:00", "9:00-9:30"]}, {0: 0, 30: ALL, 32: 0, 33: ALL, 33.5: 0}),
        ({"Sun": "22:00-6:00"}, {0: ALL, 6: 0, 166: ALL}),
        ({"Sat-Mon": "0:00-24:00"}, {0: ALL, 24: 0, 120: ALL}),
        ({"Mon": {"8:00": 3, "12:00": 2, "17:00": 0}}, {0: 0, 8: 3, 12: 2, 17: 0}),
        ({"Mon": {"22:00": 3, "2:00": 2, "6:00": 0}}, {0: 0, 22: 3, 26: 2, 30: 0}),
        ({"Mon": {"8:00-16:00": 2, "10:00-18:00": 1}}, {0: 0, 8: 2, 10: 3, 16: 1, 18: 0}),
        ({"daily": "6:00-14:00", "breaks": "10:00-10:30"}, {0: 0, 6: ALL, 10: 0, 10.5: ALL, 14: 0}),
        ({"Mon": "22:00-6:00", "breaks": ["2:00-3:00"]}, {0: 0, 22: ALL, 26: 0, 27: ALL, 30: 0}),
    ],
)
def test_days_give_their_changes(typed, expected):
    assert shifts_of(plant(phases=[phase(1, 3, shifts=typed)])) == expected


def test_both_spellings_give_the_same_figures():
    def model(rate, shifts):
        desk = phase({"dist": "exponential", "mean": 0.3}, 2, shifts=shifts)
        return plant(arrivals={"rate": rate}, phases=[desk], run={"duration": 400})

    by_days = model({"Mon-Tue": {"8:00": 5, "17:00": 0}}, {"Mon-Tue": "9:00-18:00"})
    rate = {"period": 168, "from": {8: 5, 17: 0, 32: 5, 41: 0}}
    shifts = {"period": 168, "from": {9: "all", 18: 0, 33: "all", 42: 0}}
    assert means(by_days) == means(model(rate, shifts))


def test_time_zero_is_the_start_date():
    friday = {"duration": 168, "start": "2027-01-08"}
    assert shifts_of(plant({"Mon": "6:00-8:00"}, run=friday)) == {0: 0, 78: ALL, 80: 0}


def test_the_plants_shifts_are_the_default():
    phases = [
        phase(0.1),
        phase(0.1, shifts="always"),
        phase(0.1, "unlimited", needs={"crew": 1}),
        phase(0.1, shifts={"at_end": "clear"}),
        phase(0.1, shifts={"Tue": "1:00-2:00"}),
    ]
    typed = plant({"Mon": "6:00-8:00", "at_end": "requeue"}, phases=phases, resources={"crew": 2})
    model = simmodels.load(typed)
    usual, always, delay, clearing, own = (each.shifts for each in model.phases)
    crew = model.resources["crew"].shifts
    assert changes(usual) == changes(clearing) == changes(crew) == {0: 0, 6: ALL, 8: 0}
    assert always is delay is None
    assert [each.at_end for each in (usual, clearing, own, crew)] == [
        "requeue",
        "clear",
        "finish",
        "pause",
    ]


def test_paths_reach_into_days_that_are_inherited():
    typed = plant({"Mon-Tue": {"8:00": 2, "12:00": 0}}, phases=[phase(0.1, 3), phase(0.1, 3)])
    model = simmodels.load(typed)
    usual = {0: 0, 8: 2, 12: 0, 32: 2, 36: 0}
    assert shifts_of(model, {"shifts.Sat": "0:00-1:00"}, 1) == usual | {120: ALL, 121: 0}
    assert shifts_of(model, {"a.shifts.tuesday.08:00": 3}) == usual | {32: 3}
    assert shifts_of(model, {"a.shifts.tuesday.08:00": 3}, 1) == usual
    assert shifts_of(model, {"a.shifts.Mon-Tue.10:00": 1}) == usual | {10: 1, 34: 1}
    assert shifts_of(model, {"a.shifts.Mon.7:00": 1}) == usual | {7: 1}
    assert shifts_of(model, {"a.shifts.Mon.12:00": None}) == {0: 0, 8: 2, 36: 0}
    night = {"shifts.Mon": {"22:00": 3, "6:00": 0}, "shifts.Mon.2:00": 1, "shifts.Mon.21:00": 2}
    assert shifts_of(model, night) == {0: 0, 21: 2, 22: 3, 26: 1, 30: 0, 32: 2, 36: 0}
    assert shifts_of(model, {"shifts.Mon": "closed"}) == {0: 0, 32: 2, 36: 0}


def test_a_sweep_of_the_plants_shifts_reaches_every_phase():
    model = plant({"Mon": "0:00-10:00"}, {"saturated": True}, [phase(1)])
    study = simmodels.sweep(model, {"shifts.Sat": ["closed", "0:00-5:00"]}, maximize="served")
    assert [design["served"].mean for design in study.designs] == [10, 15]
    assert "5 more jobs per week" in study.sentence


def test_a_holiday_closes_the_shift_that_begins_on_it():
    run = {"duration": 168, "start": "2027-01-04", "holidays": ["2027-01-05..2027-01-06"]}
    model = plant({"Mon-Thu": "22:00-6:00"}, {"saturated": True}, [phase(4)], run)
    assert [visit.started for visit in visits(model, "a") if visit.started] == [22, 26, 94, 98]


def test_a_holiday_has_no_arrivals_and_leaves_the_other_days_their_own():
    run = {"duration": 336, "start": "4 Jan 2027", "holidays": ["5.1.2027", "2027-01-11"]}
    rate = {"Mon-Wed": {"8:00": 100, "12:00": 300, "14:00": 0}}
    model = plant(arrivals={"rate": rate}, phases=[phase(0, "unlimited")], run=run)
    times = [visit.entered for visit in visits(model, "a")]
    assert {time // 24 for time in times} == {0, 2, 8, 9}
    assert all(8 <= time % 24 <= 14 for time in times)
    for day in (0, 2, 8, 9):  # Poisson counts, to within four standard deviations
        assert abs(sum(8 <= time - 24 * day < 12 for time in times) - 400) < 80
        assert abs(sum(12 <= time - 24 * day < 14 for time in times) - 600) < 98


def test_a_log_with_dates_sets_the_start_and_counts_from_it(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("came\n2027-01-08 09:00\n2027-01-09 10:00\n")  # a Friday and a Saturday
    arrivals = {"times": {"file": str(log)}}
    model = plant({"Mon-Fri": "8:00-16:00"}, arrivals, [phase(1)], {"seed": 0})
    assert [(v.entered, v.started) for v in visits(model, "a")] == [(9, 9), (34, 80)]
    model["run"]["start"] = "2027-01-07"
    assert [(v.entered, v.started) for v in visits(model, "a")] == [(33, 33), (58, 104)]
    with pytest.raises(simmodels.ModelError, match=r"begins on 2027-01-08, before run\.start"):
        simmodels.load(model, {"run.start": "2027-01-09"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shifts": "6:00-22:00"}, "name the days"),
        ({"shifts": {"Mom-Fri": "6:00-22:00"}}, "did you mean 'Mon-Fri'"),
        ({"shifts": {"Mon-Wed": "6:00-8:00", "Wed-Fri": "7:00-9:00"}}, "Wed is also in"),
        ({"shifts": {"Mon": ["22:00-2:00", "2:30-6:00"]}}, "after 22:00-2:00 is ambiguous"),
        ({"shifts": {"Mon": {"17:00": 0, "8:00": 1}}}, "put them in order"),
        ({"shifts": {"at_end": "pause"}}, "has no hours"),
        ({"shifts": {"Mon": "9-5"}}, "ambiguous; use the 24-hour clock"),
        ({"shifts": {"Mon": "6:00-25:00"}}, "'25:00' is not a time of day"),
        ({"shifts": {"Mon": "6:00-8:00", "period": 24}}, "write the timetable in one way"),
        ({"arrivals.rate": {"Mon": "8:00-9:00"}}, "give each time and the rate"),
        ({"run.start": "01/02/2027"}, "write 2027-01-02 or 2027-02-01"),
        ({"run.holidays": ["2027-01-05"]}, "add 'start:'"),
        ({"run.holidays": ["2027-01-05"], "shifts": None}, "only weekly timetables"),
    ],
)
def test_mistakes_are_named_once(settings, message):
    model = plant({"Mon": "6:00-8:00"}, phases=[phase(0.1), phase(0.1)])
    with pytest.raises(simmodels.ModelError, match=message) as refusal:
        simmodels.load(model, settings)
    assert len(refusal.value.problems) == 1


# Half-hours with 10 and 15 jobs on Monday, and 4 and 0 on Tuesday.
RATES = {0: 0, 8: 20, 8.5: 30, 9: 0, 32: 8, 32.5: 0}


def rates_in(path, **keys):
    model = simmodels.load(plant(arrivals={"rate": {"file": str(path), **keys}}))
    return changes(model.arrivals[0].schedule)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Hour,Mon,Tue\n8:00,10,4\n8:30,15,0\n", {}),
        ("Calls in week 2\n\nTime;MONDAY;Tuesday;Total\n08:00;10,0;4;14\n08:30;15;;15\n", {}),
        ("Tue,Mon,Hour,Remarks\n,,(start),\n4,1.0E+01,8:00,busy\n-,15,8:30,\nTotal,25,,\n", {}),
        ("From,To,Mon,Tue\n8:00,8:29,10,4\n8:30,8:59,15,0\n", {}),
        ("Time,2027-01-04,2027-01-05\n8:00:00,10,4\n8:29:59.999,15,0\n", {}),
        ("Day,From,To,N\nMon,8:00,8:30,10\nMon,8:30,9:00,15\nTue,8:00,8:30,4\n", {"count": "N"}),
        ("Day,8:00-8:30,8:30-9:00\nMon,10,15\nTue,4,0\n", {}),
        ("Day,Time,Calls\nMon,8:00,10\n,8:30,15\nTue,8:00,4\n,8:30,0\n", {"count": "calls"}),
        (
            "When,N\n2027-01-04 08:00,10\n2027-01-04 08:30,15\n"
            "2027-01-05 08:00,4\n2027-01-05 08:30,0\n",
            {"count": "N"},
        ),
    ],
)
def test_a_forecast_as_people_save_it(tmp_path, text, keys):
    (tmp_path / "forecast.csv").write_text(text)
    assert rates_in(tmp_path / "forecast.csv", **keys) == RATES


def test_a_forecast_in_a_workbook_with_cells_of_time(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "forecast.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Hour", "Mon", "Tue"])
        for row, (minute, *jobs) in enumerate([(0, 10, 4), (30, 15, 0)], 1):
            clock = book.add_format({"num_format": "h:mm"})
            sheet.write_datetime(row, 0, datetime.time(8, minute), clock)
            sheet.write_row(row, 1, jobs)
    assert rates_in(tmp_path / "forecast.xlsx") == RATES


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("Hour,Mon,Tuy\n8:00,10,4\n9:00,15,0\n", {}, "'Tuy' is no weekday"),
        ("Hour,Mon,Tue\n0800,10,4\n0900,15,0\n", {}, "no column with the time of day"),
        ("Hour,Mon\n8:00,10\n9:00,\n10:00,4\n", {}, "line 3: Mon 9:00 is empty"),
        ("Hour,Mon\n8:00,10\n9:00,-3\n", {}, "line 3: '-3' is not a number"),
        ("Hour,Mon\n11:00,1\n12:00,2\n1:00,3\n", {}, "use the 24-hour clock"),
        ("Day,At,N\nMom,8:00,1\nMon,9:00,2\n", {"count": "N"}, "line 2: 'Mom' is not a weekday"),
        ("Day,At,N\nMon,8:00,1\nMon,8:00,2\n", {"count": "N"}, "given twice"),
    ],
)
def test_a_faulty_forecast_is_refused_with_its_cause(tmp_path, text, keys, message):
    (tmp_path / "forecast.csv").write_text(text)
    with pytest.raises(simmodels.ModelError, match=message):
        rates_in(tmp_path / "forecast.csv", **keys)


def test_a_grid_of_shifts_holds_channels(tmp_path):
    (tmp_path / "rota.csv").write_text("Hour,Mon,Tue\n8:00,2,1\n10:00,3,1\n")
    model = plant(phases=[{"service": 1, "shifts": {"file": str(tmp_path / "rota.csv")}}])
    assert shifts_of(model) == {0: 0, 8: 2, 10: 3, 12: 0, 32: 1, 36: 0}
    assert simmodels.load(model).phases[0].channels == 3


def test_the_rows_of_a_rota_may_overlap(tmp_path):
    text = "Shift,From,To,Mon\nEarly,6:00,14:00,2\nLate,14:00,22:00,1\nDay,8:00,16:00,3\n"
    (tmp_path / "rota.csv").write_text(text)
    model = plant(phases=[{"service": 1, "shifts": {"file": str(tmp_path / "rota.csv")}}])
    assert shifts_of(model) == {0: 0, 6: 2, 8: 5, 14: 4, 16: 1, 22: 0}
