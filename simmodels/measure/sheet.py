"""The tally sheet, on which the files in `metrics/` count what a block of records shows."""

from collections import defaultdict
from typing import Any

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.measure.frequencies import FrequencyCounter
from simmodels.measure.histogram import GROUPS, HistogramBuilder
from simmodels.measure.records import Block, Marks, RecordTable
from simmodels.measure.window import Stretches, Window, zero_unless
from simmodels.workload.plan import Plan

Only = frozenset[str] | None  # the tallies to count, if not all are needed


class TallySheet:
    """Whole-number tallies, with a value for each replication.

    A tally whose name ends in `_time` or `_total` is in ticks, and is converted at the end.
    """

    def __init__(self, plan: Plan, replications: range, percentiles: bool) -> None:
        self.only: Only = None
        self.clock = plan.clock
        self.pools = plan.model.pools
        self.has_dues = plan.model.has_dues
        self.replications = replications
        self.percentiles = percentiles  # whether to count percentiles and longest queues
        self.sums: dict[str, Any] = defaultdict(lambda: np.zeros(len(replications), dtype=object))
        self.maxima: dict[str, Any] = defaultdict(lambda: np.zeros(len(replications), dtype=int))
        self.histograms: dict[str, HistogramBuilder] = defaultdict(
            lambda: HistogramBuilder(replications)
        )
        self.details: set[str] = set()  # the tallies to count of those that take extra work
        self.frequencies: dict[str, FrequencyCounter] = {}  # by the name of a time or of stays
        self.owner = ""  # comes before every name, such as "main." or "main.urgent."

    def turn_to(self, block: Block, opening: Integers, closing: Integers) -> None:
        """Makes ready to count the stretches (opening, closing] of a block's slices."""
        self.block = block
        self.rows = block.replications - self.replications.start
        rows = self.rows.tolist()
        are_neighbours = rows == list(range(rows[0], rows[0] + len(rows)))
        self._neighbours = slice(rows[0], rows[-1] + 1) if are_neighbours else None
        self.stretches = Stretches(opening, closing)
        self.owner = ""
        self._windows: dict[int, Window] = {}

    def window(self, table: RecordTable[Any]) -> Window:
        """The measured stretch of time, for the rows of this table."""
        key = id(table.offsets)
        if key not in self._windows:
            self._windows[key] = Window(self.stretches, table.offsets)
        return self._windows[key]

    def has_detail(self, name: str) -> bool:
        """Whether a tally that takes extra work was asked for. By default none is."""
        return self.owner + name in self.details

    def needs(self, name: str) -> bool:
        """Whether one of the usual tallies is to be counted. Without a `Selection`, all are."""
        return self.only is None or self.owner + name in self.only

    def add(self, name: str, values: Any) -> None:
        """Adds a value for each slice."""
        name = self.owner + name
        values = values.astype(object)  # Python's whole numbers cannot overflow
        if self._neighbours is None:
            np.add.at(self.sums[name], self.rows, values)
        elif name in self.sums or len(values) < len(self.replications):
            self.sums[name][self._neighbours] += values
        else:
            self.sums[name] = values

    def count(self, name: str, table: RecordTable[Any], chosen: Flags) -> None:
        """Adds the number of chosen rows."""
        self.add(name, self.window(table).count(chosen))

    def count_within(self, name: str, table: RecordTable[Any], times: Integers) -> None:
        """Adds the number of these times that fall in the measured window."""
        if self.needs(name):
            self.count(name, table, self.window(table).holds(times))

    def add_stays(self, name: str, table: RecordTable[Any], at_end: bool = True) -> None:
        """Tallies NAME_time, the time that the rows last, and NAME_end, those open at the end."""
        if not (self.needs(f"{name}_time") or self.needs(f"{name}_end")):
            return
        begin, end = table.columns.stretch()
        window = self.window(table)
        if self.needs(f"{name}_time"):
            self.add(f"{name}_time", window.time_within(begin, end))
        if counter := self.frequencies.get(self.owner + name):
            counter.add_stays(window, begin, end)
        if at_end and self.needs(f"{name}_end"):
            still_open = (
                window.open_at_closing(begin, end) if self.block.is_last else window.sizes * 0
            )
            self.add(f"{name}_end", still_open)

    def add_marks(self, name: str, table: RecordTable[Marks]) -> None:
        """Tallies NAME, how often it happened, and NAME_sum, the sum of the sizes."""
        window = self.window(table)
        chosen = window.holds(table.columns.time)
        self.count(name, table, chosen)
        self.add(f"{name}_sum", window.total(table.columns.size * chosen))

    def add_largest(self, name: str, table: RecordTable[Any], values: Integers) -> None:
        """Tallies the largest of the values."""
        np.maximum.at(self.maxima[self.owner + name], self.rows, self.window(table).largest(values))

    def add_times(self, name: str, table: RecordTable[Any], times: Integers, chosen: Flags) -> None:
        """Tallies what the statistics of a time need. The other rows' times become 0."""
        window = self.window(table)
        zero_unless(chosen, times)
        if not (self.needs(f"{name}_max") or self.needs(f"{name}_squares")):
            # No time that ends within the window is longer than the run so far.
            self.add(f"{name}_total", window.total(times, self.stretches.latest))
            return
        largest = window.largest(times)
        longest = int(largest.max())
        self.add(f"{name}_total", window.total(times, longest))
        np.maximum.at(self.maxima[f"{self.owner}{name}_max"], self.rows, largest)
        if self.has_detail(f"{name}_squares"):
            self.add(f"{name}_squares", window.total_of_squares(times, longest))
        if counter := self.frequencies.get(self.owner + name):
            counter.add_times(times[chosen])
        if self.percentiles and self.needs(name):
            rows = self.rows % GROUPS
            histogram = self.histograms[self.owner + name]
            zeros = window.count(chosen)
            if longest:
                histogram.add(times, window.spread(rows), longest)
                zeros = zeros - window.sizes
            histogram.add_zeros(zeros, rows)

    def add_most_at_once(self, name: str, table: RecordTable[Any]) -> None:
        """Tallies the most rows that overlap."""
        if not (self.percentiles and self.needs(name)):
            return
        begin, end = table.columns.stretch()
        maxima = self.maxima[self.owner + name]
        if self.block.in_order:
            # First in, first out: a longer queue needs a job that waits until so many more came.
            longest = maxima[self.rows].min()
            if not (end[: max(len(end) - longest, 0)] > begin[longest:]).any():
                return
        np.maximum.at(maxima, self.rows, self.window(table).most_at_once(begin, end))


class Totals:
    """One owner's tallies at the end, from which others are derived while they are exact."""

    def __init__(self, tallies: dict[str, Any], owner: str, only: Only = None) -> None:
        self.tallies = tallies  # a defaultdict: what never happened is 0
        self.owner = owner
        self.only = only

    def needs(self, name: str) -> bool:
        """Whether a tally is to be derived."""
        return self.only is None or self.owner + name in self.only

    def __getitem__(self, name: str) -> Any:
        return self.tallies[name if name == "duration" else self.owner + name]

    def __setitem__(self, name: str, values: Any) -> None:
        self.tallies[self.owner + name] = values

    def centre_squares(self, time: str, count: str) -> None:
        """Takes a time's squares about its mean, which floats could not do without loss."""
        if f"{self.owner}{time}_squares" in self.tallies:
            spread = self[f"{time}_squares"] * self[count] - self[f"{time}_total"] ** 2
            self[f"{time}_squares"] = spread / np.maximum(self[count], 1)

    def undefined_without(self, name: str, count: str) -> None:
        """Marks a tally as undefined in the replications where a count is 0."""
        if self.needs(name):
            self[name] = np.where(self[count], self[name], np.nan)
