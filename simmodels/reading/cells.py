"""One cell of observed data: a length of time, or a moment."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NamedTuple

from simmodels.reading.quantities import read_time

MICROSECONDS = 10**6
DAY = 86_400 * MICROSECONDS

_CLOCK = re.compile(
    r"(?:^|(?<=[\sT,_]))(\d{1,2})([:.h])([0-5]\d)(?:\2([0-5]\d)(?:[.,](\d+))?)?"
    r"\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt|[+-]\d\d:?\d\d)?$",
    re.I,
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([./-])\s?(\d{1,2})\2\s?(\d{2,4}|\d)\.?")
_EPOCH = datetime(1970, 1, 1)


class Moment(NamedTuple):
    """Microseconds since 1970 or, with no date, since midnight; None where there is no such day."""

    day_first: int | None
    month_first: int | None
    has_date: bool


def is_value(cell: str) -> bool:
    """Whether a cell looks like data, and not like a heading."""
    if not any(map(str.isdigit, cell)):
        return False
    try:
        read_time(cell.replace(",", "."), "s")
    except ValueError:
        return bool(re.fullmatch(r"[\d.,' ]+", cell)) or read_moment(cell) is not None
    return True


def read_moment(cell: str) -> Moment | None:
    if len(cell) > 60:
        return None
    if cell[4:5] == "-":
        try:
            moment = datetime.fromisoformat(cell)
            if moment.tzinfo:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError):
            pass
        else:
            since = moment - _EPOCH
            time = since.days * DAY + since.seconds * MICROSECONDS + since.microseconds
            return Moment(time, time, True)
    cell = " ".join(cell.split())
    clock = _CLOCK.search(cell)
    day = (cell[: clock.start()] if clock else cell).strip(" T,_")
    time_of_day = _read_clock(clock[0]) if clock else 0
    if time_of_day is None or (not day and not clock):
        return None
    if not day:
        return Moment(time_of_day, time_of_day, False)
    first, second = (None if d is None else d * DAY + time_of_day for d in _read_date(day))
    return None if first is second is None else Moment(first, second, True)


@lru_cache(maxsize=100_000)
def _read_clock(text: str) -> int | None:
    parts = _CLOCK.search(text)
    assert parts
    hours, _, minutes, seconds, fraction, half, zone = parts.groups()
    if int(hours) > (12 if half else 24):
        return None
    hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
    total = hour * 3600 + int(minutes) * 60 + int(seconds or 0)
    if zone and zone[0] in "+-":
        total -= int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
    return total * MICROSECONDS + round(float(f"0.{fraction or 0}") * MICROSECONDS)


@lru_cache(maxsize=100_000)
def _read_date(text: str) -> tuple[int | None, int | None]:
    """Days since 1970, if the day comes first and if the month does."""
    if numeric := _NUMERIC_DATE.fullmatch(text):
        a, b, c = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if len(numeric[1]) == 4:
            return _days(a, b, c), _days(a, b, c)
        year = c + 2000 if c < 100 else c
        return _days(year, b, a), _days(year, b, a) if numeric[2] == "." else _days(year, a, b)
    if len(re.findall(r"\d+", text)) < 2 or not re.search(r"[a-z]{3}", text, re.I):
        return None, None
    from dateutil import parser

    try:
        named = parser.parse(text, default=_EPOCH, ignoretz=True)
    except (ValueError, OverflowError):
        return None, None
    return (named - _EPOCH).days, (named - _EPOCH).days


def _days(year: int, month: int, day: int) -> int | None:
    try:
        return (date(year, month, day) - _EPOCH.date()).days
    except ValueError:
        return None
