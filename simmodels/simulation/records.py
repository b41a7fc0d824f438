"""What an engine gives out. Everything that is measured, logged or drawn comes from these."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from simmodels.reading.series import Integers

_ABSENT: Any = None  # a column that the plain line has no use for


class Visits(NamedTuple):
    """Stays at one phase. A time that has not been reached is later than the watermark.

    A job that lost patience has left without having started.
    """

    job: Integers
    channel: Integers
    entered: Integers
    started: Integers
    finished: Integers
    left: Integers
    type: Integers = _ABSENT
    service: Integers = _ABSENT  # the work done, if it can be interrupted


class Jobs(NamedTuple):
    """Stays in the line as a whole. A job lost at the door leaves as it arrives."""

    arrived: Integers
    left: Integers
    served: Integers  # 1 if it left by finishing its work
    type: Integers = _ABSENT


class Losses(NamedTuple):
    """Jobs that one phase turned away."""

    job: Integers
    time: Integers
    type: Integers = _ABSENT


class State(IntEnum):
    QUEUE = 0  # of a job; the others are a channel's
    BUSY = 1
    DOWN = 2
    OFF = 3
    RESOURCE_WAIT = 4


class Spans(NamedTuple):
    """Where work can be interrupted, a visit's four times do not tell what happened in between."""

    state: Integers
    channel: Integers
    job: Integers  # 0 if there is none
    begin: Integers
    end: Integers
    type: Integers


Columns = TypeVar("Columns", bound=tuple[Any, ...])


@dataclass(slots=True)
class Table(Generic[Columns]):
    columns: Columns
    offsets: Integers  # slice i has the rows from offsets[i] up to offsets[i + 1]

    def take(self, rows: Integers, offsets: Integers) -> "Table[Columns]":
        kind: Any = type(self.columns)
        return Table(kind(*(None if c is None else c[rows] for c in self.columns)), offsets)

    def where(self, chosen: Any) -> "Table[Columns]":
        rows = np.flatnonzero(chosen)
        return self.take(rows, rows.searchsorted(self.offsets))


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
    spans: dict[int, Table[Spans]] = field(default_factory=dict)  # by phase

    def of_type(self, job_type: int) -> "Block":
        def own(table: Table[Any]) -> Table[Any]:
            return table.where(table.columns.type == job_type)

        losses, spans = (
            {k: own(t) for k, t in by_phase.items()} for by_phase in (self.losses, self.spans)
        )
        slices = self.replications, self.since, self.watermark, self.is_last
        return Block(*slices, own(self.jobs), list(map(own, self.visits)), losses, False, spans)

    def stays(self, phase: int, state: State) -> tuple[Integers, Integers, Integers]:
        """When each stay in a state begins and ends, and the slices' offsets."""
        if spans := self.spans.get(phase):
            spans = spans.where(spans.columns.state == state)
            return spans.columns.begin, spans.columns.end, spans.offsets
        visits, offsets = self.visits[phase].columns, self.visits[phase].offsets
        if state is State.BUSY:
            return visits.started, visits.finished, offsets
        gone = visits.started if self.in_order else np.minimum(visits.started, visits.left)
        return visits.entered, gone, offsets

    def channel_stays(self, phase: int) -> Iterator[tuple[str, int, int, int, int]]:
        """The state, channel, job, beginning and end of each stay that is not starved."""
        for job, channel, _, started, finished, left in np.transpose(
            self.visits[phase].columns[:6]
        ).tolist():
            yield "blocked", channel, job, finished, left
            if phase not in self.spans:
                yield "busy", channel, job, started, finished
        if spans := self.spans.get(phase):
            for state, channel, job, begin, end, _ in np.transpose(spans.columns).tolist():
                if state != State.QUEUE:
                    yield State(state).name.lower(), channel, job, begin, end
