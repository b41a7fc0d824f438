"""How many jobs there are, at a few hundred instants of the first replications."""

from dataclasses import dataclass

import numpy as np

from simmodels.reading.series import Floats, Integers
from simmodels.simulation.plan import SERIES, Plan
from simmodels.simulation.records import Block, State

_REPLICATIONS = 20
_INSTANTS = 500
_MOST_INSTANTS = 2000  # a run with no duration may last longer than expected
_GOLDEN = 0.6180339887498949  # uneven steps cannot fall in time with a line that repeats itself


@dataclass(frozen=True)
class Trace:
    times: Floats
    counts: tuple[Integers, ...]  # for each replication, [series, instant] up to its end

    def __add__(self, other: "Trace") -> "Trace":
        return Trace(self.times, self.counts + other.counts)

    def common(self) -> tuple[Floats, Integers]:
        """The instants that every replication reached, and [replication, series, instant]."""
        reached = min(counts.shape[1] for counts in self.counts)
        return self.times[:reached], np.array([counts[:, :reached] for counts in self.counts])


class Tracer:
    """Follows each phase's queue or, if `whole_line`, the number of jobs inside."""

    def __init__(self, plan: Plan, whole_line: bool) -> None:
        self.plan, self.whole_line = plan, whole_line
        steps = np.arange(_INSTANTS if plan.end else _MOST_INSTANTS)
        shares = (steps + steps * _GOLDEN % 1) / _INSTANTS
        self.instants = (shares * plan.clock.scale(plan.size.length)).astype(np.int64)
        self.parts: dict[int, list[Integers]] = {}

    def fold(self, block: Block) -> None:
        for index in np.flatnonzero(block.replications % SERIES < _REPLICATIONS):
            edges = block.since[index], block.watermark[index]
            instants = self.instants[slice(*self.instants.searchsorted(edges, "right"))]
            parts = self.parts.setdefault(int(block.replications[index]), [])
            if len(instants) or not parts:
                parts.append(np.array(self._count(block, int(index), instants), dtype=np.int32))

    def _count(self, block: Block, index: int, instants: Integers) -> list[Integers]:
        def passed(times: Integers, offsets: Integers, in_order: bool) -> Integers:
            own = times[offsets[index] : offsets[index + 1]]
            return (own if in_order else np.sort(own)).searchsorted(instants, "right")

        if self.whole_line:
            stays = [(block.jobs.columns.arrived, block.jobs.columns.left, block.jobs.offsets)]
        else:
            stays = [block.stays(k, State.QUEUE) for k in range(len(block.visits))]
        in_order = block.in_order and not self.whole_line
        return [passed(b, rows, in_order) - passed(e, rows, in_order) for b, e, rows in stays]

    def trace(self) -> Trace | None:
        counts = tuple(np.hstack(parts) for parts in self.parts.values())
        return Trace(self.plan.clock.times(self.instants), counts) if counts else None
