"""Reads times from a data file: lengths, starts and ends, gaps, or a log of arrivals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data import gaps, selection, suspects
from simmodels.data.columns import Columns, columns_of_file, columns_of_frame, pooled
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.notes import SHEET, GatheredNotes, Notes
from simmodels.data.series import Series
from simmodels.data.source import Source
from simmodels.data.stamps import (
    DAY,
    GIVE_FORMAT,
    SECOND,
    Stamps,
    columns_of_days,
    date_of,
    read_days,
    read_stamps,
)
from simmodels.data.tables import read_content
from simmodels.errors import ModelError, quote
from simmodels.text.quantities import SECONDS, UNITS

_NO_STAMP = f"not a time, or unlike the other stamps in date or zone; correct it, or {GIVE_FORMAT}"
_MOST_FITTED_GROUPS = 200
_MOST_GROUPS_OF_GAPS = 10_000


class Observations(NamedTuple):
    """The times that were read from a file, in `unit` or as bare numbers, and their lines."""

    times: Series
    unit: str | None
    unit_in_heading: str | None
    lines: Integers  # of each time; a gap has the line of its later stamp
    rows: Integers  # the lines that were used, in order, those with no gap before them included
    first: int | None  # in a log of stamps, the one that the times count from
    watched: Floats | None = None  # in a selection from a log, the stamps of other rows too
    shifts: Integers | None = None  # in a log of stamps whose zone changes, as in `Stamps`

    @property
    def date(self) -> date | None:
        """The day of a log's first stamp, if its stamps have dates."""
        return date_of(self.by_the_clock().first or 0)

    def by_the_clock(self) -> "Observations":
        """A log with each time as its own clock shows it. They may then be out of order."""
        if self.shifts is None or self.first is None:
            return self
        steps = self.times.steps + self.shifts
        first = self.first + int(steps.min())
        times = replace(self.times, steps=steps - steps.min())
        return self._replace(times=times, first=first, shifts=None)

    def in_unit(self, time_unit: str | None) -> Series:
        """The times in a model's unit."""
        if self.unit is None:
            return self.times
        if time_unit is None:
            raise ValueError("the data have units, but there is no time_unit; add 'time_unit: min'")
        return replace(self.times, step=self.times.step * SECONDS[self.unit] / SECONDS[time_unit])


class _Table(NamedTuple):
    """All the rows of a file. A whole column settles how its cells are read, whatever is chosen."""

    values: Floats  # a row for each line, and a column for each that is wanted
    texts: Any
    lines: Integers
    is_summary: Flags
    is_stand_in: Flags
    stamps: Stamps | None
    step: Fraction
    unit: str | None
    heading: str
    keys: dict[str, selection.Key]


def read_observations(source: Source, time_unit: str | None, frame: Any = None) -> Observations:
    """Reads a frame, or else the source's content, or else its file."""
    with naming_the_file(source.file):
        if frame is not None:
            notes = Notes(source.file)
            return _selected(_read_table(source, time_unit, frame, notes), source, notes)
        if source.content is None:
            source = source._replace(content=read_content(source.file))
        return _read_once(source, time_unit)


def read_groups(
    source: Source, time_unit: str | None, frame: Any = None
) -> tuple[dict[str, Observations], tuple[str, ...]]:
    """The times for each value of the column `by`, and the notes that belong to no group."""
    notes = Notes(source.file)
    groups = {}
    with naming_the_file(source.file):
        table = _read_table(source, time_unit, frame, notes)
        rows = selection.selected_rows(table.keys, source.where, table.lines, notes)
        names, codes = table.keys[source.by or ""]
        for part in selection.split(codes[rows], _MOST_FITTED_GROUPS, "by"):
            name = names[codes[rows[part[0]]]]
            try:
                groups[name] = _observe(table, rows[part], source, Notes(source.file))
            except ValueError as error:
                notes.say(f"left out the group {quote(name)}: {error}")
        if not groups:
            raise ValueError("; ".join(["no group has times to use", *notes.sentences[:3]]))
    return groups, notes.sentences


@contextmanager
def naming_the_file(file: Path) -> Iterator[None]:
    """Begins the message of any mistake in the data with the name of their file."""
    try:
        yield
    except ModelError:
        raise
    except ValueError as error:
        raise ModelError(f"{file}: {error}") from None


