"""Times from a data file: lengths, starts and ends, gaps between stamps, or a log of arrivals."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from simmodels.errors import ModelError, quote
from simmodels.reading import gaps
from simmodels.reading.cells import DAY, MICROSECONDS
from simmodels.reading.columns import Columns, Omissions, pick_columns
from simmodels.reading.quantities import SECONDS
from simmodels.reading.series import Integers, Series
from simmodels.reading.tables import read_rows
from simmodels.reading.values import are_plain_numbers, read_lengths, read_moments

_MOST_LEFT_OUT = 0.5


@dataclass(frozen=True)
class Source:
    file: Path
    sheet: str | None = None
    encoding: str | None = None
    column: str | None = None
    unit: str | None = None
    start: str | None = None
    end: str | None = None
    gaps: str | None = None
    is_log: bool = False  # the column holds times of arrival


@dataclass(frozen=True)
class Observations:
    """Times in `unit`, or bare numbers."""

    times: Series
    unit: str | None

    def in_unit(self, time_unit: str | None) -> Series:
        if self.unit is None:
            return self.times
        if time_unit is None:
            raise ValueError("the data have units, but there is no time_unit; add 'time_unit: min'")
        return replace(self.times, step=self.times.step * SECONDS[self.unit] / SECONDS[time_unit])


def read_observations(source: Source, time_unit: str | None) -> Observations:
    try:
        status = source.file.stat()
        version = status.st_mtime_ns, status.st_size
    except (OSError, ValueError):
        version = 0, 0  # reading it will say what is wrong
    try:
        return _read_once(source, time_unit, version, Path.cwd())
    except ModelError:
        raise
    except ValueError as error:
        raise ModelError(f"{source.file}: {error}") from None


@lru_cache(maxsize=16)  # every design of a sweep asks again
def _read_once(source: Source, time_unit: str | None, *version: Any) -> Observations:
    return _Reader(source, time_unit).read()


class _Reader:
    def __init__(self, source: Source, time_unit: str | None) -> None:
        self.source, self.time_unit, self.omitted = source, time_unit, Omissions()
        self.remarks: list[str] = []
        wanted = [source.start, source.end] if source.start else [source.gaps or source.column]
        fewest = max(len(wanted), *(int(n[:6]) if n and n.isdecimal() else 1 for n in wanted))
        rows = read_rows(source.file, source.sheet, source.encoding, fewest)
        self.columns: Columns = pick_columns(rows, wanted, self.omitted)
        self.cells = [cell for column in self.columns.cells for cell in column]
        self.lines = self.columns.lines * len(wanted)
        self.has_date = self.is_clock = False

    def read(self) -> Observations:
        source = self.source
        is_stamps = bool(source.start or source.gaps or source.is_log)
        if is_stamps and not are_plain_numbers(self.cells, source.unit):
            moments = read_moments(self.cells)
            readings, is_read, step, unit = (
                moments.readings,
                moments.is_read,
                Fraction(1, MICROSECONDS),
                "s",
            )
            self.is_clock, self.has_date = True, moments.has_date
        else:
            steps, is_read, step, unit = self._numbers()  # type: ignore[assignment]
            readings = [steps]
        usable = self._usable(is_read)
        times, *others = (
            self._derive(reading, usable, note=i == 0) for i, reading in enumerate(readings)
        )
        if any(not np.array_equal(times, other) for other in others):
            example = next(cell for cell, read in zip(self.cells, is_read, strict=True) if read)
            raise ValueError(
                f"dates such as {quote(example)} may be day/month or month/day; write them as 2024-01-31"
            )
        notes = self.omitted.notes()
        rows = len(self.columns.lines) + sum(
            len(v) for k, v in self.omitted.lines.items() if "cells" in k
        )
        if not len(times) or len(times) + bool(source.gaps) < rows * _MOST_LEFT_OUT:
            raise ValueError(
                "; ".join(["too few rows can be used" if rows else "there are no data", *notes])
            )
        told = tuple(f"{source.file.name}: {note}" for note in notes + self.remarks)
        return Observations(Series(times, step, source.file, told), unit)

    def _numbers(self) -> tuple[Integers, Any, Fraction, str | None]:
        lengths = read_lengths(self.cells, self.lines, self.source.unit)
        values, unit = lengths.values, self.source.unit
        has_bare = bool((~lengths.in_seconds & ~np.isnan(values) & (values != 0)).any())
        named = self.columns.unit_in_heading()
        if named and has_bare and not unit and self.time_unit not in (None, named):
            raise ValueError(
                f"the heading {quote(self.columns.headings[0])} suggests {named}, but bare "
                f"numbers are in {self.time_unit}; say which with 'unit'"
            )
        if lengths.in_seconds.any():
            if has_bare and not (unit := unit or self.time_unit):
                raise ValueError(
                    "some times have a unit and some do not; give the 'unit' of the rest"
                )
            values = np.where(lengths.in_seconds, values, values * float(SECONDS[unit or "s"]))
            unit = "s"
        is_read = ~np.isnan(values)
        series = Series.rounded(np.where(is_read, values, 0))
        return series.steps, is_read, series.step, unit

    def _usable(self, is_read: Any) -> Any:
        for index in np.flatnonzero(~is_read).tolist():
            cell = self.cells[index]
            self.omitted.add(self.lines[index], "not a time" if cell else "an empty cell", cell)
        return is_read.reshape(len(self.columns.cells), -1).all(axis=0)

    def _derive(self, stamps: Integers, usable: Any, note: bool) -> Integers:
        times, *ends = stamps.reshape(len(self.columns.cells), -1)[:, usable]
        lines = np.array(self.columns.lines, dtype=np.int64)[usable]

        def without(values: Integers, bad: Any, at: Integers, reason: str) -> Integers:
            for line in at[bad].tolist() if note else ():
                self.omitted.add(line, reason)
            return values[~bad]

        if ends:
            lengths = ends[0] - times
            if self.is_clock and not self.has_date:
                lengths[lengths < -DAY // 2] += DAY
            return without(lengths, lengths < 0, lines, "the end is before the start")
        if not len(times) or not (self.source.gaps or self.source.is_log):
            return without(times, times < 0, lines, "a negative time")
        times, periods = gaps.unwind(times, self.has_date, self.is_clock)
        if self.source.is_log:
            return self._log(times, periods, lines)
        order = np.lexsort((times, periods))
        times, same = times[order], np.diff(periods[order]) == 0
        closed = gaps.closures(times, same) if self.is_clock else ~same
        reason = "the gap before it is a time when the place was closed, or not observed"
        return without(np.diff(times), closed, lines[order][1:], reason)

    def _log(self, times: Integers, periods: Integers, lines: Integers) -> Integers:
        if self.is_clock and periods.any():
            times = times + periods * DAY
            self.remarks = ["where the clock goes back, a new day is taken to begin"]
        if len(falls := np.flatnonzero(np.diff(times) < 0)):
            raise ValueError(
                f"line {lines[falls[0] + 1]} is earlier than the one before; sort the rows by time"
            )
        if not self.is_clock and times[0] < 0:
            raise ValueError(f"line {lines[0]} is a negative time")
        return times - times[0] if self.is_clock else times
