"""Estimates of how large a replication will be, made before it is run."""

import math
from dataclasses import dataclass

from simmodels.model.clock import Clock, choose_clock
from simmodels.model.flow import stability
from simmodels.model.flow.pace import flows
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.routing.network import network

_ROOM_FOR_BAD_LUCK = 30  # when the end is not known, the clock fits this many expected lengths


@dataclass(frozen=True)
class Size:
    """The expected numbers of jobs, visits and stoppages in a replication, and its length."""

    jobs_by_stream: tuple[float, ...]  # that arrive, the lost included
    jobs_by_type: tuple[float, ...]  # for each type, the jobs of its whole stream
    visits: float
    stoppages: float  # failures and changes of shift
    length: float  # the warm-up included

    @property
    def jobs(self) -> float:
        return sum(self.jobs_by_stream)


@once_for_all_sizes
def expected_size(model: Model) -> Size:
    """Estimates the size of one replication from mean rates and times."""
    length = float(model.run.duration or _time_to_finish(model)) + float(model.run.warmup_time)
    jobs = tuple(flow.jobs_by(length) for flow in flows(model))
    visits = [0.0] * len(model.phases)
    for flow, count in zip(flows(model), jobs, strict=True):
        # The jobs of a closed loop may go round for ever, so it is their pace that counts.
        passing = min(count, flow.inflow * length + 1e-9) if flow.source.population else count
        if any(network(model).last_trap(index) is not None for index in flow.types):
            passing = min(passing, count * length / (flow.passage or math.inf) + 1e-9)
        visits = [sofar + passing * more for sofar, more in zip(visits, flow.visits, strict=True)]
    kinds = [len(stream.mix.names) if stream.mix else 1 for stream in model.streams]
    by_type = tuple(
        count for count, repeats in zip(jobs, kinds, strict=True) for _ in range(repeats)
    )
    return Size(jobs, by_type, sum(visits), _stoppages(model, length, visits), length)


def _time_to_finish(model: Model) -> float:
    """About how long a run with no duration is measured for."""
    net = network(model)
    counted = [flow for flow in flows(model) if net.awaited.intersection(flow.types)]
    length = max((flow.time_to_pass(flow.jobs_by(math.inf)) for flow in counted), default=0.0)
    for flow in counted if model.run.jobs else ():
        needed = (model.run.jobs or 0) / flow.served
        if flow.jobs_by(math.inf) >= needed:
            length = min(length, flow.time_to_pass(needed))
    if length == math.inf and model.run.jobs:  # no stream serves enough before its stock runs out
        length = max(flow.time_to_pass(model.run.jobs) for flow in counted)
    return length + float(model.period or 0)


def _stoppages(model: Model, length: float, visits: list[float]) -> float:
    """About how many failures and changes of shift there are, given the visits to each phase."""

    def stops(cause: Breakdowns, units: float, jobs: float) -> float:
        if cause.clock == "jobs":
            return jobs / max(cause.uptime.expected, 1)
        return units * length / (cause.uptime.expected + cause.repair.expected)

    count = 0.0
    for phase, jobs in zip(model.phases, visits, strict=True):
        kinds = len(phase.distinct_channels)
        causes = (cause for c in phase.distinct_channels for cause in phase.breakdowns_for(c))
        count += sum(stops(cause, phase.channels, jobs) for cause in causes) / kinds
    resources = model.resources.values()
    count += sum(stops(cause, pool.units, 0) for pool in resources for cause in pool.breakdowns)
    timetables = [phase.shifts for phase in model.phases] + [pool.shifts for pool in resources]
    return count + sum(len(s.changes) * length / float(s.period) for s in timetables if s)


def backlog(model: Model) -> float:
    """About how many jobs are inside at the end, at the least; 0 where means cannot tell."""
    is_steady = not model.period and not any(s.times or s.first for s in model.arrivals)
    if not (model.run.duration and is_steady and stability.keeps_every_job(model)):
        return 0.0
    length = expected_size(model).length
    total = 0.0
    for flow in flows(model):  # only the jobs that visit a slow phase are held up there
        pairs = zip(flow.by_phase, flow.visits, strict=True)
        excess = ((flow.jobs_by(length) - most * length) * min(n, 1) for most, n in pairs if n)
        total += max([0.0, *excess])
    return total


@once_for_all_sizes
def clock_for(model: Model) -> Clock | None:
    """Chooses the clock for a run; None if its times are too far apart in size."""
    size = expected_size(model)
    mean_times = [mean for law in model.distributions() if (mean := law.expected)]
    longest = size.length * (1 if model.run.duration else _ROOM_FOR_BAD_LUCK)
    longest = max(longest, float(model.period or 0))
    shortest = min([*mean_times, float(model.run.duration or size.length or 1)])
    return choose_clock(model.time_unit, model.constants(), shortest, longest)


def whole_periods(model: Model, length: float) -> str:
    """Rounds a length of time for use as a setting: up to whole periods, if the model repeats."""
    if model.period:
        whole = math.ceil(length / model.period) * model.period
        return f"{float(whole):.15g} min" if model.document.has_implied_unit else str(whole)
    return f"{length:.2g}"
