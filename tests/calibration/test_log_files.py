"""The forms in which people have their logs, and the odd rows in them."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from logs import COLUMNS, MONDAY, NO_ARRIVALS, ONE_PHASE, drafted, journeys, stamped

import simmodels
from simmodels import limits
from simmodels.cli.main import main
from simmodels.data.logs.reading import read_event_log

LOG = stamped(journeys(6, 20, lambda job: [("saw", 5), ("pack & go", 3)]))


def line_in(log, **columns):
    model = drafted(log, **columns)
    return model["arrivals"], model["phases"]


def as_xes(events):
    """From rows of a case, an activity, a transition and a minute."""
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<log xmlns="http://www.xes-standard.org/">\n'
    text += '<global scope="event"><string key="concept:name" value="none"/></global>\n'
    for case, rows in pd.DataFrame(events).groupby(0):
        text += f'<trace><string key="concept:name" value="{case}"/>\n'
        for _, name, transition, minute in rows.itertuples(index=False):
            stamp = (MONDAY + pd.Timedelta(minutes=minute)).isoformat()
            text += (
                f'<event><string key="concept:name" value="{name.replace("&", "&amp;")}">'
                '<string key="concept:name" value="nested"/></string>'
                f'<date key="time:timestamp" value="{stamp}.000+01:00"/>'
                + f'<string key="lifecycle:transition" value="{transition}"/>' * bool(transition)
                + "</event>\n"
            )
        text += "</trace>\n"
    return text + "</log>"


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst", "zip", "tar.gz", "GZ"])
def test_a_compressed_table_gives_the_same_line(ending, tmp_path):
    LOG.to_csv(path := tmp_path / f"log.csv.{ending}", index=False)
    assert not path.read_bytes().startswith(b"case")
    assert line_in(path, **COLUMNS) == line_in(LOG, **COLUMNS)
    assert simmodels.fit(path, start="start", end="end").mean == 4


def test_the_limit_is_on_the_unpacked_size_and_a_broken_archive_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DATA_BYTES", 10**6)
    (path := tmp_path / "log.csv.gz").write_bytes(gzip.compress(b"1\n" * 10**6))
    with pytest.raises(simmodels.ModelError, match="limit of 1 MB when it is unpacked"):
        simmodels.fit(path)
    path.write_bytes(path.read_bytes()[:50])
    with zipfile.ZipFile(two := tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.csv", "1\n")
        archive.writestr("b.csv", "2\n")
    for each in (path, two):
        with pytest.raises(simmodels.ModelError, match="cannot be unpacked"):
            simmodels.fit(each)


def test_xes_needs_no_columns_named(tmp_path):
    steps = [("saw", "start", 0), ("saw", "COMPLETE", 5)]
    steps += [("pack & go", "start", 5), ("pack & go", "complete", 8)]
    events = [(job, name, kind, 20 * job + time) for job in range(6) for name, kind, time in steps]
    (path := tmp_path / "log.xes.gz").write_bytes(gzip.compress(as_xes(events).encode()))
    assert line_in(path) == line_in(LOG, **NO_ARRIVALS)
    assert main(["new", "--from", str(path)]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]><log><trace>&a;</trace></log>', "not expanded"),
        ('<?xml version="1.0"?><log><trace><event>', "cannot be read as XES: no element found"),
        ('<?xml version="1.0" encoding="nonsense"?><log/>', "cannot be read as XES"),
        ('<?xml version="1.0"?><Workbook/>', "no XES log"),
    ],
)
def test_xml_that_is_no_plain_xes_gets_a_message(text, message, tmp_path):
    (path := tmp_path / "log.xes").write_text(text)
    with pytest.raises(simmodels.ModelError, match=message):
        simmodels.model_from_log(path)


def test_one_stamp_for_each_step_gives_routes_and_delays_but_no_channels(tmp_path):
    steps = [("open", 0), ("solve", 30), ("close", 100)]
    events = [(job, name, "", 20 * job + time) for job in range(6) for name, time in steps]
    (path := tmp_path / "log.xes").write_text(as_xes(events))
    _, phases = line_in(path)
    assert [phase["service"] for phase in phases] == ["0", "30", "0", "70", "0"]
    assert {phase["channels"] for phase in phases} == {"unlimited"}
    assert simmodels.check(simmodels.model_from_log(path).model, path).agrees


def test_a_step_with_only_a_completion_takes_no_time_and_counts_in_the_lead_time():
    steps = [("register", "complete", 0), ("repair", "start", 30), ("repair", "complete", 40)]
    steps += [("archive", "", 60)]
    events = [(job, name, kind, 10 * job + time) for job in range(2) for name, kind, time in steps]
    log = pd.DataFrame(events, columns=["job", "phase", "event", "time"])
    draft = simmodels.model_from_log(log, **{name: name for name in log})
    assert draft.nearness["time_in_system_mean"] == (60, 60)


@pytest.mark.parametrize("stamp", ["start", "end"])
@pytest.mark.parametrize(
    ("heading", "cells", "unit"),
    [("minutes", [5, 3], None), ("length", [300, 180], "s"), ("took", ["0:05:00", "3 min"], None)],
)
def test_a_length_stands_for_a_start_or_an_end(stamp, heading, cells, unit):
    log = LOG[["case", "step", stamp]].assign(**{heading: cells * 6})
    columns = {"job": "case", "phase": "step", stamp: stamp, "duration": heading, "unit": unit}
    assert line_in(log, **columns) == line_in(LOG, **NO_ARRIVALS)


def test_a_length_with_no_unit_is_asked_about():
    with pytest.raises(simmodels.ModelError, match="under 'length' with --unit"):
        simmodels.model_from_log(LOG.assign(length=5), start="start", duration="length")


@pytest.mark.parametrize("columns", [["came", "start", "end"], ["came"], ["end"]])
def test_a_wrong_year_is_left_out_and_named(columns):
    log = stamped(journeys(30, 10, lambda job: [("a", 4)]))
    log.loc[7, columns] += pd.Timedelta("365D") * (1 if columns == ["end"] else -1)
    read = read_event_log(log, **ONE_PHASE)
    assert read.notes == (
        "the frame: left out line 8: far from every other stamp, as with a wrong year",
    )
    assert read.visits.end.max() == 294 * 60


def test_a_forgotten_end_is_left_out_but_a_stop_that_held_up_the_line_is_kept():
    log = stamped(journeys(200, 10, lambda job: [("a", 4)]))
    forgotten = log.assign(end=log.end.mask(log.case == 20, log.end[150]))
    text = simmodels.model_from_log(forgotten, **ONE_PHASE).text
    assert "left out the end in line 21" in text
    assert "channels: 1 " in text
    assert "service: 4 " in text
    held_up = forgotten[~forgotten.case.between(21, 150)]
    assert not read_event_log(held_up, **ONE_PHASE).notes


def test_a_start_just_before_the_arrival_is_kept_with_no_wait():
    rows = [(1, "a", 1 / 60, 0, 4), (2, "a", 2, 4, 8), (3, "a", 20, 10, 24)]
    read = read_event_log(stamped(rows), **ONE_PHASE)
    assert (read.visits.start - read.visits.arrived).tolist() == [0, 120]
    assert [note.split(": ")[1] for note in read.notes] == ["kept line 1", "left out line 3"]


def test_round_the_clock_a_stamp_at_midnight_is_a_stamp():
    starts = np.append(np.random.default_rng(0).integers(0, 300 * 1440, 4000), 1440)
    log = stamped((n, "a", start, start, start + 7) for n, start in enumerate(starts))
    assert not read_event_log(log, **ONE_PHASE).notes


def test_a_stop_within_another_does_not_end_it():
    stops = stamped(
        (0, "", np.nan, 500 + a, 500 + b) for a, b in [(0, 100), (10, 15), (200, 205), (305, 310)]
    )
    result = simmodels.fit(stops, start="start", end="end", uptime=True, time_unit="min")
    assert result["uptime"].values.tolist() == [100, 100]


def test_a_list_of_stops_gives_breakdowns_to_paste(tmp_path, capsys):
    # Each day has a stop of 6 minutes in every 10, from 9:00.
    starts = [1440 * day + 540 + 10 * n for day in range(5) for n in range(20)]
    stops = stamped((n, "saw", np.nan, start, start + 6) for n, start in enumerate(starts))
    stops.to_csv(path := tmp_path / "stops.csv", index=False)
    assert main(["fit", str(path), "--start", "start", "--end", "end", "--uptime"]) == 0
    pasted = capsys.readouterr().out.partition("machine's phase")[2]
    (tmp_path / "line.yaml").write_text(
        "time_unit: min\nrun: {duration: 100}\narrivals: {saturated: true}\n"
        f"phases:\n- name: saw\n  service: 1{pasted}"
    )
    assert simmodels.simulate(tmp_path / "line.yaml")["saw.down_share"].mean == pytest.approx(0.6)
    both = pd.concat([stops, stops.assign(step="mill", end=stops.start + pd.Timedelta("1min"))])
    best = simmodels.fit(both, start="start", end="end", uptime=True, by="step").best
    assert [best[name]["uptime"]["mean"] for name in ("saw", "mill")] == [4, 9]
    with pytest.raises(simmodels.ModelError, match="'start' and 'end'"):
        simmodels.fit(path, uptime=True)
