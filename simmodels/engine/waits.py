"""Who waits for whom, and the knots in that graph that no future event can undo.

Every wait is a SimPy request, so an edge runs from a channel's phase to the owner of its request.
The event list cannot tell a deadlock, since arrivals go on. Units are never part of a knot, because
they are taken all at once and held only during work.
"""

from collections.abc import Sequence

from simpy.resources.store import StorePut

from simmodels.engine.phase import RunningPhase
from simmodels.errors import Deadlock
from simmodels.text.quantities import write_time


class WaitGraph:
    """Looks for a deadlock whenever a channel is blocked, or a job gives up."""

    def __init__(self, phases: Sequence[RunningPhase], replication: int, is_final: bool) -> None:
        """`is_final` is false if users' processes run, which might undo a knot."""
        self.phases = phases
        self.owners = {phase.queue: phase for phase in phases}
        self.replication = replication
        self.is_final = is_final
        self.last_knot: tuple[Deadlock, list[StorePut]] | None = None

    def check(self, phase: RunningPhase) -> None:
        """Raises Deadlock if this phase waits, in the end, only for phases that wait too."""
        knot = self._knot_from(phase)
        if knot and self.is_final:
            raise self._explain(knot)
        if knot and not self._standing_deadlock():
            puts = [put for each in knot for put in _blocked_puts(each)]
            self.last_knot = (self._explain(knot), puts)

    def check_at_end(self) -> None:
        """Raises a deadlock that no user's process has undone."""
        if deadlock := self._standing_deadlock():
            raise deadlock

    def _standing_deadlock(self) -> Deadlock | None:
        if self.last_knot is None:
            return None
        deadlock, puts = self.last_knot
        return None if any(put.triggered for put in puts) else deadlock

    def _knot_from(self, start: RunningPhase) -> set[RunningPhase]:
        awaited: set[RunningPhase] = set()
        pending = [start]
        while pending:
            puts = _blocked_puts(pending.pop())
            if not puts:
                return set()
            fresh = {self.owners[put.resource] for put in puts} - awaited
            pending += fresh
            awaited |= fresh
        return set() if any(map(_will_make_room, awaited)) else awaited

    def _explain(self, knot: set[RunningPhase]) -> Deadlock:
        env = self.phases[0].queue.env
        *others, last = (phase.name for phase in self.phases if phase in knot)
        when = write_time(round(env.now, 6), env.time_unit)
        return Deadlock(
            f"Deadlock at time {when} in replication {self.replication}: every channel of "
            f"{', '.join(others)} and {last} holds a finished job that waits for room in "
            "another of them. Give one of them more waiting room, or let in fewer jobs."
        )


def _blocked_puts(phase: RunningPhase) -> list[StorePut]:
    """The puts that its channels wait in, or none unless every one of them is blocked."""
    if phase.settings.is_delay:
        return []
    puts = []
    for channel in phase.channels[: int(phase.settings.most_on_shift)]:
        if not isinstance(channel.request, StorePut) or channel.request.triggered:
            return []
        puts.append(channel.request)
    return puts


def _will_make_room(phase: RunningPhase) -> bool:
    """Whether enough of its queue will give up to let a blocked job in."""
    items = phase.queue.items
    leaving = sum(map(phase.patience.will_give_up, items)) if phase.patience else 0
    return len(items) - leaving < phase.queue.places
