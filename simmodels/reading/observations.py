"""Times from a data file: lengths, starts and ends, gaps between stamps, or a log of arrivals."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from simmodels.errors import ModelError, quote
from simmodels.reading import gaps
from simmodels.reading.cells import DAY, MICROSECONDS, read_moment
from simmodels.reading.columns import pick_columns
from simmodels.reading.lengths import read_lengths
from simmodels.reading.omissions import Omissions
from simmodels.reading.quantities import SECONDS
from simmodels.reading.series import Flags, Integers, Series
from simmodels.reading.stamps import read_moments
from simmodels.reading.tables import read_table

_MOST_LEFT_OUT = 0.5
_CLOSED = "the gap before it is a time when the place was closed, or not observed"
_UNLIKE = "written unlike the other stamps; give all of them a date and a zone, or none"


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
    unit_in_heading: str | None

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


def _ends_in_total(times: Integers) -> bool:
    """Among a few rows, the last may be the sum of the rest by chance."""
    above = times[:-1]
    return bool(np.count_nonzero(above) >= 8 and np.isclose(above.sum(dtype=float), times[-1]))


class _Reader:
    def __init__(self, source: Source, time_unit: str | None) -> None:
        self.source, self.time_unit, self.omitted = source, time_unit, Omissions()
        self.remarks: list[str] = []
        wanted = [source.start, source.end] if source.start else [source.gaps or source.column]
        fewest = max(len(wanted), *(int(n[:6]) if n and n.isdecimal() else 1 for n in wanted))
        table = read_table(source.file, source.sheet, source.encoding, fewest)
        self.columns = pick_columns(table, wanted, self.omitted)
        # A start and an end are read as one column, so that either can settle the other's form.
        self.cells = [cell for column in self.columns.cells for cell in column]
        self.lines = self.columns.lines * len(wanted)
        is_stamps = source.start or source.gaps or source.is_log
        self.moments = read_moments(self.cells, source.unit) if is_stamps else None
        self.is_clock = self.moments is not None
        self.has_date = self.moments is not None and self.moments.has_date

    def read(self) -> Observations:
        unit: str | None
        if self.moments:
            readings, is_read = self.moments.readings, self.moments.is_read
            step, unit = Fraction(1, MICROSECONDS), "s"
        else:
            numbers, is_read, unit = self._numbers()
            readings, step = [numbers.steps], numbers.step
        usable = self._usable(is_read)
        times = self._derive(readings[0], usable, self.omitted)
        for other in readings[1:]:
            if not np.array_equal(times, self._derive(other, usable, Omissions())):
                raise ValueError(
                    f"dates such as {quote(self.cells[is_read.argmax()])} may be day/month or "
                    "month/day; write them as 2024-01-31"
                )
        notes, rows = self.omitted.notes(), len(usable) + self.columns.misshapen
        if not len(times) or len(times) + bool(self.source.gaps) < rows * _MOST_LEFT_OUT:
            verdict = "too few rows can be used" if rows else "there are no data"
            raise ValueError("; ".join([verdict, *notes]))
        file = self.source.file
        told = tuple(f"{file.name}: {note}" for note in dict.fromkeys(notes + self.remarks))
        return Observations(Series(times, step, file, told), unit, self.columns.unit_in_heading())

    def _numbers(self) -> tuple[Series, Flags, str | None]:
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
        return Series.rounded(np.where(is_read, values, 0)), is_read, unit

    def _usable(self, is_read: Flags) -> Flags:
        """The rows whose wanted cells were all read."""
        for index in np.flatnonzero(~is_read).tolist():
            cell = self.cells[index]
            reason = _UNLIKE if self.is_clock and read_moment(cell) else "not a time"
            self.omitted.add(self.lines[index], reason if cell else "an empty cell", cell)
        return np.logical_and.reduce(np.split(is_read, len(self.columns.cells)))

    def _derive(self, read: Integers, usable: Flags, omitted: Omissions) -> Integers:
        times, *ends = (column[usable] for column in np.split(read, len(self.columns.cells)))
        lines = np.array(self.columns.lines, dtype=np.int64)[usable]
        if not len(times):
            return times
        if self.source.is_log:
            return self._log(*self._unwind(times, lines))
        if self.source.gaps:
            times, lines, bad = self._gaps(*self._unwind(times, lines))
            reason = _CLOSED
        elif ends:
            times = ends[0] - times
            if self.is_clock and not self.has_date:
                times[times < -DAY // 2] += DAY
            bad, reason = times < 0, "the end is before the start"
        else:
            if _ends_in_total(times):
                omitted.add(int(lines[-1]), "the sum of the rows above, not an observation")
                times, lines = times[:-1], lines[:-1]
            bad, reason = times < 0, "a negative time"
        for line in lines[bad].tolist():
            omitted.add(line, reason)
        return times[~bad]

    def _unwind(self, times: Integers, lines: Integers) -> tuple[Integers, Integers, Integers]:
        """The stamps oldest first, the period of observation of each, and their lines."""
        if gaps.is_newest_first(times, wraps=self.is_clock and not self.has_date):
            times, lines = times[::-1], lines[::-1]
        if self.has_date:
            return times, np.zeros_like(times), lines
        return *gaps.unwind(times, self.is_clock), lines

    def _gaps(
        self, times: Integers, periods: Integers, lines: Integers
    ) -> tuple[Integers, Integers, Flags]:
        order = np.lexsort((times, periods))
        if not self.has_date and (np.diff(order) < 0).any():
            self.remarks.append("some rows are out of order, and were sorted by time")
        times, same = times[order], np.diff(periods[order]) == 0
        closed = gaps.closures(times, same) if self.is_clock else ~same
        return np.diff(times), lines[order][1:], closed

    def _log(self, times: Integers, periods: Integers, lines: Integers) -> Integers:
        if self.is_clock and periods.any():
            times = times + periods * DAY
            self.remarks.append("where the clock goes back, a new day is taken to begin")
        if len(falls := np.flatnonzero(np.diff(times) < 0)):
            raise ValueError(f"line {lines[falls[0] + 1]} is out of order; sort the rows by time")
        if not self.is_clock and times[0] < 0:
            raise ValueError(f"line {lines[0]} is a negative time")
        return times - times[0] if self.is_clock else times
