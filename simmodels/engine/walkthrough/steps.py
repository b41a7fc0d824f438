"""The first steps of a run, as a hand simulation lists them.

Records do not show the states within one instant, so this watches the engine itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any, NamedTuple

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL

from simmodels.engine.boundary import RunEnded
from simmodels.engine.channel import Channel
from simmodels.engine.instant import (
    ARRIVAL,
    DISPATCH,
    END,
    FINISH,
    PREEMPT,
    Alarm,
    Environment,
)
from simmodels.engine.phase import RunningPhase
from simmodels.engine.queues.batches import BatchQueue
from simmodels.engine.replication import Replication
from simmodels.engine.walkthrough.notes import NotingBoundary, StepNotes
from simmodels.engine.walkthrough.totals import Row, RunningTotals
from simmodels.errors import Deadlock
from simmodels.measure.states import BLOCKED, STARVED
from simmodels.model.clock import NEVER
from simmodels.workload.plan import Plan

# Other events are shown only if they change something.
_ALWAYS_SHOWN = ("finish", "end ", "failure", "repair", "shift")


class Seen(NamedTuple):
    """One channel at one moment."""

    state: str
    jobs: list[int]  # their numbers; only a batch has more than one


@dataclass(frozen=True)
class HandStep:
    """An event, and the state once the hand-overs that it causes are made."""

    clock: float
    event: str
    job: int | None
    queues: list[int]
    channels: list[list[Seen]]  # for each phase
    levels: list[int]  # of the stocks
    next_arrival: float | None
    next_finish: float | None
    totals: Row = field(default_factory=dict)
    job_type: str | None = None  # as the step began
    notes: list[str] = field(default_factory=list)  # such as "3 becomes urgent" or "spare opens"


class _WatchedEnvironment(Environment):
    """Keeps a copy of the event list, which SimPy does not show."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.clock, plan.model.time_unit)
        self.agenda: list[tuple[int, int, int, simpy.Event]] = []  # a heap by time, turn and order
        self.order = count()

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
        super().schedule(event, priority, delay)
        heappush(self.agenda, (self.ticks + delay, priority, next(self.order), event))

    def step(self) -> None:
        if self.agenda:
            heappop(self.agenda)
        super().step()

    def due(self, first_turn: int, last_turn: int) -> float | None:
        """When the next event of these turns is due, leaving out those that nobody waits for."""
        awaited = (entry for entry in self.agenda if entry[-1].callbacks)
        times = [time for time, turn, _, _ in awaited if first_turn <= turn < last_turn]
        return self.clock.time(min(times)) if times else None


class _Walk:
    """Plays the first replication one step at a time."""

    def __init__(self, plan: Plan) -> None:
        self.env = _WatchedEnvironment(plan)
        self.replication = Replication(self.env, plan, 0, NotingBoundary)
        self.totals = RunningTotals(self.replication)
        self.notes = StepNotes(self.replication)
        self.is_over = False

    def next_step(self) -> HandStep | None:
        """Plays one event and all that follows from it. None if there is nothing to show."""
        self.totals.before_event()
        self.notes.begin_step()
        before = self.state("", None)
        boundary = self.replication.boundary
        arrived = boundary.arrived
        losses = self._losses()
        name, job = self._next_event()
        same_step = (("", None), ("move", job))
        try:
            self.replication.step()
            while self.env.next_tick() == self.env.ticks and self._next_event() in same_step:
                self.replication.step()
        except RunEnded:  # an ordinary event ends the run if nothing can move after it
            self.is_over = True
        notes = self.notes.end_step()
        if name in ("", "arrival") and boundary.arrived > arrived:
            name = "lost" if self._losses() > losses else "arrival"
            return replace(self.state(name, boundary.arrived), notes=notes)
        if notes:
            return replace(self.state(name or "change", job), notes=notes)
        step = self.state(name, job)
        has_changed = (step.queues, step.channels) != (before.queues, before.channels)
        return step if name.startswith(_ALWAYS_SHOWN) or (name and has_changed) else None

    def ending(self) -> str:
        """What the last row of a run that is over is called. Raises any Deadlock."""
        standstill = self.replication.standstill
        standstill.check_line(is_over=True)
        has_stranded = standstill.can_strand and any(map(standstill.stranded, standstill.phases))
        return "end, stranded" if has_stranded else "end"

    def state(self, event: str, job: int | None) -> HandStep:
        """The line as it is now, under this heading."""
        phases = self.replication.phases
        return HandStep(
            self.env.now,
            event,
            job,
            [len(phase.queue.items) for phase in phases],
            [list(map(_shown, phase.channels)) for phase in phases],
            [stock.level for stock in self.replication.plant.stocks.values()],
            self.env.due(ARRIVAL, DISPATCH),
            self.env.due(FINISH, PREEMPT),
            job_type=self.notes.types.get(job or 0),
        )

    def _losses(self) -> int:
        return sum(len(log.losses) for log in self.replication.recorder.phases)

    def _next_event(self) -> tuple[str, int | None]:
        """What it is called, and the number of its job. A hand-over has no name."""
        if not self.env.agenda:
            return "", None
        _, turn, _, event = self.env.agenda[0]
        if not event.callbacks or not isinstance(event, simpy.Timeout):
            return "", None
        if not isinstance(event, Alarm):
            return "process", None
        for phase in self.replication.phases:
            if isinstance(phase.queue, BatchQueue) and phase.queue.alarm is event:
                return f"batch {phase.name}", None
            for channel in phase.channels:
                if channel.alarm is event and channel.task:
                    name = _end_of_work(phase, channel) if turn < PREEMPT else "move"
                    return name, channel.task.number
        return "end" if turn == END else event.name, event.job.number if event.job else None


def _end_of_work(phase: RunningPhase, channel: Channel) -> str:
    """What the end of the channel's present step is called."""
    task = channel.task
    assert task
    if task is not channel.job:
        return f"end {phase.name} {'setup' if channel.job else 'cleanup'}"
    if channel.routine.steps[task.step].is_last:
        return f"finish {phase.name}"
    step = channel.routine.steps[task.step]
    number = step.job_slots.index(step.slot) + 1
    name = list(phase.settings.job_steps.values())[task.step].name or f"step {number}"
    return f"end {phase.name} {name}"


def _shown(channel: Channel) -> Seen:
    state = channel.log.state or STARVED
    if channel.job and channel.job.finished != NEVER:
        state = BLOCKED  # if only until its turn to move
    jobs = (channel.job, *channel.companions) if channel.job else ()
    return Seen(state.name, [job.number for job in jobs])


def steps(plan: Plan) -> Iterator[HandStep]:
    """The steps of the first replication."""
    return _play(_Walk(plan))


def first_steps(plan: Plan, most: int) -> list[HandStep]:
    """The first steps of the first replication, each with its running totals."""
    walk = _Walk(plan)
    listed = []
    for step in islice(_play(walk), most):
        listed.append(step)
        walk.totals.note_step()
    return [replace(step, totals=row) for step, row in zip(listed, walk.totals.rows(), strict=True)]


def _play(walk: _Walk) -> Iterator[HandStep]:
    try:
        while not walk.is_over:
            if step := walk.next_step():
                yield step
        yield walk.state(walk.ending(), None)
    except (Deadlock, EmptySchedule):
        yield walk.state("deadlock", None)
