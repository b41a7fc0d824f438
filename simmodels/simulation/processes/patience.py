"""Jobs that leave if they have not started in time."""

from functools import partial
from typing import TYPE_CHECKING

from simmodels.model.clock import NEVER
from simmodels.simulation.processes.events import Timer
from simmodels.simulation.processes.interruptible import InterruptibleChannel, queue_span
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.recorder import pack_visit

if TYPE_CHECKING:
    from simmodels.simulation.processes.line import Line


class Patience:
    def __init__(self, line: "Line", phase: int, place: int, priority: int) -> None:
        self.line, self.phase, self.place, self.priority = line, phase, place, priority
        self.queue, self.env = line.queues[phase], line.env
        self.is_interruptible = line.plan.model.phases[phase].is_interruptible
        self.end = line.plan.end or NEVER - 1

    def __call__(self, job: Job) -> None:
        """As a job enters the phase."""
        if job.entered + (patience := job.draws[self.place]) <= self.end:
            give_up = partial(self._give_up, job, job.rank)
            Timer(self.env, patience, self.priority + job.rank, give_up, ("abandon", job))

    def is_waiting_on(self, job: Job) -> bool:
        """Whether a job in the queue will give up in the end."""
        return job.draws[self.place] < NEVER and not (self.is_interruptible and job.started < NEVER)

    def _give_up(self, job: Job, rank: int) -> None:
        if job.rank != rank or (self.is_interruptible and job.started < NEVER):
            return  # it has moved on, or has started
        now, recorder = int(self.env.now), self.line.recorder
        holder = self._holder(job)
        if not holder and job not in self.queue.items:
            return
        recorder.visits[self.phase] += pack_visit(
            job.number, 0, job.entered, NEVER, NEVER, now, job.type, 0
        )
        if holder:
            holder.drop()
        else:
            if self.is_interruptible:
                recorder.spans[self.phase] += queue_span(job, now)
            self.queue.items.remove(job)
            self.queue.refill()
        self.line.doors.leave(job, served=False)
        if self.line.watch:
            self.line.watch.check(self.phase)

    def _holder(self, job: Job) -> InterruptibleChannel | None:
        """The channel on which it waits for a resource, or for a stoppage to end."""
        if not self.is_interruptible or job in self.queue.items:
            return None
        channels = self.line.channels[self.phase]
        return next(
            (c for c in channels if c.job is job and isinstance(c, InterruptibleChannel)), None
        )
