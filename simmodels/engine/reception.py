"""Makes a job ready for a visit: finds what is to be done with it, and gives it its draws."""

from functools import cache

from simmodels.engine.job import Job
from simmodels.engine.redraws import Redraw
from simmodels.engine.routine import Routine
from simmodels.engine.units.supply import Supply
from simmodels.model.line.treatments import Treatment
from simmodels.model.routing.stages import Stage, Ways


class Reception:
    """A phase that treats all jobs alike, and sees each only once, has none."""

    def __init__(self, ways: Ways, phase: int, routine: Routine, redraw: Redraw | None) -> None:
        """There is no `redraw` if the job's first draws always serve."""
        self.phase = phase
        self.routine = routine
        self.redraw = redraw
        self.treatment = cache(
            lambda index, position: ways.treatment(Stage(index, position, phase))
        )

    def receive(self, job: Job) -> None:
        """A queue calls this with each job that enters."""
        treatment = job.treatment = self.treatment(job.type_index, job.position)
        job.step = self.routine.first_steps[treatment.steps_at]
        if self.redraw:
            self.redraw(job, treatment, job.count_visit(self.phase))

    def count_return(self, job: Job) -> None:
        """All that is needed where jobs come back, but keep their type and share their steps."""
        if (returns := job.count_visit(self.phase)) and self.redraw:
            self.redraw(job, self.treatment(job.type_index, 0), returns)

    def first_supply(self, job: Job) -> Supply | None:
        """What the first step asks of a job that has not entered yet. Its draws are made ready."""
        treatment: Treatment = self.treatment(job.type_index, job.position)
        if self.redraw:
            self.redraw(job, treatment, (job.returns or {}).get(self.phase, -1) + 1)
        return self.routine.steps[self.routine.first_steps[treatment.steps_at]].supply
