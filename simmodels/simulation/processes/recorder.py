"""Collects the records of the slice of time under way, packed as bytes for NumPy to read."""

from collections.abc import Callable
from struct import Struct
from typing import Any

import numpy as np

from simmodels.simulation.records import Block, Jobs, Losses, Spans, Table, Visits


def _packer(columns: Any) -> Callable[..., bytes]:
    return Struct(f"{len(columns._fields)}q").pack


pack_visit, pack_job, pack_loss, pack_span = map(_packer, (Visits, Jobs, Losses, Spans))


class Recorder:
    def __init__(self, replication: int, has_spans: list[bool]) -> None:
        self.replication, self.since = replication, -1
        self.jobs = bytearray()
        self.visits = [bytearray() for _ in has_spans]
        self.losses = [bytearray() for _ in has_spans]
        self.spans = {phase: bytearray() for phase, has in enumerate(has_spans) if has}

    def cut(self, watermark: int, is_last: bool) -> Block:
        since, self.since = self.since, watermark
        return Block(
            np.array([self.replication]),
            np.array([since]),
            np.array([watermark]),
            is_last,
            _drain(self.jobs, Jobs),
            [_drain(packed, Visits) for packed in self.visits],
            {phase: _drain(packed, Losses) for phase, packed in enumerate(self.losses) if packed},
            spans={phase: _drain(packed, Spans) for phase, packed in self.spans.items()},
        )


def _drain(packed: bytearray, columns: Any) -> Table[Any]:
    table = np.frombuffer(packed, np.int64).reshape(-1, len(columns._fields)).T.copy()
    packed.clear()
    return Table(columns(*table), np.array([0, table.shape[1]]))
