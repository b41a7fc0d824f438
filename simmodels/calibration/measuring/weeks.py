"""Folds a log onto one week, and finds the simplest timetable that explains it.

Times here are in minutes from 0:00 on a Monday, by the log's own clocks.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data.logs.reading import SURELY_SOME, EventLog
from simmodels.text.quantities import SECONDS

if TYPE_CHECKING:
    import pandas as pd

DAY = 1440
WEEK = 7 * DAY
SLOT = 15  # a timetable may change at each quarter of an hour
SLOTS = WEEK // SLOT

_COST_OF_A_CHANGE = 8  # in log-likelihood; chance seldom gains so much from one
_EVENTS_FOR_A_CHANGE = 400  # past this, a change must gain more, so that timetables stay short
_LONGEST = 50 * 365 * DAY
_RATES = np.append(1e-9, np.geomspace(0.003, 100, 110))  # those tried, over the mean rate
_STRAYS = 0.01  # so small a share of the events counts as none
_FAR_BELOW = 0.05  # of the rate that the usual event meets
_ROUNDING = 1e-6  # 8:00 sharp must not fall in the slot before


@dataclass(frozen=True)
class Diary:
    """When a log was being kept. Its replications lie in weeks of their own, one after another."""

    minutes: float  # in one unit of the log's times; 1 if they have no unit
    first_weekday: int
    stride: float  # from one replication to the next
    holidays: Integers  # days with no work, on weekdays that have work in other weeks
    shows_days: bool  # whether it can show a pattern by time of day

    @classmethod
    def of(cls, log: EventLog, has_hours: bool = False) -> "Diary":
        """The diary of a log. With `has_hours`, the user has said when a day's work is."""
        visits = log.visits
        minutes = float(SECONDS[log.unit] / 60) if log.unit else 1
        weekday = log.first_day.weekday() if log.first_day else 0
        last = visits[["ready", "start", "left"]].max().max() * minutes
        first = visits.ready.min() * minutes
        shows_days = (
            bool(log.unit) and 0 <= first < last - DAY * (not has_hours) and last < _LONGEST
        )
        stride = ((last - min(first, 0)) // WEEK + 2) * WEEK
        diary = cls(minutes, weekday, stride, np.empty(0, int), shows_days)
        if not (log.first_day and shows_days):
            return diary
        return replace(diary, holidays=diary._empty_days(visits))

    def times(self, visits: "pd.DataFrame", column: str) -> Floats:
        """A column of times, on this module's scale."""
        since_midnight = (visits[column] + visits["shift"]) * self.minutes
        return (since_midnight + visits.replication * self.stride).to_numpy() + self.first_day

    @property
    def first_day(self) -> int:
        """The time at which the log's first day begins."""
        return self.first_weekday * DAY

    def periods(self, visits: "pd.DataFrame", last: str = "left") -> Floats:
        """For each replication, when the first of these visits was ready, and their last time."""
        firsts = np.flatnonzero(np.diff(visits.replication, prepend=-1))
        ready = self.times(visits, "ready")
        ends = np.fmax.reduceat(np.fmax(ready, self.times(visits, last)), firsts)
        return np.column_stack([np.minimum.reduceat(ready, firsts), ends])

    def watched(self, periods: Floats) -> Floats:
        """The minutes of these periods that fall in each slot of the log, holidays aside."""
        edges = np.arange(slot_of(periods).max() + 2) * SLOT
        so_far = np.append(0, np.diff(periods).cumsum().repeat(2))[:-1]
        minutes = np.diff(np.interp(edges, periods.ravel(), so_far))
        return np.where(np.isin(edges[:-1] // DAY, self.holidays), 0, minutes)

    def _empty_days(self, visits: "pd.DataFrame") -> Integers:
        """A few stamps, such as those of a shift that ran past midnight, make no working day."""
        days = ((self.times(visits, "start") + _ROUNDING) // DAY)[visits.start.notna()].astype(int)
        entered = (self.times(visits, "ready") // DAY)[visits.job != visits.job.shift()].astype(int)
        starts, entries = (
            np.bincount(each, minlength=entered.max() + 1) for each in (days, entered)
        )
        weekdays = np.arange(len(entries)) % 7
        usual = np.bincount(weekdays, entries) / np.bincount(weekdays, entries > 0).clip(1)
        usual = usual[weekdays]
        is_empty = (entries + starts[: len(entries)] <= _STRAYS * usual) & (usual >= SURELY_SOME)
        is_empty[: entered.min()] = False
        return np.flatnonzero(is_empty)


def slot_of(times: Floats | Integers) -> Integers:
    """The slot of the log in which each time falls."""
    return ((times + _ROUNDING) // SLOT).astype(np.int64)


def folded(by_slot: Floats | Integers) -> Floats:
    """Adds up the figures for the slots of a log into those of one week."""
    return np.bincount(np.arange(len(by_slot)) % SLOTS, by_slot, SLOTS).astype(float)


def cost_of_a_change(events: int, unevenness: float = 1) -> float:
    """What one more change must gain, in the timetable of so many events."""
    return max(_COST_OF_A_CHANGE * max(unevenness, 1), events / _EVENTS_FOR_A_CHANGE)


def likeliest_week(scores: Floats, cost: float) -> tuple[Integers, Integers]:
    """Chooses a value for each slot of the week, with few changes and few kinds of day.

    `scores` has a row for each slot, and a column for each value. The sum of the chosen scores is
    the greatest there is, less `cost` for each change and for each run of neighbouring days that
    are alike. Returns each slot's column, and the number of its stretch.
    """
    runs = [(first, end) for end in range(1, 8) for first in range(end)]
    by_day = scores.reshape(7, SLOTS // 7, -1)
    totals, choices = _likeliest_days(np.stack([by_day[a:b].sum(axis=0) for a, b in runs]), cost)
    best: list[tuple[float, list[int]]] = [
        (0, [])
    ]  # for the days so far: the score, and their runs
    for end in range(1, 8):
        last_runs = ((first, runs.index((first, end))) for first in range(end))
        ways = [
            (best[first][0] + totals[run] - cost, best[first][1] + [run] * (end - first))
            for first, run in last_runs
        ]
        best.append(max(ways))
    chosen = choices[best[-1][1]]
    stretches = np.diff(chosen, prepend=-1).astype(bool).cumsum(axis=1)
    return chosen.ravel(), (stretches + np.array(best[-1][1])[:, None] * SLOTS).ravel()


def _likeliest_days(scores: Floats, cost: float) -> tuple[Floats, Integers]:
    """Viterbi's method for several days at once: each one's best score, and its columns."""
    days, slots, _ = scores.shape
    totals = scores[:, 0]
    steps = []
    for slot in range(1, slots):
        after_a_change = totals.max(axis=1, keepdims=True) - cost
        steps.append((totals < after_a_change, totals.argmax(axis=1)))
        totals = np.maximum(totals, after_a_change) + scores[:, slot]
    columns = [totals.argmax(axis=1)]
    for has_changed, leader in reversed(steps):
        columns.append(np.where(has_changed[np.arange(days), columns[-1]], leader, columns[-1]))
    return totals.max(axis=1), np.column_stack(columns[::-1])


def weekly_rates(times: Floats, watched: Floats, is_brief: bool) -> tuple[Floats, float]:
    """The events per minute in each slot of the week, and how uneven they are.

    Unevenness is the variance of an hour's count about its usual one, over the mean. It is 1 for
    events at random. The greater it is, the more a change of rate must gain. With `is_brief`,
    small changes are left out however sure they are.
    """
    counts = np.bincount(slot_of(times), minlength=len(watched))[: len(watched)]
    seen, minutes = folded(counts), folded(watched)
    mean = seen.sum() / minutes.sum()
    tried = _RATES * mean
    scores = np.outer(seen, np.log(tried)) - np.outer(minutes, tried)
    unevenness = _unevenness(counts, watched)
    cost = cost_of_a_change(len(times) * is_brief, unevenness)
    _, stretches = likeliest_week(scores, cost)
    in_stretch = np.bincount(stretches, minutes).clip(_ROUNDING)
    rates = (np.bincount(stretches, seen) / in_stretch)[stretches]
    is_stray = np.bincount(stretches, seen)[stretches] <= _STRAYS / 2 * seen.sum()
    is_stray &= rates < _FAR_BELOW * np.average(rates, weights=seen)
    return np.where(is_stray, 0, rates), unevenness


def _unevenness(counts: Integers, watched: Floats) -> float:
    """Pearson's statistic per degree of freedom: by the hours of a day, or of a week if less."""
    hours = np.arange(len(watched)) * SLOT // 60
    seen, minutes = np.bincount(hours, counts), np.bincount(hours, watched)
    found = []
    for period in (24, 7 * 24):
        hour = np.arange(len(seen)) % period
        rates = np.bincount(hour, seen) / np.bincount(hour, minutes).clip(_ROUNDING)
        expected = rates[hour] * minutes
        used = expected > 0
        if (freedom := used.sum() - np.count_nonzero(rates)) > 0:
            found.append(((seen - expected)[used] ** 2 / expected[used]).sum() / freedom)
    return float(min(found, default=1))


@dataclass(frozen=True, eq=False)
class Hours:
    """The minutes of the week in which something is open."""

    is_open: Flags

    @cached_property
    def _so_far(self) -> Floats:
        return np.append(0, self.is_open.cumsum()).astype(float)

    def between(self, begins: Floats, ends: Floats) -> Floats:
        """The open minutes from each of some times to each of others."""
        return self._until(ends) - self._until(begins)

    def _until(self, times: Floats) -> Floats:
        weeks, rest = np.divmod(times, WEEK)
        return weeks * self._so_far[-1] + np.interp(rest, np.arange(WEEK + 1), self._so_far)


def at(week: Any, times: Floats) -> Any:
    """The value at each time, from an array with one for each minute of the week."""
    return week[(times + _ROUNDING).astype(np.int64) % WEEK]
