"""Where jobs come into the line and leave it, and so where a run ends."""

from collections.abc import Callable

from simmodels.engine.census import Census
from simmodels.engine.instant import END, Alarm, Environment
from simmodels.engine.job import Job
from simmodels.engine.recorder import PhaseLog, Recorder, pack_job, pack_loss
from simmodels.engine.weights import Scales
from simmodels.measure.records import ABANDONED, CHANGED, DONE, JOINED, SCRAPPED
from simmodels.model.clock import NEVER
from simmodels.model.routing.network import network
from simmodels.workload.plan import Plan


class RunEnded(Exception):
    """Raised through SimPy when the last instant of the run is over."""


def _stay(job: Job, left: int, served: bool, waited: int, outcome: int) -> bytes:
    """A record of `Jobs`."""
    return pack_job(
        job.arrived,
        left,
        served,
        waited,
        outcome,
        job.age,
        job.type_index,
        job.due,
        job.size,
        job.order,
        job.number,
    )


class Boundary:
    """Counts the jobs in and out."""

    end_copy: Callable[[Job, int, bool], None]  # see `groups/copies.py`

    def __init__(self, env: Environment, plan: Plan, recorder: Recorder) -> None:
        self.env = env
        self.plan = plan
        self.recorder = recorder
        self.arrived = 0
        self.inside: set[Job] = set()
        # Copies make visits but are no jobs for the line. They share a number, so the log needs
        # them in a fixed order.
        self.pieces: dict[Job, None] = {}
        self.open_sources = 0  # of the types that a run with no duration waits for
        self.awaited = sorted(network(plan.model).awaited)
        self.counted = [job_type.counted for job_type in plan.model.job_types]
        self.census: Census | None = None  # only if something asks for it
        self.scales = Scales(env, plan.model, recorder) if plan.model.has_weights else None
        self.still_to_serve = plan.model.run.jobs
        if plan.end is not None:
            self._end_run(after=plan.end)

    def arrive(self, job: Job, now: int) -> None:
        """Numbers a job that comes into the line."""
        self.arrived += 1
        job.number = self.arrived
        job.arrived = now
        self.inside.add(job)
        if self.census:
            self.census.arrive(job)

    def lose(self, job: Job, full_phase: PhaseLog | None) -> bool:
        """Turns away a job that found no room, or that a rule sent away."""
        log = full_phase or self.recorder
        log.losses += pack_loss(job.number, self.env.ticks, job.type_index)
        return self.let_out(job, DONE, served=False)

    def give_up_visit(self, job: Job) -> None:
        """Ends the visit of a job that has lost patience, but stays in the line."""
        now = self.env.ticks
        job.record_visit(now, ABANDONED)
        job.waited += now - job.waiting_since
        job.visit_log = None
        job.started = now  # so that its next wait is a new one
        job.taken_for = None  # every visit takes for itself
        if self.census:
            self.census.leave(job)

    def note_change_of_type(self, job: Job, type_index: int) -> None:
        """Ends the job's stay as its old type, and begins one that keeps its age."""
        if self.census:
            self.census.retype(job, type_index)
        if not job.family:
            now = self.env.ticks
            self._record_stay(job, now, CHANGED)
            if self.scales:
                self.scales.change_type(job, type_index)
            job.age = job.age_at(now)
            job.arrived = now

    def _record_stay(self, job: Job, left: int, outcome: int) -> None:
        self.recorder.jobs += _stay(job, left, False, 0, outcome)

    def abandon(self, job: Job) -> None:
        """Lets out a job that has given up waiting."""
        self.let_out(job, ABANDONED, served=False)

    def scrap(self, job: Job) -> bool:
        """Lets out a job that a breakdown has spoilt, or that its route scraps."""
        return self.let_out(job, SCRAPPED, served=False)

    def absorb(self, first: Job, job: Job) -> None:
        """Ends a job that was combined with the first of its batch."""
        assert self.scales
        self.scales.combine(first, job)
        self.let_out(job, JOINED, served=False)

    def close_source(self) -> None:
        """Notes that one stream of jobs has stopped coming."""
        self.open_sources -= 1
        self.end_if_empty()

    @property
    def first_inside(self) -> int | None:
        """The lowest number of a job that may still make a visit."""
        return min((job.number for job in (*self.inside, *self.pieces)), default=None)

    def record_jobs_inside(self) -> None:
        """Writes down the stays and visits that are still going on."""
        for job in self.inside:
            job.record_visit(NEVER, DONE)
            self._record_stay(job, NEVER, DONE)
            if self.scales:
                self.scales.record(job, NEVER, False, DONE)
        for piece in self.pieces:
            piece.record_visit(NEVER, DONE)

    def let_out(self, job: Job, outcome: int = DONE, served: bool = True) -> bool:
        """Ends a job. It returns True, since as a destination it always has room.

        The outcome is that of its visit, so a job that is lost on its way has DONE.
        """
        now = self.env.ticks
        job.record_visit(now, outcome)
        if self.census:
            self.census.let_out(job)
        if job.family:
            self.end_copy(job, outcome, served)
            return True
        self.recorder.jobs += _stay(job, now, served, job.waited, outcome)
        if self.scales:
            self.scales.record(job, now, served, outcome)
        self.inside.remove(job)
        if job.held:
            job.held.give_all()
        if job.on_leaving:
            job.on_leaving()
        if (
            self.still_to_serve
            and served
            and now > self.plan.opening
            and self.counted[job.type_index]
        ):
            self.still_to_serve -= 1
            if not self.still_to_serve:
                self._end_run()
        if not self.open_sources:
            self.end_if_empty()
        return True

    def end_if_empty(self) -> None:
        """Ends a run with no duration, if no job that it waits for is inside or still to come."""
        if self.plan.end is not None or self.open_sources or self.awaited_inside:
            return
        if not any(piece.type_index in self.awaited for piece in self.pieces):
            self._end_run()

    @property
    def awaited_inside(self) -> int:
        """How many jobs are inside of the types that a run with no duration waits for."""
        if self.census is None:  # which there is if any type is not counted
            return len(self.inside)
        return sum(map(self.census.line.by_type.__getitem__, self.awaited))

    def _end_run(self, after: int = 0) -> None:
        def end() -> None:
            raise RunEnded

        Alarm(self.env).call(end, after, END)
