"""The SimPy environment of one replication."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import simpy
from simpy.events import NORMAL, ProcessGenerator

from simmodels.engine.instant import Alarm
from simmodels.errors import ModelError
from simmodels.model import fields
from simmodels.model.clock import LONGEST, Clock
from simmodels.model.sections import Scope
from simmodels.text.documents import from_python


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
