"""The part of the first replication that the timeline shows."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from simmodels.errors import Deadlock
from simmodels.measure.records import Block, Visits
from simmodels.measure.states import BUSY, State
from simmodels.model.model import Model
from simmodels.runs.runs import Runs
from simmodels.workload.plan import Plan

_MOST_ROWS = 36
_MOST_CHANNELS_OF_MANY = 6  # at one phase of a long line
_MOST_PHASES_FROM_EMPTY = 5  # a longer line is still filling when its first jobs leave
_FIRST_JOBS = 30
_FEWEST_EVENTS = 4_000
_EVENTS_PER_PHASE = 400
_MOST_EVENTS = 30_000
_JOBS_TO_SPARE = 40  # on the busiest channel, after the start of a long line's timeline

Row = tuple[int, int]  # the index of a phase, and the number of a channel


class Stretch(NamedTuple):
    """A channel's time in one state."""

    phase: int
    channel: int
    state: State
    job: int | None
    begin: float
    end: float
    batch: tuple[int, ...] = ()  # the numbers of all the jobs, if the phase works in batches

    @property
    def row(self) -> Row:
        return self.phase, self.channel


class History(NamedTuple):
    """What the channels did: from an empty start or, on a long line, once it had filled."""

    stretches: list[Stretch]
    is_long: bool


def history(model: Model) -> History:
    """Runs the first replication again, for a bounded number of events."""
    plan = Plan(model)
    count = len(model.phases)
    is_long = count > _MOST_PHASES_FROM_EMPTY
    events = min(max(_FEWEST_EVENTS, _EVENTS_PER_PHASE * count), _MOST_EVENTS)
    try:
        block = Runs().first_events(plan, events)
    except Deadlock:  # a search judges its winner on other replications
        return History([], is_long)
    start, end = _once_filled(plan, block) if is_long else _first_jobs(block)
    stretches = []
    for phase, records in enumerate(block.phases):
        in_batches = model.phases[phase].batch
        for state, table in records.states.items():
            spans = table.columns
            is_seen = np.maximum(spans.begin, start) < np.minimum(spans.end, end)
            for channel, job, begin, finish, *_ in np.transpose(spans)[is_seen].tolist():
                times = plan.clock.time(max(begin, start)), plan.clock.time(min(finish, end))
                batch = _batch(records.visits.columns, channel, job, begin) if in_batches else ()
                stretches.append(Stretch(phase, channel, state, job or None, *times, batch))
    return History(_share_rows(model, stretches), is_long)


def _exits(block: Block) -> list[int]:
    jobs = block.jobs.columns
    return sorted(jobs.left[(jobs.served > 0) & (jobs.left <= block.watermark[0])].tolist())


def _first_jobs(block: Block) -> tuple[int, int]:
    """The ticks from just before the first arrival until the first jobs have left."""
    exits = _exits(block)
    wanted = int(_FIRST_JOBS / len(block.phases) ** 0.5)
    end = exits[wanted] if len(exits) > wanted else int(block.watermark[0])
    start = int(block.jobs.columns.arrived.min(initial=end))
    return start - (end - start) // 50, end  # a night before the first job is left out


def _once_filled(plan: Plan, block: Block) -> tuple[int, int]:
    """The ticks from the end of the warm-up, or as near to it as the block reaches."""
    end = int(block.watermark[0])
    latest = 0  # that leaves enough jobs to show
    begins = []
    for records in block.phases:
        if BUSY in records.states:
            spans = records.states[BUSY].columns
            begins.append(spans.begin)
            busiest = np.bincount(spans.channel, minlength=1).argmax()
            own = np.sort(spans.begin[spans.channel == busiest])
            if len(own) > _JOBS_TO_SPARE:
                latest = max(latest, int(own[-_JOBS_TO_SPARE]))
    warmup = int(plan.clock.unrounded_ticks(float(plan.model.run.warmup_time)))
    filled = max([warmup, *_exits(block)[:1]]) or end
    start = min(filled, latest)
    later = (int(own[own >= start].min(initial=end)) for own in begins)
    return min(later, default=start), end  # at the start of some work, so not in a night


def rows_around(history: History, focus: int) -> list[Row]:
    """The channels that have room: the first of each phase, those nearest to this phase first."""
    used = {stretch.row for stretch in history.stretches}
    if history.is_long:
        used = {row for row in used if row[1] <= _MOST_CHANNELS_OF_MANY}
    ranked = sorted(used, key=lambda row: (row[1], abs(row[0] - focus), row[0]))
    return sorted(ranked[:_MOST_ROWS])


def excerpt(history: History, rows: list[Row], most_jobs: int) -> list[Stretch]:
    """The stretches of these rows, until one row has worked on so many jobs."""
    wanted = set(rows)
    stretches = [stretch for stretch in history.stretches if stretch.row in wanted]
    starts: dict[Row, list[float]] = defaultdict(list)
    for stretch in stretches:
        if stretch.state is BUSY:
            starts[stretch.row].append(stretch.begin)
    crowded = (sorted(own)[most_jobs] for own in starts.values() if len(own) > most_jobs)
    end = min(crowded, default=np.inf)
    return [s._replace(end=min(s.end, end)) for s in stretches if s.begin < end]


def _batch(visits: Visits, channel: int, first: int, time: int) -> tuple[int, ...]:
    """The jobs that started together with the one that a channel has at this time."""
    are_there = (visits.channel == channel) & (visits.started <= time) & (time < visits.left)
    starts = visits.started[are_there & (visits.job == first)]
    together = are_there & np.isin(visits.started, starts)
    return tuple(sorted(visits.job[together].tolist()))


def _share_rows(model: Model, stretches: list[Stretch]) -> list[Stretch]:
    """Unlimited channels have a new number for each job. This gives it the first free row."""
    ends = {(s.phase, s.channel): s.end for s in sorted(stretches, key=lambda s: s.end)}
    free_from: dict[int, list[float]] = {}  # for each phase, when each of its rows is free again
    rows: dict[tuple[int, int], int] = {}
    for stretch in sorted(stretches, key=lambda s: s.begin):
        stay = stretch.phase, stretch.channel
        if model.phases[stretch.phase].is_delay and stay not in rows:
            times = free_from.setdefault(stretch.phase, [])
            row = next((r for r, time in enumerate(times) if time <= stretch.begin), len(times))
            times[row : row + 1] = [ends[stay]]
            rows[stay] = row + 1
    return [s._replace(channel=rows.get((s.phase, s.channel), s.channel)) for s in stretches]
