"""Closed loops of product form, solved by convolution over their fixed population.

These are the values of mean value analysis. Its recursion subtracts nearly equal numbers when a
phase has many channels, and loses every digit; a convolution only adds and multiplies.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from simmodels import limits
from simmodels.analytic.coverage import not_covered
from simmodels.analytic.phases import PlainPhase, is_independent
from simmodels.analytic.single import why_not_memoryless
from simmodels.analytic.steady import SteadyState, erlang_mixture_wait
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer
from simmodels.model.routing.network import Network, reach

_NEGLIGIBLE = 1e-150  # products of smaller chances are subnormal, which is slow


def solve_closed(
    net: Network, phases: Sequence[PlainPhase], population: int
) -> tuple[str, list[SteadyState]]:
    """Returns the name of the method and each phase's steady state, or raises NoAnswer."""
    visits = _visits(net)
    # With a channel for every job nobody waits, so the phase is a delay and its law is free.
    queued = [k for k, phase in enumerate(phases) if visits[k] and phase.channels < population]
    _check_product_form(phases, queued, population)
    demands = visits * [phase.service.expected for phase in phases]
    if not demands.any():
        raise NoAnswer("the closed loop takes no time, so nothing limits how fast jobs go round")
    queues = [LoopPhase(demands[k], int(phases[k].channels)) for k in queued]
    rate, found = occupancies(queues, np.delete(demands, queued).sum(), population)
    states = [
        SteadyState(phase, rate * per_job) for phase, per_job in zip(phases, visits, strict=True)
    ]
    for k, (present, met) in zip(queued, found, strict=True):
        states[k] = _queue_state(phases[k], rate * visits[k], present, met)
    return f"closed product-form network with a population of {population:,}", states


def _visits(net: Network) -> Floats:
    """Each phase's share of all visits in the long run: none, if jobs pass it only at first."""
    entry = net.entries[0]
    count = net.exit
    moves = np.zeros((count, count))
    for k in range(count):
        for target, share in net.shares[0][k].items():
            moves[k, entry if target == net.exit else target] += share
    onward = [np.flatnonzero(row).tolist() for row in moves]
    reached = [reach([k], onward.__getitem__) for k in range(count)]
    if not (loop := sorted(set.intersection(*reached))):
        raise NoAnswer(
            "the routes end in separate loops with no exit, and chance decides for good how many "
            "jobs each gets, so there is no single steady state"
        )
    balance = moves[np.ix_(loop, loop)].T - np.eye(len(loop))
    balance[0] = 1  # one equation follows from the others, so it gives way to the sum
    visits = np.zeros(count)
    visits[loop] = np.linalg.solve(balance, np.eye(len(loop))[0])
    return visits


def _check_product_form(phases: Sequence[PlainPhase], queued: list[int], population: int) -> None:
    for k, phase in enumerate(phases):
        if phase.channels + phase.queue < population:
            feature = "a closed loop with a finite queue that cannot hold the whole population"
            raise not_covered(feature, phase.label)
        if phase.breakdowns or (phase.patience and phase.channels < population):
            feature = "breakdowns" if phase.breakdowns else "patience"
            raise not_covered(f"{feature} in a closed loop", phase.label)
        if queued and not is_independent(phase.service):
            raise not_covered("a closed loop with times that follow a sequence", phase.label)
        if k in queued and (reason := why_not_memoryless(phase)):
            raise NoAnswer(f"a closed loop needs exponential times where jobs queue, but {reason}")
    if len(queued) * population**2 > limits.CONVOLUTION:
        most = int((limits.CONVOLUTION / len(queued)) ** 0.5)
        raise NoAnswer(
            f"the population of {population:,} is past the limit of {most:,} for exact theory "
            f"when jobs can queue at {len(queued):,} of the phases"
        )


def _queue_state(phase: PlainPhase, rate: float, present: Floats, met: Floats) -> SteadyState:
    channels = int(phase.channels)
    delayed = met[channels:]
    places = np.arange(1.0, len(delayed) + 1)
    return SteadyState(
        phase,
        rate,
        no_wait_share=met[:channels].sum() if delayed.any() else 1.0,
        queue_mean=float(present[channels + 1 :] @ places),
        delayed_wait=erlang_mixture_wait(places, delayed, channels / phase.service.expected),
    )


class LoopPhase(NamedTuple):
    """A phase at which the jobs of a closed loop may have to wait."""

    demand: float  # visits times the mean service time
    channels: int


def occupancies(
    queues: Sequence[LoopPhase], delay: float, population: int
) -> tuple[float, list[tuple[Floats, Floats]]]:
    """The rate of visits, and for each queue the law of the jobs present and of those a job meets.

    `delay` is the demand of all the phases where nobody waits.
    """
    if not queues:
        return population / delay, []
    counts = np.arange(1, population + 1)
    everywhere = [*queues, LoopPhase(delay, population)] if delay else queues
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
