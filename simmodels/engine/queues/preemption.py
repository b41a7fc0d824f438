"""A queue whose urgent jobs take the channels of less urgent ones."""

from collections.abc import Callable

import simpy

from simmodels.engine.channel import Channel
from simmodels.engine.instant import PREEMPT, Alarm
from simmodels.engine.job import Job
from simmodels.engine.queues.by_type import SkillQueue
from simmodels.model.clock import NEVER


class PreemptiveQueue(SkillQueue):
    """It is never full for a job that can take a channel."""

    restarts: bool  # an ousted job loses the work done on it
    scrap: Callable[[Job], object] | None  # or it is ended by this
    handed_over = -1  # when a job last went straight to a starved channel

    def oust(self, rule: str, scrap: Callable[[Job], object]) -> None:
        """Tells it what becomes of a job that loses its channel. Call `watch` first."""
        self.restarts = rule == "restart"
        self.scrap = scrap if rule == "scrap" else None
        for channel in self.channels.values():
            channel.on_restart.append(self._review_later)

    def offer(self, job: Job) -> bool:
        if self._first_free(job):
            self.handed_over = self.env.ticks
        elif channel := self._victim(job):
            self._swap(channel, self.admit(job))
            return True
        elif self.handed_over == self.env.ticks:
            # A less urgent job may be on its way to a channel, which does not hold it yet.
            Alarm(self.env, "preempt").call(self._review, 0, PREEMPT)
        return super().offer(job)

    def _next_for(self, process: simpy.Process | None) -> Job | None:
        # A blocked job that is more urgent than the queue would preempt at once, so it goes first.
        put = self._first_blocked(process)
        waiting = put and self._first_waiting(process)
        if put and waiting and put.item.priority < waiting.priority:
            return self._let_in(put)
        return super()._next_for(process)

    def reenter(self, job: Job) -> bool:
        if self._first_free(job):
            self.offer(job)
        else:
            self.line_up(job)
        self._review_later()  # its own channel may be going out of use
        return True

    def _victim(self, urgent: Job) -> Channel | None:
        """The channel with the least urgent job; of equals, the latest to enter."""
        victim = None
        worst = -1
        for process, channel in self.channels.items():
            job = channel.job
            is_worse = job and job.priority > urgent.priority and job.rank > worst
            can_leave_it = is_worse and channel.has_work_left and not channel.stops
            if job and can_leave_it and self._takes(process, urgent):
                victim = channel
                worst = job.rank
        return victim

    def _swap(self, channel: Channel, urgent: Job) -> None:
        """The ousted job returns to the head of its priority, even in a full queue."""
        ousted = channel.job
        assert ousted
        channel.suspend_work()
        channel.hold(urgent)
        if self.restarts:
            ousted.work_done = 0
        if self.scrap and ousted.started != NEVER:
            self.scrap(ousted)
        else:
            self.put_first(ousted)  # with skills, it may in turn take another channel

    def put_first(self, job: Job) -> None:
        super().put_first(job)
        self._review_later()

    def _review_later(self) -> None:
        """A job that resumes after a stoppage may be less urgent than one that came meanwhile.

        This waits for its turn, since another channel may become free at this instant.
        """
        if self.items or self.put_queue:
            Alarm(self.env, "preempt").call(self._review, 0, PREEMPT)

    def _review(self) -> None:
        """Lets the most urgent job that can do so take a channel: from the queue, or blocked."""
        skilled = {tuple(skills or ()): process for process, skills in self.skills.items()}
        waiting = filter(None, map(self._first_waiting, skilled.values()))
        puts = {put.item: put for put in map(self._first_blocked, skilled.values()) if put}
        for urgent in sorted((*waiting, *puts), key=lambda job: job.priority):
            if not self._first_free(urgent) and (channel := self._victim(urgent)):
                if urgent in puts:
                    self._let_in(puts[urgent])
                else:
                    self.end_stay(self.items.take_out(urgent))  # its place goes to the ousted job
                self._swap(channel, urgent)
                self.refill()
                return
