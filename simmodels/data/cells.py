"""The cells of a data file as text, and tests of what they seem to hold."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from simmodels.data.notes import line_name
from simmodels.errors import quote
from simmodels.text.quantities import UNITS

Row = tuple[int, list[str]]  # the line number, and the cells

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
MIDNIGHT = r"[ T]0?0:00[:0.Z]*"
_WORD = "|".join([*UNITS, MONTH, "t|z|utc|gmt|[ap]|[ap]?m|e|st|nd|rd|th"])
_VALUE = re.compile(rf"(?:{WEEKDAY})?(?:{MONTH})?\W*\d(?:[\W\d_]|(?:{_WORD})(?![^\W\d_]))*+", re.I)
_DATE = re.compile(
    rf"({WEEKDAY})?(\d+[/-]\d+[/-]\d+|\d\d?/\d\d?|20\d\d\.?[01]\d\.?[0-3]\d|{MONTH}\W+\d[\w ,]*"
    rf"|(?!0+\.)[0-3]?\d\. ?(0?[1-9]|1[0-2])\. ?\d*\.?|\d\w*\W+({MONTH}\W*\d*|\D{{3,}}\d{{4}}))"
    rf"({MIDNIGHT})?",
    re.I,
)


_MM = "(0[1-9]|1[0-2])"
_DD = r"(0[1-9]|[12]\d|3[01])"
_BARE_DATES = (rf"(\d\d)?{_MM}{_DD}", rf"{_DD}{_MM}(\d\d)?", rf"{_MM}{_DD}\d\d")
_PERIODS = ("hour", "weekday", "week", "month", "period")


class Cells(NamedTuple):
    """The cells of one or two columns row by row, and the line of each row."""

    texts: list[str]
    lines: list[int]
    width: int

    def error(self, text: str, problem: str) -> ValueError:
        """An error that names a cell and the first line that holds it."""
        line = self.lines[self.texts.index(text) // self.width]
        return ValueError(f"line {line_name(line)}: {quote(text)} {problem}")


def has_value(*cells: str) -> bool:
    """Whether any cell looks like a number, a length of time or a stamp, and not like a heading."""
    return any(_VALUE.fullmatch(cell.strip()[:100]) for cell in cells[:50])


def could_be_bare_dates(texts: Iterable[str]) -> bool:
    """Whether all these could be dates with no separators, as 240314, 40324 or 0331 could."""
    texts = set(texts)
    width = 6 if max(map(len, texts), default=0) > 4 else 4
    padded = [text.zfill(width) for text in texts]
    return any(all(re.fullmatch(form, text) for text in padded) for form in _BARE_DATES)


def holds_periods(heading: str, *cells: str) -> bool:
    """Whether a column gives each row an hour or a day of its own, as a table of counts does."""
    if heading.casefold() in _PERIODS or holds_dates(heading, *cells):
        return len(set(cells)) == len(cells) > 2
    clocks = filter(None, (re.search(r"(\d\d?):(\d\d)", cell[:50]) for cell in cells))
    minutes = [60 * int(clock[1]) + int(clock[2]) for clock in clocks]
    steps = Counter(later - earlier for earlier, later in pairwise(minutes))
    return any(step > 0 and count > max(0.7 * steps.total(), 1) for step, count in steps.items())


def holds_dates(heading: str, *cells: str) -> bool:
    """Whether a column looks like dates with no time of day, or like numbers of days."""
    values = [cell[:50] for cell in cells if re.search(r"\d", cell)]
    is_repeated = any(a == b for a, b in pairwise(values)) and min(map(len, values)) > 4
    counts_days = heading.casefold() in ("date", "day") or (
        is_repeated and could_be_bare_dates(values)
    )
    dates = [text for text in values if _DATE.fullmatch(text) or (counts_days and text.isdecimal())]
    return len(dates) > 0.7 * len(values)


def filled_down(texts: Iterable[str]) -> list[str]:
    """A column in which each empty cell has the text above it."""
    return list(accumulate(texts, _own_or_above))


def _own_or_above(above: str, own: str) -> str:
    return own or above
