"""How jobs arrive."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from simmodels.model.data_file import DataFile, observed_times
from simmodels.model.distributions import AnyDistribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Exponential
from simmodels.model.fields import Count, Flag, Rate, Scalar, Time, read_by, times
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.reading.series import Series


def _log(raw: Any, scope: Scope) -> Series:
    return observed_times(raw, scope, is_log=True) if isinstance(raw, dict) else times(raw, scope)


ArrivalLog = Annotated[Series, read_by(_log, list[Scalar] | DataFile)]


class Arrivals(Section):
    """Give one of interval, rate, times and saturated."""

    interval: AnyDistribution | None = Field(None, description="the time between arrivals")
    rate: Rate | None = Field(None, description="Poisson arrivals at this rate, such as 5/h")
    times: ArrivalLog | None = Field(None, description="the times of arrival, or a file of them")
    saturated: Flag = Field(False, description="a job is there whenever a channel is free")
    first: Time | None = Field(None, description="the time of the first arrival")
    count: Count | None = Field(None, description="no more jobs than this")
    until: Time | None = Field(None, description="no arrivals after this time")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("interval", "rate", "times", "saturated")
        if self.times is not None:
            if self.first is not None:
                raise Mistake("has no meaning beside times; remove it", "first")
            if len(falls := np.flatnonzero(np.diff(self.times.steps) < 0)):
                message = "is earlier than the time before it; list the times of arrival in order"
                raise Mistake(message, "times", int(falls[0]) + 1)
        if self.interval and not self.interval.expected and not self.count:
            message = "is 0, so time cannot advance; add 'count:', or use 'saturated: true'"
            raise Mistake(message, "interval")
        if self.until is not None and (self.first or 0) > self.until:
            raise Mistake("is before the first arrival, so no job would come", "until")
        return self

    @cached_property
    def gaps(self) -> Distribution | None:
        """The law of the time between arrivals, if they have one."""
        return Exponential.model_construct(rate=self.rate) if self.rate else self.interval

    @property
    def most_jobs(self) -> float:
        return min(self.count or math.inf, len(self.times) if self.times else math.inf)

    @property
    def is_endless(self) -> bool:
        return self.most_jobs == math.inf and self.until is None

    @cached_property
    def mean_rate(self) -> float:
        """Jobs per unit of time; infinite if they come at once, or as fast as they are taken."""
        if self.times is not None:
            gap = float(int(self.times.steps[-1]) * self.times.step / len(self.times))
        else:
            gap = self.gaps.expected if self.gaps else 0.0
        return 1 / gap if gap else math.inf

    def constants(self) -> Iterator[Fraction]:
        yield from filter(None, (self.first, self.until))
        if self.times is not None:
            yield self.times.divisor
