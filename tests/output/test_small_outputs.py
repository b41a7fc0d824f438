"""The report of a fit, printed histograms, a model in words, and two frames, checked by hand."""

import html
import re

import pytest
from python_calamine import CalamineWorkbook

import simmodels
from simmodels.cli.main import main

# Jobs come at 0, 1, 2 and 3 and take 2 each, so they wait 0, 1, 2 and 3, and leave at 2, 4, 6, 8.
BACKLOG = {
    "time_unit": "min",
    "arrivals": {"times": [0, 1, 2, 3]},
    "phases": [{"name": "saw", "service": 2}],
    "run": {"duration": 10, "replications": 1},
}


def test_the_report_of_a_fit_gives_the_sample_and_what_to_paste(tmp_path):
    result = simmodels.fit([1 + k / 50 for k in range(101)], time_unit="min")
    simmodels.save(result, tmp_path / "fit.html")
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    words = html.unescape(re.sub(r"<[^>]*>", "", page))
    assert "101 observations; mean 2 min" in words
    assert "The best fit is uniform." in words
    assert "{dist: uniform, min: " in words
    assert 'id="histogram"' in page
    assert 'id="quantiles"' in page


def test_histograms_are_printed_class_by_class(tmp_path, capsys):
    path = tmp_path / "line.yaml"
    path.write_text(str(BACKLOG), encoding="utf-8")
    assert main([str(path), "--histogram", "saw.wait=0..3:2", "--histogram", "saw.queue=0..2"]) == 0
    rows = [" ".join(row.split()) for row in capsys.readouterr().out.splitlines()]
    waits = ["0 to under 2 2 50.00 50.00", "2 to under 3 1 25.00 75.00", "3 or more 1 25.00 100.00"]
    # One job waits from 1 to 3 and from 4 to 6, and two from 3 to 4.
    queue = ["0 5 50.00 50.00", "1 4 40.00 90.00", "2 or more 1 10.00 100.00"]
    assert [row for row in rows if row in waits + queue] == waits + queue


def test_the_frame_of_periods_has_a_row_for_each_period_and_metric():
    periods = simmodels.simulate(BACKLOG, every="5 min").periods.set_index(["metric", "begin"])
    assert periods.loc["arrived", "mean"].to_dict() == {0: 4, 5: 0}
    assert periods.loc["served", "mean"].to_dict() == {0: 2, 5: 2}
    assert periods.loc["saw.busy_share", "mean"].to_dict() == {0: 1, 5: pytest.approx(0.6)}
    assert periods.loc["served", "end"].to_dict() == {0: 5, 5: 10}


def test_the_summary_of_a_comparison_names_each_design():
    result = simmodels.compare(BACKLOG | {"scenarios": {"two saws": {"saw.channels": 2}}})
    waits = result.summary.query("metric == 'saw.wait_mean'")
    assert dict(zip(waits["name"], waits["mean"], strict=True)) == {"as it is": 1.5, "two saws": 0}


def assumed(tmp_path, model):
    """The text of the first sheet of a workbook."""
    simmodels.save(simmodels.simulate(model), tmp_path / "line.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "line.xlsx")
    rows = book.get_sheet_by_name("answer", load_merged_cells=False).to_python()
    return "\n".join(str(cell) for row in rows for cell in row)


SAW = {"name": "saw", "service": 2}
TWO_TYPES = {"interval": 5, "type": {"a": "50%", "b": "50%"}}
SHIFTS = {"period": "24 h", "from": {"0:00": 1, "8:00": 0}}


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"saw.speed": "110%"}, "speed 110%, which divides the times"),
        ({"saw.wait_target": 3}, "a wait of up to 3 min is on time"),
        ({"saw.patience": 4}, "a job gives up after 4 min"),
        ({"saw.patience": 4, "saw.when_impatient": "lost"}, "after giving up: lost"),
        ({"saw.becomes": "b"}, "new type: b"),
        ({"saw.by_type": {"a": {"service": 3}}}, "for a: 3 min"),
        ({"saw.by_channel": [{"types": ["a"]}, {}]}, "channel 1: only for a\nchannel 2: as usual"),
        ({"saw.setup": {"service": 1, "between": {"a": {"b": 4}}}}, "from a to b 4 min"),
        ({"saw.cleanup": 1}, "cleanup after each job: 1 min"),
        ({"saw.shifts": SHIFTS}, "on shift: 1 from 0:00, none from 8:00; the same every"),
        ({"saw.open_when": "saw.queue > 2"}, "opens when saw.queue > 2"),
        ({"saw.open_when": "saw.queue > 2", "saw.close_when": "saw.queue = 0"}, "closes when saw"),
        ({"saw.batch": {"size": 3, "wait": 5}}, "batches of 1 to 3, and waits up to 5 min"),
        ({"saw.split": {"into": 2, "separate": True}}, "a job goes on as 2 separate jobs"),
        ({"saw.discipline": "lifo"}, "the last job in is served first"),
        ({"saw.breakdowns": {"uptime": 50, "repair": 5}}, "stops: 50 min; a stop lasts 5 min"),
        ({"arrivals.batch": 2}, "jobs that come together: 2"),
        ({"arrivals.first": 3}, "the first comes at 3 min"),
        ({"arrivals.count": 7}, "the most jobs that come: 7"),
        ({"arrivals.until": 30}, "none after 30 min"),
        ({"arrivals.attributes.size": 2}, "size: 2"),
        ({"arrivals.priority": 2}, "priority 2 (lower goes first)"),
        ({"arrivals": {"population": 3}}, "jobs in a closed loop: 3"),
        ({"arrivals": {"saturated": True}}, "there is always a job to start"),
        ({"arrivals": {"times": [1, 2]}}, "at 2 listed times"),
        ({"types.a.counted": False}, "left out of the whole line's figures"),
        ({"types.a.route": ["saw", {"at": "saw", "service": 1}]}, "saw → saw [1 min]"),
        ({"time_target": 9}, "a lead time of up to 9 min is on time"),
    ],
)
def test_a_workbook_tells_each_assumption_in_words(tmp_path, changes, phrase):
    model = BACKLOG | {"arrivals": TWO_TYPES, "phases": [SAW], "run": {"duration": 60}}
    assert phrase in assumed(tmp_path, simmodels.load(model, changes))
