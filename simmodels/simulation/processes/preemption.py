"""A queue whose urgent jobs take the channels of less urgent ones."""

from collections.abc import Sequence
from itertools import count

from simmodels.simulation.processes.events import LATE, Timer
from simmodels.simulation.processes.interruptible import InterruptibleChannel
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.orders import level
from simmodels.simulation.processes.queue import FittedQueue


class PreemptiveQueue(FittedQueue):
    def fit(self, channels: Sequence[InterruptibleChannel], restarts: bool) -> None:
        self.channels, self.restarts = channels, restarts
        self.heads = count(-(2**62), -1)  # ahead of any job's own key
        for channel in channels:
            channel.on_resume = self._review

    def offer(self, job: Job) -> bool:
        if not self.get_queue and (channel := self._victim(self.levels[job.type])):
            self._swap(channel, self.admit(job))
            return True
        return super().offer(job)

    def take_back(self, job: Job) -> None:
        super().take_back(job)
        self._review()  # its own channel may be going out of use

    def take(self) -> Job | None:
        """A blocked job more urgent than the queue goes first, since it would preempt at once."""
        if (
            self.items
            and self.put_queue
            and self._most_urgent_blocked() < self._most_urgent_queued()
        ):
            return self.unblock()
        return super().take()

    def _most_urgent_blocked(self) -> int:
        return self.levels[self.put_queue.first().item.type]

    def _most_urgent_queued(self) -> int:
        return self.levels[self.items.first().type]

    def _victim(self, urgency: int) -> InterruptibleChannel | None:
        """The channel with the least urgent job below this urgency; of equals, the latest."""
        victim, worst = None, -1
        for channel in self.channels:
            job = channel.job
            less_urgent = job and job.rank > worst and self.levels[job.type] > urgency
            if job and less_urgent and channel.has_work_left and not channel.stops:
                victim, worst = channel, job.rank
        return victim

    def _swap(self, channel: InterruptibleChannel, urgent: Job) -> None:
        ousted = channel.job
        assert ousted
        channel.interrupt()
        ousted.queued = self.env._now  # type: ignore[assignment]
        if self.restarts:
            ousted.remaining = None
        self.items.insert(ousted, (level(ousted), next(self.heads)))
        channel.work(urgent)

    def _review(self) -> None:
        """A job that resumes after a stoppage may be less urgent than one that came meanwhile.

        Not at once, since another channel may become free at this instant.
        """
        if self.items or self.put_queue:
            Timer(self.env, 0, LATE, self._preempt_for_waiting, ("preempt", None))

    def _preempt_for_waiting(self) -> None:
        urgencies = [self._most_urgent_queued()] if self.items else []
        urgencies += [self._most_urgent_blocked()] if self.put_queue else []
        if urgencies and (channel := self._victim(min(urgencies))):
            from_queue = self.items and urgencies[0] == min(urgencies)
            self._swap(channel, self.items.popleft() if from_queue else self.unblock())
