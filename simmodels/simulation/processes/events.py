"""The order of what happens at one instant, and two events that keep to it."""

from collections.abc import Callable
from typing import Any, Self

import simpy
from simpy.events import URGENT

from simmodels import limits

# SimPy takes the events of one instant by rising priority. Each band below leaves room for a
# number that orders the events within it, such as a job's rank.
_BAND = 1 << 64
WAKE = URGENT  # a process learns of a hand-over that has already been made
STOP = 2  # a channel fails or goes off; a job that is due to finish now still does
RESTART = 3
FINISH = 4
LATE = _BAND  # choices that must see the room that finishes free: see `late`
ARRIVAL = (2 + 2 * limits.PHASES) * _BAND
END = ARRIVAL + _BAND


def late(place: int, patience: bool) -> int:
    """For the phase at this place in the order from the end of the line to its beginning."""
    return LATE + (2 * place + patience) * _BAND


class Alarm(simpy.Event):
    """The one event that a process waits on, again and again. A new event each time is slower."""

    item: Any  # what the process is waiting to put into a queue, as on a StorePut

    def __init__(self, env: simpy.Environment, phase: int | None = None, channel: int = 0) -> None:
        super().__init__(env)
        self._ok, self.phase, self.channel = True, phase, channel

    def after(self, delay: int, priority: Any, value: Any = None) -> Self:
        self.callbacks, self._value = [], value
        self.env.schedule(self, priority, delay)
        return self

    def when_woken(self) -> Self:
        if self.callbacks is None:
            self.callbacks = []
        return self

    def succeed(self, value: Any = None) -> Self:
        self._value = value
        self.env.schedule(self, WAKE)
        return self

    def ring(self, value: Any) -> None:
        """Wakes the process within the event under way, which must not be a process's own."""
        callbacks, self.callbacks, self._value = self.callbacks, None, value  # type: ignore[assignment]
        for resume in callbacks:
            resume(self)


class Timer(simpy.Event):
    """Calls a function after a while, unless it is cancelled."""

    def __init__(
        self, env: Any, delay: int, priority: Any, action: Callable[[], Any], value: Any = None
    ) -> None:
        self.env, self.callbacks, self._ok, self._value = env, [Timer._ring], True, value
        self.due: int = env._now + delay
        self.action: Callable[[], Any] | None = action
        env.schedule(self, priority, delay)

    def cancel(self) -> None:
        self.action = None

    def _ring(self) -> None:
        if self.action:
            self.action()
