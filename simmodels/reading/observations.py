"""Times from a data file: lengths, starts and ends, gaps between stamps, or a log of arrivals."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmodels.errors import ModelError
from simmodels.reading import gaps, suspects
from simmodels.reading.cells import has_digit
from simmodels.reading.columns import pick_columns
from simmodels.reading.dates import read_dated_stamps
from simmodels.reading.lengths import read_lengths, unit_in_heading
from simmodels.reading.notes import Notes
from simmodels.reading.quantities import SECONDS
from simmodels.reading.series import Flags, Floats, Integers, Series
from simmodels.reading.stamps import DAY, GIVE_FORMAT, SECOND
from simmodels.reading.tables import read_table

_CLOSED = "the gap before it is a time when the place was closed, or not observed"
_NO_STAMP = f"not a time, or unlike the other stamps in its date or zone; {GIVE_FORMAT} if it is"


@dataclass(frozen=True)
class Source:
    """A data file, and the keys that say what to take from it."""

    file: Path
    sheet: str | None = None
    encoding: str | None = None
    column: str | None = None
    unit: str | None = None
    start: str | None = None
    end: str | None = None
    gaps: str | None = None
    date: str | None = None
    format: str | None = None
    is_log: bool = False  # the column holds times of arrival


class Observations(NamedTuple):
    """Times in `unit`, or bare numbers."""

    times: Series
    unit: str | None
    unit_in_heading: str | None
    lines: Integers  # of each time; a gap has the line of its later stamp
    rows: Integers  # the lines that were used, in order, those with no gap before them included
    first: int | None = None  # in a log of clock times, the stamp that the times count from
    midnight: int = 0  # the one before it

    def in_unit(self, time_unit: str | None) -> Series:
        """The times in a model's unit."""
        if self.unit is None:
            return self.times
        if time_unit is None:
            raise ValueError("the data have units, but there is no time_unit; add 'time_unit: min'")
        return replace(self.times, step=self.times.step * SECONDS[self.unit] / SECONDS[time_unit])