@lru_cache(maxsize=16)  # a script may load one model again and again
def _read_once(source: Source, time_unit: str | None) -> Observations:
    notes = Notes(source.file)
    if not source.where:
        return _selected(_read_table(source, time_unit, None, notes), source, notes)
    any_values = source._replace(where=tuple((column, ()) for column, _ in source.where))
    table, notes.sentences = _last_table(any_values, time_unit)
    return _selected(table, source, notes)


@lru_cache(maxsize=1)  # each phase of a model may select its own rows from one long log
def _last_table(source: Source, time_unit: str | None) -> tuple[_Table, tuple[str, ...]]:
    notes = Notes(source.file)
    return _read_table(source, time_unit, None, notes), notes.sentences


def _selected(table: _Table, source: Source, notes: Notes) -> Observations:
    rows = selection.selected_rows(table.keys, source.where, table.lines, notes)
    return _observe(table, rows, source, notes)


def _read_table(source: Source, time_unit: str | None, frame: Any, notes: Notes) -> _Table:
    if frame is None:
        sheets = columns_of_file(source, notes)
    else:
        sheets = columns_of_frame(frame, source, notes)
    columns = pooled(sheets)
    stamps = None
    is_stand_in: Any = np.zeros(len(columns.cells.lines), dtype=bool)
    if source.has_stamps or source.format:
        stamps = read_stamps(columns.cells, source.unit, source.format, bool(columns.days))
    if stamps and source.has_stamps:
        local = (stamps.times + stamps.shifts).reshape(-1, columns.cells.width)
        is_stand_in = suspects.find_stand_ins(local, stamps.has_date).any(axis=1)
    stamps = _on_their_days(stamps, source, columns)
    unit: str | None = "s"
    step = Fraction(1, SECOND)
    if stamps:
        values = stamps.times
    else:
        values, unit = read_lengths(columns.cells, columns.heading, source.unit, time_unit)
        _refuse_counts(values, source, columns)
        exact = Series.rounded(np.nan_to_num(values))
        step = exact.step
        values = np.where(np.isnan(values), np.nan, exact.steps)
    values = values.reshape(-1, columns.cells.width)
    ends = np.cumsum([len(sheet.cells.lines) for sheet in sheets])
    summaries = [
        suspects.find_summaries(part, sheet.labels, sheet.is_numbered)
        for sheet, part in zip(sheets, np.split(values[:, 0], ends[:-1]), strict=True)
    ]
    return _Table(
        values=values,
        texts=np.array(columns.cells.texts, dtype=object).reshape(values.shape),
        lines=np.array(columns.cells.lines, dtype=np.int64),
        is_summary=np.concatenate(summaries),
        is_stand_in=is_stand_in,
        stamps=stamps if source.has_stamps else None,
        step=step,
        unit=unit,
        heading=columns.heading,
        keys=selection.read_keys(columns.keys, columns.days),
    )


def _observe(table: _Table, chosen: Integers, source: Source, notes: Notes) -> Observations:
    """The times in the rows that have these indices."""
    times, chosen = _usable_rows(table, chosen, source, notes)
    lines = rows = table.lines[chosen]
    if source.gaps:
        groups = rows // SHEET * SHEET
        if source.within:
            groups += table.keys[source.within].codes[chosen]
        times, lines, rows = _gaps_within(times, rows, groups, table.stamps, notes)
        if source.within and not len(times):
            raise ValueError(f"no two rows with the same {quote(source.within)} have a gap to use")
        notes.require_rows(len(times))
    elif source.is_log:
        times, lines = _arrivals(times, rows, table.stamps, notes)
        rows = lines
    if not source.is_log:
        is_clock = bool(table.stamps or source.format)
        far = suspects.find_outliers(times, is_clock, one_in=4 if source.gaps else 8)
        mean = f"{times[~far].mean() * table.step:.5g} {table.unit or ''}".strip()
        notes.add("kept", lines[far], f"a time far longer than the rest, which average {mean}")
    first = int(times[0]) if source.is_log and table.stamps else None
    series = Series(times.astype(np.int64) - (first or 0), table.step, source.file, notes.sentences)
    named = UNITS.get(unit_in_heading(table.heading) or "")
    watched = shifts = None
    if source.for_rates and table.keys and table.stamps and table.stamps.has_date:
        local = table.stamps.times + table.stamps.shifts
        watched = selection.signs_of_watching(local, [*table.keys.values()], chosen)
    if source.is_log and table.stamps and table.stamps.shifts.any():
        shifts = table.stamps.shifts_at(times).astype(np.int64)
    return Observations(series, table.unit, named, lines, rows, first, watched, shifts)


