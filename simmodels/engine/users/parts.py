"""A phase and a channel as a user's own process sees them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakSet

import simpy

from simmodels.engine.channel import Channel
from simmodels.engine.job import Job
from simmodels.engine.phase import RunningPhase
from simmodels.engine.stops.cause import Cause
from simmodels.errors import ModelError
from simmodels.measure.states import state_named


class _User(NamedTuple):
    """The owner of a stop that a user's process made."""

    process: simpy.Process | None


class Switch:
    """Lets processes take one channel out of use, each for its own reasons."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._stoppers: WeakSet[simpy.Process] = WeakSet()

    @property
    def job(self) -> Job | None:
        """The job on the channel."""
        return self._channel.job

    def stop(self, state: str = "off") -> None:
        """Takes the channel out of use. The time counts as this state, such as "off" or "down"."""
        process = self._channel.env.active_process
        if process:
            self._stoppers.add(process)
        self._channel.stop(Cause(_User(process), state_named(state)))

    def restart(self) -> None:
        """Ends this process's stops. One that never stopped the channel ends the others'."""
        process = self._channel.env.active_process
        for cause in list(self._channel.stops):
            is_users = isinstance(cause.owner, _User)
            if cause.owner == _User(process) or (is_users and process not in self._stoppers):
                self._channel.restart(cause)


class OwnPhase:
    """A phase's queue and channels."""

    def __init__(self, phase: RunningPhase) -> None:
        self._phase = phase
        self.name = phase.name
        self.queue = phase.queue

    @property
    def present(self) -> int:
        """The jobs that wait here, or are on a channel."""
        return self._phase.present

    @cached_property
    def channels(self) -> Sequence[Switch]:
        """In the order of their numbers."""
        if self._phase.settings.is_delay:
            raise ModelError(
                f"in a process: {self.name} has unlimited channels, which cannot be switched; "
                "give it a number of them"
            )
        return [Switch(channel) for channel in self._phase.channels]
