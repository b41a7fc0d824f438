"""A phase's waiting places."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import simpy

from simmodels.simulation.processes.events import Alarm
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.orders import LEVEL_BITS


class Queue(simpy.Store):
    """A Store that may have no places, in which case a job passes straight to a free channel.

    `put` and `get` work as on any Store. `offer` and `take` do the same without an event when
    nobody has to wait. A hand-over is complete at once, so nothing else at that instant can see a
    place as taken when it is free, or overtake a job that was blocked.
    """

    PutQueue = GetQueue = deque
    items: Any
    put_queue: Any  # the blocked channels of the phases before
    get_queue: Any  # the starved channels of this phase

    def __init__(self, env: simpy.Environment, places: float, ranks: Iterator[int]) -> None:
        super().__init__(env)
        self.env, self._capacity, self.items, self.ranks = env, places, deque(), ranks

    def offer(self, job: Job) -> bool:
        """Lets the job in, if there is a free channel or place."""
        if self.get_queue:
            self.get_queue.popleft().succeed(self.admit(job))
        elif len(self.items) < self._capacity:
            self.items.append(self.admit(job))
        else:
            return False
        return True

    def take(self) -> Job | None:
        """The next job, if there is one. Its place goes to the job blocked longest."""
        if not self.items:
            return self.unblock() if self.put_queue else None
        job = self.items.popleft()
        if self.put_queue:
            self.refill()
        return job

    def refill(self) -> None:
        if self.put_queue and len(self.items) < self._capacity:
            self.items.append(self.unblock())

    def receive(self, job: Job, alarm: Alarm) -> Alarm | None:
        """Lets the job in, or returns the alarm, which then rings when the job has been let in."""
        if self.offer(job):
            return None
        alarm.item = job
        self.put_queue.append(alarm)
        return alarm.when_woken()

    def take_back(self, job: Job) -> None:
        """From one of this phase's own channels, which makes the room if there is none."""
        if self.get_queue:
            self.offer(job)
        else:
            self.items.append(self.admit(job))

    def wait_for_job(self, alarm: Alarm) -> Alarm:
        self.get_queue.append(alarm)
        return alarm.when_woken()

    def admit(self, job: Job) -> Job:
        job.entered, job.rank = self.env._now, next(self.ranks)  # type: ignore[assignment]
        return job

    def unblock(self) -> Job:
        blocked = self.put_queue.popleft()
        blocked.succeed()
        return self.admit(blocked.item)

    # SimPy calls these with None for a new request, which is the last in its queue.

    def _trigger_put(self, get_event: Any) -> None:
        if get_event is None and self.offer((request := next(reversed(self.put_queue))).item):
            self.put_queue.remove(request.succeed())

    def _trigger_get(self, put_event: Any) -> None:
        if put_event is None and (job := self.take()):
            self.get_queue.remove(next(reversed(self.get_queue)).succeed(job))


class FittedQueue(Queue):
    """A queue with parts: a rank by priority, and things to do when a job enters."""

    def __init__(
        self, env: simpy.Environment, places: float, ranks: Iterator[int], levels: list[int]
    ) -> None:
        super().__init__(env, places, ranks)
        self.levels = [level << LEVEL_BITS for level in levels]  # by type
        self.on_entry: list[Callable[[Job], None]] = []

    def admit(self, job: Job) -> Job:
        job.entered, job.rank = self.env._now, next(self.ranks) + self.levels[job.type]  # type: ignore[assignment]
        for part in self.on_entry:
            part(job)
        return job


class DelayQueue(FittedQueue):
    """In front of unlimited channels, which are opened as they are needed."""

    open_channel: Callable[[], object]

    def offer(self, job: Job) -> bool:
        if not self.get_queue:
            self.open_channel()
        return super().offer(job)
