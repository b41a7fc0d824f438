"""What chance holds for each job, and what each of its draws is for.

All is drawn ahead, so that every design meets the same jobs.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from simmodels import limits
from simmodels.engine.job import RANK_BITS, Job
from simmodels.model.clock import LONGEST, NEVER, Clock
from simmodels.model.distributions.base import ConstantSampler, Distribution, Sampler
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.phase import Phase
from simmodels.model.line.services import UNSETTLED, parts_of_law
from simmodels.model.line.treatments import TIMES_OF_A_VISIT, Treatment
from simmodels.model.routing.network import network
from simmodels.model.routing.stages import OUTSIDE
from simmodels.workload.draws import Draws, channel_stream_name, stream_name
from simmodels.workload.plan import Plan
from simmodels.workload.streams import Stream

FEW_AHEAD = 32

CERTAIN = 2**53  # the draw for a route is uniform from 0 up to this
WHOLE_NUMBERS = Clock(Fraction(1))  # for laws of counts, which are drawn as if they were times
_PART = "rule"  # the purpose of a part of a time. It names random streams, so it must stay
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
        typed = [job_type.priority for job_type in model.job_types]
        has_formulas = any(isinstance(each, Formula) for each in typed)
        numbers = [each if isinstance(each, int) else 0 for each in typed]
        most = limits.PRIORITY_BY_FORMULA
        self.levels = range(-most, most + 1) if has_formulas else sorted(set(numbers))
        self.priorities = list(map(self.shifted, numbers))  # by type; a formula's comes later
        self.slots = [Slot("service", k) for k in range(len(self.phases))]
        for k, phase in enumerate(self.phases):
            self.slots += _other_slots(k, phase)
        if model.formulas or any(phase.counts_pieces for phase in self.phases):
            self.slots += [part for slot in self.slots for part in self._part_slots(slot)]
        if any(stream.at and stream.at.is_random for stream in model.streams):
            self.slots.append(Slot("route", OUTSIDE))
        names = dict.fromkeys(name for stream in model.streams for name in stream.attributes)
        self.slots += (Slot("attribute", OUTSIDE, name) for name in names)
        for key in ("size", "due"):
            if any(getattr(stream, key) for stream in model.streams):
                self.slots.append(Slot(key, OUTSIDE))
        if network(model).revisited or model.makes_copies or model.has_stages:
            self.slots.append(Slot("index", OUTSIDE))  # its number within its type; always the last
        self.positions = {slot: position for position, slot in enumerate(self.slots)}
        self._by_phase: dict[int, list[int]] = defaultdict(list)
        for position, slot in enumerate(self.slots):
            self._by_phase[slot.phase].append(position)

    def _part_slots(self, slot: Slot) -> Iterator[Slot]:
        """Those of the parts of an unsettled time, and of their parts in turn."""
        if slot.purpose in ("service", "step", "setup", "cleanup", _PART):
            treatments = self.phases[slot.phase].treatments.values()
            laws = (self.law_of_time(slot, None, treatment) for treatment in treatments)
            for index in range(max(len(parts_of_law(law)) for law in laws)):
                part = Slot(_PART, slot.phase, (slot, index))
                yield part
                yield from self._part_slots(part)

    def shifted(self, priority: int) -> int:
        """What `Job.priority` holds for a priority as it is typed."""
        return bisect_left(self.levels, priority) << RANK_BITS

    def priority_of(self, job: Job) -> int:
        """A job's priority as it is typed."""
        return self.levels[job.priority >> RANK_BITS]

    def positions_for(self, type_index: int) -> Iterable[int]:
        """Those of the draws that a job which arrives as this type may use."""
        model = self.plan.model
        if model.processes:  # they may put any job anywhere
            return range(len(self.slots))
        phases = {stage.phase for stage in network(model).stage_visits[type_index]}
        return [position for k in (*phases, OUTSIDE) for position in self._by_phase[k]]

    def slot(self, purpose: str, phase: int) -> int:
        """The position of a draw; 0 if the phase has no use for it."""
        return self.positions.get(Slot(purpose, phase), 0)

    def service_slots(self, phase: int, channel: int, steps: int) -> list[int]:
        """The positions of the times of a job's steps on a channel, which is counted from 0."""
        first = self.positions.get(Slot("service", phase, channel), phase)
        return [first, *(self.positions[Slot("step", phase, index)] for index in range(1, steps))]

    def part_slot(self, slot: Slot, index: int) -> int:
        """The position of one part of a slot's time, such as what one of its rules would give."""
        return self.positions[Slot(_PART, slot.phase, (slot, index))]

    def attribute_slot(self, name: str) -> int:
        """The position of an attribute, which is kept in ticks."""
        return self.positions[Slot("attribute", OUTSIDE, name)]

    def sampler(
        self, slot: Slot, job_type: str | None, treatment: Treatment | None = None
    ) -> Sampler:
        """The function that draws the values of a slot; by default, for a type's first visit."""
        if slot.purpose in _SAMPLERS:
            return _SAMPLERS[slot.purpose]
        if slot.phase == OUTSIDE:  # only a job that arrives draws these; see `first_sampler`
            return ConstantSampler(NEVER)
        if slot.purpose == "amount":
            *where, verb, pool = slot.part
            step = self.phases[slot.phase].all_steps[tuple(where)]
            return getattr(step, verb)[pool].sampler(WHOLE_NUMBERS)
        law = self.law_of_time(slot, job_type, treatment)
        return self.plan.sampler(law) if law else ConstantSampler(NEVER)

    def first_sampler(self, slot: Slot, type_index: int) -> Sampler:
        """As `sampler`, for a job that arrives as the type with this index."""
        model = self.plan.model
        if slot.phase == OUTSIDE and type_index < len(model.arrivals):
            source = model.arrivals[type_index]
            if slot.purpose == "attribute" and slot.part in source.attributes:
                return self._attribute_sampler(source.attributes[slot.part])
            if slot.purpose == "size" and source.size:
                return source.size.sampler(WHOLE_NUMBERS)
            if slot.purpose == "due" and source.due:
                return self.plan.sampler(source.due)
        return self.sampler(slot, model.job_types[type_index].name)

    def _attribute_sampler(self, law: Distribution) -> Sampler:
        """An attribute need not be a time, so its ticks may be too many for an int64."""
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
        if slot.purpose == _PART:
            whole, index = slot.part
            parts = parts_of_law(self.law_of_time(whole, job_type, treatment))
            return parts[index] if index < len(parts) else None
        if slot.purpose in TIMES_OF_A_VISIT:
            return getattr(treatment.visit, slot.purpose)
        if slot.purpose == "cleanup" and phase.cleanup:
            return phase.cleanup.time
        if slot.purpose == "setup" and phase.setup:
            usual = phase.setup_times.get(treatment) or phase.setup.time
            return phase.setup.changes.get((slot.part, job_type), usual)
        index, channel = (slot.part, None) if slot.purpose == "step" else (0, slot.part)
        laws = phase.step_times(treatment, channel)
        return laws[index] if index < len(laws) else None

    def stream_name(self, slot: Slot, job_type: str | None) -> list[str]:
        """The name that seeds a slot's random stream."""
        if slot.purpose == _PART:
            return [*self.stream_name(slot.part[0], job_type), _PART, str(slot.part[1])]
        owner = "arrivals" if slot.phase == OUTSIDE else self.phases[slot.phase].name
        name = stream_name(slot.purpose, owner, job_type)
        has_parts = slot.purpose in ("step", "amount", "attribute")
        return [*name, str(slot.part).casefold()] if has_parts else name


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
        yield from draws.take(FEW_AHEAD)[0].tolist()


def _chance(chance: Any, count: int) -> Any:
    return (chance.uniform(count) * CERTAIN).astype(np.int64)


_SAMPLERS: dict[str, Sampler] = {
    "paced": ConstantSampler(UNSETTLED),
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
    if phase.queue_order.uses_chance:
        yield Slot("order", k)
    steps = max(len(treatment.work) for treatment in phase.routines.values())
    yield from (Slot("step", k, index) for index in range(1, steps))
    for channel in (each for each in phase.distinct_channels if phase.speed_of(each) != 1):
        yield from (Slot("paced", k, (channel, index)) for index in range(steps))
    if phase.cleanup:
        yield Slot("cleanup", k)
    if phase.setup:
        yield Slot("setup", k)
        yield from (Slot("setup", k, before) for before in phase.setup.between)
    for where, step in phase.all_steps.items():
        for verb, pool, amount in step.amounts():
            if isinstance(amount, Distribution):
                yield Slot("amount", k, (*where, verb, pool))
