"""Takes out of a log the days on which the place was closed, such as weekends."""

from dataclasses import replace

import numpy as np

from simmodels.data.logs.reading import TIMES, EventLog
from simmodels.text.quantities import SECONDS

SURELY_SOME = 5  # a day that should have had so many arrivals, and had none, was closed
_ROUNDING = 1e-9  # of a day


def without_closed_days(log: EventLog) -> tuple[EventLog, int]:
    """The log as if each working day followed the last, and how many days that leaves out.

    A day is closed if it has no stamp, and no work goes on through it.
    """
    if not (log.has_clock and log.unit):
        return log, 0
    visits = log.visits
    day = float(SECONDS["d"] / SECONDS[log.unit])
    days = np.floor(visits[TIMES].to_numpy(float) / day + _ROUNDING)
    is_known = ~np.isnan(days)
    stamped = np.unique(days[is_known])
    if visits.job.nunique() < SURELY_SOME * len(stamped):
        return log, 0
    # Each day with a stamp may be followed by some with none.
    empty = np.diff(stamped) - 1
    starts, ends = (days[visits.end.notna(), TIMES.index(name)] for name in ("start", "end"))
    begun, ended = (np.sort(own).searchsorted(stamped[:-1], "right") for own in (starts, ends))
    closed_before = np.append(0, np.where(begun == ended, empty, 0).cumsum())
    if not closed_before[-1]:
        return log, 0
    shifts = closed_before[stamped.searchsorted(np.where(is_known, days, stamped[0]))] * day
    moved = {name: visits[name] - shifts[:, k] for k, name in enumerate(TIMES)}
    return replace(log, visits=visits.assign(**moved)), int(closed_before[-1])
