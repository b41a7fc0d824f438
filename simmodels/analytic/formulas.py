"""Closed forms for one phase with Poisson arrivals, Erlang A among them."""

import math

import numpy as np

from simmodels import limits
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.steady import (
    NEGLIGIBLE_LOG,
    SteadyState,
    WaitLaw,
    erlang_mixture_wait,
    exponential_wait,
    patient_wait,
)
from simmodels.arrays import Floats
from simmodels.errors import NoAnswer

_MOST_WAIT_TERMS = 20_000


def load_of(phase: PlainPhase, rate: float) -> float:
    """The work offered per channel. It is exactly 1 when only rounding says otherwise."""
    load = rate * phase.service.expected * (1 + phase.down_per_busy) / phase.channels
    return 1.0 if math.isclose(load, 1, rel_tol=1e-14) else load


def pollaczek_khinchine(phase: PlainPhase, rate: float) -> SteadyState:
    """Solves M/G/1, where a job holds the channel for its service and any repairs within it."""
    work, variance = phase.service.moments()
    stretch = 1 + phase.down_per_busy
    mean = work * stretch
    variance *= stretch**2
    if breakdowns := phase.breakdowns:
        repair, repair_variance = breakdowns.repair.moments()
        variance += work / breakdowns.uptime.expected * (repair_variance + repair**2)
    spare = 1 - load_of(phase, rate)
    queue_mean = rate**2 * (variance + mean**2) / (2 * spare)
    return SteadyState(phase, rate, no_wait_share=spare, queue_mean=queue_mean)


def erlang_delay(phase: PlainPhase, rate: float) -> SteadyState:
    """Solves M/M/c, which has an unlimited queue."""
    load = load_of(phase, rate)
    free, delayed = _shares(log_free_weight(phase, load), -math.log1p(-load))
    return SteadyState(
        phase,
        rate,
        no_wait_share=free,
        queue_mean=delayed * load / (1 - load),
        delayed_wait=exponential_wait(rate * (1 - load) / load),
        delayed_square=2 * (load / (rate * (1 - load))) ** 2,
    )


def erlang_loss(phase: PlainPhase, rate: float) -> SteadyState:
    """Solves M/G/c/c, which has no queue and depends only on the mean service time."""
    load = load_of(phase, rate)
    free, full = _shares(log_free_weight(phase, load), 0) if load else (1, 0)
    return SteadyState(phase, rate * free, loss_rate=rate * full)


def finite_queue(phase: PlainPhase, rate: float) -> SteadyState:
    """Solves M/M/c/K. The queue is summed as a geometric series, so its size costs nothing."""
    load = load_of(phase, rate)
    places = phase.queue
    growth = math.log(load)
    log_sum, mean_from_peak = _falling_series(abs(growth), places)
    log_free = log_free_weight(phase, load)
    # Weights are relative to the likelier end of the queue, where precision matters.
    if growth > 0:
        free, delayed, full = _shares(log_free - places * growth, log_sum - growth, 0)
        ahead = places - 1 - mean_from_peak
    else:
        free, delayed, full = _shares(log_free, log_sum, places * growth)
        ahead = mean_from_peak
    return SteadyState(
        phase,
        rate * (free + delayed),
        loss_rate=rate * full,
        no_wait_share=free / (free + delayed),
        queue_mean=delayed * ahead + full * places,
        delayed_wait=_finite_queue_wait(places, growth, rate / load),
    )


def log_free_weight(phase: PlainPhase, load: float) -> float:
    """The log of the chance of a free channel over the chance of all busy and nobody waiting."""
    steps_down = np.log(np.arange(phase.channels, 0, -1) / (load * phase.channels))
    return float(np.logaddexp.reduce(steps_down.cumsum()))


def shares(log_weights: Floats) -> Floats:
    """Turns the logarithms of weights into shares that add up to 1."""
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _shares(*log_weights: float) -> list[float]:
    return shares(np.array(log_weights)).tolist()


def _falling_series(decay: float, terms: float) -> tuple[float, float]:
    """The log of the sum of the weights exp(-decay * j) for 0 <= j < terms, and the mean j."""
    span = decay * terms
    total = math.expm1(-span) / math.expm1(-decay) if decay else terms
    if span < 0.01:  # the two terms of the closed form would cancel, so take its Taylor series
        mean = (terms - 1) / 2 - (terms**2 - 1) * decay / 12 + (terms**4 - 1) * decay**3 / 720
    else:
        mean = terms * math.exp(-span) / math.expm1(-span) - math.exp(-decay) / math.expm1(-decay)
    return math.log(total), mean


def _finite_queue_wait(places: float, growth: float, finish_rate: float) -> WaitLaw | None:
    terms = min(places, math.ceil(NEGLIGIBLE_LOG / abs(growth))) if growth else places
    if terms > _MOST_WAIT_TERMS:
        return None
    from_peak = np.arange(terms, dtype=float)
    taken = places - from_peak if growth > 0 else 1 + from_peak
    return erlang_mixture_wait(taken, np.exp(-abs(growth) * from_peak), finish_rate)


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
