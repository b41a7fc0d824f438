"""When a phase of a log is open, and how many channels are on duty.

A log shows work, not duty. But where k are at work and one more channel is on duty, jobs start at
their usual rate; where there is none, they wait and do not start. So each level of work is tested
for being the ceiling. Times are as in `weeks.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.calibration.measuring import weeks
from simmodels.calibration.measuring.weeks import SLOT, SLOTS

_STRAY = 0.05  # the share of their usual rate at which jobs start above a ceiling, as in overtime
_NEARLY_CLOSED = 0.1  # of the mean rate of starts
_OFTEN = 1 / 3  # of the time
_NIGHT = 240  # minutes
_USUAL = 0.75  # the share of the starts that the usual staff must be able to make
_MOST_LEVELS = 1_000


class Work(NamedTuple):
    """The visits to one phase that started and ended."""

    ready: Floats  # NaN where the log does not tell since when the job waited
    start: Floats
    end: Floats

    def at_work(self, times: Floats) -> Integers:
        """How many visits are in progress just after each time."""
        return spanning(self.start, self.end, times)

    def waiting(self, times: Floats) -> Integers:
        """How many jobs are known to be waiting just after each time."""
        is_known = ~np.isnan(self.ready)
        return spanning(self.ready[is_known], self.start[is_known], times)

    def levels(self) -> Integers:
        """How many are at work once each visit has started. Equal starts count one by one."""
        is_long = self.end > self.start
        order = self.start.argsort(kind="stable")
        begun = np.empty(len(order), dtype=np.int64)
        begun[order] = is_long[order].cumsum()
        ended = np.sort(self.end[is_long]).searchsorted(self.start, "right")
        return (begun - ended).clip(1)

    def stretches(self, edges: Floats) -> tuple[Floats, Floats]:
        """Cuts time at every stamp and at these edges. Returns each piece's begin and length."""
        cuts = np.unique(np.concatenate([*self, edges]))
        cuts = cuts[~np.isnan(cuts)]
        return cuts[:-1], np.diff(cuts)


def spanning(begins: Floats, ends: Floats, times: Floats) -> Integers:
    """How many of some spans are under way just after each time."""
    return np.sort(begins).searchsorted(times, "right") - np.sort(ends).searchsorted(times, "right")


def open_slots(work: Work, rates: Floats, watched: Floats) -> Flags:
    """The slots of the week in which the phase is open, given its rates of starts.

    Where next to nothing starts, it is closed if that lasts a night, if jobs wait through it, or
    if the work under way stands still.
    """
    minutes = weeks.folded(watched)
    mean_rate = len(work.start) / minutes.sum()
    is_quiet = rates < _NEARLY_CLOSED * mean_rate
    # A run of quiet slots is judged together with those at the same time on other days.
    begins_a_run = is_quiet & ~np.roll(is_quiet, 1)
    firsts = np.flatnonzero(begins_a_run)
    if not len(firsts):
        return np.ones(SLOTS, dtype=bool)
    runs = (begins_a_run.cumsum() - 1) % len(firsts)  # the last may span Sunday midnight
    slots_long = np.bincount(runs[is_quiet])[runs]
    kinds = firsts[runs] % (SLOTS // 7) + slots_long * (SLOTS // 7)

    def in_its_kind(times: Floats | Integers, weights: Floats | None = None) -> Any:
        slots = weeks.slot_of(times) % SLOTS
        return np.bincount(kinds, np.bincount(slots, weights, SLOTS) * is_quiet)[kinds]

    length = slots_long * SLOT
    observed = in_its_kind(np.arange(SLOTS) * SLOT, minutes)
    often = observed * _OFTEN
    begins, lengths = work.stretches(np.arange(len(watched) + 1.0) * SLOT)
    is_waited_out = in_its_kind(begins, lengths * (work.waiting(begins) > 0)) > often
    is_worked_on = in_its_kind(begins, lengths * (work.at_work(begins) > 0)) > often
    times = work.end - work.start
    # While one long job is at work nothing starts either, and if all take as long, nothing ends.
    is_waited_out &= length > min(2 * float(np.median(times)), _NIGHT)
    stands_still = (
        is_worked_on & (in_its_kind(work.end - 1) < often * mean_rate) & (times.std() > SLOT / 2)
    )
    is_night = (rates == 0) & (length >= _NIGHT)
    is_open = ~(is_quiet & (is_night | is_waited_out | stands_still))
    # Jobs that come by appointment start at few times, but are not kept waiting, and end at others.
    ends_closed = np.mean(~is_open[weeks.slot_of(work.end - 1) % SLOTS]) > 0.5
    return is_open | (ends_closed and np.median(np.nan_to_num(work.start - work.ready)) < _NIGHT)


def channels_by_slot(work: Work, rates: Floats, slots: int, is_usual: bool) -> Integers:
    """The channels on duty in each slot of the week.

    Args:
        rates: Of starts, per minute, in each slot of the week.
        slots: How many the log has; 0 to find one number for all times.
        is_usual: Whether to find the usual staff, and not the most that the log allows. That is
            for a phase where jobs queue though the ceiling is seldom reached.
    """
    levels = work.levels()
    peak = int(levels.max())
    if not 1 < peak <= _MOST_LEVELS:
        return np.full(SLOTS, peak)
    begins, lengths = work.stretches(np.arange(slots + 1.0) * SLOT)
    if np.isnan(work.ready).mean() < 0.5:  # a ceiling at which nobody waits is none
        lengths = lengths * (work.waiting(begins) > 0)

    def by_slot_and_level(times: Floats, level: Integers, weights: Floats | None) -> Any:
        cells = weeks.slot_of(times) % SLOTS * bool(slots) * (peak + 1) + level
        return np.bincount(cells, weights, SLOTS * (peak + 1)).reshape(SLOTS, -1)[:, :peak]

    # Column k is about the step from k at work to k + 1.
    seen = by_slot_and_level(work.start, levels - 1, None)
    expected = by_slot_and_level(begins, work.at_work(begins), lengths) * rates[:, None]
    gains = -np.log(_STRAY) * seen - (1 - _STRAY) * expected  # log-likelihood ratios
    cost = weeks.cost_of_a_change(len(levels))
    if is_usual:
        at_or_above = seen[:, ::-1].cumsum(axis=1)[:, ::-1]
        gains = at_or_above - (1 - _USUAL) * seen.sum(axis=1, keepdims=True)
        cost *= np.mean(levels) ** 0.75
    gains[:, 0] = 0
    return weeks.likeliest_week(gains.cumsum(axis=1), cost)[0] + 1
