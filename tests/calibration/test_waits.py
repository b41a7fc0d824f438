"""A draft has the hours, staff and delays of its line, and tells a queue from a delay."""

import runpy

import numpy as np
import pandas as pd
import pytest
import yaml
from doc_pages import ROOT
from logs import COLUMNS, MONDAY, NO_ARRIVALS, ONE_PHASE, drafted, exported, journeys, stamped

import simmodels
from simmodels.calibration.measuring.stations import read_hours
from simmodels.calibration.measuring.weeks import SLOTS, likeliest_week
from simmodels.cli.main import main

DESK = {"name": "desk", "channels": 9, "service": 1}


def gamma(mean):
    return {"dist": "gamma", "mean": mean, "cv": 0.6}


def hidden(time):
    return {"name": "hidden", "channels": "unlimited", "service": time}


def line(*phases, rate="6/h", days=14, **more):
    run = {"duration": f"{days} d"}
    return {"arrivals": {"rate": rate}, "phases": [DESK, *phases], "run": run, **more}


def phases_of(draft):
    return {phase["name"]: phase for phase in yaml.load(draft.text, yaml.BaseLoader)["phases"]}


def test_a_queue_behind_a_delay_comes_back_as_both(tmp_path):
    log = exported(line(hidden(90), {"name": "a", "service": gamma(8)}), tmp_path)
    draft = simmodels.model_from_log(log, **NO_ARRIVALS)
    assert phases_of(draft)["a"]["channels"] == "1"
    assert "more channels will not shorten it" in draft.text
    result = simmodels.simulate(simmodels.load(draft.model, {"run.replications": 4}))
    assert result["before a.time_mean"].mean == pytest.approx(90, rel=0.06)
    # Pollaczek and Khinchine: 0.8 / 0.2 * (1 + 0.36) / 2 * 8
    assert result["a.wait_mean"].mean == pytest.approx(21.8, rel=0.3)


def test_a_plain_queue_gets_no_delay_and_no_hours(tmp_path):
    log = exported(line({"name": "a", "channels": 2, "service": gamma(15)}), tmp_path)
    phases = phases_of(simmodels.model_from_log(log, **NO_ARRIVALS))
    assert list(phases) == ["desk", "a"]
    assert phases["a"]["channels"] == "2"
    assert "shifts" not in phases["a"]


def test_a_queue_behind_unlogged_handovers_is_no_delay(tmp_path):
    handover = {"dist": "exponential", "mean": 2}
    log = exported(line({"name": "a", "service": gamma(6), "cleanup": handover}), tmp_path)
    phases = phases_of(simmodels.model_from_log(log, **NO_ARRIVALS))
    assert float(phases["a"]["cleanup"]) == pytest.approx(2, rel=0.25)
    assert "before a" not in phases


def test_a_rota_a_break_a_weekend_and_a_holiday_come_back(tmp_path):
    shifts = {"Mon-Fri": {"8:00": 3, "12:00": 0, "13:00": 2, "17:00": 0}}
    known = line({"name": "a", "service": gamma(9), "shifts": shifts}, days=28)
    known["arrivals"] = {"rate": {"Mon-Fri": {"8:00": "13/h", "16:00": 0}}}
    known["run"] |= {"start": str(MONDAY.date()), "holidays": ["2025-03-12"]}
    draft = simmodels.model_from_log(exported(known, tmp_path), **NO_ARRIVALS)
    week = phases_of(draft)["a"]["shifts"]
    assert week["Mon-Fri"] == {"8:00": "3", "12:00": "0", "13:00": "2", "17:00": "0"}
    assert draft.model.phases_by_name["a"].service.moments()[0] == pytest.approx(9, rel=0.05)
    assert 'holidays: ["2025-03-12"]' in draft.text
    assert all(0.8 < found / seen < 1.25 for seen, found in draft.nearness.values())


def test_work_that_lies_still_overnight_and_at_lunch_is_not_counted_as_work(tmp_path):
    shifts = {"Mon-Fri": "7:00-16:00", "breaks": ["12:00-12:30"], "at_end": "pause"}
    a = {"name": "a", "channels": 2, "service": gamma(40), "shifts": shifts}
    log = exported(line(a, rate="0.6/h", days=70), tmp_path)
    a = phases_of(simmodels.model_from_log(log, **NO_ARRIVALS))["a"]
    assert a["shifts"] == {"Mon-Fri": ["7:00-12:00", "12:30-16:00"], "at_end": "pause"}
    unit = 60 if float(a["service"]["mean"]) < 1 else 1
    assert float(a["service"]["mean"]) * unit == pytest.approx(40, rel=0.06)


