"""How large a replication will be, roughly, before it is run."""

import math
from dataclasses import dataclass

from simmodels.model.clock import Clock, choose_clock
from simmodels.model.model import Model

_ROOM_FOR_BAD_LUCK = 30  # when the end is not known, the clock fits this many expected lengths


@dataclass(frozen=True)
class Size:
    jobs: float  # that arrive, the lost included
    visits: float
    length: float  # the warm-up included


def expected_size(model: Model) -> Size:
    if "size" not in model.derived:
        model.derived["size"] = _expected_size(model)
    return model.derived["size"]


def _expected_size(model: Model) -> Size:
    arrivals, run = model.arrivals, model.run
    means = [phase.service.expected for phase in model.phases]
    capacity = [p.channels / m if m else math.inf for p, m in zip(model.phases, means, strict=True)]
    # Up to the first unlimited queue, a slow phase holds back or turns away the arrivals.
    held = next((k for k in range(len(means)) if model.places(k) == math.inf), len(means))
    inflow = min(capacity[:held], default=math.inf) if arrivals.saturated else arrivals.mean_rate
    throughput = min(inflow, *capacity)

    def jobs_by(time: float) -> float:
        return min(arrivals.most_jobs, inflow * time if inflow < math.inf else math.inf)

    last_arrival = math.inf if arrivals.until is None else float(arrivals.until)
    if run.duration:
        length = float(run.warmup_time + run.duration)
    else:
        served = min(run.jobs or math.inf, jobs_by(last_arrival))
        busy = served / throughput if throughput < math.inf else 0.0
        length = float(run.warmup_time + (arrivals.first or 0)) + busy + sum(means)
    jobs = jobs_by(min(length, last_arrival))
    return Size(jobs, jobs * len(means), length)


def clock_for(model: Model, size: Size) -> Clock | None:
    means = [mean for law in model.distributions() if (mean := law.expected)]
    longest = size.length * (1 if model.run.duration else _ROOM_FOR_BAD_LUCK)
    shortest = min([*means, float(model.run.duration or size.length or 1)])
    return choose_clock(model.time_unit, model.constants(), shortest, longest)
