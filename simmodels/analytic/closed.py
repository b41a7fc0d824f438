"""Solves closed loops of product form."""

from collections.abc import Sequence

import numpy as np

from simmodels import limits
from simmodels.analytic.convolution import Queue, occupancies
from simmodels.analytic.coverage import not_covered
from simmodels.analytic.laws import is_independent
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.single import why_not_memoryless
from simmodels.analytic.steady import SteadyState
from simmodels.analytic.waits import erlang_mixture_wait
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer
from simmodels.model.flow.network import Network, reach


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
    queues = [Queue(demands[k], int(phases[k].channels)) for k in queued]
    rate, found = occupancies(queues, np.delete(demands, queued).sum(), population)
    states = [SteadyState(phase, rate * own) for phase, own in zip(phases, visits, strict=True)]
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