def _gaps_within(
    times: Floats, lines: Integers, groups: Integers, stamps: Stamps | None, notes: Notes
) -> tuple[Floats, Integers, Integers]:
    """The gaps within each group, their lines, and the lines of all the stamps in order."""
    gathered = GatheredNotes(notes.file)
    dated = bool(stamps and stamps.has_date)
    found = []
    for part in selection.split(groups, _MOST_GROUPS_OF_GAPS, "within"):
        timeline = gaps.in_order(times[part], lines[part], bool(stamps), dated, gathered)
        found.append((*gaps.open_gaps(timeline, stamps, gathered), timeline.lines))
    gathered.pass_to(notes)
    lengths, later_lines, rows = map(np.concatenate, zip(*found, strict=True))
    return lengths, later_lines, rows


def _arrivals(
    times: Floats, lines: Integers, stamps: Stamps | None, notes: Notes
) -> tuple[Floats, Integers]:
    """The times of a log in order, and their lines. With no dates, each sheet begins a day."""
    dated = bool(stamps and stamps.has_date)
    sheets = lines // SHEET * (not dated)
    parts = selection.split(sheets, _MOST_GROUPS_OF_GAPS, "sheet")
    timelines = [gaps.in_order(times[p], lines[p], bool(stamps), dated, notes) for p in parts]
    return gaps.day_after_day(gaps.one_after_another(timelines), bool(stamps), notes)


def _on_their_days(stamps: Stamps | None, source: Source, columns: Columns) -> Stamps | None:
    """The stamps, on the days of other columns if they have none of their own."""
    if stamps is None or stamps.has_date:
        if source.dates:
            raise ValueError("'date' is for clock times with no day, and these are not; remove it")
        return stamps
    days = columns_of_days(columns.days, most=len(source.dates or ()) or 1)
    if len(days) < columns.cells.width:  # one day for both a start and an end makes no difference
        return stamps
    times = read_days(columns.cells, days, source.format) + stamps.times
    return stamps._replace(times=times, has_date=True)


def _refuse_counts(numbers: Floats, source: Source, columns: Columns) -> None:
    """Asks about plain numbers that were to be times of arrival, unless they have a unit."""
    has_unit = source.unit or unit_in_heading(columns.heading) in SECONDS
    if not source.is_log or has_unit:
        return
    if suspects.may_be_counts(numbers, columns.is_by_period, source.for_rates):
        raise ValueError(
            f"the numbers under {quote(columns.heading)} may count the arrivals in each period, "
            "but a log has the time of one arrival in each row. For counts, write "
            "'rate: {file: FILE, count: COLUMN}'; for times, give their 'unit'"
        )


def _usable_rows(
    table: _Table, chosen: Integers, source: Source, notes: Notes
) -> tuple[Floats, Integers]:
    """The time in each row, or its end less its start, and its index; faulty rows are named."""
    values = table.values[chosen]
    texts = table.texts[chosen]
    lines = table.lines[chosen]
    stamps = table.stamps
    is_kept = np.ones(len(lines), dtype=bool)

    def leave_out(rows: Flags, reason: str, example: str = "") -> None:
        notes.add("left out", lines[rows & is_kept], reason, example)
        is_kept[rows] = False

    leave_out(table.is_summary[chosen], "a summary, or the sum of the rows above")
    leave_out(table.is_stand_in[chosen], "a time of 0 stands for none")
    leave_out((texts == "").any(axis=1), "an empty cell")
    times = np.diff(values, prepend=0)[:, -1]
    is_unread = np.isnan(times) & is_kept
    words = texts[is_unread, np.isnan(values[is_unread]).argmax(axis=1)].tolist()
    leave_out(is_unread, _NO_STAMP if stamps else "not a time", *words[:1])
    if source.start and stamps and not stamps.has_date:
        times[times < -DAY / 2] += DAY  # the job has passed midnight
    is_negative = (times < 0) & (not source.gaps and not source.is_log)
    leave_out(is_negative, "the end is before the start" if source.start else "a negative time")
    # Many rows may say "none", but many different words are a wrong column.
    notes.require_rows(int(is_kept.sum()), faults=len(set(words)) + is_negative.sum())
    return times[is_kept], chosen[is_kept]
