"""What chance holds for each job. It is drawn ahead, so that every design meets the same jobs."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, cycle, repeat
from typing import Any, NamedTuple

import numpy as np

from simmodels.engine.job import RANK_BITS, Job
from simmodels.model.clock import NEVER, Clock
from simmodels.model.distributions.base import Distribution, Sampler, constant_sampler
from simmodels.model.flow.network import network
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import Draws, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream

CERTAIN = 2**53  # the draw for a route is uniform from 0 up to this
_DRAWS_AHEAD = 16_000
_FEW_AHEAD = 32
_FIRST_EXTRA_JOB = 2**40
_WHOLE_NUMBERS = Clock(Fraction(1))  # for laws of counts, which are drawn as if they were times

_SAMPLERS: dict[str, Sampler] = {
    "route": lambda chance, count: (chance.uniform(count) * CERTAIN).astype(np.int64),
    "order": lambda chance, count: (chance.exponential(count) * 2**40).astype(np.int64),
    "index": lambda chance, count: chance.positions(count),
}


class Slot(NamedTuple):
    """What one of a job's draws is for."""

    purpose: str
    phase: int
    part: Any = None  # a channel, a step, a type or an amount, as the purpose needs


class Layout:
    """The slots of a job's `draws`. The first are its service times, phase by phase."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.phases = plan.model.phases
        self.slots = [Slot("service", k) for k in range(len(self.phases))] + list(self._others())
        if network(plan.model).revisited or any(phase.makes_copies for phase in self.phases):
            self.slots.append(Slot("index", 0))  # its number within its type; always the last
        self.positions = {slot: position for position, slot in enumerate(self.slots)}

    def _others(self) -> Iterator[Slot]:
        for k, phase in enumerate(self.phases):
            for channel, own in enumerate(phase.by_channel):
                if own.service:
                    yield Slot("service", k, channel)
            if any(route.is_random for route in phase.routes()):
                yield Slot("route", k)
            if phase.has_patience:
                yield Slot("patience", k)
            if DISCIPLINES[phase.discipline].uses_chance:
                yield Slot("order", k)
            yield from (Slot("step", k, index) for index in range(1, len(phase.steps)))
            if phase.cleanup:
                yield Slot("cleanup", k)
            if phase.setup:
                yield Slot("setup", k)
                yield from (Slot("setup", k, before) for before in phase.setup.between)
            for where, step in phase.all_steps.items():
                for verb, pool, amount in step.amounts():
                    if not isinstance(amount, int):
                        yield Slot("amount", k, (*where, verb, pool))

    def slot(self, purpose: str, phase: int) -> int:
        """The position of a draw; 0 if the phase has no use for it."""
        return self.positions.get(Slot(purpose, phase), 0)

    def service_slots(self, phase: int, channel: int) -> list[int]:
        """The positions of the times of a job's steps on a channel, which is counted from 0."""
        later = range(1, len(self.phases[phase].steps))
        first = self.positions.get(Slot("service", phase, channel), phase)
        return [first, *(self.positions[Slot("step", phase, index)] for index in later)]

    def setup_slot(self, phase: int, type_before: int) -> int:
        """The position of the time of a setup that follows a job of this type."""
        before = self.plan.model.types[type_before]
        return self.positions.get(Slot("setup", phase, before), self.slot("setup", phase))

    def sampler(self, slot: Slot, job_type: str | None) -> Sampler:
        """The function that draws the values of a slot for one type of job."""
        if slot.purpose in _SAMPLERS:
            return _SAMPLERS[slot.purpose]
        if slot.purpose == "amount":
            *where, verb, pool = slot.part
            step = self.phases[slot.phase].all_steps[tuple(where)]
            return getattr(step, verb)[pool].sampler(_WHOLE_NUMBERS)
        law = self._law_of_time(slot, job_type)
        return self.plan.sampler(law) if law else constant_sampler(NEVER)

    def _law_of_time(self, slot: Slot, job_type: str | None) -> Distribution | None:
        phase = self.phases[slot.phase]
        if slot.purpose == "patience":
            return phase.patience_for(job_type)
        if slot.purpose == "cleanup" and phase.cleanup:
            return phase.cleanup.time
        if slot.purpose == "setup" and phase.setup:
            return phase.setup.changes.get((slot.part, job_type), phase.setup.time)
        if phase.steps:
            return phase.step_times[slot.part or 0]
        return phase.service_for(job_type, slot.part)

    def stream_name(self, slot: Slot, job_type: str | None) -> list[str]:
        """The name that seeds a slot's random stream."""
        name = stream_name(slot.purpose, self.phases[slot.phase].name, job_type)
        return [*name, str(slot.part).casefold()] if slot.purpose in ("step", "amount") else name


