"""The metrics of a phase's channels: the time in each state, and its share."""

from collections.abc import Iterator

import numpy as np

from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.records import WITHOUT_CREW, PhaseRecords
from simmodels.measure.sheet import Sheet, Totals
from simmodels.measure.states import BUSY, DOWN, HINDRANCES, RECORDED, STATES
from simmodels.model.line.phase import Phase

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


def count(sheet: Sheet, phase: Phase, records: PhaseRecords) -> None:
    """Tallies one block. The states that each type has too are counted with the visits."""
    for state, spans in records.states.items():
        if not state.is_by_type:
            sheet.add_stays(state.name, spans, at_end=False)
    steps = enumerate(phase.job_steps.values())
    parts = [(f"{step.name}.busy", BUSY, part) for part, step in steps if step.name]
    for name, state, part in (*parts, ("repair_wait", DOWN, WITHOUT_CREW)):
        whole = records.states.get(state)
        if whole and whole.columns.part is not None and sheet.needs(f"{name}_time"):
            sheet.add_stays(name, whole.where(whole.columns.part == part), at_end=False)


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
