"""How a fixed population spreads over the phases of a product-form network.

These are the values of mean value analysis. Its recursion subtracts nearly equal numbers when a
phase has many channels, and loses every digit; a convolution only adds and multiplies.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats

_NEGLIGIBLE = 1e-150  # products of smaller chances are subnormal, which is slow


class Queue(NamedTuple):
    """A phase at which the jobs of a closed loop may have to wait."""

    demand: float  # visits times the mean service time
    channels: int


def occupancies(
    queues: Sequence[Queue], delay: float, population: int
) -> tuple[float, list[tuple[Floats, Floats]]]:
    """The rate of visits, and for each queue the law of the jobs present and of those a job meets.

    `delay` is the demand of all the phases where nobody waits.
    """
    if not queues:
        return population / delay, []
    counts = np.arange(1, population + 1)
    everywhere = [*queues, Queue(delay, population)] if delay else queues
    steps = np.log([demand / np.minimum(counts, channels) for demand, channels in everywhere])
    log_rate = _balancing_log_rate(steps, population)
    laws = _open_laws(steps, log_rate)

    def join(first: Floats, second: Floats) -> Floats:
        return _trimmed(np.convolve(first, second)[: population + 1])

    nobody = np.eye(1, population + 1)[0]
    before = accumulate(laws[:-1], join, initial=nobody)
    after = list(accumulate(laws[:0:-1], join, initial=nobody))[::-1]
    found = []
    for law, earlier, later in zip(laws[: len(queues)], before, after, strict=False):
        elsewhere = join(earlier, later)[::-1]
        present = law * elsewhere
        # By the arrival theorem, a job meets the network as it would be with one job fewer.
        met = law[:-1] * elsewhere[1:]
        found.append((present / present.sum(), met / met.sum()))
    return math.exp(log_rate) * met.sum() / present.sum(), found


def _open_laws(steps: Floats, log_rate: float) -> Floats:
    """The law of the jobs at each phase, were it alone and fed at this rate."""
    logs = np.pad((steps + log_rate).cumsum(axis=1), ((0, 0), (1, 0)))
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return _trimmed(weights / weights.sum(axis=1, keepdims=True))


def _balancing_log_rate(steps: Floats, population: int) -> float:
    """Any rate gives the same answer, but this one makes the population a likely total.

    The terms that matter are then far from both overflow and underflow.
    """
    from scipy.optimize import brentq

    def excess(log_rate: float) -> float:
        return (_open_laws(steps, log_rate) @ np.arange(population + 1)).sum() - population + 0.5

    return brentq(excess, -steps.max() - 20, -steps.min() + 20, xtol=0.1 / population)


def _trimmed(chances: Floats) -> Floats:
    return np.where(chances > _NEGLIGIBLE, chances, 0)
