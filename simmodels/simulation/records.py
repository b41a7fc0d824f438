"""What an engine gives out. Everything that is measured, logged or drawn comes from these."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from simmodels.reading.series import Integers


class Visits(NamedTuple):
    """Stays at one phase. A time that has not been reached is later than the watermark."""

    job: Integers
    channel: Integers
    entered: Integers
    started: Integers
    finished: Integers
    left: Integers


class Jobs(NamedTuple):
    """Stays in the line as a whole. A lost job leaves as it arrives."""

    arrived: Integers
    left: Integers
    served: Integers  # 1 if it left by finishing its work


class Losses(NamedTuple):
    """Jobs that one phase turned away."""

    job: Integers
    time: Integers


Columns = TypeVar("Columns", bound=tuple[Any, ...])


@dataclass(slots=True)
class Table(Generic[Columns]):
    columns: Columns
    offsets: Integers  # slice i has the rows from offsets[i] up to offsets[i + 1]

    @classmethod
    def whole(cls, columns: Columns) -> "Table[Columns]":
        return cls(columns, np.array([0, len(columns[0])]))


@dataclass(slots=True)
class Block:
    """Slices of time, each (since, watermark] of one replication, with every record they touch.

    Nothing up to the watermark can change. A stay that outlasts it is in the next block again, so
    a block can be measured alone and dropped. A long replication is many blocks of one slice;
    short replications share a block, a slice each.
    """

    replications: Integers
    since: Integers
    watermark: Integers
    is_last: bool  # the watermark is the end of the run
    jobs: Table[Jobs]
    visits: list[Table[Visits]]  # for each phase
    losses: dict[int, Table[Losses]]  # by phase
    in_order: bool = False  # within a slice, entries and starts both never decrease

    def queue_stays(self, phase: int) -> tuple[Integers, Integers, Integers]:
        """When each stay in a phase's queue begins and ends, and the slices' offsets."""
        visits = self.visits[phase]
        return visits.columns.entered, visits.columns.started, visits.offsets

    def channel_stays(self, phase: int) -> Iterator[tuple[str, int, int, int, int]]:
        """The state, channel, job, beginning and end of each stay that is not starved."""
        for job, channel, _, started, finished, left in np.transpose(
            self.visits[phase].columns[:6]
        ).tolist():
            yield "busy", channel, job, started, finished
            yield "blocked", channel, job, finished, left
