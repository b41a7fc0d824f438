"""The metrics of the whole line, which each type of job has too."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.measure.metrics.metric import Kind, Metric, Outline, fates, mean, statistics
from simmodels.measure.records import ABANDONED, CHANGED, JOINED, OUTCOMES, SCRAPPED, Jobs, Table
from simmodels.measure.sheet import Sheet, Totals
from simmodels.model.clock import NEVER


def metrics(line: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield mean("arrived", Kind.COUNT, "arrived")
    yield mean("served", Kind.COUNT, "served")
    yield from fates(line, "arrived", "arrived")
    if line.event("scrapped"):
        yield Metric("yield_share", Kind.SHARE, "served", "made", event="scrapped")
    yield Metric("throughput", Kind.RATE, "served", "duration", event="served")
    yield from statistics("time_in_system", "served", None)
    if line.has_target:
        yield Metric("on_time_share", Kind.SHARE, "punctual", "wanted", event="missed")
    waited = line.event("waited") and "wait_total"
    yield Metric("wait_mean", Kind.TIME, "wait_total", "served", event=waited, is_detail=True)
    yield Metric("in_system_mean", Kind.LEVEL, "in_system_time", "duration")
    yield mean("in_system_end", Kind.LEVEL, "in_system_end")


def count(sheet: Sheet, table: Table[Jobs], targets: Integers | None) -> None:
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
        _count_on_time(sheet, table, targets[0 if jobs.type is None else jobs.type], gone)
    if sheet.needs("time_in_system_total"):
        times = jobs.left - jobs.arrived
        if jobs.outcome is not None:
            times += np.maximum(jobs.age, 0)
        sheet.add_times("time_in_system", table, times, served)
    sheet.add_stays("in_system", table)
    if sheet.wants("wait_total"):
        sheet.add("wait_total", window.total(jobs.waited * served))


def _count_on_time(sheet: Sheet, table: Table[Jobs], target: Any, gone: Flags) -> None:
    """A job that is lost, gives up or is scrapped is not on time. Nor is one overdue at the end."""
    jobs = table.columns
    closing = sheet.window(table).closing
    age = 0 if jobs.age is None else np.maximum(jobs.age, 0)
    is_late = np.minimum(jobs.left, closing) - jobs.arrived + age > target
    decided = gone & (target < NEVER)
    if jobs.outcome is not None:
        decided &= jobs.outcome != JOINED
    if sheet.block.is_last:
        is_overdue = is_late & (jobs.left > closing)
        if sheet.block.last_slices is not None:
            is_overdue &= np.repeat(sheet.block.last_slices, np.diff(table.offsets))
        decided |= is_overdue
    sheet.count("wanted", table, decided)
    sheet.count("punctual", table, decided & (jobs.served > 0) & ~is_late)


def derive(totals: Totals, has_target: bool) -> None:
    """Adds the tallies that follow from those counted."""
    totals.undefined_without("time_in_system_max", "served")
    totals.centre_squares("time_in_system", "served")
    other_ends = sum(totals[end] for end in ("served", "abandoned", "scrapped", "joined"))
    totals["lost"] = totals["gone"] - other_ends
    totals["made"] = totals["served"] + totals["scrapped"]
    if has_target:
        totals["missed"] = totals["wanted"] - totals["punctual"]
