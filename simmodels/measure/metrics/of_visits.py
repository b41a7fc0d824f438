"""The metrics of the jobs at a phase, which each type of job has too."""

from collections.abc import Iterator

import numpy as np

from simmodels.measure.metrics.metric import Kind, Metric, Outline, fates, mean, statistics
from simmodels.measure.records import (
    ABANDONED,
    DONE,
    JOINED,
    OUTCOMES,
    PhaseRecords,
    RecordTable,
    Visits,
)
from simmodels.measure.sheet import TallySheet, Totals
from simmodels.measure.states import BUSY, STATES
from simmodels.measure.window import zero_unless
from simmodels.model.line.phase import Phase

# What `derive` reads for each tally, so that it is counted when that tally is wanted.
DERIVED_FROM = {
    "waited": ("started",),
    "no_wait": ("waited",),
    "offered": ("entered", "lost"),
    "missed": ("lost",),
    "wanted": ("missed",),
}


def metrics(phase: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    waited = phase.event("waited")
    queued = phase.event("queue_time")
    for name in ("entered", "started", "left"):
        yield mean(name, Kind.COUNT, phase.event(name))
    if "moved" in phase.optional:
        yield mean("moved", Kind.COUNT)
    yield from fates(phase, "offered", "entered")
    yield from statistics("wait", "started", waited)
    yield mean("no_wait", Kind.COUNT, phase.event("no_wait"))
    yield Metric("no_wait_share", Kind.SHARE, "no_wait", "started", event=waited)
    if phase.has_target:
        missed = "missed" if waited or phase.event("lost") else None
        yield Metric("on_time_share", Kind.SHARE, "punctual", "wanted", event=missed)
    yield Metric("service_mean", Kind.TIME, "service_total", "finished")
    yield mean("service_total", Kind.TIME)
    yield Metric("time_mean", Kind.TIME, "stay_total", "left", is_detail=True)
    yield Metric("queue_mean", Kind.LEVEL, "queue_time", "duration", event=queued)
    yield mean("queue_max", Kind.LEVEL, queued and "queue_max")
    yield mean("queue_end", Kind.LEVEL, queued and "queue_end")
    yield mean("queue_time", Kind.TIME, queued)
    for time in (f"{state.name}_time" for state in STATES if state.is_by_type):
        yield mean(time, Kind.TIME, phase.event(time))
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration")
    yield mean("busy_end", Kind.LEVEL, phase.event("busy_end"))


def count(sheet: TallySheet, phase: Phase, records: PhaseRecords) -> None:
    """Tallies one block. `window.holds` tells which times fall in the measured window."""
    table = records.visits
    visits = table.columns
    sheet.count_within("entered", table, visits.entered)
    _count_departures(sheet, table)
    sheet.add_stays("present", table)
    _count_waits(sheet, table)
    if phase.wait_target is not None:
        _count_on_time(sheet, table, sheet.clock.ticks(phase.wait_target))
    sheet.count_within("finished", table, visits.finished)
    if sheet.needs("service_total"):
        window = sheet.window(table)
        work = visits.finished - visits.started if visits.service is None else visits.service.copy()
        sheet.add("service_total", window.total(zero_unless(window.holds(visits.finished), work)))

    sheet.add_stays("queue", records.queue)
    sheet.add_most_at_once("queue_max", records.queue)
    for state, spans in records.states.items():
        if state.is_by_type:
            sheet.add_stays(state.name, spans, at_end=state is BUSY)
    if losses := records.losses:
        sheet.count_within("lost", losses, losses.columns.time)


def _count_departures(sheet: TallySheet, table: RecordTable[Visits]) -> None:
    visits = table.columns
    window = sheet.window(table)
    sheet.count_within("gone", table, visits.left)
    if visits.outcome is None:
        sheet.count_within("left", table, visits.left)
    else:
        for outcome in np.union1d(visits.outcome, DONE).tolist():
            name = "left" if outcome == DONE else OUTCOMES[outcome]
            sheet.count(name, table, window.holds(visits.left) & (visits.outcome == outcome))
    if sheet.has_detail("stay_total"):
        left = window.holds(visits.left)
        if visits.outcome is not None:
            left = left & np.isin(visits.outcome, (DONE, JOINED))
        sheet.add("stay_total", window.total(zero_unless(left, visits.left - visits.entered)))


def _count_waits(sheet: TallySheet, table: RecordTable[Visits]) -> None:
    visits = table.columns
    sheet.count_within("started", table, visits.started)
    if sheet.needs("wait_total") or sheet.needs("waited"):
        waits = visits.started - visits.waiting_since
        sheet.add_times("wait", table, waits, sheet.window(table).holds(visits.started))
        sheet.count("waited", table, waits > 0)  # those of other jobs are 0 by now


def _count_on_time(sheet: TallySheet, table: RecordTable[Visits], target: int) -> None:
    """A job is late as soon as its target passes, whether or not it ever starts."""
    visits = table.columns
    window = sheet.window(table)
    due = np.maximum(visits.waiting_since + target, visits.entered)
    is_late = np.minimum(visits.started, visits.left) > visits.waiting_since + target
    late = window.holds(due) & is_late
    if visits.outcome is not None:
        late |= window.holds(visits.left) & (visits.outcome == ABANDONED) & ~is_late
    sheet.count("punctual", table, window.holds(visits.started) & ~is_late)
    sheet.count("late", table, late)


def derive(totals: Totals, phase: Phase) -> None:
    """Adds the tallies that follow from those counted."""
    totals.undefined_without("wait_max", "started")
    totals.centre_squares("wait", "started")
    totals["left"] = totals["left"] + totals["joined"]
    totals["no_wait"] = totals["started"] - totals["waited"]
    totals["offered"] = totals["entered"] + totals["lost"]
    if phase.wait_target is not None:
        totals["missed"] = totals["late"] + totals["lost"]
        totals["wanted"] = totals["missed"] + totals["punctual"]
