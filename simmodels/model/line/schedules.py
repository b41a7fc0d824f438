"""Values that change through a repeating period: rates of arrival, and channels on shift."""

import math
import re
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import model_validator

from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.rates import Rates, estimate_rates
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.data_file import DataFile
from simmodels.model.fields import UNLIMITED, PositiveTime, choice, read_by, whole
from simmodels.model.keys import declare
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.text.documents import keyword
from simmodels.text.quantities import SECONDS, convert, tidy

Changes = tuple[tuple[Fraction, Any], ...]
_TIME_OF_DAY = re.compile(r"(?P<hour>\d+)(?::(?P<minute>[0-5]\d))?\s*(?:(?P<half>[ap])\.?m\.?)?")


def _time_of_day(text: str, scope: Scope) -> Fraction:
    clock = _TIME_OF_DAY.fullmatch(tidy(text))
    if not clock or not (clock["minute"] or clock["half"]):
        if re.fullmatch(r"\d\d?\.[0-5]\d", text.strip()) and scope.time_unit:
            raise ValueError(
                f"{quote(text)} is ambiguous; write {text.replace('.', ':')}, or add a unit"
            )
        return fields.time(text, scope)
    hour = int(clock["hour"])
    if half := clock["half"]:
        if hour > 12:
            raise ValueError(f"{quote(text)} is not a time of day; leave out the {half}m")
        hour = hour % 12 + (12 if half == "p" else 0)
    return convert(Fraction(60 * hour + int(clock["minute"] or 0)), "min", scope.time_unit, text)


def time_in_path(step: str, time_unit: str | None) -> Fraction:
    """The time that a key of `from` names, also if it is spelled as a keyword."""
    return _time_of_day(re.sub(r"_(?!\d{3})", " ", step), Scope(time_unit))


def _changes(read_value: Any) -> Any:
    def read(raw: Any, scope: Scope) -> Changes:
        if not isinstance(raw, dict) or not raw:
            raise ValueError("give each time and the value from then on, as in {0 h: 0, 8 h: 3}")
        changes = {}
        for typed, value in raw.items():
            try:
                if (time := _time_of_day(typed, scope)) in changes:
                    raise ValueError("this time is given twice; remove one")
                changes[time] = read_value(value, scope)
            except ValueError as error:
                raise Mistake(str(error), typed) from None
        return tuple(sorted(changes.items()))

    return read_by(read)


class Schedule(Section):
    """A value that changes at set times within a period, and then repeats."""

    period: PositiveTime = declare(about="after which it repeats, such as 24 h")
    changes: Changes

    @model_validator(mode="before")
    @classmethod
    def _refuse_bare_times(cls, raw: Any) -> Any:
        times = [key for key in raw if key[:1].isdigit()] if isinstance(raw, dict) else []
        if times:
            raise ValueError(
                "put the times under 'from', and say after what period they repeat, as in "
                f"{{period: 24 h, from: {{{times[0]}: ...}}}}"
            )
        return raw

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.changes[-1][0] >= self.period:
            raise Mistake("each time must be less than the period; its end is written as 0", "from")
        return self

    @cached_property
    def stretches(self) -> list[tuple[Fraction, Fraction, Any]]:
        """The period cut at its changes, as (begin, length, value) from time 0."""
        changes = list(self.changes)
        if changes[0][0]:  # before the first change, the last value still holds
            changes.insert(0, (Fraction(0), changes[-1][1]))
        ends = [time for time, _ in changes[1:]] + [self.period]
        return [(time, end - time, value) for (time, value), end in zip(changes, ends, strict=True)]

    def is_zero_between(self, begin: Fraction, end: Fraction) -> bool:
        """Whether its value is 0 all the time from `begin` to `end`."""
        for time, length, value in self.stretches:
            since_it_began = (begin - time) % self.period
            if value and (since_it_began < length or since_it_began + end - begin > self.period):
                return False
        return True

    def constants(self) -> list[Fraction]:
        """The period and the times of change, which the clock's tick should divide."""
        return [self.period, *(time for time, _ in self.changes)]


class RateSchedule(Schedule):
    """A rate of arrivals that changes through a repeating period."""

    changes: Annotated[Changes, _changes(fields.rate)] = declare(
        about="each time, and the rate from then on", alias="from"
    )

    @cached_property
    def mean(self) -> Fraction:
        """The mean rate over the period."""
        return sum(length * rate for _, length, rate in self.stretches) / self.period


def _read_channels_on(raw: Any, scope: Scope) -> float:
    return UNLIMITED if keyword(fields.text(raw)) == "all" else whole(0, 10**6)(raw)


class Shifts(Schedule):
    """How many channels or units are on, through a repeating period."""

    changes: Annotated[Changes, _changes(_read_channels_on)] = declare(
        about="each time, and how many channels are on from then, or all", alias="from"
    )
    at_end: Annotated[str, read_by(choice("finish", "pause", "requeue"))] = declare(
        "finish", "what becomes of a job under way: finish, pause or requeue"
    )

    @property
    def most_named(self) -> int:
        """The most channels that a shift gives as a number, not as `all`."""
        return max((count for _, count in self.changes if math.isfinite(count)), default=0)

    def counts(self, channels: float) -> list[int]:
        """How many channels are on in each stretch, for a phase that has this many."""
        return [int(min(count, channels)) for *_, count in self.stretches]


class RateFile(DataFile):
    """A log of arrivals, from which to estimate a rate for each step of a period."""

    period: PositiveTime | None = declare(None, "after which it repeats; default 24 h")
    every: PositiveTime | None = declare(None, "the length of a step; default 1 h")

    @model_validator(mode="after")
    def _check_column(self) -> Self:
        if self.start or self.gaps:
            message = "a rate comes from one column of times of arrival; name it with 'column'"
            raise Mistake(message, "start" if self.start else "gaps")
        return self

    def source(self, path: Path, is_log: bool) -> Source:
        return super().source(path, is_log)._replace(for_rates=True)

    def estimate(self, log: Observations, time_unit: str | None) -> Rates:
        """The rates in a log that was read with these keys."""
        log.in_unit(time_unit)  # refuses stamps in a model that has no unit
        hour = SECONDS["h"] / Fraction(SECONDS[time_unit]) if time_unit else None
        period = self.period or (hour and 24 * hour)
        every = self.every or hour
        if not period or not every:
            raise ValueError("the times have no unit; give 'period' and 'every', or a time_unit")
        notes = Notes(Path(self.file))
        notes.sentences = log.times.notes
        return estimate_rates(log, time_unit, period, every, notes)


class ObservedRates(RateSchedule):
    """A schedule that keeps the log from which it came."""

    log: Series


def read_observed_rates(raw: Any, scope: Scope) -> ObservedRates:
    """Estimates the schedule that a section of a model points to."""
    keys = RateFile.model_validate(raw, context=scope)
    log = keys.read(scope, is_log=True)
    rates = keys.estimate(log, scope.time_unit)
    exact = (Fraction(f"{rate:.12g}") for rate in rates.per_time())
    changes = tuple((step * rates.every, rate) for step, rate in enumerate(exact))
    times = Series(log.times.steps, log.times.step, log.times.file, rates.notes)
    return ObservedRates.model_construct(period=rates.period, changes=changes, log=times)
