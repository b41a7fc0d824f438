"""Jobs that leave if they have not started in time."""

from collections.abc import Callable
from heapq import heappop, heappush

from simmodels.engine.channel import Channel
from simmodels.engine.instant import Alarm
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.model.clock import NEVER

_Deadline = tuple[int, int, Job]  # when, and the rank that the job entered with


class Patience:
    """Keeps one alarm for a phase's first deadline.

    An alarm for each job would stay in the event list long after the job had started.
    """

    def __init__(
        self,
        queue: Queue,
        channels: list[Channel],
        slot: int,
        turn: int,
        abandon: Callable[[Job], None],
    ) -> None:
        self.queue = queue
        self.channels = channels
        self.slot = slot  # where a job's draws hold its patience
        self.turn = turn
        self.abandon = abandon  # takes a job out of the line
        self.deadlines: list[_Deadline] = []  # a heap
        self.most_deadlines = 0  # before those that no longer apply are cleared out
        self.alarm: Alarm | None = None
        queue.on_entry.append(self._set_deadline)

    def will_give_up(self, job: Job) -> bool:
        """Whether a job in the queue will leave it even if no channel ever takes it."""
        patience = job.draws[self.slot]
        is_to_come = max(job.waiting_since + patience, job.entered) >= self.queue.env.ticks
        return patience < NEVER and is_to_come and job.started == NEVER

    def _set_deadline(self, job: Job) -> None:
        if len(self.deadlines) > self.most_deadlines:
            self.deadlines[1:] = sorted(filter(_still_applies, self.deadlines[1:]))
            self.most_deadlines = 2 * len(self.deadlines) + 64
        if job.draws[self.slot] < NEVER:
            due = max(job.waiting_since + job.draws[self.slot], job.entered)
            deadline = (due, job.rank, job)
            heappush(self.deadlines, deadline)
            if self.deadlines[0] is deadline:
                self._set_alarm()

    def _set_alarm(self) -> None:
        env = self.queue.env
        due, rank, job = self.deadlines[0]
        if self.alarm:
            self.alarm.cancel()
        self.alarm = Alarm(env, "abandon", job).call(self._ring, due - env.ticks, self.turn + rank)

    def _ring(self) -> None:
        deadline = heappop(self.deadlines)
        while self.deadlines and not _still_applies(self.deadlines[0]):
            heappop(self.deadlines)
        if self.deadlines:
            self._set_alarm()
        if _still_applies(deadline):
            self._give_up(deadline[-1])

    def _give_up(self, job: Job) -> None:
        if job.queued != NEVER:
            self.queue.remove(job)
        elif channel := self._channel_of(job):  # where it waits for units, a setup or a restart
            channel.suspend_work()
            channel.drop_job()
        else:  # it is in a batch, or a user's process has it
            return
        self.abandon(job)

    def _channel_of(self, job: Job) -> Channel | None:
        alone = (each for each in self.channels if each.has_work_left and not each.companions)
        return next((channel for channel in alone if channel.job is job), None)


def _still_applies(deadline: _Deadline) -> bool:
    _, rank, job = deadline
    return job.rank == rank and job.started == NEVER
