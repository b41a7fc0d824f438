"""What chance holds for each job, and what each of its draws is for.

All is drawn ahead, so that every design meets the same jobs.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain, cycle, groupby, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from simmodels.engine.job import RANK_BITS, Job
from simmodels.model.clock import LONGEST, NEVER, Clock
from simmodels.model.distributions.base import Distribution, Sampler, constant_sampler
from simmodels.model.line.arrivals import Arrivals
from simmodels.model.line.disciplines import DISCIPLINES
from simmodels.model.line.phase import Phase
from simmodels.model.line.services import ByRules, without_speed
from simmodels.model.line.treatments import TIMES_OF_A_VISIT, Treatment
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE
from simmodels.workload.arrival_times import ArrivalTimes
from simmodels.workload.draws import Draws, channel_stream_name, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream

_DRAWS_AHEAD = 16_000
_FEW_AHEAD = 32
_FIRST_EXTRA_JOB = 2**40

CERTAIN = 2**53  # the draw for a route is uniform from 0 up to this
WHOLE_NUMBERS = Clock(Fraction(1))  # for laws of counts, which are drawn as if they were times
_ROOM_FOR_A_TAIL = 10**4  # times its mean


class Slot(NamedTuple):
    """What one of a job's draws is for."""

    purpose: str
    phase: int  # or OUTSIDE
    part: Any = None  # a channel, a step, a type, an amount, an attribute or a rule


class DrawLayout:
    """The slots of a job's `draws`. The first are its service times, phase by phase.

    Every job has every slot, so its draws never depend on which rule applied to another job.
    """

    def __init__(self, plan: Plan) -> None:
        model = plan.model
        self.plan = plan
        self.phases = model.phases
        levels = sorted({job_type.priority for job_type in model.job_types})
        self.priorities = [
            levels.index(job_type.priority) << RANK_BITS for job_type in model.job_types
        ]
        self.slots = [Slot("service", k) for k in range(len(self.phases))]
        for k, phase in enumerate(self.phases):
            self.slots += _other_slots(k, phase)
        if model.formulas:
            self.slots += [rule for slot in self.slots for rule in self._rule_slots(slot)]
        if any(stream.at and stream.at.is_random for stream in model.streams):
            self.slots.append(Slot("route", OUTSIDE))
        names = dict.fromkeys(name for stream in model.streams for name in stream.attributes)
        self.slots += (Slot("attribute", OUTSIDE, name) for name in names)
        if network(model).revisited or model.makes_copies or model.has_stages:
            self.slots.append(Slot("index", OUTSIDE))  # its number within its type; always the last
        self.positions = {slot: position for position, slot in enumerate(self.slots)}

    def _rule_slots(self, slot: Slot) -> Iterator[Slot]:
        if slot.purpose in ("service", "step", "setup", "cleanup"):
            treatments = self.phases[slot.phase].treatments.values()
            laws = (self.law_of_time(slot, None, treatment) for treatment in treatments)
            rules = max(len(getattr(law and without_speed(law)[0], "rules", ())) for law in laws)
            yield from (Slot("rule", slot.phase, (slot, index)) for index in range(rules))

    def slot(self, purpose: str, phase: int) -> int:
        """The position of a draw; 0 if the phase has no use for it."""
        return self.positions.get(Slot(purpose, phase), 0)

    def service_slots(self, phase: int, channel: int, steps: int) -> list[int]:
        """The positions of the times of a job's steps on a channel, which is counted from 0."""
        first = self.positions.get(Slot("service", phase, channel), phase)
        return [first, *(self.positions[Slot("step", phase, index)] for index in range(1, steps))]

    def setup_slot(self, phase: int, type_before: str | None) -> int:
        """The position of the time of a setup that follows a job of this type."""
        return self.positions.get(Slot("setup", phase, type_before), self.slot("setup", phase))

    def rule_slot(self, slot: Slot, index: int) -> int:
        """The position of the time that one of a slot's rules would give."""
        return self.positions[Slot("rule", slot.phase, (slot, index))]

    def attribute_slot(self, name: str) -> int:
        """The position of an attribute, which is kept in ticks."""
        return self.positions[Slot("attribute", OUTSIDE, name)]

    def sampler(
        self, slot: Slot, job_type: str | None, treatment: Treatment | None = None
    ) -> Sampler:
        """The function that draws the values of a slot; by default, for a type's first visit."""
        if slot.purpose in _SAMPLERS:
            return _SAMPLERS[slot.purpose]
        if slot.purpose == "attribute":
            return self._attribute_sampler(slot.part, job_type)
        if slot.purpose == "amount":
            *where, verb, pool = slot.part
            step = self.phases[slot.phase].all_steps[tuple(where)]
            return getattr(step, verb)[pool].sampler(WHOLE_NUMBERS)
        law = self.law_of_time(slot, job_type, treatment)
        return self.plan.sampler(law) if law else constant_sampler(NEVER)

    def _attribute_sampler(self, name: str, job_type: str | None) -> Sampler:
        """An attribute need not be a time, so its ticks may be too many for an int64."""
        streams = (stream for stream in self.plan.model.streams if job_type in stream.types)
        law = next((stream.attributes.get(name) for stream in streams), None)
        if law is None:
            return constant_sampler(NEVER)
        ticks_per_unit = self.plan.clock.ticks_per_unit
        largest = max([_ROOM_FOR_A_TAIL * law.expected, *map(float, law.constants())])
        coarser = 1
        while largest * ticks_per_unit > LONGEST * coarser:
            coarser *= 10
        sample = law.sampler(Clock(ticks_per_unit / coarser))
        return sample if coarser == 1 else lambda *given: sample(*given).astype(object) * coarser

    def law_of_time(
        self, slot: Slot, job_type: str | None, treatment: Treatment | None
    ) -> Distribution | None:
        """The law of a slot that holds a time; None if this job has no use for it."""
        phase = self.phases[slot.phase]
        treatment = treatment or phase.first_treatment(job_type)
        if slot.purpose == "rule":
            return _law_of_rule(self.law_of_time(slot.part[0], job_type, treatment), slot.part[1])
        if slot.purpose in TIMES_OF_A_VISIT:
            return getattr(treatment.visit, slot.purpose)
        if slot.purpose == "cleanup" and phase.cleanup:
            return phase.cleanup.time
        if slot.purpose == "setup" and phase.setup:
            return phase.setup.changes.get((slot.part, job_type), phase.setup.time)
        index, channel = (slot.part, None) if slot.purpose == "step" else (0, slot.part)
        laws = phase.step_times(treatment, channel)
        return laws[index] if index < len(laws) else None

    def stream_name(self, slot: Slot, job_type: str | None) -> list[str]:
        """The name that seeds a slot's random stream."""
        if slot.purpose == "rule":
            return [*self.stream_name(slot.part[0], job_type), "rule", str(slot.part[1])]
        owner = "arrivals" if slot.phase == OUTSIDE else self.phases[slot.phase].name
        name = stream_name(slot.purpose, owner, job_type)
        has_parts = slot.purpose in ("step", "amount", "attribute")
        return [*name, str(slot.part).casefold()] if has_parts else name


