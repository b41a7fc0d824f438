"""Takes out of a log the days on which the place was closed, such as weekends."""

from dataclasses import replace

import numpy as np

from simmodels.arrays import Floats
from simmodels.data.logs.reading import TIMES, EventLog
from simmodels.text.quantities import SECONDS

SURELY_SOME = 5  # a day that should have had so many arrivals, and had none, was closed
_SHORTEST_NIGHT = 1 / 12  # of a day
_ROUNDING = 1e-9  # of a day


def without_closed_days(log: EventLog) -> tuple[EventLog, int]:
    """The log as if each working day followed the last, and how many days that leaves out.

    A day is closed if it has no stamp, and no work goes on through it. A night shift is one day.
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
    starts, ends = (days[visits.end.notna(), TIMES.index(name)] for name in ("start", "end"))
    begun, ended = (np.sort(own).searchsorted(stamped[:-1], "right") for own in (starts, ends))
    closed_before = np.append(0, np.where(begun == ended, empty, 0).cumsum())
    entries = np.unique(np.fmin.reduce(days, axis=1)[visits.job != visits.job.shift()])
    with_no_entry = np.ptp(entries) + 1 - len(entries)
    if not closed_before[-1] or 2 * closed_before[-1] < with_no_entry:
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
