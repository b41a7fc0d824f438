"""The metrics of the whole line, which each type of job has too."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.measure.metrics.metric import Kind, Metric, Outline, fates, mean, statistics
from simmodels.measure.records import (
    ABANDONED,
    CHANGED,
    DONE,
    JOINED,
    OUTCOMES,
    SCRAPPED,
    WEIGHT_OF_AN_ARRIVAL,
    Jobs,
    RecordTable,
    WeightedJobs,
)
from simmodels.measure.sheet import TallySheet, Totals
from simmodels.model.clock import NEVER
from simmodels.model.model import Model

_ENDS = ("served", "lost", "abandoned", "scrapped")  # a joined job goes on within another


def metrics(line: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    for metric in _by_count(line):
        yield _by_weight(metric) if line.has_weights and metric.kind is Kind.SHARE else metric


def _by_weight(share: Metric) -> Metric:
    """The share with each job counted for the arrivals that it stands for."""
    per = share.per if share.per == "arrived" else f"{share.per}_weight"
    return replace(share, tally=f"{share.tally}_weight", per=per, trials="ended")


def _by_count(line: Outline) -> Iterator[Metric]:
    yield mean("arrived", Kind.COUNT, line.event("arrived"))
    yield mean("served", Kind.COUNT, line.event("served"))
    yield from fates(line, "arrived", "arrived")
    if "scrapped" in line.optional:
        yield Metric("yield_share", Kind.SHARE, "served", "made", event=line.event("scrapped"))
    yield Metric("throughput", Kind.RATE, "served", "duration", event=line.event("served"))
    yield from statistics("time_in_system", "served", None)
    if line.has_target:
        yield Metric("on_time_share", Kind.SHARE, "punctual", "wanted", event="missed")
    if "due" in line.optional:
        yield Metric("late", Kind.COUNT, "missed", event="missed")
        yield from statistics("lateness", "timed", "missed")
    if "pieces" in line.optional:
        yield mean("pieces", Kind.COUNT, line.event("served"))
    waited = line.event("waited") and "wait_total"
    yield Metric("wait_mean", Kind.TIME, "wait_total", "served", event=waited, is_detail=True)
    yield Metric("in_system_mean", Kind.LEVEL, "in_system_time", "duration")
    yield mean("in_system_end", Kind.LEVEL, line.event("in_system_end"))


def count(
    sheet: TallySheet,
    table: RecordTable[Jobs],
    weighted: RecordTable[WeightedJobs] | None,
    targets: Integers | None,
) -> None:
    """Tallies one block. The targets are by type, and are NEVER for a type that has none."""
    jobs = table.columns
    window = sheet.window(table)
    arrived = window.holds(jobs.arrived)
    gone = window.holds(jobs.left)
    served = gone & (jobs.served > 0)
    if jobs.outcome is not None:
        arrived = arrived & (jobs.age < 0)
        gone = gone & (jobs.outcome != CHANGED)
        for outcome in (ABANDONED, SCRAPPED, JOINED):
            sheet.count(OUTCOMES[outcome], table, gone & (jobs.outcome == outcome))
    sheet.count("arrived", table, arrived)
    sheet.count("gone", table, gone)
    sheet.count("served", table, served)
    if targets is not None:
        on_time = _on_time(sheet, table, targets)
        for name, chosen in on_time.items():
            sheet.count(name, table, chosen)
        if sheet.has_dues:
            _count_lateness(sheet, table, targets, on_time["wanted"])
    if weighted:
        _count_weights(sheet, weighted, targets)
    if sheet.needs("time_in_system_total"):
        times = jobs.left - jobs.arrived
        if jobs.outcome is not None:
            times += np.maximum(jobs.age, 0)
        sheet.add_times("time_in_system", table, times, served)
    sheet.add_stays("in_system", table)
    if sheet.has_detail("wait_total"):
        sheet.add("wait_total", window.total(jobs.waited * served))


def count_pieces(sheet: TallySheet, table: RecordTable[Jobs]) -> None:
    """Tallies the pieces of the jobs that are served."""
    jobs = table.columns
    window = sheet.window(table)
    sheet.add("pieces", window.total(jobs.size * (window.holds(jobs.left) & (jobs.served > 0))))


def _count_lateness(
    sheet: TallySheet, table: RecordTable[Jobs], targets: Integers, decided: Flags
) -> None:
    """A job that is overdue at the end counts as late by so much. One that is lost has no time."""
    jobs = table.columns
    closing = sheet.window(table).closing
    timed = decided & ((jobs.served > 0) | (jobs.left > closing))
    lateness = np.maximum(np.minimum(jobs.left, closing) - deadlines(jobs, targets), 0)
    sheet.count("timed", table, timed)
    sheet.add_times("lateness", table, lateness, timed)


def deadlines(jobs: Jobs | WeightedJobs, targets: Integers) -> Integers:
    """When each job is due: by its own date, or else by its type's target; otherwise NEVER."""
    target = targets[0 if jobs.type is None else jobs.type]
    came = jobs.arrived if jobs.age is None else jobs.arrived - np.maximum(jobs.age, 0)
    by_target = np.minimum(np.minimum(came, NEVER - 1) + target, NEVER - (target < NEVER))
    return by_target if jobs.due is None else np.where(jobs.due < NEVER, jobs.due, by_target)


