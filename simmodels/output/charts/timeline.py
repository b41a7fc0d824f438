"""What each channel does, job by job."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from simmodels.errors import Deadlock
from simmodels.measure.records import Block, Visits
from simmodels.measure.states import BUSY, STATES, State
from simmodels.model.model import Model
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import LETTER, SMALL, calendar_axis, clock_unit, legend, look_of
from simmodels.palette import ACCENT
from simmodels.runs.runs import Runs
from simmodels.studies.results import RunResult
from simmodels.wording.figures import plural, short, time_in_unit
from simmodels.workload.plan import Plan

_JOBS_PER_INCH = 3.6  # on the busiest channel
_MOST_ROWS_WITH_NUMBERS = 12
_MARGINS = 0.3  # inches beside the names and the bars

_MOST_CHANNELS = 36
_MOST_CHANNELS_OF_MANY = 6  # at one phase of a long line
_MOST_PHASES_FROM_EMPTY = 5  # a longer line is still filling when its first jobs leave
_FIRST_JOBS = 30
_FEWEST_EVENTS = 4_000
_EVENTS_PER_PHASE = 400
_MOST_EVENTS = 30_000
_JOBS_TO_SPARE = 40  # on the busiest channel, after the start of a long line's timeline

ChannelRow = tuple[int, int]  # the index of a phase, and the number of a channel


class Spell(NamedTuple):
    """A channel's time in one state."""

    phase: int
    channel: int
    state: State
    job: int | None
    begin: float
    end: float
    batch: tuple[int, ...] = ()  # the numbers of all the jobs, if the phase works in batches

    @property
    def row(self) -> ChannelRow:
        return self.phase, self.channel


class History(NamedTuple):
    """What the channels did: from an empty start or, on a long line, once it had filled."""

    stretches: list[Spell]
    is_long: bool


def timeline(
    result: RunResult, history: History, width: float, bottlenecks: Collection[str] = ()
) -> Figure | None:
    """Draws a row for each channel, or for as many as fit, with a bar for each job."""
    model = result.model
    marked = [k for k, p in enumerate(model.phases) if history.is_long and p.name in bottlenecks]
    channels = rows_around(history, marked[0] if marked else _busiest(result))
    stretches = excerpt(history, channels, int(_JOBS_PER_INCH * width))
    if not stretches:
        return None
    names = [_row_name(model, row) for row in channels]
    rows = Rows(width, names)
    start = min(s.begin for s in stretches)
    end = max(s.end for s in stretches)
    is_late = history.is_long or start > end - start
    zero = start if is_late and not model.calendar else 0
    factor = calendar_axis(rows.axes, model, start - zero, end - zero)
    place = {row: y for y, row in enumerate(channels)}
    bars = [(place[s.row], (s.begin - zero) * factor, (s.end - zero) * factor) for s in stretches]
    entries = {}
    for state in STATES:
        if in_state := [bar for bar, s in zip(bars, stretches, strict=True) if s.state is state]:
            y, begins, ends = zip(*in_state, strict=True)
            entries[state.words] = rows.bars(y, begins, ends, linewidth=0.5, **look_of(state))
    if not history.is_long and len(channels) <= _MOST_ROWS_WITH_NUMBERS:
        letters = (width - _MARGINS) / LETTER - max(map(len, names))
        _number_jobs(rows, bars, stretches, letters / (end - start))
    bold = [name for name, row in zip(rows.names, channels, strict=True) if row[0] in marked]
    for name in bold:
        name.set(color=ACCENT, weight="bold")
    remarks = ["the bottleneck is in bold"] if bold else []
    if left_out := len({s.row for s in history.stretches}) - len(channels):
        remarks.append(f"{plural(left_out, 'channel')} left out")
    title = f"{rows.axes.get_xlabel()} {_since(zero, model.time_unit)}"
    rows.axes.set_xlabel("\n".join(remarks if model.calendar else [title, *remarks]))
    legend(rows.figure, entries)
    return rows.figure


