"""Guesses from means: where the work goes, and what channels, resources and stocks let through.

No proof may rest on them. The proofs are in `stability.py`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import compress

from simmodels.model.line.amounts import mean_amount
from simmodels.model.line.phase import Phase
from simmodels.model.line.pools import Resource
from simmodels.model.line.services import mean_for_size
from simmodels.model.line.steps import Step
from simmodels.model.line.treatments import Treatment
from simmodels.model.model import Model, once_per_model
from simmodels.model.routing.network import network, reach
from simmodels.model.routing.stages import Stage
from simmodels.model.routing.visits import passages


@once_per_model
def services(model: Model) -> list[list[float]]:
    """For each arriving type and phase, the mean service time over all its visits there."""
    net = network(model)
    found = [[0.0] * len(model.phases) for _ in model.arrivals]
    for times, visits, by_stage in zip(found, net.visits, net.stage_visits, strict=True):
        for stage, count in by_stage.items():
            times[stage.phase] += mean_service(model, stage) * (count / (visits[stage.phase] or 1))
    return found


def mean_service(model: Model, stage: Stage) -> float:
    """The mean service time at a stage, on the channels that take its type."""
    phase = model.phases[stage.phase]
    channels = phase.channels_for(model.job_types[stage.type].name)
    treatment = network(model).ways.treatment(stage)
    return mean_work(phase, treatment, channels, _lot_size(model, stage))


def _lot_size(model: Model, stage: Stage) -> float:
    job_type = model.job_types[stage.type]
    return job_type.mean_size / job_type.lots


def mean_work(
    phase: Phase, treatment: Treatment, channels: Iterable[int], size: float = 1
) -> float:
    """The mean service time of a job of this size on these channels.

    With unequal channels, it is the time that would give equal ones the same capacity.
    """
    means = [
        sum(mean_for_size(law, size) for law in phase.step_times(treatment, c))
        / (float(phase.speed_of(c)) if phase.by_channel else 1)
        for c in channels
    ]
    return len(means) / sum(1 / mean for mean in means) if means and all(means) else 0.0


def working_channels(phase: Phase) -> float:
    """An upper bound on the mean number of channels that can be at work."""
    # Not the product of the two shares, since repairs may all fall in the hours off.
    availability = phase.simple_breakdowns.availability if phase.simple_breakdowns else 1.0
    return _sum_over_channels(
        phase, lambda c: min(availability, _on_shift(phase, c, overtime=True))
    )


def share_off_shift(phase: Phase) -> float:
    """The share of the phase's capacity that its shifts leave unused, overtime aside."""
    if not phase.shifts:
        return 0.0
    on = _sum_over_channels(phase, lambda c: _on_shift(phase, c, overtime=False))
    return 1 - on / phase.channels


def _sum_over_channels(phase: Phase, share: Callable[[int], float]) -> float:
    """Adds up a share of each channel's time. A faster channel counts for more than one."""
    if not phase.shifts:
        return phase.channels * share(0)
    channels = range(int(phase.channels))
    treatment = phase.treatment(None)
    usual = mean_work(phase, treatment, channels) if phase.has_unequal_channels else 0.0
    laws = [phase.service_of(treatment, c) if usual else None for c in channels]
    return sum(share(c) * (usual / law.expected if law else 1) for c, law in enumerate(laws))


def _on_shift(phase: Phase, channel: int, overtime: bool) -> float:
    """The share of the time in which a channel, counted from 0, may work."""
    shifts = phase.shifts
    if shifts is None:
        return 1.0
    is_on = [channel < count for count in shifts.counts(phase.channels)]
    time = sum(float(length) for _, length, _ in compress(shifts.stretches, is_on))
    ends = sum(is_on[i - 1] and not on for i, on in enumerate(is_on))
    if overtime and shifts.at_end == "clear" and any(is_on):
        return 1.0  # it stays for as long as there is work
    if ends and overtime and shifts.at_end == "finish":
        time += ends * _most_overtime(phase, channel)
    return min(time / float(shifts.period), 1.0)


def _most_overtime(phase: Phase, channel: int) -> float:
    """Lorden's bound on the mean work left when a shift ends."""
    laws = [phase.service_of(treatment, channel) for treatment in phase.treatments.values()]
    moments = [law.moments() for law in laws if law and law.expected]
    return max((mean + variance / mean for mean, variance in moments), default=0.0)


@once_per_model
def demands(model: Model) -> list[list[float]]:
    """For each type, the work that one job brings to each phase."""
    return [
        [count * time for count, time in zip(passage.visits, times, strict=True)]
        for times, passage in zip(services(model), passages(model), strict=True)
    ]


def longest_spell(model: Model) -> float:
    """The typical length of the longest thing under way: a service, a repair, a gap or a wait.

    Long times take up more than their share of the clock, so this is more than the mean.
    """
    laws = [source.gaps for source in model.arrivals if source.leads_its_stream]
    for phase in model.phases:
        uptimes = {id(cause.uptime) for cause in phase.causes}
        laws += (law for law in phase.distributions() if id(law) not in uptimes)
    laws += (cause.repair for pool in model.resources.values() for cause in pool.breakdowns)
    moments = [law.moments() for law in laws if law and law.expected]
    # A law may have no finite variance.
    spells = (mean + (var / mean if var < math.inf else 100 * mean) for mean, var in moments)
    return max(spells, default=0.0)


