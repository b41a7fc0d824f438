"""Turns a phase's steps into the routine that its channels follow, with what ends each step."""

from copy import copy
from fractions import Fraction
from functools import partial
from typing import Any

from simpy.events import ProcessGenerator

from simmodels import limits
from simmodels.engine.becoming import Becoming
from simmodels.engine.channel import Channel
from simmodels.engine.draws import Slot
from simmodels.engine.formulas.evaluator import Evaluator, Timer
from simmodels.engine.job import Job
from simmodels.engine.plant import Plant
from simmodels.engine.routine import Routine, Step
from simmodels.engine.units.claims import Pool
from simmodels.engine.units.supply import Supply, Wants
from simmodels.measure.states import BUSY, SETUP
from simmodels.model.clock import LONGEST, NEVER
from simmodels.model.formulas.arithmetic import Read
from simmodels.model.formulas.formula import Formula
from simmodels.model.formulas.leaves import JOB_WORK
from simmodels.model.line.steps import VERBS, Chore
from simmodels.text.documents import Location


class RoutineMaker:
    """For the phase with index k."""

    def __init__(self, plant: Plant, evaluator: Evaluator, k: int) -> None:
        self.plant = plant
        self.model = plant.model
        self.layout = plant.layout
        self.evaluator = evaluator
        self.k = k
        self.settings = plant.model.phases[k]
        self.timer = Timer(plant.layout, evaluator)
        self.supplies = {where: self._supply(where) for where in self.settings.all_steps}

    def routine(self, channel: int) -> Routine:
        """The routine of a channel, which is counted from 0."""
        settings = self.settings
        has_several = len(settings.treatments) > 1 or settings.counts_pieces
        routine = Routine(mixes_times=has_several or bool(settings.formulas))
        for where, treatment in settings.routines.items():
            routine.first_steps[where] = len(routine.steps)
            slots = self.layout.service_slots(self.k, channel, len(treatment.work))
            for slot, location in zip(slots, treatment.step_locations(), strict=True):
                self._add(routine, slot, location).job_slots = slots
            if settings.speed_of(channel) != 1:
                self._set_pace(routine.steps[-len(slots) :], channel)
            routine.steps[-1].is_last = True
        if settings.cleanup:
            routine.cleanup = len(routine.steps)
            self._add(routine, self.layout.slot("cleanup", self.k), ("cleanup",))
        if settings.setup:
            routine.setup = len(routine.steps)
            self._add(routine, self.layout.slot("setup", self.k), ("setup",))
        for before in settings.setup.between if settings.setup else ():
            routine.setups[self.model.type_indexes[before]] = len(routine.steps)
            self._add(routine, self.layout.positions[Slot("setup", self.k, before)], ("setup",))
        if any(treatment.visit.becomes for treatment in settings.treatments.values()):
            routine.become = Becoming(self.k, self.evaluator, self.plant.boundary)
        watches_finishes = any(c.clock == "jobs" or c.job == "finish" for c in settings.causes)
        has_more = settings.cleanup or settings.batch or watches_finishes or routine.become
        for step in routine.steps:
            if len(step.job_slots) == 1 and not (has_more or step.supply or step.work_rate):
                step.end = None
        return routine

    def _add(self, routine: Routine, slot: int, where: Location) -> Step:
        typed = self.settings.all_steps[where]
        is_chore = isinstance(typed, Chore)
        supply = self.supplies[where]
        asks = bool(supply and (supply.takes or supply.needs))
        settle = partial(self.timer.settle, slot)
        source = partial(self.timer.source, slot)
        step = Step(slot, SETUP if is_chore else BUSY, supply, asks, settle, source, end_step)
        if JOB_WORK in self.model.readings and not is_chore:
            speed: Fraction = self.settings.speed * typed.speed
            step.work_rate = 1 if speed == 1 else speed
        routine.steps.append(step)
        return step

    def _set_pace(self, steps: list[Step], channel: int) -> None:
        """On a channel with a speed of its own, a job's times are settled from the usual ones."""
        speed = self.settings.speed_of(channel)
        paced = (Slot("paced", self.k, (channel, index)) for index in range(len(steps)))
        slots = [self.layout.positions[slot] for slot in paced]
        for step, slot in zip(steps, slots, strict=True):
            step.settle = partial(_at_pace, copy(step), slot, speed)
            step.slot = slot
            step.job_slots = slots
            step.work_rate *= speed

    def _supply(self, where: Location) -> Supply | None:
        step = self.settings.all_steps[where]
        if not any(step.amounts()):
            return None
        takes, needs, gives = (self._wants(where, verb) for verb in VERBS)
        given = self.settings.priority if step.priority is None else step.priority
        priority: Read = self.layout.priority_of if given is None else partial(_fixed, given)
        if isinstance(given, Formula):
            priority = self.evaluator.value(given, self.k)
        stocks: dict[Pool, Any] = {stock.room: stock for stock in self.plant.stocks.values()}
        return Supply(self.plant.allocator, takes, needs, gives, priority, stocks)

    def _wants(self, where: Location, verb: str) -> Wants | None:
        fixed: dict[Pool, int] = {}
        varying = {}
        for name, amount in getattr(self.settings.all_steps[where], verb).items():
            if stock := self.plant.stocks.get(name):
                pool: Pool = stock.room if verb == "gives" else stock.contents
            else:
                pool = self.plant.resources[name]
            if isinstance(amount, int):
                fixed[pool] = amount
            elif isinstance(amount, Formula):
                varying[pool] = self.evaluator.whole(
                    amount, self.k, "an amount", 0, *self._limit(name)
                )
            else:
                slot = self.layout.positions[Slot("amount", self.k, (*where, verb, name))]
                varying[pool] = partial(_drawn, slot)
        return Wants(fixed, varying) if fixed or varying else None

    def _limit(self, name: str) -> tuple[float, str]:
        """The most that a formula may ask of a pool, and why."""
        if name in self.model.resources:
            units = self.model.resources[name].most_on_shift
            return units or limits.AMOUNT, f"{name} has only {units}"
        capacity = self.model.stocks[name].capacity
        if capacity < limits.AMOUNT:
            return capacity, f"{name} holds at most {capacity}"
        return limits.AMOUNT, f"the limit for an amount is {limits.AMOUNT:,}"