@pytest.mark.parametrize("seed", range(2))
def test_a_week_whose_last_jobs_start_on_monday_has_no_arrivals_at_the_weekend(seed, tmp_path):
    shifts = {"Mon-Fri": "9:00-17:00"}
    a = {"name": "a", "channels": 2, "service": gamma(14), "shifts": shifts}
    known = {"arrivals": {"rate": {"Mon-Fri": {"9:00": "9/h", "17:00": 0}}, "until": "5 d"}}
    log = exported(known | {"phases": [a], "run": {"seed": seed}}, tmp_path)
    assert log.start.max().weekday() == 0
    for hours in (None, "Mon-Fri 9:00-17:00"):
        model = drafted(log, open=hours, **ONE_PHASE)
        assert list(model["arrivals"]["rate"]) == ["Mon-Fri"]
        assert model["phases"][-1]["shifts"]["Mon-Fri"] == "9:00-17:00"
    with pytest.raises(simmodels.ModelError, match="outside the hours of --open"):
        drafted(log, open="Sat 9:00-12:00", **ONE_PHASE)


def test_lengths_in_whole_minutes_add_no_channel(tmp_path):
    log = exported(line({"name": "a", "channels": 2, "service": gamma(17)}, days=4), tmp_path)
    log = log[log.step == "a"].assign(minutes=((log.end - log.start).dt.seconds / 60).round())
    model = drafted(log, arrived="came", start="start", duration="minutes")
    assert [phase["channels"] for phase in model["phases"]] == ["2"]


def test_one_day_with_its_hours_given_runs_in_those_hours():
    log = stamped((n, "a", 540 + 10 * n, 540 + 10 * n, 544 + 10 * n) for n in range(48))
    draft = simmodels.model_from_log(log, open="Mon-Fri 9:00-17:00", **ONE_PHASE)
    assert simmodels.simulate(draft.model)["served"].mean == pytest.approx(48, rel=0.1)


def test_weeks_in_which_nothing_was_logged_are_left_out():
    days = [day for week in (0, 1, 20, 21) for day in range(7 * week, 7 * week + 5)]
    times = [1440 * day + 540 + 20 * n for day in days for n in range(24)]
    log = stamped((n, "a", time, time, time + 5) for n, time in enumerate(times))
    draft = simmodels.model_from_log(log, **ONE_PHASE)
    assert "no work at all: 126 days" in draft.text
    assert "duration: 4 week" in draft.text
    assert "throughput" not in simmodels.check(draft.model, log, **ONE_PHASE).outside


def test_check_names_hours_that_differ(tmp_path):
    a = {"name": "a", "service": gamma(5), "shifts": {"daily": "9:00-17:00"}}
    known = line(a, rate={"daily": {"9:00": "6/h", "16:30": 0}}, time_unit="min")
    wrong = simmodels.load(known, {"a.shifts.daily": "9:00-15:00"})
    cause = simmodels.check(wrong, exported(known, tmp_path), **COLUMNS).cause
    assert "on Mon 15:00-1" in cause
    assert cause.endswith("the model has 0 on duty, and the log shows 1.")


def test_times_before_zero_are_times_too():
    log = pd.DataFrame({"start": np.arange(-3000, 3000, 100)}).eval("end = start + 7")
    assert drafted(log, start="start", end="end", unit="min")["phases"][0]["service"] == "7"


def test_people_who_take_turns_are_not_channels(tmp_path):
    log = exported(line({"name": "a", "channels": 2, "service": gamma(15)}, days=4), tmp_path)
    log = log[log.step == "a"]
    log["who"] = log.start.dt.hour // 8 * 2 + log.case % 2
    draft = simmodels.model_from_log(log, channel="who", **ONE_PHASE)
    assert "channels: 2  # on duty at once; the log names 6" in draft.text


def test_one_more_channel_gains_what_it_gains_on_the_line_itself(tmp_path):
    benchmark = runpy.run_path(str(ROOT / "benchmarks/drafts.py"))
    known, _ = benchmark["random_line"](5, jobs=3000)
    text = simmodels.model_from_log(
        benchmark["exported"](known, tmp_path, "min"), **benchmark["COLUMNS"]
    ).text
    true, found = (
        benchmark["gains"](each, ["a"], 3)["a"]
        for each in (known, yaml.load(text, yaml.BaseLoader))
    )
    assert found == pytest.approx(true, rel=0.3)


def test_days_between_steps_are_in_the_lead_time_and_in_the_first_comment():
    rows = [(n, "check", np.nan, 120 * n, 120 * n + 10) for n in range(3)]
    rows += [(n, "sign", np.nan, 120 * n + 1450, 120 * n + 1460) for n in range(3)]
    draft = simmodels.model_from_log(stamped(rows), **NO_ARRIVALS)
    assert draft.nearness["time_in_system_mean"] == pytest.approx((1460, 1460))
    assert draft.text.splitlines()[5].split() == "# lead time (h) 24.3 24.3 1.00".split()  # noqa: SIM905
    assert simmodels.simulate(draft.model)["time_in_system_mean"].mean == pytest.approx(1460)


