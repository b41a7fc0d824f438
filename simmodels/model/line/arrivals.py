"""The `arrivals:` section, which says how the jobs of each type come."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count, pairwise
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, model_validator

from simmodels import limits
from simmodels.data.series import Series
from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.data_file import DataFile, observed_times
from simmodels.model.distributions import AnyDistribution, read_distribution
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.derived import at_speed
from simmodels.model.distributions.parametric import Exponential
from simmodels.model.fields import (
    Count,
    Flag,
    Scalar,
    Time,
    list_reader,
    rate,
    read_by,
    times,
    whole,
)
from simmodels.model.formulas.formula import formulas_in, looks_like_a_formula, refuse_visit
from simmodels.model.formulas.leaves import (
    JOB_DUE,
    JOB_SIZE,
    JOB_VISIT,
    JOB_WORK_LEFT,
    OF_A_JOB,
    Reading,
)
from simmodels.model.keys import Role, declare
from simmodels.model.line.amounts import AnyPriority, possible_values
from simmodels.model.line.orders import Orders
from simmodels.model.line.routes import AnyEntry
from simmodels.model.line.rules import read_shares
from simmodels.model.line.schedules import (
    ObservedRates,
    RateFile,
    RateSchedule,
    read_rates,
)
from simmodels.model.line.services import ByFormula, TimeOrFormula, read_time_or_formula
from simmodels.model.line.treatments import LOT
from simmodels.model.line.weeks import WeekKeys
from simmodels.model.sections import Mistake, Scope, Section, located
from simmodels.text.documents import keyword


def _read_log(raw: Any, scope: Scope) -> Series:
    return observed_times(raw, scope, is_log=True) if isinstance(raw, dict) else times(raw, scope)


ArrivalLog = Annotated[Series, read_by(_read_log, list[Scalar] | DataFile)]


def _read_rate(raw: Any, scope: Scope) -> Fraction | RateSchedule:
    return read_rates(raw, scope) if isinstance(raw, dict) else rate(raw, scope)


ArrivalRate = Annotated[
    Fraction | RateSchedule, read_by(_read_rate, Scalar | RateSchedule | RateFile | WeekKeys)
]


def _read_batch(raw: Any, scope: Scope) -> Distribution:
    law = read_distribution(raw, Scope(data=scope.data))
    sizes = possible_values(law)
    if not len(sizes) or (sizes % 1).any() or sizes.min() < 1:
        raise ValueError("write a whole number of jobs, 1 or more, or a table of such numbers")
    if sizes.max() > limits.BATCH:
        raise ValueError(f"is past the limit of {limits.BATCH:,} jobs in a batch")
    return law


@dataclass(frozen=True)
class ListDemand:
    """The demand on one list of arrivals: 120% repeats every fifth job, and 80% drops it.

    The count goes on from one list to the next, or short lists would never reach a fifth job.
    """

    factor: Fraction = Fraction(1)
    listed_before: int = 0  # the jobs in the model's earlier lists

    def jobs_of(self, listed: int) -> int:
        """How many jobs come of the first so many in the list."""
        of_earlier_lists = self._jobs_of_all(self.listed_before)
        return self._jobs_of_all(self.listed_before + listed) - of_earlier_lists

    def times_each_comes(self) -> Iterator[int]:
        """For each listed job in turn: 0 if it is dropped, and else 1 more than its repeats."""
        totals = map(self._jobs_of_all, count(self.listed_before))
        return (later - earlier for earlier, later in pairwise(totals))

    def _jobs_of_all(self, listed: int) -> int:
        top, bottom = self.factor.as_integer_ratio()
        change = listed * abs(top - bottom) // bottom
        return listed + change if top > bottom else listed - change


def _read_attributes(raw: Any, scope: Scope) -> dict[str, Distribution]:
    """By their names in lower case. A formula may name the attributes above it."""
    if not isinstance(raw, dict) or len(raw) > limits.ATTRIBUTES:
        raise ValueError(f"write up to {limits.ATTRIBUTES} lines such as 'litres: 30 ± 10'")
    attributes: dict[str, Distribution] = {}
    for name, typed in raw.items():
        with located(name):
            key = fields.name_key(fields.name(name))
            if key in OF_A_JOB:
                raise ValueError(f"every job has job.{key} already; choose another name")
            law = read_time_or_formula(typed, scope)
            for reading in refuse_visit(law.formula).readings if isinstance(law, ByFormula) else ():
                if reading.subject == "attribute" and reading.quantity not in attributes:
                    raise ValueError(f"names {quote(reading.text)}; list that attribute above it")
            attributes[key] = law
    return attributes


Attributes = Annotated[
    dict[str, Distribution],
    fields.read_by(_read_attributes, dict[str, AnyDistribution]),
    Role.COUNT,
]


def _read_size(raw: Any, scope: Scope) -> Distribution:
    """It is read with no unit of time, so that a time is refused."""
    is_formula = looks_like_a_formula(raw, scope)
    law = read_time_or_formula(raw, scope if is_formula else Scope(data=scope.data))
    sizes = possible_values(law)
    if (sizes % 1).any() or (sizes < 1).any():
        raise ValueError("write a whole number of pieces, 1 or more, a distribution or a formula")
    if max([law.expected, *sizes]) > limits.AMOUNT:
        raise ValueError(f"is past the limit of {limits.AMOUNT:,} pieces")
    return law


class Mix(NamedTuple):
    """One type, or several: by chance, or in an order that repeats."""

    names: tuple[str, ...]
    shares: tuple[float, ...] = (1.0,)
    order: tuple[int, ...] = ()  # as indexes into the names


class InOrder(BaseModel):
    """Types that come in this order, over and over."""

    dist: Literal["sequence"]
    values: list[fields.Name]


def _read_mix(raw: Any, scope: Scope) -> Mix:
    if isinstance(raw, Mix):  # from a table of orders
        return raw
    if isinstance(raw, str):
        return Mix((fields.name(raw),))
    if not isinstance(raw, dict) or not raw:
        raise ValueError("write a name, {a: 30%, b: 70%} or {dist: sequence, values: [a, a, b]}")
    names = tuple(map(fields.name, typed_names(raw)))
    listed = _listed(raw)
    if listed is not None:
        others = {keyword(k): keyword(str(v)) for k, v in raw.items() if v is not listed}
        if not listed or others != {"dist": "sequence"}:
            raise ValueError("write {dist: sequence, values: [a, a, b]}, or {a: 30%, b: 70%}")
        indexes = {fields.name_key(name): index for index, name in enumerate(names)}
        order = tuple(indexes[fields.name_key(fields.name(name))] for name in listed)
        counts = Counter(order)
        return Mix(names, tuple(counts[i] / len(order) for i in range(len(names))), order)
    return Mix(names, tuple(read_shares(raw, scope, fields.name).values()))


AnyMix = Annotated[Mix, fields.read_by(_read_mix, fields.Name | InOrder | dict[str, fields.Scalar])]


class Arrivals(Section):
    """One stream of jobs. Give one of interval, rate, times, saturated and population."""

    mix: AnyMix | None = declare(None, "a name for these jobs, or a mix", alias="type", says="{}")
    at: AnyEntry | None = declare(
        None, "where they enter; default the first phase", says="they enter at: {}"
    )
    attributes: Attributes = declare({}, "numbers that each job gets, for formulas", says="{}")
    priority: AnyPriority = declare(0, "lower goes first", says="priority {} (lower goes first)")
    size: Annotated[Distribution, read_by(_read_size), Role.COUNT] | None = declare(
        None, "the pieces in each job", says="pieces in a job: {}"
    )
    due: TimeOrFormula | None = declare(
        None, "how long after its arrival a job is due", says="due after {}"
    )
    lot: Count | None = LOT
    interval: AnyDistribution | None = declare(
        None, "the time between arrivals", says="one every {}", is_scaled=True
    )
    rate: ArrivalRate | None = declare(
        None, "Poisson arrivals at this rate, such as 5/h, or at changing rates", says="{}"
    )
    times: ArrivalLog | None = declare(
        None, "the times of arrival, or a file of them", says="at {}"
    )
    saturated: Flag = declare(
        False, "a job is there whenever a channel is free", says="there is always a job to start"
    )
    population: Annotated[int, read_by(whole(1, limits.JOBS_INSIDE))] | None = declare(
        None, "a closed loop of so many jobs", says="jobs in a closed loop: {}"
    )
    batch: Annotated[Distribution, read_by(_read_batch), Role.COUNT] | None = declare(
        None, "jobs per arrival: a number or a table", says="jobs that come together: {}"
    )
    first: Time | None = declare(
        None, "the time of the first arrival", says="the first comes at {}"
    )
    count: Count | None = declare(
        None, "no more jobs than this", says="the most jobs that come: {}"
    )
    until: Time | None = declare(None, "no arrivals after this time", says="none after {}")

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
        if self.orders and self.batch:
            raise Mistake("has no meaning in a table of orders; for pieces, give 'size'", "batch")
        self._check_order_of_formulas()
        return self

    def _check_order_of_formulas(self) -> None:
        """A job gets its attributes, then its size, its due date and last its priority."""
        unknown = {JOB_DUE, JOB_VISIT}
        stages: list[tuple[str, set[Reading]]] = [("priority", {JOB_VISIT}), ("due", unknown)]
        if isinstance(self.size, ByFormula):
            unknown = unknown | {JOB_SIZE, JOB_WORK_LEFT}
        for key, lacking in [*stages, ("size", unknown), ("attributes", unknown)]:
            for where, formula in formulas_in(getattr(self, key)):
                for reading in lacking.intersection(formula.readings):
                    message = f"names job.{reading.quantity}, which the job does not have yet"
                    raise Mistake(message, key, *where)

    @property
    def orders(self) -> Orders | None:
        """Its table of orders, if that is what lists its times."""
        return self.times if isinstance(self.times, Orders) else None

    @property
    def has_sizes(self) -> bool:
        return bool(self.size or (self.orders and self.orders.sizes is not None))

    @property
    def has_dues(self) -> bool:
        return bool(self.due or (self.orders and self.orders.dues is not None))

    @property
    def mean_size(self) -> float:
        """The mean number of pieces in a job; of a formula, a guess."""
        if self.orders and self.orders.sizes is not None:
            return float(self.orders.sizes.mean())
        return max(self.size.expected, 1) if self.size else 1

    @property
    def mean_sizes(self) -> list[float]:
        """The same for each of its types."""
        if not (self.mix and self.orders and self.orders.sizes is not None):
            return [self.mean_size] * len(self.types)
        types = np.resize(self.mix.order or 0, len(self.orders))
        counts, pieces = (np.bincount(types, w, len(self.types)) for w in (None, self.orders.sizes))
        return np.maximum(pieces / np.maximum(counts, 1), 1).tolist()

    @property
    def share(self) -> float:
        """The share of its stream's jobs that are of this type."""
        return 1

    @property
    def label(self) -> str | None:
        """What names the random streams of its times."""
        return self.type

    @property
    def type(self) -> str | None:
        """The name of its jobs' type; of a mix, the first."""
        return self.mix.names[0] if self.mix else None

    @property
    def types(self) -> tuple[str | None, ...]:
        """The names of all the types that the stream brings."""
        return self.mix.names if self.mix else (None,)

    @property
    def is_mixed(self) -> bool:
        """Whether the stream brings several types."""
        return bool(self.mix and len(self.mix.names) > 1)

    @property
    def leads_its_stream(self) -> bool:
        """Whether this is its stream's only type, or the first of a mix."""
        return not self.mix or self.type == self.mix.names[0]

    def at_demand(self, demand: Fraction) -> dict[str, Any]:
        """Its values, with so many times as many jobs. A list keeps its times."""
        values = {key: getattr(self, key) for key in Arrivals.model_fields}
        if schedule := self.schedule:
            changes = tuple((time, rate * demand) for time, rate in schedule.changes)
            values["rate"] = schedule.changed(changes=changes)
        elif isinstance(self.rate, Fraction):
            values["rate"] = self.rate * demand
        elif self.is_open and not demand:
            values |= {"rate": demand, "interval": None, "times": None}
        elif self.interval:
            values["interval"] = at_speed(self.interval, demand)
        return values

    @property
    def list_demand(self) -> ListDemand:
        """What the model's demand does to the jobs that are listed in `times`."""
        return ListDemand()

    @property
    def listed_jobs(self) -> int:
        """The most jobs that `times` lists, before any demand."""
        largest = int(possible_values(self.batch).max()) if self.batch else 1
        return len(self.times) * largest if self.times else 0

    @property
    def schedule(self) -> RateSchedule | None:
        """The changing rates, if `rate` is a schedule."""
        return self.rate if isinstance(self.rate, RateSchedule) else None

    @property
    def log(self) -> Series | None:
        """The times that it replays, or from which its rates were estimated."""
        return self.rate.log if isinstance(self.rate, ObservedRates) else self.times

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
        if self.times:
            return min(self.count or math.inf, self.list_demand.jobs_of(self.listed_jobs))
        has_a_rate_of_0 = self.is_open and not self.gaps
        return 0 if has_a_rate_of_0 else self.count or math.inf

    def may_come(self, begin: Fraction, end: Fraction) -> bool:
        """Whether its rates and its first and last times let a job come between these times."""
        if not self.brings_jobs or (self.schedule and self.schedule.is_zero_between(begin, end)):
            return False
        return (self.first or 0) <= end and (self.until is None or self.until >= begin)

    @property
    def is_random(self) -> bool:
        """Whether the times at which jobs come may differ between replications."""
        return not self.is_open or bool(self.gaps and self.gaps.is_random)

    @property
    def brings_jobs(self) -> bool:
        """Whether any job comes, which none does at a rate or with a share of 0."""
        return bool(self.most_jobs and self.mean_rate)

    @property
    def is_endless(self) -> bool:
        """Whether jobs keep coming for ever."""
        return self.most_jobs == math.inf and self.until is None

    @cached_property
    def mean_rate(self) -> float:
        """Jobs per unit of time; infinite if they come at once, or as fast as they are taken."""
        if not self.most_jobs:
            return 0.0
        if self.times is not None:
            jobs = len(self.times) * self.list_demand.factor
            gap = float(int(self.times.steps[-1]) * self.times.step / jobs)
        else:
            gap = self.gaps.expected if self.gaps else 0.0
        return (self.batch.expected if self.batch else 1) / gap if gap else math.inf

    def constants(self) -> Iterator[Fraction]:
        """The exact times of its lists and attributes, which the clock's tick should divide."""
        if self.times is not None:
            yield self.times.divisor
        for law in self.attributes.values():
            yield from (Fraction(1), *law.constants())


