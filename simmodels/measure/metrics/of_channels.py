"""The metrics of a phase's channels: the time in each state, and its share."""

from collections.abc import Iterator

import numpy as np

from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.records import PhaseRecords
from simmodels.measure.sheet import Sheet, Totals
from simmodels.measure.states import HINDRANCES, RECORDED, STATES
from simmodels.model.line.phase import Phase


def metrics(phase: Outline) -> Iterator[Metric]:
    """Their names, and the tallies that they rest on."""
    for time in sorted(f"{state.name}_time" for state in RECORDED if not state.is_by_type):
        yield mean(time, Kind.TIME, phase.event(time))
    for time in ("starved_time", "channel_time", "idle_time"):
        yield Metric(time, Kind.TIME, time, event=phase.event(time), needs_channels=phase.is_delay)
    for state in STATES:
        time = f"{state.name}_time"
        whole = "channel_time" if state.is_channel_time else "calendar_time"
        event = phase.event(time)
        yield Metric(f"{state.name}_share", Kind.SHARE, time, whole, None, event, phase.is_delay)


def count(sheet: Sheet, records: PhaseRecords) -> None:
    """Tallies one block. The states that each type has too are counted with the visits."""
    for state, spans in records.states.items():
        if not state.is_by_type:
            sheet.add_stays(state.name, spans, at_end=False)


def derive(totals: Totals, phase: Phase) -> None:
    """Adds the tallies that follow from those counted."""
    absent = sum(totals[f"{state.name}_time"] for state in STATES if not state.is_channel_time)
    hindered = sum(totals[f"{state.name}_time"] for state in HINDRANCES)
    channels = np.nan if phase.is_delay else int(phase.channels)
    totals["calendar_time"] = totals["duration"] * channels
    totals["channel_time"] = totals["calendar_time"] - absent
    totals["idle_time"] = totals["channel_time"] - totals["busy_time"]
    totals["starved_time"] = totals["idle_time"] - hindered
