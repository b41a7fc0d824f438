"""How long the queues are, and how long jobs wait in them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmodels.arrays import Floats, Integers
from simmodels.model.model import Model
from simmodels.output.cells import MOST_METRICS_DRAWN
from simmodels.output.charts.style import (
    NotebookFigure,
    calendar_axis,
    canvas,
    clock_axis,
    legend,
    line_look,
    numbers,
    percents,
)
from simmodels.palette import ACCENT, INK, MUTED, SERIES
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit, unit_for_time
from simmodels.wording.figures import fitting_unit, number, short, with_unit
from simmodels.wording.glossary import plain_words
from simmodels.wording.times import periods_have_weekdays

_MOST_LENGTHS = 30

MOST_QUEUES = 4  # in one chart
_SMOOTH_POINTS = 120
_POINTS_IN_A_PERIOD = 6
_PARTS_OF_A_PERIOD = 24
_TAIL_LEFT_OUT = 0.01  # of the jobs that wait

_COUNTS = ("arrived", "served", "lost", "abandoned")

_MOST_STOCKS = 4
_FAR_ABOVE = 4  # times the highest level. Such a capacity would flatten the curve


def queued(result: RunResult) -> list[tuple[int, str, dict[str, Any]]]:
    """The index, the name and the look of each phase whose queue is drawn."""
    phases = phases_with_queues(result, MOST_QUEUES)
    return [(k, short(result.model.phases[k].name), line_look(i)) for i, k in enumerate(phases)]


def waits(result: RunResult) -> Figure | None:
    """Draws the share of jobs that wait longer than each time, for the longest queues."""
    tails = [
        (tail, name, look)
        for phase, name, look in queued(result)
        if (tail := wait_tail(result, phase))
    ]
    if not tails:
        return None
    unit = unit_for_time(result.model.time_unit, max(times[-1] for (times, _), *_ in tails))
    figure, axes = canvas()
    entries = {}
    for (times, longer), name, look in tails:
        (entries[name],) = axes.step(times * unit.factor, longer, where="post", lw=1.8, **look)
    axes.set(xlabel=with_unit("wait", unit.name), ylabel="jobs that wait longer")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(numbers())
    axes.yaxis.set_major_formatter(percents())
    axes.grid(True)
    legend(figure, entries)
    return figure


def queue_lengths(result: RunResult) -> Figure | None:
    """Draws how often each of the longest queues has each length."""
    samples = [(queue_samples(result, k), name, look) for k, name, look in queued(result)]
    if not samples or not len(samples[0][0]):
        return None
    figure, axes = canvas()
    longest = max(int(np.quantile(sample, 0.998)) for sample, *_ in samples)
    step = math.ceil((longest + 1) / _MOST_LENGTHS)
    edges = np.arange(0, longest + step + 1, step) - 0.5
    entries: dict[str, object] = {}
    for (sample, name, look), marker in zip(samples, "osD^", strict=False):
        shares = np.histogram(sample, edges)[0] / len(sample)
        shares = np.trim_zeros(shares, "b")
        middles = edges[: len(shares)] + step / 2
        if len(samples) == 1:
            entries[name] = axes.bar(middles, shares, 0.8 * step, color=look["color"])
        else:
            (entries[name],) = axes.plot(middles, shares, marker=marker, ms=4, **look)
    classes = f", in classes of {step:,}" if step > 1 else ""
    axes.set(xlabel="jobs in the queue" + classes, ylabel="share of the time", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(numbers())
    axes.yaxis.set_major_formatter(percents())
    axes.grid(True, axis="y")
    legend(figure, entries)
    return figure


def queues_over_time(result: RunResult, width: float) -> Figure | None:
    """Draws the mean length of the longest queues through the run."""
    queues = mean_queues_over_time(result)
    phases = queued(result)
    if queues is None or not phases:
        return None
    times, lengths = queues
    figure, axes = canvas(width, 2.4)
    factor = calendar_axis(axes, result.model, 0, times[-1])
    entries: dict[str, object] = {
        name: axes.plot(times * factor, lengths[phase], lw=1.4, **look)[0]
        for phase, name, look in phases
    }
    entries |= shade_warmup(axes, result.model, factor)
    axes.set(ylabel="jobs in the queue", ylim=(0, None))
    if _hides_the_timetable(result.model, times):
        axes.set_xlabel(f"{axes.get_xlabel()}; the timetable's cycle is averaged out")
    axes.yaxis.set_major_formatter(numbers())
    axes.grid(True, axis="y")
    legend(figure, entries)
    return figure


def shade_warmup(axes: Axes, model: Model, factor: float) -> dict[str, object]:
    """Shades the time that is not measured, if there is any, and gives its entry for a legend."""
    if not (warmup := float(model.run.warmup_time)):
        return {}
    return {"warm-up": axes.axvspan(0, warmup * factor, color="#e8ebef", lw=0, zorder=0)}


def phases_with_queues(result: RunResult, most: int) -> list[int]:
    """The indices of the phases with the longest queues, in the order of the line."""
    lengths = [result.mean(f"{phase.name}.queue_mean") for phase in result.model.phases]
    longest = sorted(range(len(lengths)), key=lambda k: -lengths[k])[:most]
    return sorted(k for k in longest if lengths[k])


def wait_tail(result: RunResult, phase: int) -> tuple[Floats, Floats] | None:
    """Times, and the share of jobs that waited longer than each."""
    name = f"{result.model.phases[phase].name}.wait"
    if not result.tallies or name not in result.tallies.histograms:
        return None
    histogram = result.tallies.histograms[name]
    counts = histogram.counts.sum(axis=0)
    if not counts.any():
        return None
    times = np.append(0, sum(histogram.edges()) / 2 * result.tallies.tick)
    longer = 1 - np.append(counts[0] * (histogram.buckets[0] == 0), counts.cumsum()) / counts.sum()
    shown = int((longer > _TAIL_LEFT_OUT * longer[0]).sum()) + 1
    return times[:shown], longer[:shown]


def mean_queues_over_time(result: RunResult) -> tuple[Floats, Floats] | None:
    """Instants, and each phase's queue at them, averaged over the first replications."""
    if not result.tallies or not result.tallies.trace:
        return None
    times, counts = result.tallies.trace.common()
    if len(times) < 2:
        return None
    lengths = counts.mean(axis=0)
    if _hides_the_timetable(result.model, times):
        lengths = _without_cycle(times, lengths, float(result.model.period or 0))
    is_noisy = result.mean("arrived") > _SMOOTH_POINTS  # too many jobs to follow each one
    return smoothed(times, lengths) if is_noisy else (times, lengths)


