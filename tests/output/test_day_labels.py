"""With weekdays or a date, times are told by them."""

import pytest
from lines import line, phase

import simmodels
from simmodels.output.pages import page_of
from simmodels.output.terminal import render_text


def desk(times, days="Mon-Fri", **run):
    model = line({"times": times}, phase(1, wait_target=0.5), **run)
    return model | {"time_unit": "h", "shifts": {days: "8:00-18:00"} if days else "always"}


@pytest.mark.parametrize(
    ("model", "every", "index", "label"),
    [
        (desk([9], duration="2 week"), "6 h", 15, "Thu 18:00"),
        (desk([9], duration="1 week", start="2027-01-06"), "1 d", 1, "Thu"),
        (desk([9], "daily", duration="2 d"), "6 h", 3, "18:00"),
        (desk([9], None, duration="2 d", start="2027-01-06"), "6 h", 7, "Thu 7 Jan 18:00"),
        (desk([9], duration="2 week"), "5 h", 34, "Mon (week 2) 2:00"),
    ],
)
def test_periods_are_labelled(model, every, index, label):
    periods = simmodels.simulate(model, every=every).periods
    assert periods.drop_duplicates("begin").label.tolist()[index] == label


def test_a_wait_counts_in_the_period_in_which_its_job_came():
    result = simmodels.simulate(desk([9, 17.5, 17.5], duration="1 week"), every="1 h")
    periods = dict(zip(result.period_labels(), result.by_period, strict=True))
    assert periods["Mon 9:00"].metrics["a.on_time_share"].mean == 1
    assert periods["Mon 17:00"].metrics["a.wait_mean"].mean == 14.5 / 2
    assert periods["Mon 17:00"].metrics["a.on_time_share"].mean == 0.5
    assert periods["Tue 8:00"].metrics["a.wait_mean"].mean is None
    assert periods["Mon 22:00"].metrics["a.busy_share"].mean is None
    printed = render_text(page_of(result))
    assert "on_time_share" in printed
    assert "Mon 17:00" in printed
    assert "Mon 22:00" not in printed


def test_periods_have_any_total_that_is_named():
    result = simmodels.simulate(desk([17.5], duration="2 week"), every="1 d", metrics="a.overtime")
    assert [period.metrics["a.overtime"].mean for period in result.by_period[:2]] == [0.25, 0]


def test_charts_and_the_replay_name_the_days(tmp_path):
    result = simmodels.simulate(desk([9, 9, 9], duration="3 d", start="2027-01-06"), every="6 h")
    for name in ("periods", "queues_over_time", "timeline"):
        ticks = simmodels.charts(result)[name].axes[-1].get_xticklabels()
        assert ticks[0].get_text().startswith("Wed ")
    simmodels.save(result, tmp_path / "page.html")
    assert "Wed 6 Jan" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_output_is_per_working_day():
    run = {"duration": "2 week", "start": "2027-01-04", "holidays": ["2027-01-06", "2027-01-09"]}
    result = simmodels.simulate(desk([9] * 18, **run))
    assert "2 jobs per working day" in " ".join(render_text(page_of(result)).split())
