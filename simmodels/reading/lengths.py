"""A column of cells as lengths of time. What one cell leaves ambiguous, the rest may settle."""

import math
import re
from dataclasses import dataclass

import numpy as np

from simmodels.errors import quote
from simmodels.reading.cells import DURATION
from simmodels.reading.quantities import SECONDS, UNITS, read_number, read_time
from simmodels.reading.series import Flags, Floats

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[+-]?(?:\d*|[\d ']+|[\d.]+(?=,)|[\d,]+(?=\.))([.,])\d+")
_TWO_PART_CLOCK = re.compile(r"\d{1,9}:[0-5]\d([.,]\d+)?")
_WITH_UNIT = re.compile(r"(\d+(?:\.\d+)?) ?([^\W\d_]+)")
_SECONDS = {word: float(SECONDS[unit]) for word, unit in UNITS.items()}


@dataclass(frozen=True)
class Lengths:
    values: Floats  # NaN where a cell is not a time
    in_seconds: Flags  # which cells named their own unit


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
    def proves(mark: str) -> bool:
        marked = (_DECIMAL.fullmatch(cell) for cell in cells if mark in cell)
        return any(m and m[1] == mark and not _THOUSANDS.fullmatch(m[0]) for m in marked)

    if proves(","):
        return ","
    if proves("."):
        return "."
    # 1.234 is taken at its word, unless it stands among numbers such as 987.
    marks = ",." if any(len(cell) == 3 and cell.isdecimal() for cell in cells) else ","
    for cell, line in zip(cells, lines, strict=True):
        if (grouped := _THOUSANDS.fullmatch(cell)) and grouped[1] in marks:
            raise ValueError(
                f"line {line}: {quote(cell)} may have decimals or a thousands separator; write "
                f"it as {cell.replace(grouped[1], '')} or {cell.replace(',', '.')}0"
            )
    return "."


def _read_length(cell: str, line: int, mark: str, unit: str | None) -> tuple[float, bool]:
    if grouped := _THOUSANDS.fullmatch(cell):
        if grouped[1] == "." and mark == ",":
            raise ValueError(f"line {line}: {quote(cell)} is ambiguous among decimal commas")
        return float(cell.replace(",", "")), False
    # The usual forms skip the exact reader, which is slow for a million cells.
    if clock := DURATION.fullmatch(cell):
        days, hours, _, minutes, seconds = clock.groups("0")
        whole_minutes = (int(days) * 24 + int(hours)) * 60 + int(minutes)
        return whole_minutes * 60 + float(seconds.replace(",", ".")), True
    if (term := _WITH_UNIT.fullmatch(cell.replace(mark, "."))) and term[2] in _SECONDS:
        return float(term[1]) * _SECONDS[term[2]], True
    if _TWO_PART_CLOCK.fullmatch(cell):
        big, small = cell.replace(",", ".").split(":")
        if unit not in ("h", "min") and small.isdecimal():
            raise ValueError(
                f"line {line}: {quote(cell)} is ambiguous as a length of time; give the unit as h "
                "(for h:mm) or min (for m:ss), or use start, end or gaps for clock times"
            )
        return (int(big) + float(small) / 60) * float(SECONDS["h" if unit == "h" else "min"]), True
    try:
        return math.nan if "%" in cell or "/" in cell else float(read_number(cell)), False
    except ValueError:
        try:
            return float(read_time(cell, "s")), True
        except ValueError:
            return math.nan, False
