"""What an engine gives out. Everything that is measured, logged or drawn comes from these.

Each kind of record is a tuple of columns. Times are in ticks, and one that has not been reached
is later than the block's watermark. `stretch` gives the two columns between which a record lasts.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from simmodels.arrays import Flags, Integers
from simmodels.measure.states import State

# How a visit ends. Only a user's process moves a job, and only a batch that combines joins it.
OUTCOMES = ("done", "abandoned", "moved", "scrapped", "joined")
DONE, ABANDONED, MOVED, SCRAPPED, JOINED = range(len(OUTCOMES))
CHANGED = len(OUTCOMES)  # how a stay in the line ends when the job becomes another type
PARTS_OF_A_MEASURE = 10**9  # its values are recorded as whole numbers of these
WITHOUT_CREW = 1  # the part of the down state in which the repair cannot go on
WEIGHT_OF_AN_ARRIVAL = 720_720_000  # the usual numbers of pieces divide it
_ABSENT: Any = None  # a column that the plain line has no use for


class Jobs(NamedTuple):
    """Stays in the line as a whole. A job lost on arrival leaves at once.

    A job that changes its type ends one stay, with the outcome CHANGED, and begins another.
    """

    arrived: Integers
    left: Integers
    served: Integers  # 1 if it left by finishing its work
    waited: Integers  # at all phases, if it has left
    outcome: Integers = _ABSENT  # if not served, it was lost unless this says otherwise
    age: Integers = _ABSENT  # -1 if it came from outside; else its age as this stay began
    type: Integers = _ABSENT
    due: Integers = _ABSENT  # NEVER if it has no due date
    size: Integers = _ABSENT  # in pieces
    order: Integers = _ABSENT  # its place among the jobs from tables of orders; else -1
    job: Integers = _ABSENT  # its number

    def stretch(self) -> tuple[Integers, Integers]:
        return self.arrived, self.left


class WeightedJobs(NamedTuple):
    """Stays in the line as in `Jobs`, by the arrivals that they stand for.

    A job has a row for each type of arrival in it. Only a line that combines jobs, or cuts them
    into separate pieces, has these records.
    """

    arrived: Integers
    left: Integers
    served: Integers
    outcome: Integers
    age: Integers
    type: Integers
    weight: Integers  # a whole arrival has WEIGHT_OF_AN_ARRIVAL
    due: Integers

    def stretch(self) -> tuple[Integers, Integers]:
        return self.arrived, self.left


class Visits(NamedTuple):
    """Stays at one phase. `Job.record_visit` writes these columns, in this order."""

    job: Integers
    channel: Integers
    entered: Integers
    started: Integers  # its first step
    finished: Integers  # its last step
    left: Integers  # later if it is then blocked; blocking between steps is only in the `Spans`
    waiting_since: Integers  # before it entered, if it was moved from another queue
    service: Integers = _ABSENT  # the work done; on a plain line, from start to finish
    first_channel: Integers = _ABSENT  # where the work began; `channel` is the latest
    outcome: Integers = _ABSENT
    type: Integers = _ABSENT

    def stretch(self) -> tuple[Integers, Integers]:
        return self.entered, self.left


class Spans(NamedTuple):
    """Stretches of time that a channel spent in one state, or a job in the queue."""

    channel: Integers
    job: Integers  # 0 if there is none
    begin: Integers
    end: Integers
    part: Integers = _ABSENT  # while busy, the step's index; while waiting, `Pool.number`
    type: Integers = _ABSENT

    def stretch(self) -> tuple[Integers, Integers]:
        return self.begin, self.end


class Losses(NamedTuple):
    """Jobs that one phase turned away."""

    job: Integers
    time: Integers
    type: Integers = _ABSENT

    def stretch(self) -> tuple[Integers, Integers]:
        return self.time, self.time


class Holds(NamedTuple):
    """Stretches of time with a number of units of one resource or stock.

    A resource has "holds", "requests" (with 0 units if never granted), "absences" while off
    and "repairs". Its "idle_holds" are both held and off. A stock has "levels", and one of the
    user's measures has "values".
    """

    job: Integers  # 0 if they are not for a job
    units: Integers
    begin: Integers
    end: Integers

    def stretch(self) -> tuple[Integers, Integers]:
        return self.begin, self.end


class Marks(NamedTuple):
    """Things that happen at an instant, such as "failures" or "batches". Some have a size."""

    time: Integers
    size: Integers

    def stretch(self) -> tuple[Integers, Integers]:
        return self.time, self.time


Columns = TypeVar("Columns", bound=tuple[Any, ...])


@dataclass(slots=True)
class RecordTable(Generic[Columns]):
    """Records of one kind, grouped by the slices of a block."""

    columns: Columns
    offsets: Integers  # slice i has the rows from offsets[i] up to offsets[i + 1]

    def take(self, rows: Integers, offsets: Integers) -> "RecordTable[Columns]":
        """The table with only these rows, grouped by these offsets."""
        kind: Any = type(self.columns)
        return RecordTable(kind(*(None if c is None else c[rows] for c in self.columns)), offsets)

    def where(self, chosen: Any) -> "RecordTable[Columns]":
        """The table with only the chosen rows."""
        rows = np.flatnonzero(chosen)
        return self.take(rows, rows.searchsorted(self.offsets))

    def of_type(self, index: int) -> "RecordTable[Columns]":
        """The table with only the records of one type of job."""
        columns: Any = self.columns
        return self.where(columns.type == index)

    def of_types(self, chosen: list[bool]) -> "RecordTable[Columns]":
        """The table with only the records of some types, which the list tells by their indexes."""
        columns: Any = self.columns
        return self if all(chosen) else self.where(np.array(chosen)[columns.type])


Change = Callable[[RecordTable[Any]], RecordTable[Any]]


class PhaseRecords(NamedTuple):
    """What happened at one phase. States and losses that did not occur may be left out."""

    visits: RecordTable[Visits]
    queue: RecordTable[Spans]
    states: dict[State, RecordTable[Spans]]
    losses: RecordTable[Losses] | None

    def types(self) -> set[int]:
        """The indexes of the types of job that it has a record of."""
        tables: list[Any] = [self.visits, self.queue, *self.states.values(), self.losses]
        return set(np.concatenate([table.columns.type for table in tables if table]).tolist())

    def changed(self, change: Change) -> "PhaseRecords":
        states = {state: change(table) for state, table in self.states.items()}
        losses = self.losses and change(self.losses)
        return PhaseRecords(change(self.visits), change(self.queue), states, losses)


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
    jobs: RecordTable[Jobs]
    phases: list[PhaseRecords]
    # These two are by the name of their owner, and their kind.
    holds: dict[tuple[str, str], RecordTable[Holds]] = field(default_factory=dict)
    marks: dict[tuple[str, str], RecordTable[Marks]] = field(default_factory=dict)
    in_order: bool = False  # within a slice, entries and starts both never decrease
    first_inside: int | None = None  # the lowest number of a job inside, if some are at no phase
    last_slices: Flags | None = None  # those that end a replication, if not all of a last block do
    losses: RecordTable[Losses] | None = (
        None  # by a route that names no phase; only the log reads them
    )
    weighted: RecordTable[WeightedJobs] | None = None

    def changed(self, change: Change) -> "Block":
        """The same slices, with a function applied to every table."""
        phases = [records.changed(change) for records in self.phases]
        holds = {name: change(table) for name, table in self.holds.items()}
        marks = {name: change(table) for name, table in self.marks.items()}
        jobs = change(self.jobs)
        weighted = self.weighted and change(self.weighted)
        return replace(self, jobs=jobs, weighted=weighted, phases=phases, holds=holds, marks=marks)
