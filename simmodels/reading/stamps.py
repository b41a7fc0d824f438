"""A column of cells as moments. What one cell leaves ambiguous, the rest may settle."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from simmodels.errors import quote
from simmodels.reading.cells import read_moment
from simmodels.reading.series import Flags, Integers

_SAMPLE = 2000
_NUMBER = re.compile(r"[\d ]*[.,]?\d*(e[+-]?\d+)?(\s*(?![ap]m)[^\W\d_]+)?", re.I)
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])([.,][0-5]\d?)?")
_PACKED_CLOCK = re.compile(r"(0\d|[5-9]|1\d|2[0-3])[0-5]\d")
_PACKED_DATE = re.compile(r"(20\d\d)([01]\d)([0-3]\d)T?([0-2]\d)([0-5]\d)([0-5]\d)?")
_PROOF_OF_CLOCK = 12  # so many different decimals are all below .60 by chance once in 500 times
# Counts that programs write for dates of this century: the unit, their range and their origin.
_COUNTED_DATES = {
    "d": (36_526, 55_000, datetime(1899, 12, 30), timedelta(days=1)),
    "s": (1e9, 2.6e9, datetime(1970, 1, 1), timedelta(seconds=1)),
    "ms": (1e12, 2.6e12, datetime(1970, 1, 1), timedelta(milliseconds=1)),
}
_Respell = Callable[[str], str]


@dataclass(frozen=True)
class Moments:
    """Microseconds. There are two `readings` if dates such as 01/02/2024 can be read two ways."""

    readings: list[Integers]
    is_read: Flags
    has_date: bool


def read_moments(cells: list[str], unit: str | None) -> Moments | None:
    """None if the stamps are plain numbers: times since some origin."""
    sample = [cell for cell in cells[:_SAMPLE] if any(map(str.isdigit, cell))]
    numbers = [cell for cell in sample if _NUMBER.fullmatch(cell.lstrip("+-"))]
    is_numeric = len(numbers) * 2 > len(sample)
    respell = _hidden_clock(numbers, unit) if is_numeric else _unpacked
    if respell is None:
        return None
    moments = [read_moment(respell(cell)) for cell in cells]
    # A stamp with no date, or no zone, cannot be set against those that have one.
    forms = Counter(moment[2:] for moment in moments if moment)
    form = max(forms, key=forms.__getitem__, default=(False, False))
    ways = []
    for way in (0, 1):
        times = [m[way] if m and m[2:] == form else None for m in moments]
        is_read = np.array([time is not None for time in times], dtype=bool)
        ways.append((np.array([time or 0 for time in times], dtype=np.int64), is_read))
    most = max((is_read for _, is_read in ways), key=np.count_nonzero)
    readings = [times for times, is_read in ways if np.array_equal(is_read, most)]
    return Moments(
        readings[:1] if np.array_equal(ways[0][0], ways[1][0]) else readings, most, form[0]
    )


def _hidden_clock(numbers: list[str], unit: str | None) -> _Respell | None:
    """How to write these numbers as clock times or dates, if that is what they are."""
    if all(map(_PACKED_DATE.fullmatch, numbers)):
        return _unpacked
    for name, (least, most, origin, step) in _COUNTED_DATES.items():
        if not all(least <= _number(cell) <= most for cell in numbers):
            continue
        if unit == name:
            return lambda cell: _counted_date(_number(cell), origin, step)
        if unit is None:
            raise ValueError(
                f"{quote(numbers[0])} may be a date that was saved as a number; "
                f"if so give the unit as {name}, and otherwise give the unit of the numbers"
            )
    if unit:
        return None
    if all(map(_PACKED_CLOCK.fullmatch, numbers)):
        minutes = {cell[-2:] for cell in numbers}
    elif all(map(_DOTTED_CLOCK.fullmatch, numbers)) and re.search(r"[.,]\d\d", " ".join(numbers)):
        minutes = {_with_colon(cell)[-2:] for cell in numbers}
    else:
        return None
    if len(minutes) >= _PROOF_OF_CLOCK or any(re.match(r"0\d", cell) for cell in numbers):
        return _with_colon
    raise ValueError(
        f"{quote(numbers[0])} may be a clock time or a plain number; write clock times with a "
        "colon, or give the unit of the numbers"
    )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return float("nan")


def _counted_date(count: float, origin: datetime, step: timedelta) -> str:
    try:
        moment = origin + count * step
    except (ValueError, OverflowError):
        return ""
    if step.days:  # a fraction of a day is seldom saved with enough digits to be exact
        return (moment + timedelta(seconds=0.5)).isoformat(timespec="seconds")
    return moment.isoformat()


def _with_colon(cell: str) -> str:
    if _PACKED_CLOCK.fullmatch(cell):
        return f"{cell[:-2]}:{cell[-2:]}"
    # A spreadsheet keeps the dotted clock time 10.50 as the number 10.5.
    return f"{_number(cell):.2f}".replace(".", ":") if _DOTTED_CLOCK.fullmatch(cell) else cell


def _unpacked(cell: str) -> str:
    found = _PACKED_DATE.fullmatch(cell)
    return "{}-{}-{} {}:{}:{}".format(*found.groups("00")) if found else cell
