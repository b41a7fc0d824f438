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
    uses_service: bool = False  # then the time must not depend on the channel
    uses_chance: bool = False


DISCIPLINES = {
    "fifo": Discipline(None),
    "lifo": Discipline(lambda job: -job.entry),
    "random": Discipline(lambda job: job.chance, uses_chance=True),
    "shortest": Discipline(lambda job: job.service, uses_service=True),
    "same_type": Discipline(None),  # but a channel looks for its present type first
}
