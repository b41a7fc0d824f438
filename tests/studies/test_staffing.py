"""`staff` finds the plans that hand calculation and Erlang's formula give."""

import json
import math

import pytest
import yaml
from lines import exponential, line, phase
from scipy import stats

import simmodels
from simmodels.cli.main import main
from simmodels.errors import SearchStopped
from simmodels.studies.staffing import trials

NO_WAIT = "a.wait_mean <= 0"


def appointments(times, *phases, **top):
    return line({"times": times}, *(phases or [phase(1)])) | {"time_unit": "h"} | top


def staffed(result):
    return {each["label"]: each["channels"] for each in result.plan if each["channels"]}


@pytest.fixture(autouse=True)
def _less_effort(monkeypatch):
    monkeypatch.setattr(trials, "_WORK_OF_A_PERIOD", 8_000)
    monkeypatch.setattr(trials, "_ENOUGH_CYCLES", 0)
    monkeypatch.setattr(trials, "_WORK_OF_A_FIRST_LOOK", 10_000)


def test_each_period_gets_as_many_as_come_at_once():
    result = simmodels.staff(appointments([8] * 20 + [9] * 3 + [15]), "a", require=NO_WAIT)
    assert staffed(result) == {"8:00": 20, "9:00": 3, "15:00": 1}
    assert (result.hours, result.is_shown, result.shifts) == (24, True, [])
    assert simmodels.simulate(simmodels.load(result.model, result.best))["a.wait_max"].mean == 0


def test_a_resource_is_staffed_for_all_the_phases_that_need_it():
    phases = [phase(1, 9, needs={"nurse": 1}), phase(1, 9, needs={"nurse": 2})]
    model = appointments([8, 8, 9], *phases, resources={"nurse": 2})
    result = simmodels.staff(model, "Nurse", require="time_in_system_mean <= 2")
    assert staffed(result) == {"8:00": 2, "9:00": 5, "10:00": 2}


def test_shifts_cover_the_needs_with_the_fewest_hours():
    model = appointments([8, 8, 11, 11, 11, 11, 11, 13, 23])
    shifts = "8:00-12:00, 10:00-14:00, 11:00-12:00, 22:00-2:00"
    result = simmodels.staff(model, "a", require=NO_WAIT, shifts=shifts)
    people = {shift["from"]: shift["people"] for shift in result.shifts}
    assert people == {"8:00": 2, "10:00": 1, "11:00": 2, "22:00": 1}
    assert result.hours == 8 + 4 + 2 + 4


@pytest.mark.parametrize("times", [[23, 25, 25, 47, 49], [25, 49], [22, 29, 46, 53]])
def test_a_night_stays_with_its_day_when_the_next_is_a_holiday(times):
    model = appointments(times, shifts={"Mon-Fri": "22:00-6:00"})
    model["run"] |= {"start": "2027-01-04", "holidays": ["2027-01-06"]}
    result = simmodels.staff(model, "a", require=NO_WAIT)
    assert result.hours == len(times)
    assert result.design["a.wait_max"].mean == 0


def test_a_short_run_with_no_timetable_is_planned_as_it_is():
    model = line({"interval": 5}, phase(14), duration="8 h") | {"time_unit": "min"}
    result = simmodels.staff(model, "a", require=NO_WAIT, every="2 h")
    assert [each["channels"] for each in result.plan] == [3, 3, 3, 3]
    assert not result.warnings


def erlang_b(servers, load):
    return stats.poisson.pmf(servers, load) / stats.poisson.cdf(servers, load)


def test_long_periods_need_what_erlang_says():
    rate = {"period": 600, "from": {0: 2, 200: 6, 400: 0}}
    model = line({"rate": rate}, phase(exponential(1), queue=0), duration=600, replications=2)
    result = simmodels.staff(model, "a", require="a.loss_share <= 6%", every=200, workers=1)
    # The losses are 3.7% and 4.3%. With one fewer they would be 9.5% and 7.5%.
    fewest = [next(n for n in range(20) if erlang_b(n, load) <= 0.06) for load in (2, 6)]
    assert [each["channels"] for each in result.plan] == [*fewest, 0]
    assert result.is_shown
    assert result.figures[1]["a.loss_share"].mean == pytest.approx(erlang_b(10, 6), abs=0.01)