def read_observations(source: Source, time_unit: str | None) -> Observations:
    """Reads the file, unless it has not changed since it was last read."""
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
        self.source = source
        self.notes = Notes()
        wanted = [source.start, source.end] if source.start else [source.gaps or source.column]
        fewest = max(len(wanted), *(int(n[:6]) if n and n.isdecimal() else 1 for n in wanted))
        table = read_table(source.file, source.sheet, source.encoding, fewest)
        self.are_lengths = not (source.start or source.gaps or source.is_log)
        dates = source.date.split(",", len(wanted) - 1) if source.date else None
        if self.are_lengths or (source.date or "").casefold() == "none":
            dates = []
        self.columns = columns = pick_columns(table, wanted, dates, self.notes)
        self.lines = np.array(columns.cells.lines[:: len(wanted)], dtype=np.int64)
        self.faults = columns.misshapen
        self.stamps = None
        if len(self.lines) and (source.format or not self.are_lengths):
            self.stamps = read_dated_stamps(columns, source.unit, source.format, bool(dates))
        self.has_date = bool(self.stamps and self.stamps.has_date)
        self.unit: str | None
        if self.stamps:
            self.readings = self.stamps.readings
            self.step = Fraction(1, SECOND)
            self.unit = "s"
        else:
            heading = max(columns.headings, key=lambda heading: bool(unit_in_heading(heading)))
            values, self.unit = read_lengths(columns.cells, heading, source.unit, time_unit)
            exact = Series.rounded(np.nan_to_num(values))
            self.readings = [np.where(np.isnan(values), np.nan, exact.steps)]
            self.step = exact.step

    def read(self) -> Observations:
        tables = [times.reshape(-1, len(self.columns.headings)) for times in self.readings]
        usable = self._usable(tables[0])
        times, lines, rows = self._derive(tables[0], usable, self.notes)
        for other in tables[1:]:
            if not np.array_equal(times, self._derive(other, usable, Notes())[0]):
                raise self.stamps and self.stamps.doubt or ValueError
        if not len(times) or len(rows) < self.faults:
            verdict = "too few rows can be used" if self.notes.lines else "there are too few data"
            raise ValueError("; ".join([verdict, *self.notes.sentences()]))
        first = None
        midnight = 0
        if not self.source.is_log:
            self._name_outliers(times, lines)
        elif self.stamps:
            first = int(times[0])
            zone = np.broadcast_to(self.stamps.zones, len(self.lines))[self.lines == lines[0]][0]
            midnight = first - int((first + zone) % DAY)
            times = times - first
        told = tuple(self.notes.sentences(self.source.file))
        series = Series(times.astype(np.int64), self.step, self.source.file, told)
        named = unit_in_heading(self.columns.headings[0])
        named = named if named in SECONDS else None
        return Observations(series, self.unit, named, lines, rows, first, midnight)

    def _usable(self, table: Floats) -> Flags:
        """The rows that hold an observation."""
        columns = self.columns
        is_summary = suspects.summaries(table[:, 0], columns.labels, columns.is_numbered)
        for row in np.flatnonzero(is_summary):
            reason = "a summary, not an observation"
            self.notes.add("left out", [self.lines[row]], reason, columns.labels[row])
        unread = np.flatnonzero(np.isnan(table) & ~is_summary[:, None]).tolist()
        texts = {columns.cells.lines[index]: columns.cells.texts[index] for index in unread}
        for line, text in texts.items():
            reason = _NO_STAMP if self.stamps and has_digit(text) else "not a time"
            if self.has_date and columns.dates and has_digit(text):
                reason = "not a time, or its row has no date"
            self.notes.add("left out", [line], reason if text else "an empty cell", text)
        self.mistyped = [line for line, text in texts.items() if has_digit(text)]
        # Many rows may say "none" or nothing, but many different words are a wrong column.
        words = {text for text in texts.values() if text and not has_digit(text)}
        self.faults += len(self.mistyped) + len(words)
        usable = ~np.isnan(table).any(axis=1) & ~is_summary
        never = np.zeros_like(usable)
        if self.stamps and not self.are_lengths:
            local = (table.ravel() + self.stamps.zones).reshape(table.shape)
            never[usable] = suspects.stand_ins(local[usable], self.has_date)
        elif self.source.start:
            never[1:] = (table[1:] == 0).all(axis=1)
        self.notes.add("left out", self.lines[never], "a time of 0 stands for none")
        return usable & ~never

    def _derive(
        self, table: Floats, usable: Flags, notes: Notes
    ) -> tuple[Floats, Integers, Integers]:
        """The times that were asked for, the line of each, and all the lines that were used."""
        times = table[usable, 0]
        lines = self.lines[usable]
        if not len(times):
            return times, lines, lines
        if self.source.gaps or self.source.is_log:
            timeline = gaps.in_order(times, lines, bool(self.stamps), self.has_date, notes)
            if self.source.gaps:
                return self._gaps(timeline, np.setdiff1d(lines, timeline.lines, True), notes)
            return self._log(timeline, notes), timeline.lines, timeline.lines
        wrong = np.zeros(len(times), dtype=bool)
        if self.source.start:
            times = table[usable, 1] - times
            if self.stamps and not self.has_date:
                times[times < -DAY / 2] += DAY
            if self.stamps:
                wrong = suspects.wrong_hours(table[usable, 0], times)
            notes.add("left out", lines[wrong], "a wrong hour or day, as other jobs pass meanwhile")
        else:
            wrong[-1] = suspects.ends_in_total(times)
            notes.add("left out", lines[wrong], "the sum of the rows above, not an observation")
        reason = "the end is before the start" if self.source.start else "a negative time"
        notes.add("left out", lines[times < 0], reason)
        self.faults += int((times < 0).sum()) if notes is self.notes else 0
        kept = ~wrong & (times >= 0)
        return times[kept], lines[kept], lines[kept]

    def _gaps(
        self, timeline: gaps.Timeline, strays: Integers, notes: Notes
    ) -> tuple[Floats, Integers, Integers]:
        lines = timeline.lines[1:]
        closed = gaps.closures(timeline, bool(self.stamps))
        notes.add("left out", lines[closed], _CLOSED)
        # A job came at some time within the gap around a mistyped stamp, so that is two gaps.
        passed = np.union1d(self.mistyped, strays).searchsorted(timeline.lines)
        ranks = np.sort(timeline.lines).searchsorted(timeline.lines)
        kept = ~closed & ((np.diff(passed) == 0) | (np.abs(np.diff(ranks)) > 1))
        return np.diff(timeline.times)[kept], lines[kept], timeline.lines

    def _log(self, timeline: gaps.Timeline, notes: Notes) -> Floats:
        times, lines, periods = timeline
        restarts = lines[1:][np.diff(periods) > 0]
        if not self.stamps and len(restarts):
            raise ValueError(f"line {restarts[0]}: the times start again; replay one period")
        if not self.stamps and times[0] < 0:
            raise ValueError(f"line {lines[0]} is a negative time")
        notes.add("began a new day at", restarts, "the clock goes back; 'date' can name the days")
        if len(lines) > 1 and (np.diff(lines) < 0).all():
            notes.add("began at", lines[:1], "the rows are newest first")
        return times + periods * DAY

    def _name_outliers(self, times: Floats, lines: Integers) -> None:
        if (far := suspects.far_above(times, 5)).any():
            means = [f"{part.mean() * self.step:.5g}" for part in (times, times[~far])]
            effect = "the mean is {} if it stays and {} if not".format(
                *(f"{mean} {self.unit or ''}".strip() for mean in means)
            )
            what = "the gap before it is" if self.source.gaps else "it is"
            self.notes.add("kept", lines[far], f"{what} far longer than the rest; {effect}")
