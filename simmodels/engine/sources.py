"""The processes that bring jobs: from outside, without limit, or round a closed loop."""

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.store import StorePut

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import JobStream
from simmodels.engine.instant import ARRIVAL, END, Alarm
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.units.claims import Claim
from simmodels.engine.units.supply import EntryClaim, Supply


class Source:
    """One stream of jobs, which enters the line at this queue."""

    def __init__(self, jobs: JobStream, queue: Queue, boundary: Boundary) -> None:
        self.env = queue.env
        self.jobs = jobs
        self.arrivals = jobs.arrivals
        self.queue = queue
        self.boundary = boundary
        self.turn = ARRIVAL + jobs.type_index
        self.is_closed = False
        self.vacancies = self.arrivals.population or 0
        self.claim: Claim | None = None  # of the saturated job that is to arrive next

    def run(self, first_step: Supply | None, has_channels: bool) -> ProcessGenerator:
        """The process. A saturated job must have what its first step takes before it arrives."""
        if self.arrivals.population:
            return self._circulate()
        if self.arrivals.saturated:
            return self._saturate(first_step, has_channels)
        return self._arrive()

    def _close(self) -> None:
        self.is_closed = True
        self.boundary.close_source()

    def _arrive(self) -> ProcessGenerator:
        """Jobs come at their own times, and are lost if there is no room."""
        queue = self.queue
        boundary = self.boundary
        alarm = Alarm(self.env, "arrival")
        turn = self.turn
        now = 0
        for time, job in self.jobs:
            yield alarm.after(time - now, turn)
            now = time
            boundary.arrive(job, now)
            if not queue.offer(job):
                boundary.lose(job, queue.log)
        self._close()

    def _saturate(self, supply: Supply | None, has_channels: bool) -> ProcessGenerator:
        """A job is always ready, and arrives when a channel takes it."""
        env = self.env
        times = self.jobs.times
        yield Alarm(env, "arrival").after(times.first or 0, self.turn)
        process = env.active_process
        assert process
        last_call = Alarm(env).call(process.interrupt, times.until - env.ticks, END)
        if supply and has_channels:
            self.queue.call_when_starved(supply.allocator.review)
        for _, job in self.jobs:
            request: Claim | StorePut | None = None
            try:
                if supply:
                    request = self._claim_for(job, supply, has_channels)
                    yield request
                if not self.queue.offer(job):
                    request = self.queue.put(job)
                    yield request
            except simpy.Interrupt:
                assert request
                request.cancel()
                break
            self.boundary.arrive(job, env.ticks)
        last_call.cancel()
        self._close()

    def _claim_for(self, job: Job, supply: Supply, has_channels: bool) -> Claim:
        claim = self.claim = EntryClaim(supply, job)
        if has_channels:
            claim.only_if = self._has_free_channel
        return claim.begin()

    def _has_free_channel(self) -> bool:
        return bool(self.queue.get_queue)

    def _circulate(self) -> ProcessGenerator:
        """So many jobs are kept inside. They wait to enter if the phase is full."""
        env = self.env
        alarm = Alarm(env, "arrival")
        vacated = env.event()

        def vacate() -> None:
            self.vacancies += 1
            if not vacated.triggered:
                vacated.succeed()

        for first, job in self.jobs:
            if not self.vacancies:
                vacated = env.event()
                yield vacated
            yield alarm.after(max(first - env.ticks, 0), self.turn)
            if env.ticks > self.jobs.times.until:
                break
            self.vacancies -= 1
            job.on_leaving = vacate
            self.boundary.arrive(job, env.ticks)
            if not self.queue.offer(job):
                self.queue.put(job)
        self._close()
