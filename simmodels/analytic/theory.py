"""Picks the exact method that fits a model, or says why none does."""

import math
from dataclasses import dataclass

from simmodels.analytic import formulas
from simmodels.analytic.chain import solve_chain
from simmodels.analytic.laws import is_exponential, is_independent
from simmodels.analytic.steady import Exact, SteadyState, measure
from simmodels.errors import NoAnswer, quote
from simmodels.model.fields import UNLIMITED
from simmodels.model.model import Model
from simmodels.model.phase import Phase

__all__ = ["Exact", "solve"]


@dataclass(frozen=True)
class _Stream:
    """The jobs that come to a phase."""

    rate: float
    why_not_poisson: str | None = None


def solve(model: Model) -> Exact:
    """The steady state of the model. Raises `NoAnswer` if no exact method covers it."""
    stream = _arrival_stream(model)
    methods: list[str] = []
    states: list[SteadyState] = []
    if tied := _phases_tied_by_blocking(model):
        method, states = _solve_blocking(model, tied, stream)
        methods.append(method)
        stream = _Stream(states[-1].throughput, "the phases before it block each other")
    for index in range(len(tied), len(model.phases)):
        method, state = _solve_phase(model, index, stream)
        methods.append(method)
        states.append(state)
        stream = _departures(state, stream)
    return measure(" then ".join(methods), states)


def _arrival_stream(model: Model) -> _Stream:
    arrivals = model.arrivals[0]
    if model.features or arrivals.batch or arrivals.schedule:
        feature = next(iter(model.features), "batches or changing rates")
        raise NoAnswer(f"no exact method here covers {feature}")
    if not arrivals.is_endless:
        key = "times" if arrivals.times is not None else "count" if arrivals.count else "until"
        raise NoAnswer(f"the arrivals end (they have '{key}:'), so there is no steady state")
    if arrivals.saturated or is_exponential(arrivals.gaps):
        return _Stream(arrivals.mean_rate)
    return _Stream(arrivals.mean_rate, "the intervals between arrivals are not exponential")


def _departures(state: SteadyState, arrivals: _Stream) -> _Stream:
    """By Burke's theorem, M/M/c and M/G/infinity pass a Poisson stream on as one."""
    phase = state.phase
    why_not = arrivals.why_not_poisson
    if not (is_independent(phase.service) if phase.is_delay else is_exponential(phase.service)):
        why_not = _not_exponential(phase)
    elif not phase.is_delay and phase.queue < UNLIMITED and arrivals.rate < math.inf:
        why_not = f"phase {quote(phase.name)} has a finite queue"
    return _Stream(state.throughput, why_not)


def _phases_tied_by_blocking(model: Model) -> tuple[Phase, ...]:
    """From the first phase to the last one that can block the phase before it."""
    blocking = [k for k in range(1, len(model.phases)) if model.places(k) < UNLIMITED]
    return model.phases[: blocking[-1] + 1] if blocking else ()


def _solve_blocking(
    model: Model, phases: tuple[Phase, ...], stream: _Stream
) -> tuple[str, list[SteadyState]]:
    opening = f"phase {quote(phases[-1].name)} can block the phase before it"
    reasons = [_not_exponential(phase) for phase in phases if not is_exponential(phase.service)]
    if reason := stream.why_not_poisson or next(iter(reasons), None):
        raise NoAnswer(f"{opening}, which needs exponential times throughout, but {reason}")
    unlimited = [k for k in range(len(phases)) if model.places(k) == UNLIMITED]
    if not unlimited:
        count, states = solve_chain(phases, stream.rate)
        return f"Markov chain of {count:,} states", states
    last = phases[unlimited[-1]]
    if unlimited == [0] and not last.is_delay:
        _check_capacity(model, phases, stream.rate)
    raise NoAnswer(
        f"{opening}, and phase {quote(last.name)} has "
        f"{'unlimited channels' if last.is_delay else 'an unlimited queue'}, so the Markov chain "
        "has no end; a large finite number in its place can give a close answer"
    )


def _check_capacity(model: Model, phases: tuple[Phase, ...], rate: float) -> None:
    """An unlimited first queue is stable only if the line, saturated, outruns the arrivals."""
    try:
        capacity = solve_chain(phases, math.inf)[1][0].throughput
    except NoAnswer:
        return
    if rate >= capacity * (1 - 1e-12):
        raise _overload(model, phases[0], rate, capacity)


def _solve_phase(model: Model, index: int, stream: _Stream) -> tuple[str, SteadyState]:
    """A phase that neither blocks nor is blocked."""
    phase, places, rate = model.phases[index], model.places(index), stream.rate
    name, channels = quote(phase.name), phase.channels
    if index == 0 and model.arrivals[0].saturated:
        if phase.is_delay or not phase.service.expected:
            raise NoAnswer(f"phase {name} is saturated, and nothing limits how fast it works")
        return "saturated phase", SteadyState(phase, channels / phase.service.expected)
    if phase.is_delay:
        return f"{'G' if stream.why_not_poisson else 'M'}/G/infinity", SteadyState(phase, rate)
    if places == UNLIMITED and formulas.load_of(phase, rate) >= 1:
        raise _overload(model, phase, rate, channels / phase.service.expected)
    if stream.why_not_poisson:
        raise NoAnswer(f"no formula covers phase {name}, because {stream.why_not_poisson}")
    if not is_independent(phase.service):
        raise NoAnswer(f"no formula covers phase {name}, because its times follow a sequence")
    if places == 0:
        return f"M/G/{channels}/{channels}", formulas.erlang_loss(phase, rate)
    if is_exponential(phase.service):
        if places == UNLIMITED:
            return f"M/M/{channels}", formulas.erlang_delay(phase, rate)
        return f"M/M/{channels}/{channels + places}", formulas.finite_queue(phase, rate)
    if channels > 1 or places < UNLIMITED:
        feature = "several channels" if channels > 1 else "a finite queue"
        raise NoAnswer(f"{_not_exponential(phase)}, and no formula covers that with {feature}")
    if phase.service.moments()[1] == math.inf:
        raise NoAnswer(f"the times of phase {name} have no finite variance, so no finite mean wait")
    return "M/G/1", formulas.pollaczek_khinchine(phase, rate)


def _not_exponential(phase: Phase) -> str:
    return f"the service times of phase {quote(phase.name)} are not exponential"


def _overload(model: Model, phase: Phase, rate: float, capacity: float) -> NoAnswer:
    return NoAnswer(
        f"phase {quote(phase.name)} is overloaded, so there is no steady state: it gets {rate:.4g} "
        f"jobs per {model.time_unit or 'unit of time'} and can pass on at most {capacity:.4g}"
    )