class TypeArrivals(Arrivals):
    """The jobs of one type, at the model's demand. Its times and limits are the whole stream's."""

    index: int  # of the type, in the mix
    demand: ListDemand
    repeat: int  # how many earlier streams bring this type

    @property
    def label(self) -> str | None:
        return f"{self.type or ''} in stream {self.repeat + 1}" if self.repeat else self.type

    @property
    def list_demand(self) -> ListDemand:
        return self.demand if self.times else ListDemand()

    @property
    def type(self) -> str | None:
        return self.mix.names[self.index] if self.mix else None

    @property
    def share(self) -> float:
        return self.mix.shares[self.index] if self.mix else 1

    @cached_property
    def mean_rate(self) -> float:
        return self.share and self.share * super().mean_rate


def by_type(streams: tuple[Arrivals, ...], demands: list[Fraction]) -> tuple[Arrivals, ...]:
    """The arrivals of each type of job, with each stream at its demand."""
    found: list[Arrivals] = []
    listed = 0
    seen: Counter[str | None] = Counter()
    for stream, demand in zip(streams, demands, strict=True):
        if stream.is_mixed or demand != 1 or seen[stream.type]:
            values = stream.at_demand(demand)
            values["demand"] = ListDemand(demand, listed)
            listed += stream.listed_jobs if demand != 1 else 0
            for index, name in enumerate(stream.types):
                found.append(TypeArrivals.model_construct(**values, index=index, repeat=seen[name]))
        else:
            found.append(stream)
        seen.update(stream.types)
    return tuple(found)


