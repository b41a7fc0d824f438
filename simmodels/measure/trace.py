"""How many jobs there are, at a few hundred instants of the first replications."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.measure.records import Block, Holds, RecordTable
from simmodels.workload.plan import SERIES_LENGTH, Plan

Subject = Literal["queues", "held"]

_REPLICATIONS = 20
_INSTANTS = 500
_HELD_VALUES = 40_000
_ROOM_FOR_LONGER_RUNS = 4  # a run with no duration may last longer than expected
_GOLDEN = 0.6180339887498949  # uneven steps cannot fall in time with a line that repeats itself


@dataclass(frozen=True)
class Trace:
    """Counts of jobs at the same instants in each of several replications."""

    times: Floats
    counts: tuple[Integers, ...]  # for each replication, [series, instant] up to its end

    def __add__(self, other: "Trace") -> "Trace":
        return Trace(self.times, self.counts + other.counts)

    def common(self) -> tuple[Floats, Integers]:
        """The instants that every replication reached, and [replication, series, instant]."""
        reached = min(counts.shape[1] for counts in self.counts)
        return self.times[:reached], np.array([counts[:, :reached] for counts in self.counts])


class Tracer:
    """Follows a subject, which is several series.

    "queues" is each phase's queue, and then each stock's level. "held" is the jobs that wait or
    are blocked at each phase, then each stock's level, and last all the jobs inside.
    """

    def __init__(self, plan: Plan, subject: Subject) -> None:
        self.plan = plan
        self.subject = subject
        count = _INSTANTS
        if subject == "held":  # a test needs finer detail than a chart
            count = min(max(_HELD_VALUES // len(plan.model.phases), count), 8 * count)
        steps = np.arange(count if plan.end else _ROOM_FOR_LONGER_RUNS * count)
        shares = (steps + steps * _GOLDEN % 1) / count
        self.instants = (shares * plan.clock.unrounded_ticks(plan.size.length)).astype(np.int64)
        self.parts: dict[int, list[Integers]] = {}

    def fold(self, block: Block) -> None:
        """Adds the instants that fall within one block."""
        for index in np.flatnonzero(block.replications % SERIES_LENGTH < _REPLICATIONS):
            edges = block.since[index], block.watermark[index]
            instants = self.instants[slice(*self.instants.searchsorted(edges, "right"))]
            parts = self.parts.setdefault(int(block.replications[index]), [])
            if len(instants) or not parts:
                counts = self._count(block, int(index), instants)
                parts.append(np.array(counts, np.int64 if self.plan.model.stocks else np.int32))

    def _count(self, block: Block, index: int, instants: Integers) -> list[Integers]:
        def under_way(begin: Integers, end: Integers, offsets: Integers) -> Integers:
            rows = slice(offsets[index], offsets[index + 1])
            in_order = block.in_order and self.subject == "queues"
            begun, ended = (t[rows] if in_order else np.sort(t[rows]) for t in (begin, end))
            return begun.searchsorted(instants, "right") - ended.searchsorted(instants, "right")

        stocks = (block.holds[name, "levels"] for name in self.plan.model.stocks)
        levels = [_levels(table, index, instants) for table in stocks]
        if self.subject == "queues":
            queues = [under_way(*r.queue.columns.stretch(), r.queue.offsets) for r in block.phases]
            return queues + levels
        held = []
        for records in block.phases:
            table = records.visits
            visits = table.columns
            started = np.minimum(visits.started, visits.left)
            finished = np.minimum(visits.finished, visits.left)
            waiting = under_way(visits.entered, started, table.offsets)
            held.append(waiting + under_way(finished, visits.left, table.offsets))
        jobs = block.jobs
        return [*held, *levels, under_way(jobs.columns.arrived, jobs.columns.left, jobs.offsets)]

    def trace(self) -> Trace | None:
        """All that was followed, or None if none of these replications was."""
        counts = tuple(np.hstack(parts) for parts in self.parts.values())
        return Trace(self.plan.clock.times(self.instants), counts) if counts else None


def _levels(table: RecordTable[Holds], index: int, instants: Integers) -> Integers:
    """A stock's level at each instant. Its records follow one another without a gap."""
    rows = slice(table.offsets[index], table.offsets[index + 1])
    return table.columns.units[rows][table.columns.end[rows].searchsorted(instants, "right")]
