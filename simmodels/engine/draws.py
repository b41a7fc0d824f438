"""What chance holds for each job. It is drawn ahead, so that every design meets the same jobs."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Integers
from simmodels.engine.job import RANK_BITS, Job
from simmodels.model.clock import NEVER
from simmodels.model.distributions.base import Distribution, Sampler, constant_sampler
from simmodels.model.flow.network import network
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import Draws, draws_of, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream

CERTAIN = 2**53  # the draw for a route is uniform from 0 up to this
_DRAWS_AHEAD = 16_000
_FEW_AHEAD = 32
_TILE_JOBS = 128
_TILE_VISITS = 8
_FIRST_EXTRA_JOB = 2**40

_SAMPLERS: dict[str, Sampler] = {
    "route": lambda chance, count: (chance.uniform(count) * CERTAIN).astype(np.int64),
    "order": lambda chance, count: (chance.exponential(count) * 2**40).astype(np.int64),
    "index": lambda chance, count: chance.positions(count),
}


class Slot(NamedTuple):
    """What one of a job's draws is for."""

    purpose: str
    phase: int
    channel: int | None = None


class Layout:
    """The slots of a job's `draws`. The first are its service times, phase by phase."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.phases = plan.model.phases
        self.slots = [Slot("service", k) for k in range(len(self.phases))] + list(self._others())
        if network(plan.model).revisited:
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

    def slot(self, purpose: str, phase: int) -> int:
        """The position of a draw; 0 if the phase has no use for it."""
        return self.positions.get(Slot(purpose, phase), 0)

    def service_slot(self, phase: int, channel: int) -> int:
        """The position of the service time on a channel, which is counted from 0."""
        return self.positions.get(Slot("service", phase, channel), phase)

    def sampler(self, slot: Slot, job_type: str | None) -> Sampler:
        """The function that draws the values of a slot for one type of job."""
        if slot.purpose in _SAMPLERS:
            return _SAMPLERS[slot.purpose]
        phase = self.phases[slot.phase]
        if slot.purpose == "service":
            law = phase.service_for(job_type, slot.channel)
        else:
            law = phase.patience_for(job_type)
        return self.plan.sampler(law) if law else constant_sampler(NEVER)

    def stream_name(self, slot: Slot, job_type: str | None) -> list[str]:
        """The name that seeds a slot's random stream."""
        return stream_name(slot.purpose, self.phases[slot.phase].name, job_type)


class JobStream:
    """The jobs of one type, each with its time of arrival."""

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
        while True:
            times = self.times.take(count)[0]
            yield zip(times[times < NEVER].tolist(), self._jobs(columns, count), strict=False)
            if times[-1] == NEVER:
                return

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
    plan: Plan, replication: int, phase: str, channel: int, purpose: str, law: Distribution
) -> Iterator[int]:
    """The times that belong to a channel and not to a job, such as its repairs."""
    draws = draws_of(plan, law, [replication], *stream_name(purpose, phase, str(channel)))
    while True:
        yield from draws.take(_FEW_AHEAD)[0].tolist()


class _Tile(Stream):
    """The later visits of a few jobs. A sequence goes on from each job's own place in it."""

    def positions(self, count: int) -> Integers:
        jobs, visits = np.divmod(np.arange(count), _TILE_VISITS)
        return (self.position + jobs + visits)[None]


class Redraw:
    """Gives a job that comes back to a phase fresh draws, keyed by its number and the visit.

    A stream for each draw would be slow. So one stream fills a tile, such as visits 2 to 9 of
    jobs 1 to 128, and the latest tiles are kept.
    """

    def __init__(self, layout: Layout, replication: int, phase: int) -> None:
        self.layout = layout
        self.replication = replication
        self.phase = phase
        self.tile = lru_cache(maxsize=128)(self._draw_tile)

    def __call__(self, job: Job) -> None:
        if job.returns is None:
            job.returns = {}
        returns = job.returns[self.phase] = job.returns.get(self.phase, -1) + 1
        if returns:
            jobs, row = divmod(job.draws[-1], _TILE_JOBS)
            visits, column = divmod(returns - 1, _TILE_VISITS)
            for position, values in self.tile(job.type, jobs, visits):
                job.draws[position] = values.item(row * _TILE_VISITS + column)

    def _draw_tile(self, name: str | None, jobs: int, visits: int) -> list[tuple[int, Integers]]:
        layout = self.layout
        tile = []
        for position, slot in enumerate(layout.slots):
            if slot.phase == self.phase and slot.purpose != "index":
                key = (*layout.stream_name(slot, name), "again", str(jobs), str(visits))
                stream = _Tile(layout.plan.model.run.seed, [self.replication], *key)
                stream.position = jobs * _TILE_JOBS + visits * _TILE_VISITS + 1
                values = layout.sampler(slot, name)(stream, _TILE_JOBS * _TILE_VISITS)
                tile.append((position, values[0]))
        return tile
