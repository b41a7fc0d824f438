"""Works out the service times that formulas and rules give."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cache

from simmodels.engine.formulas.choices import by_rules
from simmodels.engine.formulas.evaluator import Evaluator
from simmodels.engine.job import Job
from simmodels.engine.layout import Layout
from simmodels.model.clock import LONGEST
from simmodels.model.line.services import ByFormula, ByRules, Unsettled, without_speed
from simmodels.model.line.treatments import Treatment


class Timer:
    """Settles a time that stands in a job's draws as UNSETTLED. That is done once for a visit."""

    def __init__(self, layout: Layout, evaluator: Evaluator) -> None:
        self.layout = layout
        self.evaluator = evaluator
        self.timing = cache(self._timing)
        self.sources = cache(self._source)

    def source(self, position: int, job: Job) -> Hashable:
        """What the time at this position comes from: its law, and for a formula the type too."""
        return self.sources(position, job.type, job.treatment)

    def _source(self, position: int, job_type: str | None, treatment: Treatment | None) -> Hashable:
        law = self.layout.law_of_time(self.layout.slots[position], job_type, treatment)
        assert law
        return id(law), job_type if isinstance(without_speed(law)[0], Unsettled) else None

    def settle(self, position: int, job: Job) -> int:
        """Puts the time into the job's draws at this position, and returns it."""
        ticks = job.draws[position] = self.timing(position, job.type, job.treatment)(job)
        return ticks

    def _timing(
        self, position: int, job_type: str | None, treatment: Treatment | None
    ) -> Callable[[Job], int]:
        layout = self.layout
        slot = layout.slots[position]
        law = layout.law_of_time(slot, job_type, treatment)
        assert law
        typed, speed = without_speed(law)
        if isinstance(typed, ByFormula):
            return _at_speed(self.evaluator.ticks(typed.formula, slot.phase), speed)
        if not isinstance(typed, ByRules):  # it is one of the rules' own laws, and has been drawn
            return lambda job: job.draws[position]
        positions = (layout.rule_slot(slot, index) for index in range(len(typed.rules)))
        outcomes = [self._timing(each, job_type, treatment) for each in positions]
        return by_rules(typed.rules, outcomes, self.evaluator, slot.phase)


def _at_speed(work_of: Callable[[Job], int], speed: Fraction) -> Callable[[Job], int]:
    def time_of(job: Job) -> int:
        work = work_of(job)
        ticks = min(round(work / speed), LONGEST)
        # `job.work` will gain the time at this speed, and must not be off by the rounding.
        job.work += work - round(ticks * speed)
        return ticks

    return work_of if speed == 1 else time_of
