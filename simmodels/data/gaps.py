"""Stamps put in order of time, and the gaps between them that are hours of closing."""

from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data.notes import Notes
from simmodels.data.stamps import DAY, HOUR
from simmodels.data.suspects import far_above

_CLOSED = "the gap before it is a time when the place was closed, or not observed"
_UNLIKELY = 15  # mean gaps: by chance, once in three million
_FAR = 10  # usual gaps


class Timeline(NamedTuple):
    """Stamps oldest first, with the line of each and its period of observation."""

    times: Floats
    lines: Integers
    periods: Integers


def in_order(times: Floats, lines: Integers, is_clock: bool, dated: bool, notes: Notes) -> Timeline:
    """With no dates, a clock that goes back has passed midnight or begun a new period."""
    wraps = is_clock and not dated
    steps = np.diff(times)
    short_way = (steps + DAY / 2) % DAY - DAY / 2 if wraps else steps
    if (short_way < 0).sum() > 3 * (short_way > 0).sum() and np.sign(steps).sum() <= 0:
        return in_order(times[::-1], lines[::-1], is_clock, dated, notes)
    midnights = (steps < -DAY / 2) * 1 - (steps > DAY - HOUR)
    unwound = times + wraps * DAY * np.append(0, midnights.cumsum())
    steps = np.diff(unwound)
    falls = steps < 0
    periods = np.zeros_like(lines)
    if not falls.any():
        return Timeline(unwound, lines, periods)
    strays = np.append(False, falls)
    if falls.mean() > 1 / 4:  # in no order, so a step back says nothing
        unwound = times
    else:
        # A row is astray if the rows on each side of it are in order with each other.
        padded = np.concatenate([[-np.inf], unwound, [np.inf]])
        strays = (strays | np.append(falls, False)) & (padded[:-2] <= padded[2:])
        falls &= ~strays[:-1] & ~strays[1:]
        far = _FAR * float(np.median(np.abs(steps[steps != 0])))
        restarts = falls & (steps < -(min(far, HOUR / 2) if is_clock else far)) & (not dated)
        periods[1:] = restarts.cumsum()
        order = np.lexsort((unwound, periods))
        room = np.pad(np.abs(np.diff(unwound[order])), 1, constant_values=np.inf)
        is_alone = np.minimum(room[:-1], room[1:])[order.argsort()] > max(far, is_clock * HOUR / 6)
        if (wrong := strays & is_alone).any() and strays.sum() <= 2 + len(times) / 20:
            notes.add("left out", lines[wrong], "out of order, and far from every other stamp")
            return in_order(times[~wrong], lines[~wrong], is_clock, dated, notes)
        strays[1:] |= falls & ~restarts
    notes.add("sorted", lines[strays], "out of order")
    order = np.lexsort((unwound, periods))
    return Timeline(unwound[order], lines[order], periods[order])


def day_after_day(timeline: Timeline, is_clock: bool, notes: Notes) -> tuple[Floats, Integers]:
    """The times and lines of a log, with each period of observation on a day of its own."""
    times, lines, periods = timeline
    restarts = lines[1:][np.diff(periods) > 0]
    if not is_clock and (len(restarts) or times[0] < 0):
        raise ValueError(f"line {[*restarts, lines[0]][0]}: the time starts again, or is negative")
    if len(restarts) and times[periods > 0][0] < 4 * HOUR < times[0] and times.max() < 13 * HOUR:
        raise ValueError(f"line {restarts[0]} may be after noon; add am and pm, or give 'date'")
    notes.add("began a new day at", restarts, "the clock goes back; 'date' can name the days")
    notes.add("began at", lines[:1][lines[:1] > lines[-1]], "it is the oldest row")
    return times + periods * DAY, lines


def open_gaps(
    timeline: Timeline, is_clock: bool, mistyped: list[int], notes: Notes
) -> tuple[Floats, Integers]:
    """The gaps while the place was open, each with the line of its later stamp."""
    times, lines, _ = timeline
    closed = _closures(timeline, is_clock)
    notes.add("left out", lines[1:][closed], _CLOSED)
    # A job came at some time within the gap around a mistyped stamp, so that is really two gaps.
    is_double = np.diff(np.sort(mistyped).searchsorted(lines)) != 0
    is_double &= np.abs(np.diff(np.sort(lines).searchsorted(lines))) == 1
    return np.diff(times)[~closed & ~is_double], lines[1:][~closed & ~is_double]


def _closures(timeline: Timeline, is_clock: bool) -> Flags:
    closed = np.diff(timeline.periods) != 0
    gaps = np.where(closed, 0, np.diff(timeline.times))
    paced = gaps[gaps > 0]  # jobs that come together say nothing of the pace
    if not is_clock or not len(paced):
        return closed
    # The shortest 80% of random gaps average 0.6 of the mean.
    mean = paced[paced <= np.quantile(paced, 0.8)].mean() / 0.6
    apart = far_above(gaps, 2)
    rest = gaps[(gaps > 0) & ~apart]
    # One file of random arrivals in 400 has a gap this long.
    is_break = apart & (gaps > rest.sum() * np.expm1((np.log(len(rest)) + 6) / len(rest)))
    closed |= (is_break | (gaps > _UNLIKELY * mean)) & (gaps > HOUR / 2)
    daily = _daily_closures(timeline.times, mean)
    # With a job a day or fewer, the nights are the gaps.
    return closed | daily if daily.sum() * 2 < len(paced) else closed


def _daily_closures(times: Floats, mean_gap: float) -> Flags:
    """The gaps over a night or a lunch hour: the same stretch is empty every day."""
    of_day = np.unique(times % DAY)
    quiet = np.diff(of_day, append=of_day[0] + DAY)
    night = quiet.max()
    is_night = (quiet == night) & (night > 4 * HOUR)
    is_night &= len(times) * np.log1p(-night / (DAY + 1)) < -_UNLIKELY
    is_break = (quiet < night) & (quiet > max(HOUR / 2, 3 * mean_gap))
    is_break &= len(of_day) * quiet > _UNLIKELY * (DAY - night)
    closed = np.zeros(len(times) - 1, dtype=bool)
    for middle in (of_day + quiet / 2)[is_night | is_break]:
        closed |= np.diff((times - middle) // DAY) > 0
    return closed
