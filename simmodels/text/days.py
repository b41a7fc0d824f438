"""Reads and writes weekdays, times of day, spans such as `6:00-22:00`, and dates.

A weekday is a number from 0 for Monday, and a time of day is in seconds after midnight. Text that
cannot be read raises a ValueError that says how to mend it.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from simmodels.errors import quote
from simmodels.text.quantities import tidy

DAY = 86_400  # seconds
WEEK = 7 * DAY
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
DAILY = "daily"
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_NUMBERS = {
    **{name[:end]: day for day, name in enumerate(_FULL_NAMES) for end in range(2, len(name) + 1)},
    **{f"{name}s": day for day, name in enumerate(_FULL_NAMES)},
    **{name: day for day, name in enumerate(("пн", "вт", "ср", "чт", "пт", "сб", "вс"))},
}
_RANGES = {DAILY: "mon-sun", "weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun"}
_TO = re.compile(r"[ _]to[ _]| ?(?:[-–—_]|\.\.) ?")  # a path spells a hyphen as an underscore
_CLOCK = re.compile(r"(\d\d?)(?:[:.h]([0-5]\d)(?::([0-5]\d(?:\.\d*)?))?)? ?(?:h|([ap])\.?m\.?)?")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_DATES_WITH_SLASHES = ("%d/%m/%Y", "%m/%d/%Y")


class Span(NamedTuple):
    """A stretch of time from a day's midnight. That of a night shift ends on the next day."""

    begin: int
    end: int

    def __str__(self) -> str:
        return f"{write_clock(self.begin)}-{write_time_of_day(self.end)}"


def days_named(text: str) -> list[int]:
    """The weekdays that a text such as `Mon-Fri`, `Sat, Sun` or `daily` names; none if no days."""
    days = []
    for part in re.split(r" ?[,+&] ?| and ", tidy(text[:100])):
        ends = [_DAY_NUMBERS.get(end.rstrip(".")) for end in _TO.split(_RANGES.get(part, part))]
        first, last = ends[0], ends[-1]
        if first is None or last is None or len(ends) > 2:
            return []
        days += [(first + later) % 7 for later in range((last - first) % 7 + 1)]
    return days


def write_days(days: Sequence[int]) -> str:
    """Neighbouring weekdays, as `Mon-Fri` or `Sat`."""
    return WEEKDAYS[days[0]] + (f"-{WEEKDAYS[days[-1]]}" if len(days) > 1 else "")


def like_days(week: Sequence[object]) -> list[list[int]]:
    """The runs of neighbouring weekdays that have equal values."""
    return [list(days) for _, days in groupby(range(7), key=week.__getitem__)]


def read_clock(text: str) -> int:
    """Reads a time of day such as 8:30, 8.30, 8 or 5pm. The end of the day is 24:00."""
    if clock := _CLOCK.fullmatch(tidy(text)):
        # A sheet that adds up its times may be a millisecond off.
        hour, minute, second = (round(float(part or 0)) for part in clock.groups()[:3])
        if clock[4] and hour <= 12:
            hour = hour % 12 + (12 if clock[4] == "p" else 0)
        time = 3600 * hour + 60 * minute + second
        if time <= DAY and not (clock[4] and int(clock[1]) > 12):
            return time
    raise ValueError(f"{quote(text)} is not a time of day; write one such as 8:00 or 17:30")


def write_clock(time: int) -> str:
    """A time of day, as `8:30`. The hours run on past 24."""
    minutes, seconds = divmod(time, 60)
    return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")


def write_time_of_day(time: int) -> str:
    """As `write_clock`, but a time after 24:00 is told by the next day's clock."""
    return write_clock(time if time <= DAY else time - DAY)


def is_span(text: str) -> bool:
    """Whether a text has two ends, as `6:00-14:00` has."""
    return len(_TO.split(tidy(text))) == 2


def read_span(text: str) -> Span:
    """Reads `6:00-14:00`. One that ends no later than it begins runs into the next day."""
    if not is_span(text):
        raise ValueError(f"{quote(text)} is not a span of the day; write one such as 6:00-14:00")
    first, last = _TO.split(tidy(text))
    begin = read_clock(first) % DAY
    end = read_clock(last)
    lacks_its_half = last.endswith("m") and not first.endswith("m") and end - begin > DAY / 2
    if lacks_its_half or (last.isdecimal() and 0 < end <= begin <= DAY / 2):  # 1-5pm, or 9-5
        raise ValueError(f"{quote(text)} is ambiguous; use the 24-hour clock, as in 9:00-17:00")
    return Span(begin, end if end > begin else end + DAY)


def read_date(text: str) -> date:
    """Reads a date such as 2027-01-04, 4.1.2027 or 4 Jan 2027."""
    bare = re.sub(r"[ t]0?0:00(:00)?$|,", "", tidy(text))
    readings = set()
    for pattern in (*_DATES, *_DATES_WITH_SLASHES):
        with suppress(ValueError):
            readings.add(datetime.strptime(bare, pattern).date())
    if len(readings) > 1:
        raise ValueError(
            f"{quote(text)} is ambiguous; write {' or '.join(map(str, sorted(readings)))}"
        )
    if not readings:
        raise ValueError(f"{quote(text)} is not a date; write one such as 2027-01-04")
    return readings.pop()