def _count_weights(
    sheet: TallySheet, table: RecordTable[WeightedJobs], targets: Integers | None
) -> None:
    jobs = table.columns
    window = sheet.window(table)
    gone = window.holds(jobs.left)
    chosen = {
        "served": gone & (jobs.served > 0),
        "lost": gone & (jobs.served == 0) & (jobs.outcome == DONE),
        "abandoned": gone & (jobs.outcome == ABANDONED),
        "scrapped": gone & (jobs.outcome == SCRAPPED),
    }
    if targets is not None:
        chosen |= _on_time(sheet, table, targets)
    for name, rows in chosen.items():
        sheet.add(f"{name}_weight", window.total(jobs.weight * rows))


def _on_time(sheet: TallySheet, table: RecordTable[Any], targets: Integers) -> dict[str, Flags]:
    """The jobs whose being on time is decided ("wanted"), and those that are ("punctual").

    A job that is lost, gives up or is scrapped is not on time. Nor is one overdue at the end.
    """
    jobs = table.columns
    due = deadlines(jobs, targets)
    closing = sheet.window(table).closing
    is_late = np.minimum(jobs.left, closing) > due
    decided = sheet.window(table).holds(jobs.left) & (due < NEVER)
    if jobs.outcome is not None:
        decided &= (jobs.outcome != JOINED) & (jobs.outcome != CHANGED)
    if sheet.block.is_last:
        is_overdue = is_late & (jobs.left > closing)
        if sheet.block.last_slices is not None:
            is_overdue &= np.repeat(sheet.block.last_slices, np.diff(table.offsets))
        decided |= is_overdue
    return {"wanted": decided, "punctual": decided & (jobs.served > 0) & ~is_late}


def derive(totals: Totals, model: Model, has_target: bool) -> None:
    """Adds the tallies that follow from those counted."""
    totals.undefined_without("time_in_system_max", "served")
    totals.centre_squares("time_in_system", "served")
    other_ends = sum(totals[end] for end in ("served", "abandoned", "scrapped", "joined"))
    totals["lost"] = totals["gone"] - other_ends
    totals["made"] = totals["served"] + totals["scrapped"]
    if has_target:
        totals["missed"] = totals["wanted"] - totals["punctual"]
    if model.has_dues:
        totals.undefined_without("lateness_max", "timed")
        totals.centre_squares("lateness", "timed")
    if model.has_weights:
        totals["ended"] = sum(totals[end] for end in _ENDS)
        totals["made_weight"] = totals["served_weight"] + totals["scrapped_weight"]
        for name in (*_ENDS, "made", "wanted", "punctual"):
            totals[f"{name}_weight"] = totals[f"{name}_weight"] / WEIGHT_OF_AN_ARRIVAL
