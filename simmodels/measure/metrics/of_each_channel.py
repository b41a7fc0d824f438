"""The metrics of one channel, such as `main.2.busy_share`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.measure.metrics.metric import Kind, Metric, Outline, mean
from simmodels.measure.metrics.of_channels import derive_times, shares_of_time
from simmodels.measure.records import PhaseRecords, Table
from simmodels.measure.sheet import Sheet, Totals
from simmodels.measure.states import RECORDED
from simmodels.model.line.phase import Phase

_COUNTED = ("started", *(f"{state.name}_time" for state in RECORDED))


def metrics(phase: Outline) -> Iterator[Metric]:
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

    def count(self, sheet: Sheet, records: PhaseRecords) -> None:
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

    def _places(self, sheet: Sheet, table: Table[Any], channels: Integers) -> Integers:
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