class JobStream:
    """The jobs of one stream, each with its time of arrival. It is made for the first type."""

    def __init__(self, layout: DrawLayout, replication: int, type_index: int) -> None:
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


def _chance(chance: Any, count: int) -> Any:
    return (chance.uniform(count) * CERTAIN).astype(np.int64)


_SAMPLERS: dict[str, Sampler] = {
    "route": _chance,
    "becomes": _chance,
    "order": lambda chance, count: (chance.exponential(count) * 2**40).astype(np.int64),
    "index": lambda chance, count: chance.positions(count),
}


def _other_slots(k: int, phase: Phase) -> Iterator[Slot]:
    for channel, for_channel in enumerate(phase.by_channel):
        if for_channel.service:
            yield Slot("service", k, channel)
    if any(route.is_random for route in phase.routes()):
        yield Slot("route", k)
    if phase.becomes_by_chance:
        yield Slot("becomes", k)
    for key in TIMES_OF_A_VISIT:
        if any(getattr(treatment.visit, key) for treatment in phase.treatments.values()):
            yield Slot(key, k)
    if DISCIPLINES[phase.discipline].uses_chance:
        yield Slot("order", k)
    steps = max(len(treatment.work) for treatment in phase.routines.values())
    yield from (Slot("step", k, index) for index in range(1, steps))
    if phase.cleanup:
        yield Slot("cleanup", k)
    if phase.setup:
        yield Slot("setup", k)
        yield from (Slot("setup", k, before) for before in phase.setup.between)
    for where, step in phase.all_steps.items():
        for verb, pool, amount in step.amounts():
            if isinstance(amount, Distribution):
                yield Slot("amount", k, (*where, verb, pool))


def _law_of_rule(law: Distribution | None, index: int) -> Distribution | None:
    if law is None:
        return None
    typed, speed = without_speed(law)
    if not isinstance(typed, ByRules) or index >= len(typed.rules):
        return None
    return typed.choices_at(speed)[index]
