"""Tells the part of a phase's waiting that is a queue from the part that is a delay."""

from typing import NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.calibration.measuring import weeks
from simmodels.calibration.measuring.duty import Work

_INSTANT = 1e-5  # minutes
_FEWEST = 5
_FEW_AHEAD = 0.15  # the share of the visits that count as having met no queue
_SURE = 4  # standard errors
_WORTH_TELLING = 0.1  # of the mean wait


class Waiting(NamedTuple):
    """Which visits met no queue, so that the whole of their wait was a delay."""

    is_unhindered: Flags
    has_hidden_queue: bool  # jobs wait their turn even while channels seem to be free


def split_waiting(work: Work, on_duty: Integers, resolution: float) -> Waiting:
    """Finds the visits that met no queue. `on_duty` has the channels for each minute of the week.

    A visit that started at an idle channel met none. But a channel may only seem idle, since a log
    lacks the time between jobs. Then those that had few jobs ahead of them waited much less, and
    they are the ones that met no queue.
    """
    is_known = ~np.isnan(work.ready)
    just_before = work.start - max(resolution / 2, _INSTANT)
    channels = weeks.at(on_duty, work.start)
    comes_on_duty = channels > weeks.at(on_duty, just_before)
    was_full = work.at_work(just_before) >= channels
    is_idle = is_known & (~(was_full | comes_on_duty) | (work.start == work.ready))
    if is_idle.sum() < _FEWEST:
        return Waiting(is_idle, False)

    ready = np.where(is_known, work.ready, work.start)
    present = work._replace(start=ready)
    ahead = present.levels()
    has_few_ahead = is_known & (ahead <= np.quantile(ahead[is_known], _FEW_AHEAD))
    has_few_ahead &= ~comes_on_duty
    # Closed hours lengthen the one kind of wait, and shorten the other, with no queue at all.
    clocks = (work.start - ready, weeks.Hours(on_duty > 0).between(ready, work.start))
    is_hidden = all(_is_shorter(waits[has_few_ahead], waits[is_idle]) for waits in clocks)
    return Waiting(has_few_ahead if is_hidden else is_idle, is_hidden)


def _is_shorter(waits: Floats, others: Floats) -> bool:
    if len(waits) < _FEWEST:
        return False
    error = np.sqrt(waits.var() / len(waits) + others.var() / len(others))
    return bool(others.mean() - waits.mean() > max(_SURE * error, _WORTH_TELLING * others.mean()))
