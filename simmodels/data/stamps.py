"""Cells as moments. What one cell leaves ambiguous, the rest or a `strptime` pattern may settle."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from math import nan
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.cells import MONTH, WEEKDAY, Cells

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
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
_ORDERS = [["%d %m %Y", "%d %m %y"], ["%m %d %Y", "%m %d %y"], ["%y %m %d"]]
_LIKE_NUMBERS = {  # a date or a leading zero shows that these are stamps
    "%Y%m%d%H%M%S": r"20\d\d[01]\d[0-3]\d(T?\d{4}(\d\d)?)?",
    "%H%M": r"(([01]?\d|2[0-3])?[0-5])?\d",
    "%H%M%S": r"([01]?\d|2[0-3])[0-5]\d[0-5]\d",
    "%H.%M": r"([01]?\d|2[0-3])([.,][0-5]\d?)?",
}
# Counts that programs write for dates of this century: their range, and their value in 1970.
_COUNTED_DATES = {"d": (36_526, 55_000, 25_569), "s": (1e9, 2.6e9, 0), "ms": (1e12, 2.6e12, 0)}


class Stamps(NamedTuple):
    """Microseconds since 1970 or, with no date, since midnight; NaN where a cell is no stamp."""

    times: Floats
    has_date: bool
    zones: Floats | float = 0  # how far the clock that was read is ahead of these times


def read_stamps(cells: Cells, unit: str | None, pattern: str | None) -> Stamps | None:
    """None if the stamps are plain numbers: times since some origin."""
    sample = [text for text in cells.texts[:20_000] if len(text) < 100 and re.search(r"\d", text)]
    numbers = list(filter(_NUMBER.fullmatch, sample))
    are_numbers = len(numbers) * 2 > len(sample)
    if pattern and (are_numbers or re.search("%[HIMS]", pattern)):
        return _by_pattern(cells.texts, pattern)
    if not are_numbers:
        return _by_parts(cells, pattern)
    for name, (least, most, zero) in _COUNTED_DATES.items():
        if unit in (None, name) and np.mean([least <= _number(n) <= most for n in numbers]) > 0.9:
            if unit is None:
                advice = f"if so give the unit as {name}, and otherwise give their unit"
                raise cells.doubt(numbers[0], f"may be a date saved as a number; {advice}")
            counts = _each(_number, cells.texts) - zero  # days are seldom saved exactly
            seconds = {"d": (counts * 86_400).round(), "s": counts, "ms": counts / 1000}[name]
            return Stamps((seconds * SECOND).round(), True)
    for pattern, form in _LIKE_NUMBERS.items():
        alike = [text for text in numbers if re.fullmatch(form, text)]
        telling = [text for text in alike if re.search(r"\d{3}|[.,]\d\d", text)]
        if len(alike) < 0.9 * len(numbers) or len(telling) < (
            1 if "." in pattern else len(numbers) / 2
        ):
            continue
        if "%Y" in pattern:
            return _by_pattern([t.replace("T", "").ljust(14, "0") for t in cells.texts], pattern)
        if not unit and any(re.match(r"0\d", text) for text in telling):
            return _by_pattern(cells.texts, pattern)
        if not unit:
            advice = f"{GIVE_FORMAT} as '{pattern}' for a clock, or 'unit' for numbers"
            raise cells.doubt(telling[0], f"may be a clock time or a plain number; {advice}")
    return None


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
    zones = _each(_read_zone, [text[-6:] for text in texts]) if "%z" in pattern else 0
    has_date = bool(re.search("%[djcx]", pattern))
    return Stamps(times if has_date else times % DAY, has_date, zones)


def _by_parts(cells: Cells, day_pattern: str | None) -> Stamps:
    matches = zip(map(_PARTS.fullmatch, cells.texts), cells.texts, strict=True)
    split = [found.groups("") if found else (text, "", "", "", "") for found, text in matches]
    days, clocks, fractions, halves, zone_names = np.array(split, dtype=object).T
    zones = _each(_read_zone, zone_names)
    times = _each(_read_clock, clocks + halves) - zones
    times += _each(lambda digits: round(float(f"0.{digits}") * SECOND), fractions)
    dates = _each(lambda text: _read_day(text, day_pattern), days).T
    is_stamp = ~np.isnan(times) & np.where(days != "", ~np.isnan(dates).all(axis=0), clocks != "")
    # A stamp with no date, or no zone, cannot be set against those that have one.
    forms = 2 * (days != "") + (zone_names != "")
    usual = np.bincount(forms[is_stamp], minlength=1).argmax()
    times[~is_stamp | (forms != usual)] = nan
    if usual >= 2:
        return Stamps(_settle_dates(cells, dates + times), True, zones)
    different = set(clocks[is_stamp])
    if late := [text for text in different if re.fullmatch(r"(2[5-9]|[3-9]\d):\d\d", text)]:
        text = cells.texts[np.argmax(clocks == min(late))]
        raise cells.doubt(text, f"may be m:ss or h:mm; {GIVE_FORMAT} as '%M:%S', or add :00")
    if different and all(text.count(".") == 2 and _read_day(text)[0] > 0 for text in different):
        if day_pattern:
            return _by_pattern(cells.texts, day_pattern)
        advice = f"{GIVE_FORMAT} as '%d.%m.%y' or '%H.%M.%S'"
        raise cells.doubt(cells.texts[is_stamp.argmax()], f"may be a date or a clock; {advice}")
    return Stamps(times, False, zones)


def _settle_dates(cells: Cells, readings: Floats) -> Floats:
    """The day-first or the month-first reading, if the column leaves no doubt that matters."""
    is_read = ~np.isnan(readings[:2]).all(axis=0)
    kept = [times for times in readings[:2] if not np.isnan(times[is_read]).any()]
    # A two-digit year comes last, unless the stamps would lie closer together if it came first.
    if is_read.any() and all(np.ptp(readings[2, is_read]) < np.ptp(t[is_read]) for t in kept):
        kept = []
    steps = [np.diff(t.reshape(-1, 2) if cells.width > 1 else t[is_read]) for t in kept]
    if not kept or not np.array_equal(steps[0], steps[-1], equal_nan=True):
        text = cells.texts[np.argmax(is_read & (np.ptp(readings, axis=0) != 0))]
        advice = f"{GIVE_FORMAT} as '%d/%m/%Y', '%m/%d/%Y' or '%y/%m/%d'"
        raise cells.doubt(text, f"may be day/month or month/day, or begin with the year; {advice}")
    return kept[0]


def _each(read: Callable[[str], Any], texts: Any) -> Floats:
    """Reads each different text once."""
    import pandas as pd

    codes, different = pd.factorize(np.asarray(texts, dtype=object))
    return np.array([read(text) for text in different], dtype=float)[codes]


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d{1,15}([.,]\d+)?", text) else nan


def _parse(words: list[str], patterns: list[str]) -> float:
    for pattern in patterns:
        with suppress(ValueError, re.error):
            moment = datetime.strptime(" ".join(words), pattern)
            return moment.replace(tzinfo=UTC).timestamp() * SECOND
    return nan


def _read_zone(text: str) -> int:
    zone = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    return int(f"{zone[1]}1") * (int(zone[2]) * 60 + int(zone[3] or 0)) * 60 * SECOND if zone else 0


def _read_clock(text: str) -> float:
    hours, *rest = re.findall(r"\d+", text) or ["0"]
    if text[-1:].isalpha():
        return _parse([str(int(hours) or 12), *rest, text[-1] + "m"], _CLOCKS) % DAY
    days, hour = divmod(int(hours), 24)  # a spreadsheet's hours run on past 24
    return days * DAY + _parse([str(hour), *rest], _CLOCKS) % DAY


def _read_day(text: str, pattern: str | None = None) -> list[float]:
    """The date if the day comes first, if the month does, and if the year does."""
    bare = re.sub(rf"{WEEKDAY}|(?<=\d)(st|nd|rd|th)| at$|[ T]$", "", text[:100], flags=re.I)
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(MONTH, lambda name: name[0][:3], bare, flags=re.I))
    words += ["1900"] * (len(words) == 2)  # strptime's own stand-in for a missing year
    orders = [_ORDERS[0], _ORDERS[0], _ORDERS[2]] if "." in bare else _ORDERS
    if pattern:  # only its order counts
        order = " ".join([*re.findall("%[dmbyY]", pattern.replace("%B", "%b")), "%Y"][:3])
        orders = [[order, order.replace("y", "Y"), order.replace("Y", "y")]] * 3
    return [_parse(words, order + _DAYS) for order in orders]
