"""Puts stamps in order of time, and tells the gaps between jobs from closed hours."""

from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.data.notes import Notes, line_name
from simmodels.data.stamps import DAY, HOUR, Stamps, short_way_round

_UNLIKELY = 15  # mean gaps: among random arrivals, once in three million
_SIGMAS = 5  # the same chance for lognormal gaps
_FAR = 10  # usual gaps
_CLOSED = "the gap before it is a time when the place was closed, or not observed"


class Timeline(NamedTuple):
    """Stamps oldest first, with the line of each and its period of observation."""

    times: Floats
    lines: Integers
    periods: Integers


def in_order(times: Floats, lines: Integers, is_clock: bool, dated: bool, notes: Notes) -> Timeline:
    """Sorts stamps. With no dates, a clock that goes back has passed midnight or begun anew."""
    steps = np.diff(times)
    directions = short_way_round(steps, dated or not is_clock)
    if (directions < 0).sum() > 3 * (directions > 0).sum() and np.sign(steps).sum() <= 0:
        return in_order(times[::-1], lines[::-1], is_clock, dated, notes)  # newest first
    midnights = ((steps < -DAY / 2) * 1 - (steps > DAY - HOUR)) * (is_clock and not dated)
    unwound = times + DAY * np.append(0, midnights.cumsum())
    steps = np.diff(unwound, prepend=unwound[0])
    falls = steps < 0
    periods = np.zeros_like(lines)
    if falls.sum() > (len(times) - 1) / 4:  # in no order, so a step back says nothing
        unwound = times
    elif falls.any():
        # A row is astray if the rows on each side of it are in order with each other.
        padded = np.concatenate([[-np.inf], unwound, [np.inf]])
        strays = (falls | np.roll(falls, -1)) & (padded[:-2] <= padded[2:])
        far = _FAR * float(np.median(np.abs(steps[steps != 0])))
        others = unwound[~strays]
        if (wrong := (unwound < others.min() - far) | (unwound > others.max() + far)).any():
            notes.add("left out", lines[wrong], "out of order, and far from every other stamp")
            return in_order(times[~wrong], lines[~wrong], is_clock, dated, notes)
        falls &= ~strays & ~np.roll(strays, 1)
        restarts = falls & (steps < -(min(far, HOUR / 2) if is_clock else far)) & (not dated)
        periods = restarts.cumsum()
        falls = strays | (falls & ~restarts)
    notes.add("sorted", lines[falls], "out of order")
    order = np.lexsort((unwound, periods))
    return Timeline(unwound[order], lines[order], periods[order])


def one_after_another(timelines: list[Timeline]) -> Timeline:
    """Joins timelines, each as new periods of observation."""
    parts = []
    first = 0
    for times, lines, periods in timelines:
        parts.append((times, lines, periods + first))
        first += periods[-1] + 1 + int(times[-1] // DAY)
    return Timeline(*map(np.concatenate, zip(*parts, strict=True)))


def day_after_day(timeline: Timeline, is_clock: bool, notes: Notes) -> tuple[Floats, Integers]:
    """The times and lines of a log, with each period of observation on a day of its own."""
    times, lines, periods = timeline
    restarts = lines[1:][np.diff(periods) > 0]
    if not is_clock and (len(restarts) or times[0] < 0):
        line = line_name([*restarts, lines[0]][0])
        raise ValueError(f"line {line}: the time starts again, or is negative")
    notes.add("began a new day at", restarts, "the clock goes back; 'date' can name the days")
    notes.add("began at", lines[:1][lines[:1] > lines[-1]], "it is the oldest row")
    return times + periods * DAY, lines


def open_gaps(timeline: Timeline, stamps: Stamps | None, notes: Notes) -> tuple[Floats, Integers]:
    """The gaps while the place was open, each with the line of its later stamp."""
    times, lines, periods = timeline
    gaps = np.diff(times)
    closed = np.diff(periods) != 0
    paced = gaps[~closed & (gaps > 0)]  # jobs that come together say nothing of the pace
    if stamps and len(paced):
        # The shortest 80% of random gaps average 0.6 of the mean.
        long = _UNLIKELY * paced[paced <= np.quantile(paced, 0.8)].mean() / 0.6
        is_long = gaps > max(long, HOUR / 2)
        closed |= is_long & (gaps > min(_lognormal_reach(paced[paced < long]), DAY / 2))
        daily = _daily_closures(times + stamps.shifts_at(times))
        if daily.sum() * 2 < len(paced):  # with a job a day or fewer, the nights are the gaps
            closed |= daily
        notes.add("kept", lines[1:][is_long & ~closed], "a long gap, but the gaps vary that widely")
    notes.add("left out", lines[1:][closed], _CLOSED)
    return gaps[~closed], lines[1:][~closed]


def _lognormal_reach(gaps: Floats) -> float:
    """The longest gap to expect if these are lognormal, or 0 if an exponential law fits better."""
    logs = np.log(gaps)
    # The law with the lower entropy has the higher likelihood.
    is_lognormal = np.exp(logs.mean()) * logs.std() * np.sqrt(2 * np.pi / np.e) < gaps.mean()
    return np.exp(logs.mean() + _SIGMAS * logs.std()) if is_lognormal else 0


def _daily_closures(times: Floats) -> Flags:
    """The gaps over a night or a lunch hour: the same stretch is empty every day."""
    of_day = np.unique(times % DAY)
    quiet = np.diff(of_day, append=of_day[0] + DAY)
    night = quiet.max()
    is_night = (quiet == night) & (len(times) * np.log1p(-night / (DAY + 1)) < -_UNLIKELY)
    is_lunch = (quiet < night) & (len(of_day) * quiet > _UNLIKELY * (DAY - night))
    closed = np.zeros(len(times) - 1, dtype=bool)
    for index in np.flatnonzero((is_night & (night > 4 * HOUR)) | (is_lunch & (quiet > HOUR / 2))):
        spans = np.diff((times - of_day[index] - quiet[index] / 2) // DAY) > 0
        # A few lulls may coincide, so it takes several days to prove a short stretch.
        closed |= spans & (spans.sum() >= 4 or spans.sum() * quiet[index] > DAY / 2)
    return closed
