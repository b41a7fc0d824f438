"""Erlang A: exponential service and patience, with a queue of any size."""

import math

import numpy as np

from simmodels import limits
from simmodels.analytic.formulas import load_of, log_free_weight, shares
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.steady import SteadyState
from simmodels.analytic.waits import NEGLIGIBLE_LOG, patient_wait
from simmodels.errors import NoAnswer


def erlang_a(phase: PlainPhase, rate: float, patience: float) -> SteadyState:
    """Solves M/M/c/K+M for Poisson arrivals at this rate and this mean patience."""
    load = load_of(phase, rate)
    finish_rate = phase.channels / phase.service.expected
    places = np.arange(1.0, _longest_queue(phase, rate * patience, load) + 1)
    shrinking = finish_rate + places / patience
    # Each chance in `taken` is that all channels are busy and 0, 1, 2… jobs wait.
    logs = np.append(0, np.log(rate / shrinking).cumsum())
    chances = shares(np.append(log_free_weight(phase, load), logs))
    free = chances[0]
    taken = chances[1:]
    # The chance of getting from each place to the next telescopes to this.
    starting = taken[:-1] * finish_rate / shrinking
    started = free + starting.sum()
    queue_mean = float(taken[1:] @ places)
    return SteadyState(
        phase,
        rate * started,
        loss_rate=rate * taken[-1] if len(places) == phase.queue else 0.0,
        abandon_rate=queue_mean / patience,
        no_wait_share=free / started,
        queue_mean=queue_mean,
        started_wait_mean=starting @ (1 / shrinking).cumsum() / started,
        delayed_wait=patient_wait(places, starting, finish_rate, patience),
    )


def _longest_queue(phase: PlainPhase, arrivals_in_patience: float, load: float) -> int:
    """The longest queue worth counting. Longer ones are too rare to change a float."""
    peak = arrivals_in_patience * max(0, 1 - 1 / load)
    tail = 12 * math.sqrt(arrivals_in_patience) + 2 * NEGLIGIBLE_LOG  # no longer than Poisson's
    if load < 1:
        tail = min(tail, 2 - 2 * NEGLIGIBLE_LOG / math.log(load))
    longest = int(min(phase.queue, peak + tail))
    if longest > limits.PATIENT_QUEUE:
        raise NoAnswer(
            f"with so much patience the queue of {phase.label} can reach {longest:,} jobs, past "
            f"the limit of {limits.PATIENT_QUEUE:,} for exact theory"
        )
    return longest
