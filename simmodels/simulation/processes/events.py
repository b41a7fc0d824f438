"""The order of what happens at one instant, and an event that keeps to it."""

from typing import Any, Self

import simpy
from simpy.events import URGENT

# SimPy takes the events of one instant by rising priority. Each band below leaves room for a
# number that orders events within it.
_BAND = 1 << 56
WAKE = URGENT  # a process learns of a hand-over that has already been made
FINISH = 1 * _BAND  # plus the job's place in the order of entry
ARRIVAL = 2 * _BAND
END = 3 * _BAND


class Alarm(simpy.Event):
    """The one event that a process waits on, again and again. A new event each time is slower."""

    item: Any  # what the process is waiting to put into a queue, as on a StorePut

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok = True

    def after(self, delay: int, priority: Any, value: Any = None) -> Self:
        self.callbacks, self._value = [], value
        self.env.schedule(self, priority, delay)
        return self

    def when_woken(self) -> Self:
        self.callbacks = []
        return self

    def succeed(self, value: Any = None) -> Self:
        self._value = value
        self.env.schedule(self, WAKE)
        return self
