"""Where jobs come into the line and where they leave it, and so where a run ends."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from simmodels.model.clock import NEVER
from simmodels.simulation.jobs import ArrivalTimes, service_draws
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.events import ARRIVAL, END, Alarm
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.queue import Queue
from simmodels.simulation.processes.recorder import Recorder, pack_job, pack_loss

_DRAWS_AHEAD = 16_000


class RunEnded(Exception):
    pass


class Doors:
    """Counts the jobs in and out. It is the destination of the last phase."""

    def __init__(self, env: simpy.Environment, plan: Plan, recorder: Recorder) -> None:
        self.env: Any = env
        self.plan, self.recorder = plan, recorder
        self.arrived = self.inside = 0
        self.open_sources = 1
        self.still_to_serve = plan.model.run.jobs or NEVER
        if plan.end is not None:
            self.end_run(after=plan.end)

    def arrive(self, job: Job) -> None:
        self.arrived += 1
        self.inside += 1
        job.number, job.arrived = self.arrived, self.env._now

    def receive(self, job: Job, alarm: Alarm) -> None:
        self.leave(job, served=True)
        if self.env._now > self.plan.opening:
            self.still_to_serve -= 1
            if not self.still_to_serve:
                self.end_run()

    def lose(self, job: Job, phase: int) -> None:
        self.recorder.losses[phase] += pack_loss(job.number, self.env._now)
        self.leave(job, served=False)

    def leave(self, job: Job, served: bool) -> None:
        self.recorder.jobs += pack_job(job.arrived, self.env._now, served)
        self.inside -= 1
        if not self.open_sources:
            self._end_if_empty()

    def close_source(self) -> None:
        self.open_sources -= 1
        self._end_if_empty()

    def _end_if_empty(self) -> None:
        if not self.inside and not self.open_sources and self.plan.end is None:
            self.end_run()

    def end_run(self, after: int = 0) -> None:
        def stop(event: simpy.Event) -> None:
            raise RunEnded

        Alarm(self.env).after(after, END).callbacks.append(stop)


class Source:
    """The arrivals."""

    def __init__(self, plan: Plan, replication: int, doors: Doors, queue: Queue) -> None:
        self.env, self.doors, self.queue = doors.env, doors, queue
        self.alarm = Alarm(self.env)
        self.times = ArrivalTimes(plan, plan.model.arrivals, [replication])
        self.draws = [service_draws(plan, phase, [replication]) for phase in plan.model.phases]
        self.ahead = int(min(1.1 * plan.size.jobs, _DRAWS_AHEAD / len(self.draws))) + 16

    def jobs(self) -> Iterator[tuple[int, Job]]:
        while True:
            times = self.times.take(self.ahead)[0]
            draws = np.vstack([column.take(self.ahead) for column in self.draws]).T.tolist()
            yield from zip(times[times < NEVER].tolist(), map(Job, draws), strict=False)
            if times[-1] == NEVER:
                return

    def run(self) -> ProcessGenerator:
        for time, job in self.jobs():
            yield self.alarm.after(time - self.env._now, ARRIVAL)
            self.doors.arrive(job)
            if not self.queue.offer(job):
                self.doors.lose(job, phase=0)
        self.doors.close_source()


class SaturatedSource(Source):
    """Always has a job ready, which arrives when a channel takes it."""

    def run(self) -> ProcessGenerator:
        yield self.alarm.after(self.times.first or 0, ARRIVAL)
        Alarm(self.env).after(self.times.until - self.env.now, END).callbacks.append(self._stop)
        for _, job in self.jobs():
            if (waiting := self.queue.receive(job, self.alarm)) and (yield waiting) == "stop":
                break
            self.doors.arrive(job)
        self.doors.close_source()

    def _stop(self, event: simpy.Event) -> None:
        if self.alarm in self.queue.put_queue:
            self.queue.put_queue.remove(self.alarm)
            self.alarm.succeed("stop")
