"""Tallies period by period: a block is cut into finer slices, and the usual meter folds those."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from simmodels import limits
from simmodels.arrays import Integers
from simmodels.errors import ModelError
from simmodels.measure.meter import Meter
from simmodels.measure.records import Block, RecordTable, Spans
from simmodels.measure.tallies import Tallies
from simmodels.model.clock import NEVER
from simmodels.workload.plan import Plan

_ROOM_FOR_LONGER_RUNS = 4
BY_ARRIVAL = ".came."  # no name of a phase or a type begins with a dot
_REPEATS_AT_ONCE = 50_000  # of the records of jobs


class Periods:
    """Period i is (i × every, (i + 1) × every] of the clock, or of a cycle that `every` divides.

    Each replication has `rows` rows of tallies: one for each of the `count` periods, and then one
    for each of the `partial` ones, which the window's edges cut and which are not folded in.
    """

    def __init__(self, plan: Plan, every: Fraction) -> None:
        self.ticks = max(plan.clock.ticks(every), 1)
        cycle = plan.model.cycle_of(every)
        self.is_folded = bool(cycle)
        self.first = 0 if self.is_folded else plan.warmup // self.ticks
        if cycle:
            self.count = int(cycle / every)
        else:
            end = plan.end or plan.clock.unrounded_ticks(plan.size.length)
            self.count = max(math.ceil(end / self.ticks) - self.first, 1)
        if (
            self.count > limits.PERIODS
            or self.count * plan.model.run.replications > limits.PERIOD_ROWS
        ):
            raise ModelError(
                f"--every gives {self.count:,} periods; the limit is {limits.PERIODS:,}, and "
                f"{limits.PERIOD_ROWS:,} over all replications; choose a longer period"
            )
        if not self.is_folded and not plan.end:
            self.count = _ROOM_FOR_LONGER_RUNS * (self.count + 5)
        self.partial = self._cut_by_window(plan) if self.is_folded else []
        self.rows = self.count + len(self.partial)

    def _cut_by_window(self, plan: Plan) -> list[int]:
        if plan.end and (plan.end - plan.warmup) % (self.count * self.ticks) == 0:
            return []  # over whole cycles, the two parts make one period
        edges = (plan.warmup, plan.end or 0)
        return sorted({edge // self.ticks for edge in edges if edge % self.ticks})

    def index(self, times: Any) -> Any:
        """The period of the clock in which each time falls."""
        return np.maximum(times - 1, 0) // self.ticks

    def row(self, index: Integers) -> Integers:
        """The row of a replication's tallies to which each period of the clock is added."""
        rows = (index - self.first) % self.count
        for row, cut in enumerate(self.partial, self.count):
            rows[index == cut] = row
        return rows


