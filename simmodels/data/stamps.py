"""Reads cells as stamps: clock times, with or without a date and a zone."""

import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache, partial
from math import nan
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.cells import MIDNIGHT, MONTH, WEEKDAY, Cells, could_be_bare_dates

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
_MOST_NUMBERED_DAYS = 3_650
GIVE_FORMAT = "give 'format' (--stamp-format)"

_PARTS = re.compile(  # day, clock, fraction, am or pm, zone; 9:00-9:30 is a range, with no zone
    r"(?!\d\d?[:.]\d\d ?-)(?:(.*)[\sT,_])?(\d{1,6}:\d\d(?::\d\d)?|\d\d?[.h]\d\d(?:\.\d\d)?"
    r"|\d\d?(?=\s?[ap])|(?<=\dT)\d\d)(?:(?<=[:.]\d\d[:.]\d\d)[.,](\d+))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?",
    re.I,
)
_NUMBER = re.compile(r"[+-]?[\d ]*[.,]?\d*([et][+-]?\d+)?(\s*(?![ap]m)[^\W\d_]+)?", re.I)
_CLOCKS = ["%H %M %S", "%H %M", "%H", "%I %M %S %p", "%I %M %p", "%I %p"]
_DAYS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d"]
_TEXTS_AT_ONCE = 200_000
_YEAR_1901 = -25_202 * DAY  # strptime puts a date with no year in 1900
_COMPACT = re.compile(r"20\d\d[01]\d[0-3]\d(T?\d{4}(\d\d)?)?")
_LIKE_NUMBERS = {  # only a leading zero shows that these are clock times
    "%H%M": r"(([01]?\d|2[0-3])?[0-5])?\d",
    "%H%M%S": r"([01]?\d|2[0-3])[0-5]\d[0-5]\d",
    "%H.%M": r"([01]?\d|2[0-3])([.,][0-5]\d?)?",
}
# Counts that programs write for dates of this century: their range, and their value in 1970.
_COUNTED_DATES = {
    "d": (36_526, 55_000, 25_569),
    "s": (1e9, 2.6e9, 0),
    "ms": (1e12, 2.6e12, 0),
    "us": (1e15, 2.6e15, 0),
}


_LONGEST_PAUSE = 60 * DAY
_MANY_STAMPS = 20_000
_PLAIN_STAMP = re.compile(r"(\d{4}[-/]\d\d[-/]\d\d|\d\d[./]\d\d[./]\d{4})[ T]\d\d:\d\d[:.\d]*Z?")
_SIX_DIGITS = re.compile(r"\d{6,7}(?![\d.,:])")


class Stamps(NamedTuple):
    """Microseconds since 1970 or, with no date, since midnight; NaN for a faulty cell.

    `times` are all in the zone of the earliest stamp, so they give true lengths and order.
    """

    times: Floats
    has_date: bool
    shifts: Floats  # what each stamp's own clock is ahead of that zone, as in summer time

    @classmethod
    def of(cls, in_utc: Floats, has_date: bool, offsets: Floats | None = None) -> "Stamps":
        """The stamps with these times, which were written with these offsets from UTC."""
        if offsets is None:
            return cls(in_utc, has_date, np.zeros(len(in_utc)))
        first = offsets[np.nan_to_num(in_utc, nan=np.inf).argmin()]
        return cls(in_utc + first, has_date, np.nan_to_num(offsets - first))

    def shifts_at(self, times: Floats) -> Floats:
        """The shifts of the stamps that have these times."""
        if not self.shifts.any():
            return np.zeros(len(times))
        order = self.times.argsort()
        return self.shifts[order][self.times[order].searchsorted(times).clip(max=len(order) - 1)]


def short_way_round(steps: Floats, has_date: bool) -> Floats:
    """Steps between stamps. With no dates, 23:50 to 0:10 is 20 minutes forward."""
    return steps if has_date else (steps + DAY / 2) % DAY - DAY / 2


def read_stamps(
    cells: Cells, unit: str | None, pattern: str | None, has_days: bool
) -> Stamps | None:
    """Reads stamps, or gives None if they are plain numbers: times since some origin.

    With `has_days`, another column may hold their days, and the pattern may span both columns.
    """
    if not pattern:
        return plain_stamps(cells.texts) or _by_their_form(cells, unit)
    stamps = _by_pattern(cells.texts, pattern)
    of_day, of_clock = _split_pattern(pattern)
    if has_days and of_day and np.isnan(stamps.times).all():
        return read_stamps(cells, unit, of_clock, has_days=False)
    return stamps


