"""Finds mistakes in the types of job, their streams and their routes."""

from collections.abc import Iterator

from simmodels import limits
from simmodels.errors import listing, quote
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.references import LOST, SCRAP
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.text.documents import Location

Mistakes = Iterator[tuple[Location, str]]


def check_network(model: Model) -> Mistakes:
    """Yields the location and the message of each mistake in the model's network."""
    net = network(model)
    for k, phase in enumerate(model.phases):
        yield from _check_services(model, k)
        if phase.when_impatient and not phase.has_patience:
            yield ("phases", k, "when_impatient"), "no job here gives up; add 'patience:'"
    if not net.is_straight:
        yield from _check_ways_out(model)


def _check_services(model: Model, k: int) -> Mistakes:
    net = network(model)
    phase = model.phases[k]
    lacking: dict[str | None, None] = {}
    for stage in net.stages[k]:
        name = model.job_types[stage.type].name
        treatment = net.ways.treatment(stage)
        if not all(phase.step_times(treatment, c) for c in phase.channels_for(name)):
            lacking[name] = None
    for name in lacking:
        is_by_type = len(phase.treatments) > 1 or not phase.by_channel
        whom = f"the type {quote(name)}" if name and is_by_type else "every channel"
        yield ("phases", k, "service"), f"is missing for {whom}; add 'service:'"


def _check_ways_out(model: Model) -> Mistakes:
    net = network(model)
    for index, source in enumerate(model.arrivals):
        is_finite = source.population or not source.is_endless
        if is_finite and (model.run.duration or index not in net.awaited):
            continue  # its jobs may go round for ever
        trap = net.last_trap(index)
        if trap is not None:
            advice = "route some to 'exit'"
            advice = f"give the run a duration, or {advice}" if is_finite else advice
            whom = f"{source.type} jobs" if source.type else "jobs"
            yield ("phases", trap, "next"), f"{whom} that come here have no way out; {advice}"


def check_types(model: Model) -> Mistakes:
    """Yields the location and the message of each mistake."""
    if len(model.job_types) > limits.TYPES:
        yield ("arrivals",), f"has more types of job than the limit of {limits.TYPES:,}"
        return
    for index, stream in enumerate(model.streams):
        yield from _check_stream(model, stream, ("arrivals", index))
    if not any(job_type.counted for job_type in model.job_types):
        yield ("types",), "no type is counted, so the line would have no metrics; count one"
    if model.demand != 1 and not any(s.is_open and model.demand_of(s) != 1 for s in model.streams):
        yield ("demand",), "has no effect on a saturated or closed line; remove it"
    demands = (source.list_demand.factor for source in model.arrivals)
    if any(max(demand, 1 / demand) > limits.LIST_DEMAND for demand in demands):
        yield ("demand",), f"is past the limit of {limits.LIST_DEMAND:,} times a list, up or down"
    if model.type_settings or any(phase.has_skills for phase in model.phases):
        yield from _check_stages(model)


def _check_stream(model: Model, stream: Arrivals, where: Location) -> Mistakes:
    first = sum(len(earlier.types) for earlier in model.streams[: int(where[1])])
    types = model.job_types[first : first + len(stream.types)]
    if any(job_type.lot for job_type in types):
        if stream.saturated:
            yield (*where, "saturated"), "starts one job at a time, so it cannot be cut into lots"
        elif not stream.has_sizes:
            yield where, "has a lot, but no 'size:' to say how many pieces an order has"
    if model.demand != 1 and len({job_type.counted for job_type in types}) > 1:
        message = (
            "mixes types that demand speeds up with some that are not counted; list them apart"
        )
        yield (*where, "type"), message
    is_overruled = all(job_type.priority != stream.priority for job_type in types)
    if "priority" in stream.model_fields_set and is_overruled:
        yield (*where, "priority"), "differs from the priority under 'types:'; keep one of them"
    if stream.saturated:
        yield from _check_saturated(model, [job_type.index for job_type in types], where)


def _check_saturated(model: Model, type_indexes: list[int], where: Location) -> Mistakes:
    net = network(model)
    starts = set().union(*(net.starts[index] for index in type_indexes))
    at = model.arrivals[type_indexes[0]].at
    if len(starts) > 1 or net.exit in starts or (at and (at.rules or at.to_all)):
        message = "brings jobs as one phase's channels ask for them; let all of them enter there"
        yield (*where, "saturated"), message
    elif any(
        starts & others for index, others in enumerate(net.starts) if index not in type_indexes
    ):
        message = "would leave no room for other arrivals at its phase; give it a rate instead"
        yield (*where, "saturated"), message


def _check_stages(model: Model) -> Mistakes:
    net = network(model)
    met = {stage.type for stages in net.stages for stage in stages} | set(range(len(net.entries)))
    met |= {
        model.type_indexes[name]
        for stages in net.stages
        for becomes in (net.ways.treatment(stage).visit.becomes for stage in stages)
        for name in (becomes.named if becomes else ())
    }
    for name in model.type_settings:
        if model.type_indexes[name] not in met and not model.processes:
            message = f"no job is of this type; write 'type: {name}' in the arrivals, or remove it"
            yield ("types", name), message
    for k, phase in enumerate(model.phases):
        yield from _check_overruled_next(model, k)
        names = dict.fromkeys(model.job_types[stage.type].name for stage in net.stages[k])
        if unwanted := [quote(name or "untyped") for name in names if not phase.channels_for(name)]:
            message = f"no channel takes the {listing(unwanted)} jobs that come here; add the type"
            yield ("phases", k, "by_channel"), message


def _check_overruled_next(model: Model, k: int) -> Mistakes:
    """A route may pass over a plain `next`, but scrap or rules that never apply are a slip."""
    net = network(model)
    given = model.phases[k].next
    if not given or given.function or not net.stages[k]:
        return
    has_ends = given.named & {LOST, SCRAP} - model.phases_by_name.keys()
    moves = (
        of_stage for chain in net.chains for at, of_stage in chain.moves.items() if at.phase == k
    )
    is_used = any(move.route is given for of_stage in moves for move in of_stage)
    is_routed = all(net.ways.routes[stage.type] for stage in net.stages[k])
    if (has_ends or given.rules or model.scope.routings) and is_routed and not is_used:
        message = "is never used, as the types' routes take its place; write 'continue' in it"
        yield ("phases", k, "next"), f"{message} for the jobs that go on by their route"
