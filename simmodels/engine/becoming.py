"""Changes a job's type as its service finishes."""

from functools import cache

from simmodels.engine.boundary import Boundary
from simmodels.engine.formulas.evaluator import Chooser, Evaluator, by_chance, by_rules
from simmodels.engine.job import Job
from simmodels.model.line.routes import Becomes
from simmodels.model.line.treatments import JobType


class Becoming:
    """A channel calls it with each job that it has finished."""

    def __init__(self, phase: int, evaluator: Evaluator, boundary: Boundary) -> None:
        self.phase = phase
        self.evaluator = evaluator
        self.boundary = boundary
        self.layout = evaluator.state.layout
        self.chooser = cache(self._chooser)

    def __call__(self, job: Job) -> None:
        if becomes := job.treatment and job.treatment.visit.becomes:
            new = self.chooser(becomes)(job)
            if new.index != job.type_index:
                self.boundary.note_change_of_type(job, new.index)
                job.type = new.name
                job.type_index = new.index
                job.position = 0
                self.evaluator.give_priority(job, new, self.phase)

    def _chooser(self, becomes: Becomes) -> Chooser[JobType]:
        if becomes.rules:
            outcomes = [self._chooser(rule.then) for rule in becomes.rules]
            return by_rules(becomes.rules, outcomes, self.evaluator, self.phase)
        model = self.evaluator.model
        types = [model.job_type(name) for name in becomes.names]
        return by_chance(becomes.shares, types, self.layout.slot("becomes", self.phase))
