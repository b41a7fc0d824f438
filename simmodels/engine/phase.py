"""A phase while a replication runs."""

from dataclasses import dataclass, field

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.queue import Queue
from simmodels.engine.queues.patience import Patience
from simmodels.engine.routine import Routine
from simmodels.engine.units.claims import Claim
from simmodels.model.clock import NEVER
from simmodels.model.line.phase import Phase


@dataclass(eq=False)
class RunningPhase:
    """A queue and the channels that serve it."""

    index: int
    settings: Phase
    queue: Queue
    routines: list[Routine]  # for each of its channels that may differ
    channels: list[Channel] = field(default_factory=list)
    patience: Patience | None = None

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def present(self) -> int:
        """The jobs that wait here, or are on a channel."""
        on_channels = sum(1 + len(each.companions) for each in self.channels if each.job)
        return len(self.queue.items) + on_channels

    @property
    def channels_ever_on(self) -> list[Channel]:
        """All but those that the shifts leave off for good."""
        return (
            self.channels[: int(self.settings.most_on_shift)]
            if self.settings.shifts
            else self.channels
        )

    @property
    def quitters(self) -> int:
        """How many jobs of its queue will give up if no channel takes them."""
        return sum(map(self.patience.will_give_up, self.queue.items)) if self.patience else 0

    @property
    def has_quitters(self) -> bool:
        """Whether any job here will give up, on a channel too."""
        on_channels = (each.job for each in self.channels if each.job and not each.companions)
        patience = self.patience
        return bool(patience and (self.quitters or any(map(patience.will_give_up, on_channels))))

    @property
    def will_make_room(self) -> bool:
        """Whether enough of its queue will give up to let a blocked job in."""
        quitters = self.quitters
        return bool(quitters) and len(self.queue.items) - quitters < self.queue.places

    @property
    def requeues(self) -> bool:
        """Whether a stop may put a job back into the queue."""
        at_end = self.settings.shifts and self.settings.shifts.at_end
        return at_end == "requeue" or any(cause.job == "requeue" for cause in self.settings.causes)

    def may_drop(self, job: Job, channel: Channel) -> bool:
        """Whether a job that waits on a channel could make way, with no other job arriving."""
        if self.patience and self.patience.will_give_up(job) and not channel.companions:
            return True
        causes = self.settings.breakdowns_for(channel.log.channel - 1)
        if job.started != NEVER and any(c.job == "scrap" and c.clock == "calendar" for c in causes):
            return True
        if not (self.requeues or self.settings.preempt):
            return False
        waiting = [*self.queue.items, *(put.item for put in self.queue.put_queue)]
        if any(other.priority < job.priority for other in waiting):
            return True
        by_type = self.settings.discipline == "same_type"
        was_requeued = (by_type or other.queued > other.entered for other in self.queue.items)
        return self.requeues and any(was_requeued)

    def may_withdraw(self, claim: Claim) -> bool:
        """Whether this claim is from here, and could leave its line without being granted."""
        settings = self.settings
        if self.patience and any(job.claim is claim for job in self.queue.items):
            return bool(self.quitters)
        for channel in self.channels:
            if channel.task and channel.task.claim is claim:
                shifts = settings.shifts
                has_begun = channel.task.started != NEVER
                rules = [c.job for c in settings.causes if c.clock == "calendar"]
                rules += [shifts.at_end] if shifts else []
                is_stopped = any(rule != "finish" or not has_begun for rule in rules)
                job = channel.job
                may_be_ousted = job and (
                    self.may_drop(job, channel) or (settings.preempt and job.priority)
                )
                return bool(is_stopped or may_be_ousted)
        return False
