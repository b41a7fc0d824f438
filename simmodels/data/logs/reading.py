"""Reads an event log, from a file or a frame, into one table of visits."""

import os
import unicodedata
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.data.logs.moments import Moments, read_moments
from simmodels.data.logs.options import LogOptions
from simmodels.data.logs.pairing import pair_events, told_apart, with_handovers
from simmodels.data.logs.table import LogColumns, as_texts, table_of_file, table_of_frame
from simmodels.data.notes import Notes
from simmodels.data.selection import STRAY_ENDS, plain_label
from simmodels.data.stamps import DAY, GIVE_FORMAT, SECOND
from simmodels.data.suspects import find_far_rows, find_outliers
from simmodels.errors import ModelError, listing, quote
from simmodels.text.quantities import SECONDS

if TYPE_CHECKING:
    import pandas as pd

ONLY_PHASE = "service"  # the name of the phase, in a log that has no column for it
TIMES = ["arrived", "free", "ready", "start", "end", "left"]
_NO_NAMES = ("", "-", "nan", "n/a", "#n/a", "null", "none")
_COLUMNS = ["replication", "job", "phase", "type", "channel", *TIMES, "shift", "outcome", "line"]

SURELY_SOME = 5  # a day that should have had so many arrivals, and had none, was closed
_SHORTEST_NIGHT = 1 / 12  # of a day
_ROUNDING = 1e-9  # of a day
_CLOCKS_APART = 60  # seconds, by which the clocks of two systems may differ
_CLOCK_STEPS = (60, 1)  # seconds
_NUMBER_STEPS = (1, 0.1, 0.01)
_ONE_IN = 40  # at most so few rows are odd


@dataclass(frozen=True, eq=False)
class EventLog:
    """The visits of a log, job by job and in order of time, and notes on what was odd.

    The columns of `visits`; a time that is not known is NaN, and such a name is empty:
    - `replication`, `job`: numbers from 0. No two replications share a job's number
    - `phase`, `type`, `channel`: categories of text, as the log spells them
    - `arrived`: when the job joined the queue, if the log says
    - `free`: when the job left the last of its earlier visits
    - `ready`: the later of those two; at the latest `start`
    - `start`, `end`: of the work; `left`: after any blocking, or on giving up
    - `shift`: added to one of its times, this gives the time of day by the visit's own clock
    - `outcome`: done, abandoned or unfinished; in our own log also lost, scrapped and so on
    - `ends_lost`: whether a route lost the job at no phase, which only our own log tells
    - `line`: of the file
    """

    name: str
    visits: "pd.DataFrame"
    unit: str | None  # of the times; None for bare numbers
    has_clock: bool  # time 0 is the midnight before the first stamp
    roles: frozenset[str]  # the columns that the log has, such as arrived, phase and channel
    notes: tuple[str, ...]
    file: Path | None
    first_day: date | None  # the date that begins at time 0, if the log has dates
    steps: tuple[float, ...]  # to which people would round its times

    @property
    def is_own(self) -> bool:
        """Whether `run --log` wrote it. Each replication then starts empty at time 0."""
        return "outcome" in self.roles

    @cached_property
    def resolution(self) -> float:
        """The coarsest everyday step that divides all the stamps, or 0. Ours are not rounded."""
        stamps = np.append(self.visits.start, self.visits.end)
        stamps = stamps[~np.isnan(stamps)]
        for step in () if self.is_own else self.steps:
            counts = stamps / step
            if np.abs(counts - counts.round()).max() < 1e-4:
                return step
        return 0

    def in_unit(self, time_unit: str | None) -> "EventLog":
        """The same log in another unit. Bare numbers are taken to be in that unit already."""
        if self.unit is None or self.unit == time_unit:
            return replace(self, unit=time_unit)
        if time_unit is None:
            raise ModelError("the log has units, but there is no time_unit; add 'time_unit: min'")
        top, bottom = (SECONDS[self.unit] / SECONDS[time_unit]).as_integer_ratio()
        scaled = {name: self.visits[name] * top / bottom for name in (*TIMES, "shift")}
        steps = tuple(step * top / bottom for step in self.steps)
        return replace(self, visits=self.visits.assign(**scaled), unit=time_unit, steps=steps)


