"""Finds rows that hold a time but may be no observation: summaries, stand-ins and outliers."""

import re
from itertools import permutations

import numpy as np

from simmodels.arrays import Flags, Floats
from simmodels.data.stamps import DAY, HOUR, SECOND, short_way_round

_TOTAL = re.compile(
    r"\s*((grand |sub)?totals?|sum|average|avg|mean|итого|всего|сумма|среднее)( \w+){0,2}\W*", re.I
)
_STATISTIC = r"\s*((min|max)(imum)?|median|count|sd|std?\.? ?dev|variance)\W*"
SUMMARY_LABEL = re.compile(f"{_TOTAL.pattern}|{_STATISTIC}", re.I)


_APART = HOUR / 6
_MOST_BY_CHANCE = 4  # times the count that is expected


def find_summaries(values: Floats, labels: dict[int, str], is_numbered: bool) -> Flags:
    """The rows that sum up others. Max may be a clerk, so a label alone is not enough."""
    found = np.zeros(len(values), dtype=bool)
    last_plain = np.delete(np.arange(len(values)), list(labels)).max(initial=-1)
    sums = np.append(0, np.nancumsum(values))
    start = 0
    for row, label in labels.items():
        signs = [is_numbered, row > last_plain, found[row - 1]]
        total = sums[row] - sums[start]
        adds_up = np.isclose(values[row], [total, total / max(row - start, 1)], rtol=0.01).any()
        found[row] = any([*signs, adds_up]) if _TOTAL.fullmatch(label) else sum(signs) > 1
        start = row + 1 if found[row] else start
    # Among a few rows, the last may be the sum of the others by chance.
    found[-1] |= np.count_nonzero(values) > 8 and np.isclose(values[-1], np.nansum(values[:-1]))
    return found


def find_stand_ins(stamps: Floats, has_date: bool) -> Flags:
    """The cells where 0:00:00 stands for "never", because the stamps around it are far away.

    `stamps` has a row for each row of the file, with the times that its own clocks show. Any start
    and end are its first two columns.
    """
    is_zero = stamps % DAY == 0 if has_date else stamps == 0
    is_real = ~is_zero & ~np.isnan(stamps)
    real = stamps[is_real]
    # A stopwatch starts at 0 in every row, beside one column of ends.
    is_stopwatch = is_real.any(axis=0).sum() < min(stamps.shape[1], 2)
    if is_stopwatch or len(real) < 2 or not is_zero.any():
        return np.zeros(stamps.shape, dtype=bool)
    # Round the clock, a stamp of whole minutes falls on midnight now and then.
    near_midnight = np.count_nonzero(abs(short_way_round(real, has_date=False)) <= HOUR / 2)
    by_chance = near_midnight * np.gcd.reduce((real % DAY).astype(np.int64)) / HOUR
    if has_date and is_zero.sum() <= _MOST_BY_CHANCE * by_chance:
        return np.zeros(stamps.shape, dtype=bool)
    following = is_real.cumsum()[is_zero.ravel()]
    neighbours = real[np.clip([following - 1, following], 0, len(real) - 1)]
    distances = np.zeros_like(stamps)
    distances[is_zero] = abs(short_way_round(neighbours - stamps[is_zero], has_date)).min(axis=0)
    long_step = np.quantile(abs(short_way_round(np.diff(real), has_date)), 0.8)
    is_shown = distances > max(3 * HOUR, 10 * long_step)
    # A job that both starts and ends at 0:00:00 needs less proof.
    is_shown |= is_zero & (np.count_nonzero(distances[:, :2] > _APART, axis=1, keepdims=True) == 2)
    for this, other in permutations(range(stamps.shape[1]), 2):
        # So does one that would make a wait or a service twice as long as any other.
        lengths = abs(short_way_round(stamps[:, this] - stamps[:, other], has_date))
        longest = lengths[is_real[:, this] & is_real[:, other]].max(initial=-np.inf)
        is_long = lengths > max(2 * longest, _APART) if longest >= 0 else False
        is_shown[:, this] |= is_zero[:, this] & is_real[:, other] & is_long
    return is_zero & is_shown.any(axis=0)  # a column that writes "never" so, always does


def may_be_counts(numbers: Floats, is_by_period: bool, for_rates: bool) -> bool:
    """Whether plain numbers may count the arrivals in each period, and not time each one."""
    known = numbers[~np.isnan(numbers)]
    steps = np.diff(known)
    goes_up_and_down = min((steps > 0).sum(), (steps < 0).sum()) > len(steps) / 10
    return is_by_period or bool(for_rates and goes_up_and_down)


def find_far_rows(seconds: Floats) -> Flags:
    """The few rows with a stamp further from the others than those are from each other.

    `seconds` has a row of stamps for each row of the file, with NaN where there is none.
    """
    firsts, lasts = np.fmin.reduce(seconds, axis=1), np.fmax.reduce(seconds, axis=1)
    few = min(len(seconds) // 8, 2 + len(seconds) // 100)
    low, high = np.sort(firsts)[few], np.sort(lasts)[-few - 1]
    stamps = np.sort(seconds[~np.isnan(seconds)])
    is_break = np.diff(stamps) > max(high - low, DAY / SECOND / 2)
    begin = stamps[1:][is_break & (stamps[1:] <= low)].max(initial=-np.inf)
    end = stamps[:-1][is_break & (stamps[:-1] >= high)].min(initial=np.inf)
    return (firsts < begin) | (lasts > end)


def find_outliers(times: Floats, is_clock: bool, one_in: int) -> Flags:
    """The few times, at most one in so many, that are far longer than all the rest."""
    # Among short times, twice the rest is enough to suggest a mistyped hour or a break.
    factor = 2 if is_clock and 2 * np.median(times) < HOUR / 2 < times.max() else 5
    ordered = np.sort(times[times > 0])
    top = ordered[-(len(ordered) // one_in + 1) :]
    return times > top[:-1][top[1:] > factor * top[:-1]].min(initial=np.inf)
