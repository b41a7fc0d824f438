"""Formulas, rules, gates and types in what is printed and drawn. The cases are worked by hand."""

import shlex
from dataclasses import replace

import pytest
import yaml
from plants import at, delay, plant
from printed import texts_of

import simmodels
from simmodels.cli.main import main
from simmodels.diagram.ways import labelled_ways
from simmodels.output import repeating
from simmodels.output.design.assumptions import line_assumptions
from simmodels.output.design.outcome import describe_outcome, rough_percent
from simmodels.output.design.tables import run_tables
from simmodels.output.pages import page_of
from simmodels.output.report import render_report
from simmodels.statistics.estimate import Interval

# The gears work at a from 0 to 2 and 2 to 4, and at b from 2 to 5 and 5 to 8, where the second is
# scrapped. The storm is at c from 1 to 2.
SHOP = plant(
    [at(0, 0, type="gear"), at(1, type="storm")],
    {"service": 2},
    {"service": 3, "next": [{"if": "now > $late", "then": "scrap"}, "continue"]},
    {"service": 1},
    types={
        "gear": {"route": ["a", "b"], "time_target": 5},
        "storm": {"route": ["c"], "counted": False},
    },
    parameters={"late": 6},
    measures={"both": "a.busy + b.busy = 2"},
)


def notes_of(model):
    steps = simmodels.events(model)
    return [(row.clock, row.notes) for row in steps.itertuples() if row.notes]


def test_the_usual_tables_show_yield_punctuality_measures_and_uncounted_types():
    sheets = {s.header[0]: texts_of(s) for s in run_tables(simmodels.simulate(SHOP))}
    line = {row[0]: row[-1] for row in sheets["Whole line"]}
    assert (line["yield_share (%)"], line["on_time_share (%)"]) == ("50", "50")
    assert line["wait_mean"] == "0"
    assert sheets["Measures"] == [["both (%)", "a.busy + b.busy = 2", "25"]]
    assert [row[0] for row in sheets["Types"]] == ["gear", "storm (not counted)"]
    assert [row[0] for row in sheets["Waits by type"]] == ["a.gear", "b.gear", "c.storm"]


def test_a_pattern_skips_types_that_never_visit_a_phase_but_a_name_does_not(tmp_path, capsys):
    (path := tmp_path / "shop.yaml").write_text(yaml.safe_dump(SHOP))
    main(["run", str(path), "--metrics", "*.storm.entered,b.storm.left"])
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "storm" in line]
    assert printed == ["c.storm.entered", "b.storm.left"]


def test_the_answer_agrees_with_its_numbers_and_says_what_it_leaves_out():
    assert describe_outcome(simmodels.simulate(SHOP)) == (
        "The line turns out 1 job in 8 units of time, with a mean lead time of 5, and 1.62 jobs in "
        "progress. Jobs are scrapped at b, so the yield is 50%. The share on time is 50%. "
        "These figures leave out the jobs of type storm."
    )
    assert rough_percent(Interval(0.0075089, 0.0075089, 0.0075089)) == "0.75%"


def test_an_answer_begins_with_what_to_change():
    model = plant(at(0, 0), {"service": 1, "batch": 1})
    found = simmodels.sweep(model, {"a.batch": [1, 2]}, minimize="duration")
    assert found.sentence.startswith("Go from a.batch = 1 to 2: ")


def test_a_job_that_is_overdue_at_the_end_counts_once_in_the_period_in_which_it_came():
    # Job 1 is at a from 0 for good. The others take 1 at b, from 2 and from 12.
    arrivals = [at(0, type="slow"), at(2, 12, type="quick", at="b")]
    model = plant(arrivals, delay(99), delay(1), run={"duration": 20}, time_target=1)
    model["measures"] = {"inside": "in_system"}
    periods = simmodels.simulate(model, every=10).by_period
    assert [period.metrics["on_time_share"].mean for period in periods] == [0.5, 1]
    assert [period.metrics["inside"].mean for period in periods] == pytest.approx([1.1, 1.1])


