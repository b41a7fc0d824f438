"""From a column of stamps to the gaps between them, without the hours when the place was closed."""

from typing import Any

import numpy as np

from simmodels.reading.cells import DAY
from simmodels.reading.series import Integers

_SHORTEST_CLOSURE = DAY // 48
_UNLIKELY = 15  # mean gaps: by chance, once in three million
_RESTART = 10  # a step back of so many usual gaps is a new period, not a row out of order


def unwind(times: Integers, has_date: bool, is_clock: bool) -> tuple[Integers, Integers]:
    """The stamps with midnights counted, and the period of observation that each is in."""
    periods = np.zeros(len(times), dtype=np.int64)
    if has_date or len(times) < 2:
        return times, periods
    if is_clock:
        steps = np.diff(times)
        newest_first = np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0)
        midnights = -1 * (steps > DAY // 2) if newest_first else steps < -DAY // 2
        times = times + DAY * np.append(0, midnights.cumsum())
    steps = np.diff(times)
    if np.count_nonzero(steps < 0) * 4 < len(steps):  # otherwise the rows are in another order
        usual = np.abs(steps[steps != 0]) if steps.any() else np.ones(1)
        back = _RESTART * np.median(usual)
        periods[1:] = (steps < -(min(back, _SHORTEST_CLOSURE) if is_clock else back)).cumsum()
    return times, periods


def closures(times: Integers, within_period: Any) -> Any:
    """Which gaps between these ordered clock times are hours of closing."""
    gaps = np.diff(times)
    closed = ~within_period
    if not within_period.any():
        return closed
    open_gaps = gaps[within_period]
    usual = open_gaps[open_gaps <= np.quantile(open_gaps, 0.8)]
    mean = max(usual.mean() / 0.6, 1)  # the shortest 80% of random gaps average 0.6 of the mean
    closed |= (gaps > _UNLIKELY * mean) & (gaps > _SHORTEST_CLOSURE)

    # Where jobs are few, a night is not so long a gap, but the same hours are empty every day.
    of_day = np.sort(times % DAY)
    quiet = np.diff(of_day, append=of_day[0] + DAY)
    longest = int(quiet.argmax())
    if (
        quiet[longest] > 8 * _SHORTEST_CLOSURE
        and len(times) * np.log1p(-quiet[longest] / (DAY + 1)) < -_UNLIKELY
    ):
        closed |= np.diff((times - of_day[longest] - quiet[longest] // 2) // DAY) > 0
    return closed
