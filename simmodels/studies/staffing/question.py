"""What `staff` is asked: whose hours to plan, in which periods, and what must hold in each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from simmodels import limits
from simmodels.arrays import Flags, Floats
from simmodels.errors import ModelError, Problem, quote, suggest
from simmodels.estimates.periods import has_periods, read_every
from simmodels.goals.requirements import Requirement, read_requirements
from simmodels.measure.periods import BY_ARRIVAL
from simmodels.model.fields import find_name
from simmodels.model.flow.size import expected_size
from simmodels.model.line.schedules import Shifts, in_model_time
from simmodels.model.model import Model
from simmodels.text.days import DAY, WEEK, Span, read_span
from simmodels.text.quantities import SECONDS, write_time
from simmodels.wording.times import period_labels

_MOST_AT_ONCE = 5_000


@dataclass(frozen=True)
class StaffQuestion:
    """A question that has been checked. Period i runs from i × `every` into the `cycle`.

    Attributes:
        name: That of the phase or the resource.
        cycle: The time after which the plan repeats, such as a day or a week.
        spans: The shifts that people may work on any day. With none, they come by the period.
    """

    model: Model
    name: str
    requirements: list[Requirement]
    every: Fraction
    cycle: Fraction
    spans: tuple[Span, ...]

    @classmethod
    def read(
        cls,
        model: Model,
        name: str,
        require: Iterable[str] | str,
        every: object,
        shifts: Iterable[str] | str,
    ) -> "StaffQuestion":
        """Reads the options of `staff`, or raises ModelError."""
        name = _read_name(model, str(name))
        requirements = _read_requirements(model, name, require)
        length = read_every(model, every)
        cycle = _cycle(model, length)
        try:
            spans = _read_spans(model, shifts, length, cycle)
        except ValueError as error:
            raise ModelError(Problem(str(error), setting="--shifts")) from None
        return cls(model, name, requirements, length, cycle, spans)

    @property
    def count(self) -> int:
        """How many periods the cycle has."""
        return int(self.cycle / self.every)

    @property
    def is_phase(self) -> bool:
        return self.name in self.model.phases_by_name

    @property
    def noun(self) -> str:
        """What is counted."""
        return "channel" if self.is_phase else "unit"

    @property
    def shifts(self) -> Shifts | None:
        """The shifts that it has today."""
        owners = self.model.phases_by_name if self.is_phase else self.model.resources
        return owners[self.name].shifts

    @property
    def size(self) -> int:
        """The channels or units that it has today."""
        if self.is_phase:
            return int(self.model.phases_by_name[self.name].channels)
        return self.model.resources[self.name].units

    @property
    def has_listed_channels(self) -> bool:
        """Whether `by_channel` describes them one by one, so that there can be no more."""
        return self.is_phase and bool(self.model.phases_by_name[self.name].by_channel)

    @property
    def most(self) -> int:
        """The most that any period may have."""
        return self.size if self.has_listed_channels else _MOST_AT_ONCE

    @property
    def takes_all_comers(self) -> bool:
        """Whether the jobs come when they will, however many are at work."""
        return all(source.is_open for source in self.model.arrivals)

    @property
    def is_weekly(self) -> bool:
        """Whether the plan can be written by weekdays, as the model's timetables are."""
        step = self.seconds(self.every)
        fits = self.seconds(self.cycle) in (DAY, WEEK) and DAY % step == 0 and step % 1 == 0
        return self.model.calendar.has_weekdays and fits

    @property
    def repeats(self) -> bool:
        """Whether the plan is for one cycle after another, and not for the model's one run."""
        model = self.model
        is_short = model.run.duration and expected_size(model).length <= self.cycle
        is_one_cycle = model.period and model.run.duration == self.cycle
        return bool(model.is_endless and (is_one_cycle or not is_short))

    @property
    def turn_of_the_day(self) -> int:
        """How many periods after midnight belong to the day before, as its night shifts do."""
        weeks = (each.week for each in self.model.timetables if each.week)
        ends = [spell.span.end for week in weeks for day in week.days for spell in day]
        return math.ceil((max([DAY, *ends]) - DAY) / self.seconds(self.every))

    @cached_property
    def labels(self) -> list[str]:
        """When each period begins, as `8:00` or `Thu 18:00`."""
        begins = [float(index * self.every) for index in range(self.count)]
        return period_labels(self.model, self.every, self.cycle, begins)

    @cached_property
    def counts_today(self) -> Floats:
        """How many today's shifts have in each period, on average and breaks aside; else 0."""
        counts = np.zeros(self.count)
        if not (shifts := self.shifts):
            return counts
        if shifts.week:
            shifts = Shifts.of_week(replace(shifts.week, breaks=()), self.model.time_unit)
        lengths = [float(length) for _, length, _ in shifts.stretches]
        repeats = int(self.cycle / shifts.period)
        times = np.cumsum([0, *lengths * repeats])
        worked = np.cumsum([0, *np.multiply(lengths, shifts.counts(self.size)).tolist() * repeats])
        edges = np.arange(self.count + 1) * float(self.every)
        return np.diff(np.interp(edges, times, worked) / float(self.every)).round(9)

    @property
    def hours_today(self) -> float:
        """The hours of today's shifts in a cycle."""
        return round(float(self.counts_today.sum()) * self.hours(self.every), 6)

    @property
    def is_open(self) -> Flags:
        """The periods in which anybody is on today."""
        return (self.counts_today > 0) | (self.shifts is None)

    @property
    def can_compare(self) -> bool:
        """Whether it has shifts today, whose periods are those of the plan."""
        return bool(self.shifts) and self.model.period == self.cycle

    def tally_of_jobs_at(self, owner: str) -> str:
        """The tally of those that come to a phase, a resource, a type, or with "" the line."""
        first = self.model.steps_of(owner)[0]
        if first in self.model.phases_by_name:
            return f"{BY_ARRIVAL}{owner}.offered"
        if first in self.model.resources:
            return f"{BY_ARRIVAL}{first}.granted"
        return f"{BY_ARRIVAL}{owner}.arrived" if owner else f"{BY_ARRIVAL}arrived"

    @cached_property
    def metrics(self) -> list[str]:
        """The names of the metrics that the requirements rest on."""
        return list(dict.fromkeys(name for each in self.requirements for name in each.metrics))

    def seconds(self, time: Fraction) -> Fraction:
        """A time of the model in seconds. A model with no unit is taken to count in hours."""
        return time * SECONDS[self.model.time_unit or "h"]

    def hours(self, time: Fraction) -> float:
        """A time of the model in hours, likewise."""
        return float(self.seconds(time) / SECONDS["h"])


