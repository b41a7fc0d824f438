"""A model's routes, rules and gates in words, for which the diagram has no room."""

from collections.abc import Iterator

from simmodels.errors import listing
from simmodels.model.line.gates import Gate
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.output.tables.sheets import Sheet
from simmodels.wording.figures import formula_text, type_label
from simmodels.wording.model import describe_choice


def logic_sheet(model: Model) -> Sheet:
    """A row for each type's route, and for each list of rules, change of type and gate."""
    rows = [
        [type_label(model, own.name or ""), " → ".join(operation.at for operation in own.route)]
        for own in model.job_types
        if own.route
    ]
    for stream in model.streams:
        if stream.at and stream.at.rules:
            arrivals = listing([name or "jobs" for name in stream.types])
            rows.append([f"arriving {arrivals}", describe_choice(stream.at)])
    for phase in model.phases:
        rows += map(list, dict.fromkeys(_of_phase(phase)))
    rows += ([name, describe_gate(own.gate)] for name, own in model.resources.items() if own.gate)
    return Sheet(["Routes and rules", ""], rows, 2)


def _of_phase(phase: Phase) -> Iterator[tuple[str, str]]:
    if phase.gate:
        yield phase.name, describe_gate(phase.gate)
    for number, channel in enumerate(phase.by_channel, 1):
        name = f"{phase.name} #{number}"
        if channel.types:
            yield name, f"takes only {listing(channel.types)}"
        if channel.gate:
            yield name, describe_gate(channel.gate)
        if channel.next and channel.next.rules:
            yield f"after {name}", describe_choice(channel.next)
    if phase.becomes:
        yield phase.name, f"new type: {describe_choice(phase.becomes)}"
    if phase.next and phase.next.rules:
        yield f"after {phase.name}", describe_choice(phase.next)
    for (job_type, _), own in phase.treatments.items():
        if own.visit.becomes and own.visit.becomes is not phase.becomes:
            yield f"{job_type} at {phase.name}", f"new type: {describe_choice(own.visit.becomes)}"
        if own.next and own.next.rules:
            yield f"{job_type} after {phase.name}", describe_choice(own.next)
    if phase.when_impatient:
        yield f"after giving up at {phase.name}", describe_choice(phase.when_impatient)


def describe_gate(gate: Gate) -> str:
    """When a gate is open."""
    if gate.closes:
        return f"opens when {formula_text(gate.opens)}, closes when {formula_text(gate.closes)}"
    return f"open while {formula_text(gate.opens)}"
