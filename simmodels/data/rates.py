"""Estimates a rate of arrival for each step of a period: arrivals over the time observed."""

import math
from datetime import date, timedelta
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.data.notes import Notes
from simmodels.data.observations import Observations
from simmodels.data.stamps import DAY, HOUR

_MOST_STEPS = 2016  # a week in steps of five minutes
_MOST_DAYS = 366
_UNLIKELY = 5  # arrivals that were to be expected: none come in under 1 case in 100
_SIGMAS = 3
_FEW = 10  # arrivals


class Rates(NamedTuple):
    """The arrivals in each step of a period, and the time for which that step was observed."""

    period: Fraction
    every: Fraction
    counts: Integers
    observed: Floats
    notes: tuple[str, ...]

    def per_time(self) -> Floats:
        """The rate in each step, or 0 where nothing was observed."""
        return self.counts / np.where(self.observed > 0, self.observed, np.inf)


class _Steps(NamedTuple):
    """The steps of a period, in the units of the log's own numbers."""

    period: float
    every: float
    number: int

    def counts(self, times: Floats) -> Integers:
        return np.bincount((times // self.every % self.number).astype(int), minlength=self.number)

    def covered(self, begin: float, end: float) -> Floats:
        """How much of a stretch of time falls in each step."""
        turns, rest = np.divmod([[begin], [end]], self.period)
        begins = np.arange(self.number) * self.every
        before = turns * self.every + np.clip(rest - begins, 0, self.every)
        return before[1] - before[0]


class _Habit:
    """When jobs come on days of the same kind, however long the steps are."""

    def __init__(self, times: Floats, days: Integers, day: float, kinds: int) -> None:
        self.day = day
        self.cycle = day * kinds
        self.places = np.sort(times % self.cycle)
        self.days_of_kind = np.bincount(np.unique(days) % kinds)

    def is_quiet_beyond(self, time: float, side: int) -> bool:
        """Whether other days have few arrivals before this time (side 0) or after it (side 1)."""
        place = time % self.cycle
        kind = int(place // self.day)
        edge = self.places.searchsorted((kind + side) * self.day)
        beyond = abs(edge - self.places.searchsorted(place, "right" if side else "left"))
        return bool(beyond < _UNLIKELY * (self.days_of_kind[kind] - 1))


def estimate_rates(
    log: Observations, time_unit: str | None, period: Fraction, every: Fraction, notes: Notes
) -> Rates:
    """The rates in a log of arrivals. The period and the step are in `time_unit`."""
    log = log.by_the_clock()
    series = log.in_unit(time_unit)
    steps = _checked_steps(period / series.step, every / series.step, log.first is not None)
    times = np.sort(series.steps + (log.first or 0) % DAY).astype(np.float64)
    if not np.ptp(times):
        raise ValueError("a rate needs arrivals at two or more different times")
    day = steps.period if log.first is None else DAY
    dawn = 0 if log.first is None else _start_of_day(times)
    days = ((times - dawn) // day).astype(np.int64)
    watched = _watched_days(log, dawn, days)
    observed, has_closed_days = _empty_days(times, days, watched, dawn, day, steps, notes)
    breaks = np.flatnonzero((np.diff(days) > 1) & has_closed_days) + 1
    runs = np.split(np.arange(len(times)), breaks)
    spans = [(times[run[0]], times[run[-1]]) for run in runs]
    if not has_closed_days:
        observed *= 0  # they lie within the one span
    observed += sum(steps.covered(*span) for span in spans)
    pace = _first_estimate(times, spans, observed, steps)
    habit = _Habit(times - dawn, days, day, max(round(steps.period / day), 1))
    cut_lines = []
    for run in runs:
        for row, side in ((run[0], 0), (run[-1], 1)):
            end_of_day = dawn + (days[row] + side) * day
            goes_on = days[row] + (1 if side else -1) in watched
            if goes_on or habit.is_quiet_beyond(times[row] - dawn, side):
                observed += steps.covered(*sorted((times[row], end_of_day)))
                continue
            margin, is_cut = _margin(times[row], end_of_day, side, pace, steps)
            observed += margin
            cut_lines += [log.lines[row]] * is_cut
    reason = "the log starts or stops there while jobs still come, so the time beyond is left out"
    notes.add("counted time only from or to", cut_lines, reason)
    _note_limits(log, times, steps, observed, notes)
    return Rates(period, every, steps.counts(times), observed * float(series.step), notes.sentences)


def _checked_steps(period: Fraction, every: Fraction, is_clock: bool) -> _Steps:
    if period % every:
        raise ValueError("'every' must go into the 'period' a whole number of times")
    if period / every > _MOST_STEPS:
        raise ValueError(f"that is past the limit of {_MOST_STEPS:,} steps; make 'every' longer")
    if is_clock and ((period % DAY and DAY % period) or period > _MOST_DAYS * DAY):
        raise ValueError("the 'period' must be whole days, up to a year, or go evenly into a day")
    return _Steps(float(period), float(every), int(period / every))


def _start_of_day(times: Floats) -> float:
    """Midnight or, where work runs through it, the middle of the hours without arrivals."""
    of_day = np.unique(times % DAY)
    quiet = np.diff(of_day, append=of_day[0] + DAY)
    longest = quiet.argmax()
    if longest == len(quiet) - 1 or quiet[longest] < 4 * HOUR:
        return 0
    return (of_day[longest] + quiet[longest] / 2) // HOUR * HOUR


def _watched_days(log: Observations, dawn: float, days: Integers) -> set[int]:
    """The days between the first and the last that have only rows that were not selected."""
    if log.watched is None or log.first is None:
        return set()
    others = np.setdiff1d((log.watched - log.first // DAY * DAY - dawn) // DAY, days)
    return {int(day) for day in others if days[0] < day < days[-1]}


def _empty_days(
    times: Floats,
    days: Integers,
    watched: set[int],
    dawn: float,
    day: float,
    steps: _Steps,
    notes: Notes,
) -> tuple[Floats, bool]:
    """The time on days with no rows that was observed, and whether any such day was not."""
    # Jobs that come together say nothing of the chance of an empty day.
    seen, counts = np.unique(days[np.diff(times, prepend=-1) > 0], return_counts=True)
    kinds = max(round(steps.period / day), 1)  # in a week, each weekday has its own pace
    observed = np.zeros(steps.number)
    closed = 0.0
    for kind in range(kinds):
        of_kind = counts[seen % kinds == kind]
        total = (seen[-1] - kind) // kinds - (seen[0] - 1 - kind) // kinds
        quiet = float(total - len(of_kind))
        if quiet:
            quiet = _empty_by_chance(of_kind, int(total), float(counts.mean()))
        quiet = max(quiet, sum(each % kinds == kind for each in watched))
        closed += total - len(of_kind) - quiet
        observed += quiet * steps.covered(dawn + kind * day, dawn + (kind + 1) * day)
    what = "days" if day == DAY else "periods"
    empty = seen[-1] - seen[0] + 1 - len(seen)
    if closed:
        notes.say(f"left out {what} with no rows, as closed or not observed: {closed:,.0f}")
    if kept := round(empty - closed):
        notes.say(f"counted {what} on which it seems that nobody came as observed: {kept:,}")
    return observed, bool(closed)


def _empty_by_chance(counts: Integers, days: int, usual: float) -> float:
    """How many of these days are empty by chance. `counts` has the arrivals on the others."""
    from scipy.special import lambertw

    if not len(counts):
        return days * (usual * days < _UNLIKELY)
    empty = days - len(counts)
    # The mean and variance of the empty days, if so many arrivals fell on the days at random.
    pace = counts.sum() / days
    expected = days * (1 - 1 / days) ** counts.sum()
    variance = expected * (1 - (1 + pace) * math.exp(-pace))
    if empty <= expected + _SIGMAS * math.sqrt(max(variance, 0)) + 0.5:
        return empty
    # Open days are then empty as often as under the Poisson law that explains the other days.
    mean = counts.mean()
    chance = math.exp(-mean - lambertw(-mean * math.exp(-mean)).real)
    quiet = min(len(counts) * chance / (1 - chance), empty)
    return quiet if quiet >= 0.5 else 0


def _first_estimate(
    times: Floats, spans: list[tuple[float, float]], observed: Floats, steps: _Steps
) -> Floats:
    """The rates strictly between first and last arrivals, in the steps where enough was seen."""
    counts = steps.counts(times[~np.isin(times, spans)])
    is_known = (observed >= steps.every / 2) | (counts >= _FEW)
    return counts / np.where(is_known, observed, np.inf)


def _margin(
    stamp: float, end_of_day: float, side: int, pace: Floats, steps: _Steps
) -> tuple[Floats, bool]:
    """The time before a first arrival, or after a last, that is empty by chance or by habit.

    Also tells whether the log was cut off there.
    """
    end_of_step = (stamp // steps.every + side) * steps.every
    for edge in (end_of_day, end_of_step):
        margin = steps.covered(min(stamp, edge), max(stamp, edge))
        if margin @ pace < _UNLIKELY:
            return margin, bool(edge != end_of_day)
    return np.zeros(steps.number), True


def _note_limits(
    log: Observations, times: Floats, steps: _Steps, observed: Floats, notes: Notes
) -> None:
    if np.ptp(times) < steps.period and (np.ptp(times) < steps.period / 2 or not observed.all()):
        notes.say("the log does not cover the whole period; the rest of it has a rate of 0")
    elif not observed.all():
        notes.say("some steps were never observed, or always closed; they have a rate of 0")
    if len(times) >= 3 * _FEW and np.gcd.reduce(log.times.steps) > steps.every:
        notes.say("the stamps are coarser than 'every', so some steps are empty; make it longer")
    if log.first is not None and steps.period > DAY and log.first > 10 * _MOST_DAYS * DAY:
        day = date(1970, 1, 1) + timedelta(days=log.first // DAY)
        notes.say(f"time 0 of the period is the start of {day:%A} {day}, the log's first day")
