"""Finds mistakes in how types and routes fit together."""

from collections.abc import Iterator

from simmodels import limits
from simmodels.errors import quote
from simmodels.model.flow.network import network
from simmodels.model.model import Model
from simmodels.text.documents import Location

Findings = Iterator[tuple[Location, str]]


def check_network(model: Model) -> Findings:
    """Yields the location and the message of each mistake in the model's network."""
    yield from _check_sources(model)
    net = network(model)
    for k, phase in enumerate(model.phases):
        visitors = net.visitors(k)
        if not visitors:
            yield ("phases", k, "name"), "no job can reach this phase; route to it, or remove it"
        for source in visitors:
            if not all(phase.service_for(source.type, c) for c in phase.distinct_channels):
                whom = f"the type {quote(source.type)}" if phase.by_type else "every channel"
                yield ("phases", k, "service"), f"is missing for {whom}; add 'service:'"
    if not net.is_straight:
        yield from _check_ways_out(model)


def _check_sources(model: Model) -> Findings:
    entries = [stream.at or model.phases[0].name for stream in model.streams]
    if len(model.arrivals) > limits.TYPES:
        yield ("arrivals",), f"has more types of job than the limit of {limits.TYPES}"
    if model.demand != 1 and not any(stream.is_open for stream in model.streams):
        yield ("demand",), "has no effect on a saturated or closed line; remove it"
    for index, source in enumerate(model.streams):
        if len(model.streams) > 1 and not source.type:
            yield ("arrivals", index), "with several kinds of arrivals, give each a 'type:'"
        if source.saturated and entries.count(entries[index]) > 1:
            message = "would leave no room for other arrivals at its phase; give it a rate instead"
            yield ("arrivals", index, "saturated"), message


def _check_ways_out(model: Model) -> Findings:
    for index, source in enumerate(model.arrivals):
        if source.population and model.run.duration:
            continue  # its jobs may go round for ever
        trap = network(model).last_trap(index)
        if trap is not None:
            advice = "give the run a duration" if source.population else "route some to 'exit'"
            whom = f"{source.type} jobs" if source.type else "jobs"
            yield ("phases", trap, "next"), f"{whom} that come here have no way out; {advice}"
