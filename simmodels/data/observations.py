"""Times from a data file: lengths, starts and ends, gaps between stamps, or a log of arrivals."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data import gaps, suspects
from simmodels.data.columns import pick_columns
from simmodels.data.dates import read_dated_stamps
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.notes import Notes
from simmodels.data.series import Series
from simmodels.data.stamps import DAY, GIVE_FORMAT, SECOND
from simmodels.data.tables import read_rows
from simmodels.errors import ModelError
from simmodels.text.quantities import SECONDS, UNITS

_NO_STAMP = f"not a time, or unlike the other stamps in date or zone; correct it, or {GIVE_FORMAT}"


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
    first: int | None  # in a log of stamps, the one that the times count from
    since_midnight: int  # its time of day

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
    """Takes the wanted columns, and narrows `table` and `lines` down to the observations."""

    def __init__(self, source: Source, time_unit: str | None) -> None:
        self.source = source
        self.notes = Notes(source.file)
        wanted = [source.start, source.end] if source.start else [source.gaps or source.column]
        fewest = max(len(wanted), *(int(n[:6]) if n and n.isdecimal() else 1 for n in wanted))
        self.are_stamps = bool(source.start or source.gaps or source.is_log)
        dates = source.date.split(",", len(wanted) - 1) if source.date else None
        if not self.are_stamps or (source.date or "").casefold() == "none":
            dates = []
        rows = read_rows(source.file, source.sheet, source.encoding, fewest)
        self.columns = found = pick_columns(rows, wanted, dates, self.notes)
        self.notes.add("left out", found.too_wide, "more cells than headings; quote any separator")
        self.faults = len(found.too_wide)
        self.lines = np.array(found.cells.lines, dtype=np.int64)
        self.stamps = None
        if len(self.lines) and (self.are_stamps or source.format):
            self.stamps = read_dated_stamps(
                found.cells, found.dates, bool(dates), source.unit, source.format
            )
        self.has_date = bool(self.stamps and self.stamps.has_date)
        self.unit: str | None = "s"
        self.step = Fraction(1, SECOND)
        if self.stamps:
            times = self.stamps.times
        else:
            values, self.unit = read_lengths(found.cells, found.heading, source.unit, time_unit)
            exact = Series.rounded(np.nan_to_num(values))
            self.step = exact.step
            times = np.where(np.isnan(values), np.nan, exact.steps)
        self.table = times.reshape(-1, len(wanted))

    def read(self) -> Observations:
        """The times that the source asks for."""
        mistyped = self._keep_times()
        rows = self.lines
        if len(rows) and (self.source.gaps or self.source.is_log):
            is_clock = bool(self.stamps)
            timeline = gaps.in_order(self.table[:, 0], rows, is_clock, self.has_date, self.notes)
            mistyped += np.setdiff1d(rows, timeline.lines, assume_unique=True).tolist()
            rows = timeline.lines
            if self.source.gaps:
                times, lines = gaps.open_gaps(timeline, is_clock, mistyped, self.notes)
            else:
                times, lines = gaps.day_after_day(timeline, is_clock, self.notes)
        else:
            times = self._lengths()
            lines = self.lines
            rows = self.lines
        if not len(times) or len(rows) < self.faults:
            raise ValueError("; ".join(["too few rows can be used", *self.notes.sentences]))
        first = None
        since_midnight = 0
        if self.source.is_log and self.stamps:
            zones = np.broadcast_to(self.stamps.zones, len(self.stamps.times))
            first = int(times[0])
            since_midnight = int(first + zones[self.columns.cells.lines.index(lines[0])]) % DAY
            times = times - first
        elif not self.source.is_log:
            far = suspects.far_above(times, 5, 4 if self.source.gaps else 8)
            mean = f"{times[~far].mean() * self.step:.5g} {self.unit or ''}".strip()
            reason = f"a time far longer than the rest, which average {mean}"
            self.notes.add("kept", lines[far], reason)
        series = Series(times.astype(np.int64), self.step, self.source.file, self.notes.sentences)
        named = UNITS.get(unit_in_heading(self.columns.heading) or "")
        return Observations(series, self.unit, named, lines, rows, first, since_midnight)

    def _leave_out(self, rows: Flags, reason: str, example: str = "") -> None:
        self.notes.add("left out", self.lines[rows], reason, example)
        self.table = self.table[~rows]
        self.lines = self.lines[~rows]

    def _keep_times(self) -> list[int]:
        """Leaves out the rows that hold no time, and gives the lines that seem mistyped."""
        cells = self.columns.cells
        unread = np.flatnonzero(np.isnan(self.table)).tolist()
        texts = {cells.lines[index // cells.width]: cells.texts[index] for index in unread}
        labels = self.columns.labels
        is_summary = suspects.summaries(self.table[:, 0], labels, self.columns.is_numbered)
        never = np.zeros_like(is_summary)
        if self.stamps and self.are_stamps:
            local = (self.stamps.times + self.stamps.zones).reshape(self.table.shape)
            never = suspects.stand_ins(local, self.has_date)
        elif self.source.start:
            never[1:] = (self.table[1:] == 0).all(axis=1)
        totals = [row for row in labels if suspects.TOTAL.fullmatch(labels[row])]
        named = self.lines[totals][~is_summary[totals]]
        self.notes.add("kept", named, "it begins like a total, but does not add up")
        self._leave_out(never, "a time of 0 stands for none")
        self._leave_out(is_summary[~never], "a summary, not an observation")
        self._leave_out(np.isin(self.lines, [n for n in texts if not texts[n]]), "an empty cell")
        is_unread = np.isnan(self.table.sum(axis=1))
        words = {line: texts[line] for line in self.lines[is_unread].tolist()}
        mistyped = [line for line, text in words.items() if re.search(r"\d", text)]
        # Many rows may say "none", but many different words are a wrong column.
        self.faults += max(len(mistyped), len(set(words.values())))
        reason = _NO_STAMP if self.stamps and mistyped else "not a time"
        self._leave_out(is_unread, reason, next(iter(words.values()), ""))
        return mistyped

    def _lengths(self) -> Floats:
        if not self.source.start:
            is_total = suspects.unlabelled_total(self.table[:, 0])
            self._leave_out(is_total, "the sum of the rows above")
        elif self.stamps and not self.has_date:
            self.table = self.table + np.array([0, DAY]) * (np.diff(self.table) < -DAY / 2)
        is_negative = np.diff(self.table, prepend=0)[:, -1] < 0
        self.faults += is_negative.sum()
        reason = "the end is before the start" if self.source.start else "a negative time"
        self._leave_out(is_negative, reason)
        if self.source.start and self.stamps and len(self.lines):
            reason = "a wrong hour or day, since other jobs come and go meanwhile"
            self._leave_out(suspects.wrong_hours(*self.table.T), reason)
        return np.diff(self.table, prepend=0)[:, -1]