def _split_pattern(pattern: str | None) -> tuple[str, str]:
    """Its parts for the day and for the clock. Either may be empty."""
    day, *clock = re.split(r"[\sT,_]*(?=%[HI]|^%M)", pattern or "", maxsplit=1)
    return day, "".join(clock)


def plain_stamps(texts: Any) -> Stamps | None:
    """Reads a long list or pandas series quickly, if all its stamps have one certain form."""
    if len(texts) < _MANY_STAMPS or not _PLAIN_STAMP.fullmatch(first := str(texts[0])):
        return None
    import pandas as pd

    orders = {".": [True], "/": [True, False]}.get(first[2], [False])  # is the day first?
    with warnings.catch_warnings(action="ignore"):
        patterns = {pd.tseries.api.guess_datetime_format(first, dayfirst=each) for each in orders}
    readings = []
    for pattern in filter(None, patterns):
        with suppress(ValueError):
            readings.append(pd.to_datetime(pd.Series(texts), format=pattern, cache=False))
    return stamps_of_columns(readings) if len(readings) == 1 else None


def stamps_of_columns(columns: list[Any]) -> Stamps:
    """The stamps in columns of pandas datetimes, one column after another."""
    import pandas as pd

    def microseconds(column: Any) -> Floats:
        return ((column - pd.Timestamp(0)) / pd.Timedelta(microseconds=1)).to_numpy(float)

    if len({column.dt.tz is None for column in columns}) > 1:
        raise ValueError(
            "some columns of stamps have a time zone and some have none; make all alike"
        )
    local = np.concatenate([microseconds(column.dt.tz_localize(None)) for column in columns])
    if columns[0].dt.tz is None:
        return Stamps.of(local, True)
    in_utc = np.concatenate([microseconds(column.dt.tz_convert(None)) for column in columns])
    return Stamps.of(in_utc, True, local - in_utc)


def _by_their_form(cells: Cells, unit: str | None) -> Stamps | None:
    sample = [text for text in cells.texts[:20_000] if len(text) < 100 and re.search(r"\d", text)]
    if late := [text for text in sample if re.fullmatch(r"(2[5-9]|[3-9]\d):\d\d", text)]:
        raise cells.error(late[0], f"may be m:ss or h:mm; {GIVE_FORMAT} as '%M:%S', or add :00")
    if sample and all(re.fullmatch(r"[0-3]?\d\.(0[1-9]|1[0-2])\.\d\d", text) for text in sample):
        advice = f"{GIVE_FORMAT} as '%d.%m.%y' or '%H.%M.%S'"
        raise cells.error(sample[0], f"may be a date or a clock; {advice}")
    numbers = list(filter(_NUMBER.fullmatch, sample))
    if len(numbers) * 2 <= len(sample):
        return _by_parts(cells)
    for name, (least, most, zero) in _COUNTED_DATES.items():
        if unit in (None, name) and np.mean([least <= _number(n) <= most for n in numbers]) > 0.9:
            if unit is None:
                advice = f"if so give the unit as {name}, and otherwise give their unit"
                raise cells.error(numbers[0], f"may be a date saved as a number; {advice}")
            counts = _each(_number, cells.texts) - zero  # days are seldom saved exactly
            per_second = {"s": 1, "ms": 1000, "us": 10**6}
            seconds = (counts * 86_400).round() if name == "d" else counts / per_second[name]
            return Stamps.of((seconds * SECOND).round(), True)
    if np.mean([bool(_COMPACT.fullmatch(text)) for text in numbers]) >= 0.9:
        return _by_pattern([t.replace("T", "").ljust(14, "0") for t in cells.texts], "%Y%m%d%H%M%S")
    for pattern, form in _LIKE_NUMBERS.items():
        alike = [text for text in numbers if re.fullmatch(form, text)]
        telling = [text for text in alike if re.search(r"\d{3}|[.,]\d\d", text)]
        enough = 1 if "." in pattern else len(numbers) / 2
        if unit or len(alike) < 0.9 * len(numbers) or len(telling) < enough:
            continue
        if any(re.match(r"0\d", text) for text in telling):
            return _by_pattern(cells.texts, pattern)
        advice = f"{GIVE_FORMAT} as '{pattern}' for a clock, or 'unit' for numbers"
        raise cells.error(telling[0], f"may be a clock time or a plain number; {advice}")
    return None


