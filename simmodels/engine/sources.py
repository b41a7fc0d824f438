"""The processes that bring jobs: from outside, without limit, or round a closed loop."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from operator import attrgetter, itemgetter

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.store import StorePut

from simmodels.engine.entrance import Entrance
from simmodels.engine.instant import ARRIVAL, END, Alarm
from simmodels.engine.job import Job
from simmodels.engine.job_stream import JobStream
from simmodels.engine.phase import RunningPhase
from simmodels.engine.units.claims import Claim
from simmodels.engine.units.supply import EntryClaim, Supply
from simmodels.errors import ModelError
from simmodels.model.routing.network import network


class Source:
    """One stream of jobs. `phase` is where they enter, if they have no choice."""

    def __init__(self, jobs: JobStream, entrance: Entrance, phase: RunningPhase) -> None:
        self.env = entrance.env
        self.boundary = entrance.boundary
        self.jobs = jobs
        self.arrivals = jobs.arrivals
        self.entrance = entrance
        self.phase = phase
        self.queue = phase.queue
        self.turn = ARRIVAL + jobs.type_index  # to which a job's priority is added
        net = network(jobs.layout.plan.model)
        types = range(jobs.type_index, jobs.type_index + len(self.arrivals.types))
        self.starts: set[int] = set().union(*(net.starts[index] for index in types))
        self.is_awaited = not net.awaited.isdisjoint(types)  # by a run with no duration
        self.has_routes = any(net.ways.routes[index] for index in types)
        self.boundary.open_sources += self.is_awaited
        self.is_closed = False
        self.vacancies = self.arrivals.population or 0
        self.vacated = self.env.event()
        self.claim: Claim | None = None  # of the saturated job that is to arrive next

    def run(self) -> ProcessGenerator:
        """The process."""
        if self.arrivals.population:
            return self._circulate()
        if self.arrivals.saturated:
            return self._saturate()
        return self._arrive_by_formula() if self.entrance.gives_priority else self._arrive()

    def _close(self) -> None:
        self.is_closed = True
        if self.is_awaited:
            self.boundary.close_source()

    def _arrive(self) -> ProcessGenerator:
        """Jobs come at their own times, and are lost if there is no room."""
        queue = self.queue
        boundary = self.boundary
        alarm = Alarm(self.env, "arrival")
        turn = self.turn
        has_choice = boundary.plan.model.has_choice(self.arrivals)
        entrance = self.entrance
        has_more = entrance.settlers or entrance.has_lots
        goes_straight_in = not (has_choice or self.has_routes or has_more)
        now = 0
        for time, job in self.jobs:
            yield alarm.after(time - now, turn + job.priority)
            now = time
            if goes_straight_in:
                boundary.arrive(job, now)
                if not queue.offer(job):
                    boundary.lose(job, queue.log)
            else:
                entrance.let_in(job, now)
        self._close()

    def _arrive_by_formula(self) -> ProcessGenerator:
        """As `_arrive`. Jobs that come together are asked for their priority before any enters."""
        alarm = Alarm(self.env, "arrival")
        for time, timed in groupby(self.jobs, itemgetter(0)):
            yield alarm.after(time - self.env.ticks, self.turn)
            together = [job for _, job in timed]
            for job in together:
                with suppress(ModelError):  # it is raised as the job enters, with its number
                    self.entrance.give_values(job)
            for job in sorted(together, key=attrgetter("priority")):
                yield alarm.after(0, self.turn + job.priority)
                self.entrance.let_in(job, time)
        self._close()

    def _saturate(self) -> ProcessGenerator:
        """A job is always ready, and arrives with a channel and what its first step takes."""
        env = self.env
        times = self.jobs.times
        priority = self.jobs.layout.priorities[self.jobs.type_index]
        yield Alarm(env, "arrival").after(times.first or 0, self.turn + priority)
        process = env.active_process
        assert process
        last_call = Alarm(env).call(process.interrupt, times.until - env.ticks, END)
        prepare = self._preparation()
        for _, job in self.jobs:
            request: Claim | StorePut | None = None
            try:
                if prepare and (supply := prepare(job)):
                    request = self._claim_for(job, supply)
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

    def _preparation(self) -> Callable[[Job], Supply | None] | None:
        """The function that makes a saturated job ready, and gives its supply if it takes any."""
        phase = self.phase
        entrance = self.entrance
        routes = entrance.router.ways.routes
        takes = not phase.settings.batch and phase.settings.pools("takes")
        if not (takes or self.has_routes or entrance.settlers or entrance.router.model.formulas):
            return None
        if takes and not phase.settings.is_delay:
            self.queue.call_when_starved(phase.allocator.review)

        def on_entry(job: Job) -> None:
            if not job.number:  # it arrives now, though its source learns of that an event later
                entrance.give_values(job)

        def prepare(job: Job) -> Supply | None:
            entrance.review_gates()
            job.position = 1 if routes[job.type_index] else 0
            entrance.give_values(job)
            supply = phase.first_supply(job) if takes else None
            return supply if supply and supply.takes else None

        self.queue.on_entry.insert(0, on_entry)
        return prepare

    def _claim_for(self, job: Job, supply: Supply) -> Claim:
        claim = self.claim = EntryClaim(supply, job)
        if not self.phase.settings.is_delay:
            claim.only_if = self._has_free_channel
        return claim.begin()

    def _has_free_channel(self) -> bool:
        return bool(self.queue.get_queue)

    def _circulate(self) -> ProcessGenerator:
        """So many jobs are kept inside. They wait to enter if the phase is full."""
        env = self.env
        alarm = Alarm(env, "arrival")
        for first, job in self.jobs:
            if not self.vacancies:
                self.vacated = env.event()
                yield self.vacated
            yield alarm.after(max(first - env.ticks, 0), self.turn + job.priority)
            if env.ticks > self.jobs.times.until:
                break
            self.vacancies -= 1
            job.on_leaving = self._vacate
            self.entrance.let_in(job, env.ticks)
        self._close()

    def _vacate(self) -> None:
        self.vacancies += 1
        if not self.vacated.triggered:
            self.vacated.succeed()

    def will_replace(self, job: Job) -> bool:
        """Whether another job comes when this one, or the job that it is a copy of, has left."""
        whole = job.family.root if job.family else job
        return not self.is_closed and whole.on_leaving == self._vacate
