"""A queue in which jobs gather until a channel takes several at once."""

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import simpy
from frozendict import frozendict
from simpy.resources.store import StoreGet

from simmodels.engine.channel import Channel
from simmodels.engine.instant import GATHER, Alarm
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.queues.lineup import Lineup
from simmodels.model.clock import NEVER
from simmodels.model.line.groups import Batch


class BatchQueue(Queue):
    """It gives out the first job of a batch, and `hand_over_rest` brings the others.

    A full batch goes at once. A smaller one waits for the end of the instant, so that jobs that
    come together stay together. If the channels dispatch, a full one waits for that too.
    """

    skills: Mapping[simpy.Process | None, list[int] | None] = frozendict()  # as in `SkillQueue`

    def gather(self, batch: Batch, is_saturated: bool, dispatches: bool) -> None:
        """Tells it how batches form."""
        self.dispatches = dispatches and not is_saturated
        self.batch = batch
        self.size = batch.size
        self.fewest = batch.fewest
        self.wait = self.env.clock.ticks(batch.wait) if batch.wait else 0
        self.is_saturated = is_saturated
        self.formed: dict[Job, deque[Job]] = {}  # by their first jobs, until a channel holds them
        self.alarm = Alarm(self.env)
        self.alarm_time = NEVER

    @property
    def has_room(self) -> bool:
        """A saturated phase has no places, and gathers jobs only for a channel that is free."""
        return bool(self.get_queue) if self.is_saturated else len(self.items) < self.places

    def has_job_for(self, process: simpy.Process) -> bool:
        """Whether a batch will form for this channel even if no more jobs come."""
        return any(len(group) >= self.fewest for group in self._groups(process))

    def offer(self, job: Job) -> bool:
        return self.has_room and self.reenter(job)

    def reenter(self, job: Job) -> bool:
        self.line_up(job)
        if self.get_queue and self._may_change_the_start(job):
            self._serve_free_channels(may_be_short=not self.has_room)
        return True

    def take(self) -> Job | None:
        return self._take_for(self.env.active_process)

    def _take_for(self, process: simpy.Process | None) -> Job | None:
        job = self._form(process, may_be_short=not self.is_saturated and not self.has_room)
        self._set_alarm()
        return job

    def remove(self, job: Job) -> Job:
        super().remove(job)
        self._set_alarm()  # a blocked job may have got the place
        return job

    def hand_over_rest(self, channel: Channel, job: Job) -> None:
        """A channel calls it with the first job."""
        channel.companions = self.formed.pop(job)
        channel.update_companions()

    def _do_get(self, event: StoreGet) -> None:
        if job := self._take_for(event.proc):
            event.succeed(job)
        elif self.is_saturated and self.put_queue:
            self.line_up(self.unblock())
            self._set_alarm()

    def _may_change_the_start(self, job: Job) -> bool:
        """Most jobs join a batch that is neither full nor new, and whose alarm is set."""
        group = self.items.by_type[job.type_index] if self.batch.same_type else self.items
        is_under_way = self.fewest < len(group) < self.size and self.alarm_time != NEVER
        return not (is_under_way and self.has_room)

    def _groups(self, process: simpy.Process | None) -> Iterable[Lineup]:
        if skills := self.skills.get(process):
            return [self.items.by_type[index] for index in skills]
        return self.items.by_type.values() if self.batch.same_type else (self.items,)

    def _ready_at(self, group: Lineup) -> int:
        if len(group) >= self.size:
            return self.env.ticks
        if len(group) < self.fewest:
            return NEVER
        return max(group.oldest.waiting_since + self.wait, self.env.ticks)

    def _form(self, process: simpy.Process | None, may_be_short: bool) -> Job | None:
        """Takes a batch out of the queue, if one is ready, and returns its first job."""
        size = self.size
        now = self.env.ticks
        ready = [
            group
            for group in self._groups(process)
            if (len(group) >= size and not self.dispatches)
            or (may_be_short and self._ready_at(group) == now)
        ]
        if not ready:
            return None
        group = min(ready, key=self._urgency) if len(ready) > 1 else ready[0]
        jobs: deque[Job] = deque()
        while group and len(jobs) < size:
            jobs.append(self.free_place(self.items.take_out(group[0])))
        self.log.mark("batches", now, len(jobs))
        first = jobs.popleft()
        self.formed[first] = jobs
        return first

    def _serve_free_channels(self, may_be_short: bool) -> None:
        while served := self._first_batch(may_be_short):
            get, job = served
            self.get_queue.remove(get)
            get.succeed(job)
        self._set_alarm()

    def _unlike_gets(self) -> Iterable[StoreGet]:
        """Those of the free channels, or of just the first if all take the same."""
        return self.get_queue if self.skills else islice(self.get_queue, 1)

    def _first_batch(self, may_be_short: bool) -> tuple[StoreGet, Job] | None:
        for get in self._unlike_gets():
            if job := self._form(get.proc, may_be_short):
                return get, job
        return None

    def _set_alarm(self) -> None:
        if not self.get_queue:
            return
        groups = (group for get in self._unlike_gets() for group in self._groups(get.proc))
        due = min(map(self._ready_at, groups), default=NEVER)
        if due < self.alarm_time:
            self.alarm.cancel()
            self.alarm = Alarm(self.env, "batch").call(self._ring, due - self.env.ticks, GATHER)
            self.alarm_time = due

    def _ring(self) -> None:
        self.alarm_time = NEVER
        self._serve_free_channels(may_be_short=True)
        if self.is_saturated and self.get_queue and self.put_queue:
            self.reenter(self.unblock())

    def _urgency(self, group: Lineup) -> tuple[Any, ...]:
        return (
            group.standing(group[0]) if self.dispatches else (group[0].priority, group.oldest.rank)
        )
