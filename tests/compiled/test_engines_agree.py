"""Each engine is the other's check: they must give identical records."""

import io
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lines import exponential, line, logged, phase, sequence, small_lines

import simmodels
from simmodels.compiled import run as compiled
from simmodels.engine import run as processes
from simmodels.estimates.frequencies import read_histograms
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.catalog import catalog, listed_metrics
from simmodels.measure.periods import PeriodMeter
from simmodels.output.visit_log import VisitLog
from simmodels.runs.runs import Runs
from simmodels.workload.plan import Plan


def outcome(engine, model, replications, *block_size):
    plan, text = Plan(model), io.StringIO()
    histograms = read_histograms(model, ["time_in_system=1..9:2", "in_system=1..4"])
    meter = Meter(
        plan,
        replications,
        True,
        list(filter(catalog(model).is_detail, listed_metrics(model))),
        histograms,
    )
    log = VisitLog(text)
    periods = PeriodMeter(plan, replications, Fraction(3)) if plan.end else None
    states = set()
    for block in engine.run(plan, replications, *block_size):
        log(plan, block)
        meter.fold(block)
        if periods:
            periods.fold(block)
        states.update(spans_that_ended(block))
    return text.getvalue(), states, meter.tallies(), periods and periods.tallies()


def spans_that_ended(block):
    for k, records in enumerate(block.phases):
        for state, spans in records.states.items():
            slices = np.repeat(np.arange(len(block.since)), np.diff(spans.offsets))
            begin, end = spans.columns.stretch()
            chosen = (begin < end) & (end <= block.watermark[slices])
            columns = np.array([block.replications[slices], *spans.columns[:4]])
            yield from ((k, state.name, *row) for row in columns.T[chosen].tolist())


def assert_same_tallies(tallies, expected, *unused):
    unused += ("failures_sum",)  # failures have no size, so this row may be left out

    def rows(of):
        return {name: row for name, row in of.names.items() if not name.endswith(unused)}

    assert list(rows(tallies)) == list(rows(expected))
    found, wanted = (each.values[list(rows(each).values())] for each in (tallies, expected))
    np.testing.assert_array_equal(found, wanted)


def assert_same(model, replications, *block_size):
    expected_log, expected_states, expected, expected_periods = outcome(
        processes, model, replications
    )
    log, states, tallies, periods = outcome(compiled, model, replications, *block_size)
    assert log == expected_log
    assert states == expected_states
    assert_same_tallies(tallies, expected)
    if periods:
        assert_same_tallies(periods, expected_periods, "_end")  # only the run has an end
    for name, totals in expected.frequencies.items():
        assert tallies.frequencies[name].tolist() == totals.tolist()
    for name, histogram in expected.histograms.items():
        np.testing.assert_array_equal(tallies.histograms[name].counts, histogram.counts)


@settings(max_examples=400)
@given(small_lines() | small_lines(failing=True), st.sampled_from([1, 2, 3, 7, 1000]))
def test_small_lines_full_of_ties_give_identical_visits(model, block_size):
    assert_same(simmodels.load(model), range(3), block_size)


@pytest.mark.parametrize("run", [{"duration": 700, "warmup": 50}, {"jobs": 500, "warmup": 50}])
@pytest.mark.parametrize("block_size", [64, 20_000])
def test_a_random_line_with_wide_and_overloaded_phases_gives_identical_visits(run, block_size):
    shapes = [(40, 5, 38), ("unlimited", 0, 9), (2, "unlimited", 2.4), (3, 0, 2)]
    phases = [
        {
            "name": f"p{k}",
            "channels": c,
            "queue": b,
            "service": {"dist": "gamma", "mean": m, "cv": 1},
        }
        for k, (c, b, m) in enumerate(shapes)
    ]
    arrivals = {"interval": {"dist": "hyperexponential", "mean": 1, "cv": 4}}
    model = simmodels.load({"arrivals": arrivals, "phases": phases, "run": run})
    assert_same(model, range(4), block_size)


def table(*values):
    return {"dist": "table", "values": list(values)}


@pytest.mark.parametrize(
    ("service", "uptime", "repair"),
    [
        (table(0, 1, 2, 4), table(0, 1, 2, 2), table(0, 1, 2, 6)),
        # Failures come in bursts, so the draws that were made for them run out.
        (exponential(2), {"dist": "hyperexponential", "mean": 9, "cv": 9}, exponential(1)),
    ],
)
@pytest.mark.parametrize("block_size", [16, 20_000])
def test_several_channels_that_fail_give_identical_records(service, uptime, repair, block_size):
    breakdowns = {"uptime": uptime, "repair": repair}
    phases = [phase(service, c, b, breakdowns=breakdowns) for c, b in [(5, 1), (4, 0), (3, 1)]]
    model = line({"interval": table(0, 1, 2)}, *phases, duration=200, warmup=10)
    assert_same(simmodels.load(model), range(2), block_size)


def test_auto_takes_the_compiled_engine_only_for_failures_that_just_lengthen_the_work():
    def engine(**keys):
        breakdowns = {"uptime": 10, "repair": 1, **keys}
        model = line({"rate": 1}, phase(0.5, breakdowns=breakdowns), duration=10)
        return Runs().engine_for(simmodels.load(model | {"resources": {"fitter": 1}}), 1e9)

    assert engine() == "compiled"
    for other in ({"clock": "calendar"}, {"job": "restart"}, {"needs": {"fitter": 1}}):
        assert engine(**other) == "simpy"


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_channels_that_are_repaired_together_take_jobs_by_their_numbers(engine):
    # Channel 1 does jobs 1 and 3, and channel 2 job 2. Both fail as they finish at 2, until 5.
    breakdowns = {"uptime": 2, "repair": 3}
    arrivals = {"times": [0, 0, 0, 3, 3]}
    model = line(arrivals, phase(sequence(1, 2, 1, 1, 1), 2, breakdowns=breakdowns))
    result, rows = logged(model, engine=engine)
    assert [row.channel for row in rows] == [1, 2, 1, 1, 2]
    assert [row.started for row in rows] == [0, 0, 1, 5, 5]
    assert (result["a.failures"].mean, result["a.down_time"].mean) == (2, 6)
