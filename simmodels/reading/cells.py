"""One cell of observed data: a length of time, or a moment."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NamedTuple

from simmodels.reading.quantities import read_time

Row = tuple[int, list[str]]  # the line number, and the cells

MICROSECONDS = 10**6
DAY = 86_400 * MICROSECONDS

# h:mm:ss, perhaps after a count of days, as Python and pandas write lengths of time.
DURATION = re.compile(
    r"(?:(\d{1,6}) days?,? )?(\d{1,9})([:.])([0-5]\d)\3([0-5]\d(?:[.,]\d+)?)", re.I
)
_CLOCK = re.compile(
    r"(?:^|(?<=[\sT,_]))(\d{1,2})([:.h])([0-5]\d)(?:\2([0-5]\d)(?:[.,](\d+))?)?"
    r"\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt|(?:utc|gmt)?([+-])(\d\d?)(?::?(\d\d))?)?$",
    re.I,
)
_DIGITS = re.compile(r"[\d.,:' ]+|\d{8}T\d+")
_NUMERIC_DATE = re.compile(r"(\d{1,4})([./-])\s?(\d{1,2})\2\s?(\d{2,4}|\d)\.?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.I)
_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.I)
_RANGE = re.compile(r"\d\d?[:.]\d\d ?-\d\d?:?\d\d")  # 9:00-9:30 is no zone offset
_EPOCH = datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=UTC)


class Moment(NamedTuple):
    """Microseconds since 1970 or, with no date, since midnight; None where there is no such day."""

    day_first: int | None
    month_first: int | None
    has_date: bool
    has_zone: bool


def is_data(cells: list[str]) -> bool:
    return any(map(is_value, cells[:50]))


def is_value(cell: str) -> bool:
    """Whether a cell looks like data, and not like a heading."""
    if not any(map(str.isdigit, cell)):
        return False
    try:
        read_time(cell.replace(",", "."), "s")
    except ValueError:
        return bool(_DIGITS.fullmatch(cell) or DURATION.fullmatch(cell) or read_moment(cell))
    return True


def read_moment(cell: str) -> Moment | None:
    if len(cell) > 60:
        return None
    # Python would read the ISO form 09.30 as 0.3 seconds past nine.
    if cell[4:5] == "-" and cell[13:14] in (":", "") and (iso := _read_iso(cell)):
        return iso
    cell = " ".join(cell.split()).rstrip(" T,_")
    clock = _CLOCK.search(cell)
    day = (cell[: clock.start()] if clock else cell).rstrip(" T,_")
    time_of_day = _read_clock(clock[0]) if clock else 0
    if time_of_day is None or not cell or _RANGE.fullmatch(cell):
        return None
    has_zone = bool(clock and clock[7])
    if not day:
        return Moment(time_of_day, time_of_day, False, has_zone)
    first, second = (None if d is None else d * DAY + time_of_day for d in _read_date(day))
    return None if first is second is None else Moment(first, second, True, has_zone)


def _read_iso(cell: str) -> Moment | None:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return None
    since = moment - (_EPOCH_UTC if moment.tzinfo else _EPOCH)
    time = since.days * DAY + since.seconds * MICROSECONDS + since.microseconds
    return Moment(time, time, True, moment.tzinfo is not None)


@lru_cache(maxsize=100_000)
def _read_clock(text: str) -> int | None:
    parts = _CLOCK.search(text)
    assert parts
    hours, _, minutes, seconds, fraction, half, _, sign, zone_hours, zone_minutes = parts.groups()
    if int(hours) > (12 if half else 24):
        return None
    hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
    total = hour * 3600 + int(minutes) * 60 + int(seconds or 0)
    if sign:
        total -= int(f"{sign}1") * (int(zone_hours) * 3600 + int(zone_minutes or 0) * 60)
    return total * MICROSECONDS + round(float(f"0.{fraction or 0}") * MICROSECONDS)


@lru_cache(maxsize=100_000)
def _read_date(text: str) -> tuple[int | None, int | None]:
    """Days since 1970, if the day comes first and if the month does."""
    text = _WEEKDAY.sub("", text)
    if numeric := _NUMERIC_DATE.fullmatch(text):
        a, b, c = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if len(numeric[1]) == 4:
            return _days(a, b, c), _days(a, b, c)
        year = c + 2000 if c < 100 else c
        return _days(year, b, a), _days(year, b, a) if numeric[2] == "." else _days(year, a, b)
    if len(re.findall(r"\d+", text)) != 2 or not _MONTH.search(text):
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
