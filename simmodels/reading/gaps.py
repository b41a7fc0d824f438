"""From a column of stamps to the gaps between them, without the hours when the place was closed."""

import numpy as np

from simmodels.reading.cells import DAY
from simmodels.reading.series import Flags, Integers

_SHORTEST_CLOSURE = DAY // 48
_SHORTEST_NIGHT = DAY // 6
_UNLIKELY = 15  # mean gaps: by chance, once in three million
_RESTART = 10  # a step back of so many usual gaps is a new period, not a row out of order


def _steps(times: Integers, wraps: bool) -> Integers:
    """On a clock with no date, each step is taken the short way round."""
    steps = np.diff(times)
    return (steps + DAY // 2) % DAY - DAY // 2 if wraps else steps


def is_newest_first(times: Integers, wraps: bool) -> bool:
    steps = _steps(times, wraps)
    return bool(np.count_nonzero(steps < 0) > 3 * np.count_nonzero(steps > 0))


def unwind(times: Integers, is_clock: bool) -> tuple[Integers, Integers]:
    """Stamps with no date: with midnights counted, and the period of observation of each."""
    periods = np.zeros(len(times), dtype=np.int64)
    midnights = (np.diff(times) < -DAY // 2) & is_clock
    unwound = times + DAY * np.append(0, midnights.cumsum())
    steps = np.diff(unwound)
    if not steps.any() or np.count_nonzero(steps < 0) * 4 > len(steps):  # in no order of time
        return times, periods
    back = _RESTART * np.median(np.abs(steps[steps != 0]))
    periods[1:] = (steps < -(min(back, _SHORTEST_CLOSURE) if is_clock else back)).cumsum()
    return unwound, periods


def closures(times: Integers, within_period: Flags) -> Flags:
    """Which gaps between these ordered clock times are hours of closing."""
    gaps = np.diff(times)
    closed = ~within_period
    open_gaps = gaps[within_period & (gaps > 0)]  # jobs that come together say nothing of the pace
    if not len(open_gaps):
        return closed
    usual = open_gaps[open_gaps <= np.quantile(open_gaps, 0.8)]
    mean = usual.mean() / 0.6  # the shortest 80% of random gaps average 0.6 of the mean
    closed |= (gaps > _UNLIKELY * mean) & (gaps > _SHORTEST_CLOSURE)
    nights = _nights(times)
    # With a job a day or fewer, the nights are the gaps.
    return closed | nights if np.count_nonzero(nights) * 2 < len(open_gaps) else closed


def _nights(times: Integers) -> Flags:
    """Where jobs are few, a night is not so long a gap, but the same hours are empty every day."""
    of_day = np.sort(times % DAY)
    quiet = np.diff(of_day, append=of_day[0] + DAY)
    begins, length = of_day[quiet.argmax()], quiet.max()
    is_no_chance = len(times) * np.log1p(-length / (DAY + 1)) < -_UNLIKELY
    spans_it = np.diff((times - begins - length // 2) // DAY) > 0
    return spans_it & (length > _SHORTEST_NIGHT) & is_no_chance