class PeriodMeter:
    """A meter whose tallies have the rows of `Periods` for each replication in turn.

    It has each tally twice. The plain one counts what happens in a period. The one whose name
    begins with BY_ARRIVAL counts what becomes of the jobs that came in it, whenever that is.
    """

    def __init__(
        self, plan: Plan, replications: range, every: Fraction, details: Sequence[str] = ()
    ) -> None:
        self.plan = plan
        self.periods = Periods(plan, every)
        self.last_of_run = self.periods.index(plan.end or NEVER)
        rows = (n * self.periods.rows for n in (replications.start, replications.stop))
        new_meter = partial(Meter, plan, range(*rows), percentiles=False, details=details)
        self.meter = new_meter()
        self.by_arrival = new_meter()

    def fold(self, block: Block) -> None:
        """Adds a block's records to the periods in which they fall."""
        self._fold_by_arrival(block)
        periods = self.periods
        opening = np.maximum(block.since, self.plan.opening)
        if not block.is_last and block.watermark[0] <= opening[0]:
            return
        self.first = periods.index(opening + 1)
        self.last = np.maximum(periods.index(block.watermark), self.first)
        counts = self.last - self.first + 1
        self.starts = np.append(0, counts.cumsum())
        source = np.repeat(np.arange(len(counts)), counts)
        index = np.arange(self.starts[-1]) + (self.first - self.starts[:-1])[source]
        if not periods.is_folded and index.max() - periods.first >= periods.count:
            raise ModelError("the run is far longer than expected; give --every a run.duration")
        since = np.maximum(opening[source], np.where(index, index * periods.ticks, -1))
        watermark = np.minimum(block.watermark[source], (index + 1) * periods.ticks)
        replications = block.replications[source] * periods.rows + periods.row(index)
        is_last = index == self.last[source]
        # Each job of a long backlog is in very many periods, so those are folded a few at a time.
        low, high = self._slices_touched(block.jobs)
        step = math.ceil(len(index) / (1 + (high - low).sum() // _REPEATS_AT_ONCE))
        for start in range(0, len(index), step):
            stop = min(start + step, len(index))
            finer = replace(
                block,
                replications=replications[start:stop],
                since=since[start:stop],
                watermark=watermark[start:stop],
                last_slices=is_last[start:stop],
            )
            self.meter.fold(finer.changed(partial(self._cut, start=start, stop=stop)))

    def _fold_by_arrival(self, block: Block) -> None:
        """Each slice keeps its whole stretch of time, but is split by when its records began."""
        periods = self.periods
        rows = periods.rows

        def by_beginning(table: RecordTable[Any]) -> RecordTable[Any]:
            source = np.repeat(np.arange(len(block.replications)), np.diff(table.offsets))
            # A job that comes at 8:00 sharp meets those who are on from then.
            index = np.minimum(table.columns.stretch()[0] // periods.ticks, self.last_of_run)
            kept = np.flatnonzero(index >= periods.first)
            slices = (source * rows + periods.row(index))[kept]
            order = np.argsort(slices, kind="stable")
            offsets = slices[order].searchsorted(np.arange(len(block.replications) * rows + 1))
            return table.take(kept[order], offsets)

        finer = replace(
            block,
            replications=(block.replications[:, None] * rows + np.arange(rows)).ravel(),
            since=block.since.repeat(rows),
            watermark=block.watermark.repeat(rows),
            phases=[records._replace(states={}) for records in block.phases],
        )
        self.by_arrival.fold(finer.changed(by_beginning))

    def _slices_touched(self, table: RecordTable[Any]) -> tuple[Integers, Integers]:
        """The numbers of the first and the last finer slice that each record touches."""
        source: Any = 0  # the slice of each record; one number is far quicker than an array
        if len(self.first) > 1:
            source = np.repeat(np.arange(len(self.first)), np.diff(table.offsets))
        first = self.first[source]
        last = self.last[source]
        shift = self.starts[source] - first
        low, high = (
            self.periods.index(times).clip(first, last) + shift for times in table.columns.stretch()
        )
        return low, high

    def _cut(self, table: RecordTable[Any], start: int, stop: int) -> RecordTable[Any]:
        """Repeats each record in every finer slice that it touches, from `start` up to `stop`."""
        begin, end = table.columns.stretch()
        if isinstance(table.columns, Spans) and not (begin < end).all():
            table = table.where(begin < end)  # the compiled engine gives many that take no time
        low, high = self._slices_touched(table)
        low = low.clip(start, stop)
        counts = (high + 1).clip(start, stop) - low
        rows = np.repeat(np.arange(len(counts)), counts)
        slices: Integers = np.arange(len(rows)) + (low - (counts.cumsum() - counts))[rows]
        order = np.argsort(slices, kind="stable")
        return table.take(rows[order], slices[order].searchsorted(np.arange(start, stop + 1)))

    def tallies(self) -> Tallies:
        """The tallies of all the blocks so far."""
        plain = self.meter.tallies()
        second = self.by_arrival.tallies()
        more = {BY_ARRIVAL + name: len(plain.names) + row for name, row in second.names.items()}
        values = np.vstack([plain.values, second.values])
        return replace(plain, names=plain.names | more, values=values)
