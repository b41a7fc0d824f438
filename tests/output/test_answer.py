"""The answer in the plant's words, and the units of tables. The cases are worked by hand."""

import html
import re
from dataclasses import replace

import pytest
from plants import at, delay, plant
from printed import about_the_bottleneck, printed, texts_of

import simmodels
from simmodels.cautions import Caution
from simmodels.output import pages, report
from simmodels.output.cells import Table
from simmodels.output.design.outcome import describe_outcome
from simmodels.output.design.stations import phase_stations, pool_stations
from simmodels.output.design.tables import run_tables, type_table
from simmodels.output.pages.study import SweepPage
from simmodels.output.report import fit_to_paper
from simmodels.runs.runs import Runs
from simmodels.studies.diagnosis.experiment import Experiment

ENDLESS = {"saturated": True}
# A job leaves b every 30 min. Before that it works 12 min at a, and is blocked there for 18.
PACED = plant(
    ENDLESS,
    {"service": 12},
    {"service": 30, "queue": 0},
    run={"duration": "2 d", "warmup": "2 h"},
    time_unit="min",
)


@pytest.fixture(scope="module")
def paced():
    return simmodels.simulate(PACED)


@pytest.fixture
def page_of(monkeypatch):
    """A report without its charts, which are slow to draw."""
    monkeypatch.setattr(report, "_svgs", lambda chart: [])
    return lambda result: html.unescape(report.render_report(pages.page_of(result)))


def notes_of(model):
    result = simmodels.simulate(model)
    return {row.name: row.notes for row in phase_stations(result) + pool_stations(result)}


def test_the_terminal_closes_with_the_answer_and_makes_no_experiment(paced):
    result = replace(paced)
    assert " ".join(printed(result, ()).split()).endswith(
        "The line turns out 2 jobs per hour (48 per 24-hour day), with a mean lead time of 60 min "
        "and 2 jobs in progress. The highest load is on b: its work needs 100% of its time."
    )
    assert "_limits" not in vars(result)


def test_the_gain_at_the_bottleneck_is_told_in_jobs(paced):
    assert "% (about 2.4 jobs per day)" in about_the_bottleneck(paced)


