"""Estimates of how large a replication will be, made before it is run."""

import math
from dataclasses import dataclass

from simmodels.model.clock import Clock, choose_clock
from simmodels.model.flow import means, stability
from simmodels.model.flow.network import network, reach
from simmodels.model.model import Model, once_per_model

_ROOM_FOR_BAD_LUCK = 30  # when the end is not known, the clock fits this many expected lengths


@dataclass(frozen=True)
class Size:
    """The expected numbers of jobs, visits and stoppages in a replication, and its length."""

    jobs_by_type: tuple[float, ...]  # that arrive, the lost included
    visits: float
    stoppages: float  # failures and changes of shift
    length: float  # the warm-up included

    @property
    def jobs(self) -> float:
        return sum(self.jobs_by_type)


class _Flow:
    """The jobs of one type, as if they had the line to themselves."""

    def __init__(self, model: Model, index: int, demands: list[float]) -> None:
        net = network(model)
        self.source = model.arrivals[index]
        self.passage = sum(demands)
        capacity = [
            means.working_channels(phase) / work if work else math.inf
            for phase, work in zip(model.phases, demands, strict=True)
        ]
        self.inflow = self.source.mean_rate
        if population := self.source.population:
            self.inflow = min(population / self.passage if self.passage else math.inf, *capacity)
        elif self.source.saturated:
            shares = net.shares[index]
            held = reach([net.entries[index]], lambda k: filter(net.holds_back, shares[k]))
            self.inflow = min(capacity[k] for k in held)
        self.throughput = min(self.inflow, *capacity)

    def jobs_by(self, time: float) -> float:
        """About how many jobs have arrived by this time."""
        if self.source.until is not None:
            time = min(time, float(self.source.until))
        flowing = self.inflow * time if self.inflow < math.inf else math.inf
        return min(self.source.most_jobs, flowing + (self.source.population or 0))

    def time_to_serve(self, jobs: float) -> float:
        """About when this many jobs have been served."""
        busy = jobs / self.throughput if self.throughput < math.inf else 0.0
        return float(self.source.first or 0) + busy + self.passage


def _flows(model: Model) -> list[_Flow]:
    return [_Flow(model, index, work) for index, work in enumerate(means.demands(model))]


@once_per_model
def expected_size(model: Model) -> Size:
    """Estimates the size of one replication from mean rates and times."""
    run = model.run
    flows = _flows(model)
    if run.duration:
        length = float(run.duration)
    else:
        length = max(flow.time_to_serve(flow.jobs_by(math.inf)) for flow in flows)
        for flow in flows:
            if run.jobs and flow.jobs_by(math.inf) >= run.jobs:
                length = min(length, flow.time_to_serve(run.jobs))
        length += float(model.period or 0)
    length += float(run.warmup_time)
    jobs = tuple(flow.jobs_by(length) for flow in flows)
    visits = 0.0
    for flow, count, each in zip(flows, jobs, network(model).visits, strict=True):
        # The jobs of a closed loop may go round for ever, so it is their pace that counts.
        passing = min(count, flow.inflow * length + 1e-9) if flow.source.population else count
        visits += passing * sum(each)
    stoppages = 0.0
    for phase in model.phases:
        if breakdowns := phase.simple_breakdowns:
            cycle = breakdowns.uptime.expected + breakdowns.repair.expected
            stoppages += phase.channels * length / cycle
        if phase.shifts:
            stoppages += len(phase.shifts.changes) * length / float(phase.shifts.period)
    return Size(jobs, visits, stoppages, length)


def backlog(model: Model) -> float:
    """About how many jobs are inside at the end, at the least; 0 where means cannot tell."""
    is_steady = not model.period and not any(s.times or s.first for s in model.arrivals)
    if not (model.run.duration and is_steady and stability.keeps_every_job(model)):
        return 0.0
    length = expected_size(model).length
    return sum(max(flow.jobs_by(length) - flow.throughput * length, 0) for flow in _flows(model))


def clock_for(model: Model, size: Size) -> Clock | None:
    """Chooses the clock for a run of this size; None if its times are too far apart in size."""
    mean_times = [mean for law in model.distributions() if (mean := law.expected)]
    longest = size.length * (1 if model.run.duration else _ROOM_FOR_BAD_LUCK)
    longest = max(longest, float(model.period or 0))
    shortest = min([*mean_times, float(model.run.duration or size.length or 1)])
    return choose_clock(model.time_unit, model.constants(), shortest, longest)


def whole_periods(model: Model, length: float) -> str:
    """Rounds a length of time for use as a setting: up to whole periods, if the model repeats."""
    if model.period:
        return str(math.ceil(length / model.period) * model.period)
    return f"{length:.2g}"
