"""The first steps of a run, as a hand simulation lists them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import simpy

from simmodels.model.clock import NEVER
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.channel import Channel
from simmodels.simulation.processes.doors import RunEnded
from simmodels.simulation.processes.events import ARRIVAL, END, FINISH, WAKE
from simmodels.simulation.processes.line import Line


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


class _WatchedEnvironment(simpy.Environment):
    def __init__(self) -> None:
        super().__init__()
        self.pending: dict[simpy.Event, tuple[int, Any]] = {}
        self.latest: tuple[int, Any] = (WAKE, None)

    def schedule(self, event: simpy.Event, priority: Any = 1, delay: Any = 0) -> None:
        self.pending[event] = priority, self.now + delay
        event.callbacks.insert(0, self._note)
        super().schedule(event, priority, delay)

    def _note(self, event: simpy.Event) -> None:
        self.latest = self.pending.pop(event)[0], event.value

    def due(self, low: int, high: int) -> int | None:
        """When the next event in a band of priorities is due."""
        return min((t for rank, t in self.pending.values() if low <= rank < high), default=None)

    def settle(self) -> None:
        while self.due(WAKE, FINISH) is not None:
            self.step()


def steps(plan: Plan) -> Iterator[Step]:
    """Of the first replication."""
    env = _WatchedEnvironment()
    line = Line(env, plan, replication=0)
    step = partial(_step, plan, env, line)
    try:
        while True:
            env.settle()
            arrived, lost = line.doors.arrived, len(line.recorder.losses[0])
            phase_of = {c.job: k for k, channels in enumerate(line.channels) for c in channels}
            env.step()
            priority, job = env.latest
            env.settle()
            if FINISH <= priority < ARRIVAL:
                yield step(f"finish {plan.model.phases[phase_of[job]].name}", job.number)
            elif line.doors.arrived > arrived:
                outcome = "lost" if len(line.recorder.losses[0]) > lost else "arrival"
                yield step(outcome, line.doors.arrived)
    except RunEnded:
        yield step("end", None)


def _step(plan: Plan, env: _WatchedEnvironment, line: Line, event: str, job: int | None) -> Step:
    def time(ticks: int | None) -> float | None:
        return None if ticks is None else plan.clock.time(ticks)

    return Step(
        plan.clock.time(env.now),
        event,
        job,
        [len(queue.items) for queue in line.queues],
        [list(map(_state, channels)) for channels in line.channels],
        time(env.due(ARRIVAL, END)),
        time(env.due(FINISH, ARRIVAL)),
    )


def _state(channel: Channel) -> tuple[str, int | None]:
    if channel.job is None:
        return "starved", None
    return "busy" if channel.finished == NEVER else "blocked", channel.job.number