class JobStream:
    """The jobs of one stream, each with its time of arrival. It is made for the first type."""

    def __init__(self, layout: Layout, replication: int, type_index: int) -> None:
        model = layout.plan.model
        self.layout = layout
        self.replication = replication
        self.type_index = type_index
        self.arrivals = model.arrivals[type_index]
        self.times = ArrivalTimes(layout.plan, self.arrivals, [replication])
        level = sorted({source.priority for source in model.arrivals}).index(self.arrivals.priority)
        self.make_job = partial(Job, self.arrivals.type, type_index, level << RANK_BITS)

    def __iter__(self) -> Iterator[tuple[int, Job]]:
        return chain.from_iterable(self._blocks())

    def extra_jobs(self) -> Iterator[Job]:
        """Jobs for users' processes, from streams of their own."""
        columns = self._columns("extra")
        for slot, column in zip(self.layout.slots, columns, strict=True):
            column.stream.position = _FIRST_EXTRA_JOB if slot.purpose == "index" else 0
        while True:
            yield from self._jobs(columns, _FEW_AHEAD)

    def _blocks(self) -> Iterator[Iterator[tuple[int, Job]]]:
        columns = self._columns()
        expected = 1.1 * self.layout.plan.size.jobs_by_type[self.type_index]
        count = int(min(expected, _DRAWS_AHEAD / len(columns))) + 16
        mixed = self._mixed_jobs(count) if self.arrivals.is_mixed else None
        while True:
            times = self.times.take(count)[0]
            jobs = mixed or self._jobs(columns, count)
            yield zip(times[times < NEVER].tolist(), jobs, strict=False)
            if times[-1] == NEVER:
                return

    def own_jobs(self, count: int) -> Iterator[Job]:
        """The jobs of this one type, without end, drawn so many at a time."""
        columns = self._columns()
        return chain.from_iterable(self._jobs(columns, count) for _ in repeat(None))

    def _mixed_jobs(self, count: int) -> Iterator[Job]:
        """Each type has its own draws, so a change of the shares changes no type's times."""
        mix = self.arrivals.mix
        assert mix
        indexes = range(self.type_index, self.type_index + len(mix.names))
        streams = (JobStream(self.layout, self.replication, index) for index in indexes)
        ahead = count // len(indexes) + 1
        by_type = [stream.own_jobs(ahead) for stream in streams]
        kinds: Iterator[int] = cycle(mix.order)
        if not mix.order:
            seed = self.layout.plan.model.run.seed
            chance = Stream(seed, [self.replication], *stream_name("type", mix.names[0]))
            bounds = np.cumsum(mix.shares)[:-1]
            drawn = (bounds.searchsorted(chance.uniform(count)[0], "right") for _ in repeat(None))
            kinds = chain.from_iterable(block.tolist() for block in drawn)
        return map(next, map(by_type.__getitem__, kinds))

    def _columns(self, *suffix: str) -> list[Draws]:
        layout = self.layout
        name = self.arrivals.type
        new_stream = partial(Stream, layout.plan.model.run.seed, [self.replication])
        return [
            Draws(layout.sampler(slot, name), new_stream(*layout.stream_name(slot, name), *suffix))
            for slot in layout.slots
        ]

    def _jobs(self, columns: list[Draws], count: int) -> Iterator[Job]:
        """They are made one at a time, since a stock of them keeps the garbage collector busy."""
        values = [column.take(count)[0].tolist() for column in columns]
        return map(self.make_job, map(list, zip(*values, strict=True)))


def channel_draws(
    plan: Plan,
    replication: int,
    owner: str,
    number: int,
    cause: int,
    purpose: str,
    law: Distribution,
    is_count: bool = False,
) -> Iterator[int]:
    """The values that belong to a channel or unit and not to a job, such as its repairs."""
    name = stream_name(purpose, owner, str(number), str(cause) if cause else None)
    sampler = law.sampler(_WHOLE_NUMBERS) if is_count else plan.sampler(law)
    draws = Draws(sampler, Stream(plan.model.run.seed, [replication], *name))
    while True:
        yield from draws.take(_FEW_AHEAD)[0].tolist()
