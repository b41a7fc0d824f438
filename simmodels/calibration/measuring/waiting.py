"""Tells the part of a phase's waiting that is a queue from the part that is a delay."""

from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.calibration.measuring import weeks
from simmodels.calibration.measuring.duty import Work

_INSTANT = 1e-5  # minutes
_AN_HOUR = 60
_FEWEST = 5
_CALMEST = 0.15  # the share of the visits that count as having met no queue
_SURE = 4  # standard errors
_WORTH_TELLING = 0.15


class Waiting(NamedTuple):
    """Which visits met no queue, so that the whole of their wait was a delay."""

    is_unhindered: Flags
    has_hidden_queue: bool  # jobs wait their turn even while channels seem to be free


def split_waiting(work: Work, on_duty: Integers, resolution: float) -> Waiting:
    """Finds the visits that met no queue. `on_duty` has the channels for each minute of the week.

    A visit that started at an idle channel met none. But a channel may only seem idle, since a log
    lacks the time between jobs. Then those that had few jobs ahead of them waited much less, or
    those that started after a lull did. They are then the ones that met no queue.
    """
    job = float(np.mean(work.end - work.start))
    channels = weeks.at(on_duty, work.start)
    was_full = work.at_work(work.start - max(resolution / 2, _INSTANT)) >= channels
    # Just after channels come on duty, they work off the jobs that waited for them.
    is_early = channels > weeks.at(on_duty, work.start - min(2 * job, _AN_HOUR))
    is_known = ~np.isnan(work.ready)
    is_idle = is_known & (~(was_full | is_early) | (work.start == work.ready))
    if is_idle.sum() < _FEWEST:
        return Waiting(is_idle, False)

    ready = np.where(is_known, work.ready, work.start)
    ahead = work._replace(start=ready).levels()
    lately_busy = _lately_at_work(work, 2 * job) / channels.clip(1)
    waits = work.start - ready
    # Closed hours lengthen the one kind of wait, and shorten the other, with no queue at all.
    clocks = (waits, weeks.Hours(on_duty > 0).between(ready, work.start))
    usable = is_known & ~is_early
    shorter = []
    for crowd in (ahead, lately_busy) if usable.any() else ():
        is_calm = usable & (crowd <= np.quantile(crowd[usable], _CALMEST))
        if all(_is_shorter(each[is_calm], each[is_idle], job) for each in clocks):
            shorter.append(is_calm)
    calmest = min(shorter, key=lambda rows: waits[rows].mean(), default=is_idle)
    return Waiting(calmest, bool(shorter))


def _lately_at_work(work: Work, window: float) -> Floats:
    """The mean number at work, over so long before each start."""
    begins, lengths = work.stretches(np.empty(0))
    cuts = np.append(begins, begins[-1] + lengths[-1])
    done = np.append(0, (work.at_work(begins) * lengths).cumsum())
    return (np.interp(work.start, cuts, done) - np.interp(work.start - window, cuts, done)) / window


def _is_shorter(waits: Floats, others: Floats, job: float) -> bool:
    """Whether the waits are surely shorter than the others, by a fair part of a job or of those."""
    if len(waits) < _FEWEST:
        return False
    error = np.sqrt(waits.var() / len(waits) + others.var() / len(others))
    least = max(_SURE * error, _WORTH_TELLING * min(others.mean(), job))
    return bool(others.mean() - waits.mean() > least)
