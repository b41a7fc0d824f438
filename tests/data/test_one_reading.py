"""A model holds what it read, and `fit` and `new --from` read stamps and labels alike."""

import pandas as pd
import pytest

import simmodels

pytestmark = pytest.mark.usefixtures("short_trials")

VISIT = {"start": "start", "end": "end"}


def drafted(source, **columns):
    return simmodels.model_from_log(source, **VISIT | columns).model


@pytest.mark.parametrize("later", [None, "a,b\n" + "1,9\n" * 3])
def test_a_result_does_not_read_its_data_again(write, tmp_path, later):
    path = write("a,b\n" + "9,1\n" * 3)
    phases = [
        {
            "name": name,
            "queue": 1,
            "service": {"dist": "empirical", "file": str(path), "column": name},
        }
        for name in "ab"
    ]
    model = {"arrivals": {"saturated": True}, "phases": phases, "run": {"duration": 900}}
    result = simmodels.simulate(model)
    path.write_text(later) if later else path.unlink()
    assert result.bottleneck.names == ("a",)
    simmodels.save(result, tmp_path / "line.xlsx")
    swept = simmodels.sweep(result.model, {"a.speed": ["100%", "300%"]}, workers=2)
    assert [design["a.service_mean"].mean for design in swept.designs] == [9, 3]
    if later:
        assert simmodels.load(model) != result.model


def test_a_scenario_reads_its_column_from_the_file_as_it_was(write):
    path = write("old,new\n5,4\n5,4\n")
    phase = {"name": "a", "service": {"dist": "empirical", "file": str(path), "column": "old"}}
    scenarios = {"new": {"a.service.column": "new"}}
    model = simmodels.load({"arrivals": {"times": [0]}, "phases": [phase], "scenarios": scenarios})
    path.unlink()
    assert simmodels.compare(model)["new"]["time_in_system_mean"].mean == 4


@pytest.mark.parametrize(
    ("heading", "days", "pattern"),
    [
        ("date", ("240304", "240321"), "%y%m%d"),
        ("Datum", ("240304", "240304", "240321"), "%y%m%d"),
        ("date", ("40324", "210324"), "%d%m%y"),
        ("date", ("0320", "0406"), "%m%d"),
    ],
)
def test_dates_with_no_separators_are_asked_about(write, heading, days, pattern):
    path = write(f"{heading},start,end\n" + "".join(f"{day},09:00:00,09:10:00\n" for day in days))
    with pytest.raises(simmodels.ModelError, match="year first or last"):
        drafted(path)
    with pytest.raises(simmodels.ModelError, match="year first or last"):
        simmodels.fit(path, gaps="start")
    assert drafted(path, stamp_format=pattern).run.duration == 18 * 24 * 60


@pytest.mark.parametrize("day", ["", "2024-03-04 "])
def test_a_stamp_of_0_in_a_log_means_never(write, day):
    rows = [
        "0:00 9:00 9:04",
        "9:02 9:04 9:08",
        "9:03 0:00 0:00",
        "0:00 9:20 9:24",
        "9:21 9:24 9:28",
    ]
    lines = (",".join(f"{day}{clock}:00" for clock in row.split()) for row in rows)
    path = write("\n".join(["queued,start,end", *lines]))
    model = drafted(path, arrived="queued")
    (phase,) = model.phases
    assert (model.arrivals[0].interval.expected, phase.service.expected) == (21 / 4, 4)
    assert phase.patience
    assert simmodels.fit(path, **VISIT, time_unit="min").mean == 4


@pytest.mark.parametrize("never", ["2024-03-05 00:00:00", "1900-01-01 00:00:00"])
def test_never_is_told_from_midnight_in_the_evening_too(write, never):
    starts = pd.date_range("2024-03-04 17:10", periods=18, freq="20min")
    ends = [never if n == 15 else start + pd.Timedelta("4min") for n, start in enumerate(starts)]
    path = write("start,end\n" + "".join(f"{a},{b}\n" for a, b in zip(starts, ends, strict=True)))
    assert drafted(path).phases[0].service.expected == 4
    assert simmodels.fit(path, **VISIT, time_unit="min").mean == 4