def test_steps_note_gates_and_changes_of_type():
    reserve = {"open_when": "a.waiting >= 1", "close_when": "a.present = 0"}
    model = plant(at(0, 1, type="raw"), {"service": 3, "by_channel": [{}, reserve]})
    model["phases"][0]["becomes"] = "done"
    assert notes_of(model) == [
        (1, "a #2 opens"),
        (3, "1 becomes done"),
        (4, "2 becomes done; a #2 closes"),
    ]
    assert list(simmodels.events(model)["type"][:4]) == ["raw"] * 4


def test_steps_note_second_tries_and_ends():
    first = {"service": 5, "patience": 1, "when_impatient": "b", "next": "scrap"}
    arrivals = at(0, 1, 9, at=[{"if": "now < 9", "then": "a"}, "exit"])
    assert notes_of(plant(arrivals, first, delay(1, next="lost"))) == [
        (2, "2 goes to b"),
        (3, "2 is lost"),
        (5, "1 is scrapped"),
        (9, "3 leaves at once"),
    ]


def test_running_totals_count_a_job_as_it_came_and_as_it_left():
    model = plant(
        [at(0, type="part"), at(1, type="kit", at="b")],
        {"service": 2, "becomes": "unit"},
        {"service": 3},
        types={"kit": {"counted": False}},
    )
    last = simmodels.events(model).iloc[-1]  # the part waits for the kit until 4, and leaves at 7
    assert list(last[["arrived", "served", "lost", "time_in_system_total"]]) == [1, 1, 0, 7]


def test_arrows_say_who_takes_them_and_why():
    assert labelled_ways(simmodels.load(SHOP)) == {
        (-1, 0): "gear",
        (-1, 2): "storm",
        (0, 1): "",
        (1, "scrap"): "by rule",
        (1, 3): "by rule",
        (2, 3): "",
    }


def test_routes_and_rules_are_listed_in_words():
    tables = line_assumptions(simmodels.load(SHOP))
    told = {row[0]: row[-1] for table in tables for row in table.rows}
    assert told["gear"].startswith("a → b")
    assert told["storm"] == "c\nleft out of the whole line's figures"
    assert "next: if now > 6: scrap; else continue" in told["b"]


def test_names_and_formulas_stay_text_in_a_report():
    model = plant(
        at(0, type="<i>"),
        {"service": 1, "open_when": "0 <a.present", "becomes": "<u>"},
        measures={"<s>": "0 <a.busy"},
    )
    page = render_report(page_of(simmodels.simulate(model)))
    assert "&lt;a.present" in page
    assert not any(text in page for text in ("<a.", "<i>", "<u>", "<s>"))


def test_a_study_can_be_repeated_from_its_command_and_its_model():
    found = simmodels.sweep(SHOP, {"parameters.late": [6, 9]})
    command = page_of(replace(found, options=[("require", "duration > $late")])).source.command_line
    assert "'duration > $late'" in command
    assert "duration > $late" in shlex.split(command)
    again = yaml.load(repeating.to_yaml(found.model.document.tree), yaml.BaseLoader)
    assert simmodels.simulate(simmodels.load(again, {"parameters.late": 9}))["served"].mean == 2


def test_a_resource_shows_its_breakdowns():
    # It fails at 6 and 16. The first repair waits for the job to finish at 7, and ends at 10.
    robot = {"breakdowns": {"uptime": 6, "repair": 3}}
    model = plant(at(5), {"service": 2, "needs": {"robot": 1}}, run={"duration": 18})
    result = simmodels.simulate(model | {"resources": {"robot": robot}})
    assert result["robot.failures"].mean == 2
    assert result["robot.down_share"].mean == pytest.approx((3 + 2) / 18)
    with pytest.raises(simmodels.ModelError, match=r"did you mean 'robot\.busy_share'"):
        result["robot.utilization"]
    with pytest.raises(simmodels.ModelError, match=r"robot has busy_time, .* and down_share"):
        result["robot.speed"]