def _busiest(result: RunResult) -> int:
    return int(np.argmax([result.mean(f"{p.name}.busy_share") for p in result.model.phases]))


def _since(zero: float, time_unit: str | None) -> str:
    if not zero:
        return "from an empty start"
    return f"from {time_in_unit(zero, clock_unit(time_unit, zero), 3)} into the run"


def _number_jobs(
    rows: Rows,
    bars: list[tuple[int, float, float]],
    stretches: list[Spell],
    letters_per_time: float,
) -> None:
    """Writes the jobs' numbers on the bars that have room for them."""
    for (row, left, right), stretch in zip(bars, stretches, strict=True):
        room = letters_per_time * (stretch.end - stretch.begin) - 0.3
        words = next((words for words in _job_labels(stretch) if len(words) < room), None)
        if words and stretch.state is BUSY:
            label = rows.axes.text((left + right) / 2, row, words, ha="center", va="center")
            label.set(color="white", size=SMALL, in_layout=False)


def _row_name(model: Model, row: ChannelRow) -> str:
    phase = model.phases[row[0]]
    name = short(phase.name, 16)
    return f"{name} #{row[1]}" if phase.channels > 1 else name


def _job_labels(stretch: Spell) -> list[str]:
    """The ways to name the jobs of a bar, the fullest first: "1–3, 7", and then "×4"."""
    if len(stretch.batch) < 2:
        return [str(stretch.job)]
    runs: list[list[int]] = []
    for job in stretch.batch:
        if runs and job == runs[-1][-1] + 1:
            runs[-1].append(job)
        else:
            runs.append([job])
    numbers = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return [", ".join(numbers), f"×{len(stretch.batch)}"]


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
                stretches.append(Spell(phase, channel, state, job or None, *times, batch))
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
            its_begins = np.sort(spans.begin[spans.channel == busiest])
            if len(its_begins) > _JOBS_TO_SPARE:
                latest = max(latest, int(its_begins[-_JOBS_TO_SPARE]))
    warmup = int(plan.clock.unrounded_ticks(float(plan.model.run.warmup_time)))
    filled = max([warmup, *_exits(block)[:1]]) or end
    start = min(filled, latest)
    later = (int(times[times >= start].min(initial=end)) for times in begins)
    return min(later, default=start), end  # at the start of some work, so not in a night


def rows_around(history: History, focus: int) -> list[ChannelRow]:
    """The channels that have room: the first of each phase, those nearest to this phase first."""
    used = {stretch.row for stretch in history.stretches}
    if history.is_long:
        used = {row for row in used if row[1] <= _MOST_CHANNELS_OF_MANY}
    ranked = sorted(used, key=lambda row: (row[1], abs(row[0] - focus), row[0]))
    return sorted(ranked[:_MOST_CHANNELS])


def excerpt(history: History, rows: list[ChannelRow], most_jobs: int) -> list[Spell]:
    """The stretches of these rows, until one row has worked on so many jobs."""
    wanted = set(rows)
    stretches = [stretch for stretch in history.stretches if stretch.row in wanted]
    starts: dict[ChannelRow, list[float]] = defaultdict(list)
    for stretch in stretches:
        if stretch.state is BUSY:
            starts[stretch.row].append(stretch.begin)
    crowded = (sorted(times)[most_jobs] for times in starts.values() if len(times) > most_jobs)
    end = min(crowded, default=np.inf)
    return [s._replace(end=min(s.end, end)) for s in stretches if s.begin < end]


def _batch(visits: Visits, channel: int, first: int, time: int) -> tuple[int, ...]:
    """The jobs that started together with the one that a channel has at this time."""
    are_there = (visits.channel == channel) & (visits.started <= time) & (time < visits.left)
    starts = visits.started[are_there & (visits.job == first)]
    together = are_there & np.isin(visits.started, starts)
    return tuple(sorted(visits.job[together].tolist()))


def _share_rows(model: Model, stretches: list[Spell]) -> list[Spell]:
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
