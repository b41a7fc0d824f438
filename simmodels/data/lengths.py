"""Reads cells as lengths of time, such as 1.5, 1,5, 90 s or 0:01:30."""

import re
from contextlib import suppress
from functools import cache
from math import nan

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.cells import Cells
from simmodels.errors import quote
from simmodels.text.quantities import SECONDS, UNITS, read_number, read_time

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[+-]?(?:\d*|[\d ']+|[\d.]+(?=,)|[\d,]+(?=\.))([.,])\d+")
# h:mm:ss, perhaps after a count of days, as Python and pandas write lengths of time.
_DURATION = re.compile(r"(?:(\d{1,6}) [Dd]ays?,? )?(\d{1,9})([:.])([0-5]\d)\3([0-5]\d(?:[.,]\d+)?)")
# The end of a heading, after a bracket, a comma, a slash or "in".
_ASIDE = re.compile(r"(?:[(（\[,/]|^(?!.*(?:time|wait)).*\bin )([^)\]]*[^\W\d][^)\]]*)")


def unit_in_heading(heading: str) -> str | None:
    """The unit that a heading names or, in quotes, the words that seem to name an unknown one."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:150]).casefold().strip(" .")
    if aside := _ASIDE.search(text):
        words = [] if re.search(r"\d", aside[1]) else re.findall(r"\w+", aside[1])  # not 1/100 min
        return next((UNITS[word] for word in words if word in UNITS), quote(aside[1]))
    words = re.findall(r"seconds|minutes|hours|(?<=_)[^\W_]+$|[^\W_]{3,}$", text)
    alike = [quote(word) for word in words if re.match(r"se[ckg][ou]nd|se[kg]$|minut", word)]
    return next(iter([UNITS[word] for word in words if word in UNITS] + alike), None)


def read_lengths(
    cells: Cells, heading: str, unit: str | None, time_unit: str | None
) -> tuple[Floats, str | None]:
    """The lengths, NaN where a cell is none, and their unit unless they are bare numbers."""
    mark = _decimal_mark(cells)
    other = "." if mark == "," else ","
    read = cache(lambda text: _read_length(text, cells, mark, unit))
    values = np.empty(len(cells.texts))
    in_seconds = np.zeros(len(values), dtype=bool)
    for index, text in enumerate(cells.texts):
        try:
            values[index] = float("" if other in text else text.replace(mark, "."))
        except ValueError:
            values[index], in_seconds[index] = read(text)
    values[np.abs(values) > 1e15] = nan
    if not unit and (bare := ~in_seconds & (values > 0)).any():
        example = cells.texts[bare.argmax()]
        if time_unit and (named := unit_in_heading(heading)) not in (None, time_unit):
            problem = f"may not be in {time_unit}: the heading {quote(heading)} suggests {named}"
            raise cells.error(example, f"{problem}; say which with 'unit'")
        if in_seconds.any() and not time_unit:
            raise cells.error(example, "has no unit, though other times do; give its 'unit'")
    if not in_seconds.any():
        return values, unit
    return np.where(in_seconds, values, values * float(SECONDS[unit or time_unit or "s"])), "s"


def _decimal_mark(cells: Cells) -> str:
    for mark in ",.":
        marked = (_DECIMAL.fullmatch(text) for text in cells.texts if mark in text)
        if any(m and m[1] == mark and not _THOUSANDS.fullmatch(m[0]) for m in marked):
            return mark
    # 1.234 is taken at its word, unless it stands among numbers such as 987.
    marks = ",." if any(len(text) == 3 and text.isdecimal() for text in cells.texts) else ","
    for text in cells.texts:
        if (grouped := _THOUSANDS.fullmatch(text)) and grouped[1] in marks:
            advice = f"write it as {text.replace(grouped[1], '')} or {text.replace(',', '.')}0"
            raise cells.error(text, f"may have decimals or a thousands separator; {advice}")
    return "."


def _read_length(text: str, cells: Cells, mark: str, unit: str | None) -> tuple[float, bool]:
    """The number, and whether the cell named a unit, so that the number is in seconds."""
    if grouped := _THOUSANDS.fullmatch(text):
        if grouped[1] == "." and mark == ",":
            raise cells.error(text, "is ambiguous among decimal commas; use one decimal mark")
        return float(text.replace(",", "")), False
    if clock := _DURATION.fullmatch(text):
        days, hours, _, minutes, seconds = clock.groups("0")
        whole_minutes = (int(days) * 24 + int(hours)) * 60 + int(minutes)
        return whole_minutes * 60 + float(seconds.replace(",", ".")), True
    if pair := re.fullmatch(r"(\d{1,9}):([0-5]\d(\.\d+)?)", text.replace(",", ".")):
        if unit not in ("h", "min") and not pair[3]:
            advice = "give the unit as h (for h:mm) or min (for m:ss), or use start, end or gaps"
            raise cells.error(text, f"is ambiguous as a length of time; {advice}")
        return (int(pair[1]) * 60 + float(pair[2])) * (60 if unit == "h" else 1), True
    with suppress(ValueError):
        return nan if "%" in text or "/" in text else float(read_number(text)), False
    with suppress(ValueError):
        return float(read_time(text.replace(mark, "."), "s")), True
    return nan, False
