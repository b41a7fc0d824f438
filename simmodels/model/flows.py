"""Where the work goes, from means alone."""

import math

from simmodels.model.fields import UNLIMITED
from simmodels.model.model import Model
from simmodels.model.network import network
from simmodels.model.phase import Phase
from simmodels.model.schedules import Shifts


def mean_service(phase: Phase, job_type: str | None) -> float:
    """With unequal channels, the time that would give equal ones the same capacity."""
    laws = [phase.service_for(job_type, c) for c in phase.distinct_channels]
    means = [law.expected if law else 0.0 for law in laws]
    return len(means) / sum(1 / mean for mean in means) if all(means) else 0.0


def working_channels(phase: Phase) -> float:
    """How many channels can be at work, on average and at the most."""
    sound = phase.channels * (phase.breakdowns.availability if phase.breakdowns else 1.0)
    # Not their product, since repairs may all fall in the hours when the channels are off.
    return min(sound, _on_shift(phase, phase.shifts)) if phase.shifts else sound


def _on_shift(phase: Phase, shifts: Shifts) -> float:
    counts = shifts.counts(phase.channels)
    on = sum(float(length) * n for (_, length, _), n in zip(shifts.stretches, counts, strict=True))
    if shifts.at_end == "finish":  # each channel that goes off may first finish a long job
        ends = sum(max(counts[i - 1] - counts[i], 0) for i in range(len(counts)))
        moments = [law.moments() for law in phase.services() if law.expected]
        overtime = max((mean + variance / mean for mean, variance in moments), default=0)
        on += ends * overtime if ends else 0
    return min(on / float(shifts.period), max(counts))


def demands(model: Model) -> list[list[float]]:
    """For each type, the work that one job brings to each phase."""
    return [
        [
            count * mean_service(p, source.type)
            for count, p in zip(visits, model.phases, strict=True)
        ]
        for source, visits in zip(model.arrivals, network(model).visits, strict=True)
    ]


def _work_rates(model: Model) -> list[float]:
    rates = [s.mean_rate if s.is_open and s.is_endless else 0.0 for s in model.arrivals]
    return [
        sum(rate * work for rate, work in zip(rates, column, strict=True))
        for column in zip(*demands(model), strict=True)
    ]


def loads(model: Model) -> dict[str, float]:
    """The share of each phase and resource that outside arrivals would take if none were lost."""
    work = dict(zip(model.phases_by_name, _work_rates(model), strict=True))
    found = {phase.name: work[phase.name] / working_channels(phase) for phase in model.phases}
    for name, units in model.resources.items():
        found[name] = sum(work[p.name] * p.needs.get(name, 0) for p in model.phases) / units
    return found


def flows_are_known(model: Model) -> bool:
    """Whether means tell how jobs divide, which they do not if that depends on the state."""
    return all(source.is_open for source in model.arrivals) and not any(
        any(own.next for own in phase.by_channel) or any(r.depends_on_state for r in phase.routes())
        for phase in model.phases
    )


def keeps_every_job(model: Model) -> bool:
    lossy = any(network(model).can_lose(k) or p.has_patience for k, p in enumerate(model.phases))
    return flows_are_known(model) and not lossy


def is_surely_stable(model: Model, k: int, load: float) -> bool:
    """Whether a load below 1 is all that a phase needs."""
    phase = model.phases[k]
    hindered = (
        phase.needs or phase.shifts or phase.preempt == "restart" or network(model).can_block(k)
    )
    return load < 1 and flows_are_known(model) and not hindered


def has_open_queue(model: Model, k: int) -> bool:
    """Whether jobs could pile up without bound before a phase."""
    phase, reached = model.phases[k], network(model).reached
    patient = any(
        k in own and not phase.patience_for(source.type)
        for source, own in zip(model.arrivals, reached, strict=True)
        if source.is_endless and not source.population
    )
    return (
        patient
        and model.places(k) == UNLIMITED
        and (phase.channels < math.inf or bool(phase.needs))
    )
