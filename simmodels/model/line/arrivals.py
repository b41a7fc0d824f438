"""The `arrivals:` section, which says how the jobs of each type come."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, TypeAdapter, model_validator

from simmodels import limits
from simmodels.arrays import Floats
from simmodels.data.series import Series
from simmodels.model.data_file import DataFile, observed_times
from simmodels.model.distributions import AnyDistribution, read_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Constant, Exponential
from simmodels.model.distributions.tabular import Listed, Table
from simmodels.model.fields import (
    Count,
    Flag,
    Name,
    Scalar,
    Time,
    positive,
    rate,
    read_by,
    times,
    whole,
)
from simmodels.model.line.references import PhaseName
from simmodels.model.line.schedules import RateSchedule
from simmodels.model.sections import Mistake, Scope, Section


def _read_log(raw: Any, scope: Scope) -> Series:
    return observed_times(raw, scope, is_log=True) if isinstance(raw, dict) else times(raw, scope)


ArrivalLog = Annotated[Series, read_by(_read_log, list[Scalar] | DataFile)]


def _read_rate(raw: Any, scope: Scope) -> Fraction | RateSchedule:
    if isinstance(raw, dict):
        return RateSchedule.model_validate(raw, context=scope)
    return positive(rate)(raw, scope)


ArrivalRate = Annotated[Fraction | RateSchedule, read_by(_read_rate, Scalar | RateSchedule)]


def _read_batch(raw: Any, scope: Scope) -> Distribution:
    law = read_distribution(raw, Scope(folder=scope.folder))
    sizes = _batch_sizes(law)
    if not len(sizes) or (sizes % 1).any() or sizes.min() < 1:
        raise ValueError("write a whole number of jobs, 1 or more, or a table of such numbers")
    if sizes.max() > limits.BATCH:
        raise ValueError(f"is past the limit of {limits.BATCH:,} jobs in a batch")
    return law


def _batch_sizes(law: Distribution) -> Floats:
    if isinstance(law, Table | Listed):
        return law.values.floats()
    return np.array([law.expected] if isinstance(law, Constant) else [])


class Arrivals(Section):
    """How jobs of one type come. Give one of interval, rate, times, saturated and population."""

    type: Name | None = Field(None, description="a name for these jobs")
    at: PhaseName | None = Field(None, description="the phase where they enter; default the first")
    priority: Annotated[int, read_by(whole(-(10**9), 10**9))] = Field(
        0, description="lower goes first"
    )
    interval: AnyDistribution | None = Field(None, description="the time between arrivals")
    rate: ArrivalRate | None = Field(
        None, description="Poisson arrivals at this rate, such as 5/h, or at changing rates"
    )
    times: ArrivalLog | None = Field(None, description="the times of arrival, or a file of them")
    saturated: Flag = Field(False, description="a job is there whenever a channel is free")
    population: Annotated[int, read_by(whole(1, limits.JOBS_INSIDE))] | None = Field(
        None, description="a closed loop of so many jobs"
    )
    batch: Annotated[Distribution, read_by(_read_batch)] | None = Field(
        None, description="jobs per arrival: a number or a table"
    )
    first: Time | None = Field(None, description="the time of the first arrival")
    count: Count | None = Field(None, description="no more jobs than this")
    until: Time | None = Field(None, description="no arrivals after this time")

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind = self.one_of("interval", "rate", "times", "saturated", "population")
        if self.first is not None and (self.times or self.schedule):
            message = "has no meaning beside listed times or changing rates; remove it"
            raise Mistake(message, "first")
        if self.batch and not self.is_open:
            raise Mistake(f"has no meaning beside {kind}; remove it", "batch")
        if self.times and len(falls := np.flatnonzero(np.diff(self.times.steps) < 0)):
            message = "is earlier than the time before it; list the times of arrival in order"
            raise Mistake(message, "times", int(falls[0]) + 1)
        if self.interval and not self.interval.expected and not self.count:
            message = "is 0, so time cannot advance; add 'count:', or use 'saturated: true'"
            raise Mistake(message, "interval")
        if self.until is not None and (self.first or 0) > self.until:
            raise Mistake("is before the first arrival, so no job would come", "until")
        return self

    @property
    def schedule(self) -> RateSchedule | None:
        """The changing rates, if `rate` is a schedule."""
        return self.rate if isinstance(self.rate, RateSchedule) else None

    @cached_property
    def gaps(self) -> Distribution | None:
        """The law of the time between arrivals; with changing rates, at the mean rate."""
        mean = self.schedule.mean if self.schedule else self.rate
        return Exponential.model_construct(rate=mean) if mean else self.interval

    @property
    def is_open(self) -> bool:
        """Whether jobs come when they will, and are lost if there is no room."""
        return not self.saturated and not self.population

    @cached_property
    def most_jobs(self) -> float:
        """An upper bound on the jobs that come, from `count` or the listed times; else infinite."""
        largest = int(_batch_sizes(self.batch).max()) if self.batch else 1
        return min(self.count or math.inf, len(self.times) * largest if self.times else math.inf)

    @property
    def is_endless(self) -> bool:
        """Whether jobs keep coming for ever."""
        return self.most_jobs == math.inf and self.until is None

    @cached_property
    def mean_rate(self) -> float:
        """Jobs per unit of time; infinite if they come at once, or as fast as they are taken."""
        if self.times is not None:
            gap = float(int(self.times.steps[-1]) * self.times.step / len(self.times))
        else:
            gap = self.gaps.expected if self.gaps else 0.0
        return (self.batch.expected if self.batch else 1) / gap if gap else math.inf

    def constants(self) -> Iterator[Fraction]:
        """The exact times in this section, which the clock's tick should divide."""
        yield from filter(None, (self.first, self.until))
        if self.times is not None:
            yield self.times.divisor
        if self.schedule:
            yield from self.schedule.constants()


def _read_sources(raw: Any, scope: Scope) -> tuple[Arrivals, ...]:
    if isinstance(raw, tuple):  # read already
        return raw
    if not isinstance(raw, list):
        return (Arrivals.model_validate(raw, context=scope),)
    if not 1 <= len(raw) <= limits.TYPES:
        raise ValueError(f"list from 1 to the limit of {limits.TYPES} types of job")
    return _list_reader().validate_python(raw, context=scope)


@cache
def _list_reader() -> TypeAdapter[tuple[Arrivals, ...]]:
    return TypeAdapter(tuple[Arrivals, ...])


Sources = Annotated[tuple[Arrivals, ...], read_by(_read_sources, Arrivals | list[Arrivals])]