def _hides_the_timetable(model: Model, times: Floats) -> bool:
    """Whether a curve has too few points in each period of the timetable to follow it."""
    return bool(model.period and _POINTS_IN_A_PERIOD * times[-1] > _SMOOTH_POINTS * model.period)


def _without_cycle(times: Floats, values: Floats, period: float) -> Floats:
    """The values less what is usual at each time of the period, or they would beat against it."""
    parts = (times % period / period * _PARTS_OF_A_PERIOD).astype(int)
    level = values - values.mean(axis=1, keepdims=True)
    usual = np.zeros_like(values)
    for part in np.unique(parts):
        usual[:, parts == part] = level[:, parts == part].mean(axis=1, keepdims=True)
    return values - usual


def smoothed(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The times and the values, whose last axis is time, as the means of a few neighbours."""
    firsts = np.arange(0, len(times), max(len(times) // _SMOOTH_POINTS, 1))
    sizes = np.diff(firsts, append=len(times))
    return np.add.reduceat(times, firsts) / sizes, np.add.reduceat(values, firsts, -1) / sizes


def queue_samples(result: RunResult, phase: int) -> Floats:
    """A phase's queue at instants spread over the measured period."""
    trace = result.tallies.trace if result.tallies else None
    if trace is None:
        return np.empty(0)
    first = int(trace.times.searchsorted(float(result.model.run.warmup_time)))
    return np.concatenate([counts[phase, first:] for counts in trace.counts]).astype(float)


def stock_levels(result: RunResult) -> tuple[Floats, dict[str, Integers]] | None:
    """Instants, and each stock's level at them, with a row for each of the first replications."""
    if not result.tallies or not result.tallies.trace:
        return None
    times, counts = result.tallies.trace.common()
    first = len(result.model.phases)
    levels = {name: counts[:, row] for row, name in enumerate(result.model.stocks, first)}
    return (times, levels) if len(times) > 1 else None


def periods(result: RunResult, asked: Sequence[str], width: float) -> Figure | None:
    """Draws the metrics asked for or else the counts above the waits, with intervals as bands."""
    if not result.by_period:
        return None
    model = result.model
    counts = {name: name for name in _COUNTS if result.mean(name)}
    panels = [("jobs in the period", Unit("", 1), counts)]
    if waits := {name: f"{model.phases[k].name}.wait_mean" for k, name, _ in queued(result)}:
        means = [p.metrics[wait] for p in result.by_period for wait in waits.values()]
        panels.append(("mean wait", fitting_unit(model, "wait_mean", means), waits))
    if (
        0
        < len(named := [n for n in asked if n in result.by_period[0].metrics])
        <= MOST_METRICS_DRAWN
    ):
        units = {n: fitting_unit(model, n, [p.metrics[n] for p in result.by_period]) for n in named}
        panels = [("value", unit, {plain_words(model, n) or n: n}) for n, unit in units.items()]
    figure = NotebookFigure((width, 0.4 + 1.9 * len(panels)), layout="constrained")
    edges = np.array([period.begin for period in result.by_period] + [result.by_period[-1].end])
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    if result.every and periods_have_weekdays(model, model.cycle_of(result.every)):
        factor = calendar_axis(column[-1], model, edges[0], edges[-1])
    else:
        factor = clock_axis(column[-1], model.time_unit, edges[0], edges[-1])
    x = np.repeat(edges, 2)[1:-1] * factor
    for axes, (title, unit, series) in zip(column, panels, strict=True):
        entries = {}
        for index, (name, metric) in enumerate(series.items()):
            intervals = np.array([p.metrics[metric] for p in result.by_period], dtype=float)
            mean, low, high = np.repeat(intervals, 2, axis=0).T * unit.factor
            (entries[name],) = axes.plot(x, mean, lw=1.6, **line_look(index))
            axes.fill_between(x, low, high, color=line_look(index)["color"], alpha=0.15, lw=0)
        axes.set(ylabel=with_unit(title, unit.name), ylim=(0, None))
        axes.yaxis.set_major_formatter(numbers())
        axes.grid(True, axis="y")
        legend(figure, entries, axes)
    return figure


def stocks(result: RunResult, width: float) -> Figure | None:
    """Draws a panel for each of the stocks that are empty the longest."""
    model = result.model
    empty = {name: result.mean(f"{name}.empty_share") for name in model.stocks}
    kept = set(sorted(empty, key=lambda name: -empty[name])[:_MOST_STOCKS])
    if not kept or not (traced := stock_levels(result)):
        return None
    times, levels = traced
    names = [name for name in model.stocks if name in kept]
    figure = NotebookFigure((width, 0.6 + 1.45 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    factor = calendar_axis(panels[-1], model, 0, times[-1])
    x = times * factor
    entries: dict[str, object] = {}
    for axes, name in zip(panels, names, strict=True):
        first = levels[name][0]
        (entries["first replication"],) = axes.plot(x, first, color=SERIES[0], lw=0.7)
        mean = levels[name].mean(axis=0)
        if (mean != first).any():
            (curve,) = axes.plot(*smoothed(x, mean), color=INK, lw=1.4)
            entries[f"mean of {len(levels[name])}"] = curve
        if not first.all():
            empties = axes.plot(x[first == 0], first[first == 0], "|", color=ACCENT, ms=6)
            entries["empty"] = empties[0]
        highest = max(first.max(), mean.max(), 1)
        capacity = model.stocks[name].capacity
        if capacity <= _FAR_ABOVE * highest:
            entries["capacity"] = axes.axhline(capacity, color=MUTED, lw=0.9, ls="--")
            highest = capacity
        entries |= shade_warmup(axes, model, factor)
        axes.set_title(_title(name, capacity, empty[name]), loc="left", size=9)
        axes.set_ylim(-0.05 * highest, 1.08 * highest)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_formatter(numbers())
    if len(names) < len(empty):
        panels[-1].set_xlabel(f"{panels[-1].get_xlabel()}; the {len(names)} most often empty")
    legend(figure, entries)
    return figure


def _title(name: str, capacity: float, empty_share: float) -> str:
    room = f" (holds {int(capacity):,})" if capacity < math.inf else ""
    how_often = (
        f"empty {number(100 * empty_share, 2)}% of the time" if empty_share else "never empty"
    )
    return f"{short(name, 14)}{room}: {how_often}"
