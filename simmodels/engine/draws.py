"""What chance holds for each job. It is drawn ahead, so that every design meets the same jobs."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import chain, cycle, groupby, islice, repeat
from operator import itemgetter

import numpy as np

from simmodels.engine.job import Job
from simmodels.engine.layout import WHOLE_NUMBERS, Layout
from simmodels.model.clock import NEVER
from simmodels.model.distributions.base import Distribution
from simmodels.model.line.arrivals import Arrivals
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import Draws, channel_stream_name, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream

_DRAWS_AHEAD = 16_000
_FEW_AHEAD = 32
_FIRST_EXTRA_JOB = 2**40


class JobStream:
    """The jobs of one stream, each with its time of arrival. It is made for the first type."""

    def __init__(self, layout: Layout, replication: int, type_index: int) -> None:
        model = layout.plan.model
        self.layout = layout
        self.replication = replication
        self.type_index = type_index
        self.name = model.job_types[type_index].name
        self.make_job = partial(Job, self.name, type_index, layout.priorities[type_index])

    @property
    def arrivals(self) -> Arrivals:
        """How they come. A type that jobs only become has none."""
        return self.layout.plan.model.arrivals[self.type_index]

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
        for slot, column in zip(self.layout.slots, columns, strict=True):
            column.stream.position = _FIRST_EXTRA_JOB if slot.purpose == "index" else 0
        while True:
            yield from self._jobs(columns, _FEW_AHEAD)

    def _blocks(self) -> Iterator[Iterator[tuple[int, Job]]]:
        expected = 1.1 * self.layout.plan.size.jobs_by_type[self.type_index]
        count = int(min(expected, _DRAWS_AHEAD / len(self.layout.slots))) + 16
        jobs = self._mixed_jobs(count) if self.arrivals.is_mixed else self.own_jobs(count)
        if self.arrivals.list_demand.factor != 1:
            jobs = self._at_demand(jobs)
        while True:
            times = self.times.take(count)[0]
            yield zip(times[times < NEVER].tolist(), jobs, strict=False)
            if times[-1] == NEVER:
                return

    def _at_demand(self, listed: Iterator[Job]) -> Iterator[Job]:
        """The listed jobs that are not dropped, each followed by its repeats."""
        repeaters = cache(lambda index: JobStream(self.layout, self.replication, index).repeater())
        for job, times in zip(listed, self.arrivals.list_demand.times_each_comes(), strict=False):
            repeats = [repeaters(job.type_index)(job, number) for number in range(1, times)]
            yield from [job, *repeats][:times]

    def repeater(self) -> Callable[[Job, int], Job]:
        """A function that makes a job's repeat with this number, from 1.

        The repeat has the job's values from every sequence, and draws of its own for the rest.
        """
        columns = self._columns("repeat")
        fresh = chain.from_iterable(self._jobs(columns, _FEW_AHEAD) for _ in repeat(None))

        def repeat_of(job: Job, number: int) -> Job:
            other = next(fresh)
            other.lineage = (f"repeat {number}",)
            for position, column in enumerate(columns):
                if not column.stream.has_used_chance:
                    other.draws[position] = job.draws[position]
            return other

        return repeat_of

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
        name = self.name
        new_stream = partial(Stream, layout.plan.model.run.seed, [self.replication])
        return [
            Draws(layout.sampler(slot, name), new_stream(*layout.stream_name(slot, name), *suffix))
            for slot in layout.slots
        ]

    def _jobs(self, columns: list[Draws], count: int) -> Iterator[Job]:
        """They are made one at a time, since a stock of them keeps the garbage collector busy."""
        values = [column.take(count)[0].tolist() for column in columns]
        return map(self.make_job, map(list, zip(*values, strict=True)))


def _urgent_first(timed: Iterable[tuple[int, Job]]) -> list[tuple[int, Job]]:
    return sorted(timed, key=lambda pair: pair[1].priority)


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
    name = channel_stream_name(purpose, owner, number, cause)
    sampler = law.sampler(WHOLE_NUMBERS) if is_count else plan.sampler(law)
    draws = Draws(sampler, Stream(plan.model.run.seed, [replication], *name))
    while True:
        yield from draws.take(_FEW_AHEAD)[0].tolist()
