"""Gives the kernel the uptimes and repairs of each channel, and makes records of its failures.

A machine is one channel in one replication. How often it fails is not known ahead, so the kernel
tells when its draws ran out, and is run again with more if that was too soon.
"""

import math

import numpy as np

from simmodels.arrays import Integers
from simmodels.compiled.kernel import split_work
from simmodels.compiled.shared_draws import first_cycles
from simmodels.measure.records import Block, Marks, PhaseRecords, RecordTable, Spans
from simmodels.measure.states import BUSY, DOWN
from simmodels.model.clock import NEVER
from simmodels.model.model import Model
from simmodels.workload.draws import cycle_draws
from simmodels.workload.plan import Plan

# The kernel's columns, of the wear and of the visits.
_LIFE, _NEXT_DRAW, _LAST_DRAW, _REPAIRED, _UNKNOWN_FROM = range(5)
_WORK, _LIFE_AT_START = 6, 7
_FEWEST_MORE_DRAWS = 256  # each call on a generator costs as much as this many draws


def failing_channels(model: Model) -> list[int]:
    """For each phase, how many of its channels can fail."""
    return [int(phase.channels) if phase.causes else 0 for phase in model.phases]


class Machines:
    """The channels that fail, at all phases. The kernel has their arrays end to end."""

    def __init__(self, plan: Plan, replications: range, is_shared: bool) -> None:
        counts = np.array(failing_channels(plan.model)) * len(replications)
        self.first_machines = np.where(counts, counts.cumsum() - counts, -1)
        failing = np.flatnonzero(counts).tolist()
        self.phases = [_FailingPhase(plan, k, replications, is_shared) for k in failing]

    def draw_for(self, jobs: int) -> None:
        """Draws what is almost always enough for so many more jobs."""
        for phase in self.phases:
            phase.draw_for(jobs)

    def for_kernel(self) -> tuple[Integers, ...]:
        """The kernel's last arguments, of which each phase keeps a view."""
        wear = np.empty((5, sum(len(phase.life) for phase in self.phases)), dtype=np.int64)
        cycles = np.hstack([phase.cycles.reshape(2, -1) for phase in self.phases])
        self.failures = np.empty((3, cycles.shape[1]), dtype=np.int64)
        self.first_failures = np.zeros_like(self.first_machines)
        first_draw = 0
        for phase in self.phases:
            phase.fill_in(wear[:, self.first_machines[phase.k] :], first_draw)
            self.first_failures[phase.k] = first_draw
            first_draw += phase.cycles[0].size
        self.next_failures = self.first_failures.copy()
        return wear, self.first_machines, cycles, self.failures, self.next_failures

    def draw_if_short(self, needed_until: Integers) -> bool:
        """Draws more where the draws ran out by these times, and tells whether any did."""
        short = [phase for phase in self.phases if phase.ran_out_by(needed_until)]
        for phase in short:
            phase.draw(phase.cycles.shape[2])
        return bool(short)

    def add_records(self, block: Block, visits: Integers) -> None:
        """Puts the failures into a block that has the records of a plain line."""
        for phase in self.phases:
            k = phase.k
            failures = self.failures[:, self.first_failures[k] : self.next_failures[k]]
            phase.add_records(block, visits[:, k], failures)

    def carry_over(self, block: Block, visits: Integers) -> None:
        """Takes the machines back to where the jobs still inside found them."""
        for phase in self.phases:
            k = phase.k
            rows = self.failures[0, self.first_failures[k] : self.next_failures[k]]
            phase.carry_over(block.phases[k], visits[_LIFE_AT_START, k], rows, block.watermark[0])


