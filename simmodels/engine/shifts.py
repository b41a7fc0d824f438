"""The process that follows a timetable, and what a change of shift does to channels."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle
from typing import NamedTuple, Protocol

from simpy.events import ProcessGenerator

from simmodels.engine.channel import Channel
from simmodels.engine.instant import RESTART, STOP, Alarm, Environment
from simmodels.engine.recorder import Level
from simmodels.engine.stops.cause import Cause, job_rule
from simmodels.measure.states import OFF
from simmodels.model.clock import Clock
from simmodels.model.line.schedules import Shifts


class Members(Protocol):
    """The channels of a phase, or the units of a resource."""

    def change_shift(self, on: int, staying: int) -> None:
        """Has so many at work from now, of which `staying` are there after their shift."""


class Change(NamedTuple):
    """A moment of a timetable, and how many are on shift from then."""

    tick: int
    on: int
    is_closing: bool  # the day's work ends, as opposed to pausing for a break


def changes_of(shifts: Shifts, size: int, clock: Clock) -> Iterator[Change]:
    """The changes for `size` channels or units, from time 0 and for ever."""
    stretches = [
        (clock.ticks(length), on, any(0 <= time - begin < length for time in shifts.closings))
        for (begin, length, _), on in zip(shifts.stretches, shifts.counts(size), strict=True)
    ]
    edges = list(map(clock.ticks, chain(*shifts.holidays)))
    begin = 0
    for length, on, is_closing in cycle(stretches):
        within = edges[bisect_right(edges, begin) : bisect_left(edges, begin + length)]
        for tick in (begin, *within):
            is_holiday = bisect_right(edges, tick) % 2
            yield Change(tick, 0, True) if is_holiday else Change(tick, on, is_closing and not on)
        begin += length


class Timetable:
    """Puts channels or units on and off shift, as a SimPy process.

    Attributes:
        on: How many are at work: those on shift, or those that stay after closing time.
        on_closing: If set, it is called at closing time, and they stay until `send_home`.
    """

    def __init__(self, env: Environment, shifts: Shifts, size: int, members: Members) -> None:
        self.env = env
        self.members = members
        self.on = 0
        self.is_staying = False
        self.on_closing: Callable[[], None] | None = None
        env.start(self.run(changes_of(shifts, size, env.clock)))

    def run(self, changes: Iterator[Change]) -> ProcessGenerator:
        before = next(changes).on
        self._put_on(before)
        for tick, on, is_closing in changes:
            alarm = Alarm(self.env, "shift" if on != before else "")
            yield alarm.after(tick - self.env.ticks, STOP if on < before else RESTART)
            if before and is_closing and self.on_closing:
                self._put_on(before, is_staying=True)
                self.on_closing()
            elif on != before:
                self._put_on(on)
            before = on

    def send_home(self) -> None:
        """Ends the stay after closing time. Work in hand is finished first."""
        self._put_on(0)

    def _put_on(self, count: int, is_staying: bool = False) -> None:
        self.on = count
        self.is_staying = is_staying
        self.members.change_shift(count, count if is_staying else 0)


class ChannelShifts:
    """Takes a phase's channels off and puts them on. The highest numbers go off first."""

    def __init__(self, rule: str, channels: Sequence[Channel], size: int, overtime: Level) -> None:
        """`channels` may still be empty. It has `size` of them when the run starts."""
        self.rule = rule
        self.channels = channels
        self.on = size
        self.staying = 0
        self.causes: dict[Channel, Cause] = {}
        self.overtime = overtime
        self.watchers: dict[Channel, Callable[[], None]] = {}  # of those that went off with work
        self.working_late: set[Channel] = set()

    def change_shift(self, on: int, staying: int) -> None:
        """Has so many at work from now, of which `staying` are there after their shift."""
        leaving = self.channels[on : self.on]
        coming = self.channels[self.on : on]
        self.on = on
        self.staying = staying
        if self.rule == "requeue":  # the first job in line gets any channel that is free
            leaving = sorted(leaving, key=lambda channel: channel.job.rank if channel.job else 0)
        for channel in leaving:
            self._take_off(channel)
        # A job that was paused asks for its resources before one that is only starting.
        for channel in sorted(coming, key=lambda channel: channel.job is None):
            self._put_on(channel)
        self.overtime.set(staying + len(self.working_late))

    def _take_off(self, channel: Channel) -> None:
        finishes = self.rule == "finish"
        self.causes[channel] = Cause("shifts", OFF, finishes, job_rule(self.rule, channel))
        channel.stop(self.causes[channel])
        if finishes and channel.task:
            self.watchers[channel] = partial(self._note_work, channel)
            channel.log.on_change.append(self.watchers[channel])
            self._note_work(channel)

    def _put_on(self, channel: Channel) -> None:
        if channel in self.watchers:
            channel.log.on_change.remove(self.watchers.pop(channel))
            self.working_late.discard(channel)
        channel.restart(self.causes.pop(channel))

    def _note_work(self, channel: Channel) -> None:
        if channel.is_working:
            self.working_late.add(channel)
        else:
            self.working_late.discard(channel)
        self.overtime.set(self.staying + len(self.working_late))
