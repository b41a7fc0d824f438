"""Jobs, drawn ahead in blocks: when each arrives and how long each phase will take over it."""

from collections.abc import Sequence

import numpy as np

from simmodels.model.arrivals import Arrivals
from simmodels.model.clock import LONGEST, NEVER
from simmodels.model.distributions.base import Distribution
from simmodels.model.fields import same_name
from simmodels.model.phase import Phase
from simmodels.reading.series import Integers
from simmodels.simulation.plan import Plan
from simmodels.simulation.streams import Stream


class Draws:
    """The successive jobs' values of one distribution, a row for each replication."""

    def __init__(self, plan: Plan, law: Distribution, stream: Stream) -> None:
        self.sample, self.stream = plan.sampler(law), stream

    def take(self, count: int) -> Integers:
        return self.sample(self.stream, count)


def service_draws(plan: Plan, phase: Phase, replications: Sequence[int]) -> Draws:
    stream = Stream(plan.model.run.seed, replications, "service", same_name(phase.name))
    return Draws(plan, phase.service, stream)


class ArrivalTimes:
    """The successive jobs' times of arrival, a row for each replication; NEVER past the last.

    A saturated source's jobs are all there from the start, and arrive when they are taken.
    """

    def __init__(self, plan: Plan, arrivals: Arrivals, replications: Sequence[int]) -> None:
        clock = plan.clock
        self.first = None if arrivals.first is None else clock.ticks(arrivals.first)
        self.until = LONGEST - 1 if arrivals.until is None else clock.ticks(arrivals.until)
        self.most_jobs = arrivals.most_jobs
        self.listed = clock.series(arrivals.times) if arrivals.times else None
        stream = Stream(plan.model.run.seed, replications, "arrivals")
        self.gaps = Draws(plan, arrivals.gaps, stream) if arrivals.gaps else None
        self.latest = np.full(len(replications), self.first or 0, dtype=np.int64)
        self.taken = 0

    def take(self, count: int) -> Integers:
        times = self._following(count)
        if times[:, -1].max() > self.until:
            times[times > self.until] = NEVER
        if self.taken + count > self.most_jobs:
            times[:, max(int(self.most_jobs) - self.taken, 0) :] = NEVER
        self.taken += count
        return times

    def _following(self, count: int) -> Integers:
        if self.gaps is None:
            times = np.repeat(self.latest[:, None], count, axis=1)
            if self.listed is not None:
                listed = self.listed[self.taken : self.taken + count]
                times[:, : len(listed)], times[:, len(listed) :] = listed, NEVER
            return times
        if self.first is not None and not self.taken:
            gaps = np.pad(self.gaps.take(count - 1), ((0, 0), (1, 0)))
        else:
            gaps = self.gaps.take(count)
        could_overflow = int(gaps.max()) * count >= NEVER
        gaps[:, 0] += self.latest
        times = gaps.cumsum(axis=1, out=gaps)
        if could_overflow or times[:, -1].max() >= LONGEST:
            times[np.logical_or.accumulate(times >= LONGEST, axis=1)] = NEVER
        self.latest = times[:, -1].copy()
        return times
