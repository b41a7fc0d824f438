"""Histories of visits, from a log or from a replication, and their figures, measured alike."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.measure.records import Block
from simmodels.workload.plan import Plan

OF_THE_LINE = ("throughput", "wait_mean", "time_in_system_mean", "time_in_system_p95")
OF_A_PHASE = ("throughput", "wait_mean", "service_mean", "busy_mean", "most_at_work")
_RARE_PEAK = 0.01  # of the time in which a phase has work
_SLACK = 1e-9  # of the window's length, so that rounding never cuts off a visit at its edge


class History(NamedTuple):
    """Visits that were started and finished, in any order. Times are in the model's unit."""

    job: Integers
    phase: Integers
    arrived: Floats  # NaN where it is not known
    started: Floats
    ended: Floats

    @property
    def seen(self) -> Floats:
        """The first stamp of each visit."""
        return np.fmin(self.arrived, self.started)

    def only(self, rows: np.ndarray) -> "History":
        """The history with only these rows."""
        return History(*(column[rows] for column in self))

    def since(self, zero: float) -> "History":
        """The history with its times counted from this one."""
        times = (column - zero for column in self[2:])
        return History(self.job, self.phase, *times)


class Span(NamedTuple):
    """The period that a log covers, from time 0.

    Many exports follow their last jobs to the end, but show none that came after them.
    """

    last_entry: float
    length: float
    has_earlier_jobs: bool  # whether it shows the later visits of jobs that came before it

    @classmethod
    def around(cls, history: History, has_earlier_jobs: bool) -> "Span":
        """The window of a history that begins at time 0."""
        ordered, firsts = _job_by_job(history)
        entries = np.minimum.reduceat(ordered.seen, firsts)
        return cls(float(entries.max()), float(history.ended.max()), has_earlier_jobs)


def figure_names(phases: list[str]) -> list[str]:
    """The names of what `measure` gives."""
    return [*OF_THE_LINE, *(f"{phase}.{name}" for phase in phases for name in OF_A_PHASE)]


def kind_of(name: str) -> str:
    """Whether a figure is a `rate`, a `count` or a `time`."""
    kinds = {"throughput": "rate", "busy_mean": "count", "most_at_work": "count"}
    return kinds.get(name.rpartition(".")[2], "time")


def measure(history: History, window: Span, phase_count: int) -> Floats:
    """The figures of the visits that lie within the window. Those with no data are NaN."""
    history = _within(history, window)
    history, firsts = _job_by_job(history)
    stays = np.maximum.reduceat(history.ended, firsts) - np.minimum.reduceat(history.seen, firsts)
    waits = _waits(history, firsts)
    in_all = np.nansum(waits) / len(stays) if (waits >= 0).any() else np.nan
    figures = [len(stays) / window.length, in_all, _mean(stays)]
    figures.append(float(np.quantile(stays, 0.95)) if len(stays) else np.nan)
    for phase in range(phase_count):
        rows = np.flatnonzero(history.phase == phase)
        started = history.started[rows]
        ended = history.ended[rows]
        work = ended - started
        figures += [len(rows) / window.length, _mean(waits[rows]), _mean(work)]
        figures += [work.sum() / window.length, _most_at_work(started, ended)]
    return np.array(figures)


def _within(history: History, window: Span) -> History:
    slack = _SLACK * window.length
    is_earlier = history.seen < -slack
    if not window.has_earlier_jobs:
        is_earlier = np.isin(history.job, history.job[is_earlier])
    history = history.only(~is_earlier & (history.ended <= window.length + slack))
    came_in_time = history.job[history.seen <= window.last_entry + slack]
    return history.only(np.isin(history.job, came_in_time))


def _job_by_job(history: History) -> tuple[History, Integers]:
    """The visits of each job in the order of their starts, and the row of each job's first."""
    ordered = history.only(np.lexsort((history.ended, history.started, history.job)))
    return ordered, np.flatnonzero(np.diff(ordered.job, prepend=ordered.job[:1] - 1))


def _waits(history: History, firsts: Integers) -> Floats:
    """From the arrival or the end of the job's earlier visits, whichever is later, to the start."""
    # Ranks that rise from job to job let one running maximum serve them all.
    order = np.lexsort((history.ended, history.job))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    last_ended = np.roll(history.ended[order[np.maximum.accumulate(ranks)]], 1)
    last_ended[firsts] = np.nan
    ready = np.fmax(history.arrived, last_ended)
    return np.maximum(history.started - ready, 0)


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _most_at_work(started: Floats, ended: Floats) -> float:
    """The most visits in progress at once, a rare peak aside."""
    times = np.concatenate([np.sort(started), np.sort(ended)])
    order = times.argsort(kind="stable")
    at_work = np.where(order < len(started), 1, -1).cumsum()
    time_at = np.bincount(at_work[:-1].clip(0), np.diff(times[order]))[1:]
    if not time_at.sum():
        return np.nan
    time_at_or_above = time_at[::-1].cumsum()
    return float(np.count_nonzero(time_at_or_above > _RARE_PEAK * time_at.sum()))


@dataclass
class HistoryTaker:
    """An observer that hands on each replication's history as it ends, and keeps none."""

    phases: list[int]  # those of the model that the log has. A history numbers them from 0
    has_arrivals: list[bool]  # for each of them
    delays: list[int]  # the model's phases that are part of the wait at the next
    receive: Callable[[History], None]
    _parts: dict[int, list[History]] = field(default_factory=lambda: defaultdict(list))

    def __call__(self, plan: Plan, block: Block) -> None:
        for index, replication in enumerate(block.replications.tolist()):
            parts = self._parts[replication]
            count = len(self.phases) + len(self.delays)
            parts += (self._finished(plan, block, index, k) for k in range(count))
            if block.is_last:
                columns = zip(*self._parts.pop(replication), strict=True)
                self.receive(self._with_delays_as_waits(History(*map(np.concatenate, columns))))

    def _with_delays_as_waits(self, history: History) -> History:
        """The visits to the log's phases, job by job. One after a delay arrived as that did."""
        is_logged = history.phase < len(self.phases)
        history = history.only(np.lexsort((is_logged, history.ended, history.started, history.job)))
        is_logged = history.phase < len(self.phases)
        rows = np.flatnonzero(~is_logged[:-1] & (np.diff(history.job) == 0))
        history.arrived[rows + 1] = history.arrived[rows]
        return history.only(is_logged)

    def _finished(self, plan: Plan, block: Block, index: int, k: int) -> History:
        """The visits to one phase whose work ended in one slice of the block."""
        table = block.phases[[*self.phases, *self.delays][k]].visits
        visits = table.columns
        in_slice = slice(table.offsets[index], table.offsets[index + 1])
        finished = visits.finished[in_slice]
        has_ended = (finished > block.since[index]) & (finished <= block.watermark[index])
        rows = in_slice.start + np.flatnonzero(has_ended & (visits.started[in_slice] <= finished))
        stamps = (visits.entered, visits.started, visits.finished)
        arrived, started, ended = (plan.clock.times(ticks[rows]) for ticks in stamps)
        if k < len(self.phases) and not self.has_arrivals[k]:
            arrived[:] = np.nan
        return History(visits.job[rows], np.full(len(rows), k), arrived, started, ended)
