"""The processes that bring jobs: from outside, without limit, or round a closed loop."""

import simpy
from simpy.events import ProcessGenerator

from simmodels.engine.boundary import Boundary
from simmodels.engine.draws import JobStream
from simmodels.engine.instant import ARRIVAL, END, Alarm
from simmodels.engine.queue import Queue


def bring_jobs(jobs: JobStream, queue: Queue, boundary: Boundary) -> ProcessGenerator:
    """The process for one type of job, which enters the line at this queue."""
    if jobs.arrivals.population:
        return _circulate(jobs, queue, boundary)
    if jobs.arrivals.saturated:
        return _saturate(jobs, queue, boundary)
    return _arrive(jobs, queue, boundary)


def _arrive(jobs: JobStream, queue: Queue, boundary: Boundary) -> ProcessGenerator:
    """Jobs come at their own times, and are lost if there is no room."""
    env = queue.env
    alarm = Alarm(env, "arrival")
    turn = ARRIVAL + jobs.type_index
    for time, job in jobs:
        yield alarm.after(time - env.ticks, turn)
        boundary.arrive(job)
        if not queue.offer(job):
            boundary.lose(job, queue.log)
    boundary.close_source()


def _saturate(jobs: JobStream, queue: Queue, boundary: Boundary) -> ProcessGenerator:
    """A job is always ready, and arrives when a channel takes it."""
    env = queue.env
    yield Alarm(env, "arrival").after(jobs.times.first or 0, ARRIVAL + jobs.type_index)
    process = env.active_process
    assert process
    last_call = Alarm(env).call(process.interrupt, jobs.times.until - env.ticks, END)
    for _, job in jobs:
        if not queue.offer(job):
            request = queue.put(job)
            try:
                yield request
            except simpy.Interrupt:
                request.cancel()
                break
        boundary.arrive(job)
    last_call.cancel()
    boundary.close_source()


def _circulate(jobs: JobStream, queue: Queue, boundary: Boundary) -> ProcessGenerator:
    """So many jobs are kept inside. They wait to enter if the phase is full."""
    env = queue.env
    alarm = Alarm(env, "arrival")
    vacancies = jobs.arrivals.population or 0
    vacated = env.event()

    def vacate() -> None:
        nonlocal vacancies
        vacancies += 1
        if not vacated.triggered:
            vacated.succeed()

    for first, job in jobs:
        if not vacancies:
            vacated = env.event()
            yield vacated
        yield alarm.after(max(first - env.ticks, 0), ARRIVAL + jobs.type_index)
        if env.ticks > jobs.times.until:
            break
        vacancies -= 1
        job.on_leaving = vacate
        boundary.arrive(job)
        if not queue.offer(job):
            queue.put(job)
    boundary.close_source()
