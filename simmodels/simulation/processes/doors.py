"""Where jobs come into the line and where they leave it, and so where a run ends."""

from collections.abc import Callable
from typing import Any

import simpy

from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.events import END, Alarm, Timer
from simmodels.simulation.processes.job import Job
from simmodels.simulation.processes.recorder import Recorder, pack_job, pack_loss


class RunEnded(Exception):
    pass


class Doors:
    """Counts the jobs in and out. It is the destination of the last phase."""

    def __init__(self, env: simpy.Environment, plan: Plan, recorder: Recorder) -> None:
        self.env: Any = env
        self.plan, self.recorder = plan, recorder
        self.arrived = self.inside = 0
        self.open_sources = len(plan.model.arrivals)
        self.still_to_serve = plan.model.run.jobs
        self.replacers: dict[int, Callable[[], None]] = {}  # for the types in closed loops
        if plan.end is not None:
            self.end_run(after=plan.end)

    def arrive(self, job: Job) -> None:
        self.inside += 1
        job.number = self.arrived = self.arrived + 1
        job.arrived = self.env._now

    def receive(self, job: Job, alarm: Alarm) -> None:
        self.leave(job, served=True)
        if self.still_to_serve and self.env._now > self.plan.opening:
            self.still_to_serve -= 1
            if not self.still_to_serve:
                self.end_run()

    def lose(self, job: Job, phase: int) -> None:
        self.recorder.losses[phase] += pack_loss(job.number, self.env._now, job.type)
        self.leave(job, served=False)

    def leave(self, job: Job, served: bool) -> None:
        self.recorder.jobs += pack_job(job.arrived, self.env._now, served, job.type)
        self.inside -= 1
        if job.type in self.replacers:
            self.replacers[job.type]()
        if not self.open_sources:
            self._end_if_empty()

    def close_source(self) -> None:
        self.open_sources -= 1
        self._end_if_empty()

    def _end_if_empty(self) -> None:
        if not self.inside and not self.open_sources and self.plan.end is None:
            self.end_run()

    def end_run(self, after: int = 0) -> None:
        def stop() -> None:
            raise RunEnded

        Timer(self.env, after, END, stop)
