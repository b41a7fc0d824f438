"""The metrics of a phase's channels, together and singly: the time in each state, and its share."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean, overtime
from simmodels.measure.records import WITHOUT_CREW, PhaseRecords, RecordTable, Visits
from simmodels.measure.sheet import TallySheet, Totals
from simmodels.measure.states import BUSY, DOWN, HINDRANCES, RECORDED, RESOURCE_WAIT, STATES
from simmodels.model.line.phase import Phase
from simmodels.model.working_time import OpeningHours

_COUNTED = ("started", *(f"{state.name}_time" for state in RECORDED))

# What `derive` reads for each tally, so that it is counted when that tally is wanted.
DERIVED_FROM = {
    "channel_time": tuple(f"{state.name}_time" for state in STATES if not state.is_channel_time),
    "idle_time": ("channel_time", "busy_time"),
    "starved_time": ("idle_time", *(f"{state.name}_time" for state in HINDRANCES)),
}


def metrics(phase: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    for time in sorted(f"{state.name}_time" for state in RECORDED if not state.is_by_type):
        yield mean(time, Kind.TIME, phase.event(time))
    for time in ("starved_time", "channel_time", "idle_time"):
        yield Metric(time, Kind.TIME, time, event=phase.event(time), needs_channels=phase.is_delay)
    yield from shares_of_time(phase)
    yield from overtime(phase)
    if "closed_wait_total" in phase.optional:
        event = phase.event("closed_wait_total")
        yield Metric("closed_wait_mean", Kind.TIME, "closed_wait_total", "started", event=event)
    for name in filter(None, phase.steps):
        yield mean(f"{name}.busy_time", Kind.TIME)
    for count in ("setups", "failures", "batches"):
        if count in phase.optional:
            yield mean(count, Kind.COUNT, phase.event(count))
    if "failures" in phase.optional:
        yield mean("repair_wait_time", Kind.TIME, phase.event("repair_wait_time"))
    if "batches" in phase.optional:
        yield Metric("batch_mean", Kind.LEVEL, "batches_sum", "batches")
    if "joins" in phase.optional:
        yield Metric("join_wait_mean", Kind.TIME, "join_wait_total", "joins")


def shares_of_time(phase: Outline) -> Iterator[Metric]:
    """The share of the time in each state."""
    for state in STATES:
        time = f"{state.name}_time"
        whole = "channel_time" if state.is_channel_time else "calendar_time"
        event = phase.event(time)
        yield Metric(f"{state.name}_share", Kind.SHARE, time, whole, None, event, phase.is_delay)


def count(sheet: TallySheet, phase: Phase, records: PhaseRecords) -> None:
    """Tallies one block. The states that each type has too are counted with the visits."""
    for state, spans in records.states.items():
        if not state.is_by_type:
            sheet.add_stays(state.name, spans, at_end=False)
    steps = enumerate(phase.job_steps.values())
    parts = [(f"{step.name}.busy", BUSY, part) for part, step in steps if step.name]
    asked = phase.pools("takes", "needs") if sheet.pools else ()
    parts += ((f"{pool}.wait", RESOURCE_WAIT, sheet.pools.index(pool) + 1) for pool in asked)
    for name, state, part in (*parts, ("repair_wait", DOWN, WITHOUT_CREW)):
        whole = records.states.get(state)
        if whole and whole.columns.part is not None and sheet.needs(f"{name}_time"):
            sheet.add_stays(name, whole.where(whole.columns.part == part), at_end=False)


def count_closed_waits(sheet: TallySheet, table: RecordTable[Visits], hours: OpeningHours) -> None:
    """Tallies the closed hours through which jobs waited. One served in overtime had none."""
    visits = table.columns
    window = sheet.window(table)
    has_started = window.holds(visits.started)
    started = np.where(has_started, visits.started, visits.waiting_since)
    while_open = hours.open_time(started) - hours.open_time(visits.waiting_since)
    while_closed = started - visits.waiting_since - while_open
    sheet.add("closed_wait_total", window.total(while_closed * hours.is_open(started)))


def derive(totals: Totals, phase: Phase) -> None:
    """Adds the tallies that follow from those counted."""
    derive_times(totals, np.nan if phase.is_delay else int(phase.channels))
    if phase.join:
        totals["join_wait_total"] = totals["joins_sum"]


def derive_times(totals: Totals, channels: float) -> None:
    """Adds the times that follow from those in the recorded states."""
    absent = sum(totals[f"{state.name}_time"] for state in STATES if not state.is_channel_time)
    totals["calendar_time"] = totals["duration"] * channels
    totals["channel_time"] = totals["calendar_time"] - absent
    if totals.needs("idle_time"):
        hindered = sum(totals[f"{state.name}_time"] for state in HINDRANCES)
        totals["idle_time"] = totals["channel_time"] - totals["busy_time"]
        totals["starved_time"] = totals["idle_time"] - hindered


def metrics_of_one(phase: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    yield mean("started", Kind.COUNT, phase.event("started"))
    yield Metric("busy_mean", Kind.LEVEL, "busy_time", "duration", event=phase.event("busy_time"))
    yield from shares_of_time(phase)


class ChannelCounter:
    """Tallies some channels of a phase, all at once since there may be many."""

    def __init__(self, phase: Phase, numbers: list[int], replications: int) -> None:
        self.phase = phase
        self.numbers = numbers
        self.width = len(numbers) + 1  # column 0 takes the channels that were not asked for
        self.columns = np.zeros(int(phase.channels) + 1, dtype=np.int64)
        self.columns[numbers] = np.arange(1, self.width)
        size = replications * self.width
        self.sums: dict[str, Integers] = defaultdict(lambda: np.zeros(size, dtype=np.int64))

    def count(self, sheet: TallySheet, records: PhaseRecords) -> None:
        """Tallies one block."""
        visits = records.visits
        started = sheet.window(visits).holds(visits.columns.started)
        of_visits = self._places(sheet, visits, visits.columns.channel)
        first = of_visits
        if visits.columns.first_channel is not None:
            first = self._places(sheet, visits, visits.columns.first_channel)
        np.add.at(self.sums["started"], first, started.astype(np.int64))
        for state, spans in records.states.items():
            is_a_visit = spans.columns.channel is visits.columns.channel  # as on a plain line
            places = of_visits if is_a_visit else self._places(sheet, spans, spans.columns.channel)
            lengths = sheet.window(spans).lengths_within(*spans.columns.stretch())
            np.add.at(self.sums[f"{state.name}_time"], places, lengths)

    def _places(self, sheet: TallySheet, table: RecordTable[Any], channels: Integers) -> Integers:
        """Where in the sums each record belongs."""
        places = self.columns.take(channels, mode="clip")
        places += sheet.window(table).spread(sheet.rows * self.width)
        return places

    def derive(self, tallies: dict[str, Any]) -> None:
        """Adds each channel's tallies to those of the run."""
        tables = {name: self.sums[name].reshape(-1, self.width) for name in _COUNTED}
        tables["duration"] = tallies["duration"].astype(np.int64)[:, None].repeat(self.width, 1)
        derive_times(Totals(tables, ""), 1)
        del tables["duration"]
        for column, number in enumerate(self.numbers, 1):
            for name, table in tables.items():
                tallies[f"{self.phase.name}.{number}.{name}"] = table[:, column]
