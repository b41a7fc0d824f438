"""The door of a phase where the copies of a job wait for each other."""

from dataclasses import dataclass
from typing import Any

from simmodels.engine.boundary import Boundary
from simmodels.engine.job import Job
from simmodels.engine.recorder import PhaseLog
from simmodels.model.clock import NEVER


@dataclass
class Join:
    """A destination that keeps each copy but the last. That one enters as the whole job."""

    onward: Any  # the phase's queue, or what stands for it
    log: PhaseLog
    boundary: Boundary

    def offer(self, job: Job) -> bool:
        """Tells whether the job has left its channel."""
        family = job.family
        if family is None:
            return self.onward.offer(job)
        if family.root not in self.boundary.inside:  # another copy was lost, and the job with it
            return self.boundary.let_out(job)
        now = self.boundary.env.ticks
        if family.first_back == NEVER:
            family.first_back = now
        if family.away > 1:
            family.away -= 1
            self.boundary.end_visit(job)
            return True
        self.log.mark("joins", now, now - family.first_back)
        self.boundary.reunite(job)
        return self.onward.offer(job)

    def put(self, job: Job) -> Any:
        """The event that the whole job has found room."""
        return self.onward.put(job)
