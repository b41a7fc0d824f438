"""Which metrics the parts of a model have, and which of their tallies chance can raise above 0.

A tally that cannot rise is 0 exactly. One that can, but was not seen to, gets an interval.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from simmodels.measure.metrics.metric import Outline
from simmodels.measure.states import STATES
from simmodels.model.distributions.base import Distribution
from simmodels.model.distributions.parametric import Uniform
from simmodels.model.line.amounts import possible_values
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.line.references import ENDS, EXIT, LOST, SCRAP
from simmodels.model.model import Model
from simmodels.model.routing.network import network, reachable

_WITHOUT_JOBS = ("starved_time", "off_time")
_OF_FAILURES = ("failures", "down_time", "repair_wait_time")
_WITHOUT_CHANNELS = ("entered", "queue_time", "lost", "abandoned", "scrapped", "moved")


def outline_of_phase(model: Model, k: int) -> Outline:
    """The outline of the phase with index k."""
    phase = model.phases[k]
    optional = {
        "moved": model.processes,
        "scrapped": phase.spoils_jobs or k in network(model).sends_to(SCRAP),
        "joined": phase.batch and phase.batch.combine,
        "setups": phase.setup,
        "failures": phase.causes,
        "batches": phase.batch,
        "joins": phase.join,
        "overtime_time": phase.shifts,
        "closed_wait_total": model.shifts_behind(phase),
    }
    possible = _true_of(optional | _events_at(model, k))
    visitors = reachable(model).visitors[k]
    if not visitors:
        fails_when_idle = any(cause.clock == "calendar" for cause in phase.causes)
        possible &= {"lost", *_WITHOUT_JOBS, *(_OF_FAILURES if fails_when_idle else ())}
    if not _may_fail(model, phase.causes):
        possible -= set() if model.processes else set(_OF_FAILURES)
    if not phase.most_on_shift:
        possible &= set(_WITHOUT_CHANNELS)
    return Outline(
        phase.name,
        phase.wait_target is not None,
        phase.is_delay,
        _true_of(optional),
        possible,
        tuple(dict.fromkeys(step.name for step in phase.job_steps.values())),
        frozenset(model.job_types[index].name for index in _may_count_at(model, k)),
    )


def _events_at(model: Model, k: int) -> dict[str, object]:
    """Whether each tally can rise, if jobs come to the phase and it has channels."""
    phase = model.phases[k]
    reached = reachable(model)
    shifts = model.shifts_behind(phase)
    comes_back = phase.preempt or phase.requeues or k in network(model).targets[k]
    queues = ((model.places(k) > 0 or comes_back) and phase.has_queue) or phase.batch
    waits = queues or phase.asks_for_units or phase.setup
    scraps = k in network(model).sends_to(SCRAP) and any(end == SCRAP for _, end in reached.ends)
    return {
        **dict.fromkeys(("entered", "started", "left", "no_wait", "busy_end"), True),
        **{f"{state.name}_time": state.can_occur(model, k) for state in STATES},
        "waited": waits,
        "closed_wait_total": waits and shifts and (0 in shifts.counts(1) or shifts.holidays),
        "queue_time": queues,
        "lost": _losing_types(model, k),
        "abandoned": phase.has_patience and waits,
        "scrapped": phase.spoils_jobs or scraps,
        "overtime_time": phase.shifts and phase.shifts.allows_overtime(phase.channels),
        "repair_wait_time": any(cause.needs for cause in phase.causes),
    }


def _losing_types(model: Model, k: int) -> set[int]:
    """The types whose loss may count at a phase, since it is full or their route names it."""
    net = network(model)
    reached = reachable(model)
    by_route = {index for index, end in reached.ends if end == LOST and k in net.baulked}
    return by_route | (reached.visitors[k] if net.loses_when_full(k) else set())


def _may_count_at(model: Model, k: int) -> set[int]:
    return reachable(model).visitors[k] | _losing_types(model, k)


def _may_fail(model: Model, causes: Sequence[Breakdowns]) -> bool:
    """Whether any of these causes has an uptime that can be over before the run is."""
    end = model.run.warmup_time + model.run.duration if model.run.duration else math.inf
    return any(cause.clock == "jobs" or _least(cause.uptime) <= end for cause in causes)


def _least(law: Distribution) -> float:
    """A time that no draw is below."""
    if len(values := possible_values(law)):
        return float(values.min())
    return float(law.bounds[0] if isinstance(law, Uniform) else getattr(law, "min", None) or 0)


def outline_of_resource(model: Model, name: str) -> Outline:
    """The outline of a resource."""
    resource = model.resources[name]
    shifts = resource.shifts
    may_fail = resource.units and _may_fail(model, resource.breakdowns)
    optional = {**dict.fromkeys(_OF_FAILURES, resource.breakdowns), "overtime_time": shifts}
    possible = {
        **dict.fromkeys(_OF_FAILURES, may_fail),
        "overtime_time": shifts and shifts.allows_overtime(resource.units),
    }
    return Outline(name, False, False, _true_of(optional), _true_of(possible))


def outlines_of_line(model: Model, phases: Sequence[Outline]) -> tuple[Outline, ...]:
    """The outline of the whole line, and then of each type."""
    optional = frozenset().union(*(phase.optional for phase in phases))
    optional |= {"scrapped"} if network(model).sends_to(SCRAP) else set()
    optional |= _true_of({"due": model.has_dues, "pieces": model.has_sizes})
    owners = defaultdict(list, {"": [each for each in model.job_types if each.counted]})
    for job_type in (each for each in model.job_types if each.name):
        owners[job_type.name or ""].append(job_type)
    return tuple(
        Outline(
            name,
            model.has_dues or any(job_type.time_target is not None for job_type in types),
            False,
            optional,
            _events_of_jobs(model, phases, {job_type.index for job_type in types}),
            has_weights=model.has_weights,
        )
        for name, types in owners.items()
    )


def _events_of_jobs(
    model: Model, phases: Sequence[Outline], types: Collection[int]
) -> frozenset[str]:
    """The tallies of the line that the jobs of these types can raise."""
    reached = reachable(model)
    if model.has_weights and not reached.arriving.isdisjoint(types):
        types = range(len(model.job_types))  # they may end within a job of any other type
    ends = {end for end in ENDS if any((index, end) in reached.ends for index in types)}
    visited = [k for k, visitors in enumerate(reached.visitors) if not visitors.isdisjoint(types)]
    gives_up = (
        "abandoned" in phases[k].possible and not model.phases[k].when_impatient for k in visited
    )
    is_full = (network(model).loses_when_full(k) for k in visited)
    return _true_of(
        {
            "arrived": not reached.arriving.isdisjoint(types),
            "served": EXIT in ends,
            "lost": LOST in ends or any(is_full),
            "abandoned": model.processes or any(gives_up),
            "scrapped": SCRAP in ends or any(model.phases[k].spoils_jobs for k in visited),
            "joined": (visited or ends) and any("joined" in phase.possible for phase in phases),
            "waited": any("waited" in phase.possible for phase in phases),
            "in_system_end": visited or ends,
        }
    )


def _true_of(conditions: Mapping[str, object]) -> frozenset[str]:
    return frozenset(name for name, holds in conditions.items() if holds)
