"""Puts the stamps of a log on one scale of time."""

import re
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data import gaps
from simmodels.data.cells import Cells
from simmodels.data.lengths import read_lengths, unit_in_heading
from simmodels.data.logs.options import STAMP_ROLES, LogOptions
from simmodels.data.logs.table import Table, as_texts
from simmodels.data.notes import SHEET, Notes
from simmodels.data.stamps import DAY, SECOND, Stamps, on_days, read_stamps, short_way_round
from simmodels.text.quantities import UNITS

if TYPE_CHECKING:
    import pandas as pd

_MANY_STAMPS = 20_000
_PLAIN_STAMP = re.compile(r"(\d{4}[-/]\d\d[-/]\d\d|\d\d[./]\d\d[./]\d{4})[ T]\d\d:\d\d[:.\d]*Z?")


class Moments(NamedTuple):
    """The times of each row by role, NaN where there is none."""

    times: dict[str, Floats]
    unit: str | None
    has_clock: bool  # then the times are seconds since the midnight before the first
    has_days: bool  # which the log gives: by dates, or by a sheet for each
    is_unread: Flags  # the rows with a cell that is not empty, and is no time either


def read_moments(table: Table, jobs: Integers, options: LogOptions, notes: Notes) -> Moments:
    """Reads all the columns of stamps together, so that they are read alike."""
    roles = [role for role in STAMP_ROLES if role in table.columns]
    values, unit, is_filled = _read(table, roles, options)
    has_clock = isinstance(values, Stamps)
    times = (values.times if isinstance(values, Stamps) else values).reshape(len(roles), -1)
    times = np.where(np.isfinite(times), times, np.nan)
    is_unread = np.logical_or.reduce(np.isnan(times) & is_filled.reshape(times.shape))
    has_days = bool(table.days) or len(np.unique(table.lines // SHEET)) > 1
    if isinstance(values, Stamps) and not np.isnan(times).all():
        has_days |= values.has_date
        if not values.has_date:
            times = _on_days(times, table, jobs, options, notes)
        times = (times - np.nanmin(times) // DAY * DAY) / SECOND
    return Moments(dict(zip(roles, times, strict=True)), unit, has_clock, has_days, is_unread)


def _read(
    table: Table, roles: list[str], options: LogOptions
) -> tuple[Stamps | Floats, str | None, Flags]:
    """The columns one after another, their unit, and which cells are not empty."""
    import pandas as pd

    columns = [table.columns[role] for role in roles]
    kinds = {column.dtype.kind for column in columns}
    if kinds == {"M"}:
        joined = pd.concat([column.dt.tz_localize(None) for column in columns])
        times = (joined - pd.Timestamp(0)) / pd.Timedelta(microseconds=1)
        return Stamps(times.to_numpy(float), True), "s", joined.notna().to_numpy()
    if kinds == {"m"}:
        seconds = pd.concat(columns).dt.total_seconds().to_numpy(float)
        return seconds, "s", ~np.isnan(seconds)
    is_own = "outcome" in table.columns
    if is_own and kinds <= set("iuf"):
        numbers = pd.concat(columns).to_numpy(float, na_value=np.nan)
        return numbers, options.unit, ~np.isnan(numbers)
    if not options.stamp_format and (plain := _plain_stamps(columns)):
        return plain, "s", ~np.isnan(plain.times)
    texts = [text for column in columns for text in as_texts(column)]
    cells = Cells(texts, table.lines.tolist() * len(roles), 1)
    is_filled = np.fromiter(map(bool, texts), dtype=bool)
    if not is_own and (stamps := _stamps(cells, options, bool(table.days))):
        return stamps, "s", is_filled
    if options.date and table.days:
        raise ValueError("--date is for clock times with no day, and these are not; remove it")
    heading = table.headings[roles[0]]
    named = UNITS.get(unit_in_heading(heading) or "")
    numbers, unit = read_lengths(cells, heading, options.unit or named, None)
    return numbers, unit, is_filled


def _plain_stamps(columns: list["pd.Series[Any]"]) -> Stamps | None:
    """Reads many stamps quickly, if all are written alike, in a form that leaves no doubt."""
    import pandas as pd

    if len(columns[0]) < _MANY_STAMPS or not _PLAIN_STAMP.fullmatch(str(columns[0].iloc[0])):
        return None
    texts = pd.concat(columns)
    first = texts.iloc[0]
    orders = {".": [True], "/": [True, False]}.get(first[2], [False])  # is the day first?
    with warnings.catch_warnings(action="ignore"):
        patterns = {pd.tseries.api.guess_datetime_format(first, dayfirst=each) for each in orders}
    readings = []
    for pattern in filter(None, patterns):
        with suppress(ValueError):
            readings.append(pd.to_datetime(texts, format=pattern, cache=False).dt.tz_localize(None))
    if len(readings) != 1:
        return None
    times = (readings[0] - pd.Timestamp(0)) / pd.Timedelta(microseconds=1)
    return Stamps(times.to_numpy(float), True)


def _stamps(cells: Cells, options: LogOptions, has_days: bool) -> Stamps | None:
    stamps = read_stamps(cells, options.unit, options.stamp_format)
    day_pattern, clock_pattern = _patterns(options)
    if has_days and day_pattern and stamps and np.isnan(stamps.times).all():
        return read_stamps(cells, options.unit, clock_pattern)  # the format spans both columns
    return stamps


def _patterns(options: LogOptions) -> tuple[str, str]:
    day, *clock = re.split(r"[\sT,_]*(?=%[HI]|^%M)", options.stamp_format or "", maxsplit=1)
    return day, "".join(clock)


def _on_days(
    clocks: Floats, table: Table, jobs: Integers, options: LogOptions, notes: Notes
) -> Floats:
    """Gives days to clock times: those of a column, or else by where the clock goes back."""
    import pandas as pd

    # A row's day is that of its earliest stamp. The others may lie past midnight.
    anchors = pd.DataFrame(clocks).bfill().to_numpy()[0]
    offsets = short_way_round(clocks - anchors, has_date=False)
    anchors = (anchors + np.fmin.reduce(offsets)) % DAY
    offsets = (clocks - anchors) % DAY
    days = list(dict.fromkeys(map(tuple, table.days.values())))
    if len(days) > 1:
        advice = "give --date as one of them, or as none"
        raise ValueError(f"the day may be in column {' or '.join(table.days)}; {advice}")
    if days:
        cells = Cells(list(days[0]), table.lines.tolist(), 1)
        dated: Floats = on_days(Stamps(anchors, False), cells, days, _patterns(options)[0]).times
        return dated + offsets
    sheets = table.lines // SHEET
    jobs = sheets * (jobs.max() + 2) + jobs  # each sheet is a day of its own
    rows = pd.DataFrame({"job": jobs, "clock": anchors, "line": table.lines, "sheet": sheets})
    firsts = rows.dropna().drop_duplicates("job")
    timeline = gaps.one_after_another(
        [
            gaps.in_order(own.clock.to_numpy(), own.line.to_numpy(), True, False, notes)
            for _, own in firsts.groupby("sheet")
        ]
    )
    times, lines = gaps.day_after_day(timeline, True, notes)
    by_job = pd.Series(times, index=firsts.set_index("line").job[lines].to_numpy())
    began = by_job.reindex(jobs).to_numpy()
    placed: Floats = began + short_way_round(anchors - began, has_date=False) + offsets
    return placed
