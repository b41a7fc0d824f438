"""Solves a line whose phases every job passes in one order."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simmodels.analytic.chain import solve_chain
from simmodels.analytic.coverage import not_covered
from simmodels.analytic.phases import PlainPhase
from simmodels.analytic.single import (
    Inflow,
    overload,
    solve_phase,
    why_not_memoryless,
    why_not_reversible,
)
from simmodels.analytic.steady import SteadyState
from simmodels.errors import NoAnswer
from simmodels.model.fields import UNLIMITED


def solve_line(phases: Sequence[PlainPhase], stream: Inflow) -> tuple[str, list[SteadyState]]:
    """Returns the name of the method and each phase's steady state, or raises NoAnswer."""
    for phase in phases[1:]:
        check_keeps_jobs(phase)
    methods: list[str] = []
    states: list[SteadyState] = []
    if tied := _phases_tied_by_blocking(phases):
        method, states = _solve_blocking(tied, stream)
        methods.append(method)
        why_not = "the phases before it block each other"
        stream = Inflow(states[-1].throughput, stream.time_unit, why_not)
    for phase in phases[len(tied) :]:
        method, state = solve_phase(phase, stream)
        methods.append(method)
        states.append(state)
        stream = _departures(state, stream)
    return " then ".join(methods), states


def check_keeps_jobs(phase: PlainPhase) -> None:
    """Raises NoAnswer if jobs can drop out at this phase, which other phases feed."""
    # If jobs dropped out, those served would be a biased sample.
    if phase.patience:
        raise not_covered("patience in a phase that gets jobs from a phase", phase.label)
    if phase.loses_when_full and phase.queue < UNLIMITED:
        raise not_covered("losing jobs between phases ('when_full: lose')", phase.label)


def _departures(state: SteadyState, arrivals: Inflow) -> Inflow:
    phase = state.phase
    why_not = why_not_reversible(phase)
    if not why_not and phase.queue < UNLIMITED and arrivals.rate < math.inf:
        why_not = f"{phase.label} has a finite queue"
    why_not = why_not or arrivals.why_not_poisson
    return replace(arrivals, rate=state.throughput, why_not_poisson=why_not)


def _phases_tied_by_blocking(phases: Sequence[PlainPhase]) -> Sequence[PlainPhase]:
    """The phases from the first to the last one that can block the phase before it."""
    blocking = [k for k in range(1, len(phases)) if phases[k].queue < UNLIMITED]
    return phases[: blocking[-1] + 1] if blocking else ()


def _solve_blocking(phases: Sequence[PlainPhase], stream: Inflow) -> tuple[str, list[SteadyState]]:
    opening = f"{phases[-1].label} can block the phase before it"
    reasons = (stream.why_not_poisson, *map(why_not_memoryless, phases))
    if reason := next(filter(None, reasons), None):
        raise NoAnswer(f"{opening}, which needs plain exponential phases throughout, but {reason}")
    unlimited = [k for k, phase in enumerate(phases) if phase.queue == UNLIMITED]
    if not unlimited:
        count, states = solve_chain(phases, stream.rate)
        return f"Markov chain of {count:,} states", states
    last = phases[unlimited[-1]]
    if unlimited == [0] and not last.is_delay:
        _check_capacity(phases, stream)
    raise NoAnswer(
        f"{opening}, and {last.label} has "
        f"{'unlimited channels' if last.is_delay else 'an unlimited queue'}, so the Markov chain "
        "has no end; a large finite number in its place can give a close answer"
    )


def _check_capacity(phases: Sequence[PlainPhase], stream: Inflow) -> None:
    """Raises NoAnswer unless the line, when saturated, outruns the arrivals."""
    try:
        capacity = solve_chain(phases, math.inf)[1][0].throughput
    except NoAnswer:
        return
    if stream.rate >= capacity * (1 - 1e-12):
        raise overload(phases[0], stream, capacity)
