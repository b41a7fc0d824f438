"""Reads times from a data file: lengths, starts and ends, gaps, or a log of arrivals."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data import gaps, suspects
from simmodels.data.columns import Columns, pick_columns
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.notes import Notes
from simmodels.data.series import Series
from simmodels.data.stamps import DAY, GIVE_FORMAT, SECOND, Stamps, on_days, read_stamps
from simmodels.data.tables import read_rows
from simmodels.errors import ModelError
from simmodels.text.quantities import SECONDS, UNITS

_NO_STAMP = f"not a time, or unlike the other stamps in date or zone; correct it, or {GIVE_FORMAT}"


class Source(NamedTuple):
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
    """The times that were read from a file, in `unit` or as bare numbers, and their lines."""

    times: Series
    unit: str | None
    unit_in_heading: str | None
    lines: Integers  # of each time; a gap has the line of its later stamp
    rows: Integers  # the lines that were used, in order, those with no gap before them included
    first: int | None  # in a log of stamps, the one that the times count from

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
        return _read_once(source, time_unit, status.st_mtime_ns, status.st_size, Path.cwd())
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{source.file}: cannot be read: {str(error.strerror).lower()}") from None
    except ValueError as error:
        raise ModelError(f"{source.file}: {error}") from None


@lru_cache(maxsize=16)  # every design of a sweep asks again
def _read_once(source: Source, time_unit: str | None, *version: Any) -> Observations:
    notes = Notes(source.file)
    wanted = [source.start, source.end] if source.start else [source.gaps or source.column]
    are_stamps = bool(source.start or source.gaps or source.is_log)
    dates = source.date.split(",", len(wanted) - 1) if source.date else None
    if not are_stamps or (source.date or "").casefold() == "none":
        dates = []
    fewest = max(len(wanted), *(int(n[:6]) if n and n.isdecimal() else 1 for n in wanted))
    table = read_rows(source.file, source.sheet, source.encoding, fewest)
    columns = pick_columns(table, wanted, dates, notes)

    stamps = _dated_stamps(source, columns, bool(dates)) if are_stamps or source.format else None
    unit: str | None = "s"
    step = Fraction(1, SECOND)
    if stamps:
        values = stamps.times
    else:
        values, unit = read_lengths(columns.cells, columns.heading, source.unit, time_unit)
        exact = Series.rounded(np.nan_to_num(values))
        step = exact.step
        values = np.where(np.isnan(values), np.nan, exact.steps)
    times, rows = _usable_rows(values, columns, stamps if are_stamps else None, source, notes)

    lines = rows
    if source.gaps or source.is_log:
        timeline = gaps.in_order(times, rows, bool(stamps), bool(stamps and stamps.has_date), notes)
        rows = timeline.lines
        arrange = gaps.open_gaps if source.gaps else gaps.day_after_day
        times, lines = arrange(timeline, bool(stamps), notes)
        notes.require_rows(len(times))
    if not source.is_log:
        far = suspects.find_outliers(times, bool(stamps), one_in=4 if source.gaps else 8)
        mean = f"{times[~far].mean() * step:.5g} {unit or ''}".strip()
        notes.add("kept", lines[far], f"a time far longer than the rest, which average {mean}")
    first = int(times[0]) if source.is_log and stamps else None
    series = Series(times.astype(np.int64) - (first or 0), step, source.file, notes.sentences)
    named = UNITS.get(unit_in_heading(columns.heading) or "")
    return Observations(series, unit, named, lines, rows, first)


def _dated_stamps(source: Source, columns: Columns, is_named: bool) -> Stamps | None:
    """The stamps, on the days of other columns. `is_named` says that the user chose those."""
    cells = columns.cells
    stamps = read_stamps(cells, source.unit, source.format)
    day_pattern, *rest = re.split(r"[\sT,_]*(?=%[HI]|^%M)", source.format or "", maxsplit=1)
    if columns.days and day_pattern and stamps and np.isnan(stamps.times).all():
        stamps = read_stamps(cells, source.unit, "".join(rest))  # the format spans both columns
    if stamps is None or stamps.has_date:
        if is_named:
            raise ValueError("'date' is for clock times with no day, and these are not; remove it")
        return stamps
    days = list(dict.fromkeys(map(tuple, columns.days.values())))
    if len(days) > 1 and not is_named:
        advice = "give 'date' as one of them, as START,END or as none"
        raise ValueError(f"the day may be in column {' or '.join(columns.days)}; {advice}")
    # One day for both a start and an end makes no difference.
    return on_days(stamps, cells, days, day_pattern) if len(days) == cells.width else stamps


def _usable_rows(
    values: Floats, columns: Columns, stamps: Stamps | None, source: Source, notes: Notes
) -> tuple[Floats, Integers]:
    """The time in each row, or its end less its start, and the lines; faulty rows are named."""
    table = values.reshape(-1, columns.cells.width)
    texts = np.array(columns.cells.texts, dtype=object).reshape(table.shape)
    lines = np.array(columns.cells.lines, dtype=np.int64)
    is_kept = np.ones(len(lines), dtype=bool)

    def leave_out(rows: Flags, reason: str, example: str = "") -> None:
        notes.add("left out", lines[rows & is_kept], reason, example)
        is_kept[rows] = False

    is_summary = suspects.find_summaries(table[:, 0], columns.labels, columns.is_numbered)
    leave_out(is_summary, "a summary, or the sum of the rows above")
    if stamps:
        leave_out(suspects.find_stand_ins(table, stamps.has_date), "a time of 0 stands for none")
    leave_out((texts == "").any(axis=1), "an empty cell")
    times = np.diff(table, prepend=0)[:, -1]
    is_unread = np.isnan(times) & is_kept
    words = texts[is_unread, np.isnan(table[is_unread]).argmax(axis=1)].tolist()
    leave_out(is_unread, _NO_STAMP if stamps else "not a time", *words[:1])
    if source.start and stamps and not stamps.has_date:
        times[times < -DAY / 2] += DAY  # the job has passed midnight
    is_negative = (times < 0) & (not source.gaps and not source.is_log)
    leave_out(is_negative, "the end is before the start" if source.start else "a negative time")
    # Many rows may say "none", but many different words are a wrong column.
    notes.require_rows(int(is_kept.sum()), faults=len(set(words)) + is_negative.sum())
    return times[is_kept], lines[is_kept]
