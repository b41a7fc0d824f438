"""Whether a job that waits for units could be displaced, and so let others move.

The wait graph asks this before it calls anything stuck.
"""

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.units.claims import Claim
from simmodels.model.clock import NEVER


def may_lose_channel(phase: RunningPhase, channel: Channel, job: Job) -> bool:
    """Whether the job could leave its channel unfinished, even if no other job arrives."""
    settings = phase.settings
    if phase.patience and phase.patience.will_give_up(job) and not channel.companions:
        return True
    if job.started != NEVER and "scrap" in _rules_by_calendar(phase, channel):
        return True
    if not (settings.requeues or settings.preempt):
        return False
    queue = phase.queue
    waiting = [*queue.items, *(put.item for put in queue.put_queue)]
    if any(other.priority < job.priority for other in waiting):
        return True
    # A requeued job goes first, so only another such job or a choice by type can pass it.
    by_type = settings.discipline == "same_type"
    return settings.requeues and any(by_type or j.queued > j.entered for j in queue.items)


def may_withdraw(phase: RunningPhase, claim: Claim) -> bool:
    """Whether the claim is from this phase, and could leave its line without being granted."""
    if any(job.claim is claim for job in phase.queue.items):
        return bool(phase.quitters)
    channel = next((c for c in phase.channels if c.task and c.task.claim is claim), None)
    if not (channel and channel.task):
        return False
    has_begun = channel.task.started != NEVER
    if any(rule != "finish" or not has_begun for rule in _rules_by_calendar(phase, channel)):
        return True
    job = channel.job
    if job is None:
        return False
    return bool(phase.settings.preempt and job.priority) or may_lose_channel(phase, channel, job)


def _rules_by_calendar(phase: RunningPhase, channel: Channel) -> list[str]:
    """What is done to the job by the stops that come even while the channel does no work."""
    settings = phase.settings
    causes = settings.breakdowns_for(channel.log.channel - 1)
    rules = [cause.job for cause in causes if cause.clock == "calendar"]
    return [*rules, settings.shifts.at_end] if settings.shifts else rules
