"""Puts the stamps of a log on one scale of time."""

from datetime import date
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data import gaps
from simmodels.data.cells import Cells
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.logs.options import STAMP_ROLES, LogOptions
from simmodels.data.logs.table import LogColumns, as_texts
from simmodels.data.notes import SHEET, Notes
from simmodels.data.stamps import (
    DAY,
    SECOND,
    Stamps,
    columns_of_days,
    date_of,
    plain_stamps,
    read_days,
    read_stamps,
    short_way_round,
    stamps_of_columns,
)
from simmodels.data.suspects import find_stand_ins
from simmodels.errors import quote
from simmodels.text.quantities import SECONDS, UNITS


class Moments(NamedTuple):
    """The times of each row by role, NaN where there is none."""

    times: dict[str, Floats]
    shifts: Floats  # what each row's own clock is ahead of those times, at its earliest stamp
    unit: str | None
    has_clock: bool  # then the times are seconds since the midnight before the first
    has_days: bool  # which the log gives: by dates, or by a sheet for each
    is_unread: Flags  # the rows with a cell that is not empty, and is no time either
    first_day: date | None  # the date that begins at that midnight, if the log has dates


def read_moments(table: LogColumns, jobs: Integers, options: LogOptions, notes: Notes) -> Moments:
    """Reads all the columns of stamps together, so that they are read alike."""
    roles = [role for role in STAMP_ROLES if role in table.columns]
    values, unit, is_filled = _read(table, roles, options)
    has_clock = isinstance(values, Stamps)
    times = (values.times if isinstance(values, Stamps) else values).reshape(len(roles), -1)
    times = np.where(np.isfinite(times), times, np.nan)
    is_unread = np.logical_or.reduce(np.isnan(times) & is_filled.reshape(times.shape))
    has_days = bool(table.days) or len(np.unique(table.lines // SHEET)) > 1
    shifts = np.zeros(len(table.lines))
    first_day = None
    if isinstance(values, Stamps) and not np.isnan(times).all():
        has_days |= values.has_date
        by_role = values.shifts.reshape(times.shape)
        is_stand_in = find_stand_ins((times + by_role).T, values.has_date).T
        notes.add("kept", table.lines[is_stand_in.any(axis=0)], "a time of 0 stands for none")
        times[is_stand_in] = np.nan
        shifts = by_role[np.nan_to_num(times, nan=np.inf).argmin(axis=0), np.arange(len(shifts))]
        if not values.has_date:
            has_time = ~np.isnan(times).all(axis=0)
            times = _on_days(times, table, jobs, options, notes)
            is_unread |= has_time & np.isnan(times).all(axis=0)  # its day is faulty
        first_day = date_of(int(np.nanmin(times)))
        times = (times - np.nanmin(times) // DAY * DAY) / SECOND
    by_name = dict(zip(roles, times, strict=True))
    if "duration" in table.columns:
        lengths, is_given = _durations(table, unit, options)
        is_unread |= is_given & np.isnan(lengths)
        if "start" in by_name:
            by_name["end"] = by_name["start"] + lengths
        else:
            by_name["start"] = by_name["end"] - lengths
    return Moments(by_name, shifts / SECOND, unit, has_clock, has_days, is_unread, first_day)


def _durations(table: LogColumns, unit: str | None, options: LogOptions) -> tuple[Floats, Flags]:
    """The lengths of the work in the unit of the stamps, and which cells are not empty."""
    texts = as_texts(table.columns["duration"])
    heading = table.headings["duration"]
    named = UNITS.get(unit_in_heading(heading) or "") or options.unit
    lengths, own = read_lengths(Cells(texts, table.lines.tolist(), 1), heading, named, None)
    if bool(own) != bool(unit):
        raise ValueError(f"give the unit of the numbers under {quote(heading)} with --unit")
    factor = float(SECONDS[own] / SECONDS[unit]) if own and unit else 1
    return lengths * factor, np.fromiter(map(bool, texts), dtype=bool)


def _read(
    table: LogColumns, roles: list[str], options: LogOptions
) -> tuple[Stamps | Floats, str | None, Flags]:
    """The columns one after another, their unit, and which cells are not empty."""
    import pandas as pd

    columns = [table.columns[role] for role in roles]
    kinds = {column.dtype.kind for column in columns}
    if kinds == {"M"}:
        of_frame = stamps_of_columns(columns)
        return of_frame, "s", ~np.isnan(of_frame.times)
    if kinds == {"m"}:
        seconds = pd.concat(columns).dt.total_seconds().to_numpy(float)
        return seconds, "s", ~np.isnan(seconds)
    is_own = "outcome" in table.columns
    if is_own and kinds <= set("iuf"):
        numbers = pd.concat(columns).to_numpy(float, na_value=np.nan)
        return numbers, options.unit, ~np.isnan(numbers)
    if not options.stamp_format and (plain := plain_stamps(pd.concat(columns, ignore_index=True))):
        return plain, "s", ~np.isnan(plain.times)
    texts = [text for column in columns for text in as_texts(column)]
    cells = Cells(texts, table.lines.tolist() * len(roles), 1)
    is_filled = np.fromiter(map(bool, texts), dtype=bool)
    stamps = not is_own and read_stamps(cells, options.unit, options.stamp_format, bool(table.days))
    if stamps:
        return stamps, "s", is_filled
    if options.date and table.days:
        raise ValueError("--date is for clock times with no day, and these are not; remove it")
    heading = table.headings[roles[0]]
    named = UNITS.get(unit_in_heading(heading) or "")
    numbers, unit = read_lengths(cells, heading, options.unit or named, None)
    return numbers, unit, is_filled


def _on_days(
    clocks: Floats, table: LogColumns, jobs: Integers, options: LogOptions, notes: Notes
) -> Floats:
    """Gives days to clock times: those of a column, or else by where the clock goes back."""
    import pandas as pd

    # A row's day is that of its earliest stamp. The others may lie past midnight.
    anchors = pd.DataFrame(clocks).bfill().to_numpy()[0]
    offsets = short_way_round(clocks - anchors, has_date=False)
    anchors = (anchors + np.fmin.reduce(offsets)) % DAY
    offsets = (clocks - anchors) % DAY
    if days := columns_of_days(table.days):
        cells = Cells(list(days[0]), table.lines.tolist(), 1)
        return read_days(cells, days, options.stamp_format) + anchors + offsets
    sheets = table.lines // SHEET
    jobs = sheets * (jobs.max() + 2) + jobs  # each sheet is a day of its own
    rows = pd.DataFrame({"job": jobs, "clock": anchors, "line": table.lines, "sheet": sheets})
    firsts = rows.dropna().drop_duplicates("job")
    timeline = gaps.one_after_another(
        [
            gaps.in_order(of_sheet.clock.to_numpy(), of_sheet.line.to_numpy(), True, False, notes)
            for _, of_sheet in firsts.groupby("sheet")
        ]
    )
    times, lines = gaps.day_after_day(timeline, True, notes)
    by_job = pd.Series(times, index=firsts.set_index("line").job[lines].to_numpy())
    began = by_job.reindex(jobs).to_numpy()
    placed: Floats = began + short_way_round(anchors - began, has_date=False) + offsets
    return placed
