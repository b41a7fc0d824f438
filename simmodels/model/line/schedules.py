"""Timetables: rates of arrival, and channels on shift, that change through a repeating period.

One is typed as `{period, from}`, or by weekdays as `weeks.py` reads them. Both give a `Schedule`.
"""

import math
import re
from fractions import Fraction
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PrivateAttr, model_validator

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
from simmodels.model.line.weeks import (
    ValueReader,
    Week,
    WeekKeys,
    is_weekly,
    read_week,
    without_days,
)
from simmodels.model.sections import Mistake, Scope, Section
from simmodels.text.days import DAY, Span
from simmodels.text.documents import keyword
from simmodels.text.quantities import SECONDS, convert, tidy

Changes = tuple[tuple[Fraction, Any], ...]
ALWAYS = "always"  # as shifts, it declines those of the whole plant
AMENDMENTS = {"at_end", "breaks"}  # shifts with only these keys keep the days of the plant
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


def in_model_time(seconds: int, time_unit: str | None) -> Fraction:
    """So many seconds in the model's unit, which a timetable of days cannot do without."""
    return convert(Fraction(seconds), "s", time_unit, "a time of day")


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
    _week: Week | None = PrivateAttr(None)
    _time_unit: str | None = PrivateAttr(None)

    @classmethod
    def of_week(cls, week: Week, time_unit: str | None, **others: Any) -> Self:
        """The timetable that weekdays spell."""
        period = in_model_time(week.period, time_unit)
        changes = [(in_model_time(time, time_unit), v) for time, v in week.changes().items()]
        schedule = cls.model_construct(period=period, changes=tuple(changes), **others)
        schedule._week = week  # noqa: SLF001 (its own)
        schedule._time_unit = time_unit  # noqa: SLF001
        return schedule

    def model_post_init(self, context: Any, /) -> None:
        self._time_unit = context.time_unit if context else None

    @property
    def week(self) -> Week | None:
        """Its days, if it was typed by weekdays."""
        return self._week

    @cached_property
    def holidays(self) -> list[tuple[Fraction, Fraction]]:
        """The stretches of the run in which its value is 0, whatever `changes` says."""
        spans = self._week.holidays if self._week else ()
        unit = self._time_unit
        return [(in_model_time(begin, unit), in_model_time(end, unit)) for begin, end in spans]

    @model_validator(mode="before")
    @classmethod
    def _refuse_bare_times(cls, raw: Any) -> Any:
        times = [key for key in raw if key[:1].isdigit()] if isinstance(raw, dict) else []
        if times:
            raise ValueError(
                f"say on which days these times hold, as in {{Mon-Fri: {{{times[0]}: ...}}}}, or "
                f"after what period they repeat, as in {{period: 24 h, from: {{{times[0]}: ...}}}}"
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

    def value_on(self, weekday: int, time: Fraction) -> Any:
        """Its value at a time of day on a weekday, if it was typed by weekdays."""
        assert self._week
        day = (weekday - self._week.calendar.weekday(0)) % 7
        moment = (in_model_time(day * DAY, self._time_unit) + time) % self.period
        return next(value for begin, _, value in reversed(self.stretches) if begin <= moment)

    def is_zero_between(self, begin: Fraction, end: Fraction) -> bool:
        """Whether its value is 0 all the time from `begin` to `end`."""
        for time, length, value in self.stretches:
            since_it_began = (begin - time) % self.period
            if value and (since_it_began < length or since_it_began + end - begin > self.period):
                return False
        return True

    def constants(self) -> list[Fraction]:
        """The period and the times of change, which the clock's tick should divide."""
        return [self.period, *(time for time, _ in self.changes), *chain(*self.holidays)]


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


def _channels_in_a_cell(number: Fraction, span: Span, scope: Scope) -> float:
    if number.denominator > 1:
        raise ValueError(f"{float(number):g} at {span} is not a whole number of channels or units")
    return _read_channels_on(str(number), scope)


_AtEnd = Annotated[str, read_by(choice("finish", "clear", "pause", "requeue"))]
_ABOUT_THE_END = "what becomes of the work when a shift ends: finish, clear, pause or requeue"


class Shifts(Schedule):
    """How many channels or units are on, through a repeating period."""

    changes: Annotated[Changes, _changes(_read_channels_on)] = declare(
        about="each time, and how many channels are on from then, or all", alias="from"
    )
    at_end: _AtEnd = declare("finish", _ABOUT_THE_END)

    @property
    def job_rule(self) -> str:
        """What becomes of the job on a channel that goes off: finish, pause or requeue."""
        return "finish" if self.at_end == "clear" else self.at_end

    def is_open_between(self, begin: Fraction, end: Fraction) -> bool:
        """Whether somebody is on all the time from `begin` to `end`, within one period."""
        closed = ((time, time + length) for time, length, count in self.stretches if not count)
        return not any(first < end and last > begin for first, last in closed)

    def allows_overtime(self, channels: float) -> bool:
        """Whether any of so many channels or units may work after their shift."""
        ever_goes_off = len(set(self.counts(channels))) > 1 or bool(self.holidays)
        return ever_goes_off and self.job_rule == "finish"

    @cached_property
    def closings(self) -> set[Fraction]:
        """The times in the period at which a day's work ends, as opposed to pausing for a break.

        Without weekdays to tell, it is the longest closure of those that begin in each 24 hours.
        """
        if self._week:
            return {in_model_time(time, self._time_unit) for time in self._week.closings}
        day = in_model_time(DAY, self._time_unit) if self._time_unit else self.period
        openings = [time for time, count in self.changes if count]
        closures = sorted(
            (min((opening - time) % self.period for opening in openings), time)
            for (_, before), (time, count) in pairwise((self.changes[-1], *self.changes))
            if before and not count
        )
        return set({time // day: time for _, time in closures}.values())

    @property
    def most_named(self) -> int:
        """The most channels that a shift gives as a number, not as `all`."""
        return max((count for _, count in self.changes if math.isfinite(count)), default=0)

    def counts(self, channels: float) -> list[int]:
        """How many channels are on in each stretch, for a phase that has this many."""
        return [int(min(count, channels)) for *_, count in self.stretches]


class WeeklyShifts(WeekKeys):
    """Shifts by weekdays, such as `Mon-Fri: 6:00-22:00`."""

    at_end: _AtEnd = declare("finish", _ABOUT_THE_END)


def read_shifts(raw: Any, scope: Scope) -> Shifts | None:
    """Reads shifts in either spelling. `always` gives None."""
    if isinstance(raw, Shifts):  # those of the whole plant
        return raw
    if isinstance(raw, str):
        if keyword(raw) == ALWAYS:
            return None
        hours = raw if re.search(r"\d", raw) and len(raw) < 30 else "6:00-22:00"
        raise ValueError(f"name the days, as in {{Mon-Fri: {hours}}} or {{daily: {hours}}}")
    if isinstance(raw, dict) and AMENDMENTS.issuperset(map(keyword, raw)):
        raise ValueError("has no hours; name the days, as in {Mon-Fri: 6:00-22:00}")
    if not isinstance(raw, dict) or not _names_days(raw, scope):
        return Shifts.model_validate(raw, context=scope)
    others = without_days(raw, list(WeeklyShifts.known_keys()))
    keys = WeeklyShifts.model_validate(others, context=scope)
    values = ValueReader(_read_channels_on, _channels_in_a_cell, UNLIMITED)
    return Shifts.of_week(read_week(raw, keys, values, scope), scope.time_unit, at_end=keys.at_end)


def _names_days(raw: dict[str, Any], scope: Scope) -> bool:
    """Whether it is to be read by weekdays. A misspelt day is then met with the right advice."""
    is_of_a_period = any(keyword(key) in ("period", "from") or key[:1].isdigit() for key in raw)
    return is_weekly(raw, scope) or bool(raw and not is_of_a_period)


AnyShifts = Annotated[Shifts, read_by(read_shifts, Shifts | WeeklyShifts)]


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


def read_rates(raw: dict[str, Any], scope: Scope) -> RateSchedule:
    """Reads changing rates in either spelling, or estimates them from a log."""
    is_of_a_file = not {"file", "column"}.isdisjoint(map(keyword, raw))
    if is_of_a_file and not is_weekly(raw, scope):
        return _observed_rates(RateFile.model_validate(raw, context=scope), scope)
    if not _names_days(raw, scope):
        return RateSchedule.model_validate(raw, context=scope)
    keys = WeekKeys.model_validate(without_days(raw, list(WeekKeys.known_keys())), context=scope)
    week = read_week(raw, keys, ValueReader(fields.rate, _rate_in_a_cell, None), scope)
    return RateSchedule.of_week(week, scope.time_unit)


def _rate_in_a_cell(jobs: Fraction, span: Span, scope: Scope) -> Fraction:
    return jobs / in_model_time(span.end - span.begin, scope.time_unit)


def _observed_rates(keys: RateFile, scope: Scope) -> ObservedRates:
    log = keys.read(scope, is_log=True)
    rates = keys.estimate(log, scope.time_unit)
    exact = (Fraction(f"{rate:.12g}") for rate in rates.per_time())
    lead = Fraction()  # the estimate begins on the log's first day, and the run may not
    if scope.calendar.start and log.date:
        lead = in_model_time((log.date - scope.calendar.start).days * DAY, scope.time_unit)
    changes = [((lead + k * rates.every) % rates.period, rate) for k, rate in enumerate(exact)]
    times = Series(log.times.steps, log.times.step, log.times.file, rates.notes)
    in_order = tuple(sorted(changes))
    return ObservedRates.model_construct(period=rates.period, changes=in_order, log=times)
