"""Where a channel sends a finished job."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from simmodels.engine.job import Job

if TYPE_CHECKING:
    from simmodels.engine.channel import Channel


class Destination(Protocol):
    """The next phase's queue, or what stands for it. One that can decline also has `put`."""

    @property
    def offer(self) -> Callable[[Job], bool]:
        """Takes the job if it can. Only a queue ever declines, and the channel then waits."""


@dataclass(frozen=True)
class NeverBlocks:
    """A destination that never blocks: an end, the job's own phase, or one that loses jobs."""

    offer: Callable[[Job], bool]


@dataclass(frozen=True, slots=True)
class Outlet:
    """A channel's way onward."""

    only: Destination | None  # if there is no choice to make
    choose: Callable[[Job], Destination]
    # A choice that depends on the room ahead waits for this turn of the instant. 0 means at once.
    turn: int
    pieces: Callable[["Channel", Job], Iterator[Job]] | None  # if more than the one job leaves
    on_blocked: Callable[[], None]
    scrap: Callable[[Job], object]
