"""The process that follows a timetable."""

from collections.abc import Callable, Sequence
from itertools import cycle

from simpy.events import ProcessGenerator

from simmodels.engine.channel import Channel
from simmodels.engine.instant import RESTART, STOP, Alarm, Environment
from simmodels.engine.stops.cause import Cause, job_rule
from simmodels.measure.states import OFF
from simmodels.model.line.schedules import Shifts


def work_shifts(
    env: Environment, shifts: Shifts, size: int, change_shift: Callable[[int], None]
) -> ProcessGenerator:
    """Calls `change_shift` with how many of `size` channels or units are on, at each change."""
    counts = shifts.counts(size)
    lengths = [env.clock.ticks(length) for _, length, _ in shifts.stretches]
    change_shift(counts[0])
    for length, on, following in cycle(zip(lengths, counts, counts[1:] + counts[:1], strict=True)):
        alarm = Alarm(env, "shift" if following != on else "")
        yield alarm.after(length, STOP if following < on else RESTART)
        change_shift(following)


class ChannelShifts:
    """Takes a phase's channels off and puts them on. The highest numbers go off first."""

    def __init__(self, shifts: Shifts, channels: Sequence[Channel], size: int) -> None:
        """`channels` may still be empty. It has `size` of them when the run starts."""
        self.at_end = shifts.at_end
        self.channels = channels
        self.on = size
        self.causes: dict[Channel, Cause] = {}

    def change_shift(self, on: int) -> None:
        """Has so many channels on shift from now."""
        leaving = self.channels[on : self.on]
        coming = self.channels[self.on : on]
        self.on = on
        if self.at_end == "requeue":  # the first job in line gets any channel that is free
            leaving = sorted(leaving, key=lambda channel: channel.job.rank if channel.job else 0)
        for channel in leaving:
            rule = job_rule(self.at_end, channel)
            self.causes[channel] = Cause("shifts", OFF, self.at_end == "finish", rule)
            channel.stop(self.causes[channel])
        # A job that was paused asks for its resources before one that is only starting.
        for channel in sorted(coming, key=lambda channel: channel.job is None):
            channel.restart(self.causes.pop(channel))
