"""Feeds blocks of jobs to the kernel, and carries those still inside over to the next block.

The kernel keeps no state. It takes every job that it is given to the end of the line, as if no
more came; that is right up to the time of the next arrival, which is the block's watermark.
"""

import math
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.compiled.breakdowns import Machines, failing_channels
from simmodels.compiled.kernel import pass_through
from simmodels.compiled.shared_draws import can_share, first_draws
from simmodels.measure.records import Block, Jobs, Losses, PhaseRecords, RecordTable, Spans, Visits
from simmodels.measure.states import BLOCKED, BUSY
from simmodels.model.clock import NEVER
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import service_draws
from simmodels.workload.plan import LAST_TICK, Plan

JOBS_IN_BLOCK = 60_000  # fewer would cost more calls, and more would not stay in the cache
_MOST_JOBS_AT_ONCE = 300_000  # beyond those that the line has room for
_VISIT_COLUMNS = 6  # those that a plain line needs
_VISIT_COLUMNS_WITH_WEAR = 8
_MOST_VISITS_IN_BLOCK = 500_000
_FEWEST_JOBS_IN_BLOCK = 2_000  # with fewer, the calls for each phase cost more than their work

# Once so large an array has been freed, glibc stops handing each block's memory back to the
# system, whose page faults would otherwise take about a tenth of the time.
np.empty(31 << 20, dtype=np.uint8)