def _at_pace(usual: Step, slot: int, speed: Fraction, job: Job) -> int:
    ticks = job.draws[slot] = min(round(usual.time(job) / speed), LONGEST)
    return ticks


def _fixed(priority: Any, job: Job) -> Any:
    return priority


def _drawn(slot: int, job: Job) -> int:
    return job.draws[slot]


def end_step(channel: Channel, task: Job) -> ProcessGenerator:
    """Returns what the step needed, gives what it gives, and says what the channel does next."""
    step = channel.routine.steps[task.step]
    if task.claim:
        task.claim.release()
    task.claim = task.taken_for = None
    task.work_done = 0
    if step.work_rate:
        for job in (task, *channel.companions):
            job.work += round(task.service * step.work_rate)
    if step.is_last:
        _finish(channel, task, step)
    else:
        task.finished = NEVER
    if step.supply and step.supply.gives:
        yield from _give(channel, task, step.supply)
    if step.is_last:
        return
    channel.due = NEVER
    if task is channel.job:
        task.step += 1
        return
    channel.task = channel.job  # the job follows a setup, and nothing follows a cleanup
    if task.on_leaving:
        task.on_leaving()


def _finish(channel: Channel, job: Job, step: Step) -> None:
    routine = channel.routine
    if len(step.job_slots) > 1:
        job.service = sum(map(job.draws.__getitem__, step.job_slots))
    if channel.companions:
        channel.update_companions()
    if routine.cleanup is not None:
        channel.cleanup = job.stand_in(routine.cleanup)
    if routine.become:
        for each in (job, *channel.companions):
            routine.become(each)
    for count in channel.on_finish:
        count(1 + len(channel.companions))
    for action in channel.on_rest:
        action()


def _give(channel: Channel, task: Job, supply: Supply) -> ProcessGenerator:
    """Each job of a batch gives for itself. A full stock blocks the channel."""
    for job in (task, *channel.companions) if task is channel.job else (task,):
        if claim := supply.give(job):
            channel.request = claim
            channel.block(job)
            yield claim
            channel.unblock()
