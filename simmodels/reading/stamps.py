"""Cells as moments. What one cell leaves ambiguous, the rest or a `strptime` pattern may settle."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from math import nan
from typing import Any, NamedTuple

import numpy as np

from simmodels.errors import quote
from simmodels.reading.cells import MONTH, WEEKDAY, Cells, has_digit
from simmodels.reading.series import Floats

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
GIVE_FORMAT = "give 'format' (--stamp-format)"

_ZONE = r"z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?"
_PARTS = re.compile(  # day, clock, fraction, am or pm, zone; 9:00-9:30 is a range, with no zone
    r"(?!\d\d?[:.]\d\d ?-)(?:(.*)[\sT,_])?(\d+:\d\d(?::\d\d)?|\d\d?\.\d\d(?:\.\d\d)?|\d\d?h\d\d"
    rf"|\d\d?(?=\s?[ap]))(?:(?<=[:.]\d\d[:.]\d\d)[.,](\d+))?\s*(?:([ap])\.?m\.?)?\s*({_ZONE})?",
    re.I,
)
_NUMBER = re.compile(r"[+-]?[\d ]*[.,]?\d*([et][+-]?\d+)?(\s*(?![ap]m)[^\W\d_]+)?", re.I)
# Stamps that pass for numbers. A date or a leading zero shows that they are not.
_HIDDEN_STAMPS = {
    "%Y%m%d%H%M%S": r"20\d\d[01]\d[0-3]\d{7}",
    "%Y%m%dT%H%M%S": r"\d{8}T\d{6}",
    "%Y%m%d%H%M": r"20\d\d[01]\d[0-3]\d{5}",
    "%Y%m%dT%H%M": r"\d{8}T\d{4}",
    "%Y%m%d": r"20\d\d[01]\d[0-3]\d",
    "%H%M": r"([01]?\d|2[0-3])?[0-5]?\d(?<![6-9]\d)",
    "%H%M%S": r"([01]?\d|2[0-3])[0-5]\d[0-5]\d",
    "%H.%M": r"([01]?\d|2[0-3])([.,][0-5]\d?)?",
}
# Counts that programs write for dates of this century: their range, and their value in 1970.
_COUNTED_DATES = {"d": (36_526, 55_000, 25_569), "s": (1e9, 2.6e9, 0), "ms": (1e12, 2.6e12, 0)}
_EPOCH = datetime(1970, 1, 1)
_NO_YEAR = datetime(1896, 1, 1)  # a leap year, which like strptime's 1900 is in no real log


class Stamps(NamedTuple):
    """Microseconds since 1970 or, with no date, since midnight; NaN where a cell is no stamp."""

    readings: list[Floats]  # several, if dates such as 01/02/2024 can be read in several ways
    zones: Floats | float  # how far the clock that was read is ahead of UTC
    has_date: bool
    doubt: ValueError | None = None  # to raise if the readings lead to different times


def read_stamps(cells: Cells, unit: str | None, pattern: str | None) -> Stamps | None:
    """None if the stamps are plain numbers: times since some origin."""
    sample = [text[:100] for text in cells.texts[:2000] if has_digit(text)]
    numbers = list(filter(_NUMBER.fullmatch, sample))
    if pattern and (re.search("%[HIMS]", pattern) or len(numbers) * 2 > len(sample)):
        return _by_pattern(cells, pattern)
    if len(numbers) * 2 <= len(sample):
        return _by_parts(cells, pattern)
    for name, (least, most, zero) in _COUNTED_DATES.items():
        if np.mean([least <= _number(text) <= most for text in numbers]) > 0.9:
            if unit is None:
                advice = f"if so give the unit as {name}, and otherwise give their unit"
                raise cells.doubt(numbers[0], f"may be a date saved as a number; {advice}")
            if unit == name:  # a fraction of a day is seldom saved exactly, so it is rounded
                counts = _each(_number, cells.texts) - zero
                seconds = {"d": (counts * 86_400).round(), "s": counts, "ms": counts / 1000}[name]
                return Stamps([(seconds * SECOND).round()], 0, True)
    for pattern, form in _HIDDEN_STAMPS.items():
        alike = [text for text in numbers if re.fullmatch(form, text)]
        telling = [text for text in alike if re.search(r"\d{3}|[.,]\d\d", text)]
        if len(alike) < 0.9 * len(numbers) or len(telling) * 4 < len(numbers):
            continue
        if "%Y" in pattern or (not unit and any(re.match(r"0\d", text) for text in telling)):
            return _by_pattern(cells, pattern)
        if not unit:
            advice = f"{GIVE_FORMAT} as '{pattern}' for a clock, or 'unit' for numbers"
            raise cells.doubt(telling[0], f"may be a clock time or a plain number; {advice}")
    return None


def _each(read: Callable[[str], Any], texts: Any) -> Floats:
    """Reads each different text once."""
    import pandas as pd

    codes, different = pd.factorize(np.asarray(texts, dtype=object))
    return np.array([read(text) for text in different], dtype=float)[codes]


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d{1,15}([.,]\d+)?", text) else nan


def _by_pattern(cells: Cells, pattern: str) -> Stamps:
    import pandas as pd

    # A spreadsheet keeps 0045 as 45, and 10.50 as 10.5. To pandas, `now` is a time.
    texts = ["" if text.isalpha() else text for text in cells.texts]
    if re.fullmatch(r"(%[HMSdmyY])+", pattern):
        texts = [text and text.zfill(len(pattern.replace("%Y", "YYYY"))) for text in texts]
    elif re.fullmatch(r"%[HM][.,]%[MS]", pattern):
        texts = [f"{_number(text):.2f}".replace(".", pattern[2]) for text in texts]
    try:
        moments = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ValueError(f"the format {quote(pattern)} is no strptime pattern: {error}") from None
    times = (moments.tz_localize(None).to_numpy() - np.datetime64(0, "us")) / np.timedelta64(
        1, "us"
    )
    zones = _each(_read_zone, [text[-6:] for text in texts]) if "%z" in pattern else 0
    if not re.search("%[djcx]", pattern):
        return Stamps([times % DAY], zones, False)
    _check_year(cells, times)
    return Stamps([times], zones, True)


def _by_parts(cells: Cells, day_pattern: str | None) -> Stamps:
    matches = zip(map(_PARTS.fullmatch, cells.texts), cells.texts, strict=True)
    split = [found.groups("") if found else (text, "", "", "", "") for found, text in matches]
    days, clocks, fractions, halves, zone_names = np.array(split, dtype=object).reshape(-1, 5).T
    zones = _each(_read_zone, zone_names)
    times = _each(_read_clock, clocks + halves) - zones
    times += _each(lambda digits: round(float(f"0.{digits}") * SECOND), fractions)
    dates = _each(lambda text: _read_day(text, day_pattern), days).reshape(-1, 3).T
    is_dated = days != ""
    is_stamp = np.where(is_dated, ~np.isnan(dates).all(axis=0), clocks != "") & ~np.isnan(times)
    # A stamp with no date, or no zone, cannot be set against those that have one.
    forms = 2 * is_dated + (zone_names != "")
    usual = np.bincount(forms[is_stamp], minlength=1).argmax()
    times[~is_stamp | (forms != usual)] = nan
    if usual < 2:
        return _clock_only(cells, set(clocks[is_stamp]), Stamps([times], zones, False), day_pattern)
    _check_year(cells, dates[0])
    return _dated(cells, days, Stamps(list(dates + times), zones, True))


def _clock_only(cells: Cells, clocks: set[str], stamps: Stamps, pattern: str | None) -> Stamps:
    if clocks and all(re.fullmatch(r"(?!0+\.)\d+\.(0[1-9]|1[0-2])\.\d\d", c) for c in clocks):
        if pattern:
            return _by_pattern(cells, pattern)
        text = next(text for text in cells.texts if text.count(".") > 1)
        raise cells.doubt(text, f"may be a date or a time; {GIVE_FORMAT}: '%d.%m.%y' or '%H.%M.%S'")
    for text in cells.texts if np.nanmax(stamps.readings[0], initial=0) >= 25 * HOUR else ():
        if re.fullmatch(r"(2[5-9]|[3-9]\d|\d{3,}):[0-5]\d", text):
            raise cells.doubt(text, f"may be m:ss or h:mm; {GIVE_FORMAT} as '%M:%S', or add :00")
    return stamps


def _dated(cells: Cells, days: Any, stamps: Stamps) -> Stamps:
    """Keeps those of the day-first, month-first and year-first readings that the column allows."""
    is_read = ~np.isnan(stamps.readings)
    possible = is_read[:2].any(axis=0)
    kept = [stamps.readings[way] for way in (0, 1) if is_read[way][possible].all()]
    day_first, month_first, year_first = stamps.readings
    # A two-digit year comes last, unless the stamps would lie closer together if it came first.
    if kept and is_read[2][possible].all() and possible.any():
        spans = [np.ptp(times[possible]) for times in kept]
        if np.ptp(year_first[possible]) < min(spans):
            kept.append(np.where(possible, year_first, nan))
    index = np.argmax(possible & ((day_first != month_first) | (day_first != year_first)))
    fields = iter(["%d", "%m", "%Y" if re.search(r"\d{4}", days[index]) else "%y"])
    example = re.sub(r"\d+", lambda _: next(fields, ""), re.sub(WEEKDAY, "", days[index]))
    problem = f"may be day/month or month/day, or begin with the year; {GIVE_FORMAT}, such as"
    doubt = cells.doubt(cells.texts[index], f"{problem} '{example}'")
    if not kept:
        raise doubt
    is_same = all(np.array_equal(kept[0], times, equal_nan=True) for times in kept)
    return stamps._replace(readings=kept[:1] if is_same else kept, doubt=doubt)


def _check_year(cells: Cells, times: Floats) -> None:
    """With no year, neither New Year nor the end of February can be crossed."""
    yearless = np.flatnonzero((times < -69 * 365.25 * DAY) & (times > -75 * 365.25 * DAY))
    is_early = times[yearless].astype("datetime64[us]").astype("datetime64[M]").astype(int) % 12 < 2
    if is_early.any() and not is_early.all():
        text = cells.texts[yearless[np.argmax(is_early != is_early[0])]]
        raise cells.doubt(text, "has no year, so the days before it cannot be counted; add years")


def _read_zone(text: str) -> int:
    zone = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    return int(f"{zone[1]}1") * (int(zone[2]) * 60 + int(zone[3] or 0)) * 60 * SECOND if zone else 0


def _read_clock(text: str) -> float:
    """Microseconds since midnight. Hours may run on past 24, as they do in a spreadsheet."""
    hours, *rest = re.findall(r"\d+", text[:20]) or ["0"]
    half = text[-1] + "m" if text[-1:].isalpha() else ""
    days, hour = (0, int(hours) or 12) if half else divmod(int(hours), 24)
    pattern = ":".join(["%I" if half else "%H", "%M", "%S"][: 1 + len(rest)]) + "%p" * bool(half)
    try:
        clock = datetime.strptime(":".join([str(hour), *rest]) + half, pattern)
    except ValueError:
        return nan
    return days * DAY + (clock - datetime(1900, 1, 1)).seconds * SECOND


def _read_day(text: str, pattern: str | None) -> list[float]:
    """Microseconds since 1970 if the day comes first, if the month does, and if the year does."""
    from dateutil import parser

    text = text[:100].rstrip(" T,_")
    bare = re.sub(WEEKDAY, "", text, flags=re.I)
    numeric = re.fullmatch(r"(\d+)([./-]) ?(\d+)\2 ?(\d+)\.?", bare)

    def read(order: str) -> float:
        try:
            if numeric and len(numeric[1]) == 4 and not (pattern or "").startswith("%Y"):
                day = datetime.strptime(" ".join(numeric.group(1, 3, 4)), "%Y %m %d")
            elif pattern:
                day = datetime.strptime(text if re.search("%[aA]", pattern) else bare, pattern)
            elif numeric:
                order = order.replace("y", "Y") if len(numeric[4]) == 4 else order
                day = datetime.strptime(" ".join(numeric.group(1, 3, 4)), order)
            elif re.search(MONTH, bare, re.I) and re.search(r"(?<!\d)\d\d?(?!\d)", bare):
                day = parser.parse(bare, default=_NO_YEAR, ignoretz=True)
            else:
                return nan
        except (ValueError, OverflowError, re.error):
            return nan
        return (day - _EPOCH) / timedelta(microseconds=1)

    is_dotted = numeric and numeric[2] == "."
    return [read("%d %m %y"), read("%d %m %y" if is_dotted else "%m %d %y"), read("%y %m %d")]
