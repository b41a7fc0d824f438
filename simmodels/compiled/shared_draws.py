"""The draws of short replications, made once for all the designs that share their law."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from simmodels.arrays import Integers
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.sections import Section
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import cycle_draws, service_draws
from simmodels.workload.plan import Plan

_MOST_BYTES = 16 << 20
_BYTES_OF_A_DRAW = 8


class _Store:
    """Arrays by all that they depend on. It is emptied when it is full."""

    def __init__(self) -> None:
        self.arrays: dict[Hashable, Integers] = {}
        self.size = 0

    def get(self, key: Hashable, draw: Callable[[], Integers]) -> Integers:
        array = self.arrays.get(key)
        if array is None:
            array = draw()
            array.flags.writeable = False
            if self.size + array.nbytes > _MOST_BYTES:
                self.arrays = {}
                self.size = 0
            self.arrays[key] = array
            self.size += array.nbytes
        return array


_store = _Store()


def can_share(plan: Plan, jobs: int) -> bool:
    """Whether the draws of so many jobs would still be kept when the next design needs them."""
    return jobs * (len(plan.model.phases) + 1) * _BYTES_OF_A_DRAW <= _MOST_BYTES / 2


def first_draws(plan: Plan, replications: range, count: int) -> list[Integers]:
    """The times of arrival of the first jobs, and then their service times at each phase."""
    model = plan.model
    run = _run_key(plan, replications, count)

    def arrivals() -> Integers:
        return ArrivalTimes(plan, model.arrivals[0], replications).take(count)

    def services(phase: Phase) -> Integers:
        return service_draws(plan, phase, replications).take(count)

    draws: list[Callable[[], Integers]] = [arrivals]
    draws += (partial(services, phase) for phase in model.phases)
    return [_store.get((run, law), draw) for law, draw in zip(_laws(model), draws, strict=True)]


def first_cycles(plan: Plan, phase: Phase, replications: range, count: int) -> Integers:
    """The first uptimes and repairs of each channel of a phase."""

    def cycles() -> Integers:
        return np.array([draws.take(count) for draws in cycle_draws(plan, phase, replications)])

    if 2 * count * phase.channels > plan.size.jobs:  # they would crowd the jobs out of the store
        return cycles()
    (cause,) = phase.causes
    laws = _typed_values((phase.name, phase.channels, cause.uptime, cause.repair))
    return _store.get((_run_key(plan, replications, count), laws), cycles)


def _run_key(plan: Plan, replications: range, count: int) -> Hashable:
    return plan.model.run.seed, replications, count, plan.clock.ticks_per_unit.as_integer_ratio()


@once_for_all_sizes
def _laws(model: Model) -> list[Hashable]:
    """All that the arrivals depend on, and then each phase's service times."""
    demand = model.arrivals[0].list_demand
    services = (_typed_values((phase.name, demand, *phase.services())) for phase in model.phases)
    laws = (_typed_values(model.arrivals[0]), *services)
    return [frozenset([law]) for law in laws]  # unlike a tuple, a frozenset keeps its hash


def _typed_values(part: Any) -> Hashable:
    """A part of a model without what it has cached, for that cannot be compared."""
    if isinstance(part, Section):
        return type(part), *(_typed_values(getattr(part, key)) for key in type(part).model_fields)
    return tuple(map(_typed_values, part)) if isinstance(part, tuple) else part
