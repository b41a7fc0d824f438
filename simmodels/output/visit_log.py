"""The CSV file with a row for every visit."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from simmodels.arrays import Integers
from simmodels.measure.records import DONE, OUTCOMES, Block, Losses, RecordTable, Visits
from simmodels.model.clock import NEVER
from simmodels.model.model import Model
from simmodels.output.files import check_target, whole_file
from simmodels.output.formats import as_text, csv_encoding
from simmodels.workload.order_book import order_book
from simmodels.workload.plan import Plan

HEADER = "replication job phase channel entered started finished left outcome".split()  # noqa: SIM905
_OUTCOMES = np.array([*OUTCOMES, "lost", "unfinished"], dtype=object)
_LOST = len(OUTCOMES)
_UNFINISHED = _LOST + 1
_MOST_ROWS_HELD = 1_000_000
_ROWS_AT_ONCE = 50_000


@contextmanager
def open_visit_log(path: Path, model: Model) -> Iterator["VisitLog"]:
    """Gives the observer that writes the log, and raises NotWritten at the end if it failed."""
    check_target(path, (".csv",), model.files())
    encoding = csv_encoding(
        "".join([*model.phases_by_name, *model.types, *(o.id for o in order_book(model))])
    )
    with whole_file(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        log = VisitLog(file, bool(model.types), model.has_orders)
        try:
            yield log
        except BaseException:
            with suppress(OSError):  # a full disk must not hide why the run stopped
                file.close()
            raise
        if log.failure:
            raise log.failure


class VisitLog:
    """Writes visits in job order, holding a job's rows until all earlier jobs have left."""

    def __init__(self, file: TextIO, has_types: bool = False, has_orders: bool = False) -> None:
        self.writer = csv.writer(file, lineterminator="\n")
        self.writer.writerow(HEADER + ["type"] * has_types + ["order"] * has_orders)
        self.orders: dict[int, int] = {}  # by the job's number, which a replication starts afresh
        self.held = np.empty((len(HEADER) + 1, 0), dtype=np.int64)
        self.failure: OSError | None = None

    def __call__(self, plan: Plan, block: Block) -> None:
        if self.failure is None:
            try:
                self._add(plan, block)
            except OSError as error:  # the run goes on, since its result is still wanted
                self.failure = error

    def _add(self, plan: Plan, block: Block) -> None:
        if plan.model.has_orders:
            jobs = block.jobs.columns
            self.orders.update(zip(jobs.job.tolist(), jobs.order.tolist(), strict=True))
        rows, first_inside = _rows(block)
        rows = np.hstack([self.held, rows])
        replication, job, phase, _, entered, _, _, left, *_ = rows
        rows = rows[:, np.lexsort((phase, left, entered, job, replication))]
        ready = len(job)
        if not block.is_last and len(job) < _MOST_ROWS_HELD:
            ready = int(rows[1].searchsorted(first_inside))
        for start in range(0, ready, _ROWS_AT_ONCE):
            self._write(plan, rows[:, start : min(start + _ROWS_AT_ONCE, ready)])
        self.held = rows[:, ready:]

    def _write(self, plan: Plan, rows: Integers) -> None:
        replication, job, phase, channel, *times, outcome, job_type = rows
        names = np.array([*(as_text(p.name) for p in plan.model.phases), ""], dtype=object)
        columns: list[Any] = [replication + 1, job, names[phase]]
        columns.append(_blank(channel, (times[1] == NEVER) | (channel == 0)))
        columns += [_blank(plan.clock.times(ticks), ticks == NEVER) for ticks in times]
        columns.append(_OUTCOMES[outcome])
        if plan.model.types:
            types = [as_text(job_type.name or "") for job_type in plan.model.job_types]
            columns.append(np.array(types, dtype=object)[job_type])
        if plan.model.has_orders:
            ids = [*(as_text(order.id) for order in order_book(plan.model)), ""]
            columns.append(np.array(ids, dtype=object)[[self.orders[n] for n in job.tolist()]])
        self.writer.writerows(zip(*(column.tolist() for column in columns), strict=True))


def _blank(values: Any, missing: Any) -> Any:
    return np.where(missing, None, values) if missing.any() else values


def _rows(block: Block) -> tuple[Integers, int]:
    """The visits that are over, in the order of the header, and the first job still inside."""
    parts = []
    first_inside = block.first_inside or NEVER
    for phase, records in enumerate(block.phases):
        rows = _visit_rows(block, phase, records.visits)
        _, job, _, _, entered, _, _, left, *_ = rows
        present = (entered < NEVER) & (left == NEVER)
        parts.append(rows[:, (left < NEVER) | (present & block.is_last)])
        first_inside = min(first_inside, int(job[present].min(initial=NEVER)))
        if records.losses:
            parts.append(_loss_rows(block, phase, records.losses))
    if block.losses:  # at no phase, which has the empty name after the last
        parts.append(_loss_rows(block, len(block.phases), block.losses))
    return np.hstack(parts), first_inside


def _visit_rows(block: Block, phase: int, table: RecordTable[Visits]) -> Integers:
    visits = table.columns
    sizes = np.diff(table.offsets)
    watermark = np.repeat(block.watermark, sizes)
    typed = (visits.entered, visits.started, visits.finished, visits.left)
    times = [np.where(time > watermark, NEVER, time) for time in typed]
    outcome = np.where(times[-1] == NEVER, _UNFINISHED, _column_or(visits.outcome, DONE))
    replication = np.repeat(block.replications, sizes)
    job_type = _column_or(visits.type, 0)
    columns: Any = (replication, visits.job, phase, visits.channel, *times, outcome, job_type)
    return np.array(np.broadcast_arrays(*columns))


def _loss_rows(block: Block, phase: int, table: RecordTable[Losses]) -> Integers:
    losses = table.columns
    sizes = np.diff(table.offsets)
    times = (losses.time, NEVER, NEVER, NEVER)
    replication = np.repeat(block.replications, sizes)
    columns: Any = (replication, losses.job, phase, 0, *times, _LOST, _column_or(losses.type, 0))
    has_happened = losses.time <= np.repeat(block.watermark, sizes)
    return np.array(np.broadcast_arrays(*columns))[:, has_happened]


def _column_or(column: Integers | None, value: int) -> Any:
    """The column, or the one value that it would have if a plain line did not leave it out."""
    return value if column is None else column
