"""Finds mistakes in how types and routes fit together."""

from collections.abc import Iterator

from simmodels.errors import quote
from simmodels.model.flow.network import network
from simmodels.model.model import Model
from simmodels.text.documents import Location

Findings = Iterator[tuple[Location, str]]


def check_network(model: Model) -> Findings:
    """Yields the location and the message of each mistake in the model's network."""
    net = network(model)
    for k, phase in enumerate(model.phases):
        yield from _check_services(model, k)
        if phase.when_impatient and not phase.has_patience:
            yield ("phases", k, "when_impatient"), "no job here gives up; add 'patience:'"
    if not net.is_straight:
        yield from _check_ways_out(model)


def _check_services(model: Model, k: int) -> Findings:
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


def _check_ways_out(model: Model) -> Findings:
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