def test_a_stray_full_stop_makes_no_other_label(write):
    labels = [("Weld", "A"), ("Weld.", "A."), ("weld ;", "a ,"), ("Weld", "B")]
    rows = (
        f'{n},"{phase}","{line}",{10 * n},{10 * n + 4}' for n, (phase, line) in enumerate(labels)
    )
    path = write("\n".join(["job,phase,line,start,end", *rows]))
    model = drafted(path, job="job", phase="phase", where="line=A")
    assert ([phase.name for phase in model.phases], model.arrivals[0].mean_rate) == (["Weld"], 0.1)
    assert simmodels.fit(path, gaps="start", where="line=A").count == 2


def test_lengths_in_a_frame_come_from_utc():
    starts = pd.Series(pd.date_range("2024-10-26 23:00", periods=30, freq="10min", tz="UTC"))
    ends = (starts + pd.Timedelta(minutes=9)).dt.tz_convert("Europe/Berlin")
    for start in (starts, starts.dt.tz_convert("Europe/Berlin")):
        frame = pd.DataFrame({"start": start, "end": ends})
        (phase,) = drafted(frame).phases
        assert (phase.channels, phase.service.expected) == (1, 9)
        assert simmodels.fit(frame, **VISIT, time_unit="min").mean == 9
    with pytest.raises(simmodels.ModelError, match="some have none"):
        drafted(pd.DataFrame({"start": starts.dt.tz_localize(None), "end": ends}))


@pytest.fixture(params=["2024-03-26", "2024-10-22"])
def desk(request, tmp_path):
    """A job every ten minutes from 8:00 to 15:50, for ten days in which the clocks change."""
    local = pd.Series(pd.date_range(request.param, periods=10 * 144, freq="10min"))
    starts = local[local.dt.hour.between(8, 15)].dt.tz_localize("Europe/Berlin")
    pd.DataFrame({"start": starts, "end": starts + pd.Timedelta(minutes=5)}).to_csv(
        tmp_path / "desk.csv", index=False
    )
    return tmp_path / "desk.csv"


def open_hours(model):
    stretches = model.arrivals[0].schedule.stretches
    hours = [(begin / 60, (begin + length) / 60) for begin, length, rate in stretches if rate]
    return hours[0][0], hours[-1][1]


@pytest.mark.parametrize("pattern", [None, "%Y-%m-%d %H:%M:%S%z"])
def test_the_time_of_day_is_that_of_each_stamps_own_clock(desk, pattern):
    assert open_hours(drafted(desk, stamp_format=pattern)) == (8, 16)
    column = {"file": str(desk), "column": "start", "format": pattern}
    shifts = {"period": "24 h", "from": {"8:00": 1, "16:00": 0}}
    model = {"time_unit": "min", "phases": [{"name": "a", "service": 5, "shifts": shifts}]}
    by_rate = simmodels.load(model | {"arrivals": {"rate": column}, "run": {"duration": 1}})
    assert open_hours(by_rate) == (8, 16)
    replay = model | {"arrivals": {"times": column}}
    assert simmodels.simulate(replay)["a.wait_max"].mean == 0
    assert simmodels.check(replay, desk, **VISIT).agrees


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Hour,Mon\n8:00,3\n9:00,9\n10:00,14\n", "times"),
        ("Hour,Mon\n8:00-9:00,3\n9:00-10:00,9\n10:00-11:00,14\n", "times"),
        ("Hour,Mon\n8,10\n9,20\n10,35\n", "times"),
        ("Date,Mon\n2024-03-04,12\n2024-03-11,40\n2024-03-18,33\n", "times"),
        ("Mon\n39\n91\n143\n130\n104\n", "rate"),
    ],
)
def test_counts_are_not_read_as_times_of_arrival(write, text, key):
    column = {"file": str(write(text)), "column": "Mon"}
    model = {"time_unit": "min", "phases": [{"name": "a", "service": 1}], "run": {"duration": 9}}
    with pytest.raises(simmodels.ModelError, match="may count the arrivals"):
        simmodels.load(model | {"arrivals": {key: column}})
    assert simmodels.load(model | {"arrivals": {key: column | {"unit": "min"}}}).arrivals[0].log