def _read_sources(raw: Any, scope: Scope) -> tuple[Arrivals, ...]:
    if isinstance(raw, tuple):  # read already
        return raw
    if not isinstance(raw, list):
        return (Arrivals.model_validate(raw, context=scope),)
    if not 1 <= len(raw) <= limits.STREAMS:
        raise ValueError(f"list from 1 to the limit of {limits.STREAMS} streams of jobs")
    return list_reader(Arrivals).validate_python(raw, context=scope)


Sources = Annotated[tuple[Arrivals, ...], read_by(_read_sources, Arrivals | list[Arrivals])]


def _listed(raw: dict[str, Any]) -> list[Any] | None:
    return next((v for k, v in raw.items() if keyword(k) == "values" and isinstance(v, list)), None)


def typed_names(raw: Any) -> list[str]:
    """The distinct names under a `type:` key, before it is checked."""
    if isinstance(raw, Mix):
        return list(raw.names)
    if not isinstance(raw, dict):
        return [raw] if isinstance(raw, str) else []
    listed = _listed(raw)
    if listed is None:
        return list(raw)
    first_spellings = {fields.name_key(n): n for n in reversed(listed) if isinstance(n, str)}
    spelled = (first_spellings[fields.name_key(n)] for n in listed if isinstance(n, str))
    return list(dict.fromkeys(spelled))
