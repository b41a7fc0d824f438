"""Queues whose channels choose among the types of job."""

import simpy
from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.queues.lineup import TypedLineup


class SkillQueue(Queue):
    """Its channels may differ in what they take, so jobs may wait while a channel is free."""

    items: TypedLineup

    def watch(self, channels: list[Channel], skills: list[list[int] | None]) -> None:
        """Tells it of its phase's channels, and of the types that each takes; None is all."""
        self.channels = {channel.process: channel for channel in channels}
        self.skills: dict[simpy.Process | None, list[int] | None] = dict(
            zip(self.channels, skills, strict=True)
        )

    def _takes(self, process: simpy.Process | None, job: Job) -> bool:
        skills = self.skills.get(process)
        return skills is None or job.type_index in skills

    def _first_free(self, job: Job) -> StoreGet | None:
        return next((get for get in self.get_queue if self._takes(get.proc, job)), None)

    def _hand_over(self, get: StoreGet, job: Job) -> None:
        self.get_queue.remove(get)
        get.succeed(job)

    def offer(self, job: Job) -> bool:
        if get := self._first_free(job):
            self._hand_over(get, self.admit(job))
        elif len(self.items) < self.places:
            self.line_up(job)
        else:
            return False
        return True

    def reenter(self, job: Job) -> bool:
        if not self.offer(job):
            self.line_up(job)
        return True

    def put_first(self, job: Job) -> None:
        job.channel = 0
        if get := SkillQueue._first_free(self, job):
            self._hand_over(get, job)
        else:
            job.queued = self.env.ticks
            self.items.put_back(job)

    def has_job_for(self, process: simpy.Process | None) -> bool:
        return bool(self._first_waiting(process) or self._first_blocked(process))

    def take(self) -> Job | None:
        return self._next_for(self.env.active_process)

    def _next_for(self, process: simpy.Process | None) -> Job | None:
        if job := self._first_waiting(process):
            return self.free_place(self.items.take_out(job))
        put = self._first_blocked(process)
        return self._let_in(put) if put else None

    def _let_in(self, put: StorePut) -> Job:
        self.put_queue.remove(put)
        put.succeed()
        return self.admit(put.item)

    def _first_waiting(self, process: simpy.Process | None) -> Job | None:
        skills = self.skills.get(process)
        if skills is None or not self.items:
            return self.items[0] if self.items else None
        lineups = (self.items.by_type.get(index) for index in skills)
        firsts = (lineup[0] for lineup in lineups if lineup)
        return min(firsts, key=self.items.standing, default=None)

    def _first_blocked(self, process: simpy.Process | None) -> StorePut | None:
        return next((put for put in self.put_queue if self._takes(process, put.item)), None)

    # While jobs wait beside free channels, SimPy must look past the first request in line.

    def _do_put(self, event: StorePut) -> bool:  # type: ignore[override]
        super()._do_put(event)
        return bool(self.get_queue)

    def _do_get(self, event: StoreGet) -> bool:  # type: ignore[override]
        if event.proc is self.env.active_process and (job := self.take()):
            event.succeed(job)
        return bool(self.items or self.put_queue)


class SameTypeQueue(SkillQueue):
    """Within a priority, a channel prefers jobs of its present type, and a job such a channel."""

    def _type_of(self, process: simpy.Process | None) -> int | None:
        return self.channels[process].set_for if process in self.channels else None

    def _first_free(self, job: Job) -> StoreGet | None:
        alike = (get for get in self.get_queue if self._type_of(get.proc) == job.type_index)
        return next(alike, None) or super()._first_free(job)

    def _first_waiting(self, process: simpy.Process | None) -> Job | None:
        first = super()._first_waiting(process)
        alike = first and self.items.by_type.get(self._type_of(process))
        return alike[0] if first and alike and alike[0].priority == first.priority else first

    def _first_blocked(self, process: simpy.Process | None) -> StorePut | None:
        first = super()._first_blocked(process)
        if first is None:
            return None
        wanted = (self._type_of(process), first.item.priority)
        alike = (
            put for put in self.put_queue if (put.item.type_index, put.item.priority) == wanted
        )
        return next(alike, first)
