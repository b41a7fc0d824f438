"""An exponential line with finite queues and blocking after service, as a Markov chain."""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from simmodels import limits
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.states import States, count_states, list_states
from simmodels.analytic.steady import SteadyState
from simmodels.analytic.waits import WaitLaw, erlang_mixture_wait
from simmodels.arrays import Floats, Integers
from simmodels.errors import NoAnswer


def solve_chain(phases: Sequence[PlainPhase], arrival_rate: float) -> tuple[int, list[SteadyState]]:
    """Returns the number of states and each phase's steady state. An infinite rate saturates."""
    saturated = arrival_rate == math.inf
    count = count_states(phases, saturated)
    if count > limits.CHAIN_STATES:
        shown = f"{count:,}" if count < 10**15 else f"about {Decimal(count):.1e}"
        raise NoAnswer(
            f"the Markov chain of this line has {shown} states, "
            f"past the limit of {limits.CHAIN_STATES:,}"
        )
    states = list_states(phases, saturated)
    finishing = [
        (np.minimum(present, phase.channels) - blocked) / phase.service.expected
        for phase, present, blocked in zip(phases, states.present, states.blocked, strict=True)
    ]
    has_room = states.present[0] < phases[0].channels + phases[0].queue
    admitting = np.zeros(count) if saturated else has_room * arrival_rate
    chances = _chances(states, admitting, finishing, saturated)
    loss_rate = 0.0 if saturated else arrival_rate * chances[~has_room].sum()
    throughput = float(chances @ finishing[-1])
    results = []
    for index, (phase, coming) in enumerate(zip(phases, [admitting, *finishing], strict=False)):
        waiting = np.maximum(states.present[index] - phase.channels, 0)
        # With no queue, a job that finds the channels taken is lost or blocked, and never waits.
        delayed = chances * coming * (states.present[index] >= phase.channels) * (phase.queue > 0)
        is_last = index == len(phases) - 1
        results.append(
            SteadyState(
                phase,
                throughput,
                loss_rate=0.0 if index else loss_rate,
                no_wait_share=1 - delayed.sum() / (chances * coming).sum() if delayed.any() else 1,
                queue_mean=chances @ waiting,
                blocked_mean=chances @ states.blocked[index],
                delayed_wait=_last_wait(phase, waiting, delayed) if is_last else None,
            )
        )
    return count, results


def _chances(states: States, admitting: Floats, finishing: list[Floats], saturated: bool) -> Floats:
    """The share of time in each state, given the rates of admitting and finishing in each."""
    from scipy.sparse import csc_array

    from simmodels.analytic.balance import stationary

    backlogs = [None if saturated else 0, *range(1, len(finishing))]
    moves = zip([admitting, *finishing], [None, *backlogs], [*backlogs, None], strict=True)
    rates = csc_array((len(states), len(states)))
    for rate, source, target in moves:
        before = np.flatnonzero(rate)
        after = states.after_move(before, source, target)
        rates += csc_array((rate[before], (after, before)), shape=rates.shape)
    # Factoring is cheap for a chain that is narrow or flat. Any other is short, so it mixes fast.
    width, thickness = states.cross_section()
    return stationary(rates, eliminate=width <= 400 or width * thickness <= 8_000)


def _last_wait(phase: PlainPhase, waiting: Integers, delayed: Floats) -> WaitLaw | None:
    """The law of the wait at the last phase. It is never blocked, so its queue moves steadily."""
    # A blocked job takes the last place when that is freed.
    weights = np.bincount(np.minimum(waiting + 1, int(phase.queue)), delayed).astype(float)
    finish_rate = phase.channels / phase.service.expected
    return erlang_mixture_wait(np.arange(len(weights), dtype=float), weights, finish_rate)
