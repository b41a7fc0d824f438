"""The record of one channel's states."""

from collections.abc import Callable

from simmodels.engine.job import Job
from simmodels.engine.recorder import PhaseLog, pack_span
from simmodels.measure.states import State
from simmodels.model.clock import NEVER

_NO_JOB = Job(None, -1, 0, [])


class StateLog:
    """Writes a span for each stretch of time in one state. Between spans a channel is starved."""

    def __init__(self, phase_log: PhaseLog) -> None:
        self.spans = phase_log.states
        self.channel = 0  # its number
        self.state: State | None = None
        self.job = _NO_JOB
        self.since = 0
        self.part = 0
        self.on_change: list[Callable[[], None]] = []

    def begin(self, state: State, job: Job | None, now: int, part: int = 0) -> None:
        """Ends the span under way and begins another."""
        if self.state:
            self.end(now)
        self.state = state
        self.job = job or _NO_JOB
        self.since = now
        self.part = part
        if self.on_change:
            self.tell_of_change()

    def end(self, now: int) -> None:
        """Ends the span under way, if there is one."""
        if self.state and now > self.since:
            job = self.job
            span = pack_span(self.channel, job.number, self.since, now, self.part, job.type_index)
            self.spans[self.state].extend(span)
        self.state = None
        if self.on_change:
            self.tell_of_change()

    def turn_to(self, part: int, now: int) -> None:
        """Goes on in the same state, with another part of it."""
        self._write_span(now)
        self.since = now
        self.part = part

    def tell_of_change(self) -> None:
        """Calls those who follow the channel's state."""
        for action in self.on_change:
            action()

    def record_unfinished(self) -> None:
        """Writes down the span under way, and lets it go on."""
        self._write_span(NEVER)

    def _write_span(self, end: int) -> None:
        """As `end` does, which is called too often to call this."""
        if self.state and end > self.since:
            job = self.job
            span = pack_span(self.channel, job.number, self.since, end, self.part, job.type_index)
            self.spans[self.state].extend(span)
