"""The arrivals of a drafted model, and how their rate changes through the week."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.calibration.drafting.times import choices_differ, law_of
from simmodels.calibration.drafting.writing import (
    Lines,
    Route,
    as_item,
    block,
    by_weekdays,
    comment,
    rounded,
    setting,
    shares,
)
from simmodels.calibration.fitting.fit import table_of
from simmodels.calibration.measuring.stations import FEW
from simmodels.calibration.measuring.weeks import DAY, SLOTS, WEEK, Diary, at, weekly_rates
from simmodels.data.logs.reading import EventLog
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_UNEVEN = 2
_SURE = 4  # standard errors
_DRIFT = 0.2  # of the larger count
_OFTEN = 0.2  # of the jobs
_TOGETHER = 0.002  # of the mean gap
_COARSE = 10  # a mean gap of fewer steps of the clock gives equal stamps by chance


def arrival_lines(
    log: EventLog, entries: "pd.DataFrame", diary: Diary, is_open: Flags | None
) -> Lines:
    """The section `arrivals`. `entries` holds the first visit of each job."""
    entries = entries.sort_values(["replication", "ready"])
    periods = diary.periods(entries, "ready")
    if log.is_own:
        periods[:, 0] = entries.replication.unique() * diary.stride
    lines: Lines = ["arrivals:"]
    if "arrived" not in log.roles:
        text = "The log has no times of arrival (--arrived), so each job comes as its first work "
        lines += comment(f"{text}starts. The real wait before that is unknown.", 2)
    if log.unit is None:
        lines += comment("To look for a daily pattern, give the unit of the times (--unit).", 2)
    elif not diary.shows_days:
        lines += comment("Jobs come over a day or less, which shows no daily pattern.", 2)
    lines += comment(_drift(diary.times(entries, "ready"), periods) if diary.shows_days else "", 2)
    streams = _Streams(log, diary, periods, is_open)
    if not _types_come_differently(entries, diary):
        return lines + streams.lines(entries, 2)
    for _, of_type in entries.groupby("type", observed=True):
        lines += as_item(streams.lines(of_type, 4))
    return lines


def _drift(times: Floats, periods: Floats) -> str:
    """A sentence, if far more or fewer jobs come in the log's last weeks than in its first."""
    begin, end = periods[0]
    weeks = int((end - begin) / 3 // WEEK)
    first = int((times < begin + weeks * WEEK).sum())
    last = int(((times > end - weeks * WEEK) & (times <= end)).sum())
    if abs(first - last) <= max(_SURE * (first + last) ** 0.5, _DRIFT * max(first, last)):
        return ""
    stretch = plural(weeks, "week").removeprefix("1 ")
    counts = f"{first:,} jobs came in the first {stretch}, and {last:,} in the last {stretch}"
    return f"{counts}. Here they come at the mean rate, so set 'demand' for the time ahead."


def _types_come_differently(entries: "pd.DataFrame", diary: Diary) -> bool:
    if entries.type.nunique() < 2:
        return False
    hours = entries.assign(hour=diary.times(entries, "ready") % DAY // 120).hour
    if diary.shows_days and choices_differ(hours, entries.type):
        return True
    return choices_differ(entries.phase, entries.type)


@dataclass(frozen=True)
class _Streams:
    """Writes a stream of arrivals for some of a log's jobs."""

    log: EventLog
    diary: Diary
    periods: Floats  # in which jobs were seen to come
    is_open: Flags | None  # in each minute of the week, if the user said

    def lines(self, entries: "pd.DataFrame", indent: int) -> Lines:
        visits = self.log.visits
        lines: Lines = []
        if "type" in self.log.roles:
            lines += setting("type", shares(entries.type), indent)
        span = float(np.diff(self.periods).sum()) / self.diary.minutes
        if span:
            firsts, sizes = self._batches(entries)
            lines += self._by_the_clock(firsts, indent) or self._steady(firsts, span, indent)
            if len(firsts) < len(entries):
                table = table_of(sizes)
                table["values"] = list(map(round, table["values"]))
                lines += setting("batch", table, indent, "the jobs that come together")
        else:
            lines += setting("times", [0], indent, "all at once")
            lines += setting("batch", max(round(len(entries) / len(self.periods)), 1), indent)
        if visits.phase.nunique() > 1 or visits.free.notna().any():
            lines.append(Route("at", [shares(entries.phase)], indent))
        return lines

    def _batches(self, entries: "pd.DataFrame") -> tuple["pd.DataFrame", Integers]:
        """The first job of each batch, and their sizes. Unless many come together, each is one."""
        gaps = entries.groupby("replication").ready.diff()
        is_with_another = gaps <= _TOGETHER * gaps.mean()
        is_coarse = gaps[~is_with_another].median() < _COARSE * self.log.resolution
        if is_coarse or is_with_another.mean() < _OFTEN or (~is_with_another).sum() < FEW:
            is_with_another[:] = False
        firsts = np.flatnonzero(~is_with_another)
        return entries.iloc[firsts], np.diff(firsts, append=len(entries))

    def _by_the_clock(self, entries: "pd.DataFrame", indent: int) -> list[str]:
        """A rate by weekday and time of day, or nothing if the log shows no such pattern."""
        diary = self.diary
        if not diary.shows_days:
            return []
        times = diary.times(entries, "ready")
        watched = diary.watched(self._with_closed_days())
        is_open: Any = np.ones(SLOTS, dtype=bool)
        if self.is_open is not None and at(self.is_open, times).all():
            is_open = self.is_open.reshape(SLOTS, -1).any(axis=1)
        watched *= np.resize(is_open, len(watched))
        rates, unevenness = weekly_rates(times, watched, is_brief=True)
        rates *= is_open
        if not (np.ptp(rates) or len(diary.holidays)):
            return []
        remark = f"{plural(len(entries), 'arrival')}, taken to be at random at each time's rate"
        if unevenness > _UNEVEN:
            remark += "; the real days differ more than these will"
        week = by_weekdays(rates * 60, lambda rate: f"{float(f'{rate:.3g}'):g}/h")
        return block("rate", week, indent, remark)

    def _with_closed_days(self) -> Floats:
        """The periods, and in a log of one week the days after them on which nothing started."""
        first, last = self.periods[0] // DAY
        starts = self.diary.times(self.log.visits, "start") // DAY
        reopening = starts[starts > last].min(initial=np.inf)
        if len(self.periods) > 1 or not last + 1 < reopening < np.inf or last >= first + 6:
            return self.periods
        return np.array([[self.periods[0, 0], min(reopening, first + 7) * DAY]])

    def _steady(self, entries: "pd.DataFrame", span: float, indent: int) -> list[str]:
        gaps = entries.groupby("replication").ready.diff().dropna().to_numpy()
        at_random = {"dist": "exponential", "mean": rounded(span / len(entries))}
        count = plural(len(entries), "arrival")
        if gaps.sum() < span / 2:  # its own gaps would bring a rare type far too often
            return setting("interval", at_random, indent, f"{count}, in only part of the log")
        if (
            len(gaps) >= FEW
            and gaps.std() > 1e-6 * gaps.mean()
            and _start_in_turn(self.log, entries)
        ):
            remark = f"{count}, taken to be at random, since a queue has evened out their starts"
            return setting("interval", at_random, indent, remark)
        value, remark = law_of(gaps, "gap")
        return setting("interval", value, indent, remark)


def _start_in_turn(log: EventLog, entries: "pd.DataFrame") -> bool:
    """Whether many jobs are first seen just as another leaves, so that they must have queued."""
    at_entry = log.visits[log.visits.phase.isin(entries.phase.unique())]
    ends = at_entry.left[at_entry.left > at_entry.start]
    return bool((entries.arrived.isna() & entries.start.isin(ends)).mean() > _OFTEN)
