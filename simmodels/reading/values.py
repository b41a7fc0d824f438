"""A column of cells as numbers. What one cell leaves ambiguous, the rest of its column may settle."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmodels.errors import quote
from simmodels.reading.cells import read_moment
from simmodels.reading.quantities import SECONDS, read_number, read_time
from simmodels.reading.series import Floats, Integers

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[+-]?(?:\d*|[\d ']+|[\d.]+(?=,)|[\d,]+(?=\.))([.,])\d+")
_TWO_PART_CLOCK = re.compile(r"\d+:[0-5]\d([.,]\d+)?")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])(\.[0-5]\d?)?")
_PROOF_OF_CLOCK = 12  # so many different decimals are all below .60 by chance once in 500 times


@dataclass(frozen=True)
class Lengths:
    values: Floats  # NaN where a cell is not a time
    in_seconds: Any  # which cells named their own unit


def read_lengths(cells: list[str], lines: list[int], unit: str | None) -> Lengths:
    mark = _decimal_mark(cells, lines)
    values, in_seconds = np.full(len(cells), math.nan), np.zeros(len(cells), dtype=bool)
    known: dict[str, tuple[float, bool]] = {}
    other = "." if mark == "," else ","
    for index, cell in enumerate(cells):
        try:
            if other in cell:
                raise ValueError
            values[index] = float(cell.replace(mark, "."))
        except ValueError:
            if cell not in known:
                known[cell] = _read_length(cell, lines[index], mark, unit)
            values[index], in_seconds[index] = known[cell]
    values[np.abs(values) > 1e15] = math.nan
    return Lengths(values, in_seconds)


def _decimal_mark(cells: list[str], lines: list[int]) -> str:
    commas = [cell for cell in cells if "," in cell]
    if not commas:
        return "."

    def proves(cell: str, mark: str) -> bool:
        found = _DECIMAL.fullmatch(cell)
        return bool(found and found[1] == mark and not _THOUSANDS.fullmatch(cell))

    if any(proves(cell, ",") for cell in commas):
        return ","
    unclear = next((cell for cell in commas if _THOUSANDS.fullmatch(cell)), None)
    if unclear and not any(proves(cell, ".") for cell in cells if "." in cell):
        raise ValueError(
            f"line {lines[cells.index(unclear)]}: {quote(unclear)} may have a decimal comma or a "
            "thousands separator; write the column with decimal points and no separators"
        )
    return "."


def _read_length(cell: str, line: int, mark: str, unit: str | None) -> tuple[float, bool]:
    if grouped := _THOUSANDS.fullmatch(cell):
        if grouped[1] == "." and mark == ",":
            raise ValueError(f"line {line}: {quote(cell)} is ambiguous among decimal commas")
        return float(cell.replace(",", "")), False
    if _TWO_PART_CLOCK.fullmatch(cell):
        big, small = cell.replace(",", ".").split(":")
        if unit not in ("h", "min") and small.isdecimal():
            raise ValueError(
                f"line {line}: {quote(cell)} is ambiguous as a length of time; give the unit as h "
                "(for h:mm) or min (for m:ss), or use start, end or gaps for clock times"
            )
        return (int(big) + float(small) / 60) * float(SECONDS["h" if unit == "h" else "min"]), True
    try:
        return float(read_number(cell)) if "%" not in cell and "/" not in cell else math.nan, False
    except ValueError:
        try:
            return float(read_time(cell, "s")), True
        except ValueError:
            return math.nan, False


@dataclass(frozen=True)
class Moments:
    """Microseconds. `readings` has two rows if dates such as 01/02/2024 can be read two ways."""

    readings: list[Integers]
    is_read: Any
    has_date: bool


def are_plain_numbers(cells: list[str], unit: str | None) -> bool:
    """Whether stamps are times since some origin, and not clock times."""
    sample = [cell for cell in cells[:2000] if cell[:1].isdigit()]
    numbers = [
        cell for cell in sample if re.fullmatch(r"[\d ]*[.,]?\d*(e[+-]?\d+)?(\s*[^\W\d_]+)?", cell)
    ]
    if len(numbers) * 2 <= len(sample) or any(
        cell[-2:].lower() in ("am", "pm") for cell in numbers
    ):
        return False
    dotted = [cell for cell in numbers if "." in cell]
    if unit or not dotted or not all(map(_DOTTED_CLOCK.fullmatch, numbers)):
        return True
    if not any(re.search(r"\.\d\d", cell) for cell in dotted):
        return True
    if len({c.partition(".")[2] for c in dotted}) >= _PROOF_OF_CLOCK or any(
        re.match(r"0\d", c) for c in dotted
    ):
        return False
    raise ValueError(
        f"{quote(dotted[0])} may be a clock time or a decimal number; write clock times with a "
        "colon, or give the unit of the numbers"
    )


def read_moments(cells: list[str]) -> Moments:
    known = {cell: read_moment(_padded(cell)) for cell in set(cells)}
    moments = [known[cell] for cell in cells]
    has_date = 2 * sum(m.has_date for m in moments if m) > sum(1 for m in moments if m)
    ways = []
    for way in (0, 1):
        times = [m[way] if m and m.has_date == has_date else None for m in moments]
        is_read = np.array([time is not None for time in times], dtype=bool)
        ways.append((np.array([time or 0 for time in times], dtype=np.int64), is_read))
    most = max(ways, key=lambda way: way[1].sum())[1]
    return Moments([times for times, is_read in ways if (is_read == most).all()], most, has_date)


def _padded(cell: str) -> str:
    """A spreadsheet keeps the dotted clock time 10.50 as the number 10.5."""
    return f"{float(cell):.2f}" if len(cell) < 5 and _DOTTED_CLOCK.fullmatch(cell) else cell
