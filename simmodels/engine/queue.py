"""A phase's waiting places: the SimPy Store that its channels get jobs from."""

from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import simpy
from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.instant import Environment
from simmodels.engine.job import Job
from simmodels.engine.recorder import PhaseLog, pack_span
from simmodels.errors import ModelError
from simmodels.model.clock import NEVER


class Requests(deque[Any]):
    """Puts or gets that wait, in order of request."""

    def pop(self, index: int) -> Any:  # type: ignore[override]
        """As a list does, which SimPy expects."""
        request = self[index]
        del self[index]
        return request


class SortedRequests(Requests):
    """Puts or gets that wait, by rising key and then in order of request."""

    def __init__(self, key: Callable[[Any], Any]) -> None:
        self.key = key

    def append(self, request: Any) -> None:
        if self and self.key(request) < self.key(self[-1]):
            insort(self, request, key=self.key)
        else:
            super().append(request)


class Queue(simpy.Store):
    """A Store that may have no places, in which case a job passes straight to a free channel.

    `put` waits for room and `get` for a job, as on any Store. `offer` and `take` are the same two
    but never wait, and so need no event. A freed place is refilled at once, so nothing at that
    instant can see it as free, or overtake a job that was blocked.
    """

    PutQueue = GetQueue = Requests
    put_queue: Any  # the blocked channels of the phases before
    get_queue: Any  # the starved channels of this phase
    items: Any  # the waiting jobs: a deque, or a `Lineup` if they do not keep their order

    def __init__(
        self, env: Environment, places: float, log: PhaseLog, entries: Iterator[int]
    ) -> None:
        super().__init__(env)
        self.env = env
        self.places = places  # counted here, because a Store refuses a capacity of 0
        self.log = log
        self.entries = entries  # numbers the entries into all phases
        self.items = deque()
        # SimPy binds these once for its own classes, but at every call for a subclass.
        self.put: Callable[[Job], StorePut] = super().put  # type: ignore[assignment]
        self.get: Callable[[], StoreGet] = super().get
        # Called in order. A `Reception` comes first, so the others see the visit's draws.
        self.on_entry: list[Callable[[Job], object]] = []

    def call_when_starved(self, action: Callable[[], None]) -> None:
        """Has an action called whenever a channel asks for a job that is not there."""
        get = self.get

        def get_and_tell() -> StoreGet:
            action()
            return get()

        self.get = get_and_tell

    @property
    def capacity(self) -> float:
        return self.places

    def about_to_start(self) -> int:
        """How many of its jobs stand in it only until free channels choose, at this instant."""
        return 0

    def offer(self, job: Job) -> bool:
        """Lets the job in if there is a free channel or place, and tells whether there was."""
        if self.get_queue:
            self.admit(job)
            self.get_queue.popleft().succeed(job)
        elif len(self.items) < self.places:
            self.line_up(job)
        else:
            return False
        return True

    def take(self) -> Job | None:
        """The next job, if there is one."""
        if self.items:
            return self.free_place(self.items.popleft())
        if self.put_queue:
            return self.admit(self.unblock())
        return None

    def has_job_for(self, process: simpy.Process) -> bool:
        """Whether the channel with this process would find a job to take."""
        return bool(self.items or self.put_queue)

    def remove(self, job: Job) -> Job:
        """Takes out one particular job."""
        if job not in self.items:
            raise ModelError(f"{job} is not waiting in this queue")
        self.items.remove(job)
        return self.free_place(job)

    def reenter(self, job: Job) -> bool:
        """Lets in a job from one of this phase's own channels, which makes the room."""
        if self.get_queue:
            return self.offer(job)
        self.line_up(job)
        return True

    def put_first(self, job: Job) -> None:
        """Takes back a job that has lost its channel, ahead of its priority and even if full."""
        job.channel = 0
        if self.get_queue:
            self.get_queue.popleft().succeed(job)
        else:
            job.queued = self.env.ticks
            self.items.put_back(job)

    def admit(self, job: Job) -> Job:
        """Begins the job's visit to this phase."""
        job.begin_visit(self.log.visits, next(self.entries), self.env.ticks)
        if self.on_entry:
            for action in self.on_entry:
                action(job)
        return job

    def line_up(self, job: Job) -> None:
        """Admits the job to a waiting place."""
        self.items.append(self.admit(job))
        job.queued = job.entered

    def free_place(self, job: Job) -> Job:
        """Ends the stay of a job that has left `items`. The first blocked job gets its place."""
        self.end_stay(job)
        if self.put_queue:
            self.refill()
        return job

    def refill(self) -> None:
        """Gives a free place, if there is one, to the first blocked job."""
        if self.put_queue and len(self.items) < self.places:
            self.line_up(self.unblock())

    def unblock(self) -> Job:
        """Grants the first put that waits, and returns its job."""
        return self.put_queue.popleft().succeed().item

    def end_stay(self, job: Job) -> None:
        """Notes that a job no longer has a waiting place."""
        self.log.queue += pack_span(0, job.number, job.queued, self.env.ticks, 0, job.type_index)
        job.queued = NEVER

    def record_unfinished(self) -> None:
        """Writes down the stays of the jobs that still wait."""
        for job in self.items:
            self.log.queue += pack_span(0, job.number, job.queued, NEVER, 0, job.type_index)

    # SimPy calls these two hooks for the first request in line.

    def _do_put(self, event: StorePut) -> None:
        # SimPy calls this as a put is made, and again after every get. `take` has already refilled
        # the freed place by then, and a second `offer` could let a blocked job preempt out of turn.
        is_being_made = event.proc is self.env.active_process
        if is_being_made and self.offer(event.item):
            event.succeed()

    def _do_get(self, event: StoreGet) -> None:
        if self.items or self.put_queue:
            event.succeed(self.take())
