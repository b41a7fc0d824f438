"""Values that change through a repeating period: rates of arrival, and channels on shift."""

import math
import re
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simmodels.errors import quote
from simmodels.model import fields
from simmodels.model.fields import UNLIMITED, PositiveTime, choice, read_by, whole
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.text.documents import keyword
from simmodels.text.quantities import convert, tidy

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

    period: PositiveTime = Field(description="after which it repeats, such as 24 h")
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

    changes: Annotated[Changes, _changes(fields.rate)] = Field(
        alias="from", description="each time, and the rate from then on"
    )

    @cached_property
    def mean(self) -> Fraction:
        """The mean rate over the period."""
        return sum(length * rate for _, length, rate in self.stretches) / self.period


def _read_channels_on(raw: Any, scope: Scope) -> float:
    return UNLIMITED if keyword(fields.text(raw)) == "all" else whole(0, 10**6)(raw)


class Shifts(Schedule):
    """How many channels or units are on, through a repeating period."""

    changes: Annotated[Changes, _changes(_read_channels_on)] = Field(
        alias="from", description="each time, and how many channels are on from then, or all"
    )
    at_end: Annotated[str, read_by(choice("finish", "pause", "requeue"))] = Field(
        "finish", description="what becomes of a job under way: finish, pause or requeue"
    )

    @property
    def most_named(self) -> int:
        """The most channels that a shift gives as a number, not as `all`."""
        return max((count for _, count in self.changes if math.isfinite(count)), default=0)

    def counts(self, channels: float) -> list[int]:
        """How many channels are on in each stretch, for a phase that has this many."""
        return [int(min(count, channels)) for *_, count in self.stretches]
