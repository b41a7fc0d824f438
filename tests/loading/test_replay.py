"""Columns that are replayed from one file describe the same jobs, on the model's clock."""

from pathlib import Path

import pytest
from lines import line, logged, phase

import simmodels
from simmodels import ModelError

SLIP = str(Path(__file__).parents[1] / "data" / "sheets" / "slip.csv")
SHIFT = {"period": "24 h", "from": {"8:00": 1, "17:00": 0}}


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        (path := tmp_path / "log.csv").write_text("\n".join(rows))
        return str(path)

    return write


def replayed(file, **keys):
    return {"dist": "sequence", "file": file, **keys}


def in_minutes(arrivals, *phases):
    return line(arrivals, *phases) | {"time_unit": "min"}


def jobs(model):
    """When each job starts, how long it takes, and the warnings about data."""
    result, visits = logged(model)
    told = " ".join(warning.message for warning in result.warnings if warning.kind == "data")
    return sorted((visit.started, visit.finished - visit.started) for visit in visits), told


def test_a_blank_takes_its_whole_row_out():
    log = {"times": {"file": SLIP, "column": "arrived"}}
    model = in_minutes(log, phase(replayed(SLIP, start="start", end="end")))
    served, told = jobs(model)
    assert served == [(0, 5), (20, 30), (50, 1)]
    assert "line 3" in told
    changed = simmodels.load(simmodels.load(model), {"a.channels": 2})
    assert changed.arrivals[0].times.floats().tolist() == [0, 20, 30]
    assert len(simmodels.load(changed, {"a.service": 1}).arrivals[0].times) == 4


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (2, 0, 1), (0, 2, 1)])
@pytest.mark.parametrize("day", ["", "2026-05-04 "])
def test_a_log_meets_its_shift_in_any_order(write, order, day):
    rows = [f"{day}08:00,10", f"{day}08:30,11", f"{day}09:00,12"]
    file = write("at,took", *(rows[k] for k in order))
    log = {"times": {"file": file, "column": "at"}}
    served, told = jobs(in_minutes(log, phase(replayed(file, column="took"), shifts=SHIFT)))
    assert served == [(480, 10), (510, 11), (540, 12)]
    assert bool(told) == (order != (0, 1, 2))


def test_time_0_is_the_local_midnight_when_shifts_are_added(write):
    file = write("at", "2026-05-04T05:00+07:00", "2026-05-05T09:00+07:00")
    model = simmodels.load(in_minutes({"times": {"file": file}}, phase(1)))
    assert model.arrivals[0].times.floats().tolist() == [0, 28 * 60]
    model = simmodels.load(model, {"a.shifts": SHIFT})
    assert model.arrivals[0].times.floats().tolist() == [5 * 60, 33 * 60]


def test_changing_rates_set_the_clock_too(write):
    log = {"type": "booked", "times": {"file": write("at", "9:00")}}
    others = {"type": "other", "rate": {"period": "24 h", "from": {"0:00": "1/h"}}, "count": 1}
    model = simmodels.load(in_minutes([log, others], phase(1)))
    assert model.arrivals[0].times.floats().tolist() == [540]


@pytest.mark.parametrize(("first", "start"), [({"first": 0}, 0), ({}, 20)])
def test_replayed_gaps_stay_with_their_rows(write, first, start):
    file = write("at,took", "8:00,1", "8:10,", "8:30,3", "9:00,4")
    arrivals = {"interval": replayed(file, gaps="at"), "count": 3, **first}
    served, _ = jobs(in_minutes(arrivals, phase(replayed(file, column="took"))))
    assert served == [(start, 1), (start + 30, 3), (start + 60, 4)]  # 20 is the mean gap


def test_each_type_keeps_its_own_rows_on_one_clock(write):
    file = write("x,y,took", "8:00,,1", ",8:10,2", "8:20,,3")
    arrivals = [{"type": name, "times": {"file": file, "column": name}} for name in "xy"]
    service = replayed(file, column="took")
    by_type = {name: {"service": service} for name in "xy"}
    assert jobs(in_minutes(arrivals, phase(9, by_type=by_type)))[0] == [(0, 1), (10, 2), (20, 3)]
    with pytest.raises(ModelError, match="by_type"):
        simmodels.load(in_minutes(arrivals, phase(service)))


def test_a_clock_that_goes_back_is_a_new_day(write):
    log = {"times": {"file": write("at", "9:00", "10:00", "11:00", "9:30", "10:30", "11:30")}}
    model = simmodels.load(in_minutes(log, phase(1)))
    assert model.arrivals[0].times.floats().tolist() == [0, 60, 120, 1470, 1530, 1590]
    write("at", "11:40", "12:10", "12:50", "1:05", "1:20", "1:45")
    assert "began a new day at line 5" in jobs(in_minutes(log, phase(1)))[1]


def test_repairs_do_not_belong_to_jobs(write):
    file = write("at,repair", "8:00,", "8:10,5", "8:20,")
    breakdowns = {"uptime": 100, "repair": replayed(file, column="repair")}
    model = in_minutes({"times": {"file": file, "column": "at"}}, phase(1, breakdowns=breakdowns))
    assert len(jobs(model)[0]) == 3


def test_steps_and_amounts_keep_to_their_rows(write):
    file = write("at,load,cut,bolts", "0,1,2,3", "10,2,,50", "20,3,4,5")
    steps = [
        {"service": replayed(file, column="load")},
        {
            "service": replayed(file, column="cut"),
            "gives": {"bolts": replayed(file, column="bolts")},
        },
    ]
    log = {"times": {"file": file, "column": "at"}}
    model = in_minutes(log, {"steps": steps}) | {"stocks": {"bolts": {}}}
    assert jobs(model)[0] == [(0, 3), (20, 7)]
    assert simmodels.simulate(model)["bolts.given"].mean == 8


def test_a_mix_of_types_can_replay_its_arrivals_but_not_its_services(write):
    file = write("at,work", "0,1", "10,2", "20,3")
    log = {"times": {"file": file, "column": "at"}, "type": {"x": 0.5, "y": 0.5}}
    assert jobs(in_minutes(log, phase(1)))[0] == [(0, 1), (10, 1), (20, 1)]
    work = replayed(file, column="work")
    for keys in ({"service": work}, {"service": 1, "by_type": {"y": {"service": work}}}):
        with pytest.raises(ModelError, match="row by row for a mix"):
            simmodels.load(in_minutes(log, keys))
