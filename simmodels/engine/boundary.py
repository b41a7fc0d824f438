"""Where jobs come into the line and leave it, and so where a run ends."""

from simmodels.engine.environment import Environment
from simmodels.engine.instant import END, Alarm
from simmodels.engine.job import Job
from simmodels.engine.recorder import PhaseLog, Recorder, pack_job, pack_loss
from simmodels.measure.records import ABANDONED, DONE
from simmodels.model.clock import NEVER
from simmodels.workload.plan import Plan


class RunEnded(Exception):
    """Raised through SimPy when the last instant of the run is over."""


class Boundary:
    """Counts the jobs in and out."""

    def __init__(self, env: Environment, plan: Plan, recorder: Recorder) -> None:
        self.env = env
        self.plan = plan
        self.recorder = recorder
        self.arrived = 0
        self.inside: set[Job] = set()
        self.open_sources = len(plan.model.arrivals)
        self.still_to_serve = plan.model.run.jobs
        if plan.end is not None:
            self._end_run(after=plan.end)

    def arrive(self, job: Job) -> None:
        """Numbers a job that comes into the line."""
        self.arrived += 1
        job.number = self.arrived
        job.arrived = self.env.ticks
        self.inside.add(job)

    def let_out(self, job: Job) -> bool:
        """Lets a finished job out. As a destination, it always has room."""
        self._leave(job, DONE, served=True)
        if self.still_to_serve and self.env.ticks > self.plan.opening:
            self.still_to_serve -= 1
            if not self.still_to_serve:
                self._end_run()
        return True

    def lose(self, job: Job, full_phase: PhaseLog) -> None:
        """Turns away a job that found no room."""
        full_phase.losses += pack_loss(job.number, self.env.ticks, job.type_index)
        self._leave(job, DONE, served=False)

    def abandon(self, job: Job) -> None:
        """Lets out a job that has given up waiting."""
        self._leave(job, ABANDONED, served=False)

    def close_source(self) -> None:
        """Notes that one type of job has stopped coming."""
        self.open_sources -= 1
        self._end_if_empty()

    def record_jobs_inside(self) -> None:
        """Writes down the stays and visits that are still going on."""
        for job in self.inside:
            job.record_visit(NEVER, DONE)
            self.recorder.jobs += pack_job(job.arrived, NEVER, False, DONE, job.type_index)

    def _leave(self, job: Job, outcome: int, served: bool) -> None:
        now = self.env.ticks
        job.record_visit(now, outcome)
        self.recorder.jobs += pack_job(job.arrived, now, served, outcome, job.type_index)
        self.inside.remove(job)
        if job.on_leaving:
            job.on_leaving()
        if not self.open_sources:
            self._end_if_empty()

    def _end_if_empty(self) -> None:
        if not self.inside and not self.open_sources and self.plan.end is None:
            self._end_run()

    def _end_run(self, after: int = 0) -> None:
        def end() -> None:
            raise RunEnded

        Alarm(self.env).call(end, after, END)