def channel_time(model: Model, k: int, index: int) -> float:
    """How long a visit by a job of this type takes up a channel, with its share of the chores."""
    phase = model.phases[k]
    time = services(model)[index][k]
    time += _mean_setup(model, k, index) + (phase.cleanup.time.expected if phase.cleanup else 0)
    return time / _batch_size(phase) + _repairs_per_job(phase)


def channels_at_work(phase: Phase) -> float:
    """About how many channels can be at work, given the shifts and the stops that go by time."""
    if phase.simple_breakdowns or not phase.causes:
        return working_channels(phase)
    available = [
        1 / (1 + sum(1 / c.availability - 1 for c in causes if c.clock != "jobs"))
        for causes in map(phase.breakdowns_for, phase.distinct_channels)
    ]
    return min(working_channels(phase), phase.channels * sum(available) / len(available))


def units_at_work(resource: Resource) -> float:
    """About how many units can be in use, given their shifts and stops."""
    units = float(resource.units)
    if shifts := resource.shifts:
        stretches = zip(shifts.stretches, shifts.counts(units), strict=True)
        units = float(sum(length * on for (_, length, _), on in stretches) / shifts.period)
    return units / (1 + sum(1 / cause.availability - 1 for cause in resource.breakdowns))


def unit_times(model: Model, name: str, index: int) -> list[float]:
    """By phase, the unit time of a resource that a job of this type uses if it never waits."""
    passage = passages(model)[index]
    visits = passage.visits
    times = [0.0] * len(model.phases)
    for stage, count in passage.stages.items():
        k = stage.phase
        phase = model.phases[k]
        for step, time in _timed_steps(model, stage, index) if phase.asks_for_units else ():
            times[k] += count * time * mean_amount(step.needs.get(name, 0)) / _batch_size(phase)
        if count and (taken := amount_per_visit(model, stage, "takes", name)):
            # A job holds the units once, however many of its copies are at work.
            held = sum(
                min(visits[each], visits[k]) * services(model)[index][each]
                for each in holding_phases(model, k, name)
            )
            times[k] += taken * held * (count / visits[k])
    return times


def amount_per_visit(model: Model, stage: Stage, verb: str, name: str) -> float:
    """The mean amount of a resource or stock that a job takes or gives here, setups aside."""
    phase = model.phases[stage.phase]
    steps = network(model).ways.treatment(stage).work
    per_visit = sum(mean_amount(getattr(step, verb).get(name, 0)) for step in steps)
    after = mean_amount(getattr(phase.cleanup, verb).get(name, 0)) if phase.cleanup else 0
    return per_visit + after / _batch_size(phase)


def holding_phases(model: Model, k: int, name: str) -> set[int]:
    """The phases where a job may still hold what it took at phase k."""
    targets = network(model).targets
    return reach([k], lambda at: () if name in model.phases[at].pools("gives") else targets[at])


def _batch_size(phase: Phase) -> int:
    return phase.batch.size if phase.batch else 1


def _repairs_per_job(phase: Phase) -> float:
    """The time of the stops that come after so many jobs, for each job."""
    channels = phase.distinct_channels
    causes = (cause for channel in channels for cause in phase.breakdowns_for(channel))
    times = (c.repair.expected / c.uptime.expected for c in causes if c.clock == "jobs")
    return sum(times) / len(channels)


def _mean_setup(model: Model, k: int, index: int) -> float:
    """The mean setup before a job of this type, if the types come in random order."""
    phase = model.phases[k]
    net = network(model)
    if not (phase.setup and net.visits[index][k]):
        return 0.0
    treatments = (net.ways.treatment(s) for s in net.stage_visits[index] if s.phase == k)
    if laws := list(filter(None, map(phase.setup_times.get, treatments))):
        return sum(law.expected for law in laws) / len(laws)
    after = model.arrivals[index].type
    shares = _shares_of_types(model)[k]
    usual = phase.setup.time.expected
    changes = ((a, law) for (a, b), law in phase.setup.changes.items() if b == after)
    extra = sum(shares[before] * (law.expected - usual) for before, law in changes)
    return usual * (1 - shares[after]) + extra


@once_per_model
def _shares_of_types(model: Model) -> list[dict[str | None, float]]:
    """For each phase, a guess at the share of each type among its jobs."""
    found = []
    for visitors in map(network(model).visitors, range(len(model.phases))):
        shares: dict[str | None, float] = defaultdict(float)
        total = sum(source.share for source in visitors) or 1
        for source in visitors:
            shares[source.type] += source.share / total
        found.append(shares)
    return found


def _timed_steps(model: Model, stage: Stage, index: int) -> Iterator[tuple[Step, float]]:
    """Each step, setup and cleanup of a stage with its mean time, for an arriving type."""
    k = stage.phase
    phase = model.phases[k]
    treatment = network(model).ways.treatment(stage)
    if treatment.has_steps:
        times = (mean_for_size(law, _lot_size(model, stage)) for law in phase.step_times(treatment))
        yield from zip(treatment.work, times, strict=True)
    else:
        yield treatment.work[0], mean_service(model, stage)
    if phase.setup:
        yield phase.setup, _mean_setup(model, k, index)
    if phase.cleanup:
        yield phase.cleanup, phase.cleanup.time.expected
