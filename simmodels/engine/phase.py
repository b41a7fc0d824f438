"""A phase while a replication runs."""

from dataclasses import dataclass, field

from simmodels.engine.channel import Channel
from simmodels.engine.queue import Queue
from simmodels.engine.queues.patience import Patience
from simmodels.engine.routine import Routine
from simmodels.model.line.phase import Phase


@dataclass(eq=False)
class RunningPhase:
    """A queue and the channels that serve it."""

    index: int
    settings: Phase
    queue: Queue
    routines: list[Routine]  # for each of its channels that may differ
    channels: list[Channel] = field(default_factory=list)
    patience: Patience | None = None

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def present(self) -> int:
        """The jobs that wait here, or are on a channel."""
        on_channels = sum(1 + len(each.companions) for each in self.channels if each.job)
        return len(self.queue.items) + on_channels

    @property
    def channels_ever_on(self) -> list[Channel]:
        """All but those that the shifts leave off for good."""
        if not self.settings.shifts:
            return self.channels
        return self.channels[: int(self.settings.most_on_shift)]

    @property
    def quitters(self) -> int:
        """How many jobs of its queue will give up if no channel takes them."""
        return sum(map(self.patience.will_give_up, self.queue.items)) if self.patience else 0

    @property
    def has_quitters(self) -> bool:
        """Whether any job here will give up, on a channel too."""
        on_channels = (each.job for each in self.channels if each.job and not each.companions)
        patience = self.patience
        return bool(patience and (self.quitters or any(map(patience.will_give_up, on_channels))))

    @property
    def will_make_room(self) -> bool:
        """Whether enough of its queue will give up to let a blocked job in."""
        quitters = self.quitters
        return bool(quitters) and len(self.queue.items) - quitters < self.queue.places