def test_what_cannot_be_shown_is_not_promised():
    rate = {"period": 20, "from": {0: 1, 10: 0}}
    model = line({"rate": rate}, phase(exponential(1), queue=0), duration=20, replications=2)
    result = simmodels.staff(model, "a", require="a.loss_share <= 0", every=10, workers=1)
    assert not result.is_shown
    assert result.promise.startswith("No promise")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (appointments([8, 19]), {"shifts": "8:00-16:00"}, "at 19:00.* none of the shifts covers"),
        (appointments([8]), {"require": "time_in_system_mean <= 0.5"}, "at 8:00.* hardly wait"),
        (
            appointments([8, 8], phase(1), phase(1)),
            {"require": "time_in_system_mean <= 2"},
            "wait the longest at b",
        ),
        (
            appointments([8], shifts={"daily": "8:00-17:00", "breaks": "8:00-8:30"}),
            {},
            "The breaks of a close it",
        ),
        (appointments([8] * 3, phase(1, 2, by_channel=[{}, {}])), {}, "all that by_channel lists"),
    ],
)
def test_no_plan_says_which_period_and_why(model, options, message):
    with pytest.raises(simmodels.NoAnswer, match=message):
        simmodels.staff(model, "a", **({"require": NO_WAIT} | options))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("c", {}, "no phase or resource 'c'"),
        ("b", {}, "b has unlimited channels"),
        ("a", {"require": []}, "say what must hold"),
        ("a", {"require": "a.wait_p80 <= 1"}, "wait_target .* on_time_share of 80%"),
        ("a", {"require": "a.queue_max <= 1"}, "only a mean, a share or a total"),
        ("a", {"shifts": 8}, "'8' is not a span"),
        ("a", {"every": "7 min"}, "must divide the 24 h"),
        ("a", {"shifts": "8:30-16:00"}, '--every "0.5 h"'),
    ],
)
def test_bad_questions_are_refused(name, options, message):
    model = appointments([8], phase(1), phase(1, "unlimited"))
    with pytest.raises(simmodels.ModelError, match=message):
        simmodels.staff(model, name, **({"require": NO_WAIT} | options))


def test_an_interrupted_search_gives_its_best_plan():
    calls = []

    def progress(done, total):
        calls.append(done)
        if len(calls) > 4:
            raise KeyboardInterrupt

    with pytest.raises(SearchStopped, match="best plan so far") as stop:
        simmodels.staff(appointments([8, 8, 12]), "a", require=NO_WAIT, progress=progress)
    model = simmodels.load(appointments([8, 8, 12]), stop.value.best)
    assert simmodels.simulate(model)["a.wait_max"].mean == 0


def test_the_command_prints_a_week_that_can_be_pasted(tmp_path, capsys):
    # The run begins on a Saturday, so its third day is Monday.
    model = appointments(
        [9, 9, 48 + 8, 48 + 23], shifts={"Mon-Sat": "8:00-10:00", "at_end": "clear"}
    )
    model["run"]["start"] = "2027-01-02"
    model["name"] = "<b>Desk"
    path = tmp_path / "model.yaml"
    path.write_text(json.dumps(model))
    words = ["staff", str(path), "--for", "a", "--require", NO_WAIT]
    files = ["--report", str(tmp_path / "plan.html"), "--out", str(tmp_path / "plan.xlsx")]
    assert main([*words, *files]) == 0
    printed = capsys.readouterr().out
    assert "from Mon Sat ----- --- --- 8:00 1 9:00 2 23:00 1 hours 2 2" in " ".join(printed.split())
    assert "Staff a for 4 hours a week, with a peak of 2 at Sat 9:00." in printed
    assert "That is 8 hours less than today's 12, which fall short at Sat 9:00" in printed
    assert "&lt;b&gt;Desk" in (tmp_path / "plan.html").read_text(encoding="utf-8")

    pasted = yaml.load(printed.partition("keys:\n\n")[2].partition("\n\n")[0], yaml.BaseLoader)
    assert pasted["shifts"]["at_end"] == "clear"
    model["phases"][0] |= pasted
    assert simmodels.simulate(model)["a.wait_max"].mean == 0

    assert main([*words, "--format", "json"]) == 0
    document = json.loads(capsys.readouterr().out)
    on = {(p["begin"], p["end"]): p["channels"] for p in document["plan"] if p["channels"]}
    assert on == {(9, 10): 2, (56, 57): 1, (71, 72): 1}
    assert (len(document["plan"]), document["hours"]) == (168, math.fsum(on.values()))
