"""A channel takes a job, works on it, and holds it until the next phase has room."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.store import StoreGet

from simmodels.engine.instant import FINISH, Alarm
from simmodels.engine.job import Job
from simmodels.engine.outlet import Outlet
from simmodels.engine.pools import Needs, Request
from simmodels.engine.queue import Queue
from simmodels.engine.state_log import StateLog
from simmodels.engine.wear import Wear
from simmodels.measure.states import BLOCKED, BUSY, OFF, RESOURCE_WAIT, STATES, State
from simmodels.model.clock import NEVER


@dataclass(frozen=True)
class Cause:
    """A reason for a channel to be out of use."""

    owner: object  # who stops it, and restarts it
    state: State = OFF  # what the time counts as
    lets_job_finish: bool = False


class Channel:
    """One machine, clerk or bed, as a SimPy process."""

    def __init__(
        self, queue: Queue, service_slot: int, needs: Needs, outlet: Outlet, numbers: Iterator[int]
    ) -> None:
        """`numbers` repeats its own number. Unlimited channels get a new one for each job."""
        self.env = queue.env
        self.queue = queue
        self.service_slot = service_slot  # where a job's draws hold its time on this channel
        self.needs = needs
        self.outlet = outlet
        self.numbers = numbers
        self.log = StateLog(queue.log)

        self.job: Job | None = None
        self.due = NEVER  # when its work ends, or ended; until that is known, the far NEVER
        self.stops: set[Cause] = set()
        self.request: Any = None  # its latest get, put, or request for units
        self.wear: Wear | None = None  # if it fails after so much work
        self.on_restart: list[Callable[[], None]] = []  # called if it restarts with a job

        self.alarm = Alarm(self.env)
        self.restarted = self.env.event()
        self.is_interrupted = False
        self.process = self.env.start(self.run())

    def run(self) -> ProcessGenerator:
        """Take a job, work on it, hand it on. Whatever stops the work is an Interrupt."""
        queue = self.queue
        outlet = self.outlet
        while True:
            try:
                # Take a job. With none to take, the channel is starved.
                if self.job is None and not self.stops:
                    job = queue.take()
                    if job is None:
                        self.request = queue.get()
                        job = yield self.request
                    self.hold(job)
                job = self.job
                if job is None or (self.stops and self._must_pause(job)):
                    self._log_why_idle()
                    yield self.restarted
                    continue

                # Work on it, with the units that it needs.
                if self.needs:
                    self._log_why_idle()
                    self.request = Request(self.needs, job.number)
                    yield self.request
                yield self._start_work(job)
            except simpy.Interrupt:
                # `suspend_work` has noted the work done. The channel holds the same job after a
                # stop, a more urgent one after preemption, and none if the job lost patience.
                self.is_interrupted = False
                continue
            job.finished = self.due
            self.log.end(self.due)
            if self.needs:
                self.request.release()

            # Hand it on. With no room for it, the channel is blocked, which nothing interrupts.
            if outlet.turn:
                yield self.alarm.after(0, outlet.turn + job.rank)
            onward: Any = outlet.choose(job)
            if not onward.offer(job):
                self.log.begin(BLOCKED, job, job.finished)
                self.request = onward.put(job)
                outlet.on_blocked()
                yield self.request
                self.log.end(self.env.ticks)
            self.job = None

    def hold(self, job: Job) -> None:
        """Makes the job this channel's own."""
        self.job = job
        self.due = NEVER
        job.channel = self.log.channel = next(self.numbers)

    def _start_work(self, job: Job) -> Alarm:
        """Starts or resumes the work, and returns the alarm for its end."""
        now = self.env.ticks
        self.log.begin(BUSY, job, now)
        if job.started == NEVER:
            job.started = now
        job.service = job.draws[self.service_slot]
        remaining = job.service - job.work_done
        self.due = now + remaining
        if self.wear:
            self.wear.use(remaining)
        return self.alarm.after(remaining, FINISH + job.rank)

    # Other processes act on a channel through what follows.

    @property
    def has_work_left(self) -> bool:
        """A job that is due to finish at this instant is as good as finished."""
        return self.job is not None and self.due > self.env.ticks

    def stop(self, cause: Cause) -> None:
        """Takes the channel out of use until `restart`. A job under way waits on it meanwhile."""
        self.stops.add(cause)
        if isinstance(self.request, StoreGet) and not self.request.triggered:
            self.request.cancel()  # at once, or a job could be handed over before the interrupt
            self.request = None
            self._send_interrupt()
        elif self.job and self.has_work_left and self._must_pause(self.job):
            self.suspend_work()
        self._log_why_idle()

    def restart(self, cause: Cause) -> None:
        """Ends one cause of a stop."""
        self.stops.discard(cause)
        self._log_why_idle()
        if self.restarted.callbacks:
            self.restarted.succeed()
            self.restarted = self.env.event()
        for action in self.on_restart if self.job else ():
            action()

    def suspend_work(self) -> None:
        """Stops the work on the job at once, and gives back the units that it needed."""
        assert self.job
        now = self.env.ticks
        if self.log.state is BUSY:
            self.job.work_done += now - self.log.since
            self.alarm = Alarm(self.env)
            if self.wear:
                self.wear.refund(self.due - now)
        if isinstance(self.request, Request):
            self.request.release()
        self.due = NEVER
        self.log.end(now)
        self._send_interrupt()

    def _send_interrupt(self) -> None:
        if not self.is_interrupted:  # a second one would find the process somewhere else
            self.is_interrupted = True
            self.process.interrupt()

    def _must_pause(self, job: Job) -> bool:
        has_started = job.started != NEVER
        return not all(cause.lets_job_finish and has_started for cause in self.stops)

    def _log_why_idle(self) -> None:
        """Notes why the channel does not work, unless it does, or is blocked."""
        if self.log.state in (BUSY, BLOCKED):
            return
        now = self.env.ticks
        if self.stops:
            state = max((cause.state for cause in self.stops), key=STATES.index)
            self.log.begin(state, self.job, now)
        elif self.has_work_left:
            self.log.begin(RESOURCE_WAIT, self.job, now)
        else:
            self.log.end(now)
