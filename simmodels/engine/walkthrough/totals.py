"""The counts and totals that a hand simulation keeps, after each of its steps.

The meter works them out from the run's own records, with a slice of a block for each step.
A total is what the finished records add up to so far, plus what the unfinished ones hold now.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from simmodels.engine.job import Job
from simmodels.engine.recorder import Recorder
from simmodels.engine.replication import Replication
from simmodels.measure.meter import Meter
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.choosing import running_metrics
from simmodels.measure.metrics.metric import Kind
from simmodels.measure.records import DONE
from simmodels.model.clock import NEVER
from simmodels.workload.plan import Plan

Row = dict[str, float | None]  # by the metric's name
_STEPS_IN_BLOCK = 2000


class _Ledger:
    """Records that are sorted by the step at which they were handed in."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.kept = Recorder(plan.model, 0)
        self.sizes: dict[Any, dict[int, int]] = defaultdict(dict)  # bytes, by table and step

    def take(self, recorder: Recorder, step: int) -> None:
        """Moves the records of jobs, visits and channels here."""
        moves: list[Any] = [("jobs", recorder.jobs, self.kept.jobs)]
        for k, (log, kept) in enumerate(zip(recorder.phases, self.kept.phases, strict=True)):
            moves.append((k, log.visits, kept.visits))
            moves += [((k, state), new, kept.states[state]) for state, new in log.states.items()]
        for key, new, earlier in moves:
            if new:
                self.sizes[key][step] = len(new)
                earlier.extend(new)
                new.clear()

    def measure(self, clocks: list[int]) -> Meter:
        """A meter with a row for each step. The ledger is then empty."""
        steps = len(clocks)
        block = self.kept.drain(clocks[-1], is_last=True)
        block.replications = np.arange(steps)
        block.since = np.full(steps, -1)
        block.watermark = np.array(clocks)
        tables: dict[Any, Any] = {"jobs": block.jobs}
        for k, records in enumerate(block.phases):
            tables |= {k: records.visits, (k, "queue"): records.queue}
            tables |= {(k, state): spans for state, spans in records.states.items()}
        for key, table in tables.items():
            sizes = self.sizes.pop(key, {})
            lengths = np.zeros(steps, dtype=np.int64)
            lengths[list(sizes)] = list(sizes.values())
            table.offsets = np.append(0, lengths.cumsum()) // (8 * len(table.columns))
        meter = Meter(self.plan, range(steps), percentiles=False)
        meter.fold(block)
        return meter


class RunningTotals:
    """Follows one replication. Jobs that only wait are left alone, so a long queue is not slow."""

    def __init__(self, replication: Replication) -> None:
        self.replication = replication
        self.plan = plan = replication.plan
        self.finished = _Ledger(plan)
        self.unfinished = _Ledger(plan)
        self.arrivals = _Ledger(plan)
        self.carried: dict[str, int] = defaultdict(int)  # the sums of the blocks before
        self.newcomers: list[Job] = []
        self.under_way: set[Job] = set()
        self.longest = [0] * len(replication.phases)  # of the queues that lasted some time
        self.clocks: list[int] = []
        self.queue_maxima: list[list[int]] = []
        self.measured: list[Row] = []
        self._listen_for_arrivals()

    def _listen_for_arrivals(self) -> None:
        boundary: Any = self.replication.boundary
        arrive = boundary.arrive

        def arrive_and_tell(job: Job, now: int) -> None:
            arrive(job, now)
            self.newcomers.append(job)

        boundary.arrive = arrive_and_tell

    def before_event(self) -> None:
        """Notes the queues, if they are about to last some time within the window."""
        env = self.replication.env
        if env.next_tick() > max(env.ticks, self.plan.opening):
            self.longest = self._longest_with_present()

    def _longest_with_present(self) -> list[int]:
        present = (len(phase.queue.items) for phase in self.replication.phases)
        return list(map(max, self.longest, present))

    def note_step(self) -> None:
        """Adds a row for the line as it is now."""
        replication = self.replication
        step = len(self.clocks)
        self.finished.take(replication.recorder, step)
        self._record_jobs(self.newcomers)
        self.newcomers.clear()
        self.arrivals.take(replication.recorder, step)
        self._record_work_under_way()
        self.unfinished.take(replication.recorder, step)
        now = replication.env.ticks
        self.clocks.append(now)
        is_measured = now > self.plan.opening
        self.queue_maxima.append(self._longest_with_present() if is_measured else self.longest)
        if len(self.clocks) == _STEPS_IN_BLOCK:
            self._measure()

    def _record_work_under_way(self) -> None:
        boundary = self.replication.boundary
        jobs = self.under_way  # some may have lost their channel since they started
        for phase in self.replication.phases:
            for channel in phase.channels:
                channel.update_companions()
                channel.log.record_unfinished()
                if channel.job:
                    jobs.update((channel.job, *channel.companions))
        present = (job for job in jobs if job in boundary.inside or job in boundary.pieces)
        self.under_way = {job for job in present if job.started != NEVER}
        for job in self.under_way:
            job.record_visit(NEVER, DONE)

    def _record_jobs(self, jobs: Iterable[Job]) -> None:
        """Writes down these jobs as the boundary would, if they were all that is inside."""
        part = copy(self.replication.boundary)
        part.inside = set(jobs)
        part.pieces = {}
        part.scales = None  # a hand simulation keeps no shares
        part.record_jobs_inside()

    def rows(self) -> list[Row]:
        """The totals of every step that was noted."""
        if self.clocks:
            self._measure()
        # A queue that was gone within its instant is no maximum, which only a later step shows.
        maxima = [f"{phase.name}.queue_max" for phase in self.replication.phases]
        for later, row in pairwise(reversed(self.measured)):
            for name in maxima:
                row[name] = min(row[name] or 0, later[name] or 0)
        return self.measured

    def _measure(self) -> None:
        meter = self.unfinished.measure(self.clocks)
        gains = self.finished.measure(self.clocks).sheet.sums
        gains["arrived"] = self.arrivals.measure(self.clocks).sheet.sums["arrived"]
        for name in (gains.keys() | self.carried.keys()) - {"duration"}:
            so_far = self.carried[name] + gains[name].cumsum()
            self.carried[name] = so_far[-1]
            meter.sheet.sums[name] += so_far
        model = self.plan.model
        for phase, maxima in zip(model.phases, np.array(self.queue_maxima).T, strict=True):
            meter.sheet.maxima[f"{phase.name}.queue_max"] = maxima
        tallies = meter.tallies()
        columns = {}
        for name in running_metrics(model):
            kind = float if catalog(model)[name].kind is Kind.TIME else int
            values = tallies[name].tolist()
            columns[name] = [None if math.isnan(value) else kind(value) for value in values]
        rows = zip(*columns.values(), strict=True)
        self.measured += [dict(zip(columns, row, strict=True)) for row in rows]
        self.clocks = []
        self.queue_maxima = []
