"""A phase while a replication runs."""

from dataclasses import dataclass, field

from simmodels.engine.channel import Channel
from simmodels.engine.patience import Patience
from simmodels.engine.queue import Queue
from simmodels.model.line.phase import Phase


@dataclass(eq=False)
class RunningPhase:
    """A queue and the channels that serve it."""

    index: int
    settings: Phase
    queue: Queue
    channels: list[Channel] = field(default_factory=list)
    patience: Patience | None = None

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def present(self) -> int:
        """The jobs that wait here, or are on a channel."""
        return len(self.queue.items) + sum(1 for channel in self.channels if channel.job)