class _FailingPhase:
    """The uptimes and repairs that have been drawn for the channels of one phase."""

    def __init__(self, plan: Plan, k: int, replications: range, is_shared: bool) -> None:
        self.plan = plan
        self.k = k
        self.settings = phase = plan.model.phases[k]
        (self.cause,) = phase.causes
        self.replications = replications
        self.sources = None if is_shared else cycle_draws(plan, phase, replications)
        machines = len(replications) * int(phase.channels)
        self.cycles = np.empty((2, machines, 0), np.int64)  # [uptime or repair, machine, draw]
        self.used = np.zeros(machines, dtype=np.int64)  # of those draws
        self.life = np.zeros(machines, dtype=np.int64)  # the work until the next failure
        # The spans of repairs that go on after their jobs have left, from earlier blocks.
        self.still_down = np.empty((4, 0), dtype=np.int64)

    def draw_for(self, jobs: int) -> None:
        (service,) = self.settings.services()
        uptime = self.cause.uptime.expected
        by_work = jobs * service.expected / self.settings.channels / uptime
        by_time = self.plan.size.length / (uptime + self.cause.repair.expected)
        expected = min(by_work, by_time)
        drawn = self.cycles.shape[2]
        lacking = int(expected + 5 * math.sqrt(expected)) + 6 - (drawn - self.used.max())
        if not drawn:
            self.draw(lacking)
            self.life = self.cycles[0, :, 0]
        elif lacking > 0:
            self.draw(max(lacking, _FEWEST_MORE_DRAWS))

    def draw(self, count: int) -> None:
        if self.sources is None:  # the run is one block, so none of its draws is spent yet
            count += self.cycles.shape[2]
            self.cycles = first_cycles(self.plan, self.settings, self.replications, count)
            return
        spent = self.used.min()
        fresh = [source.take(count) for source in self.sources]
        self.cycles = np.concatenate([self.cycles[:, :, spent:], fresh], axis=2)
        self.used -= spent

    def fill_in(self, wear: Integers, first_draw: int) -> None:
        _, machines, drawn = self.cycles.shape
        firsts = first_draw + drawn * np.arange(machines)
        self.wear = wear[:, :machines]
        self.wear[_LIFE] = self.life
        self.wear[_NEXT_DRAW] = firsts + self.used
        self.wear[_LAST_DRAW] = firsts + (drawn - 1)
        self.wear[_REPAIRED] = 0
        self.wear[_REPAIRED, self.still_down[0] - 1] = self.still_down[3]
        self.wear[_UNKNOWN_FROM] = NEVER

    def ran_out_by(self, times: Integers) -> bool:
        return bool((self.wear[_UNKNOWN_FROM].reshape(len(times), -1) <= times[:, None]).any())

    def add_records(self, block: Block, columns: Integers, failures: Integers) -> None:
        records = block.phases[self.k]
        table = records.visits
        visits = table.columns
        count = len(visits.job)
        table.columns = visits._replace(service=columns[_WORK, :count])
        rows, failed, repaired = failures
        offsets = rows.searchsorted(table.offsets)
        block.marks[self.settings.name, "failures"] = RecordTable(
            Marks(failed, failed * 0), offsets
        )

        busy = np.empty((4, count + len(rows)), dtype=np.int64)
        split_work(columns[:, :count], failures, busy)
        records.states[BUSY] = RecordTable(Spans(*busy), table.offsets + offsets)

        # A channel that fails as its job ends is blocked first, and then down with no job.
        has_job = failed < visits.finished[rows]
        begin = np.where(has_job, failed, visits.left[rows])
        down = [
            visits.channel[rows],
            visits.job[rows] * has_job,
            begin,
            np.maximum(begin, repaired),
        ]
        self.down = np.hstack([self.still_down, down])
        offsets = np.append(0, offsets[1:] + self.still_down.shape[1])
        records.states[DOWN] = RecordTable(Spans(*self.down), offsets)

    def carry_over(
        self, records: PhaseRecords, lives: Integers, failed_rows: Integers, now: int
    ) -> None:
        visits = records.visits.columns
        again = np.flatnonzero(visits.left > now)  # these visits will be worked out again
        channels, firsts = np.unique(visits.channel[again], return_index=True)
        self.life = self.wear[_LIFE]
        self.life[channels - 1] = lives[again[firsts]]
        past = failed_rows[visits.left[failed_rows] <= now]
        self.used += np.bincount(visits.channel[past] - 1, minlength=len(self.used))
        _, job, begin, end = self.down
        self.still_down = self.down[:, (job == 0) & (begin <= now) & (end > now)]
