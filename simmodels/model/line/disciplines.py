"""The orders in which a queue can serve the jobs of one priority. A new one is a new row."""

from collections.abc import Callable
from typing import NamedTuple


class Waiting(NamedTuple):
    """What a discipline knows about a job as it joins the queue."""

    entry: int  # rises with each job that enters
    arrived: int  # when it came into the line, in ticks
    service: int  # its service time here, in ticks
    chance: float  # a random turn, which makes every waiting job as likely as another to be next


class Discipline(NamedTuple):
    """The job with the lowest key goes first. Equal keys, or no key, keep the order of entry."""

    key: Callable[[Waiting], float] | None
    words: str  # for a report
    uses_service: bool = False  # then the time must not depend on the channel
    uses_chance: bool = False


DISCIPLINES = {
    "fifo": Discipline(None, "the first job in is served first"),
    "lifo": Discipline(lambda job: -job.entry, "the last job in is served first"),
    "random": Discipline(lambda job: job.chance, "jobs are served at random", uses_chance=True),
    "shortest": Discipline(
        lambda job: job.service, "the shortest job is served first", uses_service=True
    ),
    # It has no key, since each channel looks for its own present type.
    "same_type": Discipline(None, "jobs of the type in hand are served first"),
}
