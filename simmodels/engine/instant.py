"""The SimPy environment of a replication, and the order of the events of one instant.

SimPy takes simultaneous events by rising priority, which is here called a turn. Its own events
(an interrupt, a put, a get, a user's timeout) have 0 or 1. So all the hand-overs that one alarm
sets off are over before the next alarm rings.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

import simpy
from simpy.events import NORMAL, ProcessGenerator

from simmodels import limits
from simmodels.errors import ModelError
from simmodels.model import fields
from simmodels.model.clock import LONGEST, Clock
from simmodels.model.sections import Scope
from simmodels.text.documents import from_python

_BAND = 1 << 64  # leaves room to add a job's rank, which orders the events within a turn

REVIEW = -1  # conditions are read again, straight after the event that changed what they name
STOP = 2  # channels fail or go off shift
RESTART = 3  # channels come back
FINISH = 4  # plus the job's rank
PREEMPT = _BAND  # a job that waited during a stoppage takes a channel
_DECIDE = 2 * _BAND  # see `routing_turn` and `patience_turn`
GRANT = _DECIDE + 2 * limits.PHASES * _BAND  # of units; it comes round again after each arrival
ARRIVAL = GRANT + (1 + limits.PHASES) * _BAND  # plus the job's priority, and its stream's index
DISPATCH = ARRIVAL + _BAND  # free channels choose; plus the phase's place along the line
AFTER_DISPATCH = DISPATCH + limits.PHASES  # jobs that were not chosen give up; plus their rank
GATHER = AFTER_DISPATCH + _BAND  # a batch that is not full starts
MEASURE = GATHER + 1
END = MEASURE + 1
GO_HOME = END + 1  # after closing time. It waits for the instant to be over, so it must be last


def repair_turn(place: int) -> float:
    """For the end of a repair that only lengthens work, by the channel's place along the line.

    With this fixed order, the compiled engine can tell which channel is free first.
    """
    return RESTART + place / (place + 1)


def routing_turn(place_from_end: int) -> int:
    """For a route that depends on the state. The end of the line goes first, to free its room."""
    return _DECIDE + 2 * place_from_end * _BAND


def patience_turn(place_from_end: int, after_grants: bool) -> int:
    """Jobs give up after what may still let them start: their phase's routes, or the grants."""
    if after_grants:
        return GRANT + (1 + place_from_end) * _BAND
    return routing_turn(place_from_end) + _BAND


class _Nowhere:
    """Takes the place of the environment while an alarm is made."""

    def schedule(self, event: simpy.Event, priority: int, delay: int) -> None:
        """Does nothing, since a new alarm is not set yet."""


_NOWHERE: Any = _Nowhere()


class Alarm(simpy.Timeout):
    """A Timeout that rings in a chosen turn of its instant.

    A process sets the same alarm again each time it has rung, which saves a fifth of the run time.
    One that is abandoned before it rings stays in the event list, and must be replaced. It is a
    Timeout because that is the one public event that is born with its value, and so needs only
    `schedule`.
    """

    def __init__(self, env: simpy.Environment, name: str = "", job: Any = None) -> None:
        """The name and the job are what `--events` shows for it."""
        super().__init__(_NOWHERE, 0)
        self.env = env
        self.name = name
        self.job = job

    def after(self, ticks: int, turn: Any) -> Self:
        """Sets it, for a process to yield."""
        self.callbacks = []
        self.env.schedule(self, turn, ticks)
        return self

    def call(self, action: Callable[[], object], ticks: int, turn: Any) -> Self:
        """Sets it to call a function, where a whole process would be too much."""
        self.callbacks = [lambda _: action()]  # type: ignore[list-item]
        self.env.schedule(self, turn, ticks)
        return self

    def cancel(self) -> None:
        """Makes it ring to no effect."""
        if not self.processed:
            self.callbacks = []


class Environment(simpy.Environment):
    """Schedules in whole ticks, so that ties are real.

    The engine reads `ticks` and `next_tick`. SimPy's own `now` and `peek` are in the model's unit
    of time, so that users' processes are ordinary SimPy code.
    """

    ticks: Any = simpy.Environment.now
    next_tick = simpy.Environment.peek

    def __init__(self, clock: Clock, time_unit: str | None) -> None:
        super().__init__()
        self.clock = clock
        self.time_unit = time_unit
        self.line_processes: set[simpy.Process] = set()

    def start(self, generator: ProcessGenerator) -> simpy.Process:
        """Starts one of the line's own processes, as opposed to a user's."""
        process = self.process(generator)
        self.line_processes.add(process)
        return process

    @property
    def now(self) -> float:
        """The time in the model's unit."""
        return self.clock.time(self.ticks)

    def peek(self) -> float:
        """The time of the next event, in the model's unit."""
        return float(self.next_tick() / self.clock.ticks_per_unit)

    def timeout(self, delay: Any = 0, value: Any = None) -> simpy.Timeout:
        """An event after so long: a number, a timedelta, or text such as "8 h"."""
        if isinstance(delay, float) and -self.clock.time(1) <= delay < 0:
            delay = 0  # it is `then - now`, where `now` is `then` rounded to a tick
        if not (isinstance(delay, int | float) and delay >= 0):
            delay = _read_time(str(from_python(delay)), self.time_unit)
        return simpy.Timeout(self, delay, value)

    def admit_users(self) -> None:
        """From now on, every delay but an `Alarm`'s is in the model's unit.

        A line without users' processes is spared the cost of asking.
        """
        in_ticks = self.schedule

        def schedule(event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
            if delay and not isinstance(event, Alarm):
                # At least a tick, or a loop that waits until `then` might never get there.
                delay = LONGEST if delay == math.inf else self.clock.ticks(Fraction(delay)) or 1
            in_ticks(event, priority, delay)

        self.schedule = schedule  # type: ignore[method-assign]


@lru_cache(maxsize=256)
def _read_time(text: str, time_unit: str | None) -> Fraction:
    try:
        return fields.time(text, Scope(time_unit))
    except ValueError as error:
        raise ModelError(f"a process asked for a timeout: {error}") from None
