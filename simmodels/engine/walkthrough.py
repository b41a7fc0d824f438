"""The first steps of a run, as a hand simulation lists them.

Records do not show the states within one instant, so this watches the engine itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Any

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL

from simmodels.engine.boundary import RunEnded
from simmodels.engine.channel import Channel
from simmodels.engine.environment import Environment
from simmodels.engine.instant import ARRIVAL, END, FINISH, GATHER, PREEMPT, Alarm
from simmodels.engine.replication import Replication
from simmodels.errors import Deadlock
from simmodels.measure.states import BLOCKED, STARVED
from simmodels.model.clock import NEVER
from simmodels.workload.plan import Plan

_ALWAYS_SHOWN = ("finish", "failure", "repair", "shift")  # the others only if they change something


@dataclass(frozen=True)
class Step:
    """An event, and the state once the hand-overs that it causes are made."""

    clock: float
    event: str
    job: int | None
    queues: list[int]
    channels: list[list[tuple[str, int | None]]]  # for each phase, each channel's state and job
    next_arrival: float | None
    next_finish: float | None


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
        self.replication = Replication(self.env, plan, 0)

    def next_step(self) -> Step | None:
        """Plays one event and all that follows from it. None if there is nothing to show."""
        before = self.state("", None)
        boundary = self.replication.boundary
        arrived = boundary.arrived
        losses = self._losses()
        name, job = self._next_event()
        same_step = (("", None), ("move", job))
        self.replication.step()
        while self.env.next_tick() == self.env.ticks and self._next_event() in same_step:
            self.replication.step()
        if name in ("", "arrival") and boundary.arrived > arrived:
            return self.state("lost" if self._losses() > losses else "arrival", boundary.arrived)
        step = self.state(name, job)
        has_changed = (step.queues, step.channels) != (before.queues, before.channels)
        return step if name.startswith(_ALWAYS_SHOWN) or (name and has_changed) else None

    def state(self, event: str, job: int | None) -> Step:
        """The line as it is now, under this heading."""
        phases = self.replication.phases
        return Step(
            self.env.now,
            event,
            job,
            [len(phase.queue.items) for phase in phases],
            [list(map(_shown, phase.channels)) for phase in phases],
            self.env.due(ARRIVAL, GATHER),
            self.env.due(FINISH, PREEMPT),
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
            for channel in phase.channels:
                if channel.alarm is event and channel.job:
                    name = f"finish {phase.name}" if turn < PREEMPT else "move"
                    return name, channel.job.number
        return "end" if turn == END else event.name, event.job.number if event.job else None


def _shown(channel: Channel) -> tuple[str, int | None]:
    state = channel.log.state or STARVED
    if channel.job and channel.job.finished != NEVER:
        state = BLOCKED  # if only until its turn to move
    return state.name, channel.job.number if channel.job else None


def steps(plan: Plan) -> Iterator[Step]:
    """The steps of the first replication."""
    walk = _Walk(plan)
    try:
        while True:
            if step := walk.next_step():
                yield step
    except (RunEnded, Deadlock, EmptySchedule) as ending:
        yield walk.state("end" if isinstance(ending, RunEnded) else "deadlock", None)
