"""The jobs of one stream of arrivals, with all their draws made ahead."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import chain, count, cycle, groupby, islice, repeat
from operator import itemgetter

import numpy as np

from simmodels.engine.draws import FEW_AHEAD, DrawLayout
from simmodels.engine.job import Job, Refresh
from simmodels.model.clock import NEVER
from simmodels.model.distributions.base import ConstantSampler
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.orders import Orders
from simmodels.model.routing.stages import OUTSIDE
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import Draws, stream_name
from simmodels.workload.order_book import first_order_of
from simmodels.workload.streams import Stream

_DRAWS_AHEAD = 16_000
_FIRST_EXTRA_JOB = 2**40

Columns = list[Draws | int]  # for each slot: its source of values, or the one value that it has


class JobStream:
    """The jobs of one stream, each with its time of arrival. It is made for the first type."""

    def __init__(self, layout: DrawLayout, replication: int, type_index: int) -> None:
        model = layout.plan.model
        self.layout = layout
        self.model = model
        self.replication = replication
        self.type_index = type_index
        self.name = model.job_types[type_index].name
        index = model.type_indexes[self.name]
        self.make_job = partial(Job, self.name, index, layout.priorities[type_index])
        # A later stream of one type must not have the draws of the first.
        self.lineage = () if index == type_index else (self.arrivals.label or "",)

    @property
    def arrivals(self) -> Arrivals:
        """How they come. A type that jobs only become has none."""
        return self.model.arrivals[self.type_index]

    @cached_property
    def times(self) -> ArrivalTimes:
        return ArrivalTimes(self.layout.plan, self.arrivals, [self.replication])

    def __iter__(self) -> Iterator[tuple[int, Job]]:
        timed = chain.from_iterable(self._blocks())
        priorities = self.layout.priorities[self.type_index :][: len(self.arrivals.types)]
        if len(set(priorities)) == 1 or self.arrivals.saturated:
            return timed
        if population := self.arrivals.population:  # the later ones come one by one
            return chain(_urgent_first(islice(timed, population)), timed)
        return chain.from_iterable(_urgent_first(jobs) for _, jobs in groupby(timed, itemgetter(0)))

    def extra_jobs(self) -> Iterator[Job]:
        """Jobs for users' processes, from streams of their own."""
        columns = self._columns("extra")
        if self.layout.slots[-1].purpose == "index" and isinstance(columns[-1], Draws):
            columns[-1].stream.position = _FIRST_EXTRA_JOB
        return self._jobs(columns, FEW_AHEAD)

    def _blocks(self) -> Iterator[Iterator[tuple[int, Job]]]:
        expected = 1.1 * self.layout.plan.size.jobs_by_type[self.type_index]
        ahead = int(min(expected, _DRAWS_AHEAD / len(self.layout.slots))) + 16
        jobs = self._mixed_jobs(ahead, expected) if self.arrivals.is_mixed else self.own_jobs(ahead)
        if orders := self.arrivals.orders:
            jobs = self._with_rows(orders, jobs)
        if self.arrivals.list_demand.factor != 1:
            jobs = self._at_demand(jobs)
        if orders:
            jobs = map(_numbered, jobs, count(first_order_of(self.model, self.type_index)))
        while True:
            times = self.times.take(ahead)[0]
            yield zip(times[times < NEVER].tolist(), jobs, strict=False)
            if times[-1] == NEVER:
                return

    def _with_rows(self, orders: Orders, jobs: Iterator[Job]) -> Iterator[Job]:
        """Gives each job what its row of the table says."""
        clock = self.layout.plan.clock
        sizes = repeat(1) if orders.sizes is None else orders.sizes.tolist()
        dues = orders.dues_in_ticks(clock).tolist()
        attributes = [
            (self.layout.attribute_slot(name), values.steps.tolist(), values.step)
            for name, values in orders.attributes.items()
        ]
        for row, (due, size, job) in enumerate(zip(dues, sizes, jobs, strict=False)):
            job.size = size
            job.due = due
            for slot, steps, step in attributes:
                job.draws[slot] = round(steps[row] * step * clock.ticks_per_unit)
            yield job

    def _at_demand(self, listed: Iterator[Job]) -> Iterator[Job]:
        """The listed jobs that are not dropped, each followed by its repeats."""
        refresh = self.refresher("repeat", keeps_values=False)
        for job, times in zip(listed, self.arrivals.list_demand.times_each_comes(), strict=False):
            repeats = [job.twin() for _ in range(1, times)]
            for number, other in enumerate(repeats, 1):
                refresh(other, number)
            yield from [job, *repeats][:times]

    def refresher(self, purpose: str, keeps_values: bool = True) -> Refresh:
        """A function that gives a job's repeat or lot, with its number, random draws of its own.

        It keeps the job's values from every sequence and, with `keeps_values`, all that it got on
        arrival.
        """

        @cache
        def source(name: str | None) -> tuple[Columns, Iterator[Job]]:
            stream = self._of_type(self.arrivals.types.index(name))
            columns = stream._columns(purpose)  # noqa: SLF001 (its own kind)
            return columns, stream._jobs(columns, FEW_AHEAD)  # noqa: SLF001

        def refresh(job: Job, number: int) -> None:
            columns, fresh = source(job.type)
            draws = next(fresh).draws
            job.lineage = (*job.lineage, f"{purpose} {number}")
            for position, column in enumerate(columns):
                if isinstance(column, Draws) and column.stream.has_used_chance:
                    is_kept = keeps_values and self.layout.slots[position].phase == OUTSIDE
                    job.draws[position] = (job.draws if is_kept else draws)[position]

        return refresh

    def own_jobs(self, ahead: int) -> Iterator[Job]:
        """The jobs of this one type, without end, drawn so many at a time."""
        return self._jobs(self._columns(), ahead)

    def _of_type(self, place: int) -> "JobStream":
        return JobStream(self.layout, self.replication, self.type_index + place)

    def _mixed_jobs(self, ahead: int, expected: float) -> Iterator[Job]:
        """Each type has its own draws, so a change of the shares changes no type's times."""
        mix = self.arrivals.mix
        assert mix
        few = (min(expected * share, FEW_AHEAD) for share in mix.shares)
        sizes = (int(max(ahead * share, n)) + 1 for share, n in zip(mix.shares, few, strict=True))
        by_type = [self._of_type(place).own_jobs(size) for place, size in enumerate(sizes)]
        kinds: Iterator[int] = cycle(mix.order)
        if not mix.order:
            name = stream_name("type", self.arrivals.label)
            chance = Stream(self.model.run.seed, [self.replication], *name)
            bounds = np.cumsum(mix.shares)[:-1]
            drawn = (bounds.searchsorted(chance.uniform(ahead)[0], "right") for _ in repeat(None))
            kinds = chain.from_iterable(block.tolist() for block in drawn)
        return map(next, map(by_type.__getitem__, kinds))

    def _columns(self, *suffix: str) -> Columns:
        """Nothing is drawn for a phase that these jobs cannot get to."""
        layout = self.layout
        new_stream = partial(Stream, self.model.run.seed, [self.replication])
        columns: Columns = [NEVER] * len(layout.slots)
        for position in layout.positions_for(self.type_index):
            slot = layout.slots[position]
            sampler = layout.first_sampler(slot, self.type_index)
            if isinstance(sampler, ConstantSampler):
                columns[position] = sampler.ticks
            else:
                name = (*layout.stream_name(slot, self.name), *self.lineage, *suffix)
                columns[position] = Draws(sampler, new_stream(*name))
        return columns

    def _jobs(self, columns: Columns, ahead: int) -> Iterator[Job]:
        """They are made one at a time, since a stock of them keeps the garbage collector busy."""

        def block() -> Iterator[Job]:
            values = [
                column.take(ahead)[0].tolist() if type(column) is Draws else repeat(column, ahead)
                for column in columns
            ]
            return map(self.make_job, map(list, zip(*values, strict=True)))

        jobs = chain.from_iterable(block() for _ in repeat(None))
        return map(self._with_lineage, jobs) if self.lineage else jobs

    def _with_lineage(self, job: Job) -> Job:
        job.lineage = self.lineage
        return job


def _numbered(job: Job, order: int) -> Job:
    job.order = order
    return job


def _urgent_first(timed: Iterable[tuple[int, Job]]) -> list[tuple[int, Job]]:
    return sorted(timed, key=lambda pair: pair[1].priority)
