"""What is drawn for a job: a slot in its `draws` for each purpose at each phase."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simmodels.model.clock import NEVER
from simmodels.model.distributions.base import Chance, Sampler, constant_sampler
from simmodels.model.network import network
from simmodels.reading.series import Integers
from simmodels.simulation.jobs import Draws, stream_name
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.job import Job
from simmodels.simulation.streams import Stream

CERTAIN = 2**53  # a route's draw is uniform from 0 up to this
_TILE_JOBS, _TILE_VISITS = 128, 8


class Slot(NamedTuple):
    purpose: str
    phase: int
    channel: int | None = None


class Layout:
    """A job's first draws are its service times, phase by phase."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.phases = plan, plan.model.phases
        self.slots = [Slot("service", k) for k in range(len(self.phases))] + list(self._others())
        if network(plan.model).revisited:
            self.slots.append(Slot("index", 0))  # its number within its type
        self.places = {slot: place for place, slot in enumerate(self.slots)}

    def _others(self) -> Iterator[Slot]:
        for k, phase in enumerate(self.phases):
            yield from (
                Slot("service", k, c) for c, own in enumerate(phase.by_channel) if own.service
            )
            if any(route.is_random for route in phase.routes()):
                yield Slot("route", k)
            if phase.has_patience:
                yield Slot("patience", k)
            if phase.discipline == "random":
                yield Slot("order", k)

    def sampler(self, slot: Slot, job_type: str | None) -> Sampler:
        phase = self.phases[slot.phase]
        if slot.purpose in _SAMPLERS:
            return _SAMPLERS[slot.purpose]
        is_service = slot.purpose == "service"
        law = (
            phase.service_for(job_type, slot.channel)
            if is_service
            else phase.patience_for(job_type)
        )
        return self.plan.sampler(law) if law else constant_sampler(NEVER)

    def name(self, slot: Slot, job_type: str | None) -> list[str]:
        return stream_name(slot.purpose, self.phases[slot.phase].name, job_type)

    def first_draws(self, replication: int, job_type: str | None) -> list[Draws]:
        seed = self.plan.model.run.seed
        return [
            Draws(
                self.sampler(slot, job_type),
                Stream(seed, [replication], *self.name(slot, job_type)),
            )
            for slot in self.slots
        ]


def _route(chance: Chance, count: int) -> Integers:
    return (chance.uniform(count) * CERTAIN).astype(np.int64)


def _order(chance: Chance, count: int) -> Integers:
    return (chance.exponential(count) * 2**40).astype(np.int64)


def _index(chance: Chance, count: int) -> Integers:
    return chance.positions(count)


_SAMPLERS: dict[str, Sampler] = {"route": _route, "order": _order, "index": _index}


class _Tile(Stream):
    """The later visits of a few jobs. A sequence goes on from the job's own place in it."""

    def positions(self, count: int) -> Integers:
        jobs, visits = np.divmod(np.arange(count), _TILE_VISITS)
        return (self.position + jobs + visits)[None]


class Revisits:
    """Gives a job that comes back to a phase fresh draws, keyed by its number and the visit."""

    def __init__(self, layout: Layout, replication: int, phase: int) -> None:
        self.layout, self.replication, self.phase = layout, replication, phase
        self.places = [
            p
            for slot, p in layout.places.items()
            if slot.phase == phase and slot.purpose != "index"
        ]
        self.tile = lru_cache(maxsize=128)(self._draw_tile)

    def __call__(self, job: Job) -> None:
        earlier = job.visits.get(self.phase, 0)
        job.visits[self.phase] = earlier + 1
        if earlier:
            jobs, row = divmod(job.draws[-1], _TILE_JOBS)
            visits, column = divmod(earlier - 1, _TILE_VISITS)
            for place, values in self.tile(job.type, jobs, visits):
                job.draws[place] = values.item(row * _TILE_VISITS + column)

    def _draw_tile(self, job_type: int, jobs: int, visits: int) -> list[tuple[int, Integers]]:
        layout, model = self.layout, self.layout.plan.model
        name, tile = model.arrivals[job_type].type, []
        for place in self.places:
            slot = layout.slots[place]
            key = layout.name(slot, name)
            stream = _Tile(model.run.seed, [self.replication], *key, "again", jobs, visits)
            stream.position = jobs * _TILE_JOBS + visits * _TILE_VISITS + 1
            tile.append((place, layout.sampler(slot, name)(stream, _TILE_JOBS * _TILE_VISITS)[0]))
        return tile
