"""The days of stamps: in a column of their own, or written with no year."""

import re
from itertools import accumulate

import numpy as np

from simmodels.data.cells import MONTH, WEEKDAY, Cells
from simmodels.data.lengths import read_lengths
from simmodels.data.stamps import DAY, GIVE_FORMAT, Stamps, read_stamps

_DATE = re.compile(
    rf"({WEEKDAY})?(\d+[/-]\d+[/-]\d+|\d\d?/\d\d?|20\d\d\.?[01]\d\.?[0-3]\d|{MONTH}\W+\d[\w ,]*"
    rf"|(?!0+\.)[0-3]?\d\. ?(0?[1-9]|1[0-2])\. ?\d*\.?|\d\w*\W+({MONTH}\W*\d*|\D{{3,}}\d{{4}}))"
    r"([ T]0?0:00[:0.Z]*)?",
    re.I,
)
_START_OF_NO_YEAR = -25_567  # in days from 1970: strptime puts a date with no year in 1900


def holds_dates(heading: str, *cells: str) -> bool:
    """Whether a column looks like dates with no time of day."""
    values = [cell[:50] for cell in cells if re.search(r"\d", cell)]
    is_date = str.isdecimal if heading.casefold() in ("date", "day") else _DATE.fullmatch
    return sum(bool(is_date(v) or _DATE.fullmatch(v)) for v in values) > 0.7 * len(values)


def read_dated_stamps(
    cells: Cells, dates: dict[str, list[str]], is_named: bool, unit: str | None, pattern: str | None
) -> Stamps | None:
    """The stamps, on the days that `dates` give. `is_named` says that the user chose those."""
    stamps = read_stamps(cells, unit, pattern)
    day_pattern, *clock_pattern = re.split(r"[\sT,_]*(?=%[HI]|^%M)", pattern or "", maxsplit=1)
    if dates and clock_pattern and stamps and np.isnan(stamps.times).all():
        stamps = read_stamps(cells, unit, clock_pattern[0])  # the pattern spans both columns
    columns = list(dict.fromkeys(map(tuple, dates.values())))
    if stamps is None or stamps.has_date:
        if is_named:
            raise ValueError("'date' is for clock times with no day, and these are not; remove it")
    elif len(columns) > 1 and not is_named:
        advice = "give 'date' as one of them, as START,END or as none"
        raise ValueError(f"the day may be in column {' or '.join(dates)}; {advice}")
    elif len(columns) == cells.width:  # one day for a start and an end makes no difference
        texts = [text for row in zip(*map(_filled_down, columns), strict=True) for text in row]
        stamps = _on_days(stamps, cells._replace(texts=texts), day_pattern)
    if stamps and stamps.has_date:
        days = stamps.times // DAY - _START_OF_NO_YEAR
        late = (days >= 59) & (days < 365)  # March to December
        if late.any() and ((days >= 0) & (days < 59)).any():
            problem = "has no year, so the days to January or February are unknown; add the years"
            raise cells.doubt(cells.texts[late.argmax()], problem)
    return stamps


def _filled_down(texts: tuple[str, ...]) -> list[str]:
    """A sheet may give each date only on the first of its rows."""
    if len(set(texts) - {""}) < len(texts) - texts.count(""):
        return list(texts)
    return list(accumulate(texts, lambda above, text: text or above, initial=""))[1:]


def _on_days(clocks: Stamps, cells: Cells, pattern: str) -> Stamps:
    is_dotted = re.fullmatch(r"\d\d?\.\d\d\.\d\d", cells.texts[0])  # here it is no clock
    stamps = read_stamps(cells, "d", "%d.%m.%y" if is_dotted and not pattern else pattern)
    days = stamps.times + stamps.zones if stamps else read_lengths(cells, "", "d", None)[0] * DAY
    if (stamps and not stamps.has_date) or np.isnan(days).mean() > 0.5 or (abs(days) > 2**60).any():
        raise cells.doubt(cells.texts[0], f"is no date; {GIVE_FORMAT}, or 'date' as none")
    times = days // DAY * DAY + clocks.times
    steps = np.diff(times[:: cells.width])
    leaps = (steps < -DAY / 2) & (np.diff(days[:: cells.width]) == 0)
    if leaps.any() and np.mean(steps < 0) <= 1 / 3:  # a night shift, filed under its first day
        problem = "the clock passes midnight but the date stays; correct it, or give 'date' as none"
        raise ValueError(f"line {cells.lines[leaps.argmax() + 1]}: {problem}")
    return Stamps(times, True, clocks.zones)
