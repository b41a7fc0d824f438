"""A queue whose urgent jobs take the channels of less urgent ones."""

from simmodels.engine.channel import Channel
from simmodels.engine.instant import PREEMPT, Alarm
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue


class PreemptiveQueue(Queue):
    """It is never full for a job that can take a channel."""

    channels: list[Channel]
    restarts: bool  # an ousted job loses the work done on it
    handed_over = -1  # when a job last went straight to a starved channel

    def watch(self, channels: list[Channel], restarts: bool) -> None:
        """Tells it of its phase's channels."""
        self.channels = channels
        self.restarts = restarts
        for channel in channels:
            channel.on_restart.append(self._review_later)

    def offer(self, job: Job) -> bool:
        if not self.get_queue and (channel := self._victim(job)):
            self._swap(channel, self.admit(job))
            return True
        if self.get_queue:
            self.handed_over = self.env.ticks
        elif self.handed_over == self.env.ticks:
            # A less urgent job may be on its way to a channel, which does not hold it yet.
            Alarm(self.env, "preempt").call(self._review, 0, PREEMPT)
        return super().offer(job)

    def take(self) -> Job | None:
        # A blocked job that is more urgent than the queue would preempt at once, so it goes first.
        if self.items and self._most_urgent() is not self.items[0]:
            return self.admit(self.unblock())
        return super().take()

    def reenter(self, job: Job) -> bool:
        super().reenter(job)
        self._review_later()  # its own channel may be going out of use
        return True

    def _most_urgent(self) -> Job | None:
        """Of the jobs in the queue, and then of those that are blocked before it."""
        firsts = [self.items[0]] if self.items else []
        firsts += [self.put_queue[0].item] if self.put_queue else []
        return min(firsts, key=lambda job: job.priority, default=None)

    def _victim(self, urgent: Job) -> Channel | None:
        """The channel with the least urgent job; of equals, the latest to enter."""
        victim = None
        worst = -1
        for channel in self.channels:
            job = channel.job
            is_worse = job and job.priority > urgent.priority and job.rank > worst
            if job and is_worse and channel.has_work_left and not channel.stops:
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
        super().put_first(ousted)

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
        urgent = self._most_urgent()
        channel = urgent and self._victim(urgent)
        if not urgent or not channel:
            return
        if urgent in self.items:
            self.end_stay(self.items.popleft())  # its place goes to the job that it ousts
        else:
            self.admit(self.unblock())
        self._swap(channel, urgent)
