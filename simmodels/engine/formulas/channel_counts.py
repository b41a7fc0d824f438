"""How many of a phase's channels are busy, blocked, down or free."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice

from simpy.resources.store import StoreGet, StorePut

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.measure.states import BLOCKED


class ChannelCounts:
    """Only channels that may have changed are looked at again, so many cost no more than few."""

    def __init__(self, phase: RunningPhase, on_change: Callable[[], None]) -> None:
        self.phase = phase
        self.on_change = on_change
        self.members: dict[str, dict[Channel, None]] = defaultdict(dict)  # by their condition
        self.conditions: dict[Channel, str] = {}
        self.stale: dict[Channel, None] = {}
        self.entries = 0  # since the last count; each may have gone to a free channel
        phase.queue.on_entry.append(self._note_entry)
        phase.on_open.append(self._follow)
        for channel in phase.channels:
            self._follow(channel)

    def count(self, condition: str) -> int:
        """How many channels are in this condition."""
        members = self.members
        # A channel that has been given a job, or relieved of one, learns of it an event later.
        if self.entries:
            self.stale.update(
                dict.fromkeys(islice(filter(_gets_job, members["free"]), self.entries))
            )
            self.entries = 0
        self.stale.update(members["blocked"])
        for channel in self.stale:
            members[self.conditions[channel]].pop(channel, None)
            self.conditions[channel] = _condition(channel)
            members[self.conditions[channel]][channel] = None
        self.stale.clear()
        if condition == "busy" and not self.phase.settings.has_queue:
            return len(members[condition]) + len(self.phase.queue.items)  # their channels open
        return len(members[condition])

    def _follow(self, channel: Channel) -> None:
        self.conditions[channel] = ""
        self.stale[channel] = None
        note_change = partial(self._note_change, channel)
        channel.log.on_change.append(note_change)
        channel.on_free.insert(0, note_change)

    def _note_change(self, channel: Channel) -> None:
        self.stale[channel] = None
        self.on_change()

    def _note_entry(self, job: Job) -> None:
        self.entries += 1


def _gets_job(channel: Channel) -> bool:
    request = channel.request
    return isinstance(request, StoreGet) and request.triggered and not request.processed


def _condition(channel: Channel) -> str:
    """The name of its state. Between two states, a channel with a job is busy."""
    state = channel.log.state
    request = channel.request
    if _gets_job(channel):
        return "busy"
    if state is BLOCKED and isinstance(request, StorePut) and request.triggered:
        if channel.companions or channel.cleanup:
            return "leaving"
    elif state:
        return state.name
    elif channel.task:
        return "busy"
    return channel.last_stop.state.name if channel.stops else "free"
