"""A fork into two equal M/M/1 queues and their join, by Flatto and Hahn's result."""

import math

from simmodels.analytic.coverage import check_coverage, not_covered
from simmodels.analytic.measures import Exact, measure
from simmodels.analytic.phases import PlainPhase, plain_phase
from simmodels.analytic.single import (
    Inflow,
    solve_phase,
    stream_of,
    type_shares,
    why_not_memoryless,
    why_not_reversible,
)
from simmodels.analytic.steady import SteadyState
from simmodels.errors import NoAnswer, quote
from simmodels.model.fields import UNLIMITED
from simmodels.model.routing.network import Network
from simmodels.model.routing.stages import Stage


def solve_fork(net: Network) -> Exact:
    """Solves a model that has `next: {all: ...}`, or raises NoAnswer."""
    model = net.model
    check_coverage(model, also=("next.all", "join"))
    fork, left, right, join = _roles(net)
    shares = type_shares(net)
    phases = [plain_phase(model, k, by_type) for k, by_type in enumerate(shares.T.tolist())]
    stream = stream_of(model)
    reason = (
        stream.why_not_poisson
        or _why_not_plain(phases)
        or (None if _takes_no_time(phases[fork]) else why_not_reversible(phases[fork]))
        or _why_not_equal_queues(phases[left], phases[right])
        or _why_jobs_wait(phases[join])
    )
    if reason:
        raise NoAnswer(f"no formula covers the fork at {phases[fork].label}, because {reason}")
    states = [_steady_state(phase, stream) for phase in phases]
    exact = measure("fork and join of two M/M/1 queues (Flatto and Hahn)", net, states, shares)

    stays = [(state.queue_mean + state.held_mean) / stream.rate for state in states]
    load = states[left].busy_mean
    slower = stays[left] * (12 - load) / 8
    faster = 2 * stays[left] - slower
    exact.add(phases[join].name, {"join_wait_mean": slower - faster}, {})
    _set_time_in_system(exact, ["", *model.types], stays[fork] + slower + stays[join])
    return exact


def _roles(net: Network) -> tuple[int, int, int, int]:
    """The indexes of the fork, its two branches and the join, if the model has just that shape."""
    phases = net.model.phases
    fork = next(k for k, phase in enumerate(phases) if "next.all" in phase.features)
    label = f"phase {quote(phases[fork].name)}"
    if not all(source.is_open for source in net.model.arrivals):
        raise not_covered("a fork with saturated arrivals or in a closed loop", label)
    if any(phase.by_type for phase in phases) or len(set(net.entries)) > 1:
        raise not_covered("a fork whose types are treated differently", label)
    routes = [net.ways.route(Stage(0, 0, k)) for k in range(net.exit)]
    onward = [
        [net.node(net.ways.follow(Stage(0, 0, k), n)) for n in route.targets]
        for k, route in enumerate(routes)
    ]
    joins = [k for k, phase in enumerate(phases) if phase.join]
    roles = [fork, *onward[fork], *joins]
    if len(onward[fork]) == 2 and len(joins) == 1 and sorted(roles) == list(range(net.exit)):
        _, left, right, join = roles
        meet = onward[left] == onward[right] == [join]
        if meet and net.entries[0] == fork and onward[join] == [net.exit]:
            return fork, left, right, join
    raise not_covered("a fork unless the model is just the fork, two branches and a join", label)


def _takes_no_time(phase: PlainPhase) -> bool:
    return not phase.service.expected


def _why_not_plain(phases: list[PlainPhase]) -> str | None:
    for phase in phases:
        if phase.queue < UNLIMITED:
            return f"{phase.label} has a finite queue"
        if phase.patience or phase.breakdowns:
            return why_not_memoryless(phase)
    return None


def _why_not_equal_queues(left: PlainPhase, right: PlainPhase) -> str | None:
    for branch in (left, right):
        if branch.channels > 1:
            return f"{branch.label} has several channels"
        if reason := why_not_memoryless(branch):
            return reason
    if math.isclose(left.service.expected, right.service.expected, rel_tol=1e-14):
        return None
    return f"{left.label} and {right.label} have different mean service times"


def _why_jobs_wait(join: PlainPhase) -> str | None:
    if join.is_delay or _takes_no_time(join):
        return None
    return f"joined jobs may wait for a channel of {join.label}, and are not a Poisson stream"


def _steady_state(phase: PlainPhase, stream: Inflow) -> SteadyState:
    if _takes_no_time(phase):
        return SteadyState(phase, stream.rate)
    return solve_phase(phase, stream)[1]


def _set_time_in_system(exact: Exact, owners: list[str], stay: float) -> None:
    """Replaces the sums over phases, which count a job twice while both its copies are inside."""
    for owner in owners:
        exact.metrics.pop(f"{owner}.wait_mean" if owner else "wait_mean", None)
        if served := exact.flows[f"{owner}.served" if owner else "served"]:
            metrics = {"time_in_system_mean": stay, "in_system_mean": served * stay}
            exact.add(owner, metrics, {"time_in_system_total": served * stay})
