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
from simmodels.workload.plan import Plan

_ROOM_FOR_LONGER_RUNS = 4
_REPEATS_AT_ONCE = 50_000  # of the records of jobs


class Periods:
    """Period i is (i × every, (i + 1) × every] of the clock, or of a cycle that `every` divides.

    Each replication has `rows` rows of tallies: one for each of the `count` periods, and then one
    for each of the `partial` ones, which the window's edges cut and which are not folded in.
    """

    def __init__(self, plan: Plan, every: Fraction) -> None:
        self.ticks = max(plan.clock.ticks(every), 1)
        cycle = plan.model.period
        self.is_folded = bool(cycle and cycle > every and cycle % every == 0)
        self.first = 0 if self.is_folded else plan.warmup // self.ticks
        if cycle and self.is_folded:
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
    """A meter whose tallies have the rows of `Periods` for each replication in turn."""

    def __init__(
        self, plan: Plan, replications: range, every: Fraction, details: Sequence[str] = ()
    ) -> None:
        self.plan = plan
        self.periods = Periods(plan, every)
        rows = (n * self.periods.rows for n in (replications.start, replications.stop))
        self.meter = Meter(plan, range(*rows), percentiles=False, details=details)

    def fold(self, block: Block) -> None:
        """Adds a block's records to the periods in which they fall."""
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
        return self.meter.tallies()
