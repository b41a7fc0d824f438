"""When each job arrives, for every kind of arrivals."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from simmodels.arrays import Integers
from simmodels.model.clock import LONGEST, NEVER, Clock
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.schedules import RateSchedule
from simmodels.workload.demand import AtDemand
from simmodels.workload.draws import Draws, draws_of, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream


class ArrivalTimes:
    """The successive jobs' times of arrival, a row for each replication; NEVER past the last.

    The jobs of a saturated source or a closed loop are all there from the start, to be let in.
    """

    def __init__(self, plan: Plan, arrivals: Arrivals, replications: Sequence[int]) -> None:
        clock = plan.clock
        self.first = None if arrivals.first is None else clock.ticks(arrivals.first)
        self.until = LONGEST - 1 if arrivals.until is None else clock.ticks(arrivals.until)
        self.most_jobs = arrivals.most_jobs
        self.taken = 0
        self.plan = plan
        self.arrivals = arrivals
        self.replications = replications

    @cached_property
    def take_times(self) -> Callable[[int], Integers]:
        """Made on first use, since a design that shares another's draws takes none."""
        demand = self.arrivals.list_demand
        return self._as_given() if demand.factor == 1 else AtDemand(self._as_given(), demand).take

    def _as_given(self) -> Callable[[int], Integers]:
        batch = self.arrivals.batch
        moments = _Moments(self.plan, self.arrivals, self.replications, self.first)
        if not batch:
            return moments.take
        name = stream_name("batch", self.arrivals.label)
        stream = Stream(self.plan.model.run.seed, self.replications, *name)
        sizes = Draws(batch.sampler(Clock(Fraction(1))), stream)
        return _Batches(moments.take, sizes, batch.expected).take

    def take(self, count: int) -> Integers:
        times = self.take_times(count)
        if times[:, -1].max() > self.until:
            times[times > self.until] = NEVER
        if self.taken + count > self.most_jobs:
            times[:, max(int(self.most_jobs) - self.taken, 0) :] = NEVER
        self.taken += count
        return times


class _Moments:
    """When arrivals happen, each of one job or of a batch."""

    def __init__(
        self, plan: Plan, arrivals: Arrivals, replications: Sequence[int], first: int | None
    ) -> None:
        self.listed = plan.clock.ticks_of_series(arrivals.times) if arrivals.times else None
        name = stream_name("arrivals", arrivals.label)
        self.gaps = draws_of(plan, arrivals.gaps, replications, *name) if arrivals.gaps else None
        self.pace = _Pace(arrivals.schedule, plan.clock) if arrivals.schedule else None
        self.latest = np.full(len(replications), first or 0, dtype=np.int64)
        self.has_first = first is not None
        self.taken = 0

    def take(self, count: int) -> Integers:
        start = self.taken
        self.taken = self.taken + count
        if self.gaps is None:
            times = np.repeat(self.latest[:, None], count, axis=1)
            if self.listed is not None:
                listed = self.listed[start : self.taken]
                times[:, : len(listed)] = listed
                times[:, len(listed) :] = NEVER
            return times
        if self.has_first and not start:
            gaps = np.pad(self.gaps.take(count - 1), ((0, 0), (1, 0)))
        else:
            gaps = self.gaps.take(count)
        could_overflow = int(gaps.max()) * count >= NEVER
        gaps[:, 0] += self.latest
        times = gaps.cumsum(axis=1, out=gaps)
        if could_overflow or times[:, -1].max() >= LONGEST:
            times[np.logical_or.accumulate(times >= LONGEST, axis=1)] = NEVER
        self.latest = times[:, -1].copy()
        return self.pace.real_times(times) if self.pace else times


class _Pace:
    """Stretches arrivals at the mean rate so that they follow a schedule, which is exact."""

    def __init__(self, schedule: RateSchedule, clock: Clock) -> None:
        self.period = clock.ticks(schedule.period)
        active = [stretch for stretch in schedule.stretches if stretch[2]]
        self.begins = np.array([clock.ticks(begin) for begin, _, _ in active])
        self.lengths = np.array([clock.ticks(length) for _, length, _ in active])
        self.slowness = np.array([float(schedule.mean / rate) for *_, rate in active])
        steady = [
            clock.unrounded_ticks(length * rate / schedule.mean) for _, length, rate in active
        ]
        self.steady_begins = np.cumsum([0, *steady[:-1]])

        # The arrivals that a holiday would have had are passed over.
        self.skips_at = []
        skipped = [0]
        for ends in schedule.holidays:
            begin, end = (self._steady_time(clock.ticks(time)) for time in ends)
            self.skips_at.append(begin - skipped[-1])
            skipped.append(skipped[-1] + end - begin)
        self.skipped = np.array(skipped)

    def _steady_time(self, real: int) -> int:
        into_period = real % self.period
        passed = np.clip(into_period - self.begins, 0, self.lengths) / self.slowness
        return real - into_period + round(passed.sum())

    def real_times(self, steady: Integers) -> Integers:
        if self.skips_at:
            steady = steady + self.skipped[np.searchsorted(self.skips_at, steady, "right")]
        into_period = steady % self.period
        stretch = self.steady_begins.searchsorted(into_period, "right") - 1
        into_stretch = (into_period - self.steady_begins[stretch]) * self.slowness[stretch]
        into_stretch = np.minimum(into_stretch.astype(np.int64), self.lengths[stretch])
        real = steady - into_period + self.begins[stretch] + into_stretch
        return np.where((steady < NEVER) & (real < LONGEST), real, NEVER)


class _Batches:
    """Repeats each moment of arrival once for each job of its batch."""

    def __init__(self, moments: Callable[[int], Integers], sizes: Draws, mean_size: float) -> None:
        self.moments = moments
        self.sizes = sizes
        self.mean_size = mean_size
        self.spare = [np.empty(0, dtype=np.int64) for _ in sizes.stream.replications]

    def take(self, count: int) -> Integers:
        while (short := count - min(map(len, self.spare))) > 0:
            batches = math.ceil(short / self.mean_size)
            fresh = map(np.repeat, self.moments(batches), self.sizes.take(batches))
            self.spare = list(map(np.append, self.spare, fresh))
        times = np.array([row[:count] for row in self.spare])
        self.spare = [row[count:] for row in self.spare]
        return times
