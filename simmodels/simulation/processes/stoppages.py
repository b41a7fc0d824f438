"""The processes that take channels out of use: breakdowns and shifts."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from simpy.events import ProcessGenerator

from simmodels.model.phase import Phase
from simmodels.model.schedules import Shifts
from simmodels.simulation.jobs import Draws, draws_of, stream_name
from simmodels.simulation.plan import Plan
from simmodels.simulation.processes.events import RESTART, STOP, Alarm
from simmodels.simulation.processes.interruptible import InterruptibleChannel
from simmodels.simulation.records import State

_DRAWS_AHEAD = 32


def _one_by_one(draws: Draws) -> Iterator[int]:
    while True:
        yield from draws.take(_DRAWS_AHEAD)[0].tolist()


def break_down(
    plan: Plan, replication: int, phase: Phase, channel: InterruptibleChannel
) -> ProcessGenerator:
    assert phase.breakdowns
    laws = {"uptime": phase.breakdowns.uptime, "repair": phase.breakdowns.repair}
    uptimes, repairs = (
        _one_by_one(
            draws_of(
                plan, law, [replication], *stream_name(purpose, phase.name, str(channel.number))
            )
        )
        for purpose, law in laws.items()
    )
    alarm, by_work = Alarm(channel.env), phase.breakdowns.clock == "busy"
    channel.on_worn_out = alarm.succeed if by_work else None
    channel.renew(uptime := next(uptimes))
    for repair in repairs:
        yield alarm.when_woken() if by_work else alarm.after(uptime, STOP, "failure")
        channel.stop(State.DOWN)
        yield alarm.after(repair, RESTART, "repair")
        channel.renew(uptime := next(uptimes))
        channel.restart(State.DOWN)


def work_shifts(
    plan: Plan, shifts: Shifts, channels: Sequence[InterruptibleChannel]
) -> ProcessGenerator:
    """The highest numbers go off first."""
    alarm, counts = Alarm(channels[0].env), shifts.counts(len(channels))
    lengths = [plan.clock.ticks(length) for _, length, _ in shifts.stretches]
    for channel in channels[counts[0] :]:
        channel.stop(State.OFF)
    for length, on, following in cycle(zip(lengths, counts, counts[1:] + counts[:1], strict=True)):
        label = "shift" if following != on else None
        yield alarm.after(length, STOP if following < on else RESTART, label)
        for channel in channels[following:on]:
            channel.stop(State.OFF)
        for channel in channels[on:following]:
            channel.restart(State.OFF)
