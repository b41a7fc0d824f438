"""The processes that take channels out of use: breakdowns and shifts."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from simpy.events import ProcessGenerator

from simmodels.engine.channel import Cause, Channel
from simmodels.engine.instant import RESTART, STOP, Alarm
from simmodels.engine.wear import Wear
from simmodels.measure.states import DOWN, OFF
from simmodels.model.line.schedules import Shifts

_FAILURE = Cause("breakdowns", DOWN)


def break_down(
    channel: Channel, uptimes: Iterator[int], repairs: Iterator[int], clock: str
) -> ProcessGenerator:
    """Fails and is repaired, over and over. Uptime is `busy` or `calendar` time."""
    failure = Alarm(channel.env, "failure")
    repair = Alarm(channel.env, "repair")
    wear = channel.wear = Wear(channel.env) if clock == "busy" else None
    for uptime, repair_time in zip(uptimes, repairs, strict=True):
        yield wear.after(uptime) if wear else failure.after(uptime, STOP)
        channel.stop(_FAILURE)
        yield repair.after(repair_time, RESTART)
        channel.restart(_FAILURE)


def work_shifts(shifts: Shifts, channels: Sequence[Channel]) -> ProcessGenerator:
    """Follows the timetable. The highest numbers go off first."""
    env = channels[0].env
    cause = Cause("shifts", OFF, lets_job_finish=shifts.at_end == "finish")
    counts = shifts.counts(len(channels))
    lengths = [env.clock.ticks(length) for _, length, _ in shifts.stretches]
    for channel in channels[counts[0] :]:
        channel.stop(cause)
    for length, on, following in cycle(zip(lengths, counts, counts[1:] + counts[:1], strict=True)):
        alarm = Alarm(env, "shift" if following != on else "")
        yield alarm.after(length, STOP if following < on else RESTART)
        for channel in channels[following:on]:
            channel.stop(cause)
        # A job that was paused asks for its resources before one that is only starting.
        for channel in sorted(channels[on:following], key=lambda channel: channel.job is None):
            channel.restart(cause)
