"""Makes formulas into functions of a job: values, choices by rules or by chance, and times.

A formula that fails stops the run with a full message.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate
from typing import Any, TypeVar

from simmodels import limits
from simmodels.engine.draws import CERTAIN, DrawLayout
from simmodels.engine.formulas.state import LineState, NoSuchAttribute
from simmodels.engine.job import Job
from simmodels.errors import ModelError, quote
from simmodels.model.clock import LONGEST
from simmodels.model.formulas.arithmetic import Read, quantity_of
from simmodels.model.formulas.formula import Formula
from simmodels.model.formulas.leaves import JOB_TYPE, Reading
from simmodels.model.line.rules import Rule
from simmodels.model.line.services import ByFormula, ByRules, Unsettled, without_speed
from simmodels.model.line.treatments import JobType, Treatment
from simmodels.model.paths import problem_at
from simmodels.model.routing.stages import OUTSIDE
from simmodels.text.quantities import write_time

_MOST_VALUES_SHOWN = 10

Choice = TypeVar("Choice")
Chooser = Callable[[Job], Choice]


class Evaluator:
    """Each function takes the job, or None. `phase` is the index of the phase that it is at."""

    def __init__(self, state: LineState, replication: int) -> None:
        self.state = state
        self.model = state.model
        self.env = state.env
        self.tick = 1 / state.env.clock.ticks_per_unit
        self.replication = replication  # counted from 1
        self._priority = cache(self._priority_by)

    def value(self, formula: Formula, phase: int = OUTSIDE, unit: Fraction = Fraction(1)) -> Read:
        """The exact value in this unit: a whole number, a Fraction, or True or False."""
        read = quantity_of(formula.tree, partial(self.state.quantity, phase)).in_unit(unit)

        def evaluate(job: Job | None) -> Any:
            try:
                return read(job)
            except ZeroDivisionError:
                raise self.failure(formula, phase, job, "divides by zero") from None
            except NoSuchAttribute as missing:
                fault = f"names {missing}, which its arrivals do not give"
                raise self.failure(formula, phase, job, fault) from None

        return evaluate

    def ticks(self, formula: Formula, phase: int) -> Callable[[Job], int]:
        """A length of time."""
        value = self.value(formula, phase, self.tick)

        def evaluate(job: Job) -> int:
            ticks = round(value(job))
            if ticks < 0:
                fault = f"gives {_shown(ticks * self.tick)}, but a time cannot be negative"
                raise self.failure(formula, phase, job, fault)
            return min(ticks, LONGEST)

        return evaluate

    def whole(
        self, formula: Formula, phase: int, what: str, least: int, most: float, why: str = ""
    ) -> Callable[[Job], int]:
        """A whole number within bounds. `what` it is, and `why` it can be no more, are words."""
        quantity = quantity_of(formula.tree, partial(self.state.quantity, phase))
        parts = quantity.unit.denominator
        value = self.value(formula, phase, Fraction(1, parts))

        def evaluate(job: Job) -> int:
            units, rest = divmod(value(job), parts)
            if rest or not least <= units <= most:
                wrong = f"{what} is a whole number, {least:,} or more"
                if units > most:
                    wrong = why or f"the limit for {what} is {most:,}"
                elif rest:
                    wrong += "; use round, ceil or floor"
                fault = f"gives {_shown(units + rest / parts)}, but {wrong}"
                raise self.failure(formula, phase, job, fault)
            return units

        return evaluate

    def give_priority(self, job: Job, job_type: JobType, phase: int) -> None:
        """Gives a job the priority of this type, as it arrives or becomes one."""
        priority = job_type.priority
        value = priority if isinstance(priority, int) else self._priority(priority, phase)(job)
        job.priority = self.state.layout.shifted(value)

    def _priority_by(self, formula: Formula, phase: int) -> Callable[[Job], int]:
        most = limits.PRIORITY_BY_FORMULA
        return self.whole(formula, phase, "a priority", -most, most)

    def failure(self, formula: Formula, phase: int, job: Job | None, fault: str) -> ModelError:
        """The error that tells the file, the line, the time and the values."""
        time = write_time(round(self.env.now, 6), self.env.time_unit)
        whose = f" for job {job.number}" if job and job.number else ""
        message = f"at time {time} in replication {self.replication}{whose}, "
        message += f"{quote(formula.text)} {fault}"
        values = []
        for reading in formula.readings[:_MOST_VALUES_SHOWN]:
            with suppress(NoSuchAttribute):
                values.append(f"{reading.text} = {self._shown(reading, phase, job)}")
        message += f"; there {', '.join(values)}" if values else ""
        if formula not in self.model.formulas:
            return ModelError(f"in a process: {message}")
        return ModelError(problem_at(self.model.document, self.model.formulas[formula], message))

    def _shown(self, reading: Reading, phase: int, job: Job | None) -> str:
        if reading == JOB_TYPE and job:
            return job.type or "none"
        quantity = self.state.quantity(phase, reading)
        return _shown(quantity.read(job) * quantity.unit)


def _shown(value: Any) -> str:
    return f"{float(value):.10g}" if abs(value) < 10**300 else "a number past all limits"


def by_rules(
    rules: Sequence[Rule[Any]], outcomes: Sequence[Chooser[Choice]], evaluator: Evaluator, k: int
) -> Chooser[Choice]:
    """The first rule that holds at phase k applies. Each has an outcome, which may choose again."""
    conditions = [evaluator.value(rule.condition, k) for rule in rules if rule.condition]
    conditional = list(zip(conditions, outcomes, strict=False))
    otherwise = outcomes[-1]

    def choose(job: Job) -> Choice:
        for holds, outcome in conditional:
            if holds(job):
                return outcome(job)
        return otherwise(job)

    return choose


def by_chance(shares: Sequence[float], choices: Sequence[Choice], slot: int) -> Chooser[Choice]:
    """The slot says where a job's draws hold the chance."""
    first = choices[0]
    if len(choices) == 1:
        return lambda job: first
    bounds = [share * CERTAIN for share in accumulate(shares[:-1])]
    return lambda job: choices[bisect_right(bounds, job.draws[slot])]


class Timer:
    """Settles a time that stands in a job's draws as UNSETTLED. That is done once for a visit."""

    def __init__(self, layout: DrawLayout, evaluator: Evaluator) -> None:
        self.layout = layout
        self.evaluator = evaluator
        self.timing = cache(self._timing)
        self.sources = cache(self._source)

    def source(self, position: int, job: Job) -> Hashable:
        """What the time at this position comes from: its law, the size, and perhaps the type."""
        return self.sources(position, job.type, job.treatment), job.size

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
        if not isinstance(typed, Unsettled):  # it is a part of such a law, and has been drawn
            return lambda job: job.draws[position]
        positions = (layout.part_slot(slot, index) for index in range(len(typed.parts)))
        parts = [self._timing(each, job_type, treatment) for each in positions]
        if isinstance(typed, ByRules):
            return by_rules(typed.rules, parts, self.evaluator, slot.phase)
        whole, each_piece = parts
        return lambda job: min(whole(job) + each_piece(job) * job.size, LONGEST)


def _at_speed(work_of: Callable[[Job], int], speed: Fraction) -> Callable[[Job], int]:
    def time_of(job: Job) -> int:
        work = work_of(job)
        ticks = min(round(work / speed), LONGEST)
        # `job.work` will gain the time at this speed, and must not be off by the rounding.
        job.work += work - round(ticks * speed)
        return ticks

    return work_of if speed == 1 else time_of
