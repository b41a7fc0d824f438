"""What follows a step, where that is more than handing the job on."""

from simpy.events import ProcessGenerator

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.routine import Step
from simmodels.engine.units.supply import Supply
from simmodels.model.clock import NEVER


def end_step(channel: Channel, task: Job) -> ProcessGenerator:
    """Returns what the step needed, gives what it gives, and says what the channel does next."""
    step = channel.routine.steps[task.step]
    if task.claim:
        task.claim.release()
    task.claim = task.taken_for = None
    task.work_done = 0
    if step.work_rate:
        for job in (task, *channel.companions):
            job.work += round(task.service * step.work_rate)
    if step.is_last:
        _finish(channel, task, step)
    else:
        task.finished = NEVER
    if step.supply and step.supply.gives:
        yield from _give(channel, task, step.supply)
    if step.is_last:
        return
    channel.due = NEVER
    if task is channel.job:
        task.step += 1
        return
    channel.task = channel.job  # the job follows a setup, and nothing follows a cleanup
    if task.on_leaving:
        task.on_leaving()


def _finish(channel: Channel, job: Job, step: Step) -> None:
    routine = channel.routine
    if len(step.job_slots) > 1:
        job.service = sum(map(job.draws.__getitem__, step.job_slots))
    if channel.companions:
        channel.update_companions()
    if routine.cleanup is not None:
        channel.cleanup = job.stand_in(routine.cleanup)
    if routine.become:
        for each in (job, *channel.companions):
            routine.become(each)
    for count in channel.on_finish:
        count(1 + len(channel.companions))
    for action in channel.on_rest:
        action()


def _give(channel: Channel, task: Job, supply: Supply) -> ProcessGenerator:
    """Each job of a batch gives for itself. A full stock blocks the channel."""
    for job in (task, *channel.companions) if task is channel.job else (task,):
        if claim := supply.give(job):
            channel.request = claim
            channel.block(job)
            yield claim
            channel.unblock()
