"""When a series that starts from rest has forgotten its start, judged from several runs of it."""

import math

import numpy as np

from simmodels.arrays import Floats

_NEAR = 0.05  # of the level, and also as an amount
_MEMORIES = 4  # after so many, about 2% of a start is left
_SAFETY = 2  # the first batch to come near the level may do so by luck


def settling_time(times: Floats, runs: Floats, batches: int) -> float:
    """The time that a series takes to settle after its start.

    `runs` has a row for each replication, with its values at these evenly spread times. The series
    must have come near its later level, which catches steady filling. It must also have had time to
    lose its memory, which catches a slow random drift that noise would hide.
    """
    length = float(times[-1])
    later = runs[:, times >= length / 2]
    level = later.mean()
    batch = np.minimum((times / length * batches).astype(int), batches - 1)
    means = np.array([runs[:, batch == index].mean(axis=1) for index in range(batches)])
    noise = 2 * means.std(axis=1) / math.sqrt(len(runs))
    is_near = np.abs(means.mean(axis=1) - level) <= np.maximum(_NEAR * (level + 1), noise)
    filling = length * (is_near.argmax() if is_near.any() else batches) / batches
    return max(_SAFETY * filling, _MEMORIES * _memory(later, length / 2) if level > _NEAR else 0)


def _memory(runs: Floats, length: float) -> float:
    """The integrated autocorrelation time, from how little averaging calms the runs."""
    at_one_instant = runs.var(axis=0).mean()
    if not at_one_instant:
        return 0.0
    return float(length / 2 * runs.mean(axis=1).var() / at_one_instant)
