"""What the tables, the diagram and the step table show of units, steps and groups."""

from itertools import islice

from plants import at, delay, plant
from printed import texts_of

import simmodels
from simmodels.engine.walkthrough.steps import steps
from simmodels.output.design.outcome import describe_outcome
from simmodels.output.design.steps import step_records, step_table
from simmodels.output.design.tables import run_tables
from simmodels.workload.plan import Plan

TWO_TYPES = [at(0, type="x"), at(1, type="y")]
LATHE = {"setup": 2, "cleanup": 1, "steps": [{"name": "load", "service": 1}, {"service": 3}]}


def rows_of(model):
    """The cells of every row of the usual tables, by the table's title and the row's name."""
    sheets = run_tables(simmodels.simulate(model))
    return {(s.header[0], row[0]): row[s.keys :] for s in sheets for row in texts_of(s)}


def walk(model):
    """The step table's text, and its records."""
    model = simmodels.load(model)
    listed = list(islice(steps(Plan(model)), 50))
    return step_table(model, listed), step_records(model, listed)


def events_of(records):
    return [(record["clock"], record["event"], record["job"]) for record in records]


def test_setups_and_named_steps_are_in_the_tables():
    rows = rows_of(plant(TWO_TYPES, LATHE, run={"duration": 20}))
    assert rows["Phases", "setups"] == ["1"]
    assert rows["Phases", "setup_share (%)"] == ["20"]  # a setup of 2 and two cleanups of 1
    assert rows["Steps", "a.load"] == ["2"]


def test_resources_and_stocks_have_tables():
    uses = delay(4, needs={"crane": 1}, takes={"bolts": 2})
    pools = {"resources": {"crane": 1}, "stocks": {"bolts": {"start": 4}}}
    rows = rows_of(plant(at(1, 3), uses, run={"duration": 10}, **pools))
    assert rows["Resources", "crane"] == ["80", "0.8", "4", "1", "0.2"]
    assert rows["Stocks", "bolts"] == ["0.8", "4", "0", "70", "0", "4"]
    assert rows["Phases", "busy_mean"] == ["0.8"]
    assert ("Phases", "busy_share (%)") not in rows


def test_a_long_line_lists_only_the_phases_with_batches_for_them():
    rows = rows_of(plant(at(0, 0), *[{"service": 1}] * 6, {"service": 1, "batch": 2}))
    assert rows["Phases", "g"] == ["1", "2"]  # the later table
    assert len(rows["Phases", "a"]) > 2


def test_a_plain_line_shows_none_of_it():
    rows = rows_of(plant(at(0, 1), {"service": 1}))
    assert {title for title, _ in rows} == {"Whole line", "Phases"}
    names = {name.split()[0] for _, name in rows}
    assert not names & {"setups", "setup_share", "failures", "scrapped", "batches", "busy_mean"}


def test_a_line_that_scraps_does_not_claim_to_lose_none():
    fails = {"service": 3, "breakdowns": {"uptime": 4, "repair": 1, "job": "scrap"}}
    assert "the yield is 50%" in describe_outcome(simmodels.simulate(plant(at(0, 0), fails)))


def test_the_ends_of_steps_setups_and_cleanups_are_named():
    text, records = walk(plant(TWO_TYPES, LATHE, run={"duration": 20}))
    assert events_of(records) == [
        (0, "arrival", 1),
        (1, "end a load", 1),
        (1, "arrival", 2),
        (4, "finish a", 1),
        (5, "end a cleanup", 1),
        (7, "end a setup", 2),
        (8, "end a load", 2),
        (11, "finish a", 2),
        (12, "end a cleanup", 2),
        (20, "end", None),
    ]
    assert "~ is setting up" in " ".join(text.split())


def test_a_short_batch_starts_in_a_row_of_its_own():
    text, records = walk(plant(at(0, 1), {"service": 5, "batch": {"size": 3, "wait": 2}}))
    assert events_of(records)[2] == (2, "batch a", None)
    assert records[2]["a.jobs"] == "1+2"
    assert "1+2" in text


def test_the_event_that_strands_a_job_is_listed_before_the_end():
    uses = {"service": 1, "takes": {"bolts": 1}}
    _, records = walk(plant(at(0, 0), uses, stocks={"bolts": {"start": 1}}))
    assert events_of(records)[-2:] == [(1, "finish a", 1), (1, "end, stranded", None)]
    assert records[-1]["bolts.level"] == 0


def test_jobs_that_hold_what_the_other_must_take_end_the_table_with_a_deadlock():
    first = {"channels": 2, "steps": [{"service": 1, "takes": {"clamp": 1}}] * 2}
    _, records = walk(plant(at(0, 0), first, run={"duration": 9}, resources={"clamp": 2}))
    assert records[-1]["event"] == "deadlock"