def columns_of_days(days: dict[str, list[str]], most: int = 1) -> list[tuple[str, ...]]:
    """The different ones among the columns that may hold the day, or a question if too many."""
    columns = list(dict.fromkeys(map(tuple, days.values())))
    if len(columns) > most:
        advice = "give 'date' (--date) as one of them, or as none"
        raise ValueError(f"the day may be in column {' or '.join(days)}; {advice}")
    return columns


def read_days(cells: Cells, columns: list[tuple[str, ...]], pattern: str | None) -> Floats:
    """The midnight before each of the clock times in `cells`, from a column of days for each."""
    # A sheet may give each date only on the first of its rows.
    texts = [text for row in zip(*columns, strict=True) for text in row]
    for index in range(cells.width, len(texts)):
        texts[index] = texts[index] or texts[index - cells.width]
    if of_day := _split_pattern(pattern)[0]:
        days = _by_pattern(texts, of_day).times
    elif re.fullmatch(r"\d{1,6}", texts[0]):
        days = _each(_number, texts) * DAY
        # Counted days go up a few at a time, but 0331 to 0401 is a jump of 70.
        has_jumps = (abs(np.diff(days)) > _LONGEST_PAUSE).any() or len(texts[0]) == 6
        if has_jumps and could_be_bare_dates(filter(str.isdecimal, texts)):
            raise _ask_about_bare_date(cells._replace(texts=texts), texts[0])
    else:
        days = _by_parts(cells._replace(texts=texts), are_days=True).times
    if np.isnan(days).mean() > 0.5 or (days > 2**60).any():
        raise cells.error(cells.texts[0], f"has no date; {GIVE_FORMAT}, or 'date' as none")
    return days


def _ask_about_bare_date(cells: Cells, text: str) -> ValueError:
    advice = f"{GIVE_FORMAT}, such as '%y%m%d' or '%d%m%y', with any clock time as '%H:%M'"
    return cells.error(text, f"may be a date with the year first or last, or none; {advice}")


def _by_pattern(texts: list[str], pattern: str) -> Stamps:
    import pandas as pd

    texts = ["" if text.isalpha() else text for text in texts]  # to pandas, `now` is a time
    if re.fullmatch(r"(%[HMSdmy])+", pattern):  # a spreadsheet keeps 0045 as 45
        texts = [text and text.zfill(len(pattern)) for text in texts]
    elif re.fullmatch(r"%[HM][.,]%[MS]", pattern):  # and 10.50 as 10.5
        texts = [f"{_number(text):.2f}".replace(".", pattern[2]) for text in texts]
    try:
        moments = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"'format' is no strptime pattern: {error}") from None
    times = np.where(moments.isna(), nan, moments.as_unit("us").astype(np.int64))
    has_date = bool(re.search("%[djcx]", pattern))
    stamps = Stamps.of(times, has_date, _each(_read_zone, texts) if "%z" in pattern else None)
    return stamps if has_date else stamps._replace(times=stamps.times % DAY)


def _by_parts(cells: Cells, are_days: bool = False) -> Stamps:
    places: dict[str, int] = {}  # each different text is read once
    order = np.fromiter((places.setdefault(text, len(places)) for text in cells.texts), np.int64)
    texts = list(places)
    del places
    if 2 * len(short := list(filter(_SIX_DIGITS.match, texts[:1000]))) >= len(texts[:1000]):
        raise _ask_about_bare_date(cells, short[0])
    if are_days:
        texts = [re.sub(f"({MIDNIGHT})?$", " 0:00", text, count=1) for text in texts]
    firsts = range(0, len(texts), _TEXTS_AT_ONCE)
    parts = np.hstack([_parts(texts[first : first + _TEXTS_AT_ONCE]) for first in firsts])
    times, zones, forms, *dates = parts[:, order]
    # A stamp with no date, or no zone, cannot be set against those that have one.
    is_stamp = ~np.isnan(times)
    usual = np.bincount(forms[is_stamp].astype(np.int64), minlength=1).argmax()
    times[forms != usual] = nan
    has_date = bool(usual >= 2)
    if has_date:
        times = _settle_dates(cells, np.array(dates) + times, not are_days)
    return Stamps.of(times, has_date, zones)