def run(plan: Plan, replications: range, block_size: int | None = None) -> Iterator[Block]:
    """The blocks of these replications. Short replications share a block."""
    usual = max(_MOST_VISITS_IN_BLOCK // len(plan.model.phases), _FEWEST_JOBS_IN_BLOCK)
    if plan.size.stoppages:
        usual = min(usual, int(_MOST_VISITS_IN_BLOCK * plan.size.jobs / plan.size.stoppages) + 1)
    block_size = block_size or min(usual, JOBS_IN_BLOCK)
    machines = sum(failing_channels(plan.model))
    jobs = math.ceil(plan.size.jobs + 4.5 * math.sqrt(plan.size.jobs)) + 1
    is_shared = can_share(plan, jobs * len(replications))
    while replications:
        group = replications[: max(block_size // max(jobs, machines), 1)]
        line = _Line(plan, group, is_shared and len(group) > 1)
        if len(group) == 1:
            yield from line.blocks(min(jobs, block_size))
        elif (block := line.next_block(jobs)) and block.is_last:
            yield block
        else:  # short replications share a block only if all of them end in it
            jobs += jobs // 3 + 1
            continue
        replications = replications[len(group) :]


class _Line:
    """Some replications under way, with all that the kernel needs to go on from its last block."""

    def __init__(self, plan: Plan, replications: range, is_shared: bool) -> None:
        """Only a line that is run as one block can share its draws with other designs."""
        model = plan.model
        self.shared = replications if is_shared else None
        self.plan = plan
        self.replications = np.array(replications)
        self.times = ArrivalTimes(plan, model.arrivals[0], replications)
        drawn_here = () if is_shared else model.phases
        self.draws = [service_draws(plan, phase, replications) for phase in drawn_here]
        fails = any(failing_channels(model))
        self.machines = Machines(plan, replications, is_shared) if fails else None
        self.since = -1
        self.still_to_serve = model.run.jobs
        # The jobs carried over: first those inside, then those drawn that have not arrived yet.
        self.numbers = np.empty(0, dtype=np.int64)
        # Their arrivals, and then their services at each phase, by replication and slot.
        self.drawn = np.empty((1 + len(model.phases), len(replications), 0), dtype=np.int64)
        self.waited = np.empty(0, dtype=np.int64)  # at the phases that each has left
        self.inside = np.empty((0, 3), dtype=np.int64)
        # For each phase, (since when, which) of its channels, in the order they will be taken.
        self.turns = [_unused(1, 0 if p.is_delay else int(p.channels)) for p in model.phases]
        self.opened = [0] * len(model.phases)  # of unlimited channels

    def blocks(self, size: int) -> Iterator[Block]:
        while True:
            # Carried jobs pass through again, so a crowd makes blocks longer, up to the limit.
            carried = len(self.numbers)
            block = self.next_block(max(size, min(carried, self.plan.most_inside - carried)))
            if block is None:
                self._check_standstill()
                continue
            yield block
            if block.is_last:
                return
            self._carry_over(block)

    def _check_standstill(self) -> None:
        model = self.plan.model
        jobs = len(self.numbers)
        now = max(self.since, 0)
        source = model.arrivals[0]
        if source.saturated and not source.count:
            room = sum(p.channels + model.places(k) for k, p in enumerate(model.phases))
            if jobs > self.plan.most_inside or jobs > _MOST_JOBS_AT_ONCE + room:
                raise self.plan.stuck(now)
        self.plan.check_crowd(jobs, now)

    def next_block(self, count: int) -> Block | None:
        """None if all the jobs drawn so far arrive at one instant."""
        self._draw(count)
        while True:
            jobs, visits, losses = self._pass_through()
            exhausted = jobs.offsets[1:] - jobs.offsets[:-1] < len(self.numbers)
            known = np.full(len(exhausted), LAST_TICK)
            if not exhausted.all():
                known[~exhausted] = jobs.columns.arrived[jobs.offsets[1:][~exhausted] - 1] - 1
            ends = self._ends(jobs, exhausted)
            if not (self.machines and self.machines.draw_if_short(np.minimum(ends, known))):
                break
        if is_last := bool((ends <= known).all()):
            known = ends
        elif (exhausted & (ends > known)).any():
            raise self.plan.out_of_time()
        elif known.min() <= self.since:
            return None
        since = np.full(len(known), self.since)
        phases = [_records(table, None if k else losses) for k, table in enumerate(visits)]
        block = Block(self.replications, since, known, is_last, jobs, phases, in_order=True)
        if self.machines:
            self.machines.add_records(block, self.visits)
        return block

    def _draw(self, count: int) -> None:
        carried = len(self.numbers)
        first = self.times.taken + 1
        numbers = np.arange(first - carried, first + count)
        numbers[:carried] = self.numbers
        self.numbers = numbers
        if self.shared:
            fresh = iter(first_draws(self.plan, self.shared, count))
        else:
            fresh = chain([self.times.take(count)], (draws.take(count) for draws in self.draws))
        drawn = np.empty((*self.drawn.shape[:2], carried + count), dtype=np.int64)
        drawn[:, :, :carried] = self.drawn
        for row, times in zip(drawn, fresh, strict=True):
            row[:, carried:] = times
        self.drawn = drawn
        if self.machines:
            self.machines.draw_for(count)

    def _pass_through(
        self,
    ) -> tuple[RecordTable[Jobs], list[RecordTable[Visits]], RecordTable[Losses]]:
        model = self.plan.model
        slots = len(self.numbers)
        rows = self.drawn[0].size
        phases = len(model.phases)
        # No more channels or places can matter than there are jobs.
        self.channels = np.array([min(p.channels, slots) for p in model.phases], dtype=np.int64)
        if self.machines:  # but the order of all a phase's channels may change if they fail
            self.channels = np.maximum(self.channels, failing_channels(model))
        places = np.array([min(model.places(k), slots) for k in range(phases)], dtype=np.int64)
        self.freed = np.empty((2, phases, self.channels.max() + slots), dtype=np.int64)
        for k, (count, turns) in enumerate(zip(self.channels, self.turns, strict=True)):
            if model.phases[k].is_delay:
                turns = np.hstack([turns, _unused(self.opened[k] + 1, slots)])
            self.freed[:, k, :count] = turns[:, :count]
        width = _VISIT_COLUMNS_WITH_WEAR if self.machines else _VISIT_COLUMNS
        visits = self.visits = np.empty((width, phases, rows), dtype=np.int64)
        jobs, losses = (np.empty((columns, rows), dtype=np.int64) for columns in (4, 2))
        jobs[3] = 0
        jobs[3, : len(self.waited)] = self.waited
        offsets = np.zeros((phases + 2, len(self.replications) + 1), dtype=np.int64)
        last_arrival = min(self.times.until, self.plan.end or LAST_TICK)
        given = self.drawn[0], self.drawn[1:], self.numbers, self.inside, self.channels, places
        outputs = self.freed, visits, jobs, losses, offsets
        wear = self.machines.for_kernel() if self.machines else (None,) * 5
        pass_through(*given, model.arrivals[0].saturated, last_arrival, *outputs, *wear)
        return (
            RecordTable(Jobs(*jobs[:, : offsets[-2, -1]]), offsets[-2]),
            [self._visits(k, offsets[k]) for k in range(phases)],
            RecordTable(Losses(*losses[:, : offsets[-1, -1]]), offsets[-1]),
        )

    def _visits(self, k: int, offsets: Integers) -> RecordTable[Visits]:
        columns = self.visits[:_VISIT_COLUMNS, k, : offsets[-1]]
        job, channel, entered, started, finished, left = columns
        if k == len(self.turns) - 1:  # no job is blocked, and the meter reads a column only once
            left = finished
        return RecordTable(Visits(job, channel, entered, started, finished, left, entered), offsets)

    def _ends(self, jobs: RecordTable[Jobs], exhausted: Flags) -> Integers:
        """When each replication ends, as far as these jobs tell."""
        ends = np.full(len(exhausted), self.plan.end or NEVER)
        if self.plan.end is None:
            for index, (low, high) in enumerate(pairwise(jobs.offsets.tolist())):
                left = jobs.columns.left[low:high]
                served = jobs.columns.served[low:high]
                if exhausted[index]:
                    ends[index] = left.max(initial=max(self.since, 0))
                if wanted := self.still_to_serve:
                    exits = left[(served > 0) & (left > self.plan.opening)]
                    if len(exits) >= wanted:
                        ends[index] = np.partition(exits, wanted - 1)[wanted - 1]
        return ends

    def _carry_over(self, block: Block) -> None:
        now = self.since = int(block.watermark[0])
        arrived, left, served = block.jobs.columns[:3]
        if self.still_to_serve:
            gone = (served > 0) & (left > self.plan.opening) & (left <= now)
            self.still_to_serve -= int(np.count_nonzero(gone))
        (kept,) = (left > now).nonzero()
        self.plan.check_crowd(int(np.count_nonzero(arrived[kept] <= now)), now)
        self.numbers = self.numbers[kept]
        self.drawn = self.drawn[:, :, kept]
        self.drawn[0] = arrived[kept]
        self.waited = block.jobs.columns.waited[kept]
        inside = [self._carry_phase(k, r.visits.columns, now) for k, r in enumerate(block.phases)]
        self.inside = np.concatenate(inside[::-1])
        if self.machines:
            self.machines.carry_over(block, self.visits)

    def _carry_phase(self, k: int, visits: Visits, now: int) -> Integers:
        """Jobs at work get their channels again at the times when they first got them."""
        entered, started = (int(t.searchsorted(now, "right")) for t in visits[2:4])
        (again,) = (visits.left > now).nonzero()  # these visits will be worked out again
        slots = self.numbers.searchsorted(visits.job[again])
        self.waited[slots] -= visits.started[again] - visits.entered[again]
        present = again[: again.searchsorted(entered)]
        working = again[: again.searchsorted(started)]
        taken = np.array([visits.started[working], visits.channel[working]])
        if self.plan.model.phases[k].is_delay:
            self.opened[k] += started - self.turns[k].shape[1]
            self.turns[k] = taken
        elif self.plan.model.phases[k].causes:
            later = self.freed[:, k, started : self.channels[k] + len(visits.job)]
            turns = np.concatenate([taken, later], axis=1)
            _, first_of_each = np.unique(turns[1], return_index=True)
            self.turns[k] = turns[:, np.sort(first_of_each)]
        else:
            first = self.channels[k]
            unused = self.turns[k][:, started:]
            freed = self.freed[:, k, first : first + entered - len(present)]
            skipped = max(started - self.turns[k].shape[1], 0)
            self.turns[k] = np.concatenate([taken, unused, freed[:, skipped:]], axis=1)
        inside = np.full((len(present), 3), k)
        inside[:, 1] = slots[: len(present)]
        inside[:, 2] = visits.entered[present]
        return inside


def _records(table: RecordTable[Visits], losses: RecordTable[Losses] | None) -> PhaseRecords:
    """On a plain line, a visit is one stay in the queue, one of work and one of being blocked."""
    visits = table.columns

    def spans(begin: Integers, end: Integers) -> RecordTable[Spans]:
        return RecordTable(Spans(visits.channel, visits.job, begin, end), table.offsets)

    states = {BUSY: spans(visits.started, visits.finished)}
    if visits.left is not visits.finished:
        states[BLOCKED] = spans(visits.finished, visits.left)
    return PhaseRecords(table, spans(visits.entered, visits.started), states, losses)


def _unused(first: int, count: int) -> Integers:
    return np.array([np.zeros(count, dtype=np.int64), np.arange(first, first + count)])
