"""Finds blocked jobs that no future event can release: a knot in who waits for whom.

The event list cannot tell, since arrivals go on. Resources cannot be part of a knot, because they
are taken all at once and held only while working.
"""

from typing import TYPE_CHECKING

from simmodels.errors import Deadlock
from simmodels.model.network import network
from simmodels.reading.quantities import write_time

if TYPE_CHECKING:
    from simmodels.simulation.processes.line import Line


class DeadlockWatch:
    def __init__(self, line: "Line") -> None:
        self.line, self.model = line, line.plan.model
        self.usable = [  # a channel that is never on shift holds nothing up
            max(p.shifts.counts(p.channels)) if p.shifts else p.channels for p in self.model.phases
        ]

    def check(self, phase: int) -> None:
        wanted: set[int] = set()  # the phases where room would release a job
        pending = [phase]
        while pending:
            awaited = self._awaited_by(pending.pop())
            if awaited is None:
                return
            pending += awaited - wanted
            wanted |= awaited
        if not any(map(self._makes_room, wanted)):
            raise self._explain(wanted)

    def _explain(self, knot: set[int]) -> Deadlock:
        line = self.line
        *others, last = (self.model.phases[k].name for k in sorted(knot))
        when = write_time(round(line.plan.clock.time(line.env.now), 6), self.model.time_unit)
        return Deadlock(
            f"Deadlock at time {when} in replication {line.replication_shown}: every channel of "
            f"{', '.join(others)} and {last} holds a finished job that waits for room in "
            "another of them. Give one of them more waiting room, or let in fewer jobs."
        )

    def _awaited_by(self, phase: int) -> set[int] | None:
        """The phases that this one waits for, if every channel of it is blocked."""
        awaited = [
            target
            for target in network(self.model).targets[phase]
            for alarm in self.line.queues[target].put_queue
            if alarm.phase == phase
        ]
        return set(awaited) if len(awaited) >= self.usable[phase] else None

    def _makes_room(self, phase: int) -> bool:
        """Whether enough of its queue will give up to let a blocked job in."""
        patience, queue = self.line.patience.get(phase), self.line.queues[phase]
        staying = (
            sum(not patience.is_waiting_on(job) for job in queue.items)
            if patience
            else len(queue.items)
        )
        return staying < queue.capacity
