"""The CSV file with a row for every visit."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from simmodels.model.clock import NEVER
from simmodels.model.model import Model
from simmodels.output.files import as_text, csv_encoding, whole_file
from simmodels.reading.series import Integers
from simmodels.simulation.plan import Plan
from simmodels.simulation.records import Block

HEADER = "replication job phase channel entered started finished left outcome".split()  # noqa: SIM905
_OUTCOMES = np.array(["done", "lost", "unfinished"], dtype=object)
_DONE, _LOST, _UNFINISHED = range(3)
_MOST_ROWS_HELD = 1_000_000
_ROWS_AT_ONCE = 50_000


@contextmanager
def open_visit_log(path: Path, model: Model) -> Iterator["VisitLog"]:
    encoding = csv_encoding("".join(phase.name for phase in model.phases))
    with (
        whole_file(path, (".csv",), model.files()) as draft,
        draft.open("w", encoding=encoding, newline="") as file,
    ):
        yield VisitLog(file)


class VisitLog:
    """Writes in job order, so a job's rows are held until all earlier jobs have left."""

    def __init__(self, file: TextIO) -> None:
        self.writer = csv.writer(file, lineterminator="\n")
        self.writer.writerow(HEADER)
        self.held = np.empty((len(HEADER), 0), dtype=np.int64)

    def __call__(self, plan: Plan, block: Block) -> None:
        rows, first_inside = _rows(block)
        rows = np.hstack([self.held, rows])
        replication, job, phase, _, entered, *_ = rows
        rows = rows[:, np.lexsort((phase, entered, job, replication))]
        ready = len(job)
        if not block.is_last and len(job) < _MOST_ROWS_HELD:
            ready = int(rows[1].searchsorted(first_inside))
        for start in range(0, ready, _ROWS_AT_ONCE):
            self._write(plan, rows[:, start : min(start + _ROWS_AT_ONCE, ready)])
        self.held = rows[:, ready:]

    def _write(self, plan: Plan, rows: Integers) -> None:
        replication, job, phase, channel, *times, outcome = rows
        names = np.array([as_text(p.name) for p in plan.model.phases], dtype=object)
        columns: list[Any] = [replication + 1, job, names[phase]]
        columns.append(_blank(channel, times[1] == NEVER))
        columns += [_blank(plan.clock.times(ticks), ticks == NEVER) for ticks in times]
        columns.append(_OUTCOMES[outcome])
        self.writer.writerows(zip(*(column.tolist() for column in columns), strict=True))


def _blank(values: Any, missing: Any) -> Any:
    return np.where(missing, None, values) if missing.any() else values


def _rows(block: Block) -> tuple[Integers, int]:
    """The visits that are over, in the order of the header, and the first job still inside."""
    parts, first_inside = [], NEVER
    for phase, table in enumerate(block.visits):
        job, channel, *times = table.columns[:6]
        sizes = np.diff(table.offsets)
        watermark = np.repeat(block.watermark, sizes)
        times = [np.where(time > watermark, NEVER, time) for time in times]
        present = (times[0] < NEVER) & (times[3] == NEVER)
        outcome = np.where(present, _UNFINISHED, _DONE)
        replication = np.repeat(block.replications, sizes)
        rows = np.array([replication, job, np.full_like(job, phase), channel, *times, outcome])
        parts.append(rows[:, (times[3] < NEVER) | (present & block.is_last)])
        first_inside = min(first_inside, int(job[present].min(initial=NEVER)))
    for phase, losses in block.losses.items():
        sizes, (job, time) = np.diff(losses.offsets), losses.columns[:2]
        rows = np.full((len(HEADER), len(job)), NEVER)
        rows[0], rows[1], rows[2] = np.repeat(block.replications, sizes), job, phase
        rows[4], rows[8] = time, _LOST
        parts.append(rows[:, time <= np.repeat(block.watermark, sizes)])
    return np.hstack(parts), first_inside