def _parts(texts: list[str]) -> Floats:
    """Five rows: the time of day in UTC, the zone, the form, and the day-first and month-first day.

    The form counts 2 for a date and 1 for a zone.
    """
    matches = zip(map(_PARTS.fullmatch, texts), texts, strict=True)
    split = [found.groups("") if found else (text, "", "", "", "") for found, text in matches]
    days, clocks, fractions, halves, zones = np.array(split, dtype=object).T
    offsets = _each(_read_zone, zones)
    times = _each(_read_clock, clocks + halves) - offsets
    times += _each(lambda digits: round(float(f"0.{digits}") * SECOND), fractions)
    dates = np.array([_each(partial(_read_day, order), days) for order in ("%d %m", "%m %d")])
    times[np.where(days != "", np.isnan(dates).all(axis=0), clocks == "")] = nan
    return np.array([times, offsets, 2 * (days != "") + (zones != ""), *dates])


def _settle_dates(cells: Cells, readings: Floats, has_clocks: bool) -> Floats:
    """The day-first or the month-first reading, if the column leaves no doubt that matters."""
    is_read = ~np.isnan(readings).all(axis=0)
    kept = [times for times in readings if not np.isnan(times[is_read]).any()]
    steps = [np.diff(t.reshape(-1, 2) if cells.width > 1 else t[is_read]) for t in kept]
    if not kept or not np.array_equal(steps[0], steps[-1], equal_nan=True):
        text = cells.texts[np.argmax(is_read & (readings[0] != readings[1]))]
        clock = " %H:%M" if has_clocks else ""
        advice = f"{GIVE_FORMAT}, such as '%d/%m/%Y{clock}' or '%m/%d/%Y{clock}'"
        raise cells.error(text, f"may be day/month or month/day; {advice}")
    # 1900-01-01 0:00:00 has its year, and is how some programs write "never".
    dated = kept[0][is_read & ((kept[0] % DAY > 0) | (not has_clocks))]
    if (dated < _YEAR_1901).any() and np.ptp(dated) > 180 * DAY:
        raise ValueError("the dates have no year, and may pass New Year; add the years")
    return kept[0]


def _each(read: Callable[[str], float], texts: Iterable[str]) -> Floats:
    """Reads each different text once."""
    return np.fromiter(map(cache(read), texts), dtype=float)


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d{1,16}([.,]\d+)?", text) else nan


def _parse(words: list[str], patterns: list[str]) -> float:
    for pattern in patterns:
        with suppress(ValueError):
            moment = datetime.strptime(" ".join(words), pattern)
            return moment.replace(tzinfo=UTC).timestamp() * SECOND
    return nan


def _read_zone(text: str) -> int:
    zone = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    return int(f"{zone[1]}1") * (int(zone[2]) * 60 + int(zone[3] or 0)) * 60 * SECOND if zone else 0


@lru_cache(maxsize=2 * 86_400)  # strptime is slow, and a long log has each clock time again
def _read_clock(text: str) -> float:
    hours, *rest = re.findall(r"\d+", text) or ["0"]
    if text[-1:].isalpha():
        return _parse([str(int(hours) or 12), *rest, text[-1] + "m"], _CLOCKS) % DAY
    days, hour = divmod(int(hours), 24)  # a spreadsheet's hours run on past 24
    return days * DAY + _parse([str(hour), *rest], _CLOCKS) % DAY


def _read_day(order: str, text: str) -> float:
    """A date, with its day and month in this order unless its form shows another."""
    bare = re.sub(rf"{WEEKDAY}|(?<=\d)(st|nd|rd|th)| at$|[ T]$", "", text[:100], flags=re.I)
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(MONTH, lambda name: name[0][:3], bare, flags=re.I))
    if len(words) == 1:  # strptime would also make a date of six or seven digits
        return _parse(words, ["%Y%m%d"]) if len(words[0]) == len("20240314") else nan
    words += ["1900"] * (len(words) == 2)
    order = "%d %m" if "." in bare else order
    return _parse(words, [f"{order} %Y", f"{order} %y", *_DAYS])


def date_of(stamp: int) -> date | None:
    """The day of a stamp, unless it has no date. A log may number its days from 1 instead."""
    days = stamp // DAY
    return date(1970, 1, 1) + timedelta(days) if days > _MOST_NUMBERED_DAYS else None
