"""Collects what happens, packed as bytes, and gives it out as blocks of records."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from struct import Struct
from typing import Any

import numpy as np

from simmodels.engine.instant import Environment
from simmodels.measure.records import (
    Block,
    Holds,
    Jobs,
    Losses,
    Marks,
    PhaseRecords,
    RecordTable,
    Spans,
    Visits,
    WeightedJobs,
)
from simmodels.measure.states import State
from simmodels.model.model import Model


def _packer(record: Any) -> Callable[..., bytes]:
    # On the 64-bit machines that Numba needs, "n" is the same as "q" and packs twice as fast.
    return Struct(f"{len(record._fields)}n").pack


pack_job = _packer(Jobs)
pack_weighted = _packer(WeightedJobs)
pack_visit = _packer(Visits)
pack_span = _packer(Spans)
pack_loss = _packer(Losses)
pack_hold = _packer(Holds)
_pack_mark = _packer(Marks)

PoolLog = dict[str, bytearray]  # the packed `Holds` of one owner, by their kind


class Level:
    """A number of units or channels that changes through time, written down as `Holds`."""

    def __init__(self, env: Environment, log: bytearray) -> None:
        self.env = env
        self.log = log
        self.units = 0
        self.since = 0

    def set(self, units: int) -> None:
        """Has this value from now."""
        if units != self.units:
            self.record(self.env.ticks)
            self.units = units
            self.since = self.env.ticks

    def record(self, end: int) -> None:
        """Writes down that the present value lasts until `end`."""
        if self.units and end > self.since:
            self.log += pack_hold(0, self.units, self.since, end)


class PhaseLog:
    """The records of one phase since the last block."""

    def __init__(self, mark: Callable[..., None]) -> None:
        self.mark = mark  # as `Recorder.mark`, for this phase
        self.visits = bytearray()
        self.queue = bytearray()
        self.states: dict[State, bytearray] = defaultdict(bytearray)
        self.losses = bytearray()

    def drain(self) -> PhaseRecords:
        """Gives out what has been recorded, and starts afresh."""
        states = {state: _drain(packed, Spans) for state, packed in self.states.items() if packed}
        losses = _drain(self.losses, Losses) if self.losses else None
        return PhaseRecords(_drain(self.visits, Visits), _drain(self.queue, Spans), states, losses)


class Recorder:
    """The records of one replication since the last block."""

    def __init__(self, model: Model, replication: int) -> None:
        self.replication = replication
        self.since = -1
        self.jobs = bytearray()
        self.weighted = bytearray()
        self.losses = bytearray()  # those that count at no phase
        self.phases = [PhaseLog(partial(self.mark, phase.name)) for phase in model.phases]
        self.pools: dict[str, PoolLog] = defaultdict(lambda: defaultdict(bytearray))
        self.marks: dict[tuple[str, str], bytearray] = defaultdict(bytearray)

    def mark(self, owner: str, kind: str, now: int, size: int = 0) -> None:
        """Writes down something that happens at an instant, such as a failure."""
        self.marks[owner, kind] += _pack_mark(now, size)

    def drain(self, now: int, is_last: bool) -> Block:
        """Gives out what has been recorded, and starts afresh."""
        block = Block(
            np.array([self.replication]),
            np.array([self.since]),
            np.array([now]),
            is_last,
            _drain(self.jobs, Jobs),
            [log.drain() for log in self.phases],
            {
                (name, kind): _drain(packed, Holds)
                for name, log in self.pools.items()
                for kind, packed in log.items()
            },
            {key: _drain(packed, Marks) for key, packed in self.marks.items() if packed},
            losses=_drain(self.losses, Losses) if self.losses else None,
            weighted=_drain(self.weighted, WeightedJobs) if self.weighted else None,
        )
        self.since = now
        return block


def _drain(packed: bytearray, record: Any) -> RecordTable[Any]:
    columns = np.frombuffer(packed, np.int64).reshape(-1, len(record._fields)).T.copy()
    packed.clear()
    return RecordTable(record(*columns), np.array([0, columns.shape[1]]))
