"""The process that follows a timetable."""

from collections.abc import Sequence
from itertools import cycle

from simpy.events import ProcessGenerator

from simmodels.engine.instant import RESTART, STOP, Alarm
from simmodels.engine.stops.cause import Cause, Stoppable
from simmodels.engine.stops.job_rules import job_rule
from simmodels.measure.states import OFF
from simmodels.model.line.schedules import Shifts


def work_shifts(shifts: Shifts, members: Sequence[Stoppable]) -> ProcessGenerator:
    """Takes channels or units off and puts them on. The highest numbers go off first."""
    env = members[0].env
    causes = {
        member: Cause("shifts", OFF, shifts.at_end == "finish", job_rule(shifts.at_end, member))
        for member in members
    }
    counts = shifts.counts(len(members))
    lengths = [env.clock.ticks(length) for _, length, _ in shifts.stretches]
    for member in members[counts[0] :]:
        member.stop(causes[member])
    for length, on, following in cycle(zip(lengths, counts, counts[1:] + counts[:1], strict=True)):
        alarm = Alarm(env, "shift" if following != on else "")
        yield alarm.after(length, STOP if following < on else RESTART)
        for member in members[following:on]:
            member.stop(causes[member])
        # A job that was paused asks for its resources before one that is only starting.
        for member in sorted(members[on:following], key=lambda member: member.job is None):
            member.restart(causes[member])
