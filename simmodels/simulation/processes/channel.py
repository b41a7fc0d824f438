"""A channel: takes a job, works on it, and holds it until the next phase has room."""

from collections.abc import Iterator
from typing import Any, Protocol

from simpy.events import ProcessGenerator

from simmodels.model.clock import NEVER
from simmodels.simulation.processes.events import FINISH, Alarm
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.queue import Queue
from simmodels.simulation.processes.recorder import Recorder, pack_visit


class Destination(Protocol):
    def receive(self, job: Job, alarm: Alarm) -> Alarm | None:
        """Takes a finished job, or returns the alarm, which then rings when it has been taken."""


class Channel:
    def __init__(
        self,
        number: int,
        phase: int,
        place: int,
        queue: Queue,
        onward: Destination,
        recorder: Recorder,
    ) -> None:
        """`place` is where a job's draws hold its service time on this channel."""
        self.env: Any = queue.env
        self.number, self.place, self.queue, self.onward = number, place, queue, onward
        self.visits = recorder.visits[phase]
        self.alarm = Alarm(self.env, phase, number)
        self.job: Job | None = None
        self.entered = self.started = self.finished = self.service = NEVER

    def run(self) -> ProcessGenerator:
        queue, alarm = self.queue, self.alarm
        while True:
            job = queue.take() or (yield queue.wait_for_job(alarm))
            yield self.work(job)
            self.finished = self.env._now
            if blocked := self.onward.receive(job, alarm):
                yield blocked
            self.visits += self.visit(job, left=self.env._now)
            self.job = None

    def work(self, job: Job) -> Alarm:
        self.job, self.entered = job, job.entered
        self.started, self.finished = self.env._now, NEVER
        return self.alarm.after(job.draws[self.place], FINISH + job.rank, job)

    def visit(self, job: Job, left: int) -> bytes:
        return pack_visit(
            job.number,
            self.number,
            self.entered,
            self.started,
            self.finished,
            left,
            job.type,
            self.service,
        )

    def state(self) -> str:
        if self.job is None:
            return "starved"
        return "busy" if self.finished == NEVER else "blocked"


class DelayChannel(Channel):
    """One of unlimited channels. There is always an unused one, so each job has a new number."""

    numbers: Iterator[int]

    def work(self, job: Job) -> Alarm:
        self.number = next(self.numbers)
        return super().work(job)