def _read_name(model: Model, typed: str) -> str:
    known = [*model.phases_by_name, *model.resources]
    name = find_name(typed, known)
    if name is None:
        message = f"there is no phase or resource {quote(typed)}; {suggest(typed, known)}"
        raise ModelError(Problem(message, setting="--for"))
    if name in model.phases_by_name and model.phases_by_name[name].is_delay:
        message = (
            f"{name} has unlimited channels; give it a number, or name a resource that it needs"
        )
        raise ModelError(Problem(message, setting="--for"))
    return name


def _read_requirements(model: Model, name: str, texts: Iterable[str] | str) -> list[Requirement]:
    requirements = read_requirements(model, texts)
    if not requirements:
        example = f'--require "{name}.wait_mean <= 2 min"'
        raise ModelError(f"say what must hold in every period, as in {example}")
    places = tuple(f"{each}." for each in (*model.phases_by_name, *model.resources))
    for requirement in requirements:
        metrics = [term.metric for term in requirement.named if term.metric]
        of_runs = [each for each in metrics if not has_periods(each)]
        if of_runs and of_runs[0].percentile:
            key = "wait_target" if of_runs[0].tally.endswith("wait") else "time_target"
            message = (
                f"a period has no percentiles; give the time as a {key} in the model, "
                f"and require an on_time_share of {of_runs[0].percentile}%"
            )
        elif of_runs or not metrics:
            message = "only a mean, a share or a total can be required of each period"
        elif model.has_orders and not all(each.name.startswith(places) for each in metrics):
            message = (
                "an order is worked on in many periods, so no one period answers for it; "
                f"require something of {name}, or use optimize"
            )
        else:
            continue
        raise ModelError(Problem(message, setting=f"the requirement {quote(requirement.text)}"))
    return requirements


def _cycle(model: Model, every: Fraction) -> Fraction:
    """A day or a week, if the model's timetables fit one; else their own period, or the run."""
    lengths = [in_model_time(time, model.time_unit) for time in (DAY, WEEK) if model.time_unit]
    length = expected_size(model).length
    if model.is_endless and model.run.duration and not model.period:  # nothing tells what follows
        lengths = [each for each in lengths if each <= length]
    fitting = (each for each in lengths if each > every and each % (model.period or each) == 0)
    whole_run = max(math.ceil(length / every), 2) * every
    cycle = next(fitting, model.period or whole_run)
    after = write_time(cycle, model.time_unit)
    if cycle <= every or cycle % every:
        message = f"must divide the {after} after which the plan repeats into two or more periods"
        raise ModelError(Problem(message, setting="--every"))
    if cycle / every > limits.PERIODS:
        message = f"gives more than the limit of {limits.PERIODS:,} periods in {after}"
        raise ModelError(Problem(message, setting="--every"))
    return cycle


def _read_spans(
    model: Model, typed: Iterable[str] | str, every: Fraction, cycle: Fraction
) -> tuple[Span, ...]:
    listed = typed if isinstance(typed, Iterable) and not isinstance(typed, str) else [typed]
    texts = [
        part for item in listed for part in (item.split(",") if isinstance(item, str) else [item])
    ]
    spans = sorted({read_span(str(text)) for text in texts if str(text).strip()})
    for span in spans:
        day, *ends = (in_model_time(time, model.time_unit) for time in (DAY, *span))
        if cycle % day:
            raise ValueError("need timetables that repeat after whole days")
        if any(time % every for time in (day, *ends)):
            step = math.gcd(3600, *(time for each in spans for time in each))
            shorter = write_time(in_model_time(step, model.time_unit), model.time_unit)
            raise ValueError(f'{span} begins or ends within a period; add --every "{shorter}"')
    return tuple(spans)
