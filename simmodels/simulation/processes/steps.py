"""The first steps of a run, as a hand simulation lists them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import simpy

from simmodels.errors import Deadlock
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.doors import RunEnded
from simmodels.simulation.processes.events import ARRIVAL, END, FINISH, LATE, STOP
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
    def due(self, low: int, high: int) -> int | None:
        """When the next event in a band of priorities is due."""
        times = (t for t, rank, _, event in self._queue if low <= rank < high and _is_live(event))
        return min(map(int, times), default=None)

    def advance(self) -> tuple[int, Any]:
        """Takes one event and all that follows from it at once. Gives its priority and value."""
        _, priority, _, event = self._queue[0]
        value = event.value if _is_live(event) else None
        self.step()
        while self._queue and self._is_chore_next():
            self.step()
        return priority, value

    def _is_chore_next(self) -> bool:
        """A hand-over, or an event with no name, such as passing on a resource."""
        time, priority, _, event = self._queue[0]
        is_nameless = priority < FINISH and (event.value is None or not _is_live(event))
        return time == self.now and (priority < STOP or is_nameless)


def _is_live(event: simpy.Event) -> bool:
    return getattr(event, "action", True) is not None


def steps(plan: Plan) -> Iterator[Step]:
    """Of the first replication."""
    env = _WatchedEnvironment()
    line = Line(env, plan, replication=0)
    try:
        while True:
            before = _step(env, line, "", None)
            arrived, lost = line.doors.arrived, sum(map(len, line.recorder.losses))
            phase_of = {c.job: k for k, channels in enumerate(line.channels) for c in channels}
            priority, value = env.advance()
            if FINISH <= priority < LATE and value:
                yield _step(env, line, f"finish {line.net.names[phase_of[value]]}", value.number)
            elif STOP <= priority < FINISH and value:
                yield _step(env, line, value, None)
            elif LATE <= priority < ARRIVAL and value:
                step = _step(env, line, value[0], value[1] and value[1].number)
                if (step.queues, step.channels) != (before.queues, before.channels):
                    yield step
            elif line.doors.arrived > arrived:
                is_lost = sum(map(len, line.recorder.losses)) > lost
                yield _step(env, line, "lost" if is_lost else "arrival", line.doors.arrived)
    except (RunEnded, Deadlock) as ending:
        yield _step(env, line, "deadlock" if isinstance(ending, Deadlock) else "end", None)


def _step(env: _WatchedEnvironment, line: Line, event: str, job: int | None) -> Step:
    def time(ticks: int | None) -> float | None:
        return None if ticks is None else line.plan.clock.time(ticks)

    return Step(
        line.plan.clock.time(env.now),
        event,
        job,
        [len(queue.items) for queue in line.queues],
        [[(c.state(), c.job and c.job.number) for c in channels] for channels in line.channels],
        time(env.due(ARRIVAL, END)),
        time(env.due(FINISH, LATE)),
    )