def test_a_report_opens_with_the_answer_then_the_stations_then_the_run(paced, page_of):
    page = page_of(paced)
    parts = ["bottleneck is b", "2 jobs per hour", "working 40%, blocked 60%", "60% by b", "seed"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_a_recommendation_comes_before_its_design(page_of):
    model = PACED | {"run": {"duration": "10 h", "warmup": "2 h"}}
    page = page_of(simmodels.sweep(model, {"b.channels": [1, 2]}, maximize="throughput"))
    parts = ["highest output", "Go from 1 to 2 b channels", "by b", "The designs compared"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_long_warnings_are_cut_on_the_first_screen_and_follow_in_full(paced, page_of):
    warnings = [Caution("data", f"Number {k} is odd. {'And so on. ' * 30}") for k in range(3)]
    top, _, rest = page_of(replace(paced, warnings=warnings)).partition("</header>")
    assert "Number 1 is odd." in top
    assert "Read all 3 warnings." in top
    assert "And so on" not in top
    assert all(warning.message in rest for warning in warnings)


def test_a_station_waits_only_for_what_was_short():
    # The second job waits for the crane from 0 to 4, on one of two channels. Hooks are plenty.
    steps = [{"service": 4, "needs": {"crane": 1}}, {"service": 1, "needs": {"hook": 1}}]
    lift = {"channels": 2, "steps": steps}
    pools = {"resources": {"crane": 1, "hook": 5}}
    notes = notes_of(plant(at(0, 0), lift, run={"duration": 10}, **pools))
    assert notes["a"] == ["waits 20% for crane"]


def test_a_full_stock_blocks_and_an_empty_one_starves():
    stocks = {"bin": {"capacity": 1}}
    fills = {"service": 1, "gives": {"bin": 1}}  # the second job cannot give, from 2 on
    notes = notes_of(plant(at(0, 0), fills, run={"duration": 10}, stocks=stocks))
    assert notes == {
        "a": ["blocked 80% by full bin"],
        "bin": ["holds 0.9 on average", "empty 10% of the time"],
    }
    uses = {"service": 1, "takes": {"bin": 1}}
    notes = notes_of(plant(ENDLESS, uses, run={"duration": 10}, stocks={"bin": {"start": 3}}))
    assert notes["a"] == ["starved 70% for lack of bin"]


def test_only_the_phases_that_can_be_full_are_named_as_blocking():
    routes = {"service": 1, "next": {"b": 0.4, "c": 0.3, "d": 0.3}}
    slow = {"service": 9, "next": "exit"}
    model = plant(at(*[0] * 12), routes, slow | {"queue": 0}, slow, slow | {"queue": 1})
    assert re.fullmatch(r"blocked \d+% by b or d", notes_of(model)["a"][0])


def test_a_repair_names_its_crew_and_unlimited_channels_count_jobs():
    # Job 1 holds the fitter at a until 6. The failure at 2 waits for that, and is mended at 8.
    fails = {"uptime": {"dist": "sequence", "values": [2, 99]}, "repair": 2, "needs": {"fitter": 1}}
    model = plant(
        [at(0, type="x"), at(0, type="y", at="b")],
        delay(6, needs={"fitter": 1}, next="exit"),
        {"service": 3, "breakdowns": fails},
        run={"duration": 10},
        resources={"fitter": 1},
    )
    notes = notes_of(model)
    assert notes["a"] == ["on average 0.6 at work"]
    assert notes["b"] == ["down 60%, with 40% spent waiting for fitter"]


def test_losses_are_placed_and_each_type_has_its_figures():
    arrivals = [at(0, type="x"), at(1, 6, 7, type="y")]  # those at 1 and 7 find a at work
    result = simmodels.simulate(
        plant(arrivals, {"service": 2, "queue": 0}, delay(0), run={"duration": 10})
    )
    assert "50% of arrivals are lost at a." in describe_outcome(result)
    metrics = ["throughput", "time_in_system_mean", "in_system_mean", "loss_share"]
    assert texts_of(type_table(result, metrics, ["x", "y"])) == [
        ["x", "0.1", "2", "0.2", "0"],
        ["y", "0.1", "2", "0.2", "66.667"],
    ]


def rows_of(result):
    return {row[0]: row[2:] for table in run_tables(result) for row in texts_of(table)}


def test_tables_choose_their_units_and_the_figures_keep_the_models():
    result = simmodels.simulate(PACED | {"run": PACED["run"] | {"replications": 2}})
    rows = rows_of(result)
    assert rows["throughput (/h)"] == ["2"]
    assert rows["blocked_time (h)"] == ["28.8", "0"]
    assert result["a.blocked_time"].mean == 96 * 18


def test_what_a_student_checks_is_not_converted(paced):
    assert rows_of(paced)["blocked_time (min)"] == ["1,728", "0"]
    service = {"service": {"dist": "exponential", "mean": 0.1}}
    exact = simmodels.theory(plant({"rate": 5}, service, run={"duration": 9}, time_unit="min"))
    text = " ".join(printed(exact, ["throughput", "time_in_system_mean"]).split())
    assert text.endswith("throughput (/min) 5 time_in_system_mean (min) 0.2")


def test_a_difference_has_the_unit_of_its_figure():
    model = plant(at(0), {"service": 1}, time_unit="min")
    found = simmodels.sweep(model, {"a.service": [1_200, 1_230]})
    page = SweepPage(found)
    names = ["time_in_system_mean"]
    tables = page.figures(found.designs, names), page.differences(names, "the one before")
    assert {str(table.header[-1]) for table in tables} == {"time_in_system_mean (h)"}
    assert [row[-1] for table in tables for row in texts_of(table)] == ["20", "20.5", "+0.5"]


@pytest.mark.parametrize(
    ("bound", "figure"), [("1", "0.033333 per minute"), ("60/h", "2 per hour")]
)
def test_a_miss_is_told_in_the_unit_of_a_bare_bound(bound, figure):
    model = PACED | {"run": {"duration": "10 h", "warmup": "2 h"}}
    found = simmodels.optimize(
        model, {"b.queue": [0]}, require=f"throughput >= {bound}", minimize="b.queue"
    )
    assert f"throughput is {figure} against" in found.sentence


def test_a_wide_table_is_split_for_the_page_and_loses_no_column():
    header = ["from", *(f"c{k}" for k in range(12))]
    parts = fit_to_paper(Table("", header, [["8:00", *["0.005 (0 to 0.036)"] * 12]]))
    assert [name for part, _ in parts for name in part.header[1:]] == header[1:]
    assert all(part.rows[0][0] == "8:00" and is_wide for part, is_wide in parts)
    assert max(len("  ".join(part.rows[0])) for part, _ in parts) < 100


def test_a_long_line_keeps_its_down_share(page_of):
    phases = [{"name": f"p{k}", "service": 1} for k in range(20)]
    phases[-1]["breakdowns"] = {"uptime": 0.5, "repair": 10}
    result = simmodels.simulate(plant(at(0), run={"duration": 40}) | {"phases": phases})
    assert "down" in printed(result, ()).split()
    assert "down_<wbr>share" in page_of(replace(result, tallies=None))


def test_an_experiment_that_reuses_the_run_gets_the_same_figure():
    service = {"service": {"dist": "exponential", "mean": 1}}
    result = simmodels.simulate(
        plant({"rate": 0.5}, service, run={"duration": 40, "replications": 4})
    )
    model = result.model
    faster = {"faster": simmodels.load(model, {"a.speed": "105%"})}
    gains = []
    for tallies in (result.tallies, replace(result.tallies, first_replication=99)):
        experiment = Experiment(model, tallies, is_overloaded=False, work=1e9, runs=Runs())
        experiment.enter(faster, 0)
        gains.append(experiment.gains(faster, 3)["faster"].lead_time.value)
    reused, run_again = gains
    assert reused == run_again > 0
