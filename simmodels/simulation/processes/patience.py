"""Jobs that leave if they have not started in time."""

from heapq import heappop, heappush
from typing import TYPE_CHECKING

from simmodels.model.clock import NEVER
from simmodels.simulation.processes.events import Timer
from simmodels.simulation.processes.interruptible import InterruptibleChannel, queue_span
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.recorder import pack_visit

if TYPE_CHECKING:
    from simmodels.simulation.processes.line import Line

Deadline = tuple[int, int, Job]  # when, and the rank that the job entered with


class Patience:
    """Keeps one timer, for the first deadline. One for each job would outlast those that start."""

    def __init__(self, line: "Line", phase: int, place: int, priority: int) -> None:
        self.line, self.phase, self.place, self.priority = line, phase, place, priority
        self.queue, self.env = line.queues[phase], line.env
        self.is_interruptible = line.plan.model.phases[phase].is_interruptible
        self.deadlines: list[Deadline] = []  # a heap; the timer is set for its top
        self.timer: Timer | None = None
        self.most_deadlines = 0

    def __call__(self, job: Job) -> None:
        """As a job enters the phase."""
        if len(self.deadlines) > self.most_deadlines:
            self.deadlines[1:] = sorted(filter(self._stands, self.deadlines[1:]))
            self.most_deadlines = 2 * len(self.deadlines) + 64
        if (patience := job.draws[self.place]) < NEVER:
            heappush(self.deadlines, deadline := (job.entered + patience, job.rank, job))
            if self.deadlines[0] is deadline:
                self._set_timer()

    def is_waiting_on(self, job: Job) -> bool:
        """Whether a job in the queue will give up in the end."""
        return job.draws[self.place] < NEVER and not (self.is_interruptible and job.started < NEVER)

    def _stands(self, deadline: Deadline) -> bool:
        """Whether the job has neither started nor moved on."""
        _, rank, job = deadline
        if job.rank != rank:
            return False
        return job.started == NEVER if self.is_interruptible else job in self.queue.items

    def _set_timer(self) -> None:
        if self.timer:
            self.timer.cancel()
        due, rank, job = self.deadlines[0]
        delay = due - int(self.env.now)
        self.timer = Timer(self.env, delay, self.priority + rank, self._ring, ("abandon", job))

    def _ring(self) -> None:
        deadline = heappop(self.deadlines)
        while self.deadlines and not self._stands(self.deadlines[0]):
            heappop(self.deadlines)
        if self.deadlines:
            self._set_timer()
        if self._stands(deadline):
            self._give_up(deadline[2])

    def _give_up(self, job: Job) -> None:
        now, recorder = int(self.env.now), self.line.recorder
        recorder.visits[self.phase] += pack_visit(
            job.number, 0, job.entered, NEVER, NEVER, now, job.type, 0
        )
        if holder := self._holder(job):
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