def test_a_draft_that_misses_says_so():
    # The two visits of a job run side by side. In the draft one follows the other.
    rows = [(n, step, np.nan, 30 * n, 30 * n + 10) for n in range(20) for step in "ab"]
    draft = simmodels.model_from_log(stamped(rows), **NO_ARRIVALS)
    assert draft.nearness["time_in_system_mean"] == pytest.approx((10, 20), rel=0.03)
    assert "The draft misses the log's lead time" in draft.text


def test_the_way_to_a_queue_is_a_delay_of_its_own():
    rows = [(n, "a", 20 * n, 20 * n, 20 * n + 5) for n in range(10)]
    rows += [(n, "b", 20 * n + 12, 20 * n + 15, 20 * n + 19) for n in range(10)]
    phases = drafted(stamped(rows), **COLUMNS)["phases"]
    found = [(phase["name"], phase["service"]) for phase in phases]
    assert found == [("a", "5"), ("way to b", "7"), ("before b", "3"), ("b", "4")]


def test_work_is_paused_in_the_hours_that_are_given():
    hours = [(9, 11), (11, 13), (14, 16), (16, 34), (34, 36), (38, 40), (40, 58), (58, 60)]
    log = stamped((n, "mill", np.nan, 60 * a, 60 * b) for n, (a, b) in enumerate(hours))
    (mill,) = drafted(log, open="daily 9:00-17:00", **NO_ARRIVALS)["phases"]
    assert (mill["service"], mill["shifts"]) == ("2", {"daily": "9:00-17:00", "at_end": "pause"})


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("Mon-Fri 9:00-17:00", 40),
        ("mon-fri: 8:00-12:00, 13:00-17:00; Sat 9am-1pm", 44),
        ("Mon, Wed 22:00-6:00, Sun 23:00-1:00", 18),
    ],
)
def test_hours_are_read_as_people_type_them(text, hours):
    assert read_hours(text).sum() == hours * 60


@pytest.mark.parametrize("text", ["9:00-17:00", "", "Mon-Fri", "Moon 9:00-17:00", "Mon 9-5"])
def test_hours_that_cannot_be_read_get_a_message(text):
    with pytest.raises(simmodels.ModelError, match="--open"):
        read_hours(text)


def test_the_likeliest_week_pays_for_each_change_and_each_kind_of_day():
    scores = np.zeros((7, SLOTS // 7, 2))
    scores[:, :, 0] = 1
    scores[:5, 32:64] = 0, 1  # worth 160, for two changes and a second kind of day
    scores[0, 80:82] = 0, 1  # worth 2
    chosen, _ = likeliest_week(scores.reshape(SLOTS, 2), cost=10)
    expected = np.zeros((7, SLOTS // 7))
    expected[:5, 32:64] = 1
    assert chosen.tolist() == expected.ravel().tolist()


def test_jobs_that_come_in_pairs_are_a_batch():
    times = np.random.default_rng(0).exponential(60, 60).cumsum().round().repeat(2) / 3
    log = stamped((n, "a", time, time, time + 1) for n, time in enumerate(times))
    assert drafted(log, **ONE_PHASE)["arrivals"]["batch"]["values"][0] == "2"


def test_two_slow_jobs_do_not_make_the_others_look_cut_off():
    rows = [(n, "cut", np.nan, 720 * n, 720 * n + 60) for n in range(100)]
    starts = [720 * n + (43_260 if n < 2 else 120) for n in range(100)]
    rows += [(n, "pack", np.nan, start, start + 60) for n, start in enumerate(starts)]
    text = simmodels.model_from_log(stamped(rows), **NO_ARRIVALS).text
    assert "cut off" not in text
    assert "shifts" not in text
    assert "kept lines 101, 102: a wait far longer than the rest" in text


def test_compare_adds_a_channel_to_every_shift_of_a_rota():
    # Of the six jobs at 13:00, one channel keeps each 25 minutes on average, and two 10.
    shifts = {"daily": {"8:00": 2, "12:00": 1, "17:00": 0}}
    phases = [{"name": "a", "service": 10, "shifts": shifts}]
    result = simmodels.compare(
        {"time_unit": "min", "arrivals": {"times": [780] * 6}, "phases": phases}
    )
    waits = [result[name]["a.wait_mean"].mean for name in ("as it is", "one more channel at a")]
    assert waits == [25, 10]


def test_new_saves_a_draft_and_never_overwrites_a_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    stamped(journeys(5, 10, lambda job: [("a", 4)])).to_csv("log.csv", index=False)
    words = ["new", "--from", "log.csv", "--start", "start", "--end", "end", "--out", "line.yaml"]
    assert main(words) == 0
    assert "lead time" in capsys.readouterr().out
    assert simmodels.simulate("line.yaml")["time_in_system_mean"].mean == 4
    (tmp_path / "line.yaml").write_text("mine")
    assert main(words) == main(["new", "--out", "line.yaml"]) == 2
    assert (tmp_path / "line.yaml").read_text() == "mine"