def read_event_log(source: Any, **options: Any) -> EventLog:
    """Reads the path of a file, or a pandas frame. The options are the fields of `LogOptions`."""
    chosen = LogOptions.of(options)
    file = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if (file is None and not hasattr(source, "iloc")) or getattr(source, "ndim", 2) != 2:
        raise ModelError("give the path of a log, or a pandas frame")
    notes = Notes(file or Path("the frame"))
    try:
        table = table_of_file(file, chosen, notes) if file else table_of_frame(source, chosen)
        table = table.selected(chosen.where, notes)
        rows = _names(table)
        moments = read_moments(table, rows.job.to_numpy(), chosen, notes)
        roles = frozenset(table.columns)
        del table  # its texts take far more memory than all that follows
        rows = rows.assign(**moments.times, shift=moments.shifts)
        visits = _visits(rows, moments, roles, chosen, notes)
        roles |= {"arrived"} if visits.arrived.notna().any() else set()
    except ModelError:
        raise
    except ValueError as error:
        raise ModelError(f"{notes.file}: {error}") from None
    first_day = moments.first_day
    if first_day and (days := int(visits.ready.min() * SECOND // DAY)):  # earlier rows were faulty
        visits[TIMES] -= days * DAY / SECOND
        first_day += timedelta(days)
    clock = moments.unit, moments.has_clock
    steps = _CLOCK_STEPS if moments.has_clock else _NUMBER_STEPS
    return EventLog(notes.file.name, visits, *clock, roles, notes.sentences, file, first_day, steps)


def _names(table: LogColumns) -> "pd.DataFrame":
    """The columns that are not times. A job with no name has the number -1."""
    import pandas as pd

    rows = pd.DataFrame({"line": table.lines})
    defaults = {"phase": ONLY_PHASE, "outcome": "done"}
    for role in ("replication", "phase", "type", "channel", "outcome", "event"):
        if role in table.columns:
            rows[role] = _categories(table.columns[role], "outcome" in table.columns)
        else:
            codes = np.zeros(len(rows), dtype=np.intp)
            rows[role] = pd.Categorical.from_codes(codes, pd.Index([defaults.get(role, "")]))
    rows["replication"] = rows.replication.cat.codes.astype(np.int64)
    rows["job"] = np.arange(len(rows))
    if "job" in table.columns:
        codes = _job_numbers(table.columns["job"])
        rows["job"] = np.where(codes < 0, -1, rows.replication * (codes.max() + 1) + codes)
    return rows


def _job_numbers(column: "pd.Series[Any]") -> Integers:
    """Letter case tells jobs apart, since some systems' keys differ in nothing else."""
    import pandas as pd

    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = as_texts(pd.Series(distinct))
    names = (unicodedata.normalize("NFKC", text).rstrip(STRAY_ENDS) for text in texts)
    known = [None if name.casefold() in _NO_NAMES else name for name in names]
    return pd.factorize(pd.Series(known, dtype=object))[0][codes]


def _categories(column: "pd.Series[Any]", is_own: bool) -> "pd.Categorical":
    """Names that differ only in letter case, spacing or a closing stop are one name."""
    import pandas as pd

    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    names = [" ".join(text.split()) for text in as_texts(pd.Series(distinct))]
    if is_own:  # a mark keeps a spreadsheet from taking such a name as a formula
        names = [n[1:] if n[:2] in ("'=", "'+", "'-", "'@") else n for n in names]
    merged, _ = pd.factorize(pd.Series([plain_label(name) for name in names]))
    firsts = np.unique(merged, return_index=True)[1]
    return pd.Categorical.from_codes(merged[codes], pd.Index([names[i] for i in firsts]))


def _visits(
    rows: "pd.DataFrame", moments: Moments, roles: frozenset[str], options: LogOptions, notes: Notes
) -> "pd.DataFrame":
    """Leaves out the faulty rows, and puts the rest in order."""
    import pandas as pd

    def without(table: "pd.DataFrame", is_faulty: Any, reason: str) -> "pd.DataFrame":
        notes.add("left out", table.line[is_faulty], reason)
        return table[~is_faulty] if is_faulty.any() else table

    count = len(rows)
    rows = without(rows, moments.is_unread, f"not a time, or unlike the others; {GIVE_FORMAT}")
    rows = without(rows, rows[list(moments.times)].isna().all(axis=1), "no times")
    is_loss = (rows.phase == "") & (rows.outcome == "lost")  # by a route that names no phase
    lost_jobs, rows = rows.job[is_loss], rows[~is_loss]
    count -= len(lost_jobs)
    rows = without(rows, (rows.job < 0) | (rows.phase == ""), "no job or no phase")
    notes.require_rows(len(rows), faults=count - len(rows))
    if "event" in roles:
        rows = pair_events(rows, notes)
    elif "time" in roles:
        rows = rows.assign(start=rows.time, end=rows.time)
    count = len(rows)
    rows = rows.reindex(columns=_COLUMNS)
    has_only_an_end = rows.start.isna() & rows.end.notna() & ~(rows.arrived <= rows.end)
    rows = without(rows, has_only_an_end, "an end with no start")
    rows = without(rows, rows.end < rows.start, "the end is before the start")
    if moments.has_clock and "duration" in roles:
        rows = with_handovers(rows, "end" if "start" in roles else "start")
    if moments.has_clock:
        is_early = (rows.arrived - rows.start).between(0, _CLOCKS_APART, "right")
        notes.add("kept", rows.line[is_early], "the start is just before the arrival, so no wait")
        rows = rows.assign(arrived=rows.arrived.mask(is_early, rows.start))
    rows = without(rows, rows.start < rows.arrived, "the start is before the arrival")
    notes.require_rows(len(rows), faults=count - len(rows))
    if "outcome" not in roles:
        if moments.has_days:
            is_far = find_far_rows(rows[["arrived", "start", "end"]].to_numpy(float))
            rows = without(rows, is_far, "far from every other stamp, as with a wrong year")
        rows = told_apart(rows, options.job_names, moments.has_clock, moments.has_days)
        goes_on = rows.start.groupby(rows.job).transform("max") >= rows.end
        rows = without(rows, rows.start.isna() & goes_on, "an end with no start")
        rows = _with_outcomes(rows, notes)
        rows = _without_forgotten_ends(rows, notes)
    seen = rows.arrived.fillna(rows.start)
    rows = rows.iloc[np.lexsort((rows.line, rows.end, rows.start, seen, rows.job))]
    if "outcome" not in roles:  # some logs repeat the arrival of the whole job on each of its rows
        is_repeat = (rows.job == rows.job.shift()) & (rows.arrived == rows.arrived.shift())
        rows = rows.assign(arrived=rows.arrived.mask(is_repeat & rows.left.shift().notna()))
    free = rows.left.groupby(rows.job).cummax().groupby(rows.job).shift()
    # In our own log, copies of a job wait side by side.
    ready = rows.arrived if "outcome" in roles else rows.arrived.clip(lower=free).fillna(free)
    rows = rows.assign(free=free, ready=ready.clip(upper=rows.start).fillna(rows.start))
    if "outcome" not in roles:
        reason = "a wait far longer than the rest, which may be real; check its stamps"
        notes.add("kept", rows.line[_overlong(rows, "ready", "start")], reason)
    if roles.isdisjoint(("outcome", "time")):
        rows = _without_markers(rows, notes)
    tidied = {n: rows[n].cat.remove_unused_categories() for n in ("phase", "type", "channel")}
    numbers = {name: pd.factorize(rows[name])[0] for name in ("replication", "job")}
    rows = rows.assign(ends_lost=rows.job.isin(lost_jobs))
    return rows.assign(**tidied, **numbers).reset_index(drop=True)


def _with_outcomes(rows: "pd.DataFrame", notes: Notes) -> "pd.DataFrame":
    """A job that never started gave up, if its row has an end or its turn is long past."""
    import pandas as pd

    queues = [rows.phase, rows.type]
    waits = rows.start - rows.arrived
    longest = waits.groupby(queues, observed=True).transform("max")
    last_served = rows.arrived.where(waits.notna()).groupby(queues, observed=True).transform("max")
    is_passed = rows.arrived + longest < last_served
    gave_up = rows.start.isna() & (rows.end.notna() | is_passed)
    is_open = rows.end.isna() & ~gave_up
    notes.add("kept", rows.line[gave_up], "no start, so the job is taken to have given up waiting")
    notes.add("kept", rows.line[is_open], "no end, so the visit counts as unfinished")
    names = pd.Index(["done", "unfinished", "abandoned"])
    outcome = pd.Categorical.from_codes(is_open + 2 * gave_up, names)
    return rows.assign(left=rows.end, end=rows.end.mask(gave_up), outcome=outcome)


def _overlong(rows: "pd.DataFrame", since: str, until: str) -> list[int]:
    """The rows where the time between two stamps is far longer than the rest, while others start.

    What lies still overnight, or through a breakdown, is passed by few others.
    """
    found = []
    for _, visits in rows[rows[until].notna()].groupby("phase", observed=True):
        begin, end = visits[since].to_numpy(), visits[until].to_numpy()
        starts = np.sort(visits.start.to_numpy())
        passed = starts.searchsorted(end) - starts.searchsorted(begin)
        is_long = find_outliers(end - begin, False, _ONE_IN)
        found += list(visits.index[is_long & find_outliers(passed + 1.0, False, _ONE_IN)])
    return found


def _without_forgotten_ends(rows: "pd.DataFrame", notes: Notes) -> "pd.DataFrame":
    forgotten = _overlong(rows, "start", "end")
    reason = "it is far later than any other's, as if it had been forgotten"
    notes.add("left out the end in", rows.line[forgotten], reason)
    rows = rows.copy()
    rows.loc[forgotten, ["end", "left", "outcome"]] = np.nan, np.nan, "unfinished"
    return rows


def _without_markers(rows: "pd.DataFrame", notes: Notes) -> "pd.DataFrame":
    """Drops phases such as Start and End, which take no time and only open or close a job."""
    by_job = rows.groupby("job")
    is_outermost = (rows.start <= by_job.start.transform("min")) | (
        rows.start >= by_job.start.transform("max")
    )
    next_wait = (rows.start - rows.ready).groupby(rows.job).shift(-1).fillna(0)
    is_apart = (rows.start - rows.ready + next_wait) > _CLOCKS_APART
    is_instant = (rows.end == rows.start) & ~is_apart
    is_mark = (is_outermost & is_instant).groupby(rows.phase, observed=True).all()
    if is_mark.all() or not is_mark.any():
        return rows
    names = list(is_mark.index[is_mark])
    is_marker = rows.phase.isin(names)
    reason = f"{listing([quote(name) for name in names[:6]])} only mark where a job begins or ends"
    notes.add("left out", rows.line[is_marker], f"the rows of {reason}")
    rows = rows[~is_marker]
    return rows.assign(free=rows.free.where(rows.job == rows.job.shift()))


def without_closed_days(log: EventLog, whole_weeks: bool) -> tuple[EventLog, int]:
    """The log as if each working day followed the last, and how many days that leaves out.

    A day is closed if it has no stamp, and no work goes on through it. A night shift is one day.
    With `whole_weeks`, only those are left out, so each day keeps its weekday.
    """
    if not (log.has_clock and log.unit):
        return log, 0
    visits = log.visits
    day = float(SECONDS["d"] / SECONDS[log.unit])
    days = visits[TIMES].add(visits["shift"], axis=0).to_numpy(float) / day
    days = np.floor(days - _turn_of_the_day(days) + _ROUNDING)
    is_known = ~np.isnan(days)
    stamped = np.unique(days[is_known])
    if visits.job.nunique() < SURELY_SOME * len(stamped):
        return log, 0
    # Each day with a stamp may be followed by some with none.
    empty = np.diff(stamped) - 1
    empty -= empty % 7 * whole_weeks
    starts, ends = (days[visits.end.notna(), TIMES.index(name)] for name in ("start", "end"))
    begun, ended = (np.sort(times).searchsorted(stamped[:-1], "right") for times in (starts, ends))
    closed_before = np.append(0, np.where(begun == ended, empty, 0).cumsum())
    entries = np.unique(days[:, TIMES.index("ready")][visits.job != visits.job.shift()])
    with_no_entry = np.ptp(entries) + 1 - len(entries)
    if not closed_before[-1] or (2 * closed_before[-1] < with_no_entry and not whole_weeks):
        return log, 0  # work mostly goes on when no jobs come
    shifts = closed_before[stamped.searchsorted(np.where(is_known, days, stamped[0]))] * day
    moved = {name: visits[name] - shifts[:, k] for k, name in enumerate(TIMES)}
    return replace(log, visits=visits.assign(**moved)), int(closed_before[-1])


def _turn_of_the_day(days: Floats) -> float:
    """The middle of the hours in which nothing ever happens, or with none, midnight."""
    of_day = np.unique(days[~np.isnan(days)] % 1)
    quiet = np.diff(of_day, append=of_day[0] + 1)
    longest = quiet.argmax()
    return float(of_day[longest] + quiet[longest] / 2) if quiet[longest] > _SHORTEST_NIGHT else 0
